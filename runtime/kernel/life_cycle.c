#include "runtime/kernel/life_cycle.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/console.h"
#include "base/fork.h"
#include "base/os_thread.h"
#include "runtime/kernel/inheritance.h"

typedef enum {
  PHASE_STARTING,
  PHASE_RUNNING,
  PHASE_WAITING_FOR_THREADS,
  PHASE_STOPPING,
  PHASE_ENDED,
} Phase;

typedef struct LifeCycle {
  Mutex lock;  // Guards all but `shutdown`.
  Condition changed;
  Phase phase;
  Ending ending;
  int status;
  size_t holds;
  pthread_t starter;
  pthread_t ender;
  uint32_t ender_generation;  // A fork may come too late for life_cycle_inherit.
  bool has_latecomer;         // Another thread asked too, and may still be looking at the Runtime.
  bool is_host_exiting;       // That was a host's `exit`. Atomic.
  bool waits_for_host;
  void (*run_stages)(Runtime *runtime);
  Shutdown shutdown;
} LifeCycle;

// The command line's runtime, for when a native library calls exit. A host's are the business of
// the embedding API.
static Runtime *own_runtime;
static pid_t own_process;

static void end_at_exit(void) {
  Runtime *runtime = LOAD_ACQUIRE(own_runtime);
  if (!runtime || getpid() != own_process || runtime_is_dormant(runtime)) return;
  runtime_destroy(runtime, ENDING_EXIT, STATUS_OK);
}

static void watch_for_exit(Runtime *runtime) {
  if (own_process == 0 && atexit(end_at_exit) == 0) own_process = getpid();
  STORE_RELEASE(own_runtime, runtime);
}

bool life_cycle_start(Runtime *runtime, void (*run_stages)(Runtime *runtime), Error *error) {
  LifeCycle *life = calloc(1, sizeof *life);
  if (!life) return error_out_of_memory(error);
  mutex_init(&life->lock, LOCK_RUNTIME);
  condition_init(&life->changed);
  life->starter = pthread_self();
  life->run_stages = run_stages;
  runtime->life_cycle = life;
  if (!runtime->is_embedded) watch_for_exit(runtime);
  return true;
}

static void enter_phase(LifeCycle *life, Phase phase) {
  life->phase = phase;
  condition_broadcast(&life->changed);
}

void life_cycle_open(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  SCOPED_LOCK(&life->lock);
  if (life->phase == PHASE_STARTING) enter_phase(life, PHASE_RUNNING);
}

bool life_cycle_inherit(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  if (runtime == own_runtime) own_process = getpid();
  life->holds = 0;
  life->has_latecomer = life->is_host_exiting = false;
  if (life->phase == PHASE_WAITING_FOR_THREADS) {
    life->phase = PHASE_RUNNING;
    life->shutdown = (Shutdown){0};
  }
  if (life->phase == PHASE_RUNNING) return true;
  bool is_starting = life->phase == PHASE_STARTING;
  if (pthread_equal(is_starting ? life->starter : life->ender, pthread_self())) return is_starting;
  life->phase = PHASE_ENDED;
  life->shutdown.is_process_ending = false;
  return false;
}

void life_cycle_hold(Runtime *runtime) {
  SCOPED_LOCK(&runtime->life_cycle->lock);
  runtime->life_cycle->holds++;
}

void life_cycle_release(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  SCOPED_LOCK(&life->lock);
  if (--life->holds == 0) condition_broadcast(&life->changed);
}

void life_cycle_await_threads(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  SCOPED_LOCK(&life->lock);
  while (life->ending == ENDING_NORMAL && life->holds > 0) {
    condition_wait(&life->changed, &life->lock);
  }
  enter_phase(life, PHASE_STOPPING);
}

bool life_cycle_is_stopping(const Runtime *runtime) {
  SCOPED_LOCK(&runtime->life_cycle->lock);
  return runtime->life_cycle->phase >= PHASE_STOPPING;
}

Ending life_cycle_ending(const Runtime *runtime) {
  SCOPED_LOCK(&runtime->life_cycle->lock);
  return runtime->life_cycle->ending;
}

int life_cycle_status(const Runtime *runtime) {
  SCOPED_LOCK(&runtime->life_cycle->lock);
  return runtime->life_cycle->status;
}

const char *life_cycle_reason(const Runtime *runtime) {
  static const char *const REASONS[] = {
      [ENDING_NORMAL] = "The script ended",      [ENDING_ERROR] = "The script failed",
      [ENDING_EXIT] = "The program called exit", [ENDING_SIGNAL] = "A signal arrived",
      [ENDING_TIMEOUT] = "The time ran out",     [ENDING_FAILED_START] = "Start-up failed",
  };
  return REASONS[life_cycle_ending(runtime)];
}

Shutdown *life_cycle_shutdown(const Runtime *runtime) { return &runtime->life_cycle->shutdown; }

bool life_cycle_is_process_ending(const Runtime *runtime) {
  return LOAD_RELAXED(runtime->life_cycle->shutdown.is_process_ending);
}

bool life_cycle_is_host_exiting(const Runtime *runtime) {
  return runtime->is_embedded && (life_cycle_is_process_ending(runtime) ||
                                  LOAD_RELAXED(runtime->life_cycle->is_host_exiting));
}

void life_cycle_set_waiting_for_host(Runtime *runtime, bool waits_for_host) {
  LifeCycle *life = runtime->life_cycle;
  SCOPED_LOCK(&life->lock);
  life->waits_for_host = waits_for_host;
  condition_broadcast(&life->changed);
}

bool life_cycle_is_ended_elsewhere(const Runtime *runtime) {
  const LifeCycle *life = runtime->life_cycle;
  return life->ender_generation == fork_generation && !pthread_equal(life->ender, pthread_self());
}

bool life_cycle_leaves_threads(const Runtime *runtime) {
  return life_cycle_is_process_ending(runtime) || runtime->life_cycle->shutdown.abandoned_count > 0;
}

// In a process that is ending, any thread may yet call in, and must find that it is too late.
static bool is_still_reachable(const LifeCycle *life) {
  return life->has_latecomer || life->shutdown.is_process_ending ||
         life->shutdown.abandoned_count > 0;
}

Vm *life_cycle_take_vm(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  SCOPED_LOCK(&life->lock);
  Vm *vm = runtime->vm;
  if (is_still_reachable(life)) return NULL;
  runtime->vm = NULL;
  return vm;
}

// Returns true if the caller is to run the stages. It holds the lock.
static bool claim(LifeCycle *life, Ending ending, int status) {
  bool is_first = life->phase < PHASE_WAITING_FOR_THREADS;
  if (is_first || (life->phase == PHASE_WAITING_FOR_THREADS && life->ending == ENDING_NORMAL)) {
    life->ending = ending;
    life->status = status;
    enter_phase(life, PHASE_WAITING_FOR_THREADS);
  }
  if (!is_first) return false;
  life->ender = pthread_self();
  life->ender_generation = fork_generation;
  return true;
}

// The same for a caller that may be attached. Either way it stops being runnable, since it will
// answer no more requests.
static bool claim_from_inside(Runtime *runtime, Ending ending, int status, bool is_host_exiting) {
  LifeCycle *life = runtime->life_cycle;
  mutex_lock(&life->lock);
  bool is_first = claim(life, ending, status);
  life->has_latecomer |= !is_first;
  if (!is_first && is_host_exiting) STORE_RELAXED(life->is_host_exiting, true);
  Vm *vm = runtime->vm;
  mutex_unlock(&life->lock);

  if (vm) thread_list_excuse_current(vm->threads);
  if (vm && is_first) life->shutdown.thread = thread_list_find_current(vm->threads);
  return is_first;
}

static void *run_stages(void *runtime) {
  ((Runtime *)runtime)->life_cycle->run_stages(runtime);
  return NULL;
}

void runtime_free(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  if (life) {
    mutex_lock(&life->lock);
    bool is_kept = is_still_reachable(life);
    mutex_unlock(&life->lock);
    if (is_kept) return;
    condition_destroy(&life->changed);
    mutex_destroy(&life->lock);
    free(life);
  }
  options_free(&runtime->options);
  free(runtime);
}

void runtime_output_failed(Runtime *runtime, const Error *error) {
  console_notice("%s", error->message);
  STORE_RELAXED(runtime->has_failed_output, true);
}

// Settles the status, and returns it.
static int announce_end(Runtime *runtime) {
  LifeCycle *life = runtime->life_cycle;
  SCOPED_LOCK(&life->lock);
  if (life->status == 0 && LOAD_RELAXED(runtime->has_failed_output)) life->status = STATUS_IO_ERROR;
  enter_phase(life, PHASE_ENDED);
  return life->status;
}

static int shut_down(Runtime *runtime) {
  // The caller may be new to the collector, or in a long call into C that it was told to ignore.
  if (runtime->vm && gc_register_thread()) {
    gc_run_active(run_stages, runtime);
  } else {
    run_stages(runtime);
  }
  free(runtime->life_cycle->shutdown.values_in_use.items);
  if (!runtime->is_embedded) STORE_RELEASE(own_runtime, NULL);
  return announce_end(runtime);
}

static _Noreturn void shut_down_and_exit(Runtime *runtime) {
  Shutdown *shutdown = &runtime->life_cycle->shutdown;
  shutdown->will_exit = true;
  STORE_RELAXED(shutdown->is_process_ending, true);
  exit(shut_down(runtime));
}

// A finalizer that calls exit brings the thread that runs the stages here, which must not wait. And
// the code that a stage waits for may want a lock that an exiting host holds, so that host gives
// up, though later than the finalizer daemon would.
static int await_end(LifeCycle *life, bool is_host_exiting) {
  mutex_lock(&life->lock);
  while (life->phase != PHASE_ENDED && !pthread_equal(life->ender, pthread_self())) {
    bool has_limit = is_host_exiting && life->waits_for_host;
    int64_t deadline_ns = has_limit ? clock_deadline_after(2 * HURRIED_PATIENCE_NS) : NO_DEADLINE;
    if (!condition_wait_until(&life->changed, &life->lock, deadline_ns)) break;
  }
  bool loses_files = is_host_exiting && life->phase != PHASE_ENDED;
  int status = life->status;
  mutex_unlock(&life->lock);
  if (loses_files) {
    console_notice("exit came while shutdown waited for a callback; any unfinished file is lost");
  }
  return status;
}

int life_cycle_await_end(const Runtime *runtime) { return await_end(runtime->life_cycle, false); }

int runtime_shut_down(Runtime *runtime, Ending ending, int status) {
  bool is_host_exiting = runtime->is_embedded && ending == ENDING_EXIT;
  if (!claim_from_inside(runtime, ending, status, is_host_exiting)) {
    return await_end(runtime->life_cycle, is_host_exiting);
  }
  STORE_RELAXED(runtime->life_cycle->shutdown.is_process_ending, ending == ENDING_EXIT);
  return shut_down(runtime);
}

int runtime_destroy(Runtime *runtime, Ending ending, int status) {
  if (runtime->life_cycle) status = runtime_shut_down(runtime, ending, status);
  runtime_free(runtime);
  return status;
}

void runtime_exit(Runtime *runtime, Ending ending, int status) {
  if (claim_from_inside(runtime, ending, status, false)) shut_down_and_exit(runtime);
  // If the other thread is a host's that only frees the runtime, the process is still ours to end.
  int final_status = life_cycle_await_end(runtime);
  if (runtime->life_cycle->shutdown.is_process_ending) os_thread_park_forever();
  exit(final_status != STATUS_OK ? final_status : status);
}

void life_cycle_end_from_outside(Runtime *runtime, Ending ending, int status) {
  LifeCycle *life = runtime->life_cycle;
  mutex_lock(&life->lock);
  while (life->phase == PHASE_STARTING) condition_wait(&life->changed, &life->lock);
  bool is_first = claim(life, ending, status);
  mutex_unlock(&life->lock);
  if (is_first) shut_down_and_exit(runtime);
}
