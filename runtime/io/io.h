// What the runtime and its front ends need of the `io`, `os`, `timer` and `scheduler` modules.
//
// A script is not over when its first fiber ends: others may be asleep, or waiting for input. So
// whoever runs a script, a thread's function or a line at the prompt calls scheduler_drain next.
// scheduler.h explains how fibers wait.

#ifndef NESTBOX_RUNTIME_IO_IO_H
#define NESTBOX_RUNTIME_IO_IO_H

#include "runtime/kernel/runtime.h"
#include "vm/run.h"

extern const BuiltinModule OS_MODULE, TIMER_MODULE, SCHEDULER_MODULE;

// After a run that ended with `result`, resumes the thread's waiting fibers until none is left or
// one fails, and returns how that ended. After a failure or a stop the others are dropped. The
// thread must be runnable.
RunResult scheduler_drain(Thread *thread, RunResult result, RunErrors errors);

#endif
