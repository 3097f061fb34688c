#include "base/summed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/output_file.h"
#include "base/text.h"

// A process that is stopped while it holds the lock must not hold up our shutdown for ever.
#define LOCK_PATIENCE_NS (10 * NS_PER_SECOND)
#define LOCK_RETRY_NS NS_PER_MS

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

static void close_locked(int fd) {
  flock(fd, LOCK_UN);  // Closing is not enough if a fork has copied the descriptor meanwhile.
  close(fd);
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

static bool save_sum(const char *path, const Buffer *earlier, SummedFileAdder *add, void *context,
                     Error *error) {
  SCOPED_BUFFER(sum);
  Error damage;
  if (!add(context, earlier, &sum, &damage)) {
    if (!set_aside(path, earlier, &damage, error)) return false;
    if (!add(context, &(Buffer){0}, &sum, error)) return false;
  }
  return output_file_save(path, OUTPUT_PLAIN, &sum, error);
}

bool summed_file_add(const char *path, SummedFileAdder *add, void *context, Error *error) {
  SCOPED_BUFFER(earlier);
  if (output_path_is_stream(path)) return save_sum(path, &earlier, add, context, error);
  int fd = open_locked(path, error);
  if (fd < 0) return false;
  bool succeeded = buffer_read_descriptor(&earlier, fd, path, error) &&
                   save_sum(path, &earlier, add, context, error);
  close_locked(fd);
  return succeeded;
}

bool summed_file_read(const char *path, Buffer *content, Error *error) {
  if (output_path_is_stream(path) || access(path, F_OK) != 0) return true;
  int fd = open_locked(path, error);
  if (fd < 0) return false;
  bool succeeded = buffer_read_descriptor(content, fd, path, error);
  close_locked(fd);
  return succeeded;
}
