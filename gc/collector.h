// What a collector supplies, and what it may call in return. Nothing outside gc/ includes this.
//
// There are two: Boehm's in boehm/, and our own in concurrent/. The files beside this one are what
// they share: free lists and sampling, records and listeners, and the table of finalizers.

#ifndef NESTBOX_GC_COLLECTOR_H
#define NESTBOX_GC_COLLECTOR_H

#include "gc/events.h"
#include "gc/heap.h"

// A member with no comment is the function of that name in heap.h.
typedef struct {
  const char *name;
  bool (*start)(void);  // Runs once, before any other.

  // Puts a few KB of cells on an empty free list, or none if the heap is full.
  void (*refill)(GcAllocator *allocator, GcKind kind, size_t size, void **list);
  // Returns one cell of any size, or NULL.
  void *(*allocate)(GcAllocator *allocator, GcKind kind, size_t size);
  void *(*allocate_root)(size_t size);
  void *(*allocate_table)(size_t size);
  void (*free_root)(void *block);
  void (*set_heap_limit)(size_t bytes);
  GcHeapSizes (*heap_sizes)(void);

  void (*collect)(GcAllocator *caller, const char *cause);
  // The caller has taken `bytes` outside the heap, where too much is held: see native_bytes.h.
  void (*hurry)(GcAllocator *caller, size_t bytes);
  void (*release_memory)(const char *cause);
  void (*wait_for_collection)(void);
  void *(*run_exclusively)(GcAction *action, void *context);
  bool (*is_marked)(const void *object);
  void (*keep)(const void *object);  // In a sweep: spares a pointer-free object that is unmarked.

  // A conservative collector scans C stacks, so it can collect in the middle of an allocation, and
  // must know of every thread. Only such a one has the rest.
  bool is_conservative;
  bool (*register_thread)(void);
  bool (*run_as_guest)(GcAction *action, void *context);
  void *(*run_blocked)(GcAction *action, void *context);
  void *(*run_active)(GcAction *action, void *context);
} GcCollector;

extern const GcCollector BOEHM_COLLECTOR, CONCURRENT_COLLECTOR;
// The one that the process has chosen.
extern const GcCollector *gc_collector;

// The rest, but for the last two, need the lock that run_exclusively takes.

// Returns the first of all threads' allocators.
GcAllocator *gc_allocators(void);

// Once marking is over: begin, then call the second until it returns false, and then the third
// likewise. Each call does one slice, and the lock may be let go between two.
void gc_events_begin_sweeps(void);
bool gc_events_sweep_weak_references(void);
bool gc_events_sweep_finalizers(void);

bool gc_events_want_live_bytes(void);
// When the collection that the calling thread is starting began: now, or at gc_begin_preparing.
int64_t gc_events_take_start_ns(void);
// For gc_is_collecting.
void gc_events_set_collecting(bool has_begun);
// Adds to what gc_thread_collection_ns tells the calling thread.
void gc_events_charge_thread(int64_t time_ns);
// Gives a finished record its id, and queues a copy for the listeners.
void gc_events_commit(GcRecord *record);

// Tells the listeners of the queued records. Call it, with no lock, after anything that may commit.
void gc_events_publish(void);
// Wakes the listeners' workers, with no lock. Returns false if there are none.
bool gc_events_call_workers(void);

#endif
