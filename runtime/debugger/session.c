// A session's thread, the events that it takes, and the subsystem that owns the engine.

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/os_file.h"
#include "base/os_thread.h"
#include "runtime/debugger/state.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"

static const char THREAD_NAME[] = "Debugger";

// Events

void session_post(Debugger *debugger, DebugEvent event) {
  event.text = event.text ? strdup(event.text) : NULL;
  // A session starts with room for some, so that a stop is told even when memory has run out.
  if (!ARRAY_PUSH(&debugger->events, event)) free((char *)event.text);
  os_bell_ring(debugger->bell);
}

void session_log(Debugger *debugger, const char *text) {
  if (debugger->session != SESSION_RUNNING) return;
  debugger->is_logging = true;
  session_post(debugger, (DebugEvent){DEBUG_LOGGED, .text = text});
}

bool debugger_has_event(Debugger *debugger) {
  SCOPED_LOCK(&debugger->lock);
  return debugger->events.count > 0;
}

// Returns false if there is none, and then says until when to wait.
static bool take_event(Debugger *debugger, DebugEvent *event, int64_t *deadline_ns) {
  SCOPED_LOCK(&debugger->lock);
  os_bell_silence(debugger->bell);
  if (clock_now_ns() >= debugger->pause_deadline_ns) stopping_force_pause(debugger);
  *deadline_ns = debugger->pause_deadline_ns;
  if (debugger->events.count == 0) {
    if (debugger->is_logging) stopping_wake_held(debugger);
    debugger->is_logging = false;
    if (!debugger->is_shutting_down) return false;
    *event = (DebugEvent){DEBUG_ENDED, .status = debugger->final_status, .text = ""};
    return true;
  }
  DebugEvent *events = debugger->events.items;
  *event = events[0];
  memmove(events, events + 1, --debugger->events.count * sizeof *events);
  free(debugger->last_text);
  debugger->last_text = (char *)event->text;
  if (!event->text) event->text = "";
  return true;
}

typedef struct {
  struct pollfd fds[2];
  int64_t deadline_ns;
} SessionWait;

static void *poll_both(void *context) {
  SessionWait *wait = context;
  int64_t left_ns = wait->deadline_ns - clock_now_ns();
  struct timespec timeout = clock_timespec(MAX(left_ns, 0));
  ppoll(wait->fds, COUNT_OF(wait->fds), wait->deadline_ns == NO_DEADLINE ? NULL : &timeout, NULL);
  return NULL;
}

// A breakpoint may log without end, so input gets a turn after each message.
DebugEvent debugger_wait(Debugger *debugger, int fd) {
  SessionWait wait = {
      .fds = {{.fd = fd, .events = POLLIN}, {.fd = debugger->bell, .events = POLLIN}}};
  bool is_turn_of_input = debugger->has_just_logged && poll(wait.fds, 1, 0) > 0;
  DebugEvent event = {DEBUG_READABLE, .text = ""};
  while (!is_turn_of_input && !take_event(debugger, &event, &wait.deadline_ns) &&
         !wait.fds[0].revents) {
    gc_run_idle(poll_both, &wait);
  }
  debugger->has_just_logged = event.kind == DEBUG_LOGGED;
  return event;
}

// Sessions

Runtime *debugger_runtime(const Debugger *debugger) { return debugger->runtime; }

void debugger_end_program(Debugger *debugger, int status) {
  if (!debugger->runtime->is_embedded) debugger->exit_status = status;
}

// Returns whether there are marks to take off.
static bool begin_leaving(Debugger *debugger) {
  SCOPED_LOCK(&debugger->lock);
  bool has_marks = debugger->last_breakpoint > 0 && !debugger->is_shutting_down;
  debugger->session = SESSION_LEAVING;
  debugger->pause_deadline_ns = NO_DEADLINE;
  debugger->is_watching = false;
  debugger->watcher = NULL;
  step_end(debugger);
  breakpoints_free(debugger);
  return has_marks;
}

static void end_session(Debugger *debugger) {
  // A mark that is left for lack of memory costs time, and stops nothing.
  if (begin_leaving(debugger)) (void)!debugger_apply_breakpoints(debugger, &(Error){0});
  referents_free(debugger);
  free(debugger->last_text);
  debugger->last_text = NULL;

  SCOPED_LOCK(&debugger->lock);
  for (size_t i = 0; i < debugger->events.count; i++) free((char *)debugger->events.items[i].text);
  debugger->events.count = 0;
  debugger->is_logging = false;
  close(debugger->bell);
  debugger->bell = -1;
  if (debugger->fd >= 0) {
    if (debugger->has_client) shutdown(debugger->fd, SHUT_RDWR);  // A forked child may hold a copy.
    close(debugger->fd);
  }
  debugger->session = SESSION_NONE;
  stopping_resume(debugger);
  condition_broadcast(&debugger->changed);
}

static void *serve(void *context) {
  Debugger *debugger = context;
  Runtime *runtime = debugger->runtime;
  trace_name_thread(runtime->trace, THREAD_NAME);
  if (gc_register_thread()) debugger->front_end(debugger, debugger->fd);
  if (debugger->exit_status >= 0) {
    // This returns only if another thread is ending the runtime. The program stays stopped.
    life_cycle_end_from_outside(runtime, ENDING_EXIT, debugger->exit_status);
    while (debugger_wait(debugger, -1).kind != DEBUG_ENDED) continue;
  }
  end_session(debugger);
  return NULL;
}

static bool has_client_gone(const Debugger *debugger) {
  struct pollfd client = {.fd = debugger->fd};
  return debugger->has_client && poll(&client, 1, 0) > 0;
}

void session_let_go_if_deserted(Debugger *debugger) {
  SCOPED_LOCK(&debugger->lock);
  if (debugger->session != SESSION_RUNNING || !has_client_gone(debugger)) return;
  debugger->session = SESSION_LEAVING;
  debugger->is_logging = false;
  stopping_resume(debugger);
}

// A session whose client has just gone may not have noticed yet, and is waited for. But not for
// ever, since its expression may be stuck in a foreign method.
static bool await_turn(Debugger *debugger, Error *error) {
  int64_t deadline_ns = clock_deadline_after(2 * DEBUG_EVALUATION_SECONDS * NS_PER_SECOND);
  while (debugger->session != SESSION_NONE) {
    if (debugger->session == SESSION_RUNNING && !has_client_gone(debugger)) {
      return error_set(error, "another debugger is attached");
    }
    if (!condition_wait_until(&debugger->changed, &debugger->lock, deadline_ns)) {
      return error_set(error, "the last debugger's expression has not ended");
    }
  }
  if (debugger->has_thread) pthread_join(debugger->thread, NULL);
  debugger->has_thread = false;
  return !debugger->is_shutting_down || error_set(error, "the VM is shutting down");
}

bool debugger_begin(Runtime *runtime, DebugFrontEnd *front_end, int fd, bool holds_program,
                    Error *error) {
  enum { RESERVED_EVENTS = 16 };
  Debugger *debugger = runtime->debugger;
  SCOPED_LOCK(&debugger->lock);
  if (!await_turn(debugger, error)) return false;
  if (!ARRAY_RESERVE(&debugger->events, RESERVED_EVENTS)) return error_out_of_memory(error);
  debugger->front_end = front_end;
  debugger->fd = fd;
  debugger->has_client = !holds_program;
  if ((debugger->bell = os_bell_open(false)) < 0) return error_set(error, "too many open files");
  if (!os_thread_start(&debugger->thread, THREAD_NAME, serve, debugger, error)) {
    close(debugger->bell);
    debugger->bell = -1;
    return false;
  }
  debugger->has_thread = true;
  debugger->session = SESSION_RUNNING;
  STORE_RELAXED(debugger->error_stops, ERRORS_UNCAUGHT);
  debugger->is_stopped |= holds_program;
  stopping_listen(debugger);
  return true;
}

static void *join_session(void *context) {
  pthread_join(((Debugger *)context)->thread, NULL);
  return NULL;
}

void debugger_stop(Runtime *runtime) {
  Debugger *debugger = runtime->debugger;
  int status = life_cycle_status(runtime);
  mutex_lock(&debugger->lock);
  debugger->final_status = status;
  debugger->is_shutting_down = true;
  condition_broadcast(&debugger->changed);
  if (debugger->bell >= 0) os_bell_ring(debugger->bell);
  bool must_join = debugger->has_thread && !pthread_equal(debugger->thread, pthread_self());
  debugger->has_thread = false;
  mutex_unlock(&debugger->lock);
  if (must_join) gc_run_blocked(join_session, debugger);
  daemon_stop(&debugger->watchdog);
}

// The subsystem

static bool start(Runtime *runtime, Error *error) {
  Debugger *debugger = runtime->debugger = gc_allocate_root(sizeof *debugger);
  if (!debugger) return error_out_of_memory(error);
  *debugger = (Debugger){
      .runtime = runtime,
      .listener = {STOPPING_HANDLERS, .context = debugger},
      .watchdog = {"Debug watchdog", evaluate_enforce_deadlines, debugger, .trace = runtime->trace},
      .bell = -1,
      .is_stopped = runtime->options.debug_wait,
      .pause_deadline_ns = NO_DEADLINE,
      .exit_status = -1};
  daemon_init(&debugger->watchdog);
  mutex_init(&debugger->lock, LOCK_CONTROL);
  condition_init(&debugger->changed);
  stopping_listen(debugger);
  return true;
}

static void after_start_up(Runtime *runtime) {
  if (!runtime->options.debug_wait) return;
  console_notice("waiting for a debugger, such as: nestbox ctl %d debug", getpid());
}

static bool destroy(Runtime *runtime) {
  Debugger *debugger = runtime->debugger;
  daemon_destroy(&debugger->watchdog);
  condition_destroy(&debugger->changed);
  mutex_destroy(&debugger->lock);
  free(debugger->events.items);
  gc_free_root(debugger);
  return true;
}

const Subsystem debugger_subsystem = {
    .name = "debugger",
    .start = start,
    .after_start_up = after_start_up,
    .destroy = destroy,
    .outlasts_threads = true,
};
