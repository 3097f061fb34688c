// The names of C's scalar types, with the sizes that they have on this machine.

#ifndef NESTBOX_RUNTIME_FFI_C_NAMES_H
#define NESTBOX_RUNTIME_FFI_C_NAMES_H

#include "runtime/ffi/c_type.h"

// `name` has one space between words, as in "unsigned long". Returns NULL if it is unknown.
const CType *c_names_find(const char *name);
// Returns the known name that was most likely meant, or NULL.
const char *c_names_suggest(const char *name);

#endif
