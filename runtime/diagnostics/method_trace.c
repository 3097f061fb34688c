#include "runtime/diagnostics/method_trace.h"

#include "base/console.h"
#include "base/text.h"
#include "profiler/method_tracer.h"
#include "runtime/kernel/subsystem.h"

// A span takes about 110 bytes of JSON, and a viewer holds many times the file in memory.
enum { MAX_SPANS = 500000 };

static bool start(Runtime *runtime, Error *error) {
  if (!runtime->options.trace_methods || !runtime->options.trace) return true;
  runtime->method_trace = method_tracer_new(runtime->trace, runtime->vm->threads, MAX_SPANS);
  return runtime->method_trace || error_out_of_memory(error);
}

void method_trace_stop(Runtime *runtime) {
  MethodTraceTotals totals = method_tracer_finish(runtime->method_trace);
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

static bool destroy(Runtime *runtime) {
  method_tracer_free(runtime->method_trace);
  return true;
}

const Subsystem method_trace_subsystem = {
    .name = "method trace",
    .start = start,
    .destroy = destroy,
};
