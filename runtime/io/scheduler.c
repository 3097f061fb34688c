#include "runtime/io/scheduler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/embed.h"
#include "runtime/io/fiber_queue.h"
#include "runtime/io/io.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/string.h"

EMBED_FILE(scheduler_source, "runtime/io/scheduler.wren");

// Fibers that go to sleep in one turn wake in the order of their durations, as if they had started
// together, however the machine is loaded. A turn ends when a waiter is resumed, or after this.
#define LONGEST_TURN_NS (100 * NS_PER_MS)

typedef struct {
  FiberQueue added;     // By Scheduler.add, and not started yet.
  FiberQueue sleeping;  // Also those whose descriptor has become ready.
  FiberQueue polling;
  uint64_t last_ticket;
  int64_t turn_start_ns;  // 0 until the turn's first sleep.
  bool is_idle;
} Scheduler;

static Scheduler *scheduler_of(const Thread *thread) { return thread->data[THREAD_DATA_SCHEDULER]; }

static bool has_waiters(const Scheduler *scheduler) {
  return scheduler && scheduler->sleeping.count + scheduler->polling.count > 0;
}

static bool is_nested(const Thread *thread) { return thread->run->outer_fiber != NULL; }

// Returns NULL after raising an error.
static Scheduler *ensure_scheduler(Thread *thread) {
  if (scheduler_of(thread)) return scheduler_of(thread);
  Scheduler *scheduler = calloc(1, sizeof *scheduler);
  if (!scheduler) raise_out_of_memory(thread);
  thread->data[THREAD_DATA_SCHEDULER] = scheduler;
  return scheduler;
}

void scheduler_free(Thread *thread) {
  Scheduler *scheduler = scheduler_of(thread);
  if (!scheduler) return;
  fiber_queue_clear(&scheduler->added);
  fiber_queue_clear(&scheduler->sleeping);
  fiber_queue_clear(&scheduler->polling);
  free(scheduler);
  thread->data[THREAD_DATA_SCHEDULER] = NULL;
}

void scheduler_visit_roots(const Thread *thread, RootVisitor *visit, void *context) {
  const Scheduler *scheduler = scheduler_of(thread);
  if (!scheduler) return;
  const FiberQueue *queues[] = {&scheduler->added, &scheduler->sleeping, &scheduler->polling};
  Root root = {.kind = ROOT_THREAD, .name = "scheduler", .thread = thread};
  for (size_t queue = 0; queue < COUNT_OF(queues); queue++) {
    for (size_t i = 0; i < queues[queue]->count; i++) {
      visit(context, value_from_object(queues[queue]->items[i].fiber), root);
    }
  }
}

size_t scheduler_count_waiters(const Thread *thread) {
  const Scheduler *scheduler = scheduler_of(thread);
  if (!scheduler) return 0;
  return scheduler->added.count + scheduler->sleeping.count + scheduler->polling.count;
}

ScheduledFiber scheduler_waiter_at(const Thread *thread, size_t index) {
  const Scheduler *scheduler = scheduler_of(thread);
  if (index < scheduler->sleeping.count) {
    const WaitingFiber *sleeper = &scheduler->sleeping.items[index];
    if (sleeper->descriptor.events)
      return (ScheduledFiber){sleeper->fiber, .reason = WAITS_FOR_TURN};
    return (ScheduledFiber){sleeper->fiber, WAITS_FOR_TIMER, .deadline_ns = sleeper->deadline_ns};
  }
  index -= scheduler->sleeping.count;
  if (index < scheduler->polling.count) {
    const WaitingFiber *poller = &scheduler->polling.items[index];
    bool writes = poller->descriptor.events & POLLOUT;
    return (ScheduledFiber){poller->fiber, writes ? WAITS_TO_WRITE : WAITS_TO_READ,
                            .fd = poller->descriptor.fd};
  }
  index -= scheduler->polling.count;
  return (ScheduledFiber){scheduler->added.items[index].fiber, .reason = WAITS_FOR_TURN};
}

bool scheduler_is_idle(const Thread *thread) {
  return scheduler_of(thread) && scheduler_of(thread)->is_idle;
}

static bool enqueue(Thread *thread, FiberQueue *queue, WaitingFiber waiter) {
  waiter.ticket = ++scheduler_of(thread)->last_ticket;
  if (fiber_queue_add(queue, waiter)) return true;
  raise_out_of_memory(thread);
  return false;
}

// Waiting

static bool has_counted_on(const DescriptorWait *wait) {
  return wait->counter && LOAD_ACQUIRE(*wait->counter) != wait->seen;
}

void scheduler_wake_others(Thread *thread) {
  SCOPED_LOCK(&thread->list->lock);
  FOR_EACH_THREAD (other, thread->list) {
    if (other != thread) thread_unpark(other);
  }
}

// Fibers that wait for the same thing share an entry, since poll takes no more entries than the
// process may have descriptors. Returns the entry's index, which is `count` if there is none.
static size_t find_entry(const struct pollfd *fds, size_t count, const DescriptorWait *wait) {
  size_t index = 0;
  while (index < count && (fds[index].fd != wait->fd || fds[index].events != wait->events)) index++;
  return index;
}

// Moves the fibers whose descriptors are ready in among those whose sleep is over.
static bool promote_ready(Thread *thread, Scheduler *scheduler, const struct pollfd *fds,
                          size_t count) {
  int64_t now_ns = clock_now_ns();
  for (size_t next = 0; next < scheduler->polling.count;) {
    WaitingFiber waiter = scheduler->polling.items[next++];
    const DescriptorWait *wait = &waiter.descriptor;
    if (!fds[find_entry(fds, count, wait)].revents && !has_counted_on(wait)) continue;
    waiter.rank = waiter.deadline_ns = now_ns;
    if (!fiber_queue_add(&scheduler->sleeping, waiter)) {
      raise_out_of_memory(thread);
      return false;
    }
    fiber_queue_remove(&scheduler->polling, next - 1);
    next = 0;  // A removal reorders the queue.
  }
  return true;
}

static bool poll_descriptors(Thread *thread, Scheduler *scheduler, int64_t deadline_ns) {
  // Not kept in the scheduler, which shutdown may free while the kernel still has this array.
  struct pollfd *fds = calloc(scheduler->polling.count + 1, sizeof *fds);
  if (!fds) {
    raise_out_of_memory(thread);
    return false;
  }
  size_t count = 0;
  for (size_t i = 0; i < scheduler->polling.count; i++) {
    const DescriptorWait *wait = &scheduler->polling.items[i].descriptor;
    if (find_entry(fds, count, wait) == count) {
      fds[count++] = (struct pollfd){.fd = wait->fd, .events = wait->events};
    }
    if (has_counted_on(wait)) deadline_ns = 0;
  }
  bool succeeded =
      thread_poll(thread, fds, count, deadline_ns) && promote_ready(thread, scheduler, fds, count);
  free(fds);
  return succeeded;
}

static int64_t next_deadline_ns(const Scheduler *scheduler) {
  return scheduler->sleeping.count > 0 ? scheduler->sleeping.items[0].deadline_ns : NO_DEADLINE;
}

// Returns once the first sleeper is due. Descriptors get a look even if it is due already, so that
// busy timers cannot starve them.
static bool wait_for_next(Thread *thread, Scheduler *scheduler) {
  for (;;) {
    if (scheduler->polling.count > 0 &&
        !poll_descriptors(thread, scheduler, next_deadline_ns(scheduler))) {
      return false;
    }
    int64_t deadline_ns = next_deadline_ns(scheduler);
    if (deadline_ns <= clock_now_ns()) return true;
    if (scheduler->polling.count == 0 && !thread_park(thread, THREAD_SLEEPING, deadline_ns)) {
      return false;
    }
  }
}

// Switching

static Fiber *take_longest_waiter(Scheduler *scheduler) {
  FiberQueue *queues[] = {&scheduler->sleeping, &scheduler->polling};
  FiberQueue *best_queue = NULL;
  size_t best = 0;
  for (size_t queue = 0; queue < COUNT_OF(queues); queue++) {
    for (size_t i = 0; i < queues[queue]->count; i++) {
      if (best_queue && best_queue->items[best].ticket < queues[queue]->items[i].ticket) continue;
      best_queue = queues[queue];
      best = i;
    }
  }
  return best_queue ? fiber_queue_remove(best_queue, best).fiber : NULL;
}

// The running fiber may be one that has nothing left to do, and no `try` around it. So the error
// that ended a wait, such as an interrupt, goes to a fiber that was in fact waiting.
static Value fail_a_waiter(Thread *thread, Scheduler *scheduler) {
  Value error = thread->error;
  Fiber *fiber = take_longest_waiter(scheduler);
  if (fiber) fiber_transfer(thread, fiber, VALUE_FALSE);
  return raise_value(thread, error);
}

static Value resume_next_waiter(Thread *thread, Scheduler *scheduler) {
  while (has_waiters(scheduler)) {
    scheduler->is_idle = true;
    bool is_due = wait_for_next(thread, scheduler);
    scheduler->is_idle = false;
    if (!is_due) return fail_a_waiter(thread, scheduler);
    scheduler->turn_start_ns = 0;
    Fiber *fiber = fiber_queue_remove(&scheduler->sleeping, 0).fiber;
    // A script may have woken a sleeper itself, and run it to its end.
    if (LOAD_RELAXED(fiber->state) < FIBER_DONE) return fiber_transfer(thread, fiber, VALUE_FALSE);
  }
  return fiber_suspend(thread);
}

static Value run_next(Thread *thread, Scheduler *scheduler) {
  if (!scheduler || scheduler->added.count == 0) return resume_next_waiter(thread, scheduler);
  return fiber_transfer(thread, fiber_queue_remove(&scheduler->added, 0).fiber, VALUE_NULL);
}

static Value suspend_in(Thread *thread, FiberQueue *queue, WaitingFiber waiter) {
  waiter.fiber = thread->fiber;
  waiter.fiber->is_exposed = true;
  return enqueue(thread, queue, waiter) ? run_next(thread, scheduler_of(thread)) : VALUE_FAILED;
}

Value scheduler_sleep(Thread *thread, int64_t duration_ns) {
  const Scheduler *existing = scheduler_of(thread);
  bool is_alone = !existing || (!has_waiters(existing) && existing->added.count == 0);
  if (is_alone && duration_ns == 0) return VALUE_FALSE;

  int64_t deadline_ns = clock_deadline_after(duration_ns);
  if (is_alone || is_nested(thread)) {
    while (clock_now_ns() < deadline_ns) {
      if (!thread_park(thread, THREAD_SLEEPING, deadline_ns)) return VALUE_FAILED;
    }
    return VALUE_FALSE;
  }

  Scheduler *scheduler = scheduler_of(thread);
  int64_t now_ns = clock_now_ns();
  if (scheduler->turn_start_ns == 0 || now_ns - scheduler->turn_start_ns > LONGEST_TURN_NS) {
    scheduler->turn_start_ns = now_ns;
  }
  int64_t rank = scheduler->turn_start_ns + MIN(duration_ns, INT64_MAX - now_ns);
  return suspend_in(thread, &scheduler->sleeping,
                    (WaitingFiber){.rank = rank, .deadline_ns = deadline_ns});
}

Value scheduler_await(Thread *thread, DescriptorWait wait) {
  if (is_nested(thread)) {
    struct pollfd fds[2] = {{.fd = wait.fd, .events = wait.events}};
    while (!fds[0].revents && !has_counted_on(&wait)) {
      if (!thread_poll(thread, fds, 1, NO_DEADLINE)) return VALUE_FAILED;
    }
    return VALUE_FALSE;
  }
  Scheduler *scheduler = ensure_scheduler(thread);
  if (!scheduler) return VALUE_FAILED;
  return suspend_in(thread, &scheduler->polling, (WaitingFiber){.descriptor = wait});
}

// Draining

NATIVE(resume_waiter) { return resume_next_waiter(thread, scheduler_of(thread)); }

static RunResult run_waiter(Thread *thread, RunErrors errors) {
  String *name = string_from_text(thread, "(scheduler)");
  Function *function = name ? function_new_native(thread, thread->core.fiber, name,
                                                  (NativeBinding){.run = resume_waiter})
                            : NULL;
  if (!function) return run_fail(thread, errors);
  return run_function(thread, function, &(Value){VALUE_NULL}, errors);
}

static bool has_failed(RunResult result) {
  return result.status == RUN_FAILED || result.status == RUN_STOPPED;
}

RunResult scheduler_drain(Thread *thread, RunResult result, RunErrors errors) {
  if (thread->run) return result;  // The waiters belong to the outer run.
  SCOPED_KEEP(thread, result.value);
  while (!has_failed(result) && has_waiters(scheduler_of(thread))) {
    RunResult next = run_waiter(thread, errors);
    if (result.status == RUN_SUSPENDED || has_failed(next)) result = next;
  }
  if (has_failed(result)) scheduler_free(thread);
  return result;
}

// The `scheduler` module

NATIVE(add_fiber) {
  if (!has_class(args[1], thread->core.fiber)) {
    return raise_error(thread, "Argument must be a fiber.");
  }
  Scheduler *scheduler = ensure_scheduler(thread);
  return scheduler && enqueue(thread, &scheduler->added, (WaitingFiber){.fiber = as_fiber(args[1])})
             ? VALUE_NULL
             : VALUE_FAILED;
}

NATIVE(leave_for_next) {
  return is_nested(thread) ? fiber_suspend(thread) : run_next(thread, scheduler_of(thread));
}

static const NativeMethod SCHEDULER_METHODS[] = {
    PRIMITIVE("static addFiber_(_)", add_fiber),
    FRAMED("static runNext_()", leave_for_next),
    END_OF_METHODS,
};

const BuiltinModule SCHEDULER_MODULE = {
    "scheduler", scheduler_source,
    .classes = (const NativeClass[]){{.name = "Scheduler", .methods = SCHEDULER_METHODS}, {0}}};
