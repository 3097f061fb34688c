#include "gc/concurrent/roots.h"

#include <stdlib.h>

#include "base/mutex.h"
#include "gc/concurrent/marker.h"

// What comes before each block.
typedef struct RootHeader {
  _Alignas(16) struct RootHeader *previous;
  struct RootHeader *next;
  size_t size;
  bool is_table;
} RootHeader;

static Mutex lock = MUTEX_INITIALIZER(LOCK_GC_ROOTS);  // Guards the rest.
static RootHeader ring = {.previous = &ring, .next = &ring};
static RootHeader *freed_tables;
static bool is_marking;

static void *allocate(size_t size, bool is_table) {
  RootHeader *header = calloc(1, sizeof *header + size);
  if (!header) return NULL;
  SCOPED_LOCK(&lock);
  *header = (RootHeader){&ring, ring.next, size, is_table};
  ring.next = ring.next->previous = header;
  return header + 1;
}

void *roots_allocate_block(size_t size) { return allocate(size, false); }

void *roots_allocate_table(size_t size) { return allocate(size, true); }

void roots_free(void *block) {
  RootHeader *header = (RootHeader *)block - 1;
  SCOPED_LOCK(&lock);
  header->previous->next = header->next;
  header->next->previous = header->previous;
  if (header->is_table && is_marking) {
    header->next = freed_tables;
    freed_tables = header;
  } else {
    free(header);
  }
}

void roots_mark(GcMarker *marker) {
  SCOPED_LOCK(&lock);
  is_marking = true;
  for (const RootHeader *header = ring.next; header != &ring; header = header->next) {
    (header->is_table ? marker_scan_later : gc_mark_range)(marker, header + 1, header->size);
  }
}

void roots_end_marking(void) {
  SCOPED_LOCK(&lock);
  is_marking = false;
  while (freed_tables) {
    RootHeader *header = freed_tables;
    freed_tables = header->next;
    free(header);
  }
}

void roots_lock(void) { mutex_lock(&lock); }

void roots_unlock(void) { mutex_unlock(&lock); }
