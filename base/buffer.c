#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool array_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size) {
  size_t grown = MAX(MAX(wanted, 16), *capacity * 2);
  void *items;
  memcpy(&items, items_pointer, sizeof items);
  items = reallocarray(items, grown, item_size);
  if (!items) return false;
  memcpy(items_pointer, &items, sizeof items);
  *capacity = grown;
  return true;
}

void buffer_free(Buffer *buffer) {
  free(buffer->bytes);
  *buffer = (Buffer){0};
}

void buffer_truncate(Buffer *buffer, size_t length) {
  if (length >= buffer->length) return;
  buffer->length = length;
  buffer->bytes[length] = '\0';
}

char *buffer_extend(Buffer *buffer, size_t length) {
  if (buffer->failed || length >= SIZE_MAX / 2) {
    buffer->failed = true;
    return NULL;
  }
  size_t wanted = buffer->length + length + 1;
  if (wanted > buffer->capacity &&
      (buffer->is_fixed || !array_grow(&buffer->bytes, &buffer->capacity, wanted, 1))) {
    buffer->failed = true;
    return NULL;
  }
  char *start = buffer->bytes + buffer->length;
  buffer->length += length;
  start[length] = '\0';
  return start;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length) {
  char *start = buffer_extend(buffer, length);
  if (start && length > 0) memcpy(start, bytes, length);
}

void buffer_append_byte(Buffer *buffer, uint8_t byte) { buffer_append(buffer, &byte, 1); }

void buffer_append_text(Buffer *buffer, const char *text) {
  buffer_append(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
  char first_try[256];
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(first_try, sizeof first_try, format, arguments);
  if (length < 0) {
    buffer->failed = true;
  } else if ((size_t)length < sizeof first_try) {
    buffer_append(buffer, first_try, (size_t)length);
  } else {
    char *start = buffer_extend(buffer, (size_t)length);
    if (start) vsnprintf(start, (size_t)length + 1, format, again);
  }
  va_end(again);
}

bool buffer_read_descriptor(Buffer *buffer, int fd, const char *name, Error *error) {
  for (;;) {
    size_t length = buffer->length;
    size_t room = MAX(length, 4096);
    char *start = buffer_extend(buffer, room);
    if (!start) return error_set_errno(error, ENOMEM, "cannot read %s", name);
    ssize_t count = read(fd, start, room);
    buffer_truncate(buffer, length + (size_t)MAX(count, 0));
    if (count == 0) return true;
    if (count < 0 && errno != EINTR) return error_set_errno(error, errno, "cannot read %s", name);
  }
}

bool buffer_read_file(Buffer *buffer, const char *path, Error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return error_set_errno(error, errno, "cannot read %s", path);
  bool was_read = buffer_read_descriptor(buffer, fd, path, error);
  close(fd);
  return was_read;
}
