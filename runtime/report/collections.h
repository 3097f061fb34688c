// Any number of collections, kept in bounded memory.
//
// Each group stands for a run of consecutive collections, and keeps the whole record of the one
// that paused longest, which is the one a reader will ask about. Groups start as single
// collections; when the room is full, neighbours pair up. The totals stay exact.
//
// It starts out zeroed, and has no lock.

#ifndef NESTBOX_RUNTIME_REPORT_COLLECTIONS_H
#define NESTBOX_RUNTIME_REPORT_COLLECTIONS_H

#include "base/buffer.h"
#include "gc/events.h"

enum { COLLECTIONS_MAX_GROUPS = 256 };

typedef struct {
  GcRecord longest;
  uint64_t native_bytes;  // What its survivors stood for.
  uint64_t count;
} CollectionGroup;

typedef struct {
  GcTotals totals;
  GcAssists assists;
  bool had_avoidable_pause;
  size_t peak_heap_bytes;
  int pairings;  // A full group has 2 to this power of collections.
  size_t group_count;
  CollectionGroup groups[COLLECTIONS_MAX_GROUPS];
} Collections;

void collections_add(Collections *collections, const GcRecord *record, uint64_t native_bytes);

// Times are counted from `origin_ns`.
void collections_append_json(const Collections *collections, int64_t origin_ns, Buffer *out);

#endif
