#include "runtime/diagnostics/method_trace.h"

#include <stdlib.h>

#include "base/console.h"
#include "base/text.h"
#include "profiler/method_tracer.h"

// A span takes about 110 bytes of JSON, and a viewer holds many times the file in memory.
enum { MAX_SPANS = 500000 };

typedef struct MethodTrace {
  MethodTracer *tracer;
} MethodTrace;

bool method_trace_start(Runtime *runtime, Error *error) {
  if (!runtime->options.trace_methods) return true;
  MethodTrace *trace = malloc(sizeof *trace);
  if (trace) trace->tracer = method_tracer_new(runtime->trace, runtime->vm->threads, MAX_SPANS);
  if (!trace || !trace->tracer) {
    free(trace);
    return error_out_of_memory(error);
  }
  runtime->method_trace = trace;
  return true;
}

void method_trace_stop(Runtime *runtime) {
  if (!runtime->method_trace) return;
  MethodTraceTotals totals = method_tracer_finish(runtime->method_trace->tracer);
  trace_counter(runtime->trace, "Dropped calls", (double)totals.dropped_calls);
  if (totals.dropped_calls == 0 && !totals.ran_out_of_memory) return;

  ShortText traced = text_count(totals.traced_calls), dropped = text_count(totals.dropped_calls);
  if (totals.ran_out_of_memory) {
    Error error;
    error_set(&error, "the method trace ran out of memory after %s calls, and dropped %s",
              traced.text, dropped.text);
    runtime_output_failed(runtime, &error);
  } else {
    console_notice(
        "the method trace is capped at %s spans: it has the first %s calls, and %s were "
        "dropped",
        text_count(MAX_SPANS).text, traced.text, dropped.text);
  }
}

void method_trace_delete(Runtime *runtime) {
  if (!runtime->method_trace) return;
  method_tracer_free(runtime->method_trace->tracer);
  free(runtime->method_trace);
  runtime->method_trace = NULL;
}

static MethodTracer *tracer_of(const Thread *thread) {
  return runtime_of(thread)->method_trace->tracer;
}

void method_trace_on_instruction(Thread *thread) {
  method_tracer_on_instruction(tracer_of(thread), thread);
}

void method_trace_on_fiber_failed(Thread *thread, const Fiber *fiber) {
  method_tracer_on_fiber_failed(tracer_of(thread), fiber);
}

void method_trace_on_run_end(Thread *thread) {
  method_tracer_on_run_end(tracer_of(thread), thread);
}
