// A set of objects that may die, but whose addresses must not be used again.
//
// When one dies, its own cell is spared as a *husk*. All that it refers to is freed as usual, so a
// husk must never be read. The set starts out zeroed, and belongs to one thread.

#ifndef NESTBOX_GC_HUSKS_H
#define NESTBOX_GC_HUSKS_H

#include "base/hash.h"
#include "gc/events.h"

typedef struct {
  WordMap known;
  ARRAY(const void *) objects;  // Guarded by the collector's lock.
  bool has_any;
  GcListener listener;
} GcHusks;

MUST_CHECK bool gc_husks_watch(GcHusks *set, const void *object);
// Lets go of them all, and frees the set's memory.
void gc_husks_clear(GcHusks *set);

// Tells whether any has died.
static inline bool gc_husks_has_any(const GcHusks *set) { return LOAD_RELAXED(set->has_any); }

#endif
