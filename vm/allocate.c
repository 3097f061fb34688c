#include "vm/allocate.h"

#include "gc/native_bytes.h"
#include "vm/collect.h"
#include "vm/errors.h"
#include "vm/last_resort.h"
#include "vm/vm.h"

// Inlined, its event would lie unused in a frame that Boehm scans, full of earlier calls' pointers.
NOINLINE static void send_sample(Thread *thread, const Class *owner, const void *cell, size_t size,
                                 size_t weight) {
  SEND_EVENT(thread->list, EVENT_ALLOCATION, .thread = thread,
             .allocation = {owner, cell, gc_rounded_size(size), weight});
}

void *try_allocate_slowly(Thread *thread, const Class *owner, GcKind kind, size_t size) {
  GcAllocation allocation = gc_allocate_slowly(&thread->allocator, kind, size);
  // Under stress, a register that is wrongly taken for dead here soon shows. And one stale word
  // that leads into a linked queue would keep all that is ever added, so none outlasts two
  // collections.
  if (!allocation.memory || allocation.did_stress_collection ||
      allocation.did_conservative_collection) {
    collect_clear_own_registers(thread);
    gc_clear_dead_stack();
  }
  // What the script has dropped may have been kept by those registers alone.
  if (!allocation.memory) {
    collect_as_last_resort(thread, size);
    allocation = gc_allocate_slowly(&thread->allocator, kind, size);
  }
  if (thread->allocator.needs) thread_request(thread, REQUEST_GC_NEEDS);
  if (!allocation.memory) return NULL;
  if (allocation.sample_weight_bytes > 0)
    send_sample(thread, owner, allocation.memory, size, allocation.sample_weight_bytes);
  // Both must wait until this instruction is over.
  if (allocation.did_stress_collection) thread_request(thread, REQUEST_VERIFY);
  if (gc_finalizers_are_due(&thread->vm->finalizers)) thread_request(thread, REQUEST_FINALIZE);
  return allocation.memory;
}

void *allocate_slowly(Thread *thread, const Class *owner, GcKind kind, size_t size) {
  void *memory = try_allocate_slowly(thread, owner, kind, size);
  if (!memory) raise_out_of_memory(thread);
  return memory;
}

bool declare_native_bytes(Thread *thread, const Foreign *foreign, size_t bytes) {
  Vm *vm = thread->vm;
  size_t growth;
  if (!gc_declare_native_bytes(&vm->native_bytes, &thread->allocator, foreign, bytes, &growth)) {
    raise_out_of_memory(thread);
    return false;
  }
  __atomic_fetch_add(&vm->declared_bytes, growth, __ATOMIC_RELAXED);
  size_t weight = gc_pass_sample_points(&thread->allocator, growth);
  if (weight > 0) send_sample(thread, foreign->header.class, foreign, growth, weight);
  if (thread->allocator.needs) thread_request(thread, REQUEST_GC_NEEDS);
  if (gc_finalizers_are_due(&vm->finalizers)) thread_request(thread, REQUEST_FINALIZE);
  return true;
}

Variable *variable_new(Thread *thread, String *name, int32_t static_index) {
  Variable *variable = allocate_object(thread, thread->core.variable, GC_SCANNED, sizeof *variable);
  if (!variable) return NULL;
  variable->name = name;
  variable->static_index = static_index;
  return variable;
}
