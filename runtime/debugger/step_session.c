#include "runtime/debugger/step_session.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/text.h"
#include "runtime/debugger/terminal.h"
#include "runtime/kernel/life_cycle.h"

void session_init(StepSession *session, bool shows_builtins) {
  *session = (StepSession){.terminal = terminal_open(), .shows_builtins = shows_builtins};
  mutex_init(&session->lock, LOCK_DIAGNOSTIC);
}

void session_destroy(StepSession *session) {
  if (session->terminal >= 0) close(session->terminal);
  for (size_t i = 0; i < session->breakpoints.count; i++) {
    free(session->breakpoints.items[i].module);
  }
  free(session->breakpoints.items);
  buffer_free(&session->last_motion);
  mutex_destroy(&session->lock);
}

Course session_first_course(const StepSession *session, const Thread *thread) {
  if (session->terminal < 0) return (Course){.kind = COURSE_NARRATE};
  return (Course){.kind = thread->id == 1 ? COURSE_INSTRUCTION : COURSE_CONTINUE};
}

// When to stop

static bool is_in_call_from(const Place *origin, const Place *place) {
  if (place->fiber == origin->fiber) return place->base > origin->base;
  return LOAD_RELAXED(origin->fiber->state) < FIBER_DONE;
}

bool course_tells_of(const Course *course, const Place *place) {
  if (course->kind == COURSE_LINE_HERE) return !is_in_call_from(&course->origin, place);
  return course->kind != COURSE_CONTINUE;
}

static bool has_reached_goal(const Course *course, const Place *from, const Place *to) {
  if (course->kind == COURSE_NARRATE || !course_tells_of(course, to)) return false;
  const Place *origin = &course->origin;
  return course->kind == COURSE_INSTRUCTION || place_starts_line(from, to) ||
         to->fiber != origin->fiber || to->base != origin->base;
}

static bool has_breakpoint(StepSession *session, const Place *place) {
  const Module *module = place->function->module;
  SCOPED_LOCK(&session->lock);
  for (size_t i = 0; i < session->breakpoints.count; i++) {
    const Breakpoint *breakpoint = &session->breakpoints.items[i];
    if (breakpoint->line != place_line(place)) continue;
    if (strcmp(breakpoint->module, module->short_name->bytes) == 0 ||
        strcmp(breakpoint->module, module->name->bytes) == 0) {
      return true;
    }
  }
  return false;
}

// Stopping

// Returns false after raising an error.
static bool take_terminal(StepSession *session, Thread *thread) {
  for (;;) {
    Thread *nobody = NULL;
    if (__atomic_compare_exchange_n(&session->speaker, &nobody, thread, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
      return true;
    }
    if (!thread_park(thread, THREAD_WAITING, NO_DEADLINE)) return false;
  }
}

static void give_up_terminal(StepSession *session, Thread *thread) {
  STORE_RELEASE(session->speaker, NULL);
  SCOPED_LOCK(&thread->list->lock);
  FOR_EACH_THREAD (other, thread->list) {
    if (other != thread) thread_unpark(other);
  }
}

static void print_reply(Stop *stop) {
  SCOPED_STATE(stop->thread, THREAD_NATIVE);
  if (stop->reply.failed) console_notice("out of memory");
  if (stop->reply.length > 0) console_write_error(stop->reply.bytes, stop->reply.length);
  buffer_free(&stop->reply);
  stop->reply = (Buffer){0};
}

// Returns false after raising an error.
static bool take_commands(Stop *stop) {
  for (bool goes_on = false; !goes_on;) {
    SCOPED_BUFFER(line);
    TerminalOutcome outcome = terminal_ask(stop->thread, stop->session->terminal, "(step) ", &line);
    if (outcome != TERMINAL_LINE) buffer_append_byte(&stop->reply, '\n');
    goes_on = outcome == TERMINAL_INTERRUPTED ||
              commands_run(stop, outcome == TERMINAL_ENDED ? "quit" : buffer_text(&line));
    print_reply(stop);
    if (outcome == TERMINAL_INTERRUPTED) return false;
  }
  return true;
}

static void announce(Stop *stop, Narrator *narrator, bool is_breakpoint) {
  if (!stop->session->has_greeted) {
    buffer_append_text(&stop->reply, "Enter runs one instruction; 'help' lists the commands.\n");
    stop->session->has_greeted = true;
  }
  if (is_breakpoint) {
    SCOPED_BUFFER(where);
    buffer_printf(&where, "%s:%u, in ", stop->place->function->module->short_name->bytes,
                  place_line(stop->place));
    function_append_full_name(stop->place->function, &where);
    buffer_append_text(&stop->reply, "Breakpoint at ");
    text_append_printable(&stop->reply, where.bytes, where.length);
    buffer_append_byte(&stop->reply, '\n');
    narrator->heading_function = NULL;
  }
  narrator_print(narrator);
  print_reply(stop);
  narrator_point_at(narrator, stop->place);
  narrator_print(narrator);
}

// A hook cannot fail. So the request that ended our wait is left standing, for the VM to raise.
static void leave_error_to_vm(Thread *thread) {
  thread->error = VALUE_NULL;
  if (!(LOAD_RELAXED(thread->requests) & REQUEST_STOP)) thread_interrupt(thread);
}

void session_arrive(StepSession *session, Narrator *narrator, Course *course, const Place *from,
                    const Place *to) {
  if (course->kind == COURSE_NARRATE) return;
  bool is_breakpoint = place_starts_line(from, to) && has_breakpoint(session, to);
  if (!is_breakpoint && !has_reached_goal(course, from, to)) return;
  course->origin = *to;
  if (!is_breakpoint && course->stops_to_pass > 0) {
    course->stops_to_pass--;
    return;
  }

  Thread *thread = narrator->thread;
  if (!take_terminal(session, thread)) {
    leave_error_to_vm(thread);
    return;
  }
  Stop stop = {.session = session, .thread = thread, .place = to, .course = course};
  if (!LOAD_RELAXED(session->has_quit)) {
    announce(&stop, narrator, is_breakpoint);
    if (!take_commands(&stop)) leave_error_to_vm(thread);
  }
  if (LOAD_RELAXED(session->has_quit) && !runtime_of(thread)->is_embedded) {
    runtime_exit(runtime_of(thread), ENDING_EXIT, STATUS_OK);
  }
  give_up_terminal(session, thread);
}
