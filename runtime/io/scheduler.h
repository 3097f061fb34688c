// The scheduler, which lets a thread's other fibers run while one sleeps or waits for input.
//
// There is no event loop underneath the interpreter. A fiber that must wait files itself in a
// queue, picks the next fiber that can run, and transfers to it, which may be a transfer to itself.
// If none can run yet, the thread sleeps right there in poll.
//
// Each thread has its own scheduler, made when it is first needed. Only that thread changes it, and
// only while runnable, so it needs no lock.

#ifndef NESTBOX_RUNTIME_IO_SCHEDULER_H
#define NESTBOX_RUNTIME_IO_SCHEDULER_H

#include "vm/visitor.h"

typedef struct {
  int fd;
  short events;  // As for poll.
  // If there is a counter, the wait also ends once that differs from `seen`.
  const uint32_t *counter;
  uint32_t seen;
} DescriptorWait;

// A FRAMED method returns what these return, and its caller gets false once the wait is over. In a
// nested run no fiber can be suspended, so there they block the thread.
Value scheduler_sleep(Thread *thread, int64_t duration_ns);
Value scheduler_await(Thread *thread, DescriptorWait wait);

// Has the other threads look again at the counters that they wait on.
void scheduler_wake_others(Thread *thread);

// What diagnostics see of a thread's scheduler. The thread must be the caller's own, or be held.
typedef struct {
  Fiber *fiber;  // A script may have resumed it by itself meanwhile.
  enum { WAITS_FOR_TURN, WAITS_FOR_TIMER, WAITS_TO_READ, WAITS_TO_WRITE } reason;
  int64_t deadline_ns;  // Of a timer.
  int fd;               // To read or write.
} ScheduledFiber;

size_t scheduler_count_waiters(const Thread *thread);
ScheduledFiber scheduler_waiter_at(const Thread *thread, size_t index);
// Tells whether the thread is only waiting for one of them. Its frames are then those of whichever
// fiber ran last.
bool scheduler_is_idle(const Thread *thread);

// For io.c.
void scheduler_free(Thread *thread);
void scheduler_visit_roots(const Thread *thread, RootVisitor *visit, void *context);

#endif
