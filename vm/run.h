// Running script code from C.
//
// A run starts a root fiber, and lasts until no fiber is left to run. It re-enters the interpreter
// after each request that the thread has to answer and each error that a fiber catches. The thread
// must be runnable; it may be inside a FRAMED method or a hook, and then the run is nested.

#ifndef NESTBOX_VM_RUN_H
#define NESTBOX_VM_RUN_H

#include "vm/thread.h"

typedef enum {
  RUN_FINISHED,       // The value is what the last fiber returned.
  RUN_SUSPENDED,      // The last fiber yielded or suspended, with none to go back to.
  RUN_FAILED,         // The value is an error that nothing caught.
  RUN_STOPPED,        // By thread_request_stop, with no message.
  RUN_COMPILE_ERROR,  // The errors have been reported.
} RunStatus;

typedef struct {
  RunStatus status;
  Value value;
} RunResult;

typedef enum { RUN_REPORT_ERRORS, RUN_KEEP_ERRORS } RunErrors;

// `args` holds the receiver, or for a block its closure, and then the arguments. With
// RUN_KEEP_ERRORS an uncaught error is only returned, and `thread->failed_fiber` has its frames.
RunResult run_function(Thread *thread, Function *function, const Value *args, RunErrors errors);

// Calls a method by its signature, such as "call(_)". It makes a stub each time; to call often,
// keep one from function_new_call_stub.
RunResult run_method(Thread *thread, const char *signature, const Value *args, RunErrors errors);

// Compiles and runs statements in a module, which is made if it is new. `path` may be NULL.
RunResult run_source(Thread *thread, const char *module_name, const char *path, const char *source,
                     size_t length);

// Delivers an error that C code has raised outside any run, as a failed run would.
RunResult run_fail(Thread *thread, RunErrors errors);

// Has the front end report an error that nothing has caught.
void run_report_error(Thread *thread, Value error);

#endif
