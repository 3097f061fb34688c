// Monitors: re-entrant locks with wait and notify, as in Java.
//
// Entering a free monitor is one compare-and-swap, and leaving one that nobody wants is one store.
// Only contention takes a mutex. A thread that is woken competes with any that has just arrived,
// which is unfair but keeps a busy monitor from changing hands, and cores, at every use.
//
// A monitor is owned by a thread, but each entry also remembers its fiber. Wren has no `finally`,
// so that is how an error, which ends a fiber, lets go of what the fiber held.
//
// Unless it says otherwise, a function here needs a runnable thread in a FRAMED method, and returns
// false after raising an error.

#ifndef NESTBOX_RUNTIME_THREADS_MONITORS_H
#define NESTBOX_RUNTIME_THREADS_MONITORS_H

#include "runtime/kernel/runtime.h"

// What a thread can wait for. A notify reaches only those who wait for the same. Scripts use the
// first, and Channel the others.
typedef enum {
  MONITOR_NOTIFIED,
  MONITOR_HAS_VALUE,
  MONITOR_HAS_ROOM,
  MONITOR_CONDITIONS
} MonitorCondition;

// Returns NULL after raising an error.
Foreign *monitor_new(Thread *thread, Class *class);

MUST_CHECK bool monitor_enter(Thread *thread, Foreign *monitor);
// These two never wait, and so need no frame.
MUST_CHECK bool monitor_exit(Thread *thread, Foreign *monitor);
MUST_CHECK bool monitor_notify(Thread *thread, Foreign *monitor, MonitorCondition condition,
                               bool notifies_all);
// Never returns for no reason. The thread holds the monitor again afterwards, even after an
// interrupt, unless it has been stopped.
MUST_CHECK bool monitor_wait(Thread *thread, Foreign *monitor, MonitorCondition condition,
                             int64_t deadline_ns, bool *was_notified);

// For a thread whose work is over, although fibers that it has left suspended hold monitors.
void monitors_release_all(Thread *thread);

// The rest may be read while all threads are suspended.

// One entry that has not been left yet.
typedef struct MonitorHold {
  struct MonitorHold *next;  // An earlier one.
  Foreign *monitor;
  Fiber *fiber;
  size_t frame_base;  // Where, in the fiber's stack, the registers of the frame that entered start.
} MonitorHold;

typedef struct {
  MonitorHold *holds;
  Foreign *entering;    // It is blocked until this one is free.
  Foreign *waiting_on;  // It is in this one's `wait`.
} ThreadMonitors;

ThreadMonitors monitors_of_thread(const Thread *thread);
const Thread *monitor_owner(const Foreign *monitor);

#endif
