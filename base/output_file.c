#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/os_file.h"
#include "base/os_thread.h"

enum { BUFFER_SIZE = 64 * 1024 };

struct OutputFile {
  OutputSink *sink;
  void *context;
  uint32_t generation;
  int fd;
  bool owns_fd;
  int failure;  // The first errno value, or 0.
  uint64_t size;
  bool is_held;  // Atomic.
  Buffer held;
  bool is_compressed;
  z_stream zlib;
  char name[PATH_MAX];       // As the user gave it.
  char target[PATH_MAX];     // With links resolved, so that the rename does not replace a link.
  char temporary[PATH_MAX];  // Empty when writing in place.
  size_t buffered;
  char buffer[BUFFER_SIZE];
};

// A child does not even close the descriptor, whose number may be another file's by now.
static bool is_parents(const OutputFile *file) { return file->generation != fork_generation; }

static int write_until_done(int fd, const char *bytes, size_t length) {
  while (length > 0) {
    ssize_t written = write(fd, bytes, length);
    if (written >= 0) {
      bytes += written;
      length -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

static sigset_t signals_of_a_write(void) {
  sigset_t raised;
  sigemptyset(&raised);
  sigaddset(&raised, SIGPIPE);
  sigaddset(&raised, SIGXFSZ);
  return raised;
}

void write_begin_quietly(sigset_t *before) {
  sigset_t raised = signals_of_a_write();
  pthread_sigmask(SIG_BLOCK, &raised, before);
}

void write_end_quietly(const sigset_t *before, bool has_fallen_short) {
  sigset_t raised = signals_of_a_write();
  if (has_fallen_short) sigtimedwait(&raised, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

int write_fully(int fd, const void *bytes, size_t length) {
  sigset_t before;
  write_begin_quietly(&before);
  int failure = write_until_done(fd, bytes, length);
  write_end_quietly(&before, failure == EPIPE || failure == EFBIG);
  return failure;
}

static int write_to_descriptor(void *context, const void *bytes, size_t length) {
  OutputFile *file = context;
  if (!LOAD_ACQUIRE(file->is_held)) return write_fully(file->fd, bytes, length);
  buffer_append(&file->held, bytes, length);
  return file->held.failed ? ENOMEM : 0;
}

OutputFile *output_file_to_sink(OutputSink *sink, void *context, OutputFlags flags, Error *error) {
  enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8 };
  OutputFile *file = calloc(1, sizeof *file);
  if (!file || ((flags & OUTPUT_GZIP) &&
                deflateInit2(&file->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                             Z_DEFAULT_STRATEGY) != Z_OK)) {
    free(file);
    error_out_of_memory(error);
    return NULL;
  }
  file->generation = fork_generation;
  file->sink = sink;
  file->context = context;
  file->is_compressed = flags & OUTPUT_GZIP;
  snprintf(file->name, sizeof file->name, "to the callback");
  return file;
}

OutputFile *output_file_to_descriptor(int fd, OutputFlags flags, Error *error) {
  OutputFile *file = output_file_to_sink(write_to_descriptor, NULL, flags, error);
  if (!file) return NULL;
  file->context = file;
  file->fd = fd;
  snprintf(file->name, sizeof file->name, "to descriptor %d", fd);
  return file;
}

static mode_t new_file_mode(OutputFlags flags) { return flags & OUTPUT_PRIVATE ? 0600 : 0666; }

static int open_in_place(OutputFile *file, const char *path, OutputFlags flags) {
  int emptied = flags & OUTPUT_HELD ? 0 : O_TRUNC;
  int fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | emptied, new_file_mode(flags));
  struct stat status;
  file->is_held = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
  return fd;
}

static int open_temporary(OutputFile *file, const char *path, OutputFlags flags) {
  if (!output_path_resolve(path, file->target)) return -1;
  const char *slash = strrchr(file->target, '/');
  int folder_length = slash ? (int)(slash + 1 - file->target) : 0;
  snprintf(file->temporary, sizeof file->temporary, "%.*s.nestbox-%d-%llx.tmp", folder_length,
           file->target, os_thread_id(), (unsigned long long)clock_now_ns());
  struct stat earlier;
  bool replaces = stat(file->target, &earlier) == 0;
  int fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                replaces ? 0600 : new_file_mode(flags));
  if (fd >= 0) {
    // Someone else's file, as in /tmp, has no say in who reads a private one.
    if (replaces && (!(flags & OUTPUT_PRIVATE) || earlier.st_uid == geteuid())) {
      os_file_copy_permissions(fd, file->target, &earlier);
    }
    return fd;
  }
  file->temporary[0] = '\0';
  return replaces && (errno == EROFS || errno == EACCES) ? open_in_place(file, path, flags) : -1;
}

static int open_path(OutputFile *file, const char *path, OutputFlags flags) {
  // Opening a descriptor anew would give a second offset, and each writer overwrite the other.
  int descriptor = output_path_descriptor(path);
  if (descriptor >= 0) return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  bool is_in_place = (flags & OUTPUT_STREAMED) || output_path_is_stream(path);
  return is_in_place ? open_in_place(file, path, flags) : open_temporary(file, path, flags);
}

OutputFile *output_file_open(const char *path, OutputFlags flags, Error *error) {
  if (!output_path_check(path, error)) return NULL;
  OutputFile *file = output_file_to_descriptor(-1, flags, error);
  if (!file) return NULL;
  snprintf(file->name, sizeof file->name, "%s", output_path_shown(path));
  char *fixed = output_path_fix(path);
  file->fd = fixed ? open_path(file, fixed, flags) : -1;
  file->owns_fd = file->fd >= 0;
  if (!file->owns_fd) error_set_errno(error, errno, "cannot write %s", file->name);
  free(fixed);
  if (file->owns_fd) return file;
  output_file_discard(file);
  return NULL;
}

// If this fails the file stays held, which the commit reports.
void output_file_release(OutputFile *file) {
  if (!is_parents(file) && file->is_held && ftruncate(file->fd, 0) == 0)
    STORE_RELEASE(file->is_held, false);
}

static void send_to_sink(OutputFile *file, const void *bytes, size_t length) {
  if (file->held.length > 0 && !file->failure && !LOAD_ACQUIRE(file->is_held)) {
    file->failure = file->sink(file->context, file->held.bytes, file->held.length);
    buffer_truncate(&file->held, 0);
  }
  if (length > 0 && !file->failure) file->failure = file->sink(file->context, bytes, length);
}

static void compress_to_sink(OutputFile *file, const char *bytes, size_t length, bool is_last) {
  do {
    size_t part = MIN(length, UINT_MAX);
    file->zlib.next_in = (const Bytef *)bytes;
    file->zlib.avail_in = (uInt)part;
    bytes += part;
    length -= part;
    do {
      Bytef packed[BUFFER_SIZE / 2];
      file->zlib.next_out = packed;
      file->zlib.avail_out = sizeof packed;
      deflate(&file->zlib, is_last && length == 0 ? Z_FINISH : Z_NO_FLUSH);
      send_to_sink(file, packed, sizeof packed - file->zlib.avail_out);
    } while (file->zlib.avail_out == 0);
  } while (length > 0);
}

static void pass_on(OutputFile *file, const void *bytes, size_t length) {
  if (file->is_compressed) {
    compress_to_sink(file, bytes, length, false);
  } else {
    send_to_sink(file, bytes, length);
  }
}

void output_file_flush(OutputFile *file) {
  if (is_parents(file)) return;
  pass_on(file, file->buffer, file->buffered);
  file->buffered = 0;
}

void output_file_write(OutputFile *file, const void *bytes, size_t length) {
  if (file->failure || length == 0 || is_parents(file)) return;
  file->size += length;
  if (length > BUFFER_SIZE - file->buffered) output_file_flush(file);
  if (length > BUFFER_SIZE) {
    pass_on(file, bytes, length);
  } else {
    memcpy(file->buffer + file->buffered, bytes, length);
    file->buffered += length;
  }
}

void output_file_write_buffer(OutputFile *file, const Buffer *buffer) {
  if (buffer->failed && !file->failure) file->failure = ENOMEM;
  output_file_write(file, buffer->bytes, buffer->length);
}

bool output_file_has_failed(const OutputFile *file) { return file->failure != 0; }

uint64_t output_file_size(const OutputFile *file) { return file->size; }

void output_file_discard(OutputFile *file) {
  if (is_parents(file)) return;
  if (file->owns_fd) close(file->fd);
  if (file->temporary[0]) unlink(file->temporary);
  if (file->is_compressed) deflateEnd(&file->zlib);
  buffer_free(&file->held);
  free(file);
}

// Returns 0, or an errno value.
static int replace_target(OutputFile *file) {
  if (rename(file->temporary, file->target) == 0) {
    file->temporary[0] = '\0';
    return 0;
  }
  if (errno != EBUSY) return errno;
  int from = open(file->temporary, O_RDONLY | O_CLOEXEC);
  int to = from < 0 ? -1 : open(file->target, O_WRONLY | O_CLOEXEC);
  int failure = to < 0 ? errno : os_file_copy_content(from, to);
  if (to >= 0 && close(to) != 0 && !failure) failure = errno;
  if (from >= 0) close(from);
  return failure;
}

bool output_file_commit(OutputFile *file, Error *error) {
  if (is_parents(file)) return error_set(error, "left %s to the parent process", file->name);
  output_file_flush(file);
  if (file->is_compressed) compress_to_sink(file, "", 0, true);
  if (file->owns_fd && close(file->fd) != 0 && !file->failure) file->failure = errno;
  file->owns_fd = false;
  if (file->temporary[0] && !file->failure) file->failure = replace_target(file);
  bool succeeded = !file->failure && !file->is_held;
  if (file->is_held) error_set(error, "left the earlier %s as it was", file->name);
  if (file->failure) error_set_errno(error, file->failure, "cannot write %s", file->name);
  output_file_discard(file);
  return succeeded;
}

bool output_file_save(const char *path, OutputFlags flags, const Buffer *content, Error *error) {
  OutputFile *file = output_file_open(path, flags, error);
  if (!file) return false;
  output_file_write_buffer(file, content);
  return output_file_commit(file, error);
}
