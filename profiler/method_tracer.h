// The method tracer: a span in the trace for every call, on a track for each fiber.
//
// The interpreter has no code for this, so that it costs nothing while it is off. Instead we are
// shown each thread before every instruction, and compare it with how it was the last time. One
// instruction does at most one of three things: a call leaves the fiber a frame deeper, a return a
// frame shallower, and a switch leaves another fiber running.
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

// For the VM's hooks of the same names.
void method_tracer_on_instruction(MethodTracer *tracer, Thread *thread);
void method_tracer_on_fiber_failed(MethodTracer *tracer, const Fiber *fiber);
void method_tracer_on_run_end(MethodTracer *tracer, Thread *thread);

typedef struct {
  uint64_t traced_calls;
  uint64_t dropped_calls;
  bool ran_out_of_memory;  // That, and not the cap, is why they were dropped.
} MethodTraceTotals;

// Ends every open span, and adds nothing to the trace from then on. Threads may still be running.
MethodTraceTotals method_tracer_finish(MethodTracer *tracer);

#endif
