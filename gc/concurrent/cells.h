// Handing out cells, and sweeping up the dead ones.
//
// A cell is born black. So whatever is allocated during a cycle survives it, and the marker has
// only the heap as it was at the start to get through, however fast the program allocates.
//
// Sweeping never touches a cell. It erases the white marks, and counts the black ones: a block with
// none is free, and one with some room goes on the list for its size. It is lazy. Each allocation
// sweeps many times its own size, so the work is done long before the next cycle needs it to be.
//
// One lock guards all this. A thread takes it once for a free list's worth of cells, and zeroes and
// links them after letting go.

#ifndef NESTBOX_GC_CONCURRENT_CELLS_H
#define NESTBOX_GC_CONCURRENT_CELLS_H

#include "gc/heap.h"

MUST_CHECK bool cells_start(void);

// Returns cells of at least `size` bytes, about `wanted_bytes` of them but at least one, linked
// through their first words; or NULL.
//
// An allocation cannot collect, so one that finds the heap at its limit is let past it, by as much
// again at most. That sets `*is_overdrawn`, and the thread must collect at its next safepoint.
void *cells_allocate(GcKind kind, size_t size, size_t wanted_bytes, bool *is_overdrawn);

// After that collection: tells whether the heap is back within its limit. If not, the program is
// about to get an error, and is allowed a little more with which to handle it.
bool cells_settle_overdraft(void);
void cells_set_limit(size_t limit);
// The limit, or less if that many addresses could not be had.
size_t cells_limit(void);

// Marking is over. Of the cells that were there when cells_allocated_bytes gave `snapshot`,
// `surviving_bytes` stay; if it was abandoned, that includes the white ones. From now on, free
// memory goes back to the system while the heap is larger than `kept_bytes`.
void cells_begin_sweep(bool spares_white, size_t surviving_bytes, size_t snapshot,
                       size_t kept_bytes);
// Does a few microseconds of sweeping or releasing. Returns false if there was none to do.
bool cells_tidy_some(void);
void cells_finish_sweep(void);
// Returns all free memory to the system.
void cells_release_all(void);

// Needs no lock.
size_t cells_allocated_bytes(void);
GcHeapSizes cells_sizes(void);

// For fork, and the verifier.
void cells_lock(void);
void cells_unlock(void);

#endif
