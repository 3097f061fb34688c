// Shared libraries, and their symbols.
//
// A library is never closed. Its threads may still be running, and C may hold pointers into it that
// we know nothing of.

#ifndef NESTBOX_RUNTIME_FFI_LIBRARY_H
#define NESTBOX_RUNTIME_FFI_LIBRARY_H

#include "vm/native.h"

// The class Library.
extern const NativeMethod LIBRARY_METHODS[];

#endif
