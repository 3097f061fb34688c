#include "runtime/debugger/stepper.h"

#include <stdlib.h>

#include "runtime/debugger/step_session.h"

typedef struct Stepper {
  Session session;
  ThreadListener listener;
  void (*report_runtime_error)(Thread *thread, Value error);  // The front end's.
} Stepper;

// What we keep for a thread. It is a root block, so the places in it stay valid.
typedef struct {
  Place place;  // Of the instruction that ran last.
  Course course;
  Narrator narrator;
} Walker;

static Walker *walker_of(Thread *thread, const Session *session) {
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  if (walker || !(walker = gc_allocate_root(sizeof *walker))) return walker;
  walker->course = session_first_course(session, thread);
  walker->narrator.thread = thread;
  return thread->data[THREAD_DATA_STEPPER] = walker;
}

static void on_detach(UNUSED void *context, Thread *thread) {
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  if (!walker) return;
  narrator_destroy(&walker->narrator);
  gc_free_root(walker);
  thread->data[THREAD_DATA_STEPPER] = NULL;
}

// The instruction that failed has no next one to end its line, and belongs before the error.
static void report_runtime_error(Thread *thread, Value error) {
  Walker *walker = thread->data[THREAD_DATA_STEPPER];
  if (walker) narrator_print_unfinished(&walker->narrator);
  runtime_of(thread)->stepper->report_runtime_error(thread, error);
}

bool stepper_start(Runtime *runtime, Error *error) {
  if (!runtime->options.step && !runtime->options.step_builtins) return true;
  Stepper *stepper = calloc(1, sizeof *stepper);
  if (!stepper) return error_out_of_memory(error);
  session_init(&stepper->session, runtime->options.step_builtins);
  stepper->listener.on_detach = on_detach;
  thread_list_add_listener(runtime->vm->threads, &stepper->listener);
  VmHooks *hooks = &runtime->vm->options.hooks;
  stepper->report_runtime_error = hooks->report_runtime_error;
  hooks->report_runtime_error = report_runtime_error;
  runtime->stepper = stepper;
  return true;
}

void stepper_delete(Runtime *runtime) {
  Stepper *stepper = runtime->stepper;
  if (!stepper) return;
  if (runtime->vm->threads) thread_list_remove_listener(runtime->vm->threads, &stepper->listener);
  runtime->vm->options.hooks.report_runtime_error = stepper->report_runtime_error;
  session_destroy(&stepper->session);
  free(stepper);
  runtime->stepper = NULL;
}

void stepper_on_instruction(Thread *thread) {
  Session *session = &runtime_of(thread)->stepper->session;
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
