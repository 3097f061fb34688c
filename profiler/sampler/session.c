#include "profiler/sampler/session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/daemon.h"
#include "base/output_path.h"
#include "base/text.h"
#include "profiler/formats/profile_output.h"
#include "profiler/sampler/stack_walk.h"

#define LONGEST_BACKOFF_NS (NS_PER_SECOND * 24 * 60 * 60)

// No one interval suits both a script that allocates a megabyte and one that allocates a gigabyte a
// second, so it starts small and doubles. Each sample has its own weight, so sums stay unbiased.
enum {
  FIRST_ALLOCATION_INTERVAL = 4 << 10,
  LAST_ALLOCATION_INTERVAL = 512 << 10,
  SAMPLES_PER_DOUBLING = 1024,
};

struct Session {
  Sampler *sampler;
  SampleSink sink;
  uint64_t allocation_samples;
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
};

static void take_time(SampleSink *sink, const Sample *sample) {
  Session *session = sink->context;
  SCOPED_LOCK(&session->lock);
  Profile *batch = &session->batch;
  StackId stack = stack_walk(&batch->stacks, sample->thread, sample->activity);
  profile_add_samples(batch, stack, sample->thread->name, sample->count, sample->weight);
  profile_add_misses(batch, sample->misses);
}

static void take_allocation(SampleSink *sink, const Sample *sample) {
  Session *session = sink->context;
  if (++session->allocation_samples % SAMPLES_PER_DOUBLING == 0) {
    sink->period = MIN(2 * sink->period, LAST_ALLOCATION_INTERVAL);
  }
  SCOPED_LOCK(&session->lock);
  Profile *batch = &session->batch;
  StackId stack = stack_walk(&batch->stacks, sample->thread, sample->activity);
  double bytes = (double)sample->weight;
  profile_add_allocation(batch, stack, sample->thread->name, sample->class_name,
                         bytes / (double)sample->size, bytes);
  batch->period = sink->period;
}

static Profile swap_batch(Session *session) {
  SCOPED_LOCK(&session->lock);
  Profile full = session->batch;
  profile_init(&session->batch, full.kind, full.period, full.start_epoch_ns);
  session->batch.stacks.wants_source = full.stacks.wants_source;
  return full;
}

static void stop_sampling(Session *session) {
  if (session->is_sampling) sampler_remove_sink(session->sampler, &session->sink);
  session->is_sampling = false;
}

static bool begin_round(Session *session, Error *error) {
  session->round_start_ns = clock_now_ns();
  session->deadline_ns = clock_deadline_after(session->options.duration_ns);
  if (session->is_sampling) return true;
  return session->is_sampling = sampler_add_sink(session->sampler, &session->sink, error);
}

// Returns whether the round had any sample.
static bool end_round(Session *session, bool goes_on) {
  int64_t duration_ns = clock_now_ns() - session->round_start_ns;
  if (!goes_on) stop_sampling(session);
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
  int64_t period = is_allocation ? FIRST_ALLOCATION_INTERVAL : options->interval_ns;
  *session = (Session){
      .sampler = sampler,
      .sink = {options->kind, period, is_allocation ? take_allocation : take_time,
               .context = session},
      .daemon = {"profile rounds", run_rounds, .context = session},
      .options = *options,
      .deadline_ns = clock_deadline_after(options->delay_ns),
  };
  daemon_init(&session->daemon);
  mutex_init(&session->lock, LOCK_DIAGNOSTIC);
  profile_init(&session->total, options->kind, period, clock_epoch_ns());
  profile_init(&session->batch, options->kind, period, clock_epoch_ns());
  session->batch.stacks.wants_source = !options->path || text_ends_with(options->path, ".pb.gz");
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
  if (session->is_sampling) end_round(session, false);
}

bool session_save(Session *session, Error *error) {
  return !session->path || profile_output_save(&session->total, session->path, error);
}

const Profile *session_profile(const Session *session) { return &session->total; }

int64_t session_unseen_ns(const Session *session) { return session->sink.unseen_ns; }

const char *session_path(const Session *session) { return session->path; }

void session_free(Session *session) {
  if (!session) return;
  daemon_destroy(&session->daemon);
  stop_sampling(session);
  profile_free(&session->batch);
  profile_free(&session->total);
  mutex_destroy(&session->lock);
  free(session->path);
  free(session);
}
