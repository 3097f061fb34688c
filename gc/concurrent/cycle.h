// A cycle of the concurrent collector. Start reading here.
//
// It never moves an object, has no generations, and marks a *snapshot at the beginning*: whatever
// was reachable when the cycle began survives it, as does all that is allocated meanwhile.
//
//   program    =====|     |=====a=====a=====a==========================================
//   workers         |     |-------------------------|-----------|
//                    pause  mark                      weak references    sweep, lazily,
//                    roots  (a: an assist)            and finalizers     in allocations
//
// There is one pause, which is as long as the roots take: the running fibers and the root blocks.
// The rest is done in steps of some microseconds, by whoever comes: a worker, a thread that has
// allocated too far ahead of the marking, or a host with time to spare.
//
//   space.h    addresses, blocks and marks        barrier.c    keeping the snapshot
//   cells.h    allocating and sweeping            pacer.h      when to start, and who assists
//   marker.h   the three colours                  verifier.h   finding a missing barrier
//   roots.h    root blocks and tables             collector.c  all this as a GcCollector

#ifndef NESTBOX_GC_CONCURRENT_CYCLE_H
#define NESTBOX_GC_CONCURRENT_CYCLE_H

#include "gc/heap.h"

// Needs no lock.
bool cycle_is_due(void);

// The caller of these four is at a safepoint. This one begins a cycle, if one is still due and the
// other threads stop soon enough.
void cycle_start(GcAllocator *caller);
// Checks and ends the cycle, and begins one that is left to the next such call.
void cycle_stress(GcAllocator *caller);
// Each runs a whole cycle and its sweep, in place of any that is under way. The second keeps the
// other threads stopped throughout.
void cycle_collect(GcAllocator *caller, const char *cause);
void cycle_collect_at_limit(GcAllocator *caller);

// For a thread that is not runnable, and has time to spare: begins a cycle that would soon be due.
void cycle_start_early(int64_t deadline_ns);

// Has a thread that is allocating do its share.
void cycle_assist(GcAllocator *allocator, size_t bytes);
// Makes a cycle due, or has the thread help the one under way for a time in proportion to `bytes`.
void cycle_hurry(GcAllocator *allocator, size_t bytes);
// For workers and spare time.
GcProgress cycle_work(int64_t deadline_ns);
// For shutdown: waits for any pause. A cycle that no other VM has a use for then ends at once.
void cycle_wait_or_abandon(void);

// The lock behind gc_run_exclusively.
void cycle_lock(void);
void cycle_unlock(void);

#endif
