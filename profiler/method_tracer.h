// The method tracer: a span in the trace for every call, on a track for each fiber. It learns
// of calls by watching every instruction (vm/place.h).
//
// Spans on one track must nest, which the calls of one thread do not once fibers take turns on it.
// The calls of one fiber do, whichever threads run it. While a fiber is not running, its calls stay
// open around a span "(switched out)", so that the wait is no method's own time.
//
// Past the cap no span begins, but those that are open still end when their calls do. So what the
// trace holds is right, and the calls that it lacks are counted.

#ifndef NESTBOX_PROFILER_METHOD_TRACER_H
#define NESTBOX_PROFILER_METHOD_TRACER_H

#include "base/trace.h"
#include "vm/thread_list.h"

typedef struct MethodTracer MethodTracer;

// Returns NULL if memory ran out. Free it only once the thread list has been deleted.
MethodTracer *method_tracer_new(Trace *trace, ThreadList *threads, uint64_t max_spans);
void method_tracer_free(MethodTracer *tracer);

typedef struct {
  uint64_t traced_calls;
  uint64_t dropped_calls;
  bool ran_out_of_memory;  // That, and not the cap, is why they were dropped.
} MethodTraceTotals;

// Ends every open span, and adds nothing to the trace from then on. Threads may still be running.
MethodTraceTotals method_tracer_finish(MethodTracer *tracer);

#endif
