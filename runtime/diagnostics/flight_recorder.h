// Flight recordings, and the events that go into them.
//
// The recorder (profiler/jfr/recorder.h) keeps the data, but has no thread and knows no VM. This
// gives it both. While a recording runs, it listens to the sampler, the collector and the thread
// list; a thread of its own ends chunks, writes files, and adds the events that come once a second.
// Until the first recording there is no listener and no thread.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_FLIGHT_RECORDER_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_FLIGHT_RECORDER_H

#include "runtime/kernel/runtime.h"

// After profiling_start, since it shares the sampler.
MUST_CHECK bool recording_start(Runtime *runtime, Error *error);

// The shutdown stage: writes the last chunk. No recording starts afterwards.
void recording_stop(Runtime *runtime, const char *reason);

void recording_delete(Runtime *runtime);

// Runs "start", "check", "dump" or "stop" on arguments such as "name=r1". The caller must not be
// runnable.
MUST_CHECK bool recording_command(Runtime *runtime, const char *verb, int argument_count,
                                  char *const *arguments, Buffer *reply, Error *error);

bool recording_is_running(const Runtime *runtime);

// These cost a load while nothing is being recorded. The caller holds no lock, and what they
// describe ends now. `thread` is the caller's. A wait of under a millisecond is left out.
void recording_monitor_contended(Thread *thread, const Object *monitor, uint32_t previous_owner_id,
                                 int64_t start_ns);
void recording_span(Thread *thread, const char *name, int64_t start_ns);
void recording_unfinished_span(Runtime *runtime, uint32_t thread_id, const char *name,
                               int64_t start_ns);
void recording_heap_dump(Runtime *runtime, const char *destination, uint64_t size,
                         int64_t start_ns);

#endif
