// Puts compilations and invalidations in the trace, and sends them on as events, for a recording.

#ifndef NESTBOX_RUNTIME_JIT_JIT_TIMELINE_H
#define NESTBOX_RUNTIME_JIT_JIT_TIMELINE_H

#include "runtime/kernel/runtime.h"

// Being watched slows the compiler, so no events are sent until this has been called. It takes the
// thread list's lock.
void jit_timeline_start(Runtime *runtime);

#endif
