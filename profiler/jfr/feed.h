// The feed turns what happens in a VM into a recorder's events.
//
// While it is open, it takes samples of CPU time and of allocation from the sampler, and listens to
// the VM's events.

#ifndef NESTBOX_PROFILER_JFR_FEED_H
#define NESTBOX_PROFILER_JFR_FEED_H

#include "base/daemon.h"
#include "profiler/jfr/recorder.h"
#include "profiler/sampler/sampler.h"

typedef struct Feed Feed;

// `keeper` is woken when the recorder wants a tick. Unless it `follows` allocations, it has no old
// objects to tell of. Returns NULL if memory ran out.
Feed *feed_new(Recorder *recorder, Vm *vm, Sampler *sampler, Daemon *keeper, bool follows);
// It must be closed, and the VM's threads evicted.
void feed_free(Feed *feed);

// One caller at a time, which is not runnable. Each does nothing if that is how the feed is.
MUST_CHECK bool feed_open(Feed *feed, Error *error);
void feed_close(Feed *feed);

// For the same caller. The loads, of the processors and the network, are those since the last call
// or the opening.
void feed_load(Feed *feed);
void feed_processes(Feed *feed);
// Adds a jdk.OldObjectSample for each of some sampled objects that are known to be live.
void feed_old_objects(Feed *feed);
void feed_reference_counts(Feed *feed, size_t globals, size_t weak_globals);
void feed_shutdown(Feed *feed, const char *reason);
// Has the recordings written, ending with a jdk.Shutdown. `thread` has crashed, or is NULL.
void feed_crash(Feed *feed, const Thread *thread, const char *reason);

#endif
