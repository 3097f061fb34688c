// An indirect reference table: how C code holds an object without holding its address.
//
// An address says nothing once it has been freed. A reference names an entry of a table instead:
//
//    63  61 60                  29 28                0
//   | kind |        serial        |       index       |
//
// An entry keeps the whole reference that was given out for it, so one comparison tells a good
// reference from one that has been deleted, has had its entry reused, or belongs to another table.
//
// Removing an entry below the top leaves a hole, and removing the top one also swallows the holes
// beneath it. Holes are linked, so that an addition finds one at once.
//
//   | A | hole | C | hole | E |           live count = top - holes = 5 - 2
//          ^--------^          ^ top
//
// Entries lie in chunks that double in size and never move. Changes need a lock, which is the
// owner's business, but reading needs none: at every instant an entry's value is a real one, or
// null. That is also what lets the collector sweep a table whose owner it stopped in mid-change.
//
// Any thread may remove an entry, even one that the collector takes for stopped. So the barrier is
// on reading instead: an object that nobody has fetched since a cycle began is hidden nowhere.
// A removal reads too, so a table that is only ever emptied that way may be read with no barrier.

#ifndef NESTBOX_RUNTIME_REFERENCES_REF_TABLE_H
#define NESTBOX_RUNTIME_REFERENCES_REF_TABLE_H

#include "gc/barrier.h"
#include "vm/value.h"

// 0 is no reference.
typedef uint64_t Reference;

// No kind is 0, so the collector never takes a reference for an address.
typedef enum {
  REF_LOCAL = 1,  // One thread's, until its frame is popped.
  REF_GLOBAL,
  REF_WEAK,    // Reads as null once its object has been collected.
  REF_PINNED,  // A global that the runtime holds for itself.
  REF_HOLE,    // Not a reference: a hole keeps its two links in the other fields.
} RefKind;

enum {
  REF_INDEX_BITS = 29,
  REF_KIND_SHIFT = 61,
  REF_MAX_ENTRIES = 1 << 28,
  REF_FIRST_CHUNK_BITS = 5,
  REF_CHUNK_COUNT = REF_INDEX_BITS - REF_FIRST_CHUNK_BITS,
};

typedef struct {
  Value value;
  Reference reference;
} RefEntry;

// The entries from `bottom` up, which are the only ones that can be added or removed. A table of
// locals pushes a segment for each frame; the others have just one.
typedef struct {
  uint32_t bottom;
  uint32_t first_hole;
} RefSegment;

typedef struct {
  RefKind kind;
  uint32_t limit;
  uint32_t top;    // One past the highest entry in use.
  uint32_t holes;  // Below the top.
  uint32_t last_serial;
  RefSegment segment;
  RefEntry *chunks[REF_CHUNK_COUNT];  // The collector's tables, unless this one is weak.
} RefTable;

typedef enum {
  REF_OK,
  REF_FULL,
  REF_NO_MEMORY,
  REF_INVALID,  // Not of this table's kind.
  REF_DELETED,
  REF_STALE,        // Its entry now holds another reference.
  REF_OUTER_FRAME,  // Good, but below the current segment.
} RefStatus;

void ref_table_init(RefTable *table, RefKind kind, uint32_t limit);
void ref_table_destroy(RefTable *table);

MUST_CHECK RefStatus ref_table_add(RefTable *table, Value value, Reference *reference);
RefStatus ref_table_remove(RefTable *table, Reference reference);
// Says whether a reference is good, and if not, why.
RefStatus ref_table_check(const RefTable *table, Reference reference);

// Returns the segment to pass to the matching pop, which removes all that was added in between.
RefSegment ref_table_push_segment(RefTable *table);
void ref_table_pop_segment(RefTable *table, RefSegment outer);

// Nulls the values that the collector has not marked. It is a GcSweep.
size_t ref_table_sweep(RefTable *table, size_t left);

// "local", "global" or "weak global".
const char *ref_kind_name(RefKind kind);

ALWAYS_INLINE RefKind ref_kind(Reference reference) { return reference >> REF_KIND_SHIFT; }
ALWAYS_INLINE uint32_t ref_serial(Reference reference) { return reference >> REF_INDEX_BITS; }
ALWAYS_INLINE uint32_t ref_index(Reference reference) {
  return reference & ((1U << REF_INDEX_BITS) - 1);
}

ALWAYS_INLINE uint32_t ref_table_top(const RefTable *table) { return LOAD_ACQUIRE(table->top); }
ALWAYS_INLINE uint32_t ref_table_count(const RefTable *table) { return table->top - table->holes; }

// Chunk n starts at the index 32 * 2^n - 32, so the highest bit of index + 32 names it.
ALWAYS_INLINE int ref_chunk_of(uint32_t index) {
  return 31 - __builtin_clz(index + (1U << REF_FIRST_CHUNK_BITS)) - REF_FIRST_CHUNK_BITS;
}

ALWAYS_INLINE RefEntry *ref_table_entry(const RefTable *table, uint32_t index) {
  int chunk = ref_chunk_of(index);
  return &table->chunks[chunk][index - (((1U << chunk) - 1) << REF_FIRST_CHUNK_BITS)];
}

ALWAYS_INLINE Value ref_table_read(const RefTable *table, Reference reference, bool may_be_weak) {
  if (UNLIKELY(ref_index(reference) >= ref_table_top(table))) return VALUE_ABSENT;
  const RefEntry *entry = ref_table_entry(table, ref_index(reference));
  // A removal changes the two in the opposite order, so a value that passes is this reference's.
  Value value = may_be_weak ? gc_read_weak(&entry->value) : LOAD_ACQUIRE(entry->value);
  return LIKELY(LOAD_RELAXED(entry->reference) == reference) ? value : VALUE_ABSENT;
}

// Returns VALUE_ABSENT unless the reference is a good one of this table's.
ALWAYS_INLINE Value ref_table_get(const RefTable *table, Reference reference) {
  return ref_table_read(table, reference, true);
}

// The same for a table that keeps its objects alive, which even a native thread may read.
ALWAYS_INLINE Value ref_table_get_strong(const RefTable *table, Reference reference) {
  return ref_table_read(table, reference, false);
}

#endif
