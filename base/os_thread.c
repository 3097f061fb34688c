#include "base/os_thread.h"

#include <dirent.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// What the caller blocks, and all others but those that are aimed at one thread.
static sigset_t signals_to_block(void) {
  static const int OPEN[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF, SIGURG};
  sigset_t own, blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &own);
  sigfillset(&blocked);
  for (size_t i = 0; i < COUNT_OF(OPEN); i++) {
    if (!sigismember(&own, OPEN[i])) sigdelset(&blocked, OPEN[i]);
  }
  return blocked;
}

static bool finish_starting(const pthread_t *handle, const char *name, int failure, Error *error) {
  if (failure) return error_set_errno(error, failure, "cannot start the thread %s", name);

  char short_name[OS_THREAD_NAME_SIZE];
  snprintf(short_name, sizeof short_name, "%s", name);
  pthread_setname_np(*handle, short_name);
  return true;
}

// The mask is not inherited, since the caller's own must stay open. It may wait here for malloc's
// lock, whose holder Boehm has stopped, and Boehm aborts if it cannot stop the caller too.
bool os_thread_start(pthread_t *handle, const char *name, void *(*run)(void *), void *argument,
                     Error *error) {
  sigset_t blocked = signals_to_block();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int failure = pthread_attr_setsigmask_np(&attributes, &blocked);
  if (!failure) failure = pthread_create(handle, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return finish_starting(handle, name, failure, error);
}

bool os_thread_start_unmasked(pthread_t *handle, const char *name, void *(*run)(void *),
                              void *argument, Error *error) {
  return finish_starting(handle, name, pthread_create(handle, NULL, run, argument), error);
}

bool os_thread_try_join(pthread_t handle) { return pthread_tryjoin_np(handle, NULL) == 0; }

int os_thread_id(void) { return gettid(); }

void os_thread_get_name(char name[OS_THREAD_NAME_SIZE]) { prctl(PR_GET_NAME, name); }

void os_threads_signal(int number) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) return;
  for (const struct dirent *entry; (entry = readdir(threads));) {
    pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
    if (id > 0) tgkill(getpid(), id, number);
  }
  closedir(threads);
}

// The C library's timer_create may allocate.
bool os_threads_signal_later(int number, int seconds) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  struct itimerspec delay = {.it_value.tv_sec = seconds};
  int timer;
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, 0, &delay, NULL) == 0;
}

bool os_threads_enable_fence(void) {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

bool os_threads_fence(void) {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

enum { SHORTEST_SLICE_NS = 100000 };

typedef struct {  // The kernel's sched_attr, whose header clashes with the C library's.
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t slice_ns, deadline_ns, period_ns;
} Scheduling;

static bool get_scheduling(int kernel_id, Scheduling *out) {
  *out = (Scheduling){0};
  return syscall(SYS_sched_getattr, kernel_id, out, sizeof *out, 0) == 0;
}

// Linux lets a thread that is running finish its time slice, which takes milliseconds, unless the
// one that wakes has asked for a shorter slice. And it delays a timer to fire it along with others.
void os_thread_ask_for_prompt_wakes(void) {
  Scheduling attributes;
  prctl(PR_SET_TIMERSLACK, 1UL);
  if (!get_scheduling(0, &attributes)) return;
  attributes.slice_ns = SHORTEST_SLICE_NS;
  // Among real-time threads only priority counts, and this one has inherited its starter's.
  if (attributes.priority > 0) attributes.priority++;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void os_thread_ask_for_late_wakes(void) {
  sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

int os_thread_core(void) { return sched_getcpu(); }

// A kernel that ignores slices reports none.
static bool can_take_core_from(int kernel_id) {
  Scheduling own, other;
  return get_scheduling(0, &own) && get_scheduling(kernel_id, &other) &&
         own.policy == SCHED_OTHER && other.policy == SCHED_OTHER && own.slice_ns > 0 &&
         own.slice_ns < other.slice_ns;
}

void os_thread_share_core(int kernel_id, int core) {
  static _Thread_local cpu_set_t first_cores;
  static _Thread_local bool is_sharing;
  if (can_take_core_from(kernel_id)) {
    cpu_set_t one = {0};
    CPU_SET(core, &one);
    is_sharing = is_sharing || sched_getaffinity(0, sizeof first_cores, &first_cores) == 0;
    if (is_sharing) sched_setaffinity(0, sizeof one, &one);
  } else if (is_sharing) {
    is_sharing = sched_setaffinity(0, sizeof first_cores, &first_cores) != 0;
  }
}

void os_thread_lend_cores(pthread_t handle) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  pthread_setaffinity_np(handle, sizeof cores, &cores);
}

size_t os_thread_core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 0;
}

enum { STACK_RESERVE = 64 * 1024, UNKNOWN_STACK_END = 1 };

static uintptr_t find_stack_end(void) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return UNKNOWN_STACK_END;
  void *lowest;
  int failure = pthread_attr_getstack(&attributes, &lowest, &(size_t){0});
  pthread_attr_destroy(&attributes);
  return failure ? UNKNOWN_STACK_END : (uintptr_t)lowest;
}

bool os_thread_is_stack_low(void) {
  static __thread uintptr_t end;  // For the main thread, finding it means reading a file.
  if (!end) end = find_stack_end();
  return (uintptr_t)__builtin_frame_address(0) - end < STACK_RESERVE;
}

void os_thread_park_forever(void) {
  for (;;) pause();
}
