#include "gc/allocator.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "gc/collector.h"

// What a refill is taken to hold when deciding whether to sample it.
enum { NOMINAL_REFILL_BYTES = 4096 };

// Under stress, the gap between collections is this share of the allocations so far: every
// allocation at first, and few enough later that a long script still ends.
enum { STRESS_DIVISOR = 128 };

static GcAllocator *allocators;  // Guarded by the collector's lock.

GcAllocator *gc_allocators(void) { return allocators; }

static void *link_allocator(void *context) {
  GcAllocator *allocator = context;
  allocator->next = allocators;
  if (allocators) allocators->previous = allocator;
  return allocators = allocator;
}

static void *unlink_allocator(void *context) {
  const GcAllocator *allocator = context;
  if (allocator->next) allocator->next->previous = allocator->previous;
  return *(allocator->previous ? &allocator->previous->next : &allocators) = allocator->next;
}

void gc_allocator_init(GcAllocator *allocator) {
  allocator->random_state = (uint64_t)clock_now_ns();
  gc_run_exclusively(link_allocator, allocator);
}

void gc_allocator_destroy(GcAllocator *allocator) {
  gc_run_exclusively(unlink_allocator, allocator);
}

void gc_allocator_empty(GcAllocator *allocator) {
  for (GcKind kind = 0; kind < GC_KIND_COUNT; kind++) {
    for (int size_class = 1; size_class < GC_SIZE_CLASSES; size_class++) {
      STORE_RELAXED(allocator->free_lists[kind][size_class], NULL);
    }
  }
}

void gc_allocator_reset(GcAllocator *allocator) {
  memset(allocator->free_lists, 0, sizeof allocator->free_lists);
  memset(allocator->held_back, 0, sizeof allocator->held_back);
}

static size_t random_below(GcAllocator *allocator, size_t bound) {
  return hash_word(hash_word(++allocator->random_state)) % bound;
}

// Sample points lie along the stream of allocated bytes, an interval apart on average but never in
// step with the program. Returns the weight of those that the next `size` bytes cover.
size_t gc_pass_sample_points(GcAllocator *allocator, size_t size) {
  size_t interval = LOAD_RELAXED(allocator->sample_interval_bytes);
  if (interval == 0) return 0;
  if (allocator->bytes_until_sample == 0) {
    allocator->bytes_until_sample = (int64_t)random_below(allocator, interval) + 1;
  }
  // A huge size covers many for certain.
  size_t weight = size / interval > 2 ? (size / interval - 2) * interval : 0;
  allocator->bytes_until_sample -= (int64_t)(size - weight);
  for (; allocator->bytes_until_sample <= 0; weight += interval) {
    allocator->bytes_until_sample += (int64_t)(interval / 2 + random_below(allocator, interval));
  }
  return weight;
}

// Picks one cell of a fresh list to stand for all of it, and cuts the list there.
static void hold_back_sample(GcAllocator *allocator, GcKind kind, size_t size_class,
                             size_t weight) {
  void **link = &allocator->free_lists[kind][size_class];
  size_t count = 1;
  for (void **cell = *(void **)*link; cell; cell = *cell) count++;
  for (size_t skip = random_below(allocator, count); skip > 0; skip--) link = *link;
  STORE_RELEASE(allocator->held_back[kind][size_class], *link);
  STORE_RELEASE(*link, NULL);
  allocator->held_back_weight[kind][size_class] =
      weight * (count * size_class * GC_GRANULE) / NOMINAL_REFILL_BYTES;
}

static GcAllocation allocate_from_list(GcAllocator *allocator, GcKind kind, size_t size) {
  size_t size_class = size / GC_GRANULE;
  void **list = &allocator->free_lists[kind][size_class];
  void **held_back = &allocator->held_back[kind][size_class];
  if (!*list && !*held_back) {
    gc_collector->refill(allocator, kind, size, list);
    size_t weight = *list ? gc_pass_sample_points(allocator, NOMINAL_REFILL_BYTES) : 0;
    if (weight > 0) hold_back_sample(allocator, kind, size_class, weight);
  }
  GcAllocation allocation = {0};
  if (!*list && *held_back) {
    STORE_RELEASE(*list, *held_back);
    STORE_RELEASE(*held_back, NULL);
    allocation.sample_weight_bytes = allocator->held_back_weight[kind][size_class];
  }
  allocation.memory = gc_allocate_quickly(allocator, kind, size);
  return allocation;
}

static GcAllocation try_allocate(GcAllocator *allocator, GcKind kind, size_t size) {
  if (size <= GC_MAX_SMALL_SIZE && !allocator->is_stressed) {
    return allocate_from_list(allocator, kind, size);
  }
  GcAllocation allocation = {.memory = gc_collector->allocate(allocator, kind, size)};
  if (allocation.memory) allocation.sample_weight_bytes = gc_pass_sample_points(allocator, size);
  return allocation;
}

static bool collect_for_stress(GcAllocator *allocator) {
  uint64_t count = ++allocator->stressed_allocations;
  if (count < allocator->next_stress_collection) return false;
  allocator->next_stress_collection = count + count / STRESS_DIVISOR;
  if (gc_is_exact()) {
    allocator->needs |= GC_NEEDS_STRESS;
    return false;
  }
  gc_collect(allocator, "Stress");
  return true;
}

GcAllocation gc_allocate_slowly(GcAllocator *allocator, GcKind kind, size_t size) {
  if (size > gc_heap_limit()) return (GcAllocation){0};
  size = gc_rounded_size(size);
  bool did_stress_collection = allocator->is_stressed && collect_for_stress(allocator);

  int64_t collected_ns = gc_thread_collection_ns();
  GcAllocation allocation = try_allocate(allocator, kind, size);
  if (!allocation.memory && !gc_is_exact()) {
    // Once Boehm has failed it keeps failing without collecting, even if the data was dropped.
    gc_collect(allocator, "Heap limit");
    allocation = try_allocate(allocator, kind, size);
  }
  gc_events_publish();
  allocation.did_conservative_collection =
      gc_thread_collection_ns() != collected_ns && gc_collector->is_conservative;
  allocation.did_stress_collection = did_stress_collection;
  return allocation;
}
