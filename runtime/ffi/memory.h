// Pointers and buffers.
//
// A Buffer's bytes are the payload of a foreign object, which the collector never moves. A Pointer
// is an address and, if that lies in a Buffer, the Buffer, which it keeps alive and by which it is
// bounds-checked. Both are ordinary instances of classes in ffi.wren, since a foreign object cannot
// refer to others. Only C touches their fields.

#ifndef NESTBOX_RUNTIME_FFI_MEMORY_H
#define NESTBOX_RUNTIME_FFI_MEMORY_H

#include "vm/thread.h"

typedef struct {
  char *address;
  Instance *buffer;  // NULL for C's memory, whose bounds we cannot know.
} Location;

// Returns false if the value is neither a Buffer nor a Pointer.
bool memory_locate(const Thread *thread, Value value, Location *location);

// Returns null for NULL, and VALUE_FAILED after raising an error.
Value memory_new_pointer(Thread *thread, Location location);

// Keeps `value` alive while the buffer lives, or until another is kept for the same place. The
// collector does not look at a buffer's bytes, so it misses the addresses stored there.
MUST_CHECK bool memory_keep(Thread *thread, Location place, Value value);

extern const NativeMethod MEMORY_METHODS[], BUFFER_METHODS[], POINTER_METHODS[];

#endif
