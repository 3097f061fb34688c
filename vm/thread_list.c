#include "vm/thread_list.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os_thread.h"
#include "vm/fork.h"
#include "vm/module.h"
#include "vm/safepoint.h"
#include "vm/vm.h"
#include "vm/world.h"

ThreadList *thread_list_new(void) {
  ThreadList *list = calloc(1, sizeof *list);
  if (!list) return NULL;
  mutex_init(&list->lock, LOCK_THREAD_LIST);
  condition_init(&list->changed);
  condition_init(&list->resumed);
  list->has_membarrier = os_threads_enable_fence();
  world_add(list);
  return list;
}

void thread_list_sample_allocations(ThreadList *list, size_t interval_bytes) {
  SCOPED_LOCK(&list->lock);
  list->allocation_sample_interval_bytes = interval_bytes;
  FOR_EACH_THREAD (thread, list) {
    STORE_RELAXED(thread->allocator.sample_interval_bytes, interval_bytes);
  }
}

bool thread_list_announce_birth(ThreadList *list) {
  SCOPED_LOCK(&list->lock);
  if (list->is_shutting_down) return false;
  list->being_born++;
  return true;
}

static void end_birth(ThreadList *list) {
  list->being_born--;
  condition_broadcast(&list->changed);
}

void thread_list_cancel_birth(ThreadList *list) {
  SCOPED_LOCK(&list->lock);
  end_birth(list);
}

static void add(ThreadList *list, Thread *thread) {
  // Whoever has suspended all threads reads the list without its lock.
  while (list->is_suspending) condition_wait(&list->resumed, &list->lock);
  thread->list = list;
  thread->id = ++list->last_id;
  thread->needs_fence = !list->has_membarrier;
  thread->allocator.sample_interval_bytes = list->allocation_sample_interval_bytes;
  thread->previous = list->last;
  *(list->last ? &list->last->next : &list->first) = thread;
  list->last = thread;
  SEND_EVENT(list, EVENT_THREAD_ATTACH, .thread = thread);
}

Thread *thread_attach(Vm *vm, const char *name, AttachFlags flags, Error *error) {
  ThreadList *list = vm->threads;
  if (!(flags & THREAD_WAS_ANNOUNCED) && !thread_list_announce_birth(list)) {
    error_set(error, "the runtime is shutting down");
    return NULL;
  }
  Thread *thread = thread_new(vm, name);
  if (!thread) {
    thread_list_cancel_birth(list);
    error_out_of_memory(error);
    return NULL;
  }
  thread->is_daemon = flags & THREAD_DAEMON;
  thread->was_launched = flags & THREAD_WAS_ANNOUNCED;
  thread->core = vm->core;
  thread->depth_left = vm->options.max_depth;
  thread->allocator.is_stressed = vm->is_stressed;
  trace_name_thread(vm->options.trace, name);

  SCOPED_LOCK(&list->lock);
  add(list, thread);
  if (flags & THREAD_STARTS_RUNNABLE) STORE_RELEASE(thread->state, THREAD_RUNNABLE);
  end_birth(list);
  return thread;
}

static void remove_thread(ThreadList *list, Thread *thread) {
  SEND_EVENT(list, EVENT_THREAD_DETACH, .thread = thread);
  *(thread->previous ? &thread->previous->next : &list->first) = thread->next;
  *(thread->next ? &thread->next->previous : &list->last) = thread->previous;
  condition_broadcast(&list->changed);
}

static bool contains(const ThreadList *list, const Thread *wanted) {
  FOR_EACH_THREAD (thread, list) {
    if (thread == wanted) return true;
  }
  return false;
}

// The state changes under the lock, and never to native, or shutdown could take the thread for an
// idle one and free it in between. Returns false if the thread has been abandoned.
static bool leave(ThreadList *list, Thread *thread) {
  SCOPED_LOCK(&list->lock);
  STORE_RELEASE(thread->state, THREAD_SUSPENDED);
  safepoint_answer_sample(thread);
  safepoint_withdraw_checkpoint(thread);
  if (list->is_suspending) condition_broadcast(&list->changed);
  while (list->is_suspending) condition_wait(&list->resumed, &list->lock);
  if (list->has_abandoned_threads && !contains(list, thread)) return false;
  safepoint_withdraw_checkpoint(thread);
  remove_thread(list, thread);
  return true;
}

void thread_detach(Thread *thread) {
  if (thread->loading_modules > 0) {
    SCOPED_STATE(thread, THREAD_RUNNABLE);
    modules_abandon_loading(thread);
  }
  if (leave(thread->list, thread)) thread_free(thread);
}

// The caller holds the lock.
static Thread *find_thread(const ThreadList *list, int kernel_id) {
  FOR_EACH_THREAD (thread, list) {
    if (thread->kernel_id == kernel_id) return thread;
  }
  return NULL;
}

Thread *thread_list_find_current(ThreadList *list) {
  int kernel_id = os_thread_id();
  SCOPED_LOCK(&list->lock);
  return find_thread(list, kernel_id);
}

// One that is not runnable may be freed as soon as the lock is let go.
void thread_list_excuse_current(ThreadList *list) {
  mutex_lock(&list->lock);
  Thread *self = find_thread(list, os_thread_id());
  if (self) STORE_RELAXED(self->is_parked, false);
  bool is_runnable = self && LOAD_RELAXED(self->state) == THREAD_RUNNABLE;
  condition_broadcast(&list->changed);
  mutex_unlock(&list->lock);
  if (is_runnable) thread_set_state(self, THREAD_NATIVE);
}

void thread_list_close(ThreadList *list) {
  SCOPED_LOCK(&list->lock);
  while (list->being_born > 0) condition_wait(&list->changed, &list->lock);
  list->is_shutting_down = true;
}

void thread_list_request_stop(ThreadList *list, const Thread *self, const char *message) {
  SCOPED_LOCK(&list->lock);
  FOR_EACH_THREAD (thread, list) {
    if (thread == self) continue;
    thread->has_left_for_stop = false;
    STORE_RELAXED(thread->stop_message, message);
    thread_request(thread, REQUEST_STOP);
  }
}

static bool will_answer_stop(const Thread *thread) {
  // A host's thread that calls again and again might never be seen between two calls.
  if (thread->has_left_for_stop) return false;
  ThreadState state = __atomic_load_n(&thread->state, __ATOMIC_SEQ_CST);
  return (LOAD_RELAXED(thread->requests) & REQUEST_STOP) &&
         (state == THREAD_RUNNABLE || state == THREAD_SUSPENDED || LOAD_RELAXED(thread->is_parked));
}

static bool is_any_still_stopping(const ThreadList *list, const Thread *self) {
  FOR_EACH_THREAD (thread, list) {
    if (thread != self && will_answer_stop(thread)) return true;
  }
  return false;
}

void thread_list_await_stop(ThreadList *list, const Thread *self) {
  SCOPED_LOCK(&list->lock);
  if (list->first && (list->first != self || self->next)) safepoint_fence(list);
  while (is_any_still_stopping(list, self)) condition_wait(&list->changed, &list->lock);
}

static bool is_idle(const Thread *thread) {
  return LOAD_ACQUIRE(thread->state) == THREAD_NATIVE && !thread->run;
}

size_t thread_list_evict(ThreadList *list, Eviction eviction) {
  int own_id = os_thread_id();
  size_t abandoned = 0;
  vm_ignore_forks(list);
  SCOPED_LOCK(&list->lock);
  while (list->is_operation_under_way) condition_wait(&list->changed, &list->lock);
  list->is_operation_under_way = true;  // For good: no other may follow.
  safepoint_stop_threads(list, NULL, REQUEST_ABANDON, NO_DEADLINE);
  while (list->first) {
    Thread *thread = list->first;
    bool is_own = thread->kernel_id == own_id;
    bool is_kept = !is_idle(thread) || (eviction.abandons_idle_threads && !is_own);
    if (is_kept && !is_own) {
      abandoned++;
      if (eviction.on_abandon) eviction.on_abandon(thread, eviction.context);
    }
    remove_thread(list, thread);
    list->has_abandoned_threads |= is_kept;
    if (!is_kept) thread_free(thread);
  }
  events_drop_listeners(&list->listeners);
  STORE_RELAXED(list->is_evicted, true);
  condition_broadcast(&list->changed);
  return abandoned;
}

size_t thread_list_delete(ThreadList *list) {
  vm_ignore_forks(list);
  size_t abandoned = list->first ? thread_list_evict(list, (Eviction){0}) : 0;
  world_remove(list);
  // An abandoned thread takes the lock once more, to learn its fate.
  if (list->has_abandoned_threads) return abandoned;
  condition_destroy(&list->changed);
  condition_destroy(&list->resumed);
  mutex_destroy(&list->lock);
  free(list);
  return abandoned;
}
