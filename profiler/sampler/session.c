#include "profiler/sampler/session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/daemon.h"
#include "base/output_path.h"
#include "base/text.h"
#include "profiler/formats/profile_output.h"
#include "profiler/sampler/origins.h"
#include "profiler/sampler/stack_walk.h"

#define LONGEST_BACKOFF_NS (NS_PER_SECOND * 24 * 60 * 60)

struct Session {
  Sampler *sampler;
  SampleSink *sink;  // One of the next two.
  SampleSink time_sink;
  Origins origins;
  Daemon daemon;

  Mutex lock;  // Guards the batch.
  Profile batch;

  // The rest belongs to the daemon while that runs.
  SessionOptions options;  // `period_ns` grows.
  char *path;
  Profile total;
  bool is_sampling;
  int64_t round_start_ns;
  int64_t deadline_ns;  // Of the round, or of the wait.
  bool is_failing;
  bool has_stopped;
};

static void take_time(SampleSink *sink, const Sample *sample) {
  Session *session = sink->context;
  SCOPED_LOCK(&session->lock);
  Profile *batch = &session->batch;
  StackId stack = stack_walk(&batch->stacks, sample->thread, sample->activity);
  ProfileRow *row =
      profile_add_samples(batch, stack, sample->thread->name, sample->count, sample->weight);
  if (row && sample->activity.is_compiled) row->compiled_weight += (double)MAX(sample->weight, 0);
  profile_add_misses(batch, sample->misses);
}

static Profile swap_batch(Session *session) {
  SCOPED_LOCK(&session->lock);
  Profile full = session->batch;
  profile_init(&session->batch, full.kind, full.period, full.start_epoch_ns);
  session->batch.stacks.wants_source = full.stacks.wants_source;
  return full;
}

static void stop_sampling(Session *session) {
  if (session->is_sampling) sampler_remove_sink(session->sampler, session->sink);
  session->is_sampling = false;
}

static bool begin_round(Session *session, Error *error) {
  session->round_start_ns = clock_now_ns();
  session->deadline_ns = clock_deadline_after(session->options.duration_ns);
  if (session->is_sampling) return true;
  return session->is_sampling = sampler_add_sink(session->sampler, session->sink, error);
}

static bool is_for_allocations(const Session *session) {
  return session->options.kind == PROFILE_ALLOCATION;
}

// Old samples die, so the total is made afresh. The last round takes the profile itself.
static bool end_allocation_round(Session *session, int64_t duration_ns, bool is_last) {
  Profile *all = &session->origins.profile, *total = &session->total;
  profile_free(total);
  SCOPED_LOCK(sampler_lock(session->sampler));
  profile_end_round(all, duration_ns);
  if (is_last) {
    *total = *all;
    *all = (Profile){0};
  } else if (session->path) {
    origins_add_up(&session->origins);
    profile_init(total, all->kind, all->period, all->start_epoch_ns);
    profile_add_all(total, all);
    total->rounds = all->rounds;
    total->duration_ns = all->duration_ns;
  }
  return total->rows.count > 0;
}

// Returns whether the round had any sample.
static bool end_round(Session *session, bool goes_on) {
  int64_t duration_ns = clock_now_ns() - session->round_start_ns;
  if (!goes_on) stop_sampling(session);
  if (is_for_allocations(session)) {
    return end_allocation_round(session, duration_ns, session->has_stopped);
  }
  Profile batch = swap_batch(session);
  bool has_samples = batch.rows.count > 0;
  profile_add_all(&session->total, &batch);
  profile_end_round(&session->total, duration_ns);
  session->total.period = batch.period;
  profile_free(&batch);
  return has_samples;
}

static void begin_wait(Session *session) {
  SessionOptions *options = &session->options;
  session->deadline_ns = clock_deadline_after(options->period_ns);
  double longer_ns = (double)options->period_ns * options->backoff;
  if (longer_ns <= (double)LONGEST_BACKOFF_NS) options->period_ns = (int64_t)longer_ns;
}

// A later round makes up for a failure, so a file that keeps failing is reported once.
static void save_round(Session *session) {
  Error error;
  bool was_failing = session->is_failing;
  session->is_failing = !profile_output_save(&session->total, session->path, &error);
  if (session->is_failing && !was_failing) console_notice("%s", error.message);
}

static int64_t run_rounds(void *context, int64_t now_ns) {
  Session *session = context;
  if (now_ns < session->deadline_ns) return session->deadline_ns;
  bool has_gaps = session->options.period_ns > 0;
  bool was_sampling = session->is_sampling;
  bool has_samples = was_sampling && end_round(session, !has_gaps);
  Error error;
  if (was_sampling && has_gaps) {
    begin_wait(session);
  } else if (!begin_round(session, &error)) {
    console_notice("skipped a round of the profile: %s", error.message);
  }
  if (session->path && (has_samples || session->is_failing)) save_round(session);
  return session->deadline_ns;
}

static Session *session_new(Sampler *sampler, const SessionOptions *options) {
  Session *session = malloc(sizeof *session);
  if (!session) return NULL;
  bool is_allocation = options->kind == PROFILE_ALLOCATION;
  int64_t period = is_allocation ? ORIGINS_FINE_INTERVAL : options->interval_ns;
  *session = (Session){
      .sampler = sampler,
      .sink = is_allocation ? &session->origins.sink : &session->time_sink,
      .time_sink = {options->kind, period, take_time, .context = session},
      .daemon = {"profile rounds", run_rounds, .context = session},
      .options = *options,
      .deadline_ns = clock_deadline_after(options->delay_ns),
  };
  daemon_init(&session->daemon);
  mutex_init(&session->lock, LOCK_DIAGNOSTIC);
  profile_init(&session->total, options->kind, period, clock_epoch_ns());
  profile_init(&session->batch, options->kind, period, clock_epoch_ns());
  session->batch.stacks.wants_source = !options->path || text_ends_with(options->path, ".pb.gz");
  if (is_allocation) origins_init(&session->origins, period, options->follows);
  session->origins.profile.stacks.wants_source = session->batch.stacks.wants_source;
  if (!options->path || (session->path = output_path_fix(options->path))) return session;
  session_free(session);
  return NULL;
}

Session *session_start(Sampler *sampler, const SessionOptions *options, Error *error) {
  if (options->path && !profile_output_check(options->path, options->kind, error)) return NULL;
  Session *session = session_new(sampler, options);
  if (!session) {
    error_out_of_memory(error);
    return NULL;
  }
  bool has_begun = options->delay_ns > 0 || begin_round(session, error);
  if (has_begun && daemon_wake(&session->daemon, error)) return session;
  session_free(session);
  return NULL;
}

void session_stop(Session *session) {
  daemon_stop(&session->daemon);
  session->has_stopped = true;
  if (session->is_sampling) {
    end_round(session, false);
  } else if (session->origins.profile.rounds > 0) {
    session->origins.profile.rounds--;  // It stopped in a wait, which is no round.
    origins_add_up(&session->origins);
    end_allocation_round(session, 0, true);
  }
}

bool session_save(Session *session, Error *error) {
  return !session->path || profile_output_save(&session->total, session->path, error);
}

const Profile *session_profile(const Session *session) { return &session->total; }

const SampleSink *session_sink(const Session *session) { return session->sink; }

const char *session_path(const Session *session) { return session->path; }

void session_free(Session *session) {
  if (!session) return;
  daemon_destroy(&session->daemon);
  stop_sampling(session);
  if (is_for_allocations(session)) origins_destroy(&session->origins);
  profile_free(&session->batch);
  profile_free(&session->total);
  mutex_destroy(&session->lock);
  free(session->path);
  free(session);
}
