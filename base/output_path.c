#include "base/output_path.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

int output_path_descriptor(const char *path) {
  static const char *const STREAMS[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
  for (size_t fd = 0; fd < COUNT_OF(STREAMS); fd++) {
    if (strcmp(path, STREAMS[fd]) == 0) return (int)fd;
  }
  if (!text_starts_with(path, "/dev/fd/") && !text_starts_with(path, "/proc/self/fd/")) return -1;
  const char *digits = strrchr(path, '/') + 1;
  char *end;
  long fd = strtol(digits, &end, 10);
  return end != digits && *end == '\0' && fd >= 0 && fd <= INT_MAX ? (int)fd : -1;
}

// A descriptor counts even if it leads to a regular file, since replacing the file would cut the
// descriptor off from it.
bool output_path_is_stream(const char *path) {
  struct stat status;
  return output_path_descriptor(path) >= 0 ||
         (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool output_path_resolve(const char *path, char target[PATH_MAX]) {
  if (realpath(path, target)) return true;
  if (errno != ENOENT || path[0] == '\0') return false;
  snprintf(target, PATH_MAX, "%s", path);
  return true;
}

static bool can_write(const char *path) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if ((exists && S_ISDIR(status.st_mode)) || text_ends_with(path, "/")) {
    errno = EISDIR;
    return false;
  }
  if (exists || output_path_is_stream(path)) return access(path, W_OK) == 0;
  char target[PATH_MAX];
  return output_path_resolve(path, target) && access(dirname(target), W_OK | X_OK) == 0;
}

bool output_path_check(const char *path, Error *error) {
  return can_write(path) ||
         error_set_errno(error, errno, "cannot write %s", output_path_shown(path));
}

// It changes nothing about a path, and marks where the part that the user gave begins.
static const char SEAM[] = "/./";

// A process may be in a folder that it cannot reach from the root, and then the path stays as is.
char *output_path_fix(const char *path) {
  char folder[PATH_MAX], *fixed;
  if (path[0] == '/' || path[0] == '\0' || !getcwd(folder, sizeof folder) ||
      access(folder, X_OK) != 0) {
    return strdup(path);
  }
  return asprintf(&fixed, "%s%s%s", folder, SEAM, path) < 0 ? NULL : fixed;
}

const char *output_path_shown(const char *path) {
  int saved_errno = errno;
  char folder[PATH_MAX];
  const char *seam = strstr(path, SEAM);
  bool is_here = seam && getcwd(folder, sizeof folder) && text_starts_with(path, folder) &&
                 path + strlen(folder) == seam;
  errno = saved_errno;
  return is_here ? seam + strlen(SEAM) : path;
}
