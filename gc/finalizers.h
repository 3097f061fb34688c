// A table of pointer-free objects that need a last call when they die.
//
// Boehm's own finalizers force a collection each time their table fills, so we keep ours in malloc
// memory and sweep it after marking. An object that was not marked becomes due, and is kept from
// then on until its finalizer has run.
//
// Addresses are stored complemented. Growing the table copies them through vector registers, where
// dozens stay until a signal or the dynamic linker saves those registers on a stack. Plain
// addresses would then keep their dead objects through that collection.

#ifndef NESTBOX_GC_FINALIZERS_H
#define NESTBOX_GC_FINALIZERS_H

#include "base/buffer.h"
#include "gc/events.h"

// Guarded by the collector's lock.
typedef struct {
  ARRAY(uintptr_t) objects;  // Those that are due come first.
  size_t due_count;
  ARRAY(void *) taken;  // Their finalizers are running.
  GcListener listener;
} GcFinalizers;

void gc_finalizers_init(GcFinalizers *table);
void gc_finalizers_destroy(GcFinalizers *table);

MUST_CHECK bool gc_finalizers_watch(GcFinalizers *table, void *object);

// Needs no lock, and so is only a hint.
static inline bool gc_finalizers_are_due(const GcFinalizers *table) {
  return LOAD_RELAXED(table->due_count) > 0;
}

// Removes and returns a due object, or NULL. It lives until it is released.
void *gc_finalizers_take(GcFinalizers *table);
void gc_finalizers_release(GcFinalizers *table, void *object);

// For shutdown: makes every object due, dead or not.
void gc_finalizers_make_all_due(GcFinalizers *table);

#endif
