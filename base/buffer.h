// Growable bytes and growable arrays, on malloc. Both start out zeroed.
//
// A Buffer remembers that it ran out of memory and ignores what follows, so a writer appends
// freely and checks `failed` once, at the end.

#ifndef NESTBOX_BASE_BUFFER_H
#define NESTBOX_BASE_BUFFER_H

#include <stdarg.h>

#include "base/error.h"

typedef struct {
  char *bytes;  // Followed by a NUL; NULL until the first append.
  size_t length;
  size_t capacity;
  bool failed;
  bool is_fixed;  // `bytes` is the caller's, and never grows: for where malloc is not safe.
} Buffer;

void buffer_free(Buffer *buffer);
// Keeps the first `length` bytes, and the memory.
void buffer_truncate(Buffer *buffer, size_t length);
// Adds `length` bytes for the caller to fill in, or returns NULL.
char *buffer_extend(Buffer *buffer, size_t length);

void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_append_byte(Buffer *buffer, uint8_t byte);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

// Appends all that is left to read. `name` is for the error.
MUST_CHECK bool buffer_read_descriptor(Buffer *buffer, int fd, const char *name, Error *error);
MUST_CHECK bool buffer_read_file(Buffer *buffer, const char *path, Error *error);

static inline const char *buffer_text(const Buffer *buffer) {
  return buffer->bytes ? buffer->bytes : "";
}

// Declares a Buffer that is freed at the end of the block.
#define SCOPED_BUFFER(name) Buffer name __attribute__((cleanup(buffer_free))) = {0}

// A growable array of `Type`. Its owner frees `items`.
#define ARRAY(Type)  \
  struct {           \
    Type *items;     \
    size_t count;    \
    size_t capacity; \
  }

// Both return false, and change nothing, if memory runs out.
#define ARRAY_RESERVE(array, wanted) \
  ((wanted) <= (array)->capacity ||  \
   array_grow(&(array)->items, &(array)->capacity, wanted, sizeof *(array)->items))
#define ARRAY_PUSH(array, ...)                 \
  (ARRAY_RESERVE(array, (array)->count + 1) && \
   ((array)->items[(array)->count++] = __VA_ARGS__, true))

MUST_CHECK bool array_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);

#endif
