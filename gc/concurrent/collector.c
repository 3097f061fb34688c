// The concurrent collector as the rest of gc/ sees it. cycle.h says how it works.
//
// It scans no C stack, so it cannot collect inside an allocation, where C code has objects in its
// locals. An allocation only notes what is needed, and the thread sees to that at its next
// safepoint. vm/last_resort.h has the one exception.

#include "gc/collector.h"

#include "base/clock.h"
#include "base/fork.h"
#include "gc/concurrent/cells.h"
#include "gc/concurrent/cycle.h"
#include "gc/concurrent/marker.h"
#include "gc/concurrent/roots.h"
#include "gc/concurrent/space.h"

enum { REFILL_BYTES = 4096 };

const GcMutators *gc_mutators;

static void *allocate_cells(GcAllocator *allocator, GcKind kind, size_t size, size_t wanted_bytes) {
  cycle_assist(allocator, wanted_bytes);
  bool is_overdrawn = false;
  void *cells = cells_allocate(kind, size, wanted_bytes, &is_overdrawn);
  if (!cells) {
    allocator->needs = GC_NEEDS_COLLECTION;  // And no more, since it gets its error now.
  } else if (is_overdrawn) {
    allocator->needs |= GC_NEEDS_COLLECTION | GC_NEEDS_ROOM;
  } else if (cycle_is_due()) {
    allocator->needs |= GC_NEEDS_CYCLE;
  }
  return cells;
}

static void refill(GcAllocator *allocator, GcKind kind, size_t size, void **list) {
  *list = allocate_cells(allocator, kind, size, REFILL_BYTES);
}

static void *allocate(GcAllocator *allocator, GcKind kind, size_t size) {
  return allocate_cells(allocator, kind, size, size);
}

bool gc_meet_needs(GcAllocator *allocator) {
  GcNeeds needs = allocator->needs;
  allocator->needs = 0;
  if (needs & GC_NEEDS_COLLECTION) {
    cycle_collect_at_limit(allocator);
  } else if (needs & (GC_NEEDS_STRESS | GC_NEEDS_ENCORE)) {
    cycle_stress(allocator);
    if (needs & GC_NEEDS_STRESS) allocator->needs = GC_NEEDS_ENCORE;
  } else if (needs & GC_NEEDS_CYCLE) {
    cycle_start(allocator);
  }
  return !(needs & GC_NEEDS_ROOM) || cells_settle_overdraft();
}

const void *gc_cell_around(uintptr_t word) {
  cells_lock();
  const void *cell = space_cell_around(word);
  cells_unlock();
  return cell;
}

GcProgress gc_work(int64_t deadline_ns) { return cycle_work(deadline_ns); }

bool gc_use_spare_time(int64_t deadline_ns) {
  if (gc_collector != &CONCURRENT_COLLECTOR) return false;
  cycle_start_early(deadline_ns);
  if (cycle_work(deadline_ns) != GC_AT_REST) return true;
  while (cells_tidy_some()) {
    if (clock_now_ns() >= deadline_ns) return true;
  }
  return false;
}

static void release_memory(UNUSED const char *cause) { cells_release_all(); }

static void *run_exclusively(GcAction *action, void *context) {
  cycle_lock();
  void *result = action(context);
  cycle_unlock();
  return result;
}

static bool is_marked(const void *object) {
  return marker_was_abandoned() || !space_is_white((uintptr_t)object);
}

static void keep(const void *object) {
  STORE_RELAXED(*space_mark_of((uintptr_t)object), space.black);
}

// Workers are not suspended for a fork, but under these locks they are between two steps.
static void hold_for_fork(void) {
  cycle_lock();
  roots_lock();
  marker_lock();
  cells_lock();
}

static void release_after_fork(void) {
  cells_unlock();
  marker_unlock();
  roots_unlock();
  cycle_unlock();
}

static void go_on_in_child(void) {
  release_after_fork();
  marker_forget_other_threads();
}

FORK_HOOK(FORK_HEAP, hold_for_fork, release_after_fork, go_on_in_child);

const GcCollector CONCURRENT_COLLECTOR = {
    .name = "concurrent",
    .start = cells_start,
    .refill = refill,
    .allocate = allocate,
    .allocate_root = roots_allocate_block,
    .allocate_table = roots_allocate_table,
    .free_root = roots_free,
    .set_heap_limit = cells_set_limit,
    .heap_sizes = cells_sizes,
    .collect = cycle_collect,
    .hurry = cycle_hurry,
    .release_memory = release_memory,
    .wait_for_collection = cycle_wait_or_abandon,
    .run_exclusively = run_exclusively,
    .is_marked = is_marked,
    .keep = keep,
};
