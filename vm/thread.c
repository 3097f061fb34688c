#include "vm/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os_file.h"
#include "base/os_thread.h"
#include "vm/errors.h"
#include "vm/vm.h"

Thread *thread_new(Vm *vm, const char *name) {
  if (!gc_register_thread()) return NULL;
  Thread *thread = gc_allocate_root(sizeof *thread);
  char *own_name = strdup(name);
  if (!thread || !own_name) {
    gc_free_root(thread);
    free(own_name);
    return NULL;
  }
  thread->vm = vm;
  thread->state = THREAD_NATIVE;
  thread->name = own_name;
  thread->kernel_id = os_thread_id();
  thread->start_ns = clock_now_ns();
  thread->wake_fd = -1;
  thread->script_clock = SCRIPT_CLOCK_AT_ZERO;
  pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
  mutex_init(&thread->park_lock, LOCK_LEAF);
  condition_init(&thread->unparked);
  gc_allocator_init(&thread->allocator);
  return thread;
}

void thread_free(Thread *thread) {
  gc_allocator_destroy(&thread->allocator);
  condition_destroy(&thread->unparked);
  mutex_destroy(&thread->park_lock);
  if (thread->wake_fd >= 0) close(thread->wake_fd);
  free(thread->name);
  gc_free_root(thread);
}

void thread_after_fork(Thread *thread, bool is_survivor) {
  if (thread->wake_fd >= 0) close(thread->wake_fd);
  thread->wake_fd = -1;
  thread->requests &= ~REQUEST_SAMPLE;
  if (!is_survivor) return;
  thread->kernel_id = os_thread_id();
  pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
}

const char *thread_state_name(ThreadState state) {
  static const char *const NAMES[] = {"runnable", "native",   "waiting",
                                      "blocked",  "sleeping", "suspended"};
  return NAMES[state];
}

void *thread_run_blocked(Thread *thread, ThreadState state, GcAction *action, void *context) {
  SCOPED_STATE(thread, state);
  return gc_run_blocked(action, context);
}

// The thread restores its table and then reads its requests, while we do the opposite. So it either
// sees the request or is sent to the handler again.
void thread_request(Thread *thread, ThreadRequest request) {
  __atomic_fetch_or(&thread->requests, request, __ATOMIC_SEQ_CST);
  const void *handler = __atomic_load_n(&thread->leave_handler, __ATOMIC_SEQ_CST);
  if (!handler) return;
  __atomic_store_n(&thread->must_leave, true, __ATOMIC_SEQ_CST);
  for (int opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    STORE_RELAXED(thread->dispatch[opcode], handler);
  }
}

void thread_request_stop(Thread *thread, const char *message) {
  STORE_RELAXED(thread->stop_message, message);
  thread_request(thread, REQUEST_STOP);
  thread_unpark(thread);
}

void thread_clear_stop(Thread *thread) {
  __atomic_fetch_and(&thread->requests, ~REQUEST_STOP, __ATOMIC_RELAXED);
}

void thread_interrupt(Thread *thread) {
  thread_request(thread, REQUEST_INTERRUPT);
  thread_unpark(thread);
}

bool thread_raise_if_interrupted(Thread *thread) {
  uint32_t requests = LOAD_ACQUIRE(thread->requests);
  if (!(requests & (REQUEST_STOP | REQUEST_INTERRUPT))) return false;
  const char *message = requests & REQUEST_STOP ? LOAD_RELAXED(thread->stop_message) : NULL;
  __atomic_fetch_and(&thread->requests, ~REQUEST_INTERRUPT, __ATOMIC_RELAXED);
  thread->was_interrupted |= (requests & REQUEST_INTERRUPT) != 0;
  raise_error(thread, "%s", message ? message : "Interrupted.");
  return true;
}

typedef struct {
  Thread *thread;
  int64_t deadline_ns;
  struct pollfd *fds;
  size_t count;
} Wait;

static void *wait_for_permit(void *context) {
  const Wait *wait = context;
  Thread *thread = wait->thread;
  SCOPED_LOCK(&thread->park_lock);
  if (!thread->has_permit) {
    condition_wait_until(&thread->unparked, &thread->park_lock, wait->deadline_ns);
  }
  thread->has_permit = false;
  return NULL;
}

// The flag is set before the thread stops being runnable and cleared after it has become so again,
// so whoever finds it in another state can trust the flag.
static bool park(Thread *thread, ThreadState state, GcAction *action, Wait *wait) {
  if (thread_raise_if_interrupted(thread)) return false;
  gc_clear_dead_stack();
  STORE_RELAXED(thread->is_parked, true);
  thread_run_blocked(thread, state, action, wait);
  STORE_RELAXED(thread->is_parked, false);
  return !thread_raise_if_interrupted(thread);
}

bool thread_park(Thread *thread, ThreadState state, int64_t deadline_ns) {
  return park(thread, state, wait_for_permit, &(Wait){thread, deadline_ns, NULL, 0});
}

static void *wait_for_descriptors(void *context) {
  const Wait *wait = context;
  Thread *thread = wait->thread;
  int64_t left_ns = wait->deadline_ns - clock_now_ns();
  struct timespec timeout = clock_timespec(MAX(left_ns, 0));
  wait->fds[wait->count] = (struct pollfd){.fd = thread->wake_fd, .events = POLLIN};
  for (size_t i = 0; i < wait->count; i++) wait->fds[i].revents = 0;
  ppoll(wait->fds, wait->count + 1, wait->deadline_ns == NO_DEADLINE ? NULL : &timeout, NULL);

  SCOPED_LOCK(&thread->park_lock);
  if (wait->fds[wait->count].revents) os_bell_silence(thread->wake_fd);
  thread->has_permit = false;
  return NULL;
}

static bool open_wake_fd(Thread *thread) {
  SCOPED_LOCK(&thread->park_lock);
  if (thread->wake_fd < 0) thread->wake_fd = os_bell_open(thread->has_permit);
  return thread->wake_fd >= 0;
}

bool thread_poll(Thread *thread, struct pollfd *fds, size_t count, int64_t deadline_ns) {
  if (!open_wake_fd(thread)) {
    raise_error(thread, "Cannot wait: %s.", strerror(errno));
    return false;
  }
  return park(thread, count > 0 ? THREAD_NATIVE : THREAD_SLEEPING, wait_for_descriptors,
              &(Wait){thread, deadline_ns, fds, count});
}

void thread_unpark(Thread *thread) {
  SCOPED_LOCK(&thread->park_lock);
  thread->has_permit = true;
  condition_broadcast(&thread->unparked);
  if (thread->wake_fd >= 0) os_bell_ring(thread->wake_fd);
}
