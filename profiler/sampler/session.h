// A session makes one profile, in rounds, as ART's profiler does:
//
//   | delay | round | period | round | period * backoff | round | ...
//                   ^ write          ^ write                    ^ write
//
// Samples go into a *batch*. When a round ends, the session's own thread swaps in an empty batch,
// adds the full one to the total, and writes the total. So neither a slow disk nor another process
// that has locked the file holds up the script or the sampler, and a kill costs one round at most.
//
// Allocations gather in an Origins (origins.h) instead, of which each round writes a copy. Its live
// figures are as of the last collection, and in the end as of the last census.

#ifndef NESTBOX_PROFILER_SAMPLER_SESSION_H
#define NESTBOX_PROFILER_SAMPLER_SESSION_H

#include "profiler/sampler/sampler.h"

typedef struct {
  ProfileKind kind;
  const char *path;     // Copied. NULL to write nothing.
  int64_t interval_ns;  // Between samples of time.
  int64_t delay_ns;
  int64_t duration_ns;
  int64_t period_ns;
  double backoff;
  bool follows;  // Sampled allocations, to tell which are still live.
} SessionOptions;

typedef struct Session Session;

// With no delay, sampling has begun when this returns. The caller must not be runnable.
Session *session_start(Sampler *sampler, const SessionOptions *options, Error *error);

// Ends any wait at once, joins the session's thread, and adds the last batch to the total. Call it
// once; the caller must not be runnable.
void session_stop(Session *session);

// For a session that has stopped.
MUST_CHECK bool session_save(Session *session, Error *error);
const Profile *session_profile(const Session *session);
const char *session_path(const Session *session);
const SampleSink *session_sink(const Session *session);

// If the session has not been stopped, its last batch is dropped.
void session_free(Session *session);

#endif
