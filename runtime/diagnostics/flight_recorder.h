// Flight recordings, and the events that go into them.
//
// The recorder (profiler/jfr/recorder.h) keeps the data, but has no thread and knows no VM. This
// gives it both. While a recording runs, it listens to the sampler and the VM's events; a daemon
// ends chunks, writes files, and adds the events that come once a second.
// Until the first recording there is no thread.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_FLIGHT_RECORDER_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_FLIGHT_RECORDER_H

#include "runtime/kernel/runtime.h"

// The shutdown stage: writes the last chunk. No recording starts afterwards.
void flight_recorder_stop(Runtime *runtime);

// Runs "start", "check", "dump" or "stop" on arguments such as "name=r1". The caller must not be
// runnable.
MUST_CHECK bool flight_recorder_command(Runtime *runtime, const char *verb, int argument_count,
                                        char *const *arguments, Buffer *reply, Error *error);

// For the fault handler: returns once the recordings' files hold everything up to now, or at the
// deadline. `thread` is the caller's, or NULL.
void flight_recorder_save_after_crash(Runtime *runtime, const Thread *thread,
                                      const char *signal_name, int64_t deadline_ns);

bool flight_recorder_is_running(const Runtime *runtime);

#endif
