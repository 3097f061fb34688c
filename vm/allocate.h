// Allocating objects. A function here returns NULL after raising "Out of memory."

#ifndef NESTBOX_VM_ALLOCATE_H
#define NESTBOX_VM_ALLOCATE_H

#include "vm/thread.h"

void *allocate_slowly(Thread *thread, const Class *owner, GcKind kind, size_t size);

// For the storage behind an object of class `owner`, to which allocation profiles charge it. The
// first word is not zeroed.
ALWAYS_INLINE void *allocate_storage(Thread *thread, const Class *owner, GcKind kind, size_t size) {
  void *memory = gc_allocate_quickly(&thread->allocator, kind, size);
  return LIKELY(memory) ? memory : allocate_slowly(thread, owner, kind, size);
}

// These two raise no error, for a caller that can do without the memory.
void *try_allocate_slowly(Thread *thread, const Class *owner, GcKind kind, size_t size);

ALWAYS_INLINE void *allocate_if_possible(Thread *thread, const Class *owner, GcKind kind,
                                         size_t size) {
  void *memory = gc_allocate_quickly(&thread->allocator, kind, size);
  return LIKELY(memory) ? memory : try_allocate_slowly(thread, owner, kind, size);
}

ALWAYS_INLINE void *allocate_object(Thread *thread, Class *class, GcKind kind, size_t size) {
  Object *object = allocate_storage(thread, class, kind, size);
  if (LIKELY(object)) object->class = class;
  return object;
}

ALWAYS_INLINE size_t instance_size(const Class *class) {
  return sizeof(Instance) + class->field_count * sizeof(Value);
}

ALWAYS_INLINE Instance *instance_new(Thread *thread, Class *class) {
  Instance *instance = allocate_object(thread, class, GC_SCANNED, instance_size(class));
  publish();
  return instance;
}

ALWAYS_INLINE Range *range_new(Thread *thread, double from, double to, bool is_inclusive) {
  Range *range = allocate_storage(thread, thread->core.range, GC_POINTER_FREE, sizeof *range);
  if (range) *range = (Range){{thread->core.range}, from, to, is_inclusive};
  publish();
  return range;
}

// The caller fills in the captures, and publishes.
ALWAYS_INLINE Closure *closure_new(Thread *thread, Function *function) {
  size_t size = sizeof(Closure) + function->capture_count * sizeof(Value);
  Closure *closure = allocate_object(thread, thread->core.closure, GC_SCANNED, size);
  if (closure) closure->function = function;
  return closure;
}

// Says how much memory outside the heap the object stands for. Any growth is paced and sampled as
// an allocation is.
bool declare_native_bytes(Thread *thread, const Foreign *foreign, size_t bytes);

Variable *variable_new(Thread *thread, String *name, int32_t static_index);

#endif
