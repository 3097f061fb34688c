// Root blocks and tables (gc/heap.h), which lie outside the heap, in memory from malloc.

#ifndef NESTBOX_GC_CONCURRENT_ROOTS_H
#define NESTBOX_GC_CONCURRENT_ROOTS_H

#include "gc/mutators.h"

void *roots_allocate_block(size_t size);
void *roots_allocate_table(size_t size);
void roots_free(void *block);

// In the pause: scans the blocks, and leaves the tables for later.
void roots_mark(GcMarker *marker);
// Until this is called, no table is really freed, since a marker may be reading it.
void roots_end_marking(void);

// For fork.
void roots_lock(void);
void roots_unlock(void);

#endif
