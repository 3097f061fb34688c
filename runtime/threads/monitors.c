#include "runtime/threads/monitors.h"

#include "base/clock.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/kernel/wait_queue.h"
#include "vm/allocate.h"
#include "vm/errors.h"
#include "vm/frames.h"

// Monitors share locks by address. One each would have to be destroyed, and so need a finalizer.
enum { LOCK_COUNT = 16 };

typedef struct Monitors {
  Mutex locks[LOCK_COUNT];
} Monitors;

// A Monitor object's payload.
typedef struct {
  Thread *owner;
  size_t depth;  // How often the owner has entered. Only it uses this and the next.
  uint32_t last_owner_id;

  // Guarded by the lock.
  bool is_contended;  // `entering` is not empty. An owner that leaves reads this without the lock.
  WaitQueue entering;
  WaitQueue waiting[MONITOR_CONDITIONS];
} Monitor;

static Monitor *state_of(const Foreign *monitor) { return (Monitor *)monitor->payload; }

static Mutex *lock_of(const Thread *thread, const Monitor *monitor) {
  return &runtime_of(thread)->monitors->locks[(uintptr_t)monitor / sizeof *monitor % LOCK_COUNT];
}

static ThreadMonitors *record_of(const Thread *thread) {
  return thread->data[THREAD_DATA_MONITORS];
}

Foreign *monitor_new(Thread *thread, Class *class) {
  return foreign_new(thread, class, sizeof(Monitor));
}

const Thread *monitor_owner(const Foreign *monitor) {
  return LOAD_RELAXED(state_of(monitor)->owner);
}

ThreadMonitors monitors_of_thread(const Thread *thread) {
  return record_of(thread) ? *record_of(thread) : (ThreadMonitors){0};
}

// Ownership. One who enters sets `is_contended` and then tries `owner`, while one who leaves clears
// `owner` and then reads `is_contended`. All four are sequentially consistent, so at least one of
// the two sees the other, and no wake-up is lost.

static bool try_acquire(Thread *thread, Monitor *monitor) {
  Thread *nobody = NULL;
  return __atomic_compare_exchange_n(&monitor->owner, &nobody, thread, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

static void note_contention(Monitor *monitor) {
  __atomic_store_n(&monitor->is_contended, monitor->entering.first != NULL, __ATOMIC_SEQ_CST);
}

static void wake_next(const Monitor *monitor) {
  if (monitor->entering.first) thread_unpark(monitor->entering.first->thread);
}

static void release(const Thread *thread, Monitor *monitor) {
  monitor->last_owner_id = thread->id;
  __atomic_store_n(&monitor->owner, NULL, __ATOMIC_SEQ_CST);
  if (LIKELY(!__atomic_load_n(&monitor->is_contended, __ATOMIC_SEQ_CST))) return;
  SCOPED_LOCK(lock_of(thread, monitor));
  wake_next(monitor);
}

// The waiter may be in the queue already, if a notify has moved it there.
static bool wait_for_turn(Waiter *waiter, Monitor *monitor) {
  Mutex *lock = lock_of(waiter->thread, monitor);
  SCOPED_LOCK(lock);
  if (!waiter->queue) wait_queue_add(&monitor->entering, waiter);
  note_contention(monitor);
  bool may_go_on = true;
  while (may_go_on && !try_acquire(waiter->thread, monitor)) {
    may_go_on = waiter_park(waiter, lock, THREAD_BLOCKED, NO_DEADLINE);
  }
  wait_queue_leave(waiter);
  note_contention(monitor);
  if (!may_go_on) wake_next(monitor);  // We may have been given a wake-up that we will not use.
  return may_go_on;
}

static bool acquire_slowly(Waiter *waiter, Foreign *monitor) {
  ThreadMonitors *record = record_of(waiter->thread);
  record->entering = monitor;
  bool has_acquired = wait_for_turn(waiter, state_of(monitor));
  record->entering = NULL;  // No barrier, since the monitor is in a register all along.
  return has_acquired;
}

static bool acquire(Thread *thread, Foreign *monitor) {
  if (LIKELY(try_acquire(thread, state_of(monitor)))) return true;
  int64_t start_ns = clock_now_ns();
  if (!acquire_slowly(&(Waiter){.thread = thread}, monitor)) return false;
  SEND_EVENT(thread->list, EVENT_MONITOR_CONTENDED, thread, start_ns,
             .contention = {&monitor->header, state_of(monitor)->last_owner_id});
  return true;
}

// Holds. They are on the heap, where they keep a monitor alive even if its fiber has been dropped.

static MonitorHold *hold_new(Thread *thread, Foreign *monitor) {
  const Class *class = monitor->header.class;
  if (!record_of(thread)) {
    ThreadMonitors *record = allocate_storage(thread, class, GC_SCANNED, sizeof *record);
    if (!record) return NULL;
    *record = (ThreadMonitors){0};
    thread->data[THREAD_DATA_MONITORS] = record;
  }
  MonitorHold *hold = allocate_storage(thread, class, GC_SCANNED, sizeof *hold);
  if (!hold) return NULL;
  Frame caller = frames_of_fiber(thread->fiber);
  frame_next(&caller);
  *hold = (MonitorHold){record_of(thread)->holds, monitor, thread->fiber,
                        (size_t)(caller.registers - thread->fiber->stack)};
  return hold;
}

// A thread that was stopped in `wait` has holds on a monitor that it no longer owns.
static void drop_hold(const Thread *thread, MonitorHold **link) {
  Monitor *monitor = state_of((*link)->monitor);
  HEAP_STORE(*link, (*link)->next);
  if (LOAD_RELAXED(monitor->owner) == thread && --monitor->depth == 0) release(thread, monitor);
}

bool monitor_enter(Thread *thread, Foreign *monitor) {
  MonitorHold *hold = hold_new(thread, monitor);
  if (!hold) return false;
  if (monitor_owner(monitor) != thread) {
    SCOPED_KEEP(thread, hold);
    if (!acquire(thread, monitor)) return false;
    state_of(monitor)->depth = 0;
  }
  state_of(monitor)->depth++;
  HEAP_STORE(record_of(thread)->holds, hold);
  return true;
}

static bool expect_held(Thread *thread, const Foreign *monitor) {
  if (LIKELY(monitor_owner(monitor) == thread)) return true;
  raise_error(thread, "Monitor is not held by this thread.");
  return false;
}

bool monitor_exit(Thread *thread, Foreign *monitor) {
  if (!expect_held(thread, monitor)) return false;
  MonitorHold **link = &record_of(thread)->holds;
  while (*link && ((*link)->monitor != monitor || (*link)->fiber != thread->fiber)) {
    link = &(*link)->next;
  }
  if (!*link) {
    raise_error(thread, "Monitor is not held by this fiber.");
    return false;
  }
  drop_hold(thread, link);
  return true;
}

// A notified thread could not run before the notifier has left, so it is only moved to the other
// queue, and woken in its turn. The caller holds the lock.
static void notify(Monitor *monitor, MonitorCondition condition, bool notifies_all) {
  for (Waiter *waiter; (waiter = monitor->waiting[condition].first);) {
    wait_queue_leave(waiter);
    wait_queue_add(&monitor->entering, waiter);
    note_contention(monitor);
    if (!notifies_all) break;
  }
}

// A channel wakes one thread for each value or free place. One that fails before it has used its
// turn must pass it on, and a thread that is woken for nothing only waits again.
static void pass_on_turn(const Thread *thread, Monitor *monitor) {
  SCOPED_LOCK(lock_of(thread, monitor));
  notify(monitor, MONITOR_HAS_VALUE, false);
  notify(monitor, MONITOR_HAS_ROOM, false);
  if (LOAD_RELAXED(monitor->owner) != thread) wake_next(monitor);
}

static void on_fiber_failed(UNUSED void *context, const Event *event) {
  const Thread *thread = event->thread;
  if (!record_of(thread)) return;
  for (MonitorHold **link = &record_of(thread)->holds; *link;) {
    if ((*link)->fiber == event->fiber) {
      pass_on_turn(thread, state_of((*link)->monitor));
      drop_hold(thread, link);
    } else {
      link = &(*link)->next;
    }
  }
}

void monitors_release_all(Thread *thread) {
  ThreadMonitors *record = record_of(thread);
  while (record && record->holds) drop_hold(thread, &record->holds);
}

// Wait and notify.

bool monitor_notify(Thread *thread, Foreign *monitor, MonitorCondition condition,
                    bool notifies_all) {
  if (!expect_held(thread, monitor)) return false;
  SCOPED_LOCK(lock_of(thread, state_of(monitor)));
  notify(state_of(monitor), condition, notifies_all);
  return true;
}

// Releases the monitor once the waiter is in the queue, where the next owner's notify will find it.
static bool await_notify(Waiter *waiter, Monitor *monitor, WaitQueue *queue, int64_t deadline_ns,
                         bool *was_notified) {
  Mutex *lock = lock_of(waiter->thread, monitor);
  mutex_lock(lock);
  wait_queue_add(queue, waiter);
  mutex_unlock(lock);
  release(waiter->thread, monitor);

  SCOPED_LOCK(lock);
  bool may_go_on = true;
  while (may_go_on && waiter->queue == queue && clock_now_ns() < deadline_ns) {
    may_go_on = waiter_park(waiter, lock, THREAD_WAITING, deadline_ns);
  }
  *was_notified = waiter->queue != queue;
  if (!*was_notified) wait_queue_leave(waiter);
  return may_go_on;
}

bool monitor_wait(Thread *thread, Foreign *monitor, MonitorCondition condition, int64_t deadline_ns,
                  bool *was_notified) {
  if (!expect_held(thread, monitor)) return false;
  Monitor *state = state_of(monitor);
  size_t depth = state->depth;
  Waiter waiter = {.thread = thread};
  record_of(thread)->waiting_on = monitor;
  bool was_interrupted =
      !await_notify(&waiter, state, &state->waiting[condition], deadline_ns, was_notified) &&
      waiter_postpone_error(&waiter);
  record_of(thread)->waiting_on = NULL;

  // A `try` inside the `synchronize` may catch the interrupt, and then expects to hold the monitor.
  while (!acquire_slowly(&waiter, monitor)) {
    if (LOAD_RELAXED(thread->requests) & REQUEST_STOP) return false;
    was_interrupted = waiter_postpone_error(&waiter);
  }
  state->depth = depth;
  if (!was_interrupted) return true;
  // The error will keep this thread from acting on a notify, so another must get it.
  if (*was_notified && !monitor_notify(thread, monitor, condition, false)) return false;
  thread_request(thread, REQUEST_INTERRUPT);
  return !thread_raise_if_interrupted(thread);
}

// The subsystem.

static void on_detach(UNUSED void *context, const Event *event) {
  monitors_release_all(event->thread);
}

static bool start(Runtime *runtime, UNUSED Error *error) {
  for (size_t i = 0; i < LOCK_COUNT; i++) mutex_init(&runtime->monitors->locks[i], LOCK_MONITORS);
  return true;
}

static bool destroy(Runtime *runtime) {
  for (size_t i = 0; i < LOCK_COUNT; i++) mutex_destroy(&runtime->monitors->locks[i]);
  return true;
}

static void name_roots(Runtime *runtime, RootVisitor *visit, void *context) {
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    for (const MonitorHold *hold = monitors_of_thread(thread).holds; hold; hold = hold->next) {
      visit(context, value_from_object(hold->monitor), (Root){ROOT_MONITOR, "monitor", thread, 0});
      visit(context, value_from_object(hold->fiber), (Root){ROOT_THREAD, "fiber", thread, 0});
    }
  }
}

// The thread that forked is in no queue.
static void forget_waiters(Runtime *runtime, UNUSED Thread *survivor) {
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    ThreadMonitors record = monitors_of_thread(thread);
    const Foreign *awaited = record.entering ?: record.waiting_on;
    if (!awaited) continue;
    Monitor *monitor = state_of(awaited);
    monitor->entering = (WaitQueue){0};
    memset(monitor->waiting, 0, sizeof monitor->waiting);
    note_contention(monitor);
  }
}

const Subsystem monitors_subsystem = {
    .name = "monitors",
    .survives_fork = true,
    .after_fork = forget_waiters,
    .size = sizeof(Monitors),
    .start = start,
    .destroy = destroy,
    .handlers = {[EVENT_THREAD_DETACH] = on_detach, [EVENT_FIBER_FAILED] = on_fiber_failed},
    .visit_roots = name_roots,
};
