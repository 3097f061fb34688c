#include "runtime/diagnostics/profiling.h"

#include <stdlib.h>

#include "base/console.h"
#include "profiler/formats/profile_output.h"
#include "profiler/sampler/session.h"
#include "runtime/kernel/subsystem.h"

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

// Each profile's file must have a name that picks a format.
static bool validate(const Options *options, Error *error) {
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

static bool start_time(Runtime *runtime, const Options *options, const char *path, int64_t delay_ns,
                       Error *error) {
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
         start_time(runtime, options, options->profile.path, options->profile_delay_ns, error);
}

static bool start(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling;
  mutex_init(&profiling->lock, LOCK_CONTROL);
  profiling->sampler = sampler_new(runtime->vm, builtin_modules());
  return profiling->sampler ? start_sessions(runtime, error) : error_out_of_memory(error);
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
  SCOPED_LOCK(&profiling->lock);
  profiling->has_stopped = true;
  Error error;
  if (profiling->report && !session_stop(profiling->report, &error)) {
    runtime_output_failed(runtime, &error);
  }
  finish_at_shutdown(runtime, &profiling->time);
  finish_at_shutdown(runtime, &profiling->allocation);
}

static bool destroy(Runtime *runtime) {
  Profiling *profiling = runtime->profiling;
  session_free(profiling->report);
  sampler_free(profiling->sampler);
  mutex_destroy(&profiling->lock);
  return true;
}

static bool begin(Runtime *runtime, const Options *options, const char *path, Error *error) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  if (profiling->has_stopped) return error_set(error, "the runtime is shutting down");
  if (profiling->time) return error_set(error, "a profile is already running");
  char *expanded = path ? options_expand_path(path) : NULL;
  if (path && !expanded) return error_out_of_memory(error);
  bool succeeded = start_time(runtime, options, expanded, 0, error);
  free(expanded);
  return succeeded;
}

bool profiling_begin(Runtime *runtime, const char *path, Error *error) {
  return begin(runtime, &runtime->options, path, error);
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

// Live control

static bool start_profile(const CommandCall *call, Error *error) {
  Options options = call->runtime->options;  // It borrows the texts, which no flag here replaces.
  for (int i = 0; i < call->argument_count; i++) {
    const char *argument = call->arguments[i];
    if (argument[0] == '-' && !options_parse(&options, argument, error)) return false;
  }
  if (!begin(call->runtime, &options, call->operand, error)) return false;
  if (call->operand) {
    command_reply_with_path(call, "Started a profile, to be written to ", "\n");
  } else {
    buffer_append_text(call->reply, "Started a profile, to be shown on the VM's standard error\n");
  }
  return true;
}

static bool stop_profile(const CommandCall *call, Error *error) {
  if (!profiling_end(call->runtime, error)) return false;
  buffer_append_text(call->reply, "Stopped the profile, and wrote it\n");
  return true;
}

static const Command COMMANDS[] = {
    {"Profile.start", start_profile, "Start sampling where time goes.",
     "FILE ends in .pb.gz, .folded or .prof. Without one, a table goes to the VM's\n"
     "standard error. The flags are the command line's, and hold for this profile.",
     TAKES_OPTIONAL_FILE,
     .flags = {"--profile-mode=MODE", "--profile-interval=TIME", "--profile-duration=TIME",
               "--profile-period=TIME", "--profile-backoff=FACTOR"}},
    {"Profile.stop", stop_profile, .summary = "Stop sampling, and write the profile."},
    {0},
};

const Subsystem profiling_subsystem = {
    .name = "profiler",
    .validate = validate,
    .size = sizeof(Profiling),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .destroy = destroy,
    .commands = COMMANDS,
};
