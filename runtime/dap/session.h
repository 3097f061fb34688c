// The VM's half of the Debug Adapter Protocol: a front end of the debugger's engine, which answers
// each request with a call or two. message.h shows how requests get here.

#ifndef NESTBOX_RUNTIME_DAP_SESSION_H
#define NESTBOX_RUNTIME_DAP_SESSION_H

#include "runtime/debugger/engine.h"

// The command of live control that starts a session.
#define DAP_COMMAND "dap"
#define DAP_COMMAND_FLAG "-adapter"

// A DebugFrontEnd, for a socket whose other end is `nestbox --dap`.
void dap_serve(Debugger *debugger, int fd);

#endif
