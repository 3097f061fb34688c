#include "runtime/diagnostics/profiling.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/output_file.h"
#include "profiler/formats/profile_output.h"
#include "profiler/sampler/origins.h"
#include "profiler/sampler/session.h"
#include "runtime/diagnostics/flight_recorder.h"
#include "runtime/io/scheduler.h"
#include "runtime/kernel/subsystem.h"

typedef struct Profiling {
  Sampler *sampler;

  Mutex lock;  // Guards the rest.
  Session *time;
  Session *allocation;
  Session *report;
  Session *unasked;  // Of allocations, for dumps and the report when no profile of them is wanted.
  bool is_allocation_commanded;  // Live control started it, and so may stop it.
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
                          .duration_ns = options->profile_duration_ns,
                          .follows = options->heap_origins != ORIGINS_OFF};
}

static bool start_in_rounds(Profiling *profiling, const Options *options, ProfileKind kind,
                            const char *path, Error *error) {
  SessionOptions rounds = unbroken_rounds(options, kind, path);
  rounds.delay_ns = options->profile_delay_ns;
  rounds.period_ns = options->profile_period_ns;
  rounds.backoff = options->profile_backoff;
  Session **session = kind == PROFILE_ALLOCATION ? &profiling->allocation : &profiling->time;
  if (profiling->has_stopped) return error_set(error, "the runtime is shutting down");
  if (*session) return error_set(error, "a profile is already running");
  return (*session = session_start(profiling->sampler, &rounds, error));
}

static bool start_sessions(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling;
  const Options *options = &runtime->options;
  if (options->alloc_profile.is_on) {
    SessionOptions rounds =
        unbroken_rounds(options, PROFILE_ALLOCATION, options->alloc_profile.path);
    if (!(profiling->allocation = session_start(profiling->sampler, &rounds, error))) return false;
  } else if (options->report || options->heap_origins == ORIGINS_ON ||
             options->heap_dump_at == DUMP_AT_PEAK) {
    SessionOptions rounds = unbroken_rounds(options, PROFILE_ALLOCATION, NULL);
    if (!(profiling->unasked = session_start(profiling->sampler, &rounds, error))) return false;
  }
  if (options->report) {
    SessionOptions rounds = unbroken_rounds(options, time_kind(options), NULL);
    if (!(profiling->report = session_start(profiling->sampler, &rounds, error))) return false;
  }
  return !options->profile.is_on ||
         start_in_rounds(profiling, options, time_kind(options), options->profile.path, error);
}

static Fiber *waiting_fiber_at(const Thread *thread, size_t index) {
  return scheduler_waiter_at(thread, index).fiber;
}

static bool start(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling;
  mutex_init(&profiling->lock, LOCK_CONTROL);
  SampledScheduler scheduler = {scheduler_count_waiters, waiting_fiber_at, scheduler_is_idle};
  profiling->sampler = sampler_new(runtime->vm, builtin_modules(), scheduler);
  return profiling->sampler ? start_sessions(runtime, error) : error_out_of_memory(error);
}

// Finishing

// A profile that has missed much of the time may have missed whole methods.
static void warn_of_unseen_time(const Session *session, Buffer *warning) {
  enum { TOLERATED_PERIODS = 20, TOLERATED_PERCENT = 10 };
  const Profile *profile = session_profile(session);
  int64_t unseen_ns = session_sink(session)->unseen_ns, used_ns = unseen_ns;
  for (size_t i = 0; i < profile->rows.count; i++)
    used_ns += (int64_t)profile->rows.items[i].weight;
  if (unseen_ns / TOLERATED_PERIODS < MIN(profile->period, NS_PER_MS)) return;
  if (unseen_ns < used_ns / 100 * TOLERATED_PERCENT) return;
  buffer_printf(warning,
                "the profile is missing %s of the %s of CPU time that scripts used, since no "
                "sample fell in it; try a shorter --profile-interval",
                text_duration(unseen_ns).text, text_duration(used_ns).text);
}

// See sampler.h for why the core matters.
static void warn_of_distant_samples(const Session *session, Buffer *warning) {
  enum { TOLERATED_SAMPLES = 100, TOLERATED_PERCENT = 30 };
  uint64_t distant = session_sink(session)->distant_samples;
  uint64_t percent = 100 * distant / MAX(session_profile(session)->samples, 1);
  if (distant <= TOLERATED_SAMPLES || percent <= TOLERATED_PERCENT) return;
  buffer_printf(warning,
                "%d%% of the samples were taken from another core, and may name a line or an "
                "inlined method that ran just afterwards; try taskset -c 0",
                (int)MIN(percent, 100));
}

static void warn_of_doubts(const Session *session, Buffer *reply) {
  void (*const checks[])(const Session *, Buffer *) = {warn_of_unseen_time,
                                                       warn_of_distant_samples};
  for (size_t i = 0; i < COUNT_OF(checks); i++) {
    SCOPED_BUFFER(warning);
    checks[i](session, &warning);
    if (warning.length == 0) continue;
    console_notice("%s", buffer_text(&warning));
    if (reply) buffer_printf(reply, "Warning: %s\n", buffer_text(&warning));
  }
}

static void append_table(const Session *session, Buffer *out) {
  ProfileTableOptions options = {.read_line = profile_read_kept_line};
  profile_append_table(session_profile(session), &options, out);
}

static bool print_table(const Session *session, Error *error) {
  SCOPED_BUFFER(table);
  append_table(session, &table);
  if (table.failed) return error_set(error, "cannot print the profile: out of memory");
  int failure = console_write_error(table.bytes, table.length);
  return failure == 0 || error_set_errno(error, failure, "cannot print the profile");
}

// The file is written even with no samples, or an earlier run's would pass for this one's.
static bool publish_profile(Session *session, Error *error) {
  const Profile *profile = session_profile(session);
  const char *path = session_path(session);
  if (!path) return print_table(session, error);
  if (!session_save(session, error)) return false;
  const char *what = profile->kind == PROFILE_ALLOCATION ? "an allocation profile" : "a profile";
  console_notice_wrote(profile->samples > 0 ? what : "a profile with no samples", path,
                       profile_output_viewer(path));
  return true;
}

// `reply` may be NULL.
static bool finish(Session **session, Buffer *reply, Error *error) {
  session_stop(*session);
  bool succeeded = publish_profile(*session, error);
  if (reply) append_table(*session, reply);
  warn_of_doubts(*session, reply);
  session_free(*session);
  *session = NULL;
  return succeeded;
}

// A .prof file adds up the samples of many runs, and stays.
static void remove_profile(const char *path) {
  if (path && !text_ends_with(path, ".prof") && !output_path_is_stream(path)) unlink(path);
}

// Of the hundreds of VMs that a process may make, most run too briefly to be sampled, and those
// leave nothing. The first cannot know that others will follow, so its empty file is removed later.
static bool is_worth_publishing(const Runtime *runtime, const Session *session) {
  static char *first_empty_paths[2];
  const Profile *profile = session_profile(session);
  const char *path = session_path(session);
  char **first_empty_path = &first_empty_paths[profile->kind == PROFILE_ALLOCATION];
  bool is_empty = profile->rows.count == 0;
  if (runtime->options.vm_number == 0 || !runtime->is_embedded) return true;
  if (options_vm_count() == 1) {
    if (is_empty && path) STORE_RELEASE(*first_empty_path, strdup(path));
    return true;
  }
  char *earlier = __atomic_exchange_n(first_empty_path, NULL, __ATOMIC_ACQUIRE);
  remove_profile(earlier);
  free(earlier);
  if (is_empty) remove_profile(path);
  return !is_empty;
}

// A runtime that failed to start has run nothing, and leaves an earlier run's file alone.
static void finish_at_shutdown(Runtime *runtime, Session **session) {
  if (!*session) return;
  if (runtime->has_started) {
    session_stop(*session);
    Error error;
    if (is_worth_publishing(runtime, *session) && !publish_profile(*session, &error)) {
      runtime_output_failed(runtime, &error);
    }
    warn_of_doubts(*session, NULL);
  }
  if (session == &runtime->profiling->allocation && runtime->report &&
      !runtime->profiling->unasked) {
    runtime->profiling->unasked = *session;
  } else {
    session_free(*session);
  }
  *session = NULL;
}

// A folded file has no place for what is live.
static bool shows_live(const Runtime *runtime, const Session *session) {
  if (!session || runtime->options.heap_origins == ORIGINS_OFF) return false;
  return !session_path(session) || text_ends_with(session_path(session), ".pb.gz");
}

bool profiling_wants_census(const Runtime *runtime) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  if (!runtime->has_started || runtime->options.heap_origins == ORIGINS_OFF) return false;
  return runtime->report || shows_live(runtime, profiling->allocation) ||
         flight_recorder_is_running(runtime);
}

void profiling_take_census(Runtime *runtime) {
  origins_take_census(runtime->profiling->sampler, runtime->vm,
                      thread_list_find_current(runtime->vm->threads));
}

void profiling_stop(Runtime *runtime) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  profiling->has_stopped = true;
  if (profiling->unasked) session_stop(profiling->unasked);
  if (profiling->report) session_stop(profiling->report);
  if (profiling->report && !profiling->time) warn_of_doubts(profiling->report, NULL);
  finish_at_shutdown(runtime, &profiling->time);
  finish_at_shutdown(runtime, &profiling->allocation);
}

static bool destroy(Runtime *runtime) {
  Profiling *profiling = runtime->profiling;
  session_free(profiling->report);
  session_free(profiling->unasked);
  sampler_free(profiling->sampler);
  mutex_destroy(&profiling->lock);
  return true;
}

// The delay is for the profile that the runtime starts with. The copy owns nothing.
static Options options_for_later(const Runtime *runtime) {
  Options options = runtime->options;
  options.profile_delay_ns = 0;
  return options;
}

bool profiling_begin(Runtime *runtime, const char *path, Error *error) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  Options options = options_for_later(runtime);
  char *expanded = path ? options_expand_path(path) : NULL;
  if (path && !expanded) return error_out_of_memory(error);
  bool succeeded = start_in_rounds(profiling, &options, time_kind(&options), expanded, error);
  free(expanded);
  return succeeded;
}

bool profiling_end(Runtime *runtime, Error *error) {
  Profiling *profiling = runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  if (!profiling->time) return error_set(error, "no profile is running");
  return finish(&profiling->time, NULL, error);
}

const Profile *profiling_report_profile(Runtime *runtime) {
  const Profiling *profiling = runtime->profiling;
  return profiling && profiling->report ? session_profile(profiling->report) : NULL;
}

const Profile *profiling_allocation_profile(Runtime *runtime) {
  const Profiling *profiling = runtime->profiling;
  return profiling && profiling->unasked ? session_profile(profiling->unasked) : NULL;
}

Sampler *profiling_sampler(Runtime *runtime) { return runtime->profiling->sampler; }

// Live control

static bool take_flags(const CommandCall *call, bool is_allocation, Options *options,
                       Error *error) {
  if (is_allocation &&
      (command_argument(call, "--profile-mode") || command_argument(call, "--profile-interval"))) {
    return error_set(error, "an allocation profile has no mode and no interval");
  }
  for (int i = 0; i < call->argument_count; i++) {
    const char *argument = call->arguments[i];
    if (text_starts_with(argument, "--profile-") && !options_parse(options, argument, error)) {
      return false;
    }
  }
  return true;
}

static bool start_profile(const CommandCall *call, Error *error) {
  Profiling *profiling = call->runtime->profiling;
  Options options = options_for_later(call->runtime);
  bool is_allocation = command_switch(call, "--alloc-profile");
  if (!take_flags(call, is_allocation, &options, error)) return false;
  ProfileKind kind = is_allocation ? PROFILE_ALLOCATION : time_kind(&options);
  SCOPED_LOCK(&profiling->lock);
  if (!start_in_rounds(profiling, &options, kind, call->operand, error)) return false;
  profiling->is_allocation_commanded |= is_allocation;
  if (call->operand) {
    command_reply_with_path(call, "Started a profile, to be written to ", "\n");
  } else {
    buffer_append_text(call->reply, "Started a profile, to be shown by Profile.stop\n");
  }
  return true;
}

static bool stop_profile(const CommandCall *call, Error *error) {
  Profiling *profiling = call->runtime->profiling;
  SCOPED_LOCK(&profiling->lock);
  bool stops_allocation = profiling->allocation && profiling->is_allocation_commanded;
  if (!profiling->time && !stops_allocation) return error_set(error, "no profile is running");
  if (stops_allocation && shows_live(call->runtime, profiling->allocation)) {
    origins_take_census(profiling->sampler, call->runtime->vm, NULL);
  }
  buffer_append_text(call->reply, "Stopped the profile, and wrote it\n");
  bool succeeded = true;
  Session **sessions[] = {&profiling->time, &profiling->allocation};
  for (size_t i = 0; i < (stops_allocation ? 2 : 1); i++) {
    if (!*sessions[i]) continue;
    buffer_append_byte(call->reply, '\n');
    succeeded &= finish(sessions[i], call->reply, error);
  }
  return succeeded;
}

static const Command COMMANDS[] = {
    {"Profile.start", start_profile, "Start sampling where time or memory goes.",
     "FILE ends in .pb.gz, .folded or .prof. The flags are the command line's, and hold\n"
     "for this profile. One of time and one of allocations can run together.",
     TAKES_OPTIONAL_FILE,
     .flags = {"--profile-mode=MODE", "--profile-interval=TIME", "--profile-duration=TIME",
               "--profile-period=TIME", "--profile-backoff=FACTOR", "--profile-delay=TIME",
               "--alloc-profile"}},
    {"Profile.stop", stop_profile, "Stop sampling, write the profile, and show its table.",
     .details = "Stops the profile of time, and one of allocations that Profile.start began."},
    {0},
};

const Subsystem profiling_subsystem = {
    .name = "profiler",
    .validate = validate,
    .size = sizeof(Profiling),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .destroy = destroy,
    .outlasts_threads = true,
    .commands = COMMANDS,
};
