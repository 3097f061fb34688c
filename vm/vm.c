#include "vm/vm.h"

#include "base/clock.h"
#include "vm/core/core.h"
#include "vm/fork.h"

Vm *vm_new(const VmOptions *options, Error *error) {
  Vm *vm = gc_register_thread() ? gc_allocate_root(sizeof *vm) : NULL;
  if (vm) vm->threads = thread_list_new();
  if (!vm || !vm->threads) {
    gc_free_root(vm);
    error_out_of_memory(error);
    return NULL;
  }
  vm->options = *options;
  vm->start_ns = clock_now_ns();
  mutex_init(&vm->compiler_lock, LOCK_COMPILER);
  mutex_init(&vm->symbols.lock, LOCK_SYMBOLS);
  gc_finalizers_init(&vm->finalizers);
  gc_weak_table_init(&vm->native_bytes, sizeof(GcWeakNote));
  vm_heed_forks(vm);
  return vm;
}

bool vm_bootstrap(Thread *thread, Error *error) {
  SCOPED_STATE(thread, THREAD_RUNNABLE);
  Vm *vm = thread->vm;
  bool succeeded = core_bootstrap(thread);
  vm->is_stressed = thread->allocator.is_stressed = vm->options.is_gc_stressed;
  return succeeded || error_set(error, "the heap is too small for the core library");
}

void vm_free(Vm *vm) {
  CHECK(!vm->threads, "a VM was freed before its thread list");
  name_claims_free(&vm->name_claims);
  gc_weak_table_destroy(&vm->native_bytes);
  gc_finalizers_destroy(&vm->finalizers);
  mutex_destroy(&vm->symbols.lock);
  mutex_destroy(&vm->compiler_lock);
  gc_free_root(vm);
}
