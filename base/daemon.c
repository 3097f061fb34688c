#include "base/daemon.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/os_thread.h"

void daemon_init(Daemon *daemon) {
  mutex_init(&daemon->lock, LOCK_LEAF);
  condition_init(&daemon->changed);
}

void daemon_destroy(Daemon *daemon) {
  daemon_stop(daemon);
  condition_destroy(&daemon->changed);
  mutex_destroy(&daemon->lock);
}

static bool has_thread(const Daemon *daemon) {
  return daemon->is_started && daemon->generation == fork_generation;
}

// Returns NULL if the thread is to end.
static void *await_work(void *context) {
  Daemon *daemon = context;
  SCOPED_LOCK(&daemon->lock);
  while (!daemon->is_woken && !daemon->is_stopping) {
    if (!condition_wait_until(&daemon->changed, &daemon->lock, daemon->due_ns)) break;
  }
  daemon->is_woken = false;
  return daemon->is_stopping ? NULL : daemon;
}

static void *run(void *context) {
  Daemon *daemon = context;
  trace_name_thread(daemon->trace, daemon->name);
  if (daemon->is_punctual) os_thread_ask_for_prompt_wakes();
  uint32_t generation = fork_generation;
  while (daemon->run_wait ? daemon->run_wait(await_work, daemon) : await_work(daemon)) {
    daemon->due_ns = daemon->job(daemon->context, clock_now_ns());
    if (generation != fork_generation) break;  // The job has forked, and this is the child.
  }
  return NULL;
}

bool daemon_wake(Daemon *daemon, Error *error) {
  Error ignored;
  if (!error) error = &ignored;
  SCOPED_LOCK(&daemon->lock);
  if (daemon->is_stopping) return error_set(error, "the runtime is shutting down");
  if (!has_thread(daemon)) {
    daemon->generation = fork_generation;
    daemon->is_started = os_thread_start(&daemon->handle, daemon->name, run, daemon, error);
  }
  daemon->is_woken = true;
  condition_broadcast(&daemon->changed);
  return daemon->is_started;
}

bool daemon_is_current(Daemon *daemon) {
  SCOPED_LOCK(&daemon->lock);
  return has_thread(daemon) && pthread_equal(daemon->handle, pthread_self());
}

// Returns true if the thread is the caller's to join or detach.
static bool request_stop(Daemon *daemon) {
  SCOPED_LOCK(&daemon->lock);
  bool is_first = !daemon->is_stopping;
  daemon->is_stopping = true;
  condition_broadcast(&daemon->changed);
  return is_first && has_thread(daemon) && !pthread_equal(daemon->handle, pthread_self());
}

void daemon_stop(Daemon *daemon) {
  if (!request_stop(daemon)) return;
  // It may have kept to a core that a real-time thread has since taken.
  if (daemon->is_punctual) os_thread_lend_cores(daemon->handle);
  pthread_join(daemon->handle, NULL);
}

void daemon_abandon(Daemon *daemon) {
  if (request_stop(daemon)) pthread_detach(daemon->handle);
}
