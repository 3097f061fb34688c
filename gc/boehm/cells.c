// Getting cells from Boehm.

#include <sys/mman.h>

#include "gc/boehm/boehm.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

static int boehm_kind(GcKind kind) { return kind == GC_POINTER_FREE ? GC_I_PTRFREE : GC_I_NORMAL; }

void boehm_refill(UNUSED GcAllocator *allocator, GcKind kind, size_t size, void **list) {
  GC_generic_malloc_many(size, boehm_kind(kind), list);
}

// A huge array is quicker to fill and to index on huge pages, which must be asked for before the
// memory is touched. Boehm clears a scanned object as it allocates it, so we advise a pointer-free
// one of the same size and free it; the real allocation then finds that space.
static void ask_for_huge_pages(size_t size) {
  char *scout = GC_malloc_atomic(size);
  if (!scout) return;
  size_t skipped = -(uintptr_t)scout % HUGE_PAGE_BYTES;
  madvise(scout + skipped, (size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
  GC_free(scout);
}

void *boehm_allocate(UNUSED GcAllocator *allocator, GcKind kind, size_t size) {
  if (size >= 2 * HUGE_PAGE_BYTES) ask_for_huge_pages(size);
  return GC_malloc_kind(size, boehm_kind(kind));
}

static void mark_list(void **cell) {
  for (; cell; cell = *cell) GC_set_mark_bit(cell);
}

// Boehm does not follow the links of pointer-free cells, and would hand them out a second time.
void gc_allocators_mark_free_cells(void) {
  for (GcAllocator *allocator = gc_allocators(); allocator; allocator = allocator->next) {
    for (int size_class = 1; size_class < GC_SIZE_CLASSES; size_class++) {
      mark_list(allocator->free_lists[GC_POINTER_FREE][size_class]);
      mark_list(allocator->held_back[GC_POINTER_FREE][size_class]);
    }
  }
}
