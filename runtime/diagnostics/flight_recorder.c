#include "runtime/diagnostics/flight_recorder.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "profiler/jfr/feed.h"
#include "profiler/timer_thread.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/references/references.h"

#define PERIODIC_EVENTS_NS NS_PER_SECOND

// Shorter waits come in such numbers that recording them would lengthen the others.
#define SHORTEST_RECORDED_WAIT_NS NS_PER_MS

typedef struct Recording {
  Runtime *runtime;
  Recorder *recorder;
  Feed *feed;
  TimerThread *timer;  // Set before the first recording starts.

  Mutex lock;  // Makes its holder the recorder's owner, and guards the rest.
  int64_t periodic_due_ns;
  bool has_stopped;
} Recording;

static void wake_timer(void *recording) { timer_thread_wake(((Recording *)recording)->timer); }

static void add_periodic_events(Recording *recording) {
  size_t globals = 0, weak_globals = 0;
  references_count(recording->runtime, &globals, &weak_globals);
  feed_reference_counts(recording->feed, globals, weak_globals);
  feed_cpu_load(recording->feed);
  recording->periodic_due_ns = clock_deadline_after(PERIODIC_EVENTS_NS);
}

// Follows every call that may have started the first recording, or stopped the last.
static void update_feed(Recording *recording) {
  Error error;
  if (!recorder_is_running(recording->recorder)) {
    feed_close(recording->feed);
    recording->periodic_due_ns = NO_DEADLINE;
  } else if (recording->periodic_due_ns == NO_DEADLINE) {
    if (!feed_open(recording->feed, &error)) runtime_output_failed(recording->runtime, &error);
    recording->periodic_due_ns = clock_deadline_after(PERIODIC_EVENTS_NS);
  }
}

// The clock is read under the lock, since the recorder's times must never go back. A failure here
// does not decide the exit status, since the file is tried again.
static int64_t keep_recording(void *context, UNUSED int64_t woken_ns) {
  Recording *recording = context;
  SCOPED_LOCK(&recording->lock);
  if (recording->has_stopped) return NO_DEADLINE;
  if (clock_now_ns() >= recording->periodic_due_ns) add_periodic_events(recording);
  Error error;
  if (!recorder_tick(recording->recorder, clock_now_ns(), &error)) {
    console_notice("%s", error.message);
  }
  update_feed(recording);
  int64_t deadline_ns = recorder_deadline(recording->recorder);
  return MIN(deadline_ns, recording->periodic_due_ns);
}

// Commands.

typedef struct {
  const char *verb;
  RecorderCommand command;
  bool (*run)(Recorder *recorder, const RecorderOptions *options, int64_t now_ns, Buffer *reply,
              Error *error);
} Command;

static const Command COMMANDS[] = {
    {"start", RECORDER_START, recorder_start},
    {"check", RECORDER_CHECK, recorder_check},
    {"dump", RECORDER_DUMP, recorder_dump},
    {"stop", RECORDER_STOP, recorder_stop},
};

static const Command *find_command(const char *verb) {
  for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
    if (strcmp(COMMANDS[i].verb, verb) == 0) return &COMMANDS[i];
  }
  return NULL;
}

static bool run_command(Recording *recording, const Command *command,
                        const RecorderOptions *options, Buffer *reply, Error *error) {
  SCOPED_LOCK(&recording->lock);
  if (recording->has_stopped) return error_set(error, "the runtime is shutting down");
  if (command->command == RECORDER_START && !recording->timer) {
    recording->timer = timer_thread_start("recorder", keep_recording, recording, error);
    if (!recording->timer) return false;
  }
  bool succeeded = command->run(recording->recorder, options, clock_now_ns(), reply, error);
  update_feed(recording);
  if (recording->timer) timer_thread_wake(recording->timer);
  return succeeded;
}

static bool parse_argument(RecorderOptions *options, const Command *command, const char *argument,
                           Error *error) {
  const char *equals = strchr(argument, '=');
  if (!equals) return error_set(error, "'%s' is not of the form key=value", argument);
  SCOPED_BUFFER(key);
  buffer_append(&key, argument, (size_t)(equals - argument));
  if (key.failed) return error_out_of_memory(error);
  return recorder_options_set(options, command->command, buffer_text(&key), equals + 1,
                              clock_epoch_ns(), error);
}

bool recording_command(Runtime *runtime, const char *verb, int argument_count,
                       char *const *arguments, Buffer *reply, Error *error) {
  const Command *command = find_command(verb);
  if (!command) return error_set(error, "the recorder has no command '%s'", verb);
  RecorderOptions options = {0};
  for (int i = 0; i < argument_count; i++) {
    if (!parse_argument(&options, command, arguments[i], error)) return false;
  }
  char *filename = options.filename ? options_expand_path(options.filename) : NULL;
  if (options.filename && !filename) return error_out_of_memory(error);
  options.filename = filename;
  bool succeeded = run_command(runtime->recording, command, &options, reply, error);
  free(filename);
  return succeeded;
}

// Start-up and shutdown.

bool recording_start(Runtime *runtime, Error *error) {
  Recording *recording = runtime->recording = malloc(sizeof *recording);
  if (!recording) return error_out_of_memory(error);
  *recording = (Recording){.runtime = runtime,
                           .recorder = recorder_new(clock_now_ns(), clock_epoch_ns()),
                           .periodic_due_ns = NO_DEADLINE};
  mutex_init(&recording->lock, LOCK_CONTROL);
  if (recording->recorder) {
    recording->feed = feed_new(recording->recorder, runtime->vm, profiling_sampler(runtime),
                               wake_timer, recording);
  }
  if (!recording->feed) return error_out_of_memory(error);
  if (!runtime->options.record) return true;
  SCOPED_BUFFER(reply);
  RecorderOptions options = {.filename = runtime->options.record};
  return run_command(recording, find_command("start"), &options, &reply, error);
}

// A runtime that failed to start has run nothing, and leaves an earlier run's file alone.
static void finish(Recording *recording, const char *reason) {
  SCOPED_LOCK(&recording->lock);
  if (recording->has_stopped) return;
  recording->has_stopped = true;
  if (recorder_is_running(recording->recorder)) {
    add_periodic_events(recording);
    feed_shutdown(recording->feed, reason);
  }
  feed_close(recording->feed);
  Error error;
  if (recording->runtime->has_started &&
      !recorder_finish(recording->recorder, clock_now_ns(), &error)) {
    runtime_output_failed(recording->runtime, &error);
  }
}

void recording_stop(Runtime *runtime, const char *reason) {
  Recording *recording = runtime->recording;
  if (!recording || !recording->feed) return;
  finish(recording, reason);
  timer_thread_stop(recording->timer);
}

void recording_delete(Runtime *runtime) {
  Recording *recording = runtime->recording;
  if (!recording) return;
  timer_thread_free(recording->timer);
  feed_free(recording->feed);
  recorder_free(recording->recorder);
  mutex_destroy(&recording->lock);
  free(recording);
  runtime->recording = NULL;
}

// Events.

// Returns NULL if nothing is being recorded.
static Feed *running_feed(const Runtime *runtime) {
  const Recording *recording = runtime->recording;
  return recording && recorder_is_running(recording->recorder) ? recording->feed : NULL;
}

bool recording_is_running(const Runtime *runtime) { return running_feed(runtime) != NULL; }

void recording_monitor_contended(Thread *thread, const Object *monitor, uint32_t previous_owner_id,
                                 int64_t start_ns) {
  Feed *feed = running_feed(runtime_of(thread));
  if (!feed || clock_now_ns() - start_ns < SHORTEST_RECORDED_WAIT_NS) return;
  feed_monitor_enter(feed, thread, monitor, previous_owner_id, start_ns);
}

void recording_span(Thread *thread, const char *name, int64_t start_ns) {
  Feed *feed = running_feed(runtime_of(thread));
  if (feed) feed_span(feed, thread, name, start_ns);
}

void recording_unfinished_span(Runtime *runtime, uint32_t thread_id, const char *name,
                               int64_t start_ns) {
  Feed *feed = running_feed(runtime);
  if (feed) feed_unfinished_span(feed, thread_id, name, start_ns);
}

void recording_heap_dump(Runtime *runtime, const char *destination, uint64_t size,
                         int64_t start_ns) {
  Feed *feed = running_feed(runtime);
  if (feed) feed_heap_dump(feed, destination, size, start_ns);
}
