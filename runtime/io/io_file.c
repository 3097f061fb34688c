// Open files.
//
// Descriptors are non-blocking. That means nothing to a file on a disk, which is read and written
// at once, but for a pipe or a terminal it lets the fiber wait in the scheduler.

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "runtime/io/io_classes.h"
#include "runtime/io/scheduler.h"
#include "runtime/io/system_calls.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/string.h"

enum { READ_CHUNK_BYTES = 64 * 1024, NEW_FILE_MODE = 0666 };

// Nothing can be polled for a named pipe's first reader.
#define PIPE_RETRY_NS (5 * NS_PER_MS)

typedef struct {
  int fd;  // -1 while closed.
  bool is_seekable;
} File;

static File *file_of(Value value) { return (File *)as_foreign(value)->payload; }

static int take_descriptor(File *file) {
  return __atomic_exchange_n(&file->fd, -1, __ATOMIC_ACQ_REL);
}

Value file_allocate(Thread *thread, Value *args) {
  Foreign *foreign = foreign_new(thread, as_class(args[0]), sizeof(File));
  if (foreign) ((File *)foreign->payload)->fd = -1;
  publish();
  return value_or_failure(foreign);
}

void file_finalize(void *payload) {
  int fd = take_descriptor(payload);
  if (fd >= 0) close(fd);
}

int file_expect_open(Thread *thread, Value file) {
  bool is_file = has_kind(file, KIND_FOREIGN) && as_object(file)->class->finalize == file_finalize;
  int fd = is_file ? LOAD_ACQUIRE(file_of(file)->fd) : -1;
  if (fd < 0) raise_error(thread, "File is not open.");
  return fd;
}

// Closing the file ends the wait too, even if its descriptor is at once used for another.
static Value await_file(Thread *thread, const File *file, int fd, short events) {
  return scheduler_await(thread,
                         (DescriptorWait){fd, events, (const uint32_t *)&file->fd, (uint32_t)fd});
}

// A huge number is cut to one that is still past the end of any file.
static bool expect_size(Thread *thread, Value value, const char *what, int64_t *size) {
  double number = as_number(value);
  if (trunc(number) != number || isinf(number)) {
    raise_error(thread, "%s must be an integer.", what);
    return false;
  }
  if (number < 0) {
    raise_error(thread, "%s cannot be negative.", what);
    return false;
  }
  *size = (int64_t)fmin(number, 0x1p62);
  return true;
}

static int system_flags(int64_t file_flags) {
  static const int BY_BIT[] = {O_RDONLY, O_WRONLY, O_RDWR, O_SYNC, O_CREAT, O_TRUNC, O_EXCL};
  int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  for (size_t bit = 0; bit < COUNT_OF(BY_BIT); bit++) {
    if (file_flags >> bit & 1) flags |= BY_BIT[bit];
  }
  // Asking for reading and for writing separately means both.
  bool wants_both = (flags & O_RDWR) || ((file_flags & 1) && (flags & O_WRONLY));
  return wants_both ? (flags & ~O_ACCMODE) | O_RDWR : flags;
}

static bool is_named_pipe(Thread *thread, const char *path) {
  struct stat status;
  return SYSTEM_CALL(thread, stat(path, &status)) == 0 && S_ISFIFO(status.st_mode);
}

// open_(path, flags, isRetry)
NATIVE(open_file) {
  const char *path = expect_path(thread, args[1]);
  int64_t flags = 0;
  if (!path || !expect_size(thread, args[2], "Flags", &flags)) return VALUE_FAILED;
  int fd = (int)SYSTEM_CALL(thread, open(path, system_flags(flags), NEW_FILE_MODE));
  if (fd == -ENXIO && is_named_pipe(thread, path)) return scheduler_sleep(thread, PIPE_RETRY_NS);
  if (fd == -EMFILE && is_falsy(args[3])) {
    // Files that the script has dropped hold little memory, so they prompt no collection.
    thread_request(thread, REQUEST_COLLECT);
    return VALUE_FALSE;
  }
  if (fd < 0) return raise_system_error(thread, -fd);
  File *file = file_of(args[0]);
  file_finalize(file);
  file->is_seekable = lseek(fd, 0, SEEK_CUR) >= 0;
  STORE_RELEASE(file->fd, fd);
  return VALUE_TRUE;
}

// Tells whether the file was open. Linux frees the descriptor even if close is interrupted.
NATIVE(close_file) {
  int fd = take_descriptor(file_of(args[0]));
  if (fd < 0) return VALUE_FALSE;
  if (!file_of(args[0])->is_seekable) scheduler_wake_others(thread);
  long result = SYSTEM_CALL(thread, close(fd) == 0 || errno == EINTR ? 0 : -1);
  return result < 0 ? raise_system_error(thread, (int)-result) : VALUE_TRUE;
}

// Grows `bytes` as it goes, since `count` may be far more than there is. It stops early for a
// device such as /dev/zero if the thread is told to stop.
static bool read_range(Thread *thread, int fd, size_t count, int64_t offset, Buffer *bytes) {
  while (bytes->length < count) {
    size_t done = bytes->length;
    size_t wanted = MIN(count - done, MAX(done, READ_CHUNK_BYTES));
    char *space = done + wanted <= gc_heap_limit() ? buffer_extend(bytes, wanted) : NULL;
    if (!space) {
      raise_out_of_memory(thread);
      return false;
    }
    long got = SYSTEM_CALL(thread, pread(fd, space, wanted, offset + (off_t)done));
    if (got < 0) {
      raise_system_error(thread, (int)-got);
      return false;
    }
    buffer_truncate(bytes, done + (size_t)got);
    if (got == 0) break;
    if (thread_raise_if_interrupted(thread)) return false;
  }
  return true;
}

// A named pipe that has had no writer yet reads as if it had ended, but is not ready for poll.
static Value read_stream(Thread *thread, const File *file, int fd, size_t count) {
  char bytes[16 * 1024];
  struct pollfd request = {.fd = fd, .events = POLLIN};
  bool is_ready = count == 0 || poll(&request, 1, 0) > 0;
  long got = is_ready ? SYSTEM_CALL(thread, read(fd, bytes, MIN(count, sizeof bytes))) : -EAGAIN;
  if (got == -EAGAIN) return await_file(thread, file, fd, POLLIN);
  if (got < 0) return raise_system_error(thread, (int)-got);
  return value_or_failure(string_new(thread, bytes, (size_t)got));
}

// read_(count, offset)
NATIVE(read_file) {
  int fd = file_expect_open(thread, args[0]);
  int64_t count = 0, offset = 0;
  if (fd < 0 || !expect_size(thread, args[1], "Count", &count) ||
      !expect_size(thread, args[2], "Offset", &offset)) {
    return VALUE_FAILED;
  }
  const File *file = file_of(args[0]);
  if (!file->is_seekable) {
    if (offset > 0) return raise_system_error(thread, ESPIPE);
    return read_stream(thread, file, fd, (size_t)count);
  }
  // One byte more than a string can hold, so that too long a file is an error and is not cut short.
  SCOPED_BUFFER(bytes);
  if (!read_range(thread, fd, MIN((size_t)count, STRING_MAX_LENGTH + 1), offset, &bytes)) {
    return VALUE_FAILED;
  }
  return value_or_failure(string_from_buffer(thread, &bytes));
}

static ssize_t append(int fd, const char *bytes, size_t length) {
  return lseek(fd, 0, SEEK_END) < 0 && errno != EINVAL ? -1 : write(fd, bytes, length);
}

// write_(bytes, done, offset, atEnd) writes more of the bytes, and returns how many are done then.
NATIVE(write_file) {
  int fd = file_expect_open(thread, args[0]);
  int64_t done = 0, offset = 0;
  if (fd < 0 || !expect_string(thread, args[1], "Bytes") ||
      !expect_size(thread, args[2], "Start", &done) ||
      !expect_size(thread, args[3], "Offset", &offset)) {
    return VALUE_FAILED;
  }
  const String *string = as_string(args[1]);
  done = MIN(done, string->length);
  const char *bytes = string->bytes + done;
  size_t length = string->length - (size_t)done;
  bool is_seekable = file_of(args[0])->is_seekable;
  sigset_t mask;
  write_begin_quietly(&mask);
  long written = is_falsy(args[4]) ? SYSTEM_CALL(thread, pwrite(fd, bytes, length, offset + done))
                 : is_seekable     ? SYSTEM_CALL(thread, append(fd, bytes, length))
                                   : SYSTEM_CALL(thread, write(fd, bytes, length));
  write_end_quietly(&mask, written != (long)length);
  if (written == -EAGAIN) return await_file(thread, file_of(args[0]), fd, POLLOUT);
  if (written < 0) return raise_system_error(thread, (int)-written);
  return value_from_number((double)(done + written));
}

NATIVE(descriptor) { return value_from_number(LOAD_RELAXED(file_of(args[0])->fd)); }
NATIVE(is_seekable) { return value_from_bool(file_of(args[0])->is_seekable); }
NATIVE(is_in_try) { return value_from_bool(fiber_will_catch(thread)); }

const NativeMethod FILE_METHODS[] = {
    PRIMITIVE("static isInTry_", is_in_try), PRIMITIVE("descriptor", descriptor),
    PRIMITIVE("isSeekable_", is_seekable),   FRAMED("open_(_,_,_)", open_file),
    FRAMED("close_()", close_file),          FRAMED("read_(_,_)", read_file),
    FRAMED("write_(_,_,_,_)", write_file),   END_OF_METHODS,
};
