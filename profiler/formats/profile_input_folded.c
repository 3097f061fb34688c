// Reads what profile_folded.c writes.

#include <stdlib.h>

#include "base/clock.h"
#include "profiler/formats/profile_input.h"

// Undoes the two escapes that only this format needs. The others are how a name is shown anyway.
static const char *unescape(const char *start, const char *end, Buffer *out) {
  buffer_truncate(out, 0);
  for (; start < end; start++) {
    bool is_semicolon = end - start >= 4 && memcmp(start, "\\x3b", 4) == 0;
    bool is_space = end - start >= 4 && memcmp(start, "\\x20", 4) == 0;
    buffer_append_byte(out, is_semicolon ? ';' : is_space ? ' ' : (uint8_t)*start);
    if (is_semicolon || is_space) start += 3;
  }
  return buffer_text(out);
}

// Reads a frame such as "[thread main]", given its opening.
static bool take_label(const char *start, const char *end, const char *opening, Buffer *out) {
  size_t length = strlen(opening);
  if ((size_t)(end - start) <= length || memcmp(start, opening, length) != 0) return false;
  if (end[-1] != ']') return false;
  unescape(start + length, end - 1, out);
  return true;
}

typedef struct {
  StoredProfile *stored;
  size_t line;
  Error *error;
} Reader;

static bool reject(const Reader *reader, const char *cause) {
  return stored_profile_fail(reader->stored, STATUS_BAD_DATA, reader->error, "line %zu %s",
                             reader->line, cause);
}

static bool begin(const Reader *reader, bool is_allocation) {
  StoredProfile *stored = reader->stored;
  const char *measure = is_allocation ? "alloc_space" : MEASURE_OF_ANY_CLOCK;
  if (stored->wanted_measure && strcmp(stored->wanted_measure, measure) != 0) {
    return stored_profile_fail(stored, STATUS_USAGE, reader->error, "it has no %s, only %s",
                               stored->wanted_measure, measure);
  }
  if (reader->line > 1 && strcmp(stored->measure, measure) != 0) {
    return reject(reader, "mixes times and allocations");
  }
  return stored_profile_begin(stored, measure, is_allocation ? "bytes" : "nanoseconds", true,
                              reader->error);
}

// A Stack starts with the running method, so the line is read from its end.
static bool read_line(const Reader *reader, const char *start, const char *end) {
  const char *space = memrchr(start, ' ', (size_t)(end - start));
  if (!space || space + 1 == end || space + 1 + strspn(space + 1, "0123456789") != end ||
      memchr(start, '\0', (size_t)(end - start))) {
    return reject(reader, "is not a stack and a weight");
  }
  SCOPED_BUFFER(thread);
  SCOPED_BUFFER(class_name);
  SCOPED_BUFFER(name);
  Stack stack;
  stack_clear(&stack);
  bool is_allocation = false, has_room = true;
  for (const char *frame, *frame_end = space;; frame_end = frame - 1) {
    const char *semicolon = memrchr(start, ';', (size_t)(frame_end - start));
    frame = semicolon ? semicolon + 1 : start;
    if (frame == frame_end) return reject(reader, "has an empty frame");
    if (frame_end == space && take_label(frame, frame_end, "[new ", &class_name)) {
      is_allocation = true;
    } else if (frame != start || !take_label(frame, frame_end, "[thread ", &thread)) {
      MethodInfo method = {METHOD_KIND_PSEUDO, .name = unescape(frame, frame_end, &name)};
      MethodId id = stack_table_add_method(&reader->stored->profile.stacks, 0, &method);
      has_room &= id != METHOD_UNKNOWN;
      stack_push(&stack, id, 0);
    }
    if (frame == start) break;
  }
  if (!has_room || thread.failed || class_name.failed || name.failed) {
    return stored_profile_fail(reader->stored, STATUS_RUNTIME_ERROR, reader->error,
                               "out of memory");
  }
  double weight = (double)strtoull(space + 1, NULL, 10) * (is_allocation ? 1 : (double)NS_PER_US);
  return begin(reader, is_allocation) &&
         stored_profile_add(reader->stored, &stack, thread.length > 0 ? thread.bytes : "(unnamed)",
                            buffer_text(&class_name), 0, weight, reader->error);
}

bool profile_read_folded(StoredProfile *stored, const char *bytes, size_t length, Error *error) {
  Reader reader = {stored, 1, error};
  for (const char *next = bytes; next < bytes + length; reader.line++) {
    const char *end = memchr(next, '\n', (size_t)(bytes + length - next));
    if (!end) return reject(&reader, "is cut short");
    if (!read_line(&reader, next, end)) return false;
    next = end + 1;
  }
  return true;
}
