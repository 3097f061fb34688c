#include "runtime/references/ref_table.h"

#include <stdlib.h>

#include "base/hash.h"
#include "gc/events.h"
#include "gc/heap.h"

enum { NO_HOLE = (1 << REF_INDEX_BITS) - 1 };

static Reference pack(RefKind kind, uint32_t serial, uint32_t index) {
  return (Reference)kind << REF_KIND_SHIFT | (Reference)serial << REF_INDEX_BITS | index;
}

const char *ref_kind_name(RefKind kind) {
  return kind == REF_LOCAL ? "local" : kind == REF_WEAK ? "weak global" : "global";
}

void ref_table_init(RefTable *table, RefKind kind, uint32_t limit) {
  // Tables count from far apart, so that one runtime's reference is stale in another.
  static uint64_t tables_made;
  uint64_t number = __atomic_add_fetch(&tables_made, 1, __ATOMIC_RELAXED);
  *table = (RefTable){.kind = kind,
                      .limit = MIN(limit, REF_MAX_ENTRIES),
                      .last_serial = (uint32_t)hash_word(number),
                      .segment = {0, NO_HOLE}};
}

void ref_table_destroy(RefTable *table) {
  for (int i = 0; i < REF_CHUNK_COUNT && table->chunks[i]; i++) {
    (table->kind == REF_WEAK ? free : gc_free_root)(table->chunks[i]);
  }
}

// Holes

static Reference links_of(const RefTable *table, uint32_t index) {
  return ref_table_entry(table, index)->reference;
}

static void set_links(RefTable *table, uint32_t index, uint32_t previous, uint32_t next) {
  STORE_RELAXED(ref_table_entry(table, index)->reference, pack(REF_HOLE, previous, next));
}

static void make_hole(RefTable *table, uint32_t index) {
  uint32_t next = table->segment.first_hole;
  set_links(table, index, NO_HOLE, next);
  STORE_RELEASE(ref_table_entry(table, index)->value, VALUE_NULL);
  if (next != NO_HOLE) set_links(table, next, index, ref_index(links_of(table, next)));
  table->segment.first_hole = index;
  table->holes++;
}

static void unlink_hole(RefTable *table, uint32_t index) {
  uint32_t previous = ref_serial(links_of(table, index));
  uint32_t next = ref_index(links_of(table, index));
  if (next != NO_HOLE) set_links(table, next, previous, ref_index(links_of(table, next)));
  if (previous == NO_HOLE) {
    table->segment.first_hole = next;
  } else {
    set_links(table, previous, ref_serial(links_of(table, previous)), next);
  }
  table->holes--;
}

static bool is_hole(const RefTable *table, uint32_t index) {
  return ref_kind(LOAD_RELAXED(ref_table_entry(table, index)->reference)) == REF_HOLE;
}

// Each hole is swallowed at most once, so this adds a constant to the removal that made it.
static void swallow_top_holes(RefTable *table) {
  while (table->top > table->segment.bottom && is_hole(table, table->top - 1)) {
    unlink_hole(table, table->top - 1);
    STORE_RELEASE(table->top, table->top - 1);
  }
}

// Entries

static bool reserve(RefTable *table, uint32_t index) {
  int chunk = ref_chunk_of(index);
  if (table->chunks[chunk]) return true;
  size_t size = sizeof(RefEntry) << (REF_FIRST_CHUNK_BITS + chunk);
  table->chunks[chunk] = table->kind == REF_WEAK ? calloc(1, size) : gc_allocate_table(size);
  return table->chunks[chunk] != NULL;
}

RefStatus ref_table_add(RefTable *table, Value value, Reference *reference) {
  // Holes come first: a table whose last entry is taken may still be nearly empty.
  uint32_t index = table->segment.first_hole;
  if (index != NO_HOLE) {
    unlink_hole(table, index);
  } else {
    index = table->top;
    if (index == table->limit) return REF_FULL;
    if (!reserve(table, index)) return REF_NO_MEMORY;
  }
  RefEntry *entry = ref_table_entry(table, index);
  *reference = pack(table->kind, ++table->last_serial, index);
  STORE_RELEASE(entry->value, value);
  STORE_RELEASE(entry->reference, *reference);
  if (index == table->top) STORE_RELEASE(table->top, index + 1);
  return REF_OK;
}

RefStatus ref_table_check(const RefTable *table, Reference reference) {
  if (ref_kind(reference) != table->kind) return REF_INVALID;
  uint32_t index = ref_index(reference);
  if (index >= ref_table_top(table) || is_hole(table, index)) return REF_DELETED;
  return ref_table_get(table, reference) == VALUE_ABSENT ? REF_STALE : REF_OK;
}

RefStatus ref_table_remove(RefTable *table, Reference reference) {
  // The check reads the value through the barrier. That is needed, since a fetch with
  // ref_table_get_strong does not, and may have left the object only in a slot that is marked.
  RefStatus status = ref_table_check(table, reference);
  if (status != REF_OK) return status;
  if (ref_index(reference) < table->segment.bottom) return REF_OUTER_FRAME;
  make_hole(table, ref_index(reference));
  swallow_top_holes(table);
  return REF_OK;
}

RefSegment ref_table_push_segment(RefTable *table) {
  RefSegment outer = table->segment;
  table->segment = (RefSegment){table->top, NO_HOLE};
  return outer;
}

void ref_table_pop_segment(RefTable *table, RefSegment outer) {
  while (table->top > table->segment.bottom) {
    make_hole(table, table->top - 1);
    swallow_top_holes(table);
  }
  table->segment = outer;
}

size_t ref_table_sweep(RefTable *table, size_t left) {
  size_t top = ref_table_top(table);
  left = MIN(left, top);
  for (int step = 0; step < GC_SWEEP_SLICE && left > 0; step++) {
    Value *place = &ref_table_entry(table, (uint32_t)--left)->value;
    Value value = LOAD_ACQUIRE(*place);
    if (!is_object(value) || gc_is_marked((const void *)(uintptr_t)value)) continue;
    // The owner may be giving the entry to another object at this moment.
    __atomic_compare_exchange_n(place, &value, VALUE_NULL, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
  }
  return left;
}
