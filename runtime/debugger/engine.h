// The debugger's engine, as a front end sees it. inspect.h has the questions that it can ask.
//
// A *session* is one front end, on a thread of its own that the VM does not know. It gives orders
// and takes events. All that is declared here is for that thread alone, unless it says otherwise.
//
//   script thread                                 session's thread
//   meets a mark (vm/marks.h), tests its condition
//   has every thread watched, queues a stop  ---> debugger_wait returns it
//   is *held*, as the others are at their         asks about frames and values, each time under a
//     next instruction                              suspension that lasts microseconds
//   runs an expression                       <--- debugger_evaluate
//   goes on                                  <--- debugger_continue, debugger_step
//
// A held thread is merely waiting, as for a lock. So collections, heap dumps, jcmd and shutdown all
// work while the program is stopped, which they would not under one long suspension.

#ifndef NESTBOX_RUNTIME_DEBUGGER_ENGINE_H
#define NESTBOX_RUNTIME_DEBUGGER_ENGINE_H

#include "runtime/kernel/runtime.h"

typedef struct Debugger Debugger;

// Stands for a frame, a scope or an object until the program next runs. 0 stands for nothing.
typedef uint32_t DebugHandle;

// ---- Sessions ----

// When it returns, the session ends: its breakpoints go, the program runs on, and `fd` is closed.
typedef void DebugFrontEnd(Debugger *debugger, int fd);

// For any thread. Takes over `fd`, which may be -1, unless it fails, as it does while another
// session lasts. If `holds_program`, or under --debug-wait, no instruction runs until the front end
// says so, and no event tells of that stop. Without `holds_program`, `fd` is a client's socket.
MUST_CHECK bool debugger_begin(Runtime *runtime, DebugFrontEnd *front_end, int fd,
                               bool holds_program, Error *error);

// For a front end whose `fd` came from the attach socket: tells the client that it has succeeded.
// From then on reads block, and a send gives up after some seconds.
void debugger_greet_client(int fd);

Runtime *debugger_runtime(const Debugger *debugger);

// The shutdown stage. It sends DEBUG_ENDED, and waits for the front end to return.
void debugger_stop(Runtime *runtime);

// Ends the program with that status, as Process.exit would. The front end returns next, and gets
// no more events. A host is left running.
void debugger_end_program(Debugger *debugger, int status);

// ---- Events ----

typedef enum {
  DEBUG_READABLE,  // No event, but the descriptor has input or has ended.
  DEBUG_STOPPED,
  DEBUG_LOGGED,    // `text` is a breakpoint's message or a warning, with no newline.
  DEBUG_RESOLVED,  // A module has been loaded, and the breakpoint's status has changed.
  DEBUG_ENDED,     // The runtime is shutting down, with `status`. It comes again at every wait.
} DebugEventKind;

typedef enum {
  STOP_ENTRY,
  STOP_STEP,        // After a step out, `text` describes the value that was returned.
  STOP_BREAKPOINT,  // If there is `text`, it says why the condition could not be tested.
  STOP_PAUSE,
  STOP_CAUGHT_ERROR,  // For these two, `text` is the error's.
  STOP_UNCAUGHT_ERROR,
} StopReason;

typedef struct {
  DebugEventKind kind;
  StopReason reason;
  uint64_t thread;
  uint32_t breakpoint;
  int status;
  const char *text;  // Never NULL. It lasts until the next wait.
} DebugEvent;

// Waits for the next event, or until `fd` can be read. `fd` may be -1.
DebugEvent debugger_wait(Debugger *debugger, int fd);
bool debugger_has_event(Debugger *debugger);

// ---- Running ----

bool debugger_is_stopped(Debugger *debugger);

// For any thread. A stop follows, unless the program is stopped already.
void debugger_pause(Debugger *debugger);

// These do nothing unless the program is stopped.
void debugger_continue(Debugger *debugger);

typedef enum {
  STEP_ENTRY,  // To the first line that any thread runs. It takes no frame.
  STEP_IN,     // To the thread's next line, in whatever frame or fiber.
  STEP_OVER,   // To the frame's next line, even if its fiber yields in between.
  STEP_OUT,
} StepKind;

// With no `frame`, it takes the innermost of `thread`. All threads run meanwhile.
void debugger_step(Debugger *debugger, StepKind kind, uint64_t thread, DebugHandle frame);

// A session starts with ERRORS_UNCAUGHT.
typedef enum { ERRORS_NONE, ERRORS_UNCAUGHT, ERRORS_ALL } ErrorStops;
void debugger_stop_on_errors(Debugger *debugger, ErrorStops stops);

// For a front end that decides for itself, as --step does. These are called in turn on a script's
// thread, before each instruction that the engine sees, and a stop comes before the last.
// Under a watcher a stop holds only its own thread, and any other that would stop waits its turn.
typedef struct {
  bool (*wants_stop)(Thread *thread);
  bool (*heeds_breakpoints)(Thread *thread);
  void (*goes_on)(Thread *thread);
} DebugWatcher;

// If `is_for_all`, the engine sees every instruction, which is slow.
void debugger_watch(Debugger *debugger, const DebugWatcher *watcher, bool is_for_all);

// ---- Breakpoints ----

// The strings are copied, and each may be NULL or empty.
typedef struct {
  const char
      *source;  // A file's path or its end, or the name of a module or a DebugFrame's source.
  uint32_t line;
  const char *method;     // In place of those two: "update", "World.update" or "World.update(_)".
  const char *condition;  // An expression.
  const char *hits;       // Which of the hits that meet it count: "3", ">= 3", "> 3" or "% 3".
  const char *message;    // Logged in place of a stop, with the value of each {expression}.
  // For a watcher: it is at every instruction of just that line, in every text compiled into the
  // module, which may be built in.
  bool is_literal;
} BreakpointRequest;

typedef enum {
  BREAKPOINT_PENDING,  // No such module or method has been loaded yet.
  BREAKPOINT_SET,
  BREAKPOINT_NO_CODE,  // At that line or after it.
} BreakpointState;

typedef struct {
  BreakpointState state;
  uint32_t line;  // Where it is set, which may be after the line that was asked for.
  uint64_t hit_count;
} BreakpointStatus;

// Returns a number from 1 up, or 0 if the request is not valid.
uint32_t debugger_add_breakpoint(Debugger *debugger, const BreakpointRequest *request,
                                 Error *error);
void debugger_remove_breakpoint(Debugger *debugger, uint32_t breakpoint);
// Makes those two take effect. It walks the heap, so call it once for a batch.
MUST_CHECK bool debugger_apply_breakpoints(Debugger *debugger, Error *error);
BreakpointStatus debugger_breakpoint_status(Debugger *debugger, uint32_t breakpoint);

#endif
