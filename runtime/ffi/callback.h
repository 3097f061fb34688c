// Calls from C to Wren.
//
// A Callback is a libffi closure, which is a few instructions at an address of their own, and a
// pinned reference to a Fn. The collector cannot tell whether C still holds that address, so a
// callback lives until it is freed.
//
// C may call it in three situations:
//
//   - inside an ffi call on the same thread, as qsort does. An error waits in that call, and is
//     raised when it returns.
//   - on any other thread, which is attached as a daemon for the duration if it is not known. No
//     script is waiting there, so an error is reported like an uncaught one.
//   - too late, when the callback is freed or its runtime has ended. It returns zero.
//
// For the sake of the last, closures belong to the process and are never unmapped. A freed one is
// reused, but only after many others have been.

#ifndef NESTBOX_RUNTIME_FFI_CALLBACK_H
#define NESTBOX_RUNTIME_FFI_CALLBACK_H

#include "runtime/kernel/runtime.h"

// Returns false if the value is not a Callback. The address of one that is freed is NULL.
bool callback_address(const Thread *thread, Value value, char **address);

// Frees the runtime's callbacks, and has the threads that they attached leave.
void callbacks_close(Runtime *runtime);

// The class Callback.
extern const NativeMethod CALLBACK_METHODS[];
NativeFn callback_allocate;

#endif
