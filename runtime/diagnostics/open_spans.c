#include "runtime/diagnostics/open_spans.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/os_thread.h"
#include "runtime/kernel/subsystem.h"
#include "vm/fiber.h"

typedef struct Span {
  struct Span *outer;  // In the same fiber, and on the same track.
  uint64_t fiber_id;
  int64_t start_ns;
  TraceTrack track;
  bool is_track_borrowed;
  uint32_t thread_id;  // Of the thread that began it.
  size_t name_length;
  char name[];
} Span;

typedef struct OpenSpans {
  Mutex lock;             // Guards the rest.
  WordMap innermost;      // From a fiber's address to its Span, or to NULL.
  WordMap track_holders;  // From a thread's track to the fiber that has spans on it, or to NULL.
  ARRAY(TraceTrack) spare_tracks;
} OpenSpans;

bool open_spans_are_wanted(const Runtime *runtime) {
  return runtime->trace || events_are_wanted(&runtime->vm->threads->listeners, EVENT_SPAN);
}

static void free_table(OpenSpans *spans) {
  word_map_free(&spans->innermost);
  word_map_free(&spans->track_holders);
  free(spans->spare_tracks.items);
  mutex_destroy(&spans->lock);
  free(spans);
}

// Most scripts have no span, so the first one makes the table.
static OpenSpans *ensure_table(Runtime *runtime) {
  OpenSpans *existing = LOAD_ACQUIRE(runtime->open_spans);
  if (existing) return existing;
  OpenSpans *spans = calloc(1, sizeof *spans);
  if (!spans) return NULL;
  mutex_init(&spans->lock, LOCK_LEAF);
  if (__atomic_compare_exchange_n(&runtime->open_spans, &existing, spans, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE)) {
    return spans;
  }
  free_table(spans);
  return existing;
}

static Span *span_in(const uint64_t *slot) { return slot ? (Span *)(uintptr_t)*slot : NULL; }

static void add_event(Runtime *runtime, const Span *span, TraceEvent event) {
  event.category = "script";
  event.name = span->name;
  event.name_length = span->name_length;
  event.track = span->track;
  trace_add(runtime->trace, event);
}

// Ending

// Takes a fiber's innermost span out, ends it in the trace, and returns it, or else NULL.
static Span *pop(Runtime *runtime, uintptr_t fiber, const char *detail) {
  OpenSpans *spans = LOAD_ACQUIRE(runtime->open_spans);
  if (!spans || !fiber) return NULL;
  SCOPED_LOCK(&spans->lock);
  uint64_t *slot = word_map_find(&spans->innermost, fiber);
  Span *span = span_in(slot);
  if (!span) return NULL;
  *slot = (uintptr_t)span->outer;
  add_event(runtime, span, (TraceEvent){.kind = TRACE_END, .detail = detail});
  if (span->outer) return span;
  if (span->is_track_borrowed) {
    (void)ARRAY_PUSH(&spans->spare_tracks, span->track);  // Or else a new one will do.
  } else {
    *word_map_find(&spans->track_holders, (uint64_t)span->track) = 0;
  }
  return span;
}

static bool end_innermost(Thread *thread, const Fiber *fiber, const char *detail) {
  Span *span = pop(runtime_of(thread), (uintptr_t)fiber, detail);
  if (!span) return false;
  SEND_EVENT(thread->list, EVENT_SPAN, thread, span->start_ns,
             .span = {span->name, span->thread_id});
  free(span);
  return true;
}

static void end_unfinished(Runtime *runtime, uintptr_t fiber) {
  for (Span *span; (span = pop(runtime, fiber, "unfinished")); free(span)) {
    SEND_EVENT(runtime->vm->threads, EVENT_SPAN, NULL, span->start_ns,
               .span = {span->name, span->thread_id});
  }
}

// The spans under this fiber's address may be those of an earlier fiber.
static void end_predecessors(Runtime *runtime, OpenSpans *spans, Fiber *fiber) {
  mutex_lock(&spans->lock);
  const Span *span = span_in(word_map_find(&spans->innermost, (uintptr_t)fiber));
  bool is_stale = span && span->fiber_id != fiber_id(fiber);
  mutex_unlock(&spans->lock);
  if (is_stale) end_unfinished(runtime, (uintptr_t)fiber);
}

void open_spans_end(Thread *thread) { end_innermost(thread, thread->fiber, NULL); }

static void on_fiber_failed(UNUSED void *context, const Event *event) {
  Runtime *runtime = runtime_of(event->thread);
  OpenSpans *spans = LOAD_ACQUIRE(runtime->open_spans);
  if (!spans) return;
  end_predecessors(runtime, spans, event->fiber);
  while (end_innermost(event->thread, event->fiber, "error")) continue;
}

// Beginning

static void choose_track(Thread *thread, OpenSpans *spans, Span *span) {
  span->track = os_thread_id();
  uint64_t *holder =
      thread->fiber->is_root ? word_map_insert(&spans->track_holders, (uint64_t)span->track) : NULL;
  span->is_track_borrowed = !holder || *holder;
  if (!span->is_track_borrowed) {
    *holder = (uintptr_t)thread->fiber;
  } else if (spans->spare_tracks.count > 0) {
    span->track = spans->spare_tracks.items[--spans->spare_tracks.count];
  } else {
    span->track = trace_new_track(runtime_of(thread)->trace, "Spans in a fiber");
  }
}

static bool push(Thread *thread, OpenSpans *spans, Span *span) {
  SCOPED_LOCK(&spans->lock);
  uint64_t *slot = word_map_insert(&spans->innermost, (uintptr_t)thread->fiber);
  if (!slot) return false;
  span->outer = span_in(slot);
  if (span->outer) {
    span->track = span->outer->track;
  } else {
    choose_track(thread, spans, span);
  }
  *slot = (uintptr_t)span;
  span->start_ns = clock_now_ns();
  add_event(runtime_of(thread), span, (TraceEvent){.kind = TRACE_BEGIN, .time_ns = span->start_ns});
  return true;
}

bool open_spans_begin(Thread *thread, const String *name) {
  OpenSpans *spans = ensure_table(runtime_of(thread));
  Span *span = spans ? malloc(sizeof *span + name->length + 1) : NULL;
  if (!span) return false;
  *span = (Span){
      .fiber_id = fiber_id(thread->fiber), .thread_id = thread->id, .name_length = name->length};
  memcpy(span->name, name->bytes, name->length + 1);
  end_predecessors(runtime_of(thread), spans, thread->fiber);
  if (push(thread, spans, span)) return true;
  free(span);
  return false;
}

// Shutdown

static uintptr_t holder_of_own_track(OpenSpans *spans) {
  SCOPED_LOCK(&spans->lock);
  const uint64_t *holder = word_map_find(&spans->track_holders, (uint64_t)os_thread_id());
  return holder ? *holder : 0;
}

void open_spans_end_callers(Runtime *runtime) {
  OpenSpans *spans = LOAD_ACQUIRE(runtime->open_spans);
  if (spans) end_unfinished(runtime, holder_of_own_track(spans));
}

// Returns the next fiber in the table from `*index` on, or 0.
static uintptr_t next_fiber(OpenSpans *spans, size_t *index) {
  SCOPED_LOCK(&spans->lock);
  while (*index < spans->innermost.capacity) {
    uintptr_t fiber = spans->innermost.entries[(*index)++].key;
    if (fiber) return fiber;
  }
  return 0;
}

void open_spans_end_all(Runtime *runtime) {
  size_t index = 0;
  for (uintptr_t fiber; (fiber = next_fiber(runtime->open_spans, &index));) {
    end_unfinished(runtime, fiber);
  }
}

static bool destroy(Runtime *runtime) {
  free_table(runtime->open_spans);
  return true;
}

const Subsystem open_spans_subsystem = {
    .name = "open spans",
    .destroy = destroy,
    .handlers = {[EVENT_FIBER_FAILED] = on_fiber_failed},
    .modules = MODULES(&DEBUG_MODULE),
};
