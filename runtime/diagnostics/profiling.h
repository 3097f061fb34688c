// The runtime's profiles, however they are asked for: by an option, the `debug` module or a
// command.
//
// There are four at most: one of time and one of allocations, which can be stopped and started
// again, and one of each for --report and heap dumps to draw on. Each is a session
// (profiler/sampler/session.h), and all of them share one sampler with the flight recorder.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_PROFILING_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_PROFILING_H

#include "profiler/sampler/sampler.h"
#include "runtime/kernel/runtime.h"

// A shutdown stage: finds out which sampled objects are live, for the outputs that tell.
bool profiling_wants_census(const Runtime *runtime);
void profiling_take_census(Runtime *runtime);

// The shutdown stage: writes the last batches, and joins the threads. No profile starts afterwards.
void profiling_stop(Runtime *runtime);

// Start and stop the time profile while the script runs. With no path, the table goes to standard
// error. The caller must not be runnable.
MUST_CHECK bool profiling_begin(Runtime *runtime, const char *path, Error *error);
MUST_CHECK bool profiling_end(Runtime *runtime, Error *error);

// The time profile of the whole run, or NULL without --report. It is valid from profiling_stop
// until the end of shutdown. Its methods have their source; see profile_read_kept_line.
const Profile *profiling_report_profile(Runtime *runtime);
// Likewise, its allocations.
const Profile *profiling_allocation_profile(Runtime *runtime);

Sampler *profiling_sampler(Runtime *runtime);

#endif
