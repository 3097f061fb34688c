#include "runtime/daemons/daemon.h"

#include "base/os_thread.h"
#include "gc/heap.h"

void daemon_init(Daemon *daemon) { condition_init(&daemon->changed); }

void daemon_destroy(Daemon *daemon) { condition_destroy(&daemon->changed); }

static void *daemon_main(void *context) {
  Daemon *daemon = context;
  trace_name_thread(daemon->trace, daemon->name);
  CHECK(gc_register_thread(), "a daemon could not register with the collector");
  SCOPED_LOCK(daemon->lock);
  daemon->run(daemon, daemon->context);
  return NULL;
}

bool daemon_wake(Daemon *daemon, Error *error) {
  if (daemon->is_stopping) return error_set(error, "the runtime is shutting down");
  if (!daemon->is_started) {
    daemon->is_started = os_thread_start(&daemon->handle, daemon->name, daemon_main, daemon, error);
  }
  daemon->is_woken = true;
  condition_broadcast(&daemon->changed);
  return daemon->is_started;
}

typedef struct {
  Daemon *daemon;
  int64_t deadline_ns;
} Wait;

static void *wait_until_woken(void *context) {
  const Wait *wait = context;
  Daemon *daemon = wait->daemon;
  SCOPED_LOCK(daemon->lock);
  while (!daemon->is_woken && !daemon->is_stopping) {
    if (!condition_wait_until(&daemon->changed, daemon->lock, wait->deadline_ns)) break;
  }
  daemon->is_woken = false;
  return NULL;
}

// Going in and out of the collector's sight waits for any collection, so it is done unlocked.
bool daemon_wait(Daemon *daemon, int64_t deadline_ns) {
  mutex_unlock(daemon->lock);
  gc_clear_dead_stack();
  gc_run_blocked(wait_until_woken, &(Wait){daemon, deadline_ns});
  mutex_lock(daemon->lock);
  return !daemon->is_stopping;
}

void daemon_request_stop(Daemon *daemon) {
  daemon->is_stopping = true;
  condition_broadcast(&daemon->changed);
}

void daemon_stop(Daemon *daemon) {
  daemon_request_stop(daemon);
  if (!daemon->is_started || pthread_equal(daemon->handle, pthread_self())) return;
  mutex_unlock(daemon->lock);
  pthread_join(daemon->handle, NULL);
  mutex_lock(daemon->lock);
}
