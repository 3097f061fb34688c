// A Daemon is a background thread that does one job whenever that is due, or when it is woken.
//
// It starts at its first wake, since most scripts never need it, and starting a thread takes a good
// part of the time in which a short script runs. It is not attached to any VM, so suspending all
// threads never waits for one. The stop flag and the wait share one lock, so a stop that comes just
// before the wait is not lost. In a forked child it is as if it had not started yet.

#ifndef NESTBOX_BASE_DAEMON_H
#define NESTBOX_BASE_DAEMON_H

#include "base/mutex.h"
#include "base/trace.h"

// Runs with no lock held, and may find that there is nothing to do yet. Returns when it is next
// due, or NO_DEADLINE.
typedef int64_t DaemonJob(void *context, int64_t now_ns);

typedef struct {
  const char *name;
  DaemonJob *job;
  void *context;
  Trace *trace;      // To be named in, or NULL.
  bool is_punctual;  // Its job is short, and worth little if it is late.
  // If set, each wait goes through this. A job that holds objects needs gc_run_idle here.
  void *(*run_wait)(void *(*wait)(void *), void *daemon);

  Mutex lock;  // Guards the rest.
  Condition changed;
  pthread_t handle;
  int64_t due_ns;
  uint32_t generation;  // In which it was started.
  bool is_started;
  bool is_woken;
  bool is_stopping;
} Daemon;

// Takes one with the members before `lock` filled in, and the rest zeroed.
void daemon_init(Daemon *daemon);
// Also stops it.
void daemon_destroy(Daemon *daemon);

// Has the job run soon, starting the thread if need be. Fails once the daemon has been stopped.
// Takes a lock of level LOCK_LEAF. `error` may be NULL.
bool daemon_wake(Daemon *daemon, Error *error);

// Tells whether the caller is the daemon's own thread.
bool daemon_is_current(Daemon *daemon);

// Lets a job in progress end, and joins the thread, unless that is the caller.
void daemon_stop(Daemon *daemon);
// Stops it without waiting for its job, after which it must never be destroyed.
void daemon_abandon(Daemon *daemon);

#endif
