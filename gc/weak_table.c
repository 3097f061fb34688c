#include "gc/weak_table.h"

#include "gc/heap.h"

enum { TOLERATED_STALE_INDEXES = 1024 };

void gc_weak_table_set_bytes(GcWeakTable *table, GcWeakNote *note, uint64_t bytes) {
  table->bytes += bytes - note->bytes;
  note->bytes = bytes;
}

void gc_weak_table_remove(GcWeakTable *table, size_t index) {
  GcWeakNote *note = gc_weak_table_at(table, index);
  table->bytes -= note->bytes;
  memmove(note, gc_weak_table_at(table, gc_weak_table_count(table) - 1), table->note_size);
  *word_map_find(&table->indexes, note->hidden_cell) = index;
  table->notes.length -= table->note_size;
}

static size_t sweep(void *context, size_t left) {
  GcWeakTable *table = context;
  left = MIN(left, gc_weak_table_count(table));
  for (int step = 0; step < GC_SWEEP_SLICE && left > 0; step++) {
    const void *cell = gc_weak_note_cell(gc_weak_table_at(table, --left));
    if (!gc_is_marked(cell)) gc_weak_table_remove(table, left);
  }
  if (left > 0) return left;
  STORE_RELAXED(table->swept_bytes, table->bytes);
  STORE_RELAXED(table->was_swept, true);
  return 0;
}

static void note_collection(void *context, const GcRecord *record) {
  GcWeakTable *table = context;
  if (__atomic_exchange_n(&table->was_swept, false, __ATOMIC_RELAXED) && !record->is_abandoned) {
    STORE_RELAXED(table->judged_ns, record->timer.start_ns);
  }
}

void gc_weak_table_init(GcWeakTable *table, size_t note_size) {
  *table = (GcWeakTable){
      .note_size = note_size,
      .listener = {table, .sweep_weak_references = sweep, .on_collection = note_collection},
  };
  gc_add_listener(&table->listener);
}

void gc_weak_table_destroy(GcWeakTable *table) {
  gc_remove_listener(&table->listener);
  buffer_free(&table->notes);
  word_map_free(&table->indexes);
}

// The map keeps its room, so filling it again cannot fail.
static void forget_stale_indexes(GcWeakTable *table) {
  WordMap *indexes = &table->indexes;
  memset(indexes->entries, 0, indexes->capacity * sizeof *indexes->entries);
  indexes->count = 0;
  for (size_t i = 0; i < gc_weak_table_count(table); i++) {
    *word_map_insert(indexes, ((GcWeakNote *)gc_weak_table_at(table, i))->hidden_cell) = i;
  }
}

void *gc_weak_table_insert(GcWeakTable *table, const void *cell) {
  size_t count = gc_weak_table_count(table);
  if (table->indexes.count >
      MAX(2 * count, table->indexes.capacity / 4) + TOLERATED_STALE_INDEXES) {
    forget_stale_indexes(table);
  }
  uintptr_t hidden = ~(uintptr_t)cell;
  uint64_t *index = word_map_insert(&table->indexes, hidden);
  if (!index) return NULL;
  GcWeakNote *note = *index < count ? gc_weak_table_at(table, *index) : NULL;
  if (note && note->hidden_cell == hidden) return note;
  table->notes.failed = false;
  if (!buffer_extend(&table->notes, table->note_size)) return NULL;
  *index = count;
  note = memset(gc_weak_table_at(table, count), 0, table->note_size);
  note->hidden_cell = hidden;
  return note;
}
