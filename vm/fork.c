#include "vm/fork.h"

#include "base/fork.h"
#include "vm/fiber.h"
#include "vm/safepoint.h"
#include "vm/vm.h"
#include "vm/world.h"

void vm_heed_forks(Vm *vm) {
  SCOPED_LOCK(&world_lock);
  vm->threads->fork.vm = vm;
}

void vm_ignore_forks(ThreadList *list) {
  SCOPED_LOCK(&world_lock);
  list->fork.vm = NULL;
}

// The lists' locks keep out those who work on threads without being one, such as the sampler.
static void stop_all(void) {
  mutex_lock_for_fork(&world_lock);
  world_await_callbacks();
  FOR_EACH_THREAD_LIST (list) {
    list->fork.thread = thread_list_find_current(list);
    list->fork.has_suspended = !safepoint_is_own_suspension(list);  // As in a dump's callback.
    if (list->fork.has_suspended) safepoint_suspend_all(list, list->fork.thread);
  }
  FOR_EACH_THREAD_LIST (list) mutex_lock_for_fork(&list->lock);
}

static void resume_in_parent(void) {
  FOR_EACH_THREAD_LIST (list) {
    mutex_unlock_after_fork(&list->lock);
    if (list->fork.has_suspended) safepoint_resume_all(list);
  }
  mutex_unlock_after_fork(&world_lock);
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
  Thread *survivor = list->fork.thread;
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
  mutex_unlock_after_fork(&world_lock);
  FOR_EACH_THREAD_LIST (list) {
    if (list->fork.vm) {
      go_on_alone(list->fork.vm);
    } else {
      safepoint_resume_all(list);
    }
  }
}

FORK_HOOK(FORK_THREADS, stop_all, resume_in_parent, resume_in_child);
