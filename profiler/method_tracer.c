#include "profiler/method_tracer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "vm/place.h"

static const char CATEGORY[] = "method";

typedef struct {
  uint32_t name;
  size_t base;  // Of its frame.
  int64_t start_ns;
} OpenCall;

// What we know of the fiber at one address. We keep no fiber alive, so we learn that one is gone
// only when another starts in its place, and takes this over.
typedef struct {
  uint64_t fiber_id;
  TraceTrack track;
  ARRAY(OpenCall) calls;    // Outermost first. Past the cap, only the outer part of the stack.
  uint32_t runner_id;       // The thread that ran it last.
  uint32_t root_thread_id;  // The thread whose root fiber it is, or 0.
  int64_t switched_out_ns;  // 0 unless that span is open.
} FiberTrack;

// How a thread was before its last instruction. Only that thread uses it.
typedef struct {
  Place place;        // Nowhere between runs.
  FiberTrack *track;  // NULL if the fiber began past the cap.
} Cursor;

struct MethodTracer {
  Trace *trace;
  Listener listener;

  Mutex lock;      // Guards the rest, and every FiberTrack.
  WordMap fibers;  // From a fiber's address to its FiberTrack.
  Interner names;
  WordMap names_by_function;  // From a function's id to its name's, plus 1.
  uint64_t spans_left;
  uint64_t fiber_count;
  MethodTraceTotals totals;
};

// Spans

static void run_out_of_memory(MethodTracer *tracer) {
  tracer->totals.ran_out_of_memory |= tracer->spans_left > 0;
  tracer->spans_left = 0;
}

// Returns the time at which the span begins.
static int64_t begin_span(MethodTracer *tracer, const FiberTrack *fiber) {
  if (--tracer->spans_left == 0) {
    trace_add(tracer->trace, (TraceEvent){.kind = TRACE_INSTANT,
                                          .category = CATEGORY,
                                          .name = "Method trace full",
                                          .track = fiber->track});
  }
  return clock_now_ns();
}

// A span is written when it ends, as one event. A pair would take twice the room, and Chrome's
// viewer mismatches pairs that are open on several tracks at once.
static void end_span(const MethodTracer *tracer, const FiberTrack *fiber, const char *name,
                     int64_t start_ns, const char *detail) {
  trace_add_batched(tracer->trace, (TraceEvent){.kind = TRACE_COMPLETE,
                                                .category = CATEGORY,
                                                .name = name,
                                                .detail = detail,
                                                .track = fiber->track,
                                                .time_ns = start_ns,
                                                .duration_ns = clock_now_ns() - start_ns});
}

static void end_switched_out(const MethodTracer *tracer, FiberTrack *fiber) {
  if (fiber->switched_out_ns == 0) return;
  end_span(tracer, fiber, "(switched out)", fiber->switched_out_ns, NULL);
  fiber->switched_out_ns = 0;
}

// Calls

// Returns INTERNER_FAILED if memory ran out.
static uint32_t name_of(MethodTracer *tracer, const Function *function) {
  uint64_t *known = word_map_insert(&tracer->names_by_function, function->id);
  if (!known) return INTERNER_FAILED;
  if (*known == 0) {
    SCOPED_BUFFER(name);
    function_append_full_name(function, &name);
    if (name.failed) return INTERNER_FAILED;
    *known = (uint64_t)interner_add(&tracer->names, name.bytes, name.length) + 1;
  }
  return (uint32_t)(*known - 1);
}

static void begin_call(MethodTracer *tracer, FiberTrack *fiber, const Place *place) {
  uint32_t name =
      fiber && tracer->spans_left > 0 ? name_of(tracer, place->function) : INTERNER_FAILED;
  if (name != INTERNER_FAILED && ARRAY_RESERVE(&fiber->calls, fiber->calls.count + 1)) {
    tracer->totals.traced_calls++;
    fiber->calls.items[fiber->calls.count++] =
        (OpenCall){name, place->base, begin_span(tracer, fiber)};
  } else {
    tracer->totals.dropped_calls++;
    run_out_of_memory(tracer);  // Which changes nothing past the cap.
  }
}

static void end_calls_deeper_than(const MethodTracer *tracer, FiberTrack *fiber, size_t base,
                                  const char *detail) {
  if (!fiber) return;
  end_switched_out(tracer, fiber);
  while (fiber->calls.count > 0 && fiber->calls.items[fiber->calls.count - 1].base > base) {
    OpenCall call = fiber->calls.items[--fiber->calls.count];
    end_span(tracer, fiber, interner_text(&tracer->names, call.name), call.start_ns, detail);
  }
}

// Fibers

static FiberTrack *track_in(const uint64_t *entry) {
  return entry ? (FiberTrack *)(uintptr_t)*entry : NULL;
}

static FiberTrack *find_fiber(const MethodTracer *tracer, const Fiber *fiber) {
  return track_in(word_map_find(&tracer->fibers, (uintptr_t)fiber));
}

static FiberTrack *add_fiber(MethodTracer *tracer, const Fiber *fiber) {
  uint64_t *entry = word_map_insert(&tracer->fibers, (uintptr_t)fiber);
  if (entry) *entry = (uintptr_t)calloc(1, sizeof(FiberTrack));
  return track_in(entry);
}

static TraceTrack new_track(MethodTracer *tracer, const Thread *thread, const Function *function) {
  SCOPED_BUFFER(name);
  if (thread->fiber->is_root) {
    buffer_printf(&name, "Root fiber of %s", thread->name);
  } else {
    buffer_printf(&name, "Fiber %" PRIu64 ": ", ++tracer->fiber_count);
    function_append_full_name(function, &name);
  }
  return trace_new_track(tracer->trace, buffer_text(&name));
}

static FiberTrack *start_fiber(MethodTracer *tracer, const Thread *thread, const Place *place) {
  FiberTrack *fiber = find_fiber(tracer, thread->fiber);
  end_calls_deeper_than(tracer, fiber, 0, "unfinished");
  if (tracer->spans_left == 0) return NULL;
  if (!fiber && !(fiber = add_fiber(tracer, thread->fiber))) return NULL;

  // A thread uses its root fiber again for the next run, so a host's calls share one track.
  uint32_t root_thread_id = thread->fiber->is_root ? thread->id : 0;
  if (root_thread_id == 0 || root_thread_id != fiber->root_thread_id) {
    fiber->track = new_track(tracer, thread, place->function);
  }
  fiber->root_thread_id = root_thread_id;
  fiber->fiber_id = place->fiber_id;
  return fiber;
}

static void switch_out(MethodTracer *tracer, const Thread *thread, Cursor *cursor) {
  FiberTrack *fiber = cursor->track;
  *cursor = (Cursor){0};
  // We hear of a switch one instruction late, when another thread may have resumed the fiber.
  if (!fiber || fiber->runner_id != thread->id) return;
  if (fiber->calls.count == 0 || tracer->spans_left == 0) return;
  fiber->switched_out_ns = begin_span(tracer, fiber);
}

static FiberTrack *switch_in(MethodTracer *tracer, const Thread *thread, const Place *place) {
  FiberTrack *fiber = find_fiber(tracer, thread->fiber);
  if (fiber && fiber->fiber_id == place->fiber_id) {
    end_calls_deeper_than(tracer, fiber, place->base, NULL);
  } else {
    fiber = start_fiber(tracer, thread, place);
    // One that began past the cap has no track, and comes here again each time that it is resumed.
    if (place->function && place->offset == 0) begin_call(tracer, fiber, place);
  }
  if (fiber) fiber->runner_id = thread->id;
  return fiber;
}

// Events

static void on_instruction(void *context, const Event *event) {
  MethodTracer *tracer = context;
  Cursor *cursor = event->thread->data[THREAD_DATA_METHOD_TRACE];
  Place place = place_of(event->thread);
  Move move = cursor ? place_move(&cursor->place, &place) : MOVE_WITHIN_FRAME;
  if (LIKELY(move == MOVE_WITHIN_FRAME)) return;

  SCOPED_LOCK(&tracer->lock);
  if (move == MOVE_SWITCH) {
    switch_out(tracer, event->thread, cursor);
    cursor->track = switch_in(tracer, event->thread, &place);
  } else if (move == MOVE_CALL) {
    begin_call(tracer, cursor->track, &place);
  } else {
    end_calls_deeper_than(tracer, cursor->track, place.base, NULL);
  }
  cursor->place = place;
}

static void on_fiber_failed(void *context, const Event *event) {
  MethodTracer *tracer = context;
  SCOPED_LOCK(&tracer->lock);
  end_calls_deeper_than(tracer, find_fiber(tracer, event->fiber), 0, "error");
}

static void on_run_end(void *context, const Event *event) {
  MethodTracer *tracer = context;
  Cursor *cursor = event->thread->data[THREAD_DATA_METHOD_TRACE];
  SCOPED_LOCK(&tracer->lock);
  if (cursor) switch_out(tracer, event->thread, cursor);
}

static void on_attach(void *context, const Event *event) {
  MethodTracer *tracer = context;
  if ((event->thread->data[THREAD_DATA_METHOD_TRACE] = calloc(1, sizeof(Cursor)))) return;
  SCOPED_LOCK(&tracer->lock);
  run_out_of_memory(tracer);
}

static void on_detach(UNUSED void *context, const Event *event) {
  free(event->thread->data[THREAD_DATA_METHOD_TRACE]);
  event->thread->data[THREAD_DATA_METHOD_TRACE] = NULL;
}

static EventHandler *const HANDLERS[EVENT_COUNT] = {
    [EVENT_INSTRUCTION] = on_instruction, [EVENT_FIBER_FAILED] = on_fiber_failed,
    [EVENT_RUN_END] = on_run_end,         [EVENT_THREAD_ATTACH] = on_attach,
    [EVENT_THREAD_DETACH] = on_detach,
};

// Starting and stopping

MethodTracer *method_tracer_new(Trace *trace, ThreadList *threads, uint64_t max_spans) {
  MethodTracer *tracer = malloc(sizeof *tracer);
  if (!tracer) return NULL;
  *tracer = (MethodTracer){
      .trace = trace, .listener = {HANDLERS, .context = tracer}, .spans_left = max_spans};
  mutex_init(&tracer->lock, LOCK_DIAGNOSTIC);
  events_listen(threads, &tracer->listener, ALL_EVENTS);
  return tracer;
}

// Returns NULL for an entry of the map that is free.
static FiberTrack *track_at(const MethodTracer *tracer, size_t index) {
  return track_in(&tracer->fibers.entries[index].value);
}

MethodTraceTotals method_tracer_finish(MethodTracer *tracer) {
  SCOPED_LOCK(&tracer->lock);
  tracer->spans_left = 0;
  for (size_t i = 0; i < tracer->fibers.capacity; i++) {
    end_calls_deeper_than(tracer, track_at(tracer, i), 0, "unfinished");
  }
  return tracer->totals;
}

void method_tracer_free(MethodTracer *tracer) {
  for (size_t i = 0; i < tracer->fibers.capacity; i++) {
    FiberTrack *fiber = track_at(tracer, i);
    if (fiber) free(fiber->calls.items);
    free(fiber);
  }
  word_map_free(&tracer->fibers);
  word_map_free(&tracer->names_by_function);
  interner_free(&tracer->names);
  mutex_destroy(&tracer->lock);
  free(tracer);
}
