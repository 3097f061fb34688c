// The runtime's own threads. None is started before it has work.
//
//   Heap task  runs the collections asked for from outside, and gives memory back when idle
//   Finalizer  runs foreign objects' finalizers, so that a slow one holds up no script
//   Watchdog   names a finalizer that has been running for ten seconds
//   Timeout    ends the script when --timeout has passed

#ifndef NESTBOX_RUNTIME_DAEMONS_DAEMONS_H
#define NESTBOX_RUNTIME_DAEMONS_DAEMONS_H

#include "runtime/kernel/runtime.h"

// Joins them all, but for one that is stuck in a finalizer, and the caller.
void daemons_stop(Runtime *runtime);
// Tells whether daemons_stop had to leave a finalizer running.
bool daemons_left_finalizer(const Runtime *runtime);

// The VM's `run_finalizers` hook. In a host they run on the calling thread, unless it has chosen
// the daemon.
void daemons_run_finalizers(Thread *thread, bool after_request);

MUST_CHECK bool daemons_use_finalizer_daemon(Runtime *runtime, Error *error);

// Has the heap task collect, and waits for that. The caller must not be runnable. `cause` is not
// copied. Once the daemons have been stopped, this does nothing.
void daemons_collect(Runtime *runtime, const char *cause);

// For tests, which cannot wait ten seconds. Call it before any finalizer has run.
void daemons_set_finalizer_limit(Runtime *runtime, int64_t limit_ns);

#endif
