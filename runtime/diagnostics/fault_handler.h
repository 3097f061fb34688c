// The fault handler: after a crash in native code, says where the script was, and has the flight
// recordings written.
//
// It runs on a stack of its own, since the fault may be that the thread's has overflowed. Then it
// puts back whatever handled the signal before, and lets the signal take its course, so that a core
// dump, a debugger or a host's crash reporter sees the crash as it was.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_FAULT_HANDLER_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_FAULT_HANDLER_H

#include "runtime/kernel/runtime.h"

// The process has the handler for as long as any runtime wants it. Asking twice does no harm. Of
// the threads that are there already, only the caller gets a stack for it.
void fault_handler_install(Runtime *runtime);
bool fault_handler_is_installed(const Runtime *runtime);
// The thread list must be empty.
void fault_handler_remove(Runtime *runtime);

#endif
