// The finalizer daemon, and the watchdog that names a finalizer which does not return.
//
// ART's watchdog ends the process. Ours only reports, since the script may be doing fine. Nor can
// such a finalizer hold up shutdown for ever: its thread is left behind.

#ifndef NESTBOX_RUNTIME_DAEMONS_FINALIZER_DAEMON_H
#define NESTBOX_RUNTIME_DAEMONS_FINALIZER_DAEMON_H

#include "base/daemon.h"
#include "runtime/kernel/runtime.h"
#include "runtime/kernel/wait_queue.h"

typedef struct {
  Runtime *runtime;
  Daemon finalizer;
  Daemon watchdog;

  Mutex lock;          // Guards the rest.
  Condition returned;  // A finalizer has, while shutdown waits.
  int64_t limit_ns;
  bool is_stopping;
  bool has_work;       // It has been woken, and has not yet found that nothing is due.
  WaitQueue waiters;   // Threads that wait for that.
  const Class *class;  // Of the object whose finalizer is running, or NULL.
  int64_t start_ns;    // Of that call.
  int64_t reported_start_ns;
  bool is_watched;   // The watchdog has a deadline set, and needs no waking.
  bool is_stranded;  // Shutdown has gone on without it, so this must never be freed.
} FinalizerDaemon;

void finalizer_daemon_init(FinalizerDaemon *daemon, Runtime *runtime);
void finalizer_daemon_destroy(FinalizerDaemon *daemon);

// Has it run the finalizers that are due. Fails if it cannot be started, or has been stopped.
MUST_CHECK bool finalizer_daemon_wake(FinalizerDaemon *daemon, Error *error);
// Waits until it has. An interrupt or a stop ends the wait, and is left pending.
void finalizer_daemon_await(FinalizerDaemon *daemon, Thread *thread);

// Lets a finalizer that is running go on until it has taken `patience_ns` in all.
void finalizer_daemon_stop(FinalizerDaemon *daemon, int64_t patience_ns);

#endif
