#include "gc/allocator.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/hash.h"
#include "gc/boehm/boehm.h"
#include "gc/heap.h"

// What a refill is taken to hold when deciding whether to sample it.
enum { NOMINAL_REFILL_BYTES = 4096 };

enum { HUGE_PAGE_BYTES = 2 << 20 };

// Under stress, the gap between collections is this share of the allocations so far: every
// allocation at first, and few enough later that a long script still ends.
enum { STRESS_DIVISOR = 128 };

static GcAllocator *allocators;  // Guarded by Boehm's lock.

static void *link_allocator(void *allocator) {
  ((GcAllocator *)allocator)->next = allocators;
  return allocators = allocator;
}

static void *unlink_allocator(void *allocator) {
  GcAllocator **link = &allocators;
  while (*link != allocator) link = &(*link)->next;
  return *link = (*link)->next;
}

void gc_allocator_init(GcAllocator *allocator) {
  allocator->random_state = (uint64_t)clock_now_ns();
  gc_run_exclusively(link_allocator, allocator);
}

void gc_allocator_destroy(GcAllocator *allocator) {
  gc_run_exclusively(unlink_allocator, allocator);
}

void gc_allocator_empty(GcAllocator *allocator) {
  for (int size_class = 1; size_class < GC_SIZE_CLASSES; size_class++) {
    STORE_RELAXED(allocator->free_lists[GC_POINTER_FREE][size_class], NULL);
    STORE_RELAXED(allocator->free_lists[GC_SCANNED][size_class], NULL);
  }
}

static void mark_list(void **cell) {
  for (; cell; cell = *cell) GC_set_mark_bit(cell);
}

// Boehm does not follow the links of pointer-free cells, and would hand them out a second time.
void gc_allocators_mark_free_cells(void) {
  for (GcAllocator *allocator = allocators; allocator; allocator = allocator->next) {
    for (int size_class = 1; size_class < GC_SIZE_CLASSES; size_class++) {
      mark_list(allocator->free_lists[GC_POINTER_FREE][size_class]);
      mark_list(allocator->held_back[GC_POINTER_FREE][size_class]);
    }
  }
}

static size_t random_below(GcAllocator *allocator, size_t bound) {
  return hash_word(hash_word(++allocator->random_state)) % bound;
}

// Sample points lie along the stream of allocated bytes, an interval apart on average but never in
// step with the program. Returns the weight of those that the next `size` bytes cover.
static size_t pass_sample_points(GcAllocator *allocator, size_t size) {
  size_t interval = LOAD_RELAXED(allocator->sample_interval_bytes);
  if (interval == 0) return 0;
  if (allocator->bytes_until_sample == 0) {
    allocator->bytes_until_sample = (int64_t)random_below(allocator, interval) + 1;
  }
  size_t weight = 0;
  allocator->bytes_until_sample -= (int64_t)size;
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

static int boehm_kind(GcKind kind) { return kind == GC_SCANNED ? GC_I_NORMAL : GC_I_PTRFREE; }

static GcAllocation allocate_from_list(GcAllocator *allocator, GcKind kind, size_t size) {
  size_t size_class = size / GC_GRANULE;
  void **list = &allocator->free_lists[kind][size_class];
  void **held_back = &allocator->held_back[kind][size_class];
  if (!*list && !*held_back) {
    GC_generic_malloc_many(size, boehm_kind(kind), list);
    size_t weight = *list ? pass_sample_points(allocator, NOMINAL_REFILL_BYTES) : 0;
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

// A huge array is quicker to fill and to index on huge pages, which must be asked for before the
// memory is touched. Boehm clears a scanned object as it allocates it, so we advise a pointer-free
// one of the same size and free it; the real allocation then finds that space.
static void ask_for_huge_pages(size_t size) {
  char *scout = GC_malloc_atomic(size);
  if (!scout) return;
  size_t skipped = -(uintptr_t)scout % HUGE_PAGE_BYTES;
  madvise(scout + skipped, (size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
  GC_free(scout);
}

static GcAllocation try_allocate(GcAllocator *allocator, GcKind kind, size_t size) {
  if (size <= GC_MAX_SMALL_SIZE && !allocator->is_stressed) {
    return allocate_from_list(allocator, kind, size);
  }
  if (size >= 2 * HUGE_PAGE_BYTES) ask_for_huge_pages(size);
  GcAllocation allocation = {.memory = GC_malloc_kind(size, boehm_kind(kind))};
  if (allocation.memory) allocation.sample_weight_bytes = pass_sample_points(allocator, size);
  return allocation;
}

static bool collect_for_stress(GcAllocator *allocator) {
  uint64_t count = ++allocator->stressed_allocations;
  if (count < allocator->next_stress_collection) return false;
  allocator->next_stress_collection = count + count / STRESS_DIVISOR;
  gc_collect("Stress");
  return true;
}

GcAllocation gc_allocate_slowly(GcAllocator *allocator, GcKind kind, size_t size) {
  if (size > gc_heap_limit()) return (GcAllocation){0};
  size = gc_rounded_size(size);
  bool did_stress_collection = allocator->is_stressed && collect_for_stress(allocator);

  GcAllocation allocation = try_allocate(allocator, kind, size);
  if (!allocation.memory) {
    // Once Boehm has failed it keeps failing without collecting, even if the data was dropped.
    gc_collect("Heap limit");
    allocation = try_allocate(allocator, kind, size);
  }
  gc_events_publish();
  allocation.did_stress_collection = did_stress_collection;
  return allocation;
}
