// Boehm's headers, and what the files of this folder share. Nothing outside it includes this.

#ifndef NESTBOX_GC_BOEHM_BOEHM_H
#define NESTBOX_GC_BOEHM_BOEHM_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS  // Threads register themselves.
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

#include "base/mutex.h"
#include "gc/collector.h"

// Boehm unmaps a block only when it has stayed free through two more collections.
enum { COLLECTIONS_TO_UNMAP = 3 };

// Held around every call that can grow the heap or collect, so that a thread that registers has the
// heap to itself. Boehm's own lock makes such calls take turns anyway.
extern Mutex boehm_growth_lock;

// Before Boehm starts, and then after each collection, under its lock.
void gc_pacing_configure(void);
void gc_pacing_update(const GcRecord *record);

// After each collection, under its lock. Gaps in the heap must not be filled with huge pages.
void boehm_advise_pages(void);

// Has Boehm report its collections to events.c.
void gc_events_install(void);
// Names the cause of the collections that the calling thread runs next; NULL means an allocation.
void gc_events_set_cause(const char *cause);

// Once, before the first allocation.
void boehm_make_kind(void);
// Registers the calling thread, even if the heap is full.
MUST_CHECK bool boehm_register_with_overdraft(const struct GC_stack_base *stack);

// See GcCollector.
void boehm_set_heap_limit(size_t bytes);
void boehm_refill(GcAllocator *allocator, GcKind kind, size_t size, void **list);
void *boehm_allocate(GcAllocator *allocator, GcKind kind, size_t size);

// Marks the cells on every allocator's pointer-free lists. The world is stopped.
void gc_allocators_mark_free_cells(void);

#endif
