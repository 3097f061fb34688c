// Stopping all threads, holding them, and letting them go.
//
// To stop is to set a flag and listen to every instruction. Each thread that would run one comes
// here instead, finds the flag, and waits. One that is asleep or in a host's code is left there.

#include "base/clock.h"
#include "base/console.h"
#include "base/os_file.h"
#include "base/text.h"
#include "runtime/debugger/state.h"
#include "vm/describe.h"
#include "vm/safepoint.h"

#ifndef NESTBOX_NO_JIT
#include "jit/jit.h"
#endif

// A pause waits this long for a thread to reach a line, as a host's does in its next frame.
enum { PAUSE_PATIENCE_MS = 200 };

void debugger_drop_compiled_code(UNUSED Debugger *debugger, UNUSED const char *reason) {
#ifndef NESTBOX_NO_JIT
  if (debugger->runtime->jit) jit_drop_code(debugger->runtime->jit, reason);
#endif
}

static bool wants_pause(const Debugger *debugger) {
  return debugger->pause_deadline_ns != NO_DEADLINE;
}

void stopping_listen(Debugger *debugger) {
  bool is_on = debugger->session == SESSION_RUNNING || debugger->is_stopped;
  bool watches = debugger->is_stopped || wants_pause(debugger) || debugger->is_watching ||
                 debugger->step.state == STEP_WATCHES;
  EventMask interests = ALL_EVENTS;
  if (!watches) interests &= ~(1U << EVENT_INSTRUCTION);
  if (debugger->step.state != STEP_HAS_MARKS) interests &= ~(1U << EVENT_FIBER_FAILED);
  events_listen(debugged_threads(debugger), &debugger->listener, is_on ? interests : NO_EVENTS);
}

// Holding

static bool is_told_to_end(const Thread *thread) {
  return LOAD_RELAXED(thread->requests) & REQUEST_STOP;
}

static bool must_wait(const Debugger *debugger, const Thread *thread) {
  return (debugger->is_stopped || debugger->is_logging) && !is_told_to_end(thread);
}

// Lets go of the lock meanwhile. The thread is left as it was found: with its error if it is
// failing, and with an interrupt or a wake-up that was meant for the script still to come.
static void hold(Debugger *debugger, Thread *thread) {
  if (!must_wait(debugger, thread)) return;
  Hold own = {.thread = thread, .next = debugger->holds};
  debugger->holds = &own;
  Value error = thread->error;
  SCOPED_KEEP(thread, error);
  bool was_interrupted = false;
  while (own.job || (!own.is_let_go && must_wait(debugger, thread))) {
    Evaluation *job = own.job;
    thread->error = VALUE_NULL;
    mutex_unlock(&debugger->lock);
    if (job) {
      evaluate_on(debugger, thread, job);
    } else {
      was_interrupted |= !thread_park(thread, THREAD_WAITING, NO_DEADLINE);
    }
    mutex_lock(&debugger->lock);
    if (!job) continue;
    own.job = NULL;
    debugger->is_evaluating = false;
    condition_broadcast(&debugger->changed);
  }
  Hold **link = &debugger->holds;
  while (*link != &own) link = &(*link)->next;
  *link = own.next;
  thread->error = error;
  if (was_interrupted && !is_told_to_end(thread)) thread_interrupt(thread);
  thread_unpark(thread);
}

void stopping_wake_held(Debugger *debugger) {
  for (const Hold *each = debugger->holds; each; each = each->next) thread_unpark(each->thread);
}

void stopping_resume(Debugger *debugger) {
  debugger->is_stopped = false;
  for (Hold *each = debugger->holds; each && debugger->watcher; each = each->next) {
    each->is_let_go = true;
  }
  stopping_listen(debugger);
  stopping_wake_held(debugger);
}

// Stopping

static void stop_all(Debugger *debugger, DebugEvent event) {
  debugger->is_stopped = true;
  debugger->pause_deadline_ns = NO_DEADLINE;
  step_end(debugger);
  stopping_listen(debugger);
  event.kind = DEBUG_STOPPED;
  session_post(debugger, event);
}

static void stop_here(Debugger *debugger, Thread *thread, DebugEvent event) {
  if (debugger->session != SESSION_RUNNING || is_told_to_end(thread)) return;
  event.thread = thread->id;
  stop_all(debugger, event);
  hold(debugger, thread);
}

// It is said to be in the oldest thread that is in the middle of a script.
void stopping_force_pause(Debugger *debugger) {
  DebugEvent event = {.reason = STOP_PAUSE, .thread = 1};
  ThreadList *list = debugged_threads(debugger);
  mutex_lock(&list->lock);
  for (const Thread *thread = list->last; thread; thread = thread->previous) {
    if (LOAD_RELAXED(thread->run)) event.thread = thread->id;
  }
  mutex_unlock(&list->lock);
  stop_all(debugger, event);
}

static bool is_evaluating(const Thread *thread) { return thread->data[THREAD_DATA_DEBUGGER]; }

// What has been printed should be seen before the stop is.
static void flush_output(Thread *thread) {
  if (!console_has_pending()) return;
  SCOPED_STATE(thread, THREAD_NATIVE);
  console_flush();
}

// Any condition that would be tested now could have effects, so it waits for another's stop too.
static const DebugWatcher *wait_for_turn(Debugger *debugger, Thread *thread) {
  SCOPED_LOCK(&debugger->lock);
  if (!debugger->watcher) hold(debugger, thread);
  return debugger->watcher;
}

static void decide(Debugger *debugger, Thread *thread, const Place *place, BreakpointId hit,
                   const char *problem, bool is_wanted) {
  SCOPED_LOCK(&debugger->lock);
  if (debugger->watcher && !is_wanted && !hit.number) return;
  while (must_wait(debugger, thread)) hold(debugger, thread);
  const Step *step = &debugger->step;
  if (breakpoint_exists(debugger, hit)) {
    stop_here(debugger, thread,
              (DebugEvent){.reason = STOP_BREAKPOINT, .breakpoint = hit.number, .text = problem});
  } else if (is_wanted || step_has_arrived(step, thread, place)) {
    SCOPED_BUFFER(returned);
    if (!is_wanted && step->returned != VALUE_ABSENT) variable_describe(step->returned, &returned);
    StopReason reason = !is_wanted && step->kind == STEP_ENTRY ? STOP_ENTRY : STOP_STEP;
    stop_here(debugger, thread, (DebugEvent){.reason = reason, .text = returned.bytes});
  } else if (wants_pause(debugger) && place->function && describe_is_users(place->function)) {
    stop_here(debugger, thread, (DebugEvent){.reason = STOP_PAUSE});
  }
  step_before_instruction(debugger, thread, place);
}

// Once for each instruction that is marked or watched.
static void arrive(void *context, const Event *event) {
  Debugger *debugger = context;
  Thread *thread = event->thread;
  // The VM also comes here as a thread's first run begins, and then again for the same instruction.
  if (is_evaluating(thread) || !thread->leave_handler) return;
  unsigned marks = marks_at(thread->fiber->pc);
  if (event->kind == EVENT_INSTRUCTION && marks) return;  // EVENT_MARK is next.
  flush_output(thread);

  const DebugWatcher *watcher = wait_for_turn(debugger, thread);
  Place place = place_of(thread);
  bool is_wanted = watcher && watcher->wants_stop(thread);
  SCOPED_BUFFER(problem);
  BreakpointId hit = {0};
  if ((marks & MARK_DEBUGGER) && (!watcher || watcher->heeds_breakpoints(thread))) {
    hit = breakpoints_hit(debugger, thread, &place, &problem);
  }
  decide(debugger, thread, &place, hit, problem.bytes, is_wanted);
  if (watcher) watcher->goes_on(thread);
}

static bool is_in_builtin_module(Fiber *fiber) {
  const Function *function = frames_of_fiber(fiber).function;
  return function && function->module && function->module->builtin;
}

// A `try` in a built-in module only cleans up and raises the error again, with its frames gone.
static bool will_be_caught(const Thread *thread) {
  for (const Fiber *fiber = thread->fiber; fiber->caller; fiber = fiber->caller) {
    if (fiber->is_tried && !is_in_builtin_module(fiber->caller)) return true;
  }
  return false;
}

static void on_error(void *context, const Event *event) {
  Debugger *debugger = context;
  Thread *thread = event->thread;
  bool is_caught = will_be_caught(thread);
  ErrorStops least = is_caught ? ERRORS_ALL : ERRORS_UNCAUGHT;
  if (is_evaluating(thread) || LOAD_RELAXED(debugger->error_stops) < least) return;
  flush_output(thread);
  SCOPED_BUFFER(text);
  if (has_kind(thread->error, KIND_STRING)) {
    text_append_printable(&text, as_string(thread->error)->bytes, as_string(thread->error)->length);
  } else {
    describe_value(thread->error, &text);
  }
  SCOPED_LOCK(&debugger->lock);
  hold(debugger, thread);
  bool is_raised_again =
      thread->error == debugger->passing_error && is_in_builtin_module(thread->fiber);
  debugger->passing_error = !is_caught && fiber_will_catch(thread) ? thread->error : VALUE_NULL;
  if (is_raised_again) return;
  StopReason reason = is_caught ? STOP_CAUGHT_ERROR : STOP_UNCAUGHT_ERROR;
  stop_here(debugger, thread, (DebugEvent){.reason = reason, .text = text.bytes});
}

static void on_fiber_failed(void *context, const Event *event) {
  Debugger *debugger = context;
  SCOPED_LOCK(&debugger->lock);
  step_after_failure(debugger, event->thread, event->fiber);
}

static void on_compiled(void *context, const Event *event) {
  Debugger *debugger = context;
  SCOPED_LOCK(&debugger->lock);
  breakpoints_add_code(debugger, event->function);
}

// A step that has lost its thread ends at the next line of any other.
static void on_detach(void *context, const Event *event) {
  Debugger *debugger = context;
  __atomic_compare_exchange_n(&debugger->step.thread_id, &(uint32_t){event->thread->id}, 0, false,
                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

EventHandler *const STOPPING_HANDLERS[EVENT_COUNT] = {
    [EVENT_INSTRUCTION] = arrive,   [EVENT_MARK] = arrive,
    [EVENT_ERROR] = on_error,       [EVENT_FIBER_FAILED] = on_fiber_failed,
    [EVENT_COMPILED] = on_compiled, [EVENT_THREAD_DETACH] = on_detach,
};

// The front end's orders

// An order that was meant for an earlier stop must not end one that the front end has yet to see.
static bool is_stop_untold(const Debugger *debugger) {
  for (size_t i = 0; i < debugger->events.count; i++) {
    if (debugger->events.items[i].kind == DEBUG_STOPPED) return true;
  }
  return false;
}

bool debugger_is_stopped(Debugger *debugger) {
  SCOPED_LOCK(&debugger->lock);
  return debugger->is_stopped;
}

void debugger_pause(Debugger *debugger) {
  SCOPED_LOCK(&debugger->lock);
  if (debugger->session != SESSION_RUNNING || debugger->is_stopped || wants_pause(debugger)) return;
  debugger->pause_deadline_ns = clock_deadline_after(PAUSE_PATIENCE_MS * NS_PER_MS);
  stopping_listen(debugger);
  os_bell_ring(debugger->bell);
}

void debugger_continue(Debugger *debugger) {
  referents_free(debugger);
  SCOPED_LOCK(&debugger->lock);
  if (debugger->is_stopped && !is_stop_untold(debugger)) stopping_resume(debugger);
}

void debugger_step(Debugger *debugger, StepKind kind, uint64_t thread, DebugHandle frame) {
  Place origin = {0};
  {
    SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
    const Referent *referent = referent_of(debugger, frame, &(Error){0});
    if (referent) thread = referent->thread;
    if (thread >= PARKED_FIBER_IDS && kind == STEP_IN) kind = STEP_OVER;
    Frame innermost = frames_written_by_user(debugger, thread);
    if (referent && kind != STEP_IN) {
      origin = referent->frame;
    } else if (innermost.function && kind != STEP_ENTRY) {
      origin = place_of_frame(&innermost);
    }
    SCOPED_LOCK(&debugger->lock);
    if (!debugger->is_stopped || is_stop_untold(debugger)) return;
    step_begin(debugger, kind, origin.function ? (uint32_t)thread : 0, origin);
  }
  debugger_continue(debugger);
}

void debugger_stop_on_errors(Debugger *debugger, ErrorStops stops) {
  SCOPED_LOCK(&debugger->lock);
  STORE_RELAXED(debugger->error_stops, stops);
}

void debugger_watch(Debugger *debugger, const DebugWatcher *watcher, bool is_for_all) {
  SCOPED_LOCK(&debugger->lock);
  debugger->watcher = watcher;
  debugger->is_watching = is_for_all;
  stopping_listen(debugger);
}
