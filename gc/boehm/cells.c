// Getting cells from Boehm, and keeping to the heap's limit.
//
// Boehm allocates a record for each thread that registers, and aborts the process if it cannot. So
// a thread may take the heap a little past the limit to register, while nobody else allocates.

#include "gc/boehm/boehm.h"

enum {
  OVERDRAFT_BYTES = 1 << 20,   // More than the least by which Boehm grows its heap.
  THREAD_RECORD_BYTES = 8192,  // More than such a record takes, with its block.
};

Mutex boehm_growth_lock = SPINNING_MUTEX_INITIALIZER(LOCK_LEAF);
static int scanned_kind;

// Boehm's ordinary kind will not do. If a host has turned interior pointers on, it takes an
// object's last word for padding, and does not scan it.
void boehm_make_kind(void) {
  GC_disable();  // The calling thread may not be registered yet.
  scanned_kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
  GC_free(GC_generic_malloc(1, scanned_kind));  // Only this way in readies a kind for sweeping.
  GC_enable();
}

static int boehm_kind(GcKind kind) { return kind == GC_POINTER_FREE ? GC_I_PTRFREE : scanned_kind; }

void boehm_set_heap_limit(size_t bytes) {
  SCOPED_LOCK(&boehm_growth_lock);
  GC_set_max_heap_size(bytes);
}

bool boehm_register_with_overdraft(const struct GC_stack_base *stack) {
  SCOPED_LOCK(&boehm_growth_lock);
  GC_disable();  // A thread that is not registered must not start a collection.
  GC_set_max_heap_size(GC_get_heap_size() + GC_get_unmapped_bytes() + OVERDRAFT_BYTES);
  void *room = GC_malloc(THREAD_RECORD_BYTES);  // The system itself may have no more.
  GC_free(room);
  bool is_registered = room && GC_register_my_thread(stack) == GC_SUCCESS;
  GC_set_max_heap_size(gc_heap_limit());
  GC_enable();
  return is_registered;
}

// Boehm's limit only stops growth, so it does not hold once the heap has been let past it.

static bool has_room_for(size_t size) {
  return LIKELY(GC_get_heap_size() <= gc_heap_limit()) ||
         gc_heap_sizes().used_bytes + size <= gc_heap_limit() + OVERDRAFT_BYTES;
}

void boehm_refill(UNUSED GcAllocator *allocator, GcKind kind, size_t size, void **list) {
  SCOPED_LOCK(&boehm_growth_lock);
  if (has_room_for(size)) GC_generic_malloc_many(size, boehm_kind(kind), list);
}

// The heap is in sections, with threads' stacks and the like between them, so there may be room
// enough but in no one piece. Then we give the pieces back, and take as much again elsewhere.
static void *allocate_elsewhere(int kind, size_t size) {
  gc_events_set_cause("Heap limit");
  for (int i = 0; i < COLLECTIONS_TO_UNMAP; i++) GC_gcollect_and_unmap();
  gc_events_set_cause(NULL);
  GC_set_max_heap_size(gc_heap_limit() + GC_get_unmapped_bytes());
  void *memory = GC_malloc_kind(size, kind);
  GC_set_max_heap_size(gc_heap_limit());
  return memory;
}

void *boehm_allocate(UNUSED GcAllocator *allocator, GcKind kind, size_t size) {
  SCOPED_LOCK(&boehm_growth_lock);
  if (!has_room_for(size)) return NULL;
  void *memory = GC_malloc_kind(size, boehm_kind(kind));
  if (memory || gc_heap_sizes().used_bytes + size + OVERDRAFT_BYTES > gc_heap_limit())
    return memory;
  return allocate_elsewhere(boehm_kind(kind), size);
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
