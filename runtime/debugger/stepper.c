// --step: watching a program run, one instruction at a time.
//
// The interpreter has no stepping mode. With --step, each thread's dispatch table is simply left
// pointing at the handler that leaves the interpreter, so we hear of every instruction.
// Without it, the cost is nothing.
//
// We are never told of calls, returns or fiber switches. We compare where the thread is with where
// it was (vm/place.h), and tell what happened (narrator.h). On a terminal we are a front end of the
// debugger, whose engine stops the threads, and runs them at full speed to a breakpoint.

#include <stdlib.h>
#include <unistd.h>

#include "runtime/debugger/step_session.h"
#include "runtime/kernel/subsystem.h"
#include "vm/safepoint.h"

// What we keep for a thread. It is a root block, so the places in it stay valid.
typedef struct {
  Place place;  // Of the instruction that was seen last.
  bool starts_line;
  Course course;
  Narrator narrator;
} Walker;

static Walker *walker_of(Thread *thread) {
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  if (walker || !(walker = gc_allocate_root(sizeof *walker))) return walker;
  walker->course.kind = !runtime_of(thread)->stepper->has_terminal ? COURSE_NARRATE
                        : thread->id == 1                          ? COURSE_INSTRUCTION
                                                                   : COURSE_CONTINUE;
  walker->narrator.thread = thread;
  return thread->data[THREAD_DATA_STEPPER] = walker;
}

static void on_detach(UNUSED void *context, const Event *event) {
  Walker *walker = event->thread->data[THREAD_DATA_STEPPER];
  if (!walker) return;
  narrator_destroy(&walker->narrator);
  gc_free_root(walker);
  event->thread->data[THREAD_DATA_STEPPER] = NULL;
}

// The instruction that failed has no next one to end its line, and belongs before the error.
static void on_uncaught_error(UNUSED void *context, const Event *event) {
  Walker *walker = event->thread->data[THREAD_DATA_STEPPER];
  if (walker) narrator_print_unfinished(&walker->narrator);
}

// A fiber's number must not depend on whether it began while we were looking.
static void on_fiber_starts(UNUSED void *context, const Event *event) {
  Walker *walker = walker_of(event->thread);
  if (!walker) return;
  narrator_meet_fiber(&walker->narrator, event->thread->fiber);
  narrator_meet_fiber(&walker->narrator, event->fiber);
}

// Following a thread

static bool jumps_to(const Place *from, const Place *to) {
  Instruction instruction = instruction_decode(from->function->code + from->offset);
  for (int i = 0; i < instruction.operand_count; i++) {
    const Operand *operand = &instruction.operands[i];
    if (operand->kind == OPERAND_JUMP) return from->offset + operand->value == to->offset;
  }
  return false;
}

// During `continue` we see only the instructions on a breakpoint's line, so between two of them the
// frame may have been to other lines.
static bool starts_line(const Place *from, const Place *to) {
  bool may_have_left = place_move(from, to) == MOVE_WITHIN_FRAME && from->offset < to->offset &&
                       place_line(from) == place_line(to) && !jumps_to(from, to);
  return place_starts_line(may_have_left ? &(Place){0} : from, to);
}

static bool is_in_call_from(const Place *origin, const Place *place) {
  if (place->fiber == origin->fiber) return place->base > origin->base;
  return LOAD_RELAXED(origin->fiber->state) < FIBER_DONE;
}

// Tells whether what happens at a place on this course is to be told.
static bool tells_of(const Course *course, const Place *place) {
  if (course->kind == COURSE_LINE_HERE) return !is_in_call_from(&course->origin, place);
  return course->kind != COURSE_CONTINUE;
}

static bool has_reached_goal(Course *course, const Place *from, const Place *to) {
  if (course->kind == COURSE_NARRATE || !tells_of(course, to)) return false;
  const Place *origin = &course->origin;
  bool is_further = course->kind == COURSE_INSTRUCTION || place_starts_line(from, to) ||
                    to->fiber != origin->fiber || to->base != origin->base;
  if (!is_further) return false;
  course->origin = *to;
  return course->stops_to_pass == 0 || course->stops_to_pass-- == 0;
}

static bool shows_builtins(const Thread *thread) {
  return LOAD_RELAXED(runtime_of(thread)->stepper->shows_builtins);
}

static bool end_last_instruction(Thread *thread) {
  Walker *walker = walker_of(thread);
  if (!walker) return false;
  Narrator *narrator = &walker->narrator;
  Course *course = &walker->course;
  Place from = walker->place;
  Place to = walker->place = place_of(thread);
  narrator_end_instruction(narrator, &from, &to);
  if (place_move(&from, &to) == MOVE_SWITCH) narrator_meet_fiber(narrator, to.fiber);
  walker->starts_line = starts_line(&from, &to) && place_is_shown(&to, shows_builtins(thread));
  if (tells_of(course, &to) || (from.fiber && tells_of(course, &from))) {
    narrator_tell_move(narrator, &from, &to, shows_builtins(thread));
  }
  return place_is_shown(&to, shows_builtins(thread)) && has_reached_goal(course, &from, &to);
}

static void begin_instruction(Thread *thread) {
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  if (!walker) return;
  bool is_ending = LOAD_RELAXED(thread->requests) & REQUEST_STOP;
  if (!is_ending && place_is_shown(&walker->place, shows_builtins(thread)) &&
      tells_of(&walker->course, &walker->place)) {
    narrator_begin_instruction(&walker->narrator, &walker->place);
  }
  narrator_print(&walker->narrator);
}

static bool is_at_start_of_line(Thread *thread) {
  const Walker *walker = thread->data[THREAD_DATA_STEPPER];
  return walker && walker->starts_line;
}

static const DebugWatcher WATCHER = {end_last_instruction, is_at_start_of_line, begin_instruction};

// The VM also comes here as a thread's first run begins, and then again for the same instruction.
static void narrate(UNUSED void *context, const Event *event) {
  if (!event->thread->leave_handler) return;
  end_last_instruction(event->thread);
  begin_instruction(event->thread);
}

// The front end

static ThreadList *threads_of(const Stop *stop) {
  return debugger_runtime(stop->dialogue.debugger)->vm->threads;
}

Thread *stop_held_thread(const Stop *stop) {
  FOR_EACH_THREAD (thread, threads_of(stop)) {
    bool is_held = !(LOAD_RELAXED(thread->requests) & REQUEST_STOP) && thread->fiber;
    if (thread->id == stop->thread_id && is_held && thread->data[THREAD_DATA_STEPPER])
      return thread;
  }
  return NULL;
}

static void take_narration(Narrator *narrator, Buffer *out) {
  buffer_append(out, buffer_text(&narrator->text), narrator->text.length);
  buffer_truncate(&narrator->text, 0);
}

static void announce(Dialogue *dialogue, const DebugEvent *event) {
  Stop *stop = (Stop *)dialogue;
  if (event->kind != DEBUG_STOPPED) return;
  stop->thread_id = event->thread;
  SCOPED_SUSPEND_ALL(threads_of(stop), NULL);
  const Thread *thread = stop_held_thread(stop);
  dialogue->is_over |= !thread;
  if (!thread) return;
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  const Place *place = &walker->place;
  stop->place = *place;
  take_narration(&walker->narrator, &dialogue->reply);
  if (!stop->has_greeted) {
    dialogue_say(dialogue, "Enter runs one instruction; 'help' lists the commands.");
  }
  stop->has_greeted = true;
  if (event->reason == STOP_BREAKPOINT) {
    SCOPED_BUFFER(name);
    function_append_full_name(place->function, &name);
    dialogue_say(dialogue, "Breakpoint at %s:%u, in %s", place->function->module->short_name->bytes,
                 place_line(place), buffer_text(&name));
    walker->narrator.heading_function = NULL;
  }
  narrator_point_at(&walker->narrator, place);
  take_narration(&walker->narrator, &dialogue->reply);
}

// Returns whether any thread is then on a course that must be followed.
static bool set_out(const Stop *stop) {
  SCOPED_SUSPEND_ALL(threads_of(stop), NULL);
  bool is_any_followed = false;
  FOR_EACH_THREAD (thread, threads_of(stop)) {
    Walker *walker = thread->data[THREAD_DATA_STEPPER];
    if (walker && thread->id == stop->thread_id) walker->course = stop->course;
    is_any_followed |= walker && walker->course.kind != COURSE_CONTINUE;
  }
  return is_any_followed;
}

static void go_on(Dialogue *dialogue) {
  debugger_watch(dialogue->debugger, &WATCHER, set_out((Stop *)dialogue));
  debugger_continue(dialogue->debugger);
}

static void serve(Debugger *debugger, int fd) {
  Stop stop = {.dialogue = {debugger, fd, .prompt = "(step) ", .commands = STEP_COMMANDS,
                            .first_motion = "step", .tell = announce, .go_on = go_on}};
  debugger_stop_on_errors(debugger, ERRORS_NONE);
  debugger_watch(debugger, &WATCHER, true);
  debugger_continue(debugger);
  dialogue_run(&stop.dialogue);
  for (size_t i = 0; i < stop.breakpoints.count; i++) free(stop.breakpoints.items[i].module);
  free(stop.breakpoints.items);
}

// The subsystem

static bool is_wanted(const Runtime *runtime) {
  return runtime->options.step || runtime->options.step_builtins;
}

static bool start(Runtime *runtime, Error *error) {
  int terminal = terminal_open();
  *runtime->stepper = (Stepper){terminal >= 0, runtime->options.step_builtins};
  if (terminal < 0 || debugger_begin(runtime, serve, terminal, true, error)) return true;
  close(terminal);
  return false;
}

static void after_start_up(Runtime *runtime) {
  if (!runtime->stepper->has_terminal) return;
  events_listen(runtime->vm->threads, &runtime->listeners.stepper,
                ALL_EVENTS & ~(1U << EVENT_INSTRUCTION));
}

const Subsystem stepper_subsystem = {
    .name = "stepper",
    .is_wanted = is_wanted,
    .size = sizeof(Stepper),
    .start = start,
    .after_start_up = after_start_up,
    .handlers = {[EVENT_INSTRUCTION] = narrate,
                 [EVENT_FIBER_STARTS] = on_fiber_starts,
                 [EVENT_UNCAUGHT_ERROR] = on_uncaught_error,
                 [EVENT_THREAD_DETACH] = on_detach},
};
