// The source-level debugger on a terminal: --debug, and `nestbox ctl PID debug`.

#ifndef NESTBOX_RUNTIME_DEBUGGER_CONSOLE_H
#define NESTBOX_RUNTIME_DEBUGGER_CONSOLE_H

#include "runtime/debugger/engine.h"

// The one takes a descriptor to read commands from, and the other a client's socket.
DebugFrontEnd console_serve_terminal, console_serve_client;

#endif
