// A weak table keeps a note about each of some cells, for as long as that cell lives.
//
// An object has no bit to spare, and few have a note, so the notes lie in one array on malloc,
// which is swept after marking. That is before any dead cell can be handed out again, so an address
// in the table never comes to mean another object. Addresses are complemented, as in finalizers.h.
//
// All but the first two functions must run inside gc_run_exclusively.

#ifndef NESTBOX_GC_WEAK_TABLE_H
#define NESTBOX_GC_WEAK_TABLE_H

#include "base/hash.h"
#include "gc/events.h"

// The first member of every note.
typedef struct {
  uintptr_t hidden_cell;
  uint64_t bytes;  // What the cell stands for.
} GcWeakNote;

typedef struct {
  Buffer notes;
  size_t note_size;
  // From a hidden address to its note's index. Nothing is removed, so a hit must be checked.
  WordMap indexes;
  uint64_t bytes;        // Of all the notes,
  uint64_t swept_bytes;  // and the same when the last sweep ended.
  // When the last collection that freed anything began. A cell older than this was live then. Any
  // thread may load it.
  int64_t judged_ns;
  bool was_swept;
  GcListener listener;
} GcWeakTable;

void gc_weak_table_init(GcWeakTable *table, size_t note_size);
void gc_weak_table_destroy(GcWeakTable *table);

static inline size_t gc_weak_table_count(const GcWeakTable *table) {
  return table->notes.length / table->note_size;
}

static inline void *gc_weak_table_at(const GcWeakTable *table, size_t index) {
  return table->notes.bytes + index * table->note_size;
}

static inline void *gc_weak_note_cell(const GcWeakNote *note) { return (void *)~note->hidden_cell; }

// Returns the cell's note, which is zeroed if it is new, or NULL if memory ran out.
void *gc_weak_table_insert(GcWeakTable *table, const void *cell);
void gc_weak_table_set_bytes(GcWeakTable *table, GcWeakNote *note, uint64_t bytes);
// The last note takes its place.
void gc_weak_table_remove(GcWeakTable *table, size_t index);

#endif
