// A thread's allocator: free lists by size, so that a small object costs two loads and a store.
//
// The collector refills a list with a few KB of cells at a time, linked through their first
// words. Everything else, which is large objects, sampling and stress testing, happens when a list
// is found empty, and so costs the fast path nothing.

#ifndef NESTBOX_GC_ALLOCATOR_H
#define NESTBOX_GC_ALLOCATOR_H

#include "base/macros.h"

enum {
  GC_GRANULE = 16,
  GC_MAX_SMALL_SIZE = 1024,
  GC_SIZE_CLASSES = GC_MAX_SMALL_SIZE / GC_GRANULE + 1
};

typedef enum {
  GC_POINTER_FREE,  // Never scanned, and not zeroed.
  GC_SCANNED,       // Zeroed, but for its first word.
  // These two are zeroed likewise. Only a stack's owner can tell which of its words are live, so an
  // exact collector asks it, and scans neither by itself.
  GC_STACK,
  GC_STACK_OWNER,
  GC_KIND_COUNT
} GcKind;

// What an allocation has left for its thread's next safepoint. See gc_meet_needs.
typedef enum {
  GC_NEEDS_CYCLE = 1 << 0,
  GC_NEEDS_STRESS = 1 << 1,
  GC_NEEDS_COLLECTION = 1 << 2,
  GC_NEEDS_ROOM = 1 << 3,    // It went past the limit: an error, unless that collection helps.
  GC_NEEDS_ENCORE = 1 << 4,  // Stress again, since a safepoint need not follow an allocation.
} GcNeeds;

// It must lie in a root block.
typedef struct GcAllocator {
  void *free_lists[GC_KIND_COUNT][GC_SIZE_CLASSES];

  // To sample a cell, its list is cut just before it, and the rest waits here.
  void *held_back[GC_KIND_COUNT][GC_SIZE_CLASSES];
  size_t held_back_weight[GC_KIND_COUNT][GC_SIZE_CLASSES];
  size_t sample_interval_bytes;  // 0 for no samples. Any thread may store to it.
  int64_t bytes_until_sample;
  uint64_t random_state;

  GcNeeds needs;
  size_t unpaid_bytes;  // Allocated during a cycle, and not yet made up for by marking.
  bool is_assisting;    // Its thread is marking now. Any thread may load it.

  bool is_stressed;  // Collect very often.
  uint64_t stressed_allocations;
  uint64_t next_stress_collection;

  struct GcAllocator *previous, *next;
} GcAllocator;

typedef struct {
  void *memory;  // NULL if the heap is full, even after a collection.
  // If this allocation was sampled, how many bytes it stands for; otherwise 0. The sum over all
  // samples is an unbiased estimate of the bytes allocated.
  size_t sample_weight_bytes;
  bool did_stress_collection;
  bool did_conservative_collection;  // One that took every stale word for a reference.
} GcAllocation;

// The allocator must be zeroed.
void gc_allocator_init(GcAllocator *allocator);
void gc_allocator_destroy(GcAllocator *allocator);

// Gives up the cells on the lists, which a collection would otherwise have to mark one by one. The
// allocator's thread must not be using it.
void gc_allocator_empty(GcAllocator *allocator);
// The same, and also the cells that are held back for sampling.
void gc_allocator_reset(GcAllocator *allocator);

static inline size_t gc_rounded_size(size_t size) {
  return (size + GC_GRANULE - 1) & ~(size_t)(GC_GRANULE - 1);
}

// Returns NULL if gc_allocate_slowly is needed.
ALWAYS_INLINE void *gc_allocate_quickly(GcAllocator *allocator, GcKind kind, size_t size) {
  if (size > GC_MAX_SMALL_SIZE) return NULL;
  void **list = &allocator->free_lists[kind][(size + GC_GRANULE - 1) / GC_GRANULE];
  void **cell = *list;
  if (UNLIKELY(!cell)) return NULL;
  *list = *cell;
  // A collection may stop us anywhere, and must not find the list leading through an object.
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return cell;
}

GcAllocation gc_allocate_slowly(GcAllocator *allocator, GcKind kind, size_t size);

// For memory that is taken elsewhere: returns the weight of its sample, or 0 if it is not one.
size_t gc_pass_sample_points(GcAllocator *allocator, size_t size);

// The concurrent collector never collects inside an allocation. While `needs` is set, its
// thread must call this at its next safepoint. Returns false if the heap is over its limit.
MUST_CHECK bool gc_meet_needs(GcAllocator *allocator);

#endif
