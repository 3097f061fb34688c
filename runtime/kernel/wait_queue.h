// A first-in, first-out queue of parked threads.
//
// Each waiter lives on its own thread's stack, so waiting allocates nothing and cannot fail. The
// queue's owner supplies the lock. A waiter takes that lock before it returns, so whoever holds the
// lock may unpark any thread in the queue.

#ifndef NESTBOX_RUNTIME_KERNEL_WAIT_QUEUE_H
#define NESTBOX_RUNTIME_KERNEL_WAIT_QUEUE_H

#include "vm/thread.h"

typedef struct Waiter {
  Thread *thread;           // Never changes, so the thread reads it without the lock.
  struct WaitQueue *queue;  // The one that it is in, or NULL.
  struct Waiter *previous;
  struct Waiter *next;
} Waiter;

// Starts out zeroed.
typedef struct WaitQueue {
  Waiter *first;
  Waiter *last;
} WaitQueue;

static inline void wait_queue_add(WaitQueue *queue, Waiter *waiter) {
  waiter->queue = queue;
  waiter->previous = queue->last;
  waiter->next = NULL;
  *(queue->last ? &queue->last->next : &queue->first) = waiter;
  queue->last = waiter;
}

// Does nothing if the waiter is in no queue.
static inline void wait_queue_leave(Waiter *waiter) {
  WaitQueue *queue = waiter->queue;
  if (!queue) return;
  *(waiter->previous ? &waiter->previous->next : &queue->first) = waiter->next;
  *(waiter->next ? &waiter->next->previous : &queue->last) = waiter->previous;
  waiter->queue = NULL;
}

static inline void wait_queue_wake_all(WaitQueue *queue) {
  for (Waiter *waiter; (waiter = queue->first);) {
    wait_queue_leave(waiter);
    thread_unpark(waiter->thread);
  }
}

// Parks the waiter's thread, with `lock` released meanwhile. The result is thread_park's.
MUST_CHECK static inline bool waiter_park(const Waiter *waiter, Mutex *lock, ThreadState state,
                                          int64_t deadline_ns) {
  mutex_unlock(lock);
  bool may_go_on = thread_park(waiter->thread, state, deadline_ns);
  mutex_lock(lock);
  return may_go_on;
}

// For a wait that must not fail: takes back the error of a park, and returns true if that was an
// interrupt, which the caller renews when it is done. A request to stop stands by itself.
static inline bool waiter_postpone_error(const Waiter *waiter) {
  waiter->thread->error = VALUE_NULL;
  return !(LOAD_RELAXED(waiter->thread->requests) & REQUEST_STOP);
}

#endif
