#include "runtime/diagnostics/flight_recorder.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/output_path.h"
#include "profiler/jfr/feed.h"
#include "runtime/diagnostics/fault_handler.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/jit/jit_timeline.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/references/references.h"

#define PERIODIC_EVENTS_NS NS_PER_SECOND

typedef struct FlightRecorder {
  Runtime *runtime;
  Recorder *recorder;
  Feed *feed;
  Daemon daemon;
  Daemon rescuer;
  pid_t process;  // Not that of a child which is writing a heap dump.
  // A crashed thread takes the first, sets the other two, and waits for the rescuer to clear the
  // last.
  bool has_crashed;
  const Thread *crashed_thread;
  const char *crash;

  Mutex lock;  // Makes its holder the recorder's owner, and guards the rest.
  int64_t periodic_due_ns;
  bool has_listed_processes;
  bool has_daemon;
  bool has_stopped;
} FlightRecorder;

static void add_periodic_events(FlightRecorder *flight) {
  size_t globals = 0, weak_globals = 0;
  references_count(flight->runtime, &globals, &weak_globals);
  feed_reference_counts(flight->feed, globals, weak_globals);
  feed_load(flight->feed);
  flight->periodic_due_ns = clock_deadline_after(PERIODIC_EVENTS_NS);
}

// Follows every call that may have started the first recording, or stopped the last.
static void update_feed(FlightRecorder *flight) {
  Error error;
  if (!recorder_is_running(flight->recorder)) {
    feed_close(flight->feed);
    flight->periodic_due_ns = NO_DEADLINE;
  } else if (flight->periodic_due_ns == NO_DEADLINE) {
    if (!feed_open(flight->feed, &error)) runtime_output_failed(flight->runtime, &error);
    flight->periodic_due_ns = clock_deadline_after(PERIODIC_EVENTS_NS);
  }
  bool lists_processes = recorder_lists_processes(flight->recorder);
  if (lists_processes && !flight->has_listed_processes) feed_processes(flight->feed);
  flight->has_listed_processes = lists_processes;
}

// Processes are listed as a recording that asks for them starts, and again before it is written.
static void list_processes_again(FlightRecorder *flight) {
  if (recorder_lists_processes(flight->recorder)) feed_processes(flight->feed);
}

// The clock is read under the lock, since the recorder's times must never go back. A failure here
// does not decide the exit status, since the file is tried again.
static int64_t keep_recording(void *context, UNUSED int64_t woken_ns) {
  FlightRecorder *flight = context;
  // We might hang in malloc, and keep the rescuer from the lock.
  if (LOAD_ACQUIRE(flight->has_crashed)) return clock_deadline_after(PERIODIC_EVENTS_NS);
  SCOPED_LOCK(&flight->lock);
  if (flight->has_stopped) return NO_DEADLINE;
  if (clock_now_ns() >= flight->periodic_due_ns) add_periodic_events(flight);
  Error error;
  if (recorder_is_ending_one(flight->recorder, clock_now_ns())) feed_old_objects(flight->feed);
  if (!recorder_tick(flight->recorder, clock_now_ns(), &error)) {
    console_notice("%s", error.message);
  }
  update_feed(flight);
  int64_t deadline_ns = recorder_deadline(flight->recorder);
  return MIN(deadline_ns, flight->periodic_due_ns);
}

// Crashes. The commonest are inside malloc, whose lock on the crashed thread's arena then stays
// held. So the writing is left to a thread that has done nothing else. Any other may have freed
// blocks of that arena, which malloc would hand back to it, and could then not grow.

static int64_t rescue(void *context, UNUSED int64_t woken_ns) {
  FlightRecorder *flight = context;
  const char *crash = LOAD_ACQUIRE(flight->crash);
  if (!crash) return NO_DEADLINE;
  SCOPED_LOCK(&flight->lock);
  feed_crash(flight->feed, flight->crashed_thread, crash);
  STORE_RELEASE(flight->crash, NULL);
  return NO_DEADLINE;
}

void flight_recorder_save_after_crash(Runtime *runtime, const Thread *thread,
                                      const char *signal_name, int64_t deadline_ns) {
  FlightRecorder *flight = runtime->flight_recorder;
  if (!flight || flight->process != getpid() || !recorder_is_running(flight->recorder)) return;
  bool is_first = !__atomic_exchange_n(&flight->has_crashed, true, __ATOMIC_ACQ_REL);
  if (is_first) {
    recorder_refuse_events(flight->recorder, true);
    flight->crashed_thread = thread;
    STORE_RELEASE(flight->crash, signal_name);
    if (!daemon_wake(&flight->rescuer, NULL))
      return recorder_refuse_events(flight->recorder, false);
  }
  do {
    poll(NULL, 0, 1);
  } while (LOAD_ACQUIRE(flight->crash) && clock_now_ns() < deadline_ns);
  // The process is about to end, unless a host's handler mends the fault.
  if (!is_first) return;
  recorder_refuse_events(flight->recorder, false);
  STORE_RELEASE(flight->has_crashed, false);
}

// Commands.

typedef struct {
  const char *verb;
  RecorderCommand command;
  bool (*run)(Recorder *recorder, const RecorderOptions *options, int64_t now_ns, Buffer *reply,
              Error *error);
} Verb;

static const Verb VERBS[] = {
    {"start", RECORDER_START, recorder_start},
    {"check", RECORDER_CHECK, recorder_check},
    {"dump", RECORDER_DUMP, recorder_dump},
    {"stop", RECORDER_STOP, recorder_stop},
};

static const Verb *find_verb(const char *verb) {
  for (size_t i = 0; i < COUNT_OF(VERBS); i++) {
    if (strcmp(VERBS[i].verb, verb) == 0) return &VERBS[i];
  }
  return NULL;
}

static bool run_command(FlightRecorder *flight, const Verb *command, const RecorderOptions *options,
                        Buffer *reply, Error *error) {
  SCOPED_LOCK(&flight->lock);
  if (flight->has_stopped) return error_set(error, "the runtime is shutting down");
  if (command->command == RECORDER_START) {
    // Whoever asks for a recording wants it most after a crash, even if the signals are a host's.
    if (!daemon_wake(&flight->rescuer, error)) return false;
    fault_handler_install(flight->runtime);
    jit_timeline_start(flight->runtime);
  }
  // It waits for our lock, and so sees what the command has changed.
  bool has_work = command->command == RECORDER_START || flight->has_daemon;
  if (has_work && !(flight->has_daemon = daemon_wake(&flight->daemon, error))) return false;
  if (command->command & (RECORDER_DUMP | RECORDER_STOP)) {
    list_processes_again(flight);
    feed_old_objects(flight->feed);
  }
  if (options->lists_processes) flight->has_listed_processes = false;
  bool succeeded = command->run(flight->recorder, options, clock_now_ns(), reply, error);
  update_feed(flight);
  return succeeded;
}

static bool parse_argument(RecorderOptions *options, const Verb *command, const char *argument,
                           Error *error) {
  const char *equals = strchr(argument, '=');
  if (!equals) return error_set(error, "'%s' is not of the form key=value", argument);
  SCOPED_BUFFER(key);
  buffer_append(&key, argument, (size_t)(equals - argument));
  if (key.failed) return error_out_of_memory(error);
  return recorder_options_set(options, command->command, buffer_text(&key), equals + 1,
                              clock_epoch_ns(), error);
}

bool flight_recorder_command(Runtime *runtime, const char *verb, int argument_count,
                             char *const *arguments, Buffer *reply, Error *error) {
  const Verb *command = find_verb(verb);
  if (!command) return error_set(error, "the recorder has no command '%s'", verb);
  RecorderOptions options = {0};
  for (int i = 0; i < argument_count; i++) {
    if (!parse_argument(&options, command, arguments[i], error)) return false;
  }
  char *filename = options.filename ? options_expand_path(options.filename) : NULL;
  if (options.filename && !filename) return error_out_of_memory(error);
  options.filename = filename;
  bool succeeded = run_command(runtime->flight_recorder, command, &options, reply, error);
  if (succeeded) recorder_options_append_notes(&options, reply);
  free(filename);
  return succeeded;
}

// Start-up and shutdown.

static bool start(Runtime *runtime, Error *error) {
  FlightRecorder *flight = runtime->flight_recorder;
  *flight = (FlightRecorder){.runtime = runtime,
                             .recorder = recorder_new(clock_now_ns(), clock_epoch_ns()),
                             .daemon = {"recorder", keep_recording, .context = flight},
                             .rescuer = {"crash recorder", rescue, .context = flight},
                             .process = getpid(),
                             .periodic_due_ns = NO_DEADLINE};
  daemon_init(&flight->daemon);
  daemon_init(&flight->rescuer);
  mutex_init(&flight->lock, LOCK_CONTROL);
  if (flight->recorder) {
    flight->feed = feed_new(flight->recorder, runtime->vm, profiling_sampler(runtime),
                            &flight->daemon, runtime->options.heap_origins != ORIGINS_OFF);
  }
  if (!flight->feed) return error_out_of_memory(error);
  if (!runtime->options.record) return true;
  SCOPED_BUFFER(reply);
  RecorderOptions options = {.filename = output_path_shown(runtime->options.record),
                             .lists_processes = runtime->options.record_processes};
  return run_command(flight, find_verb("start"), &options, &reply, error);
}

// A runtime that failed to start has run nothing, and leaves an earlier run's file alone.
static void finish(FlightRecorder *flight, const char *reason) {
  SCOPED_LOCK(&flight->lock);
  flight->has_stopped = true;
  if (recorder_is_running(flight->recorder)) {
    add_periodic_events(flight);
    list_processes_again(flight);
    feed_old_objects(flight->feed);
    feed_shutdown(flight->feed, reason);
  }
  feed_close(flight->feed);
  Error error;
  if (flight->runtime->has_started && !recorder_finish(flight->recorder, clock_now_ns(), &error)) {
    runtime_output_failed(flight->runtime, &error);
  }
}

bool flight_recorder_is_running(const Runtime *runtime) {
  const FlightRecorder *flight = runtime->flight_recorder;
  return flight && flight->recorder && recorder_is_running(flight->recorder);
}

void flight_recorder_stop(Runtime *runtime) {
  FlightRecorder *flight = runtime->flight_recorder;
  if (flight->feed) finish(flight, life_cycle_reason(runtime));
  daemon_stop(&flight->daemon);
  daemon_stop(&flight->rescuer);
}

static bool destroy(Runtime *runtime) {
  FlightRecorder *flight = runtime->flight_recorder;
  daemon_destroy(&flight->daemon);
  daemon_destroy(&flight->rescuer);
  feed_free(flight->feed);
  recorder_free(flight->recorder);
  mutex_destroy(&flight->lock);
  return true;
}

// Live control.

static bool control_recorder(const CommandCall *call, Error *error) {
  return flight_recorder_command(call->runtime, call->name + strlen("JFR."), call->argument_count,
                                 call->arguments, call->reply, error);
}

static const Command COMMANDS[] = {
    {"JFR.start", control_recorder, "Start a flight recording.",
     "A time is like 30s or 10m, and a size like 20M. Data past maxage or maxsize is\n"
     "let go, the oldest first. The JDK's settings, disk, flush-interval and\n"
     "path-to-gc-roots change nothing. jdk.SystemProcess#enabled=true also records\n"
     "the command lines of all processes.",
     TAKES_SETTINGS,
     .settings =
         "[name=NAME] [filename=FILE] [delay=TIME] [duration=TIME] [maxage=TIME] [maxsize=SIZE] "
         "[dumponexit=true] [jdk.SystemProcess#enabled=true]"},
    {"JFR.check", control_recorder, "List the recordings.", NULL, TAKES_SETTINGS,
     .settings = "[name=NAME]"},
    {"JFR.dump", control_recorder, "Write out a recording, and leave it running.",
     "A moment is like -5m, 09:00 or 2030-03-17T08:00:00Z.", TAKES_SETTINGS,
     .settings =
         "[name=NAME] [filename=FILE] [maxage=TIME] [maxsize=SIZE] [begin=MOMENT] [end=MOMENT]"},
    {"JFR.stop", control_recorder, "Stop a recording.",
     "Its data is discarded unless it has a file or is given one.", TAKES_SETTINGS,
     .settings = "name=NAME [filename=FILE]"},
    {0},
};

const Subsystem flight_recorder_subsystem = {
    .name = "recording",
    .size = sizeof(FlightRecorder),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .destroy = destroy,
    .outlasts_threads = true,
    .commands = COMMANDS,
};
