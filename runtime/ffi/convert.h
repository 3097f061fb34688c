// Wren values to C's bytes and back.
//
// No conversion loses anything silently: a fraction, an integer out of range, an unknown field or a
// string that C would cut short is an error that says where it was. Bytes need not be aligned.

#ifndef NESTBOX_RUNTIME_FFI_CONVERT_H
#define NESTBOX_RUNTIME_FFI_CONVERT_H

#include "runtime/ffi/c_type.h"
#include "runtime/ffi/memory.h"

// What is being converted. The chain is put into words only for an error: "Argument 2 of
// 'move', field 'corners', element 3,".
typedef struct Subject {
  enum { SUBJECT_NAMED, SUBJECT_ARGUMENT, SUBJECT_RESULT, SUBJECT_FIELD, SUBJECT_ELEMENT } kind;
  const char *name;  // Of a function (NULL for a callback) or a field, or else the whole text.
  size_t index;
  const struct Subject *outer;
} Subject;

// A string or a buffer must outlive the bytes that point to it. During a call the caller's stack
// sees to that, and in a Buffer the buffer does. Elsewhere nothing can, so a string is refused.
typedef struct {
  Thread *thread;
  bool is_for_call;
  const char *start;  // Of the bytes being written,
  Location home;      // and where they will be copied to.
  List *targets;      // Offset and object, for each that the bytes point to.
} Conversion;

// Both functions return false after raising an error.
MUST_CHECK bool convert_to_c(Conversion *conversion, const CType *type, Value value, char *bytes,
                             const Subject *subject);
// Has the home's buffer keep the targets alive.
MUST_CHECK bool convert_keep_targets(const Conversion *conversion);

// These return VALUE_FAILED after raising an error.
Value convert_from_c(Thread *thread, const CType *type, const char *bytes, const Subject *subject);
Value convert_from_integer(Thread *thread, uint64_t bits, bool is_signed, const Subject *subject);

// A narrow integer in a register, as in libffi's results, takes the whole of it. These change one
// to the other in place.
void convert_narrow(const CType *type, char *bytes);
void convert_widen(const CType *type, char *bytes);

#endif
