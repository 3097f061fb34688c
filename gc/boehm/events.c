// Boehm's events drive the GC timer:
//
//   GC Pause              START to END; a thread that allocates waits this long
//     Prepare             clearing the marks
//     World stopped       PRE_STOP_WORLD to POST_START_WORLD
//       Stop threads
//       Mark
//         Roots, Tracing, Weak references, Finalizers
//       Restart threads
//     Reclaim             freeing empty blocks; the rest is swept later, by allocations
//
// Events arrive with Boehm's lock held, so a record waits in a ring until a thread is back in our
// own code and can publish it.

#include "gc/events.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/mutex.h"
#include "gc/boehm/boehm.h"
#include "gc/heap.h"

// Each thread publishes after each call that may collect, so only a few records ever wait.
enum { RING_SIZE = 16 };

// Guarded by Boehm's lock.
static GcRecord ring[RING_SIZE];
static uint64_t recorded;
static uint64_t published;
static GcTotals totals;
static bool is_collecting;
static GC_push_other_roots_proc push_thread_stacks;

// Changed under both this lock and Boehm's, so either is enough to read it.
static Mutex listeners_lock = MUTEX_INITIALIZER(LOCK_COLLECTIONS);
static GcListener *listeners;

static __thread const char *thread_cause;
static __thread int64_t thread_collection_ns;

static GcRecord *current_record(void) { return &ring[recorded % RING_SIZE]; }

static size_t used_bytes(void) { return GC_get_heap_size() - GC_get_free_bytes(); }

static void next_phase(GcTimer *timer, const char *name) {
  int64_t now_ns = clock_now_ns();
  gc_timer_end_phase(timer, now_ns);
  gc_timer_begin_phase(timer, name, now_ns);
}

static void push_roots(void) {
  push_thread_stacks();
  GcTimer *timer = &current_record()->timer;
  // Boehm pushes the roots again if its mark stack overflows.
  bool is_first_time = is_collecting && timer->phases[timer->phase_count - 1].level == 3 &&
                       timer->phases[timer->phase_count - 2].level == 2;
  if (is_first_time) next_phase(timer, "Tracing");
}

static void sweep(GcTimer *timer) {
  gc_allocators_mark_free_cells();
  next_phase(timer, "Weak references");
  for (GcListener *listener = listeners; listener; listener = listener->next) {
    if (listener->sweep_weak_references) listener->sweep_weak_references(listener->context);
  }
  next_phase(timer, "Finalizers");
  for (GcListener *listener = listeners; listener; listener = listener->next) {
    if (listener->sweep_finalizers) listener->sweep_finalizers(listener->context);
  }
  gc_timer_end_phase(timer, clock_now_ns());
}

static void add_object_size(UNUSED void *object, size_t size, void *sum) { *(size_t *)sum += size; }

static void count_live_bytes(GcRecord *record) {
  const GcListener *listener = listeners;
  while (listener && !listener->wants_live_bytes) listener = listener->next;
  if (!listener) return;
  gc_timer_begin_phase(&record->timer, "Count live bytes", clock_now_ns());
  GC_enumerate_reachable_objects_inner(add_object_size, &record->live_bytes);
  gc_timer_end_phase(&record->timer, clock_now_ns());
}

static void commit(GcRecord *record) {
  record->id = ++totals.count;
  totals.sum_of_pauses_ns += record->timer.sum_of_pauses_ns;
  totals.longest_pause_ns = MAX(totals.longest_pause_ns, record->timer.longest_pause_ns);
  STORE_RELAXED(recorded, recorded + 1);
  if (recorded - published == RING_SIZE) STORE_RELAXED(published, published + 1);
}

static void start_collection(GcRecord *record) {
  *record = (GcRecord){.cause = thread_cause ? thread_cause : "Allocation",
                       .thread_id = gettid(),
                       .used_before_bytes = used_bytes()};
  gc_timer_start_stop_the_world(&record->timer, clock_now_ns());
  gc_timer_begin_phase(&record->timer, "Prepare", record->timer.start_ns);
  STORE_RELAXED(is_collecting, true);
}

static void end_collection(GcRecord *record) {
  count_live_bytes(record);
  record->heap_bytes = GC_get_heap_size();
  record->used_after_bytes = used_bytes();
  gc_timer_end_stop_the_world(&record->timer, clock_now_ns());
  thread_collection_ns += record->timer.sum_of_pauses_ns;
  gc_pacing_update(record);
  commit(record);
  STORE_RELAXED(is_collecting, false);
}

static void end_stopped_world(GcRecord *record) {
  GcTimer *timer = &record->timer;
  int64_t now_ns = clock_now_ns();
  gc_timer_end_phase(timer, now_ns);
  record->world_stopped_ns = now_ns - timer->phases[timer->open[1]].start_ns;
  gc_timer_end_phase(timer, now_ns);
}

static void on_event(GC_EventType event) {
  GcRecord *record = current_record();
  GcTimer *timer = &record->timer;
  if (!is_collecting && event != GC_EVENT_START) return;
  switch (event) {
    case GC_EVENT_START: start_collection(record); break;
    case GC_EVENT_PRE_STOP_WORLD:
      next_phase(timer, "World stopped");
      gc_timer_begin_phase(timer, "Stop threads", clock_now_ns());
      break;
    case GC_EVENT_POST_STOP_WORLD:
      // A shared libgc binds its calls lazily, and the dynamic linker saves every vector register
      // as it does so. What memcpy left in them now lies where the marker's frames will be.
      gc_clear_dead_stack();
      next_phase(timer, "Mark");
      gc_timer_begin_phase(timer, "Roots", clock_now_ns());
      break;
    case GC_EVENT_MARK_END: sweep(timer); break;
    case GC_EVENT_PRE_START_WORLD: next_phase(timer, "Restart threads"); break;
    case GC_EVENT_POST_START_WORLD: end_stopped_world(record); break;
    case GC_EVENT_RECLAIM_START: gc_timer_begin_phase(timer, "Reclaim", clock_now_ns()); break;
    case GC_EVENT_RECLAIM_END: gc_timer_end_phase(timer, clock_now_ns()); break;
    case GC_EVENT_END: end_collection(record); break;
    default: break;
  }
}

void gc_events_install(void) {
  push_thread_stacks = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);
  GC_set_on_collection_event(on_event);
}

void gc_events_set_cause(const char *cause) { thread_cause = cause; }

static void *take_unpublished(void *record) {
  if (published == recorded) return NULL;
  *(GcRecord *)record = ring[published % RING_SIZE];
  STORE_RELAXED(published, published + 1);
  return record;
}

void gc_events_publish(void) {
  if (LIKELY(LOAD_RELAXED(published) == LOAD_RELAXED(recorded))) return;
  SCOPED_LOCK(&listeners_lock);
  GcRecord record;
  while (gc_run_exclusively(take_unpublished, &record)) {
    for (GcListener *listener = listeners; listener; listener = listener->next) {
      if (listener->on_collection) listener->on_collection(listener->context, &record);
    }
  }
}

static void *commit_copy(void *record) {
  *current_record() = *(GcRecord *)record;
  commit(current_record());
  ((GcRecord *)record)->id = totals.count;
  return NULL;
}

void gc_report_pause(GcRecord *record) {
  gc_run_exclusively(commit_copy, record);
  gc_events_publish();
}

static void *link_listener(void *listener) {
  ((GcListener *)listener)->next = listeners;
  return listeners = listener;
}

static void *unlink_listener(void *listener) {
  GcListener **link = &listeners;
  while (*link && *link != listener) link = &(*link)->next;
  if (*link) *link = (*link)->next;
  return NULL;
}

void gc_add_listener(GcListener *listener) {
  SCOPED_LOCK(&listeners_lock);
  gc_run_exclusively(link_listener, listener);
}

void gc_remove_listener(GcListener *listener) {
  SCOPED_LOCK(&listeners_lock);
  gc_run_exclusively(unlink_listener, listener);
}

static void *copy_last(void *record) {
  if (recorded == 0) return NULL;
  *(GcRecord *)record = ring[(recorded - 1) % RING_SIZE];
  return record;
}

bool gc_last_collection(GcRecord *record) { return gc_run_exclusively(copy_last, record); }

static void *copy_totals(void *copy) {
  *(GcTotals *)copy = totals;
  return NULL;
}

GcTotals gc_totals(void) {
  GcTotals copy;
  gc_run_exclusively(copy_totals, &copy);
  return copy;
}

bool gc_is_collecting(void) { return LOAD_RELAXED(is_collecting); }

int64_t gc_thread_collection_ns(void) { return thread_collection_ns; }
