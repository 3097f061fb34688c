// The `ffi` module, with which a script calls C libraries through libffi.
//
//   ffi/c_type.c     parses "double(double)", and lays out structs
//   ffi/prototype.c  describes the result to libffi, once for each text
//   ffi/convert.c    values to bytes and back
//   ffi/call.c       Wren to C
//   ffi/callback.c   C to Wren
//   ffi/memory.c     pointers and buffers
//   ffi/library.c    dlopen and dlsym
//
// This is the one module with which a script can crash the VM, since we must take its word for what
// a function's signature is and for what lies behind a pointer. All that can be checked is.

#ifndef NESTBOX_RUNTIME_FFI_FFI_H
#define NESTBOX_RUNTIME_FFI_FFI_H

#include "runtime/kernel/runtime.h"

typedef struct Ffi {
  // Set when the module is imported, whose variables keep them alive.
  Class *pointer_class, *buffer_class, *bytes_class, *function_class, *callback_class;
  bool is_closed;  // Guarded by the lock in ffi/callback.c.
} Ffi;

static inline Ffi *ffi_of(const Thread *thread) { return runtime_of(thread)->ffi; }

MUST_CHECK bool ffi_start(Runtime *runtime, Error *error);

// From now on callbacks return zero. It must come before the thread list is deleted, since C's
// threads attach themselves. The caller is not runnable.
void ffi_stop(Runtime *runtime);

void ffi_delete(Runtime *runtime);

#endif
