// The `ffi` module, with which a script calls C libraries through libffi.
//
//   c_type.c     parses "double(double)", and lays out structs
//   prototype.c  describes the result to libffi, once for each text
//   convert.c    values to bytes and back
//   call.c       Wren to C
//   callback.c   C to Wren
//   memory.c     pointers and buffers
//   library.c    dlopen and dlsym
//
// This is the one module with which a script can crash the VM, since we must take its word for what
// a function's signature is and for what lies behind a pointer. All that can be checked is.

#ifndef NESTBOX_RUNTIME_FFI_FFI_H
#define NESTBOX_RUNTIME_FFI_FFI_H

#include "runtime/kernel/runtime.h"

typedef struct Ffi {
  // Set when the module is imported, whose variables keep them alive.
  Class *pointer_class, *buffer_class, *bytes_class, *function_class, *callback_class;
  bool is_closed;  // Guarded by the lock in callback.c.
} Ffi;

static inline Ffi *ffi_of(const Thread *thread) { return runtime_of(thread)->ffi; }

#endif
