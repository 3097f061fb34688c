// The feed turns what happens in a VM into a recorder's events.
//
// While it is open, it takes samples of CPU time and of allocation from the sampler, and listens to
// the collector and the thread list. Other events are passed in by those who see them happen.

#ifndef NESTBOX_PROFILER_JFR_FEED_H
#define NESTBOX_PROFILER_JFR_FEED_H

#include "profiler/jfr/recorder.h"
#include "profiler/sampler/sampler.h"

typedef struct Feed Feed;

// Runs when the recorder wants a tick, under any lock up to LOCK_DAEMON.
typedef void ChunkFullFn(void *context);

// Returns NULL if memory ran out.
Feed *feed_new(Recorder *recorder, Vm *vm, Sampler *sampler, ChunkFullFn *on_full, void *context);
// It must be closed.
void feed_free(Feed *feed);

// One caller at a time, which is not runnable. Each does nothing if that is how the feed is.
MUST_CHECK bool feed_open(Feed *feed, Error *error);
void feed_close(Feed *feed);

// Adds the CPU load since the last call or the opening, for the same caller.
void feed_cpu_load(Feed *feed);

// Any thread may call these, with no lock held. A `thread` is the caller's own. The events end now.
void feed_monitor_enter(Feed *feed, const Thread *thread, const Object *monitor,
                        uint32_t previous_owner_id, int64_t start_ns);
void feed_span(Feed *feed, const Thread *thread, const char *name, int64_t start_ns);
void feed_unfinished_span(Feed *feed, uint32_t thread_id, const char *name, int64_t start_ns);
void feed_heap_dump(Feed *feed, const char *destination, uint64_t size, int64_t start_ns);
void feed_reference_counts(Feed *feed, size_t globals, size_t weak_globals);
void feed_shutdown(Feed *feed, const char *reason);

#endif
