// --step: watching a program run, one instruction at a time.
//
// The interpreter has no stepping mode. With --step, each thread's dispatch table is simply left
// pointing at the handler that leaves the interpreter, so the VM calls us before every instruction.
// Without it, the cost is nothing.
//
// We are never told of calls, returns or fiber switches. We compare where the thread is with where
// it was (place.h), tell what happened (narrator.h), and on a terminal decide whether to stop and
// take commands (session.h).

#ifndef NESTBOX_RUNTIME_DEBUGGER_STEPPER_H
#define NESTBOX_RUNTIME_DEBUGGER_STEPPER_H

#include "runtime/kernel/runtime.h"

MUST_CHECK bool stepper_start(Runtime *runtime, Error *error);

void stepper_delete(Runtime *runtime);

// The VM's `on_instruction` hook.
void stepper_on_instruction(Thread *thread);

#endif
