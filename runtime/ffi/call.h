// Calls from Wren to C.
//
// The arguments are converted while the thread is runnable. Then it calls in the native state and
// out of the collector's way, so however long C takes, it holds up no dump, sample or collection.
// Objects never move, so C can use a buffer or a string meanwhile.

#ifndef NESTBOX_RUNTIME_FFI_CALL_H
#define NESTBOX_RUNTIME_FFI_CALL_H

#include "runtime/ffi/prototype.h"

// It lives on the caller's stack, where the collector sees `error`.
typedef struct {
  Thread *thread;
  Prototype *prototype;
  void (*function)(void);
  char *frame;
  Value error;  // Of the first callback that failed, or null.
} CCall;

// The call whose C code this OS thread is running, if any. A callback clears it while it lasts.
extern _Thread_local CCall *call_in_progress;

// C's stdout and ours are buffered apart, so each side flushes before the other runs.
void call_flush_c_output(void);

// Returns false if the value is not a CFunction.
bool call_function_address(const Thread *thread, Value value, char **address);

// The class CFunction.
extern const NativeMethod C_FUNCTION_METHODS[];
NativeFn call_allocate_function;

// What errno was when this thread's last call returned.
int call_last_errno(void);

#endif
