// Marking, in three colours, by any number of threads at once.
//
//   white   not reached yet; garbage if it is still so at the end
//   grey    reached, but what it refers to has not been looked at
//   black   done
//
// A grey cell has a black mark, and is also on a stack of work. Marking takes a grey cell, shades
// each white one that it refers to, and is over when there are no greys. The stack is shared. A
// thread *joins* the marking, takes a few greys onto a small stack of its own, works for some tens
// of microseconds, and *leaves*, putting back what remains. So the last to leave an empty stack
// knows that marking is over, and no second pause is needed to find that out.
//
// Every word of a scanned cell is tried as an address. Values are stored as they are, and numbers
// lie outside the heap, so the marker needs to know no layout. Only stacks are different, since
// their dead registers hold stale addresses: their owners are passed to the program (mutators.h).

#ifndef NESTBOX_GC_CONCURRENT_MARKER_H
#define NESTBOX_GC_CONCURRENT_MARKER_H

#include "gc/mutators.h"

// Words still to be scanned. With no `end`, it is a stack's owner.
typedef struct {
  const uint64_t *next, *end;
} Grey;

enum { MARKER_CAPACITY = 256 };

typedef struct {
  size_t marked_bytes;   // The sizes of the cells that were blackened.
  size_t scanned_bytes;  // The work that it took.
} MarkerTotals;

// One thread's share of the marking.
struct GcMarker {
  MarkerTotals totals;
  size_t count;
  Grey greys[MARKER_CAPACITY];
};

// Turns every cell white, and joins. The world is stopped, and the last sweep is finished.
void marker_begin(GcMarker *marker);
// Returns false if marking is over.
MUST_CHECK bool marker_join(GcMarker *marker);
void marker_leave(GcMarker *marker);
// Has `size` bytes outside the heap scanned, some time before marking is over.
void marker_scan_later(GcMarker *marker, const void *start, size_t size);

// Joins, works and leaves. Returns false if there was nothing to take: either marking is over, or
// other threads have all that is left.
bool marker_step(void);

// Ends the marking as soon as all have left, with no verdict on the white cells.
void marker_abandon(void);

// These need no lock.
bool marker_is_over(void);
bool marker_was_abandoned(void);
MarkerTotals marker_totals(void);

// For fork. In the child, the greys that other threads had taken are lost.
void marker_lock(void);
void marker_unlock(void);
void marker_forget_other_threads(void);

#endif
