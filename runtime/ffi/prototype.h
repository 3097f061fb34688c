// Parsed types and signatures, ready for libffi.
//
// Each distinct text is parsed once and kept until the process ends. C may still be inside a call,
// or hold a callback, after the runtime that described it has gone, so nothing shorter is safe.

#ifndef NESTBOX_RUNTIME_FFI_PROTOTYPE_H
#define NESTBOX_RUNTIME_FFI_PROTOTYPE_H

#include <ffi.h>

#include "runtime/ffi/c_type.h"
#include "vm/thread.h"

// Enough for any type, and for libffi, which writes results a whole register at a time.
enum { C_SLOT_ALIGNMENT = 16 };

// A call converts its arguments into a frame, which starts with a slot for the result.
typedef struct {
  const CSignature *signature;
  size_t frame_size;
  uint16_t offsets[C_MAX_PARAMETERS];  // Of each argument in the frame.
  bool is_direct;          // The frame is Registers, and libffi has no part in the call.
  size_t split_parameter;  // See registers_find_faulty_struct.
  ffi_cif call_interface;  // Has two parameters in place of that one.
  ffi_cif interface;       // For callbacks.
} Prototype;

static inline size_t c_slot_size(const CType *type) {
  return c_align(MAX(type->size, 1), C_SLOT_ALIGNMENT);
}

// Parses into the caller's arena, and keeps nothing.
Prototype *prototype_parse(const char *text, Arena *arena, Error *error);

// These take a script's strings, and return NULL after raising an error.
Prototype *prototype_from_text(Thread *thread, Value text);
const CType *c_type_from_text(Thread *thread, Value text);
const CField *c_field_from_text(Thread *thread, Value struct_text, Value name);

// Returns the text of a string that C can take, or NULL after raising an error about `what`.
const char *c_text_of(Thread *thread, Value value, const char *what);

#endif
