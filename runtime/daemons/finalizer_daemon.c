#include "runtime/daemons/finalizer_daemon.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/text.h"

static const int64_t LIMIT_NS = 10 * NS_PER_SECOND;

// Returns false if shutdown has gone on meanwhile, after which the runtime must not be touched.
static bool finalize(FinalizerDaemon *daemon, Foreign *dead) {
  daemon->class = dead->header.class;
  daemon->start_ns = clock_now_ns();
  if (!daemon->is_watched) daemon->is_watched = daemon_wake(&daemon->watchdog, NULL);
  mutex_unlock(&daemon->lock);
  dead->header.class->finalize(dead->payload);
  mutex_lock(&daemon->lock);
  daemon->class = NULL;
  if (daemon->is_stopping) condition_broadcast(&daemon->returned);
  return !daemon->is_stranded;
}

// Those that are still due when it stops are left to shutdown's own stage.
static int64_t run_finalizers(void *context, int64_t start_ns) {
  FinalizerDaemon *daemon = context;
  SCOPED_LOCK(&daemon->lock);
  Foreign *dead;
  while (!daemon->is_stopping && (dead = gc_finalizers_take(&daemon->runtime->vm->finalizers))) {
    if (!finalize(daemon, dead)) return NO_DEADLINE;
    gc_finalizers_release(&daemon->runtime->vm->finalizers, dead);
  }
  trace_add(daemon->finalizer.trace, (TraceEvent){.kind = TRACE_COMPLETE,
                                                  .name = "Finalizers",
                                                  .time_ns = start_ns,
                                                  .duration_ns = clock_now_ns() - start_ns});
  daemon->has_work = false;
  wait_queue_wake_all(&daemon->waiters);
  return NO_DEADLINE;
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
static int64_t watch(void *context, int64_t now_ns) {
  FinalizerDaemon *daemon = context;
  SCOPED_LOCK(&daemon->lock);
  if (daemon->class && now_ns - daemon->start_ns >= daemon->limit_ns)
    report_stuck(daemon, daemon->limit_ns);
  daemon->is_watched = daemon->class && daemon->reported_start_ns != daemon->start_ns;
  return daemon->is_watched ? daemon->start_ns + daemon->limit_ns : NO_DEADLINE;
}

void finalizer_daemon_init(FinalizerDaemon *daemon, Runtime *runtime) {
  *daemon = (FinalizerDaemon){
      .runtime = runtime,
      .finalizer = {"Finalizer", run_finalizers, daemon, runtime->trace, .run_wait = gc_run_idle},
      .watchdog = {"Watchdog", watch, daemon, runtime->trace, .run_wait = gc_run_idle},
      .limit_ns = LIMIT_NS,
  };
  mutex_init(&daemon->lock, LOCK_DAEMON);
  condition_init(&daemon->returned);
  daemon_init(&daemon->finalizer);
  daemon_init(&daemon->watchdog);
}

void finalizer_daemon_destroy(FinalizerDaemon *daemon) {
  daemon_destroy(&daemon->watchdog);
  daemon_destroy(&daemon->finalizer);
  condition_destroy(&daemon->returned);
  mutex_destroy(&daemon->lock);
}

bool finalizer_daemon_wake(FinalizerDaemon *daemon, Error *error) {
  SCOPED_LOCK(&daemon->lock);
  if (daemon->is_stopping) return error_set(error, "the runtime is shutting down");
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
  bool is_caller = daemon_is_current(&daemon->finalizer);  // A finalizer has called exit.
  mutex_lock(&daemon->lock);
  daemon->is_stopping = true;
  while (daemon->class && !is_caller) {
    if (!condition_wait_until(&daemon->returned, &daemon->lock, daemon->start_ns + patience_ns))
      break;
  }
  daemon->is_stranded = daemon->class != NULL;
  if (daemon->is_stranded && !is_caller) report_stuck(daemon, patience_ns);
  daemon->has_work = false;
  wait_queue_wake_all(&daemon->waiters);
  mutex_unlock(&daemon->lock);
  (daemon->is_stranded ? daemon_abandon : daemon_stop)(&daemon->finalizer);
  daemon_stop(&daemon->watchdog);
}
