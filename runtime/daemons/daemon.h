// A Daemon is a background thread of the runtime's that starts when it first has work.
//
// Most scripts never need one, and starting a thread takes a good part of the time in which a short
// script runs. A daemon is not attached to the VM, so suspending all threads never waits for one.
// But the collector knows it, so it may hold objects, unlike the profiler's TimerThread.
//
//   while (daemon_wait(daemon, deadline_ns)) { ... look for work ... }
//
// Every function here but daemon_init is called with the daemon's lock held, and so is `run`, which
// releases it around anything slow.

#ifndef NESTBOX_RUNTIME_DAEMONS_DAEMON_H
#define NESTBOX_RUNTIME_DAEMONS_DAEMON_H

#include "base/mutex.h"
#include "base/trace.h"

typedef struct Daemon {
  const char *name;
  void (*run)(struct Daemon *daemon, void *context);
  void *context;
  Mutex *lock;  // Guards the rest. Daemons that work together share it.
  Condition changed;
  Trace *trace;
  pthread_t handle;
  bool is_started;
  bool is_woken;
  bool is_stopping;
} Daemon;

// Takes one with the members up to `lock`, and `trace`, filled in.
void daemon_init(Daemon *daemon);
void daemon_destroy(Daemon *daemon);

// Ends its current or next wait, starting it if need be. Fails once it has been told to stop.
MUST_CHECK bool daemon_wake(Daemon *daemon, Error *error);

// For the daemon itself. Returns false when it is to stop.
bool daemon_wait(Daemon *daemon, int64_t deadline_ns);

void daemon_request_stop(Daemon *daemon);
// Also joins it, releasing the lock meanwhile, unless it is the caller.
void daemon_stop(Daemon *daemon);

#endif
