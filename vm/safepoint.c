// A thread stores its state and then loads its requests. We store a request and then load the
// state. If each side had a fence in between, at least one would see the other's store. We supply
// both fences: membarrier makes every running thread of the process execute one.

#include "vm/safepoint.h"

#include <sched.h>

#include "base/clock.h"
#include "base/os_thread.h"

static bool is_runnable(const Thread *thread) {
  return __atomic_load_n(&thread->state, __ATOMIC_SEQ_CST) == THREAD_RUNNABLE;
}

static bool has_request(const Thread *thread, ThreadRequest request) {
  return LOAD_RELAXED(thread->requests) & request;
}

static void withdraw(Thread *thread, ThreadRequest request) {
  __atomic_fetch_and(&thread->requests, ~request, __ATOMIC_RELEASE);
}

// A host may sandbox itself at any time, and from then on each thread fences for itself. One may
// just have gone without, but a store stays unseen for nanoseconds, and we wait millions of those.
COLD static void do_without_membarrier(ThreadList *list) {
  list->has_membarrier = false;
  FOR_EACH_THREAD (thread, list) __atomic_store_n(&thread->needs_fence, true, __ATOMIC_SEQ_CST);
  int64_t seen_ns = clock_deadline_after(10 * NS_PER_MS);
  while (clock_now_ns() < seen_ns) sched_yield();
}

void safepoint_fence(ThreadList *list) {
  if (list->has_membarrier && !os_threads_fence()) do_without_membarrier(list);
}

void safepoint_answer_sample(Thread *thread) {
  uint32_t requests = LOAD_ACQUIRE(thread->requests);
  if (!(requests & REQUEST_SAMPLE) || (requests & REQUEST_ABANDON)) return;
  SEND_EVENT(thread->list, EVENT_SAMPLE, .thread = thread);
  withdraw(thread, REQUEST_SAMPLE);
}

// Returns how many threads were asked.
static size_t request_of_others(ThreadList *list, const Thread *self, ThreadRequest request) {
  size_t count = 0;
  FOR_EACH_THREAD (thread, list) {
    if (thread == self) continue;
    thread_request(thread, request);
    count++;
  }
  if (count > 0) safepoint_fence(list);
  return count;
}

void safepoint_withdraw_checkpoint(Thread *thread) {
  if (!has_request(thread, REQUEST_CHECKPOINT)) return;
  withdraw(thread, REQUEST_CHECKPOINT);
  if (--thread->list->unanswered == 0) condition_broadcast(&thread->list->changed);
}

static void run_checkpoint_for(Thread *thread) {
  if (!has_request(thread, REQUEST_CHECKPOINT)) return;
  thread->list->checkpoint(thread, thread->list->checkpoint_context);
  safepoint_withdraw_checkpoint(thread);
}

static void wait_while_suspended(Thread *thread) {
  ThreadList *list = thread->list;
  STORE_RELEASE(thread->state, THREAD_SUSPENDED);
  condition_broadcast(&list->changed);
  while (has_request(thread, REQUEST_SUSPEND) && !has_request(thread, REQUEST_ABANDON)) {
    condition_wait(&list->resumed, &list->lock);
  }
  if (has_request(thread, REQUEST_ABANDON)) {
    mutex_unlock(&list->lock);
    os_thread_park_forever();
  }
  STORE_RELEASE(thread->state, THREAD_RUNNABLE);
}

void thread_answer_safepoint(Thread *thread) {
  SCOPED_LOCK(&thread->list->lock);
  safepoint_answer_sample(thread);
  run_checkpoint_for(thread);
  if (!has_request(thread, REQUEST_SUSPEND | REQUEST_ABANDON | REQUEST_STOP)) return;
  if (!is_runnable(thread)) {
    bool is_back_in_host = !thread->was_launched && !LOAD_RELAXED(thread->is_parked) &&
                           LOAD_RELAXED(thread->state) == THREAD_NATIVE;
    thread->has_left_for_stop |= thread->list->is_shutting_down && is_back_in_host;
    condition_broadcast(&thread->list->changed);
  } else if (has_request(thread, REQUEST_SUSPEND | REQUEST_ABANDON)) {
    wait_while_suspended(thread);
  }
}

// The caller may itself be the target of the operation that it waits for, so it waits as a thread
// that has stopped. It owns the next operation, and so no request can be pending once that is over.
static void begin_operation(ThreadList *list, Thread *self) {
  ThreadState state = self ? LOAD_RELAXED(self->state) : THREAD_NATIVE;
  if (self && list->is_operation_under_way) {
    // Like a suspended thread, it will run again soon, and so shutdown must not abandon it.
    STORE_RELEASE(self->state, THREAD_SUSPENDED);
    run_checkpoint_for(self);
    condition_broadcast(&list->changed);
  }
  while (list->is_operation_under_way && !list->is_evicted) {
    condition_wait(&list->changed, &list->lock);
  }
  if (self) STORE_RELEASE(self->state, state);
  list->is_operation_under_way = true;
}

static void end_operation(ThreadList *list) {
  list->is_operation_under_way = list->is_evicted;
  condition_broadcast(&list->changed);
}

size_t safepoint_run_checkpoint(ThreadList *list, Thread *self, CheckpointFn *checkpoint,
                                void *context, int64_t deadline_ns) {
  SCOPED_LOCK(&list->lock);
  begin_operation(list, self);
  list->checkpoint = checkpoint;
  list->checkpoint_context = context;
  list->unanswered = request_of_others(list, self, REQUEST_CHECKPOINT);
  if (self) checkpoint(self, context);

  // A thread that becomes runnable meanwhile sees the request, and waits for our lock.
  FOR_EACH_THREAD (thread, list) {
    if (!is_runnable(thread)) run_checkpoint_for(thread);
  }
  while (list->unanswered > 0) {
    if (!condition_wait_until(&list->changed, &list->lock, deadline_ns)) break;
  }

  size_t missed = list->unanswered;
  FOR_EACH_THREAD (thread, list) safepoint_withdraw_checkpoint(thread);
  end_operation(list);
  return missed;
}

static bool is_any_other_runnable(const ThreadList *list, const Thread *self) {
  int own_id = os_thread_id();
  FOR_EACH_THREAD (thread, list) {
    if (thread != self && thread->kernel_id != own_id && is_runnable(thread)) return true;
  }
  return false;
}

bool safepoint_stop_threads(ThreadList *list, const Thread *self, ThreadRequest request,
                            int64_t deadline_ns) {
  if (request_of_others(list, self, request) == 0) return true;
  while (is_any_other_runnable(list, self)) {
    if (!condition_wait_until(&list->changed, &list->lock, deadline_ns)) return false;
  }
  return true;
}

bool safepoint_is_own_suspension(ThreadList *list) {
  SCOPED_LOCK(&list->lock);
  return list->is_suspending && pthread_equal(list->suspender, pthread_self());
}

static void resume_all(ThreadList *list) {
  FOR_EACH_THREAD (thread, list) {
    withdraw(thread, REQUEST_SUSPEND);
    if (has_request(thread, REQUEST_STOP)) thread_unpark(thread);
  }
  list->is_suspending = false;
  condition_broadcast(&list->resumed);
  end_operation(list);
}

bool safepoint_try_suspend_all(ThreadList *list, Thread *self, int64_t deadline_ns) {
  SCOPED_LOCK(&list->lock);
  // Another operation, such as a heap dump, may take any time.
  if (deadline_ns != NO_DEADLINE && list->is_operation_under_way && !list->is_evicted) return false;
  begin_operation(list, self);
  list->is_suspending = true;
  list->suspender = pthread_self();
  if (safepoint_stop_threads(list, self, REQUEST_SUSPEND, deadline_ns)) return true;
  resume_all(list);
  return false;
}

ThreadList *safepoint_suspend_all(ThreadList *list, Thread *self) {
  safepoint_try_suspend_all(list, self, NO_DEADLINE);
  return list;
}

void safepoint_resume_all(ThreadList *list) {
  SCOPED_LOCK(&list->lock);
  resume_all(list);
}
