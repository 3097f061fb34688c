#include "runtime/jit/jit_timeline.h"

#include "runtime/jit/jit_places.h"
#include "runtime/kernel/subsystem.h"

typedef struct JitTimeline {
  JitObserver observer;
  bool has_started;
} JitTimeline;

// With --report alone there is a trace too, but its timeline has no room for these.
static Trace *trace_of(const Thread *thread) {
  const Runtime *runtime = runtime_of(thread);
  return runtime->options.trace ? runtime->trace : NULL;
}

static void on_compiled(UNUSED void *context, Thread *thread, const JitBlock *block) {
  JitPlace place = block->marks[0].place;
  SEND_EVENT(thread->list, EVENT_MACHINE_CODE, thread, block->start_ns,
             .machine_code = {block->reason, block->size, place.function, jit_place_line(place),
                              block->duration_ns});
  if (!trace_of(thread)) return;
  SCOPED_BUFFER(detail);
  jit_place_append(place, &detail);
  buffer_printf(&detail, ": %zu bytes, because %s", block->size, block->reason);
  trace_add_batched(trace_of(thread), (TraceEvent){.kind = TRACE_COMPLETE,
                                                   .category = "jit",
                                                   .name = "JIT compile",
                                                   .detail = buffer_text(&detail),
                                                   .time_ns = block->start_ns,
                                                   .duration_ns = block->duration_ns});
}

static void on_dropped(UNUSED void *context, Thread *thread, size_t size, const char *reason) {
  SEND_EVENT(thread->list, EVENT_MACHINE_CODE_DROPPED, thread,
             .machine_code = {reason, .size = size});
  SCOPED_BUFFER(detail);
  buffer_printf(&detail, "%zu bytes, because %s", size, reason);
  trace_add(trace_of(thread), (TraceEvent){.kind = TRACE_INSTANT,
                                           .category = "jit",
                                           .name = "JIT invalidate",
                                           .detail = buffer_text(&detail)});
}

void jit_timeline_start(Runtime *runtime) {
  JitTimeline *timeline = runtime->jit_timeline;
  if (!timeline || __atomic_exchange_n(&timeline->has_started, true, __ATOMIC_RELAXED)) return;
  timeline->observer = (JitObserver){.compiled = on_compiled, .dropped = on_dropped};
  jit_observe(runtime->jit, &timeline->observer);
}

static bool is_wanted(const Runtime *runtime) { return runtime->jit; }

static bool start(Runtime *runtime, UNUSED Error *error) {
  if (runtime->options.trace) jit_timeline_start(runtime);
  return true;
}

const Subsystem jit_timeline_subsystem = {
    .name = "JIT timeline",
    .is_wanted = is_wanted,
    .size = sizeof(JitTimeline),
    .start = start,
};
