#include "vm/fork.h"

#include "base/fork.h"
#include "vm/fiber.h"
#include "vm/safepoint.h"
#include "vm/vm.h"

// Held across a fork, and guards the list and what each entry has for the fork.
static Mutex vms_lock = MUTEX_INITIALIZER(LOCK_PROCESS);
static Vm *vms;

#define FOR_EACH_VM(vm) for (Vm *vm = vms; vm; vm = vm->fork.next)

void vm_heed_forks(Vm *vm) {
  SCOPED_LOCK(&vms_lock);
  vm->fork.next = vms;
  vms = vm;
}

void vm_ignore_forks(const ThreadList *list) {
  SCOPED_LOCK(&vms_lock);
  Vm **link = &vms;
  while (*link && (*link)->threads != list) link = &(*link)->fork.next;
  if (*link) *link = (*link)->fork.next;
}

// The lists' locks keep out those who work on threads without being one, such as the sampler.
static void stop_all(void) {
  mutex_lock_for_fork(&vms_lock);
  FOR_EACH_VM (vm) {
    vm->fork.thread = thread_list_find_current(vm->threads);
    vm->fork.has_suspended = !safepoint_is_own_suspension(vm->threads);  // As in a dump's callback.
    if (vm->fork.has_suspended) safepoint_suspend_all(vm->threads, vm->fork.thread);
  }
  FOR_EACH_VM (vm) mutex_lock_for_fork(&vm->threads->lock);
}

static void resume_in_parent(void) {
  FOR_EACH_VM (vm) {
    mutex_unlock_after_fork(&vm->threads->lock);
    if (vm->fork.has_suspended) safepoint_resume_all(vm->threads);
  }
  mutex_unlock_after_fork(&vms_lock);
}

// A lost thread's C stack can still be read, until the child starts a thread that reuses it.
static void remove_lost_thread(Thread *thread) {
  fiber_abandon_runs(thread);
  if (thread->loading_modules > 0) modules_abandon_loading(thread);
  thread->loading_modules = 0;
  thread_detach(thread);
}

static void go_on_alone(Vm *vm) {
  ThreadList *list = vm->threads;
  Thread *survivor = vm->fork.thread;
  FOR_EACH_THREAD (thread, list) thread_after_fork(thread, thread == survivor);
  list->being_born = 0;
  thread_list_sample_allocations(list, 0);
  events_drop_after_fork(&list->listeners);
  if (vm->options.hooks.after_fork) vm->options.hooks.after_fork(vm, survivor);

  safepoint_resume_all(list);
  for (Thread *thread = list->first, *next; thread; thread = next) {
    next = thread->next;
    if (thread != survivor) remove_lost_thread(thread);
  }
}

static void resume_in_child(void) {
  FOR_EACH_VM (vm) go_on_alone(vm);
}

FORK_HOOK(FORK_THREADS, stop_all, resume_in_parent, resume_in_child);
