#include "runtime/daemons/finalizer_daemon.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/text.h"

static const int64_t LIMIT_NS = 10 * NS_PER_SECOND;

// Returns false if shutdown has gone on meanwhile, after which the runtime must not be touched.
static bool finalize(FinalizerDaemon *daemon, Foreign *dead) {
  daemon->class = dead->header.class;
  daemon->start_ns = clock_now_ns();
  Error error;
  if (!daemon->is_watched) daemon->is_watched = daemon_wake(&daemon->watchdog, &error);
  mutex_unlock(&daemon->lock);
  dead->header.class->finalize(dead->payload);
  mutex_lock(&daemon->lock);
  daemon->class = NULL;
  if (daemon->finalizer.is_stopping) condition_broadcast(&daemon->finalizer.changed);
  return !daemon->is_stranded;
}

// Those that are still due when it stops are left to shutdown's own stage.
static void run_finalizers(Daemon *self, void *context) {
  FinalizerDaemon *daemon = context;
  while (daemon_wait(self, NO_DEADLINE)) {
    int64_t start_ns = clock_now_ns();
    Foreign *dead;
    while (!self->is_stopping && (dead = gc_finalizers_take(&daemon->runtime->vm->finalizers))) {
      if (!finalize(daemon, dead)) return;
    }
    trace_add(self->trace, (TraceEvent){.kind = TRACE_COMPLETE,
                                        .name = "Finalizers",
                                        .time_ns = start_ns,
                                        .duration_ns = clock_now_ns() - start_ns});
    daemon->has_work = false;
    wait_queue_wake_all(&daemon->waiters);
  }
}

static void report_stuck(FinalizerDaemon *daemon, int64_t duration_ns) {
  if (daemon->reported_start_ns == daemon->start_ns) return;
  daemon->reported_start_ns = daemon->start_ns;
  const Class *class = daemon->class;
  mutex_unlock(&daemon->lock);
  console_notice("the finalizer of %s, in module %s, has not returned after %s", class->name->bytes,
                 class->module->name->bytes, text_duration(duration_ns).text);
  mutex_lock(&daemon->lock);
}

// While finalizers come and go it wakes once in a limit, and not once for each.
static void watch(Daemon *self, void *context) {
  FinalizerDaemon *daemon = context;
  int64_t deadline_ns = NO_DEADLINE;
  while (daemon_wait(self, deadline_ns)) {
    if (daemon->class && clock_now_ns() - daemon->start_ns >= daemon->limit_ns) {
      report_stuck(daemon, daemon->limit_ns);
    }
    daemon->is_watched = daemon->class && daemon->reported_start_ns != daemon->start_ns;
    deadline_ns = daemon->is_watched ? daemon->start_ns + daemon->limit_ns : NO_DEADLINE;
  }
}

void finalizer_daemon_init(FinalizerDaemon *daemon, Runtime *runtime) {
  *daemon = (FinalizerDaemon){
      .runtime = runtime,
      .finalizer = {"Finalizer", run_finalizers, daemon, &daemon->lock, .trace = runtime->trace},
      .watchdog = {"Watchdog", watch, daemon, &daemon->lock, .trace = runtime->trace},
      .limit_ns = LIMIT_NS,
  };
  mutex_init(&daemon->lock, LOCK_DAEMON);
  daemon_init(&daemon->finalizer);
  daemon_init(&daemon->watchdog);
}

void finalizer_daemon_destroy(FinalizerDaemon *daemon) {
  daemon_destroy(&daemon->watchdog);
  daemon_destroy(&daemon->finalizer);
  mutex_destroy(&daemon->lock);
}

bool finalizer_daemon_wake(FinalizerDaemon *daemon, Error *error) {
  SCOPED_LOCK(&daemon->lock);
  if (!daemon->has_work) daemon->has_work = daemon_wake(&daemon->finalizer, error);
  return daemon->has_work;
}

void finalizer_daemon_await(FinalizerDaemon *daemon, Thread *thread) {
  SCOPED_LOCK(&daemon->lock);
  Waiter waiter = {.thread = thread};
  if (daemon->has_work) wait_queue_add(&daemon->waiters, &waiter);
  while (waiter.queue) {
    if (waiter_park(&waiter, &daemon->lock, THREAD_WAITING, NO_DEADLINE)) continue;
    wait_queue_leave(&waiter);
    if (waiter_postpone_error(&waiter)) thread_request(thread, REQUEST_INTERRUPT);
  }
}

void finalizer_daemon_stop(FinalizerDaemon *daemon, int64_t patience_ns) {
  SCOPED_LOCK(&daemon->lock);
  Daemon *finalizer = &daemon->finalizer;
  daemon_request_stop(finalizer);
  // A finalizer that calls exit is itself the caller.
  bool is_caller = finalizer->is_started && pthread_equal(finalizer->handle, pthread_self());
  while (daemon->class && !is_caller) {
    int64_t deadline_ns = daemon->start_ns + patience_ns;
    if (!condition_wait_until(&finalizer->changed, &daemon->lock, deadline_ns)) break;
  }
  daemon->is_stranded = daemon->class != NULL;
  if (!daemon->is_stranded) {
    daemon_stop(finalizer);
  } else if (!is_caller) {
    report_stuck(daemon, patience_ns);
    pthread_detach(finalizer->handle);
  }
  daemon->has_work = false;
  wait_queue_wake_all(&daemon->waiters);
  daemon_stop(&daemon->watchdog);
}
