#include "runtime/io/system_calls.h"

#include <ctype.h>

#include "vm/errors.h"

// Scripts compare these, so they must not follow the C library's wording or a host's locale.
static const char *const MESSAGES[] = {
    [EACCES] = "permission denied",
    [EBADF] = "bad file descriptor",
    [EBUSY] = "resource busy or locked",
    [EEXIST] = "file already exists",
    [EFBIG] = "file too large",
    [EINVAL] = "invalid argument",
    [EIO] = "i/o error",
    [EISDIR] = "illegal operation on a directory",
    [ELOOP] = "too many symbolic links encountered",
    [EMFILE] = "too many open files",
    [ENAMETOOLONG] = "name too long",
    [ENOENT] = "no such file or directory",
    [ENOSPC] = "no space left on device",
    [ENOTDIR] = "not a directory",
    [ENOTEMPTY] = "directory not empty",
    [EPERM] = "operation not permitted",
    [EPIPE] = "broken pipe",
    [EROFS] = "read-only file system",
    [ESPIPE] = "invalid seek",
};

Value raise_system_error(Thread *thread, int code) {
  if (code == ENOMEM) return raise_out_of_memory(thread);
  bool is_listed = (size_t)code < COUNT_OF(MESSAGES) && MESSAGES[code];
  const char *message = is_listed ? MESSAGES[code] : strerror(code);
  return raise_error(thread, "%c%s", tolower((unsigned char)message[0]), message + 1);
}

Value null_or_system_error(Thread *thread, long result) {
  return result < 0 ? raise_system_error(thread, (int)-result) : VALUE_NULL;
}

const char *expect_path(Thread *thread, Value value) {
  if (!expect_string(thread, value, "Path")) return NULL;
  const String *path = as_string(value);
  if (strlen(path->bytes) == path->length) return path->bytes;
  raise_error(thread, "Path cannot contain a NUL byte.");
  return NULL;
}
