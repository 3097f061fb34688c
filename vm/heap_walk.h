// Walking the heap, either all of it or the part that is the script's own.
//
// The VM keeps strings, lists and maps for itself: names, sources, constants, symbol tables. They
// would outnumber a small script's objects and spoil its counts, so the script's view leaves out
// the references and roots that lead to them. It still passes through code, modules and variables,
// since a function can be all that keeps a class, and so its static fields, alive.
//
// As for the visitor, all other threads must be suspended, and nothing allocates from the heap.

#ifndef NESTBOX_VM_HEAP_WALK_H
#define NESTBOX_VM_HEAP_WALK_H

#include "base/hash.h"
#include "vm/frames.h"
#include "vm/visitor.h"

// These are visit_references and visit_roots, in the script's view.
void visit_script_references(Object *object, ReferenceVisitor *visit, void *context);
void visit_script_roots(Vm *vm, RootVisitor *visit, void *context);

// The frames whose registers are the thread's roots: those that it is running or, after an uncaught
// error, those in which that was raised.
Frame root_frames_of_thread(const Thread *thread);

// A set of objects, which starts out zeroed. Objects have no mark bit to borrow, so it keeps
// bitmaps for each megabyte of addresses that it meets, which come to under 2% of the heap.
typedef struct {
  ARRAY(struct ObjectChunk *) chunks;
  WordMap chunks_by_key;
  struct ObjectChunk *recent[256];

  // The members whose references have not been followed yet.
  Object **stack;
  size_t stack_count;
  struct ObjectChunk *overflowed;

  uint64_t count;
  bool failed;  // Memory ran out.
} ObjectSet;

void object_set_free(ObjectSet *set);

// Returns whether it is a new member. Ignores a value that is not an object.
bool object_set_add(ObjectSet *set, Value value);

bool object_set_has(const ObjectSet *set, const void *cell);

// Adds all that the members reach through `follow`, which is one of the two reference visitors, and
// calls `visit` once for each member. Returns false if memory has run out.
typedef void ReferenceFinder(Object *object, ReferenceVisitor *visit, void *context);
MUST_CHECK bool object_set_close(ObjectSet *set, ReferenceFinder *follow, ObjectVisitor *visit,
                                 void *context);

// Goes through the members, mostly in order of address, which is much kinder to the cache than
// following references again. The cursor starts out zeroed. Returns NULL after the last.
typedef struct {
  size_t next_word;  // Counts through the bitmaps of all the chunks.
  uint64_t bits;     // What is left of the word before that.
  uintptr_t base;    // The address for which that word's lowest bit stands.
} ObjectCursor;

Object *object_set_next(const ObjectSet *set, ObjectCursor *cursor);

// Fills an empty set with every reachable object, and every cell that one of those keeps its data
// in.
MUST_CHECK bool heap_find_live_cells(Vm *vm, ObjectSet *set);

// heap_walk, in the script's view.
MUST_CHECK bool heap_walk_script(Vm *vm, ObjectVisitor *visit, void *context);

// Visits each reachable fiber that has started and is parked. One that waits for a fiber that it
// called is left out, since frames_of_parked_fiber goes on from that one into its frames.
typedef void FiberVisitor(void *context, Fiber *fiber);
MUST_CHECK bool heap_walk_parked_fibers(Vm *vm, FiberVisitor *visit, void *context);

#endif
