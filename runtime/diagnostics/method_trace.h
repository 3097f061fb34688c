// --trace-methods: connects the method tracer (profiler/method_tracer.h) to the VM's hooks and to
// the runtime's trace, sets its cap, and tells the user what did not fit.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_METHOD_TRACE_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_METHOD_TRACE_H

#include "runtime/kernel/runtime.h"

MUST_CHECK bool method_trace_start(Runtime *runtime, Error *error);

// The shutdown stage: ends the calls that are still open.
void method_trace_stop(Runtime *runtime);

// Comes after the thread list has been deleted, since a thread may call a hook until then.
void method_trace_delete(Runtime *runtime);

// The VM's hooks, for a runtime whose `method_trace` is set.
void method_trace_on_instruction(Thread *thread);
void method_trace_on_fiber_failed(Thread *thread, const Fiber *fiber);
void method_trace_on_run_end(Thread *thread);

#endif
