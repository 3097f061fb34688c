// What an exact collector needs of the program, whose threads it calls *mutators*: to stop them at
// safepoints, and to say which words of their stacks are live. vm/world.c supplies it.

#ifndef NESTBOX_GC_MUTATORS_H
#define NESTBOX_GC_MUTATORS_H

#include "base/buffer.h"
#include "gc/allocator.h"

typedef struct GcMarker GcMarker;

// These ignore a word that is no object's address.
void gc_mark(GcMarker *marker, uintptr_t word);
void gc_mark_range(GcMarker *marker, const void *start, size_t size);

// Returns the start of the cell that a word would point into, or NULL. The cell may be free.
const void *gc_cell_around(uintptr_t word);

// For the verifier.
typedef struct {
  ARRAY(const void *) cells;  // All that the program can reach.
  // Threads that race on a list can leave a reference past its end, to be overwritten unshaded.
  bool is_free_of_races;
} GcSnapshot;

// What a thread wants its turn for. Only the first is refused rather than kept waiting.
typedef enum { GC_TRY_TO_STOP, GC_WAIT_TO_STOP, GC_WAIT_FOR_PAUSE } GcPurpose;

typedef struct {
  // One thread at a time is between these two.
  bool (*begin)(GcAllocator *caller, GcPurpose purpose);
  void (*end)(void);

  // These are for that thread. If `stop` fails, all threads are running again.
  bool (*is_last)(void);  // There is no more than one VM.
  bool (*stop)(int64_t deadline_ns);
  void (*resume)(void);
  // While they are stopped: marks their stacks, and what else they hold outside root blocks.
  void (*mark_threads)(GcMarker *marker);
  GcSnapshot (*list_reachable)(void);

  // Marks all that a GC_STACK_OWNER refers to, unless that has been done in this cycle.
  void (*mark_stack)(GcMarker *marker, void *owner);
} GcMutators;

// Set before the first allocation.
extern const GcMutators *gc_mutators;

#endif
