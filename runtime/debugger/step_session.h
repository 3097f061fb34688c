// What the two halves of --step share: stepper.c follows each thread, and on a terminal
// step_commands.c says how far the one that has stopped is to go next.

#ifndef NESTBOX_RUNTIME_DEBUGGER_STEP_SESSION_H
#define NESTBOX_RUNTIME_DEBUGGER_STEP_SESSION_H

#include "runtime/debugger/dialogue.h"
#include "runtime/debugger/narrator.h"

typedef struct Stepper {
  bool has_terminal;  // Without one, nothing ever stops.
  bool shows_builtins;
} Stepper;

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

typedef struct {
  char *module;  // Its name or its short name.
  uint32_t line;
  uint32_t number;  // The engine's.
} StepBreakpoint;

// What a command works on.
typedef struct {
  Dialogue dialogue;
  uint64_t thread_id;
  Place place;
  Course course;
  bool has_greeted;
  ARRAY(StepBreakpoint) breakpoints;
} Stop;

extern const DialogueCommand STEP_COMMANDS[];

// All threads must be suspended. Returns NULL if shutdown has taken it out of its run.
Thread *stop_held_thread(const Stop *stop);

#endif
