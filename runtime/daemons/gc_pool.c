#include "runtime/daemons/gc_pool.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "base/os_thread.h"
#include "gc/concurrent/space.h"
#include "runtime/kernel/subsystem.h"

enum {
  SHIFT_NS = 2 * NS_PER_MS,  // How long a worker goes before it looks whether it must stop.
  RETRY_NS = 200 * NS_PER_US,
  CORES_PER_WORKER = 4,
  MAX_DEFAULT_WORKERS = 4,
};

typedef struct GcPool {
  GcListener listener;
  Daemon *workers;
  size_t count;
} GcPool;

// A host has not asked for a thread, and on one core a worker would only take the script's turn.
static size_t count_workers(const Runtime *runtime) {
  if (runtime->options.gc_threads.is_set) return runtime->options.gc_threads.value;
  size_t count = runtime->is_embedded ? 0 : os_thread_core_count();
  return count < 2 ? 0 : MIN(MAX(count / CORES_PER_WORKER, 1), MAX_DEFAULT_WORKERS);
}

static int64_t work(UNUSED void *context, int64_t now_ns) {
  static __thread bool is_batch;
  if (!is_batch) os_thread_ask_for_late_wakes();
  is_batch = true;

  switch (gc_work(now_ns + SHIFT_NS)) {
    case GC_HAS_WORK: return now_ns;
    case GC_WAITING_FOR_OTHERS: return clock_deadline_after(RETRY_NS);
    default: return NO_DEADLINE;
  }
}

// If no thread can be started, the assists do the work.
static bool wake_workers(void *context) {
  GcPool *pool = context;
  bool is_any_awake = false;
  for (size_t i = 0; i < pool->count; i++) is_any_awake |= daemon_wake(&pool->workers[i], NULL);
  return is_any_awake;
}

static bool is_wanted(UNUSED const Runtime *runtime) { return gc_is_exact(); }

static bool start(Runtime *runtime, Error *error) {
  GcPool *pool = runtime->gc_pool;
  if (!runtime->is_embedded) space_prefer_huge_pages();
  size_t count = count_workers(runtime);
  if (count == 0) return true;
  if (!(pool->workers = calloc(count, sizeof *pool->workers))) return error_out_of_memory(error);
  for (; pool->count < count; pool->count++) {
    pool->workers[pool->count] = (Daemon){"GC worker", work, .trace = runtime->trace};
    daemon_init(&pool->workers[pool->count]);
  }
  pool->listener = (GcListener){.context = pool, .wake_workers = wake_workers};
  gc_add_listener(&pool->listener);
  return true;
}

void gc_pool_stop(Runtime *runtime) {
  GcPool *pool = runtime->gc_pool;
  gc_remove_listener(&pool->listener);
  // Another thread may fork at any point of the shutdown, and its child goes through those counted.
  while (pool->count > 0) daemon_destroy(&pool->workers[--pool->count]);
  free(pool->workers);
}

static void after_fork(Runtime *runtime, UNUSED Thread *survivor) {
  GcPool *pool = runtime->gc_pool;
  for (size_t i = 0; i < pool->count; i++) pool->workers[i].trace = NULL;
}

const Subsystem gc_pool_subsystem = {
    .name = "GC thread pool",
    .is_wanted = is_wanted,
    .size = sizeof(GcPool),
    .start = start,
    .survives_fork = true,
    .after_fork = after_fork,
};
