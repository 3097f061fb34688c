// --step: watching a program run, one instruction at a time.
//
// The interpreter has no stepping mode. With --step, each thread's dispatch table is simply left
// pointing at the handler that leaves the interpreter, so we hear of every instruction.
// Without it, the cost is nothing.
//
// We are never told of calls, returns or fiber switches. We compare where the thread is with where
// it was (vm/place.h), tell what happened (narrator.h), and on a terminal decide whether to stop
// and take commands (step_session.h).

#include "runtime/debugger/step_session.h"
#include "runtime/kernel/subsystem.h"

typedef struct Stepper {
  StepSession session;
} Stepper;

// What we keep for a thread. It is a root block, so the places in it stay valid.
typedef struct {
  Place place;  // Of the instruction that ran last.
  Course course;
  Narrator narrator;
} Walker;

static Walker *walker_of(Thread *thread, const StepSession *session) {
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  if (walker || !(walker = gc_allocate_root(sizeof *walker))) return walker;
  walker->course = session_first_course(session, thread);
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

static void on_instruction(void *stepper, const Event *event) {
  StepSession *session = &((Stepper *)stepper)->session;
  Thread *thread = event->thread;
  Walker *walker = walker_of(thread, session);
  if (!walker || LOAD_RELAXED(session->has_quit)) return;
  Narrator *narrator = &walker->narrator;
  Course *course = &walker->course;
  Place from = walker->place;
  Place to = place_of(thread);
  // The VM also comes here as a thread's first run begins, and then again for the same instruction.
  if (!thread->leave_handler) return;
  walker->place = to;

  bool shows_builtins = LOAD_RELAXED(session->shows_builtins);
  narrator_end_instruction(narrator, &from, &to);
  if (place_move(&from, &to) == MOVE_SWITCH) narrator_note_switch(narrator, &to);
  if (course_tells_of(course, &to) || (from.fiber && course_tells_of(course, &from))) {
    narrator_tell_move(narrator, &from, &to, shows_builtins);
  }
  if (place_is_shown(&to, shows_builtins)) {
    session_arrive(session, narrator, course, &from, &to);
    if (course_tells_of(course, &to)) narrator_begin_instruction(narrator, &to);
  }
  narrator_print(narrator);
}

static bool is_wanted(const Runtime *runtime) {
  return runtime->options.step || runtime->options.step_builtins;
}

static bool start(Runtime *runtime, UNUSED Error *error) {
  session_init(&runtime->stepper->session, runtime->options.step_builtins);
  return true;
}

static bool destroy(Runtime *runtime) {
  session_destroy(&runtime->stepper->session);
  return true;
}

const Subsystem stepper_subsystem = {
    .name = "stepper",
    .is_wanted = is_wanted,
    .size = sizeof(Stepper),
    .start = start,
    .destroy = destroy,
    .handlers = {[EVENT_INSTRUCTION] = on_instruction,
                 [EVENT_UNCAUGHT_ERROR] = on_uncaught_error,
                 [EVENT_THREAD_DETACH] = on_detach},
};
