#include "runtime/daemons/daemons.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/text.h"
#include "runtime/daemons/finalizer_daemon.h"
#include "runtime/io/stalled_streams.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "vm/collect.h"
#include "vm/safepoint.h"

// A smaller heap is not worth a thread, nor the collections that it takes to shrink one.
enum { MIN_BYTES_TO_RELEASE = 64 << 20 };
// The process is idle if it has used under a fiftieth of a core for this long.
enum { IDLE_SHARE = 50 };
static const int64_t IDLE_NS = 2 * NS_PER_SECOND;
static const char IDLE_CAUSE[] = "Idle";

typedef struct Daemons {
  Runtime *runtime;
  FinalizerDaemon finalizers;
  bool uses_finalizer_daemon;
  Daemon timeout;
  char timeout_message[64];
  Daemon heap_task;
  int64_t idle_since_ns;  // These three are the heap task's own.
  int64_t idle_cpu_ns;
  size_t allocated_at_release;  // The total of bytes when memory was last given back, or 0.

  Mutex lock;  // Guards the rest.
  Condition has_served;
  const char *cause;  // Of the next collection. Requests that come together share one.
  uint64_t requested;
  uint64_t served;
  bool has_stopped;
  bool may_release;  // The heap is large, and has been in use since memory was last given back.
} Daemons;

// Finalizers

// The thread counts as parked, so that shutdown waits: a host expects every finalizer to have
// returned by the time that its VM is freed.
static void finalize_here(Thread *thread) {
  STORE_RELAXED(thread->is_parked, true);
  const Runtime *runtime = runtime_of(thread);
  for (Foreign *dead; !life_cycle_is_host_exiting(runtime) &&
                      (dead = gc_finalizers_take(&thread->vm->finalizers));) {
    SCOPED_STATE(thread, THREAD_NATIVE);
    dead->header.class->finalize(dead->payload);
    gc_finalizers_release(&thread->vm->finalizers, dead);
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
  condition_broadcast(&daemons->has_served);
}

static void release_memory(Daemons *daemons) {
  daemons->may_release = false;
  mutex_unlock(&daemons->lock);
  {
    SCOPED_SPAN(daemons->runtime->trace, "Release memory", NULL);
    collect_garbage(daemons->runtime->vm, NULL, IDLE_CAUSE);
    gc_release_memory(IDLE_CAUSE);
  }
  daemons->allocated_at_release = gc_heap_sizes().allocated_bytes;
  wake_finalizer_daemon(daemons);
  mutex_lock(&daemons->lock);
}

// A heap takes back what it gave up without collecting, so no event says that it has.
static bool has_grown_again(const Daemons *daemons) {
  GcHeapSizes sizes = gc_heap_sizes();
  return daemons->allocated_at_release > 0 && sizes.heap_bytes >= MIN_BYTES_TO_RELEASE &&
         sizes.allocated_bytes - daemons->allocated_at_release >= MIN_BYTES_TO_RELEASE / 2;
}

static int64_t run_heap_task(void *context, int64_t now_ns) {
  Daemons *daemons = context;
  int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - daemons->idle_cpu_ns;
  bool has_grown = has_grown_again(daemons);
  SCOPED_LOCK(&daemons->lock);
  daemons->may_release |= has_grown;
  if (daemons->served < daemons->requested) {
    serve_requests(daemons);
  } else if (daemons->idle_since_ns > 0 && now_ns - daemons->idle_since_ns >= IDLE_NS &&
             cpu_ns < IDLE_NS / IDLE_SHARE) {
    release_memory(daemons);
  }
  daemons->idle_since_ns = daemons->may_release ? clock_now_ns() : 0;
  daemons->idle_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
  bool keeps_watch = daemons->may_release || daemons->allocated_at_release > 0;
  return keeps_watch ? clock_deadline_after(IDLE_NS) : NO_DEADLINE;
}

// A host has not asked for a thread, so its memory goes back only as later collections find it.
static void on_collection(void *context, const Event *event) {
  Daemons *daemons = context;
  const GcRecord *record = event->collection;
  if (daemons->runtime->is_embedded || record->heap_bytes < MIN_BYTES_TO_RELEASE ||
      record->cause == IDLE_CAUSE)
    return;
  SCOPED_LOCK(&daemons->lock);
  // If there is no room for a thread now, a later try would take what was kept for a heap dump.
  if (!daemons->may_release) daemon_wake(&daemons->heap_task, NULL);
  daemons->may_release = true;
}

void daemons_collect(Runtime *runtime, const char *cause) {
  Daemons *daemons = runtime->daemons;
  SCOPED_LOCK(&daemons->lock);
  Error error;
  if (!daemon_wake(&daemons->heap_task, &error)) {
    if (!daemons->has_stopped) console_notice("%s", error.message);
    return;
  }
  daemons->cause = cause;
  uint64_t ticket = ++daemons->requested;
  while (daemons->served < ticket && !daemons->has_stopped)
    condition_wait(&daemons->has_served, &daemons->lock);
}

// The timeout

static int64_t time_out(void *context, int64_t now_ns) {
  Daemons *daemons = context;
  Runtime *runtime = daemons->runtime;
  int64_t deadline_ns = runtime->start_ns + runtime->options.timeout_ns;
  if (now_ns < deadline_ns) return deadline_ns;
  if (runtime->is_embedded) {
    // The process is not ours to end. Every run fails instead, and the host hears why.
    SCOPED_SUSPEND_ALL(runtime->vm->threads, NULL);
    thread_list_request_stop(runtime->vm->threads, NULL, daemons->timeout_message);
  } else {
    stalled_streams_watch();
    life_cycle_end_from_outside(runtime, ENDING_TIMEOUT, STATUS_RUNTIME_ERROR);
  }
  return NO_DEADLINE;
}

// The subsystem

static bool start(Runtime *runtime, Error *error) {
  Daemons *daemons = runtime->daemons;
  *daemons = (Daemons){
      .runtime = runtime,
      .uses_finalizer_daemon = !runtime->is_embedded,
      .timeout = {"Timeout", time_out, daemons, runtime->trace, .run_wait = gc_run_idle},
      .heap_task = {"Heap task", run_heap_task, daemons, runtime->trace, .run_wait = gc_run_idle},
  };
  mutex_init(&daemons->lock, LOCK_DAEMON);
  condition_init(&daemons->has_served);
  daemon_init(&daemons->timeout);
  daemon_init(&daemons->heap_task);
  finalizer_daemon_init(&daemons->finalizers, runtime);

  if (runtime->options.timeout_ns == 0) return true;
  (void)snprintf(daemons->timeout_message, sizeof daemons->timeout_message, "Timed out after %s.",
                 text_duration(runtime->options.timeout_ns).text);
  return daemon_wake(&daemons->timeout, error);
}

// The heap task gives the finalizer work, so it stops first. The timeout stops last, since it can
// still free the others from a stalled stream.
void daemons_stop(Runtime *runtime) {
  Daemons *daemons = runtime->daemons;
  mutex_lock(&daemons->lock);
  daemons->has_stopped = true;
  condition_broadcast(&daemons->has_served);
  mutex_unlock(&daemons->lock);
  daemon_stop(&daemons->heap_task);

  bool is_hurried = life_cycle_ending(runtime) != ENDING_NORMAL;
  finalizer_daemon_stop(&daemons->finalizers,
                        is_hurried ? HURRIED_PATIENCE_NS : daemons->finalizers.limit_ns);
  daemon_stop(&daemons->timeout);
}

bool daemons_left_finalizer(const Runtime *runtime) {
  return runtime->daemons && runtime->daemons->finalizers.is_stranded;
}

static bool destroy(Runtime *runtime) {
  Daemons *daemons = runtime->daemons;
  if (daemons_left_finalizer(runtime)) return false;
  finalizer_daemon_destroy(&daemons->finalizers);
  daemon_destroy(&daemons->heap_task);
  daemon_destroy(&daemons->timeout);
  condition_destroy(&daemons->has_served);
  mutex_destroy(&daemons->lock);
  return true;
}

const Subsystem daemons_subsystem = {
    .name = "daemons",
    .size = sizeof(Daemons),
    .start = start,
    .destroy = destroy,
    .outlasts_threads = true,
    .handlers = {[EVENT_COLLECTION] = on_collection},
};
