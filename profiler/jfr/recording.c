#include "profiler/jfr/recording.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "base/text.h"

static int64_t deadline_after(int64_t now_ns, int64_t duration_ns) {
  int64_t deadline_ns;
  return __builtin_add_overflow(now_ns, duration_ns, &deadline_ns) ? NO_DEADLINE : deadline_ns;
}

static bool is_number(const char *text) { return text[strspn(text, "0123456789")] == '\0'; }

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void append_new_filename(uint32_t id, int64_t epoch_ns, Buffer *path) {
  buffer_printf(path, "nestbox-pid-%d-", getpid());
  if (id != 0) buffer_printf(path, "id-%u-", id);
  buffer_append_text(path, text_timestamp(epoch_ns).text);
  size_t stem = path->length;
  buffer_append_text(path, ".jfr");
  for (int number = 2; !path->failed && access(path->bytes, F_OK) == 0; number++) {
    buffer_truncate(path, stem);
    buffer_printf(path, "-%d.jfr", number);
  }
}

bool recording_choose_path(const char *filename, uint32_t id, int64_t epoch_ns, Buffer *path,
                           Error *error) {
  if (!filename || filename[0] != '/') {
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder)) {
      return error_set_errno(error, errno, "cannot find the current folder");
    }
    buffer_printf(path, "%s%s", folder, text_ends_with(folder, "/") ? "" : "/");
  }
  if (filename) buffer_append_text(path, filename);
  if (!filename || is_folder(buffer_text(path))) {
    if (!text_ends_with(buffer_text(path), "/")) buffer_append_byte(path, '/');
    append_new_filename(id, epoch_ns, path);
  }
  return path->failed ? error_out_of_memory(error) : output_path_check(path->bytes, error);
}

static bool check_options(const RecorderOptions *options, Error *error) {
  if (options->name && is_number(options->name)) {
    return error_set(error, "a recording cannot be named '%s', as numbers are ids", options->name);
  }
  if (options->duration_ns != 0 && options->duration_ns < NS_PER_SECOND) {
    return error_set(error, "duration must be at least 1s");
  }
  if (options->delay_ns != 0 && options->delay_ns < NS_PER_SECOND) {
    return error_set(error, "delay must be at least 1s");
  }
  return true;
}

bool recording_init(Recording *recording, uint32_t id, const RecorderOptions *options,
                    int64_t now_ns, int64_t epoch_ns, Error *error) {
  *recording = (Recording){.id = id,
                           .state = RECORDING_DELAYED,
                           .change_ns = deadline_after(now_ns, options->delay_ns),
                           .duration_ns = options->duration_ns,
                           .max_age_ns = options->max_age_ns,
                           .lists_processes = options->lists_processes,
                           .max_bytes = options->max_bytes};
  if (!check_options(options, error)) return false;
  if (options->name) {
    buffer_append_text(&recording->name, options->name);
  } else {
    buffer_printf(&recording->name, "%u", id);
  }
  if (recording->name.failed) return error_out_of_memory(error);
  // A recording that ends by itself needs a file, or its data would go with it.
  if (!options->filename && options->duration_ns == 0 && !options->dumps_on_exit) return true;
  return recording_choose_path(options->filename, id, epoch_ns, &recording->path, error);
}

void recording_free(Recording *recording) {
  buffer_free(&recording->name);
  buffer_free(&recording->path);
}

void recording_begin(Recording *recording, const History *history, int64_t now_ns) {
  recording->state = RECORDING_RUNNING;
  recording->change_ns =
      recording->duration_ns != 0 ? deadline_after(now_ns, recording->duration_ns) : NO_DEADLINE;
  recording->chunks = (ChunkRange){history->next_number, history->next_number};
  recording->saved_end = recording->chunks.end;
}

void recording_extend(Recording *recording, const History *history, int64_t now_ns) {
  ChunkRange chunks = {recording->chunks.first, history->next_number};
  if (recording->max_age_ns != 0) {
    chunks = history_between(history, chunks, now_ns - recording->max_age_ns, now_ns);
  }
  recording->chunks = history_newest(history, chunks, recording_max_bytes(recording));
}

uint64_t recording_max_bytes(const Recording *recording) {
  return recording->max_bytes != 0 ? recording->max_bytes : RECORDING_DEFAULT_MAX_BYTES;
}

bool recording_is_called(const Recording *recording, const char *name) {
  return is_number(name) ? strtoull(name, NULL, 10) == recording->id
                         : strcmp(name, buffer_text(&recording->name)) == 0;
}

// These two write values as the JDK does, which is also a way in which they can be typed.

static void append_duration(Buffer *out, const char *key, int64_t duration_ns) {
  static const struct {
    const char *name;
    int64_t ns;
  } UNITS[] = {{"d", 86400 * NS_PER_SECOND}, {"h", 3600 * NS_PER_SECOND}, {"m", 60 * NS_PER_SECOND},
               {"s", NS_PER_SECOND},         {"ms", NS_PER_MS},           {"us", NS_PER_US}};
  if (duration_ns == 0) return;
  size_t unit = 0;
  while (unit + 1 < COUNT_OF(UNITS) && duration_ns % UNITS[unit].ns != 0) unit++;
  buffer_printf(out, " %s=%lld%s", key, (long long)(duration_ns / UNITS[unit].ns),
                UNITS[unit].name);
}

static void append_size(Buffer *out, const char *key, uint64_t bytes) {
  if (bytes == 0) return;
  ShortText size = text_size(bytes);
  int digits = (int)strcspn(size.text, " ");
  buffer_printf(out, " %s=%.*s%s", key, digits, size.text, size.text + digits + 1);
}

void recording_describe(const Recording *recording, Buffer *out) {
  static const char *const STATES[] = {[RECORDING_DELAYED] = "delayed",
                                       [RECORDING_RUNNING] = "running",
                                       [RECORDING_STOPPED] = "stopped"};
  buffer_printf(out, "Recording %u: name=", recording->id);
  text_append_printable(out, recording->name.bytes, recording->name.length);
  append_duration(out, "duration", recording->duration_ns);
  append_size(out, "maxsize", recording->max_bytes);
  append_duration(out, "maxage", recording->max_age_ns);
  buffer_printf(out, " (%s)\n", STATES[recording->state]);
}
