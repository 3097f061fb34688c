// The collected heap, of which a process has one, shared by all its runtimes.
//
// One of two collectors looks after it. Neither ever moves an object. Both keep what root blocks
// and tables refer to, and what that refers to in turn, and neither looks in C globals or in memory
// from malloc. They differ over stacks:
//
//   - Boehm's (boehm/) is conservative. Any word on a registered thread's C stack or in its
//     registers that points into an object keeps it. So it can collect anywhere, by stopping
//     threads with a signal, and they wait until it is done.
//   - The concurrent one (concurrent/cycle.h) is exact, and looks at no C stack. It stops threads
//     only at their safepoints, and marks while they run, which takes a barrier (barrier.h).

#ifndef NESTBOX_GC_HEAP_H
#define NESTBOX_GC_HEAP_H

#include "base/error.h"
#include "gc/allocator.h"

typedef enum { GC_ANY_COLLECTOR, GC_BOEHM, GC_CONCURRENT } GcChoice;

// The first choice stands for the life of the process, and is `fallback` if any is wanted. Fails if
// the other one is wanted after that. With no choice made, gc_register_thread takes Boehm's.
MUST_CHECK bool gc_choose(GcChoice wanted, GcChoice fallback, Error *error);
// "boehm" or "concurrent".
const char *gc_name(void);
bool gc_is_exact(void);

// Starts the collector if need be, and lets the calling thread hold and allocate objects until it
// exits. Calling it again does nothing.
MUST_CHECK bool gc_register_thread(void);

// A root block is zeroed, scanned, and lives until it is freed.
void *gc_allocate_root(size_t size);
// A table is a root block that may be huge, and so is marked while the program runs. A reference in
// it must be erased through the barrier (barrier.h). It is freed as a root block is.
void *gc_allocate_table(size_t size);
void gc_free_root(void *block);

// Collects now. `caller` is NULL unless the calling thread is runnable. `cause` is not copied.
void gc_collect(GcAllocator *caller, const char *cause);
// Collects until the free blocks have gone back to the operating system.
void gc_release_memory(const char *cause);
// Returns once no collection is under way.
void gc_wait_for_collection(void);

typedef enum { GC_AT_REST, GC_HAS_WORK, GC_WAITING_FOR_OTHERS } GcProgress;

// For the concurrent collector's workers: helps the cycle under way, until the deadline at most.
GcProgress gc_work(int64_t deadline_ns);
// For a thread that is not runnable, under either collector: the same, but it also begins a cycle
// that is nearly due, and sweeps. Tells whether more is left.
bool gc_use_spare_time(int64_t deadline_ns);

// The heap does not grow past its limit, which starts as three quarters of the memory that the
// machine or the cgroup has.
void gc_set_heap_limit(size_t bytes);
size_t gc_heap_limit(void);

typedef struct {
  size_t heap_bytes;       // Taken from the operating system.
  size_t used_bytes;       // By objects, live or not. Boehm counts their whole blocks.
  size_t allocated_bytes;  // Since the process began.
} GcHeapSizes;

GcHeapSizes gc_heap_sizes(void);

typedef void *GcAction(void *context);

// Runs `action` while no collection can, so it must not allocate from the heap.
void *gc_run_exclusively(GcAction *action, void *context);
// Tells whether the last marking reached `object`. For use in gc_run_exclusively or in a sweep.
bool gc_is_marked(const void *object);

// The rest are for Boehm. Under the exact collector, they only run their `action`.

// Runs `action` as a thread that collections neither stop nor interrupt with EINTR. It must not
// allocate or move heap pointers, except inside gc_run_active.
void *gc_run_blocked(GcAction *action, void *context);
void *gc_run_active(GcAction *action, void *context);

// For a background thread between two jobs: registers it, so that its jobs may hold objects, and
// runs `action` as gc_run_blocked does, with nothing left of the last job on its stack.
void *gc_run_idle(GcAction *action, void *context);

// Runs `action` as gc_run_active does, on any thread once the collector has started. One that was
// not registered is so only for the duration. Returns false if it could not be.
MUST_CHECK bool gc_run_as_guest(GcAction *action, void *context);

// Zeroes the C stack below the caller, where stale pointers would keep garbage alive.
void gc_clear_dead_stack(void);
// The same, but only as far as one function's frame reaches, which takes nanoseconds.
void gc_clear_dead_frame(void);

#endif
