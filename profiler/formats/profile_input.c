#include "profiler/formats/profile_input.h"

#include <errno.h>
#include <stdio.h>
#include <zlib.h>

#include "base/text.h"

// A small file can inflate to any size.
enum { READ_STEP = 1 << 16, MAX_CONTENT_BYTES = 1 << 30 };
// Every sum must fit an integer.
#define MAX_TOTAL 0x1p62

bool stored_profile_fail(StoredProfile *stored, ExitStatus status, Error *error, const char *format,
                         ...) {
  SCOPED_BUFFER(text);
  SCOPED_BUFFER(printable);
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  text_append_printable_text(&printable, buffer_text(&text));
  stored->failure = status;
  return error_set(error, "%s", printable.length > 0 ? printable.bytes : "out of memory");
}

bool stored_profile_begin(StoredProfile *stored, const char *measure, const char *unit,
                          bool is_folded, Error *error) {
  if (stored->measure[0] && stored->is_folded != is_folded) {
    return stored_profile_fail(stored, STATUS_BAD_DATA, error,
                               "folded stacks and pprof files cannot be added up");
  }
  if (stored->measure[0] && strncmp(stored->measure, measure, sizeof stored->measure - 1) != 0) {
    return stored_profile_fail(stored, STATUS_BAD_DATA, error,
                               "it measures %s, and the files before it %s", measure,
                               stored->measure);
  }
  (void)snprintf(stored->measure, sizeof stored->measure, "%s", measure);
  bool is_size = strcmp(unit, "bytes") == 0;
  stored->is_count = !is_size && strcmp(unit, "nanoseconds") != 0;
  stored->is_folded = is_folded;
  stored->profile.kind = is_size || text_ends_with(measure, "_objects") ? PROFILE_ALLOCATION
                         : strcmp(measure, "wall") == 0                 ? PROFILE_WALL
                                                                        : PROFILE_CPU;
  return true;
}

bool stored_profile_add(StoredProfile *stored, const Stack *stack, const char *thread,
                        const char *class_name, double count, double weight, Error *error) {
  stored->total += count + weight;
  if (stored->total > MAX_TOTAL) {
    return stored_profile_fail(stored, STATUS_BAD_DATA, error,
                               "its values are negative or too big");
  }
  StackId id = stack_table_add(&stored->profile.stacks, stack);
  return ((id != STACK_NONE || stack->depth == 0) &&
          profile_add_to_row(&stored->profile, id, thread, class_name, count, weight)) ||
         stored_profile_fail(stored, STATUS_RUNTIME_ERROR, error, "out of memory");
}

static bool read_all(StoredProfile *stored, gzFile file, Buffer *content, Error *error) {
  for (int length = READ_STEP; length == READ_STEP;) {
    if (content->length >= MAX_CONTENT_BYTES) {
      return stored_profile_fail(stored, STATUS_BAD_DATA, error, "it holds more than 1 GB");
    }
    char *room = buffer_extend(content, READ_STEP);
    if (!room) return stored_profile_fail(stored, STATUS_RUNTIME_ERROR, error, "out of memory");
    length = gzread(file, room, READ_STEP);
    buffer_truncate(content, content->length - READ_STEP + (size_t)MAX(length, 0));
  }
  int failure = errno, code;
  gzerror(file, &code);
  if (code == Z_ERRNO) {
    return stored_profile_fail(stored, STATUS_NO_INPUT, error, "%s", strerror(failure));
  }
  return code == Z_OK || stored_profile_fail(stored, STATUS_BAD_DATA, error, "the gzip data is %s",
                                             code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool read_file(StoredProfile *stored, const char *path, Error *error) {
  gzFile file = gzopen(path, "rbe");
  if (!file) return stored_profile_fail(stored, STATUS_NO_INPUT, error, "%s", strerror(errno));
  SCOPED_BUFFER(content);
  bool was_read = read_all(stored, file, &content, error);
  bool is_pprof = gzdirect(file) ? text_ends_with(path, ".pb.gz") || text_ends_with(path, ".pb")
                                 : !text_ends_with(path, ".folded.gz");
  gzclose(file);
  if (!was_read) return false;
  if (text_ends_with(path, ".prof") || text_ends_with(path, ".jfr")) {
    return stored_profile_fail(stored, STATUS_BAD_DATA, error,
                               "only .pb.gz and .folded profiles can be read");
  }
  return (is_pprof ? profile_read_pprof : profile_read_folded)(stored, buffer_text(&content),
                                                               content.length, error);
}

bool profile_read_file(StoredProfile *stored, const char *path, Error *error) {
  Error cause;
  return read_file(stored, path, &cause) ||
         error_set(error, "cannot read %s: %s", path, cause.message);
}
