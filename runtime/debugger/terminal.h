// Where a debugger's commands are typed: the terminal itself, so that standard input stays the
// script's. Prompts go to standard error.

#ifndef NESTBOX_RUNTIME_DEBUGGER_TERMINAL_H
#define NESTBOX_RUNTIME_DEBUGGER_TERMINAL_H

#include "runtime/io/line_editing.h"

// Set the first three, and zero the rest.
typedef struct {
  int fd;
  bool (*await_input)(void *context, int fd);  // Returns false to give the line up.
  void *context;
  FILE *file;
  LineEditing editing;
} Terminal;

// Returns a descriptor for the terminal that standard error goes to, or -1 if it goes elsewhere.
int terminal_open(void);

// From here on lines are edited and remembered, if that can be done.
void terminal_start_editing(Terminal *terminal);
// Leaves `fd` open.
void terminal_end(Terminal *terminal);

// Returns false if the input has ended, or the line was given up.
bool terminal_ask(Terminal *terminal, const char *prompt, Buffer *line);

#endif
