// A front end that takes typed commands: the loop, and the parser and help that a table gives.
// --debug and --step differ only in their tables, and in how they tell of an event.
//
// The user is at this process's terminal, or at `nestbox ctl PID debug`. That client prints what
// comes over the socket. A NUL asks it for a line, and it may send DIALOGUE_PAUSE at any time.

#ifndef NESTBOX_RUNTIME_DEBUGGER_DIALOGUE_H
#define NESTBOX_RUNTIME_DEBUGGER_DIALOGUE_H

#include "base/text.h"
#include "runtime/debugger/engine.h"
#include "runtime/debugger/terminal.h"

#define DEBUG_PROMPT "(debug) "
enum { DIALOGUE_PAUSE = 3 };  // Ctrl-C.

typedef struct Dialogue Dialogue;

typedef struct {
  const char *name;
  const char *short_name;
  const char *argument;                             // In brackets if it may be left out.
  bool (*run)(Dialogue *dialogue, char *argument);  // Returns true if the program is to go on.
  const char *help;
} DialogueCommand;

struct Dialogue {
  Debugger *debugger;
  int fd;
  bool is_remote;
  bool edits_lines;
  const char *prompt;
  const DialogueCommand *commands;  // Ended by one with no name.
  const char *first_motion;         // What an empty line does before there is any to repeat.
  void (*tell)(Dialogue *dialogue, const DebugEvent *event);
  void (*go_on)(Dialogue *dialogue);  // Once the last reply has been printed.

  // The rest starts out zeroed.
  Buffer reply;
  Buffer last_motion;
  Terminal terminal;
  bool is_over;
};

// Returns when the session is to end.
void dialogue_run(Dialogue *dialogue);

// Adds a line to the reply, made printable. Returns false, as a command that only answers does.
bool dialogue_say(Dialogue *dialogue, const char *format, ...) PRINTF_LIKE(2, 3);
void dialogue_list_commands(Dialogue *dialogue, int argument_width);
// Ends the program if it was started for this session, and otherwise lets it run on.
bool dialogue_quit(Dialogue *dialogue, char *none);

// Returns 0 unless the text is a whole number from 1 up.
uint32_t dialogue_parse_count(const char *text);

#endif
