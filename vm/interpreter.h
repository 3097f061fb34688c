// The interpreter's loop. It only executes instructions; run.c deals with all that interrupts it.

#ifndef NESTBOX_VM_INTERPRETER_H
#define NESTBOX_VM_INTERPRETER_H

#include "vm/thread.h"

typedef enum {
  LEFT_FOR_REQUEST,   // Between two instructions, because someone asked.
  LEFT_FOR_HOT_CODE,  // Likewise, for the VM's JitHooks.
  LEFT_FOR_ERROR,     // `thread->error` has been raised.
  LEFT_FINISHED,      // A fiber with no caller has returned `*result`.
  LEFT_SUSPENDED,     // A fiber has yielded or suspended, and none is left to run.
} InterpreterExit;

// Continues the thread's fiber, and executes at least one instruction whatever has been requested,
// except the very first time, and after hot code.
InterpreterExit interpret(Thread *thread, Value *result, bool follows_hot_code);

#endif
