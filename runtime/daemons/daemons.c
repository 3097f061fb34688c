#include "runtime/daemons/daemons.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/text.h"
#include "runtime/daemons/finalizer_daemon.h"
#include "runtime/io/output.h"
#include "runtime/kernel/life_cycle.h"
#include "vm/collect.h"
#include "vm/safepoint.h"

// A smaller heap is not worth a thread, nor the collections that it takes to shrink one.
enum { MIN_BYTES_TO_RELEASE = 64 << 20 };
// The process is idle if it has used under a fiftieth of a core for this long.
enum { IDLE_SHARE = 50 };
static const int64_t IDLE_NS = 2 * NS_PER_SECOND;
static const char IDLE_CAUSE[] = "Idle";

// How long a finalizer may hold up any end but a normal one.
static const int64_t HURRIED_PATIENCE_NS = NS_PER_SECOND;

typedef struct Daemons {
  Runtime *runtime;
  FinalizerDaemon finalizers;
  bool uses_finalizer_daemon;
  GcListener gc_listener;
  char timeout_message[64];

  Mutex lock;  // Guards the rest.
  Daemon timeout;
  Daemon heap_task;
  const char *cause;  // Of the next collection. Requests that come together share one.
  uint64_t requested;
  uint64_t served;
  bool may_release;  // The heap is large, and has been in use since memory was last given back.
} Daemons;

// Finalizers

// The thread counts as parked, so that shutdown waits: a host expects every finalizer to have
// returned by the time that its VM is freed.
static void finalize_here(Thread *thread) {
  STORE_RELAXED(thread->is_parked, true);
  for (Foreign *dead; (dead = gc_finalizers_take(&thread->vm->finalizers));) {
    SCOPED_STATE(thread, THREAD_NATIVE);
    dead->header.class->finalize(dead->payload);
  }
  STORE_RELAXED(thread->is_parked, false);
}

static bool wake_finalizer_daemon(Daemons *daemons) {
  Error error;
  return LOAD_RELAXED(daemons->uses_finalizer_daemon) &&
         (!gc_finalizers_are_due(&daemons->runtime->vm->finalizers) ||
          finalizer_daemon_wake(&daemons->finalizers, &error));
}

void daemons_run_finalizers(Thread *thread, bool after_request) {
  Daemons *daemons = runtime_of(thread)->daemons;
  if (!daemons || !wake_finalizer_daemon(daemons)) {
    finalize_here(thread);
  } else if (after_request) {
    finalizer_daemon_await(&daemons->finalizers, thread);
  }
}

bool daemons_use_finalizer_daemon(Runtime *runtime, Error *error) {
  // Starting it now lets the host hear of a failure.
  if (!finalizer_daemon_wake(&runtime->daemons->finalizers, error)) return false;
  STORE_RELAXED(runtime->daemons->uses_finalizer_daemon, true);
  return true;
}

void daemons_set_finalizer_limit(Runtime *runtime, int64_t limit_ns) {
  SCOPED_LOCK(&runtime->daemons->finalizers.lock);
  runtime->daemons->finalizers.limit_ns = limit_ns;
}

// The heap task

static void serve_requests(Daemons *daemons) {
  uint64_t requested = daemons->requested;
  const char *cause = daemons->cause;
  mutex_unlock(&daemons->lock);
  collect_garbage(daemons->runtime->vm, NULL, cause);
  wake_finalizer_daemon(daemons);
  mutex_lock(&daemons->lock);
  daemons->served = requested;
  condition_broadcast(&daemons->heap_task.changed);
}

static void release_memory(Daemons *daemons) {
  daemons->may_release = false;
  mutex_unlock(&daemons->lock);
  {
    SCOPED_SPAN(daemons->runtime->trace, "Release memory", NULL);
    collect_garbage(daemons->runtime->vm, NULL, IDLE_CAUSE);
    gc_release_memory(IDLE_CAUSE);
  }
  wake_finalizer_daemon(daemons);
  mutex_lock(&daemons->lock);
}

static void run_heap_task(Daemon *self, void *context) {
  Daemons *daemons = context;
  for (;;) {
    int64_t deadline_ns = daemons->may_release ? clock_deadline_after(IDLE_NS) : NO_DEADLINE;
    int64_t cpu_before_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (!daemon_wait(self, deadline_ns)) return;
    int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_ns;
    if (daemons->served < daemons->requested) {
      serve_requests(daemons);
    } else if (clock_now_ns() >= deadline_ns && cpu_ns < IDLE_NS / IDLE_SHARE) {
      release_memory(daemons);
    }
  }
}

static void on_collection(void *context, const GcRecord *record) {
  Daemons *daemons = context;
  if (record->heap_bytes < MIN_BYTES_TO_RELEASE || record->cause == IDLE_CAUSE) return;
  SCOPED_LOCK(&daemons->lock);
  Error error;
  if (!daemons->may_release) daemons->may_release = daemon_wake(&daemons->heap_task, &error);
}

void daemons_collect(Runtime *runtime, const char *cause) {
  Daemons *daemons = runtime->daemons;
  Daemon *task = &daemons->heap_task;
  SCOPED_LOCK(&daemons->lock);
  Error error;
  if (!daemon_wake(task, &error)) {
    if (!task->is_stopping) console_notice("%s", error.message);
    return;
  }
  daemons->cause = cause;
  uint64_t ticket = ++daemons->requested;
  while (daemons->served < ticket && !task->is_stopping) {
    condition_wait(&task->changed, &daemons->lock);
  }
}

// The timeout

static void time_out(Daemons *daemons) {
  Runtime *runtime = daemons->runtime;
  if (runtime->is_embedded) {
    // The process is not ours to end. Every run fails instead, and the host hears why.
    SCOPED_SUSPEND_ALL(runtime->vm->threads, NULL);
    thread_list_request_stop(runtime->vm->threads, NULL, daemons->timeout_message);
  } else {
    output_stop_waiting(runtime);
    life_cycle_end_from_outside(runtime, ENDING_TIMEOUT, STATUS_RUNTIME_ERROR);
  }
}

static void run_timeout(Daemon *self, void *context) {
  Daemons *daemons = context;
  int64_t deadline_ns = daemons->runtime->start_ns + daemons->runtime->options.timeout_ns;
  while (clock_now_ns() < deadline_ns) {
    if (!daemon_wait(self, deadline_ns)) return;
  }
  mutex_unlock(&daemons->lock);
  time_out(daemons);
  mutex_lock(&daemons->lock);
}

// The subsystem

bool daemons_start(Runtime *runtime, Error *error) {
  Daemons *daemons = malloc(sizeof *daemons);
  if (!daemons) return error_out_of_memory(error);
  *daemons = (Daemons){
      .runtime = runtime,
      .uses_finalizer_daemon = !runtime->is_embedded,
      .gc_listener = {.context = daemons, .on_collection = on_collection},
      .timeout = {"Timeout", run_timeout, daemons, &daemons->lock, .trace = runtime->trace},
      .heap_task = {"Heap task", run_heap_task, daemons, &daemons->lock, .trace = runtime->trace},
  };
  mutex_init(&daemons->lock, LOCK_DAEMON);
  daemon_init(&daemons->timeout);
  daemon_init(&daemons->heap_task);
  finalizer_daemon_init(&daemons->finalizers, runtime);
  runtime->daemons = daemons;
  // A host has not asked for a thread, so its memory goes back only as later collections find it.
  if (!runtime->is_embedded) gc_add_listener(&daemons->gc_listener);

  if (runtime->options.timeout_ns == 0) return true;
  (void)snprintf(daemons->timeout_message, sizeof daemons->timeout_message, "Timed out after %s.",
                 text_duration(runtime->options.timeout_ns).text);
  SCOPED_LOCK(&daemons->lock);
  return daemon_wake(&daemons->timeout, error);
}

// The heap task gives the finalizer work, so it stops first. The timeout stops last, since it can
// still free the others from a stalled stream.
void daemons_stop(Runtime *runtime) {
  Daemons *daemons = runtime->daemons;
  if (!runtime->is_embedded) gc_remove_listener(&daemons->gc_listener);
  mutex_lock(&daemons->lock);
  daemon_stop(&daemons->heap_task);
  mutex_unlock(&daemons->lock);

  bool is_hurried = life_cycle_ending(runtime) != ENDING_NORMAL;
  finalizer_daemon_stop(&daemons->finalizers,
                        is_hurried ? HURRIED_PATIENCE_NS : daemons->finalizers.limit_ns);
  SCOPED_LOCK(&daemons->lock);
  daemon_stop(&daemons->timeout);
}

bool daemons_left_finalizer(const Runtime *runtime) {
  return runtime->daemons && runtime->daemons->finalizers.is_stranded;
}

void daemons_delete(Runtime *runtime) {
  Daemons *daemons = runtime->daemons;
  if (daemons_left_finalizer(runtime)) return;
  finalizer_daemon_destroy(&daemons->finalizers);
  daemon_destroy(&daemons->heap_task);
  daemon_destroy(&daemons->timeout);
  mutex_destroy(&daemons->lock);
  free(daemons);
  runtime->daemons = NULL;
}
