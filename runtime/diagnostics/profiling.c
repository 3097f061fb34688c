#include "runtime/diagnostics/profiling.h"

#include <stdlib.h>

#include "base/console.h"
#include "profiler/formats/profile_output.h"
#include "profiler/sampler/session.h"
#include "runtime/kernel/builtin.h"

typedef struct Profiling {
  Sampler *sampler;

  Mutex lock;  // Guards the rest.
  Session *time;
  Session *allocation;
  Session *report;
  bool has_stopped;
} Profiling;

static ProfileKind time_kind(const Options *options) {
  return options->profiles_wall_time ? PROFILE_WALL : PROFILE_CPU;
}

bool profiling_validate(const Options *options, Error *error) {
  const char *time = options->profile.path, *allocation = options->alloc_profile.path;
  return (!time || profile_output_check_name(time, time_kind(options), error)) &&
         (!allocation || profile_output_check_name(allocation, PROFILE_ALLOCATION, error));
}

// Rounds that follow one another with no gap.
static SessionOptions unbroken_rounds(const Options *options, ProfileKind kind, const char *path) {
  return (SessionOptions){.kind = kind,
                          .path = path,
                          .interval_ns = options->profile_interval_ns,
                          .duration_ns = options->profile_duration_ns};
}

static bool start_time(Runtime *runtime, const char *path, int64_t delay_ns, Error *error) {
  const Options *options = &runtime->options;
  SessionOptions rounds = unbroken_rounds(options, time_kind(options), path);
  rounds.delay_ns = delay_ns;
  rounds.period_ns = options->profile_period_ns;
  rounds.backoff = options->profile_backoff;
  return (runtime->profiling->time = session_start(runtime->profiling->sampler, &rounds, error));
}

static bool start_sessions(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling;
  const Options *options = &runtime->options;
  if (options->alloc_profile.is_on) {
    SessionOptions rounds =
        unbroken_rounds(options, PROFILE_ALLOCATION, options->alloc_profile.path);
    if (!(profiling->allocation = session_start(profiling->sampler, &rounds, error))) return false;
  }
  if (options->report) {
    SessionOptions rounds = unbroken_rounds(options, PROFILE_CPU, NULL);
    if (!(profiling->report = session_start(profiling->sampler, &rounds, error))) return false;
  }
  return !options->profile.is_on ||
         start_time(runtime, options->profile.path, options->profile_delay_ns, error);
}

bool profiling_start(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling = calloc(1, sizeof *profiling);
  if (!profiling) return error_out_of_memory(error);
  mutex_init(&profiling->lock, LOCK_CONTROL);
  profiling->sampler = sampler_new(runtime->vm, BUILTIN_MODULES, error);
  return profiling->sampler && start_sessions(runtime, error);
}

static bool print_table(const Profile *profile, Error *error) {
  SCOPED_BUFFER(table);
  profile_append_table(profile, &(ProfileTableOptions){.read_line = profile_read_kept_line},
                       &table);
  if (table.failed) return error_set(error, "cannot print the profile: out of memory");
  int failure = console_write_error(table.bytes, table.length);
  return failure == 0 || error_set_errno(error, failure, "cannot print the profile");
}

static bool announce(const Session *session, Error *error) {
  const Profile *profile = session_profile(session);
  const char *path = session_path(session);
  if (!path) return print_table(profile, error);
  const char *what = profile->kind == PROFILE_ALLOCATION ? "an allocation profile" : "a profile";
  console_notice_wrote(profile->samples > 0 ? what : "a profile with no samples", path,
                       profile_output_viewer(path));
  return true;
}

static bool finish(Session **session, Error *error) {
  bool succeeded = session_stop(*session, error) && announce(*session, error);
  session_free(*session);
  *session = NULL;
  return succeeded;
}

// A runtime that failed to start has run nothing, and leaves an earlier run's file alone.
static void finish_at_shutdown(Runtime *runtime, Session **session) {
  Error error;
  if (!*session) return;
  if (!runtime->has_started) {
    session_free(*session);
    *session = NULL;
  } else if (!finish(session, &error)) {
    runtime_output_failed(runtime, &error);
  }
}

void profiling_stop(Runtime *runtime) {
  Profiling *profiling = runtime->profiling;
  if (!profiling) return;
  SCOPED_LOCK(&profiling->lock);
  if (profiling->has_stopped) return;
  profiling->has_stopped = true;
  Error error;
  if (profiling->report && !session_stop(profiling->report, &error)) {
    runtime_output_failed(runtime, &error);
  }
  finish_at_shutdown(runtime, &profiling->time);
  finish_at_shutdown(runtime, &profiling->allocation);
}

void profiling_delete(Runtime *runtime) {
  Profiling *profiling = runtime->profiling;
  if (!profiling) return;
  session_free(profiling->report);
  sampler_free(profiling->sampler);
  mutex_destroy(&profiling->lock);
  free(profiling);
  runtime->profiling = NULL;
}

void profiling_on_allocation(Thread *thread, const Class *class, size_t size, size_t weight_bytes) {
  sampler_on_allocation(profiling_sampler(runtime_of(thread)), thread, class, size, weight_bytes);
}

bool profiling_begin(Runtime *runtime, const char *path, Error *error) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  if (profiling->has_stopped) return error_set(error, "the runtime is shutting down");
  if (profiling->time) return error_set(error, "a profile is already running");
  char *expanded = path ? options_expand_path(path) : NULL;
  if (path && !expanded) return error_out_of_memory(error);
  bool succeeded = start_time(runtime, expanded, 0, error);
  free(expanded);
  return succeeded;
}

bool profiling_end(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  if (!profiling->time) return error_set(error, "no profile is running");
  return finish(&profiling->time, error);
}

const Profile *profiling_report_profile(Runtime *runtime) {
  const Profiling *profiling = runtime->profiling;
  return profiling && profiling->report ? session_profile(profiling->report) : NULL;
}

Sampler *profiling_sampler(Runtime *runtime) { return runtime->profiling->sampler; }
