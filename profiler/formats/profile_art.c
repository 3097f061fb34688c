// The text profile of Android's runtime, ART, which adds up over many runs.
//
//   950/3/47            samples in the rows below / with no method / in the VM or in foreign code
//   Tree.check/900/24   method / samples in which it was running / size of its bytecode
//   Vector./(_)/50/12   a name may hold slashes, so a row is split at its last two
//
// Merging is read, add, replace, all under a lock on the file. ART rewrites the file in place, so
// a kill or a full disk can cost it every earlier run. We rename a new file over the old, which has
// a catch: the lock belongs to the old file. Whoever was waiting for it wakes up holding a file
// that no longer has the name, and must notice that and start again.

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/output_file.h"
#include "base/text.h"
#include "profiler/formats/profile_output.h"
#include "profiler/tally.h"

// A process that is stopped while it holds the lock must not hold up our shutdown for ever.
#define LOCK_PATIENCE_NS (10 * NS_PER_SECOND)
#define LOCK_RETRY_NS NS_PER_MS

// A double holds every number of this many digits exactly.
enum { MAX_DIGITS = 15 };

typedef struct {
  Tally methods;  // By name. The weight is the samples, and the note the size.
  uint64_t without_method;
  uint64_t outside_script;
} Counts;

static void counts_free(Counts *counts) {
  tally_free(&counts->methods);
  *counts = (Counts){0};
}

static bool parse_number(const char *start, const char *end, uint64_t *number) {
  *number = 0;
  if (start == end || end - start > MAX_DIGITS) return false;
  for (; start < end; start++) {
    if (*start < '0' || *start > '9') return false;
    *number = *number * 10 + (uint64_t)(*start - '0');
  }
  return true;
}

// Takes "/number" off the end of a line.
static bool take_last_number(const char *start, const char **end, uint64_t *number) {
  const char *slash = memrchr(start, '/', (size_t)(*end - start));
  if (!slash || !parse_number(slash + 1, *end, number)) return false;
  *end = slash;
  return true;
}

static bool parse_header(const char *start, const char *end, Counts *counts, uint64_t *total) {
  return take_last_number(start, &end, &counts->outside_script) &&
         take_last_number(start, &end, &counts->without_method) && parse_number(start, end, total);
}

static bool parse_row(const char *start, const char *end, Counts *counts, uint64_t *sum) {
  uint64_t samples, size;
  if (!take_last_number(start, &end, &size) || !take_last_number(start, &end, &samples)) {
    return false;
  }
  if (start == end || __builtin_add_overflow(*sum, samples, sum)) return false;
  SCOPED_BUFFER(name);
  text_append_printable(&name, start, (size_t)(end - start));
  TallyEntry *entry = tally_entry(&counts->methods, &name);
  entry->weight += (double)samples;
  entry->note = size;
  return true;
}

static bool parse_file(const Buffer *content, Counts *counts, Error *damage) {
  uint64_t total = 0, sum = 0;
  const char *next = buffer_text(content);
  const char *limit = next + content->length;
  for (size_t line = 1; next < limit; line++) {
    const char *end = memchr(next, '\n', (size_t)(limit - next));
    if (!end) return error_set(damage, "line %zu is cut short", line);
    if (line == 1 ? !parse_header(next, end, counts, &total)
                  : !parse_row(next, end, counts, &sum)) {
      return error_set(damage, "line %zu is not %s", line,
                       line == 1 ? "three counts" : "name/count/size");
    }
    next = end + 1;
  }
  return sum == total || error_set(damage, "the rows do not add up to the count on line 1");
}

static void add_new_samples(const Profile *profile, Counts *counts) {
  SCOPED_BUFFER(name);
  for (size_t i = 0; i < profile->rows.count; i++) {
    const ProfileRow *row = &profile->rows.items[i];
    uint64_t samples = (uint64_t)(row->count - row->merged_count);
    if (samples == 0) continue;
    Stack stack;
    stack_table_get(&profile->stacks, row->key.stack, &stack);
    MethodInfo method = stack_table_method(&profile->stacks, stack.frames[0].method);
    if (stack.frames[0].method == METHOD_UNKNOWN) {
      counts->without_method += samples;
    } else if (method.kind != METHOD_KIND_SCRIPT) {
      counts->outside_script += samples;
    } else {
      buffer_truncate(&name, 0);
      text_append_printable_text(&name, method.name);
      TallyEntry *entry = tally_entry(&counts->methods, &name);
      entry->weight += (double)samples;
      entry->note = method.bytecode_size;
    }
  }
}

static bool save_sum(const Profile *profile, Counts *counts, const char *path, Error *error) {
  add_new_samples(profile, counts);
  tally_sort(&counts->methods);
  const TallyEntry *rows = counts->methods.entries.items;
  uint64_t total = 0;
  for (size_t i = 0; i < counts->methods.entries.count; i++) total += (uint64_t)rows[i].weight;

  SCOPED_BUFFER(content);
  buffer_printf(&content, "%" PRIu64 "/%" PRIu64 "/%" PRIu64 "\n", total, counts->without_method,
                counts->outside_script);
  for (size_t i = 0; i < counts->methods.entries.count; i++) {
    buffer_printf(&content, "%s/%" PRIu64 "/%" PRIu64 "\n", rows[i].key, (uint64_t)rows[i].weight,
                  rows[i].note);
  }
  content.failed |= counts->methods.failed;
  return output_file_save(path, OUTPUT_PLAIN, &content, error);
}

// Copies the file rather than move it, since others could start on a new one while we hold the
// lock.
static bool set_aside(const char *path, const Buffer *content, const Error *damage, Error *error) {
  char aside[PATH_MAX + 32];
  snprintf(aside, sizeof aside, "%s.damaged", path);
  for (int number = 2; access(aside, F_OK) == 0; number++) {
    snprintf(aside, sizeof aside, "%s.damaged.%d", path, number);
  }
  if (!output_file_save(aside, OUTPUT_PLAIN, content, error)) return false;
  console_notice("%s is damaged (%s); kept it as %s and began anew", output_path_shown(path),
                 damage->message, output_path_shown(aside));
  return true;
}

static bool read_counts(int fd, const char *path, Counts *counts, Error *error) {
  SCOPED_BUFFER(content);
  if (!buffer_read_descriptor(&content, fd, path, error)) return false;
  Error damage;
  if (parse_file(&content, counts, &damage)) return true;
  counts_free(counts);
  return set_aside(path, &content, &damage, error);
}

static bool still_has_name(int fd, const char *path) {
  struct stat held, named;
  return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

// Returns a descriptor with the lock on the file that `path` names now, or -1.
static int open_locked(const char *path, Error *error) {
  int64_t deadline_ns = clock_deadline_after(LOCK_PATIENCE_NS);
  do {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) {
      error_set_errno(error, errno, "cannot write %s", output_path_shown(path));
      return -1;
    }
    int failure = flock(fd, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (!failure && still_has_name(fd, path)) return fd;
    close(fd);
    if (failure && failure != EWOULDBLOCK) {
      error_set_errno(error, failure, "cannot lock %s", output_path_shown(path));
      return -1;
    }
    struct timespec pause = clock_timespec(LOCK_RETRY_NS);
    nanosleep(&pause, NULL);
  } while (clock_now_ns() < deadline_ns);
  error_set(error, "cannot lock %s: another process has held it for %s", output_path_shown(path),
            text_duration(LOCK_PATIENCE_NS).text);
  return -1;
}

static bool merge(const Profile *profile, Counts *counts, const char *path, Error *error) {
  if (output_path_is_stream(path)) {
    return save_sum(profile, counts, path, error);  // It has no past.
  }

  int fd = open_locked(path, error);
  if (fd < 0) return false;
  bool succeeded = read_counts(fd, path, counts, error) && save_sum(profile, counts, path, error);
  flock(fd, LOCK_UN);  // Closing is not enough if a fork has copied the descriptor meanwhile.
  close(fd);
  return succeeded;
}

bool profile_merge_art(Profile *profile, const char *path, Error *error) {
  Counts counts __attribute__((cleanup(counts_free))) = {0};
  if (!merge(profile, &counts, path, error)) return false;
  for (size_t i = 0; i < profile->rows.count; i++) {
    profile->rows.items[i].merged_count = profile->rows.items[i].count;
  }
  return true;
}
