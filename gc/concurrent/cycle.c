// A cycle drives the GC timer. An ordinary one, and one that was asked for:
//
//   GC Pause                              GC Pause
//     Stop threads                          Prepare          the rest of the last sweep
//     Roots                                 Stop threads
//     Restart threads                       Roots
//   Concurrent cycle                        Restart threads
//     Mark                                  Mark, Weak references, Finalizers
//     Weak references, Finalizers           Sweep
//
// The second is a pause only for the thread that asked. At the heap's limit, though, the others are
// restarted last, since what they allocated meanwhile would be taken for live.

#include "gc/concurrent/cycle.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/mutex.h"
#include "base/os_thread.h"
#include "gc/barrier.h"
#include "gc/collector.h"
#include "gc/concurrent/cells.h"
#include "gc/concurrent/marker.h"
#include "gc/concurrent/pacer.h"
#include "gc/concurrent/roots.h"
#include "gc/concurrent/verifier.h"

enum {
  // A small heap is done in this time, and so never needs a worker.
  FIRST_ASSIST_NS = 200 * NS_PER_US,
  // Allocation is paid for in lots of this size, since reading the clock has a cost too.
  ASSIST_BYTES = 32 << 10,
  NAP_NS = 20 * NS_PER_US,

  // One thread in a long primitive should not hold up all the others. So a pause is called off if
  // they have not all stopped in this time, and tried again a little later with twice the patience.
  FIRST_PATIENCE_NS = NS_PER_MS,
  MAX_DOUBLINGS = 10,
  RETRY_BYTES = 256 << 10,
  MAX_LISTED_ATTEMPTS = 4,

  SPARE_BYTES = 24 << 20,  // Free memory that is not worth returning to the system.
};

typedef enum { IDLE, MARKING, SWEEPING_WEAK_REFERENCES, SWEEPING_FINALIZERS, DONE } Phase;

// Guarded by the lock. While the phase is IDLE, the record and `failed_attempts` are left to the
// thread that has gc_mutators->begin.
static struct {
  Mutex lock;
  Phase phase;
  GcRecord record;
  Pacer pacer;
  int failed_attempts;
  int64_t work_ns;  // Outside the pause, by all threads.
  bool has_workers;
  bool is_hurried;  // The next one is for native bytes.
  bool is_awaited;  // By the thread that asked for it, which ends it too.
} cycle = {.lock = SPINNING_MUTEX_INITIALIZER(LOCK_GC_CYCLE), .pacer = PACER_INITIALIZER};

static GcTimer *const timer = &cycle.record.timer;

static Phase phase(void) { return LOAD_ACQUIRE(cycle.phase); }

static void next_timer_phase(const char *name) {
  int64_t now_ns = clock_now_ns();
  gc_timer_end_phase(timer, now_ns);
  gc_timer_begin_phase(timer, name, now_ns);
}

static void enter(Phase next, const char *name) {
  if (name) next_timer_phase(name);
  STORE_RELEASE(cycle.phase, next);
}

// The end of a cycle. These need the lock.

static void plan_next_cycle(void) {
  cycle.record.is_abandoned = marker_was_abandoned();
  if (cycle.record.is_abandoned) return;
  MarkerTotals totals = marker_totals();
  cycle.record.live_bytes = totals.marked_bytes;
  pacer_plan_next_cycle(&cycle.pacer, &(CycleOutcome){
                                          .now = cells_allocated_bytes(),
                                          .live_bytes = totals.marked_bytes,
                                          .scanned_bytes = totals.scanned_bytes,
                                          .limit_bytes = cells_limit(),
                                          .had_workers = cycle.has_workers,
                                          .cost_ns = timer->sum_of_pauses_ns + cycle.work_ns,
                                          .end_ns = clock_now_ns(),
                                      });
}

static void begin_sweep(void) {
  verifier_poison_garbage();
  plan_next_cycle();
  const GcRecord *record = &cycle.record;
  size_t old_bytes = record->is_abandoned ? record->used_before_bytes : record->live_bytes;
  size_t goal_bytes = cycle.pacer.goal_bytes;
  cells_begin_sweep(record->is_abandoned, old_bytes, cycle.pacer.snapshot,
                    goal_bytes + goal_bytes / 4 + SPARE_BYTES);
  STORE_RELEASE(gc_barrier_is_on, false);
}

static void commit_record(void) {
  GcHeapSizes sizes = cells_sizes();
  cycle.record.heap_bytes = sizes.heap_bytes;
  cycle.record.used_after_bytes = sizes.used_bytes;
  gc_timer_end(timer, clock_now_ns());
  gc_events_commit(&cycle.record);
}

// Working

// Returns false if there is nothing that this thread can do.
static bool step(void) {
  if (phase() == MARKING && marker_step()) return true;
  SCOPED_LOCK(&cycle.lock);
  switch (cycle.phase) {
    case MARKING:
      if (!marker_is_over()) return false;
      verifier_end(!marker_was_abandoned());
      roots_end_marking();
      gc_events_begin_sweeps();
      enter(SWEEPING_WEAK_REFERENCES, "Weak references");
      return true;
    case SWEEPING_WEAK_REFERENCES:
      if (!gc_events_sweep_weak_references()) enter(SWEEPING_FINALIZERS, "Finalizers");
      return true;
    case SWEEPING_FINALIZERS:
      if (!gc_events_sweep_finalizers()) enter(DONE, NULL);
      return true;
    default: return false;
  }
}

// Books a spell of work, and ends an ordinary cycle if that was the last.
static void account_for(int64_t start_ns, bool is_assist) {
  SCOPED_LOCK(&cycle.lock);
  if (cycle.phase == IDLE) return;
  int64_t now_ns = clock_now_ns(), time_ns = now_ns - start_ns;
  if (!cycle.is_awaited) cycle.work_ns += time_ns;
  if (is_assist) {
    gc_assists_add(&cycle.record.assists, (GcAssists){1, time_ns, time_ns});
    gc_events_charge_thread(time_ns);
  }
  if (cycle.phase != DONE || cycle.is_awaited) return;
  gc_timer_end_phase(timer, now_ns);
  gc_timer_end_phase(timer, now_ns);
  begin_sweep();
  commit_record();
  enter(IDLE, NULL);
}

static GcProgress work(Assist share, bool is_assist) {
  int64_t start_ns = clock_now_ns();
  bool is_blocked = false;
  while (phase() != IDLE && phase() != DONE) {
    is_blocked = !step();
    if (is_blocked && !share.must_wait) break;
    if (is_blocked) nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    if (clock_now_ns() - start_ns >= share.time_ns) break;
    if (!marker_is_over() && marker_totals().scanned_bytes >= share.scanned_target) break;
  }
  account_for(start_ns, is_assist);
  return phase() == IDLE ? GC_AT_REST : is_blocked ? GC_WAITING_FOR_OTHERS : GC_HAS_WORK;
}

static GcProgress work_for(int64_t time_ns, bool is_assist) {
  return work((Assist){SIZE_MAX, time_ns, .must_wait = time_ns == NO_DEADLINE}, is_assist);
}

static void assist(GcAllocator *allocator, Assist share) {
  STORE_RELAXED(allocator->is_assisting, true);
  work(share, true);
  STORE_RELAXED(allocator->is_assisting, false);
}

GcProgress cycle_work(int64_t deadline_ns) {
  GcProgress progress = work_for(deadline_ns - clock_now_ns(), false);
  gc_events_publish();
  return progress;
}

void cycle_assist(GcAllocator *allocator, size_t bytes) {
  if (phase() == IDLE) return;
  if ((allocator->unpaid_bytes += bytes) < ASSIST_BYTES) return;
  mutex_lock(&cycle.lock);
  Assist share = pacer_assist(&cycle.pacer, cells_allocated_bytes(), allocator->unpaid_bytes,
                              marker_totals().scanned_bytes);
  mutex_unlock(&cycle.lock);
  allocator->unpaid_bytes = 0;
  if (allocator->is_stressed) {
    // The verifier wants the marker held back, so the cycle is ended in one go.
    if (share.must_wait) allocator->needs |= GC_NEEDS_STRESS;
  } else if (marker_totals().scanned_bytes < share.scanned_target) {
    assist(allocator, share);
  }
}

static void call_workers(void) {
  bool has_workers = gc_events_call_workers();
  SCOPED_LOCK(&cycle.lock);
  cycle.has_workers = has_workers;
}

// Marking takes about a nanosecond a byte, so the cycle ends before the heap's own size is added.
void cycle_hurry(GcAllocator *allocator, size_t bytes) {
  if (phase() == IDLE) {
    SCOPED_LOCK(&cycle.lock);
    STORE_RELAXED(cycle.pacer.trigger, 0);
    cycle.is_hurried = true;
    allocator->needs |= GC_NEEDS_CYCLE;
  } else if (allocator->is_stressed) {
    allocator->needs |= GC_NEEDS_STRESS;
  } else {
    work_for((int64_t)bytes, true);
    gc_events_publish();
  }
}

// The caller tries by itself first, since waking a worker costs more than a small heap does.
static void work_or_call_workers(bool is_assist) {
  if (work_for(FIRST_ASSIST_NS, is_assist) != GC_AT_REST && phase() != DONE) call_workers();
}

// Pauses. Their caller has gc_mutators->begin, and the phase is IDLE.

static int64_t thread_cpu_ns(void) { return clock_read_ns(CLOCK_THREAD_CPUTIME_ID); }

static void begin_pause(const char *cause, const char *first_phase) {
  int64_t now_ns = clock_now_ns();
  if (cycle.failed_attempts == 0) {
    cycle.record = (GcRecord){0};
    gc_timer_start(timer, now_ns);
  }
  cycle.record.cause = cause;
  cycle.record.thread_id = os_thread_id();
  cycle.record.pause_cpu_ns -= thread_cpu_ns();
  gc_timer_begin_pause(timer, "GC Pause", now_ns);
  gc_timer_begin_phase(timer, first_phase, now_ns);
  gc_events_set_collecting(true);
}

static void end_pause(void) {
  int64_t now_ns = clock_now_ns();
  int64_t pause_ns = now_ns - timer->phases[timer->open[0]].start_ns;
  gc_timer_end_phase(timer, now_ns);
  gc_timer_end_phase(timer, now_ns);
  cycle.record.pause_cpu_ns += thread_cpu_ns();
  gc_events_charge_thread(pause_ns);
  gc_events_set_collecting(false);
}

static void restart_threads(int64_t stopped_ns) {
  next_timer_phase("Restart threads");
  gc_mutators->resume();
  cycle.record.world_stopped_ns = clock_now_ns() - stopped_ns;
}

// The timer's list is short, so of many attempts only the first are in it. All are in its sums.
static void call_off_pause(int listed_phases) {
  end_pause();
  if (++cycle.failed_attempts > MAX_LISTED_ATTEMPTS) timer->phase_count = listed_phases;
  SCOPED_LOCK(&cycle.lock);
  STORE_RELAXED(cycle.pacer.trigger, cells_allocated_bytes() + RETRY_BYTES);
}

// The cells on a free list are black, and would be white when they were used.
static void reset_for_snapshot(bool is_awaited) {
  SCOPED_LOCK(&cycle.lock);
  for (GcAllocator *each = gc_allocators(); each; each = each->next) gc_allocator_reset(each);
  GcHeapSizes sizes = cells_sizes();
  cycle.record.used_before_bytes = sizes.used_bytes;
  pacer_begin_cycle(&cycle.pacer, sizes.allocated_bytes);
  if (cycle.is_hurried && !is_awaited) cycle.record.cause = "Native memory";
  cycle.is_hurried = false;
  cycle.failed_attempts = 0;
  cycle.work_ns = 0;
  cycle.has_workers = false;
  cycle.is_awaited = is_awaited;
}

// The world is stopped.
static void take_snapshot(bool is_awaited) {
  next_timer_phase("Roots");
  reset_for_snapshot(is_awaited);
  GcMarker marker;
  marker_begin(&marker);
  STORE_RELAXED(gc_barrier_is_on, true);
  gc_mutators->mark_threads(&marker);
  roots_mark(&marker);
  marker_leave(&marker);
}

static bool begin_cycle(const char *cause, int64_t patience_ns, bool is_verified) {
  cells_finish_sweep();
  int listed_phases = timer->phase_count;
  begin_pause(cause, "Stop threads");
  if (!gc_mutators->stop(clock_deadline_after(patience_ns))) {
    call_off_pause(listed_phases);
    return false;
  }
  int64_t stopped_ns = clock_now_ns();
  take_snapshot(false);
  if (is_verified) {
    next_timer_phase("Verify");
    GcSnapshot snapshot = gc_mutators->list_reachable();
    SCOPED_LOCK(&cycle.lock);
    verifier_begin(snapshot);
  }
  restart_threads(stopped_ns);
  end_pause();

  SCOPED_LOCK(&cycle.lock);
  int64_t now_ns = clock_now_ns();
  gc_timer_begin_concurrent(timer, "Concurrent cycle", now_ns);
  gc_timer_begin_phase(timer, "Mark", now_ns);
  enter(MARKING, NULL);
  return true;
}

bool cycle_is_due(void) {
  return phase() == IDLE && cells_allocated_bytes() >= LOAD_RELAXED(cycle.pacer.trigger);
}

static bool is_nearly_due(void) {
  SCOPED_LOCK(&cycle.lock);
  return cycle.phase == IDLE && pacer_is_nearly_due(&cycle.pacer, cells_allocated_bytes());
}

static bool try_to_begin(GcAllocator *caller, const char *cause, bool (*is_wanted)(void),
                         int64_t deadline_ns) {
  if (!is_wanted() || !gc_mutators->begin(caller, GC_TRY_TO_STOP)) return false;
  int64_t patience_ns = (int64_t)FIRST_PATIENCE_NS << MIN(cycle.failed_attempts, MAX_DOUBLINGS);
  patience_ns = MIN(patience_ns, MAX(deadline_ns - clock_now_ns(), 0));
  bool has_begun = is_wanted() && begin_cycle(cause, patience_ns, false);
  gc_mutators->end();
  return has_begun;
}

void cycle_start(GcAllocator *caller) {
  if (try_to_begin(caller, GC_CAUSE_ALLOCATION, cycle_is_due, NO_DEADLINE))
    work_or_call_workers(true);
  gc_events_publish();
}

void cycle_start_early(int64_t deadline_ns) {
  if (try_to_begin(NULL, "Spare time", is_nearly_due, deadline_ns)) call_workers();
}

static void check_stores(void) {
  SCOPED_LOCK(&cycle.lock);
  verifier_check_stores();
}

void cycle_stress(GcAllocator *caller) {
  gc_mutators->begin(caller, GC_WAIT_TO_STOP);
  check_stores();
  work_for(NO_DEADLINE, true);
  begin_cycle("Stress", NO_DEADLINE, true);
  gc_mutators->end();
  gc_events_publish();
}

void cycle_wait_or_abandon(void) {
  gc_mutators->begin(NULL, GC_WAIT_FOR_PAUSE);
  check_stores();
  if (gc_mutators->is_last()) {
    marker_abandon();
    work_for(NO_DEADLINE, false);
  }
  gc_mutators->end();
  gc_events_publish();
}

static void mark_and_sweep(void) {
  mutex_lock(&cycle.lock);
  enter(MARKING, "Mark");
  mutex_unlock(&cycle.lock);
  work_or_call_workers(false);
  work_for(NO_DEADLINE, false);

  mutex_lock(&cycle.lock);
  begin_sweep();
  enter(IDLE, "Sweep");
  mutex_unlock(&cycle.lock);
  while (cells_tidy_some()) continue;
}

static void collect(GcAllocator *caller, const char *cause, bool keeps_world_stopped) {
  gc_mutators->begin(caller, GC_WAIT_TO_STOP);
  // Its snapshot is out of date, so finishing it would only double the work. But one that is being
  // verified is there to be finished.
  check_stores();
  if (!caller || !caller->is_stressed) marker_abandon();
  work_for(NO_DEADLINE, false);

  begin_pause(cause, "Prepare");
  cells_finish_sweep();
  next_timer_phase("Stop threads");
  gc_mutators->stop(NO_DEADLINE);
  int64_t stopped_ns = clock_now_ns();
  take_snapshot(true);
  if (!keeps_world_stopped) restart_threads(stopped_ns);
  mark_and_sweep();
  if (keeps_world_stopped) restart_threads(stopped_ns);
  end_pause();

  mutex_lock(&cycle.lock);
  commit_record();
  mutex_unlock(&cycle.lock);
  gc_mutators->end();
  gc_events_publish();
}

void cycle_collect(GcAllocator *caller, const char *cause) { collect(caller, cause, false); }

void cycle_collect_at_limit(GcAllocator *caller) { collect(caller, "Heap limit", true); }

void cycle_lock(void) { mutex_lock(&cycle.lock); }

void cycle_unlock(void) { mutex_unlock(&cycle.lock); }
