// Reads the stepper's commands from the terminal itself, so that standard input stays the script's.

#ifndef NESTBOX_RUNTIME_DEBUGGER_TERMINAL_H
#define NESTBOX_RUNTIME_DEBUGGER_TERMINAL_H

#include "vm/thread.h"

// Returns a descriptor for the terminal that standard error goes to, or -1 if it goes elsewhere.
int terminal_open(void);

typedef enum {
  TERMINAL_LINE,
  TERMINAL_ENDED,
  TERMINAL_INTERRUPTED,  // An error has been raised.
} TerminalOutcome;

// Prints the prompt, and waits for a line in the native state.
TerminalOutcome terminal_ask(Thread *thread, int fd, const char *prompt, Buffer *line);

#endif
