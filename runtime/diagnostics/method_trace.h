// --trace-methods: connects the method tracer (profiler/method_tracer.h) to the
// runtime's trace, sets its cap, and tells the user what did not fit.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_METHOD_TRACE_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_METHOD_TRACE_H

#include "runtime/kernel/runtime.h"

// The shutdown stage: ends the calls that are still open.
void method_trace_stop(Runtime *runtime);

#endif
