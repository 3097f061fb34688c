// Boehm's events drive the GC timer:
//
//   GC Pause              START to END; a thread that allocates waits this long
//     Prepare             clearing the marks, and for gc_begin_preparing the dead registers
//     World stopped       PRE_STOP_WORLD to POST_START_WORLD
//       Stop threads
//       Mark
//         Roots, Tracing, Weak references, Finalizers
//       Restart threads
//     Reclaim             freeing empty blocks; the rest is swept later, by allocations
//
// Events arrive with Boehm's lock held, so a record is published only once a thread is back in our
// own code.
//
// A host that uses Boehm itself may have a hook of its own, which we call in turn. It may also have
// chosen incremental mode, which sends no START or END: each stop of the world is then a record.

#include <unistd.h>

#include "base/clock.h"
#include "base/os_thread.h"
#include "gc/boehm/boehm.h"

// Guarded by Boehm's lock.
static GcRecord current;
static bool has_marked;
static GC_push_other_roots_proc push_thread_stacks;
static GC_on_collection_event_proc hosts_hook;

static __thread const char *thread_cause;

static size_t used_bytes(void) { return GC_get_heap_size() - GC_get_free_bytes(); }

static void next_phase(GcTimer *timer, const char *name) {
  int64_t now_ns = clock_now_ns();
  gc_timer_end_phase(timer, now_ns);
  gc_timer_begin_phase(timer, name, now_ns);
}

static void push_roots(void) {
  push_thread_stacks();
  // With no events, there would be no sweeps, and cells in use would be handed out again.
  CHECK(gc_is_collecting() || GC_is_incremental_mode(),
        "the host's GC_set_on_collection_event hook must call the one that it replaced");
  GcTimer *timer = &current.timer;
  // Boehm pushes the roots again if its mark stack overflows.
  bool is_first_time = gc_is_collecting() && timer->phases[timer->phase_count - 1].level == 3 &&
                       timer->phases[timer->phase_count - 2].level == 2;
  if (is_first_time) next_phase(timer, "Tracing");
}

static void sweep(GcTimer *timer) {
  gc_allocators_mark_free_cells();
  next_phase(timer, "Weak references");
  gc_events_begin_sweeps();
  while (gc_events_sweep_weak_references()) continue;
  next_phase(timer, "Finalizers");
  while (gc_events_sweep_finalizers()) continue;
  has_marked = true;
}

static void add_object_size(UNUSED void *object, size_t size, void *sum) { *(size_t *)sum += size; }

static void count_live_bytes(GcRecord *record) {
  if (!gc_events_want_live_bytes()) return;
  gc_timer_begin_phase(&record->timer, "Count live bytes", clock_now_ns());
  GC_enumerate_reachable_objects_inner(add_object_size, &record->live_bytes);
  gc_timer_end_phase(&record->timer, clock_now_ns());
}

static void start_collection(GcRecord *record) {
  // Another thread's collection may have come in between, and no time is counted twice.
  int64_t start_ns = gc_events_take_start_ns();
  start_ns = MAX(start_ns, record->timer.end_ns);
  has_marked = false;
  *record = (GcRecord){.cause = thread_cause ? thread_cause : GC_CAUSE_ALLOCATION,
                       .thread_id = os_thread_id(),
                       .used_before_bytes = used_bytes()};
  gc_timer_start_stop_the_world(&record->timer, start_ns);
  gc_timer_begin_phase(&record->timer, "Prepare", record->timer.start_ns);
  gc_events_set_collecting(true);
}

static void end_collection(GcRecord *record) {
  if (has_marked) count_live_bytes(record);
  record->heap_bytes = GC_get_heap_size();
  record->used_after_bytes = used_bytes();
  gc_timer_end_stop_the_world(&record->timer, clock_now_ns());
  gc_events_charge_thread(record->timer.sum_of_pauses_ns);
  gc_pacing_update(record);
  boehm_advise_pages();
  gc_events_commit(record);
  gc_events_set_collecting(false);
}

static void end_stopped_world(GcRecord *record) {
  GcTimer *timer = &record->timer;
  int64_t now_ns = clock_now_ns();
  gc_timer_end_phase(timer, now_ns);
  record->world_stopped_ns = now_ns - timer->phases[timer->open[1]].start_ns;
  gc_timer_end_phase(timer, now_ns);
}

static void time_event(GC_EventType event) {
  GcRecord *record = &current;
  GcTimer *timer = &record->timer;
  if (!gc_is_collecting() && event != GC_EVENT_START) return;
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
    case GC_EVENT_PRE_START_WORLD:
      gc_timer_end_phase(timer, clock_now_ns());
      next_phase(timer, "Restart threads");
      break;
    case GC_EVENT_POST_START_WORLD: end_stopped_world(record); break;
    case GC_EVENT_RECLAIM_START: gc_timer_begin_phase(timer, "Reclaim", clock_now_ns()); break;
    case GC_EVENT_RECLAIM_END: gc_timer_end_phase(timer, clock_now_ns()); break;
    case GC_EVENT_END: end_collection(record); break;
    default: break;
  }
}

static void on_event(GC_EventType event) {
  if (hosts_hook) hosts_hook(event);
  if (!GC_is_incremental_mode()) {
    time_event(event);
  } else if (event != GC_EVENT_START && event != GC_EVENT_END) {
    if (event == GC_EVENT_PRE_STOP_WORLD) time_event(GC_EVENT_START);
    time_event(event);
    bool is_last = event == (has_marked ? GC_EVENT_RECLAIM_END : GC_EVENT_POST_START_WORLD);
    if (is_last) time_event(GC_EVENT_END);
  }
}

void gc_events_install(void) {
  hosts_hook = GC_get_on_collection_event();
  GC_set_on_collection_event(on_event);
  push_thread_stacks = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);
}

void gc_events_set_cause(const char *cause) { thread_cause = cause; }
