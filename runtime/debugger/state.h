// What the files of the engine share. Front ends have engine.h and inspect.h.
//
//   session.c      the front end's thread, and its events    breakpoints.c   lines to marks, and
//   hits stopping.c     stopping, holding and letting go          stepping.c      where a step ends
//   frames.c       threads, frames, sources and handles      evaluate.c      running an expression
//   variables.c    values as trees

#ifndef NESTBOX_RUNTIME_DEBUGGER_STATE_H
#define NESTBOX_RUNTIME_DEBUGGER_STATE_H

#include "base/daemon.h"
#include "runtime/debugger/inspect.h"
#include "vm/place.h"

// An expression, and what became of it. It lies in the Debugger, or under SCOPED_KEEP.
typedef struct {
  const char *expression;
  Place frame;  // Nowhere, for the top level of `module`.
  Module *module;
  Value result;  // VALUE_FAILED once `error` is set.
  Error *error;
} Evaluation;

// A thread that waits in the engine. It lies on that thread's stack.
typedef struct Hold {
  Thread *thread;
  Evaluation *job;  // The thread clears this when it has done it.
  bool is_let_go;   // Even if another thread has stopped since.
  struct Hold *next;
} Hold;

typedef struct {
  enum { STEP_IS_OVER, STEP_WATCHES, STEP_HAS_MARKS } state;
  StepKind kind;
  uint32_t thread_id;  // That is watched; 0 for any.
  Place origin;
  uint32_t line;
  Value returned;  // By the frame that was stepped out of, or VALUE_ABSENT.
} Step;

// What a DebugHandle stands for.
typedef struct {
  enum { REFERENT_FRAME, REFERENT_LOCALS, REFERENT_OBJECT } kind;
  Value object;
  Place frame;  // That it is, or was reached from.
  uint64_t thread;
} Referent;

// A root block, but not one that heap dumps or "why" know of.
struct Debugger {
  Runtime *runtime;
  Listener listener;
  Daemon watchdog;         // Ends an evaluation that takes too long.
  bool is_watchdog_awake;  // Guarded by the thread list's lock.

  // Guards the next two groups. Runnable threads wait for it, so suspend them before taking it.
  Mutex lock;
  Condition changed;

  enum { SESSION_NONE, SESSION_RUNNING, SESSION_LEAVING } session;
  bool has_thread;  // Which is still to be joined.
  pthread_t thread;
  DebugFrontEnd *front_end;
  int fd;
  bool has_client;  // Whose socket that is.
  int bell;
  ARRAY(DebugEvent) events;
  bool is_logging;  // Threads wait until a message is shown, lest their output overtake it.
  bool is_shutting_down;
  int final_status;

  bool is_stopped;
  int64_t pause_deadline_ns;  // NO_DEADLINE unless a pause is wanted.
  Hold *holds;
  bool is_evaluating;  // One of them has a job.
  ErrorStops error_stops;
  Value passing_error;  // It has had its stop, and built-in code is about to raise it again.
  const DebugWatcher *watcher;
  bool is_watching;
  Step step;
  ARRAY(struct Breakpoint *) breakpoints;
  uint32_t last_breakpoint;
  uint32_t breakpoint_era;       // How often their numbers have started again.
  uint64_t fiber_entering_loop;  // See breakpoints.c.

  // The rest is the session thread's own.
  char *last_text;
  bool has_just_logged;
  int exit_status;  // -1 unless the front end has asked to end the program.
  Evaluation evaluation;
  Error evaluation_error;
  Referent *referents;  // A root block.
  size_t referent_count, referent_capacity;
  DebugHandle expired_handles;
};

static inline ThreadList *debugged_threads(const Debugger *debugger) {
  return debugger->runtime->vm->threads;
}

static inline Place place_of_frame(const Frame *frame) {
  return (Place){frame->fiber, fiber_id(frame->fiber), frame->function,
                 (size_t)(frame->registers - frame->fiber->stack), frame_offset(frame)};
}

static inline bool place_is_same_frame(const Place *a, const Place *b) {
  return a->fiber_id == b->fiber_id && a->base == b->base && a->function == b->function;
}

// An expression's foreign method may wait for a held thread, and the session's thread for that.
void session_let_go_if_deserted(Debugger *debugger);

// ---- The caller of these holds the lock ----

// Queues a copy of the event and its text.
void session_post(Debugger *debugger, DebugEvent event);
void session_log(Debugger *debugger, const char *text);

// Listens to what the state calls for. Each change of state ends with this.
void stopping_listen(Debugger *debugger);
void stopping_resume(Debugger *debugger);
void stopping_wake_held(Debugger *debugger);
// For a pause that no thread has come to answer.
void stopping_force_pause(Debugger *debugger);

void step_begin(Debugger *debugger, StepKind kind, uint32_t thread_id, Place origin);
void step_end(Debugger *debugger);
bool step_wants_mark(const Step *step, const Function *function, uint32_t offset);
bool step_has_arrived(const Step *step, const Thread *thread, const Place *place);
// The instruction at `place` is about to run.
void step_before_instruction(Debugger *debugger, const Thread *thread, const Place *place);
void step_after_failure(Debugger *debugger, const Thread *thread, const Fiber *fiber);

// A thread may get round to its hit only in a later session, where the number is another's.
typedef struct {
  uint32_t era, number;
} BreakpointId;

bool breakpoint_exists(const Debugger *debugger, BreakpointId id);
// Gives a function the marks that the breakpoints and the step call for, and no others.
// `context` is the debugger.
void breakpoints_mark(void *context, Function *function);
void breakpoints_add_code(Debugger *debugger, Function *compiled);
void breakpoints_free(Debugger *debugger);

// ---- The caller of these has suspended all threads ----

// The function is NULL if the frame is no longer there.
Frame frame_at(const Place *place);
// The innermost of a thread, or of a parked fiber that has been listed.
Frame frames_written_by_user(const Debugger *debugger, uint64_t thread);
const Referent *referent_of(const Debugger *debugger, DebugHandle handle, Error *error);
// Returns 0 if memory has run out.
DebugHandle referent_add(Debugger *debugger, Referent referent);
// Assigns to a local or a capture, if the frame still has it.
void variable_set_in_frame(Debugger *debugger, const Place *frame, const char *name, Value value);

// ---- The caller of these has done neither ----

extern EventHandler *const STOPPING_HANDLERS[EVENT_COUNT];

// Tests and counts the breakpoints at the thread's place, and logs their messages. Returns the one
// to stop for, or number 0. `problem` says why, if that is a condition's fault.
BreakpointId breakpoints_hit(Debugger *debugger, Thread *thread, const Place *place,
                             Buffer *problem);

// Tells whether a front end's name for a text is that of the function's.
bool source_is_named(const Function *function, const char *name);
// Moves on to the first frame that a script's author wrote.
void frame_skip_builtins(Frame *frame);
void referents_free(Debugger *debugger);

// Runs it on the calling thread, which is between two instructions or has no run.
void evaluate_on(Debugger *debugger, Thread *thread, Evaluation *evaluation);
// Runs `debugger->evaluation` for the session's thread, on the thread of that id if it can.
void evaluate_for_session(Debugger *debugger, uint64_t thread_id);
DaemonJob evaluate_enforce_deadlines;

// As describe_value, but a string is cut much later.
void variable_describe(Value value, Buffer *out);

// Compiled code has no marks, and keeps registers and variables to itself.
void debugger_drop_compiled_code(Debugger *debugger, const char *reason);

#endif
