// The interactive side of --step: where a thread stops, and the commands that it takes there.
//
// Breakpoints belong to the session, but each thread has a course of its own. One thread at a time
// has the terminal, and the others run on meanwhile.

#ifndef NESTBOX_RUNTIME_DEBUGGER_STEP_SESSION_H
#define NESTBOX_RUNTIME_DEBUGGER_STEP_SESSION_H

#include "runtime/debugger/narrator.h"

typedef struct {
  char *module;  // Its name or its short name.
  uint32_t line;
} Breakpoint;

typedef struct {
  int terminal;  // -1 if there is none, and then nothing ever stops.
  bool shows_builtins;
  bool has_quit;
  Thread *speaker;  // The thread that has the terminal, and alone uses the next two.
  bool has_greeted;
  Buffer last_motion;

  Mutex lock;  // Guards the breakpoints.
  ARRAY(Breakpoint) breakpoints;
} StepSession;

typedef enum {
  COURSE_NARRATE,  // Tell everything, and never stop.
  COURSE_INSTRUCTION,
  COURSE_LINE,
  COURSE_LINE_HERE,  // To the next line of this frame or of a caller.
  COURSE_CONTINUE,
} CourseKind;

// How far a thread is to go.
typedef struct {
  CourseKind kind;
  uint32_t stops_to_pass;
  Place origin;
} Course;

void session_init(StepSession *session, bool shows_builtins);
void session_destroy(StepSession *session);

Course session_first_course(const StepSession *session, const Thread *thread);

// Tells whether what happens at a place on this course is to be told.
bool course_tells_of(const Course *course, const Place *place);

// Stops at `to`, which is in code that is shown, if the course or a breakpoint says so. It then
// takes commands until one sets a new course.
void session_arrive(StepSession *session, Narrator *narrator, Course *course, const Place *from,
                    const Place *to);

// For commands.c: what a command works on.
typedef struct {
  StepSession *session;
  Thread *thread;
  const Place *place;
  Course *course;
  Buffer reply;
} Stop;

// Returns true if the thread is to go on.
bool commands_run(Stop *stop, const char *line);

#endif
