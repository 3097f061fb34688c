// Native bytes: memory outside the heap that a small object stands for, such as a texture's pixels.
//
// Only a collection leads to the finalizer that frees them, and a collector that saw only the small
// objects would never think one due. So the owner declares them, in a weak table of plain notes.
// Once that has grown by half of all that is held, in the heap and outside, the collector hurries.

#ifndef NESTBOX_GC_NATIVE_BYTES_H
#define NESTBOX_GC_NATIVE_BYTES_H

#include "gc/allocator.h"
#include "gc/weak_table.h"

// Replaces what was declared for the object, and tells by how much that has grown. Like an
// allocation, it may collect or set the allocator's needs. Returns false if memory ran out.
MUST_CHECK bool gc_declare_native_bytes(GcWeakTable *table, GcAllocator *allocator,
                                        const void *object, size_t bytes, size_t *growth);

uint64_t gc_native_bytes(GcWeakTable *table);
// As the last collection left them. It takes no lock, so a collection's listener may ask.
static inline uint64_t gc_surviving_native_bytes(const GcWeakTable *table) {
  return LOAD_RELAXED(table->swept_bytes);
}
// Adds each object's address and bytes to `map`. Returns false if memory ran out.
MUST_CHECK bool gc_list_native_bytes(GcWeakTable *table, WordMap *map);

#endif
