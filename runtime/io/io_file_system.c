// What the `io` module does with paths: FileSystem_, behind File, Directory and Stat.

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "runtime/io/io_classes.h"
#include "runtime/io/scheduler.h"
#include "runtime/io/system_calls.h"
#include "vm/list.h"
#include "vm/string.h"

enum { NEW_DIRECTORY_MODE = 0777 };

NATIVE(give_turn) { return scheduler_sleep(thread, 0); }

NATIVE(create_directory) {
  const char *path = expect_path(thread, args[1]);
  if (!path) return VALUE_FAILED;
  return null_or_system_error(thread, SYSTEM_CALL(thread, mkdir(path, NEW_DIRECTORY_MODE)));
}

NATIVE(delete_directory) {
  const char *path = expect_path(thread, args[1]);
  return path ? null_or_system_error(thread, SYSTEM_CALL(thread, rmdir(path))) : VALUE_FAILED;
}

NATIVE(delete_file) {
  const char *path = expect_path(thread, args[1]);
  return path ? null_or_system_error(thread, SYSTEM_CALL(thread, unlink(path))) : VALUE_FAILED;
}

NATIVE(real_path) {
  const char *path = expect_path(thread, args[1]);
  if (!path) return VALUE_FAILED;
  char resolved[PATH_MAX];
  long result = SYSTEM_CALL(thread, realpath(path, resolved) ? 0 : -1);
  if (result < 0) return raise_system_error(thread, (int)-result);
  return value_or_failure(string_from_text(thread, resolved));
}

static int is_proper_entry(const struct dirent *entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

// By bytes, where alphasort would follow the locale.
static int compare_entries(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

NATIVE(list_directory) {
  const char *path = expect_path(thread, args[1]);
  if (!path) return VALUE_FAILED;
  struct dirent **entries = NULL;
  long count = SYSTEM_CALL(thread, scandir(path, &entries, is_proper_entry, compare_entries));
  if (count < 0) return raise_system_error(thread, (int)-count);
  List *names = list_new(thread, 0);
  for (long i = 0; i < count; i++) {
    const String *name = names ? string_from_text(thread, entries[i]->d_name) : NULL;
    if (!name || !list_add(thread, names, value_from_object(name))) names = NULL;
    free(entries[i]);
  }
  free(entries);
  return value_or_failure(names);
}

// In the order of Stat's getters.
static Value stat_fields(Thread *thread, long result, const struct stat *status) {
  if (result < 0) return raise_system_error(thread, (int)-result);
  const uint64_t numbers[] = {
      status->st_blocks, status->st_blksize, status->st_dev,  status->st_gid,  status->st_ino,
      status->st_nlink,  status->st_mode,    status->st_size, status->st_rdev, status->st_uid};
  Value fields[COUNT_OF(numbers)];
  for (size_t i = 0; i < COUNT_OF(numbers); i++) fields[i] = value_from_number((double)numbers[i]);
  return value_or_failure(list_of(thread, fields, COUNT_OF(fields)));
}

NATIVE(stat_path) {
  const char *path = expect_path(thread, args[1]);
  if (!path) return VALUE_FAILED;
  struct stat status = {0};
  return stat_fields(thread, SYSTEM_CALL(thread, stat(path, &status)), &status);
}

NATIVE(stat_file) {
  int fd = file_expect_open(thread, args[1]);
  if (fd < 0) return VALUE_FAILED;
  struct stat status = {0};
  return stat_fields(thread, SYSTEM_CALL(thread, fstat(fd, &status)), &status);
}

// Gives 0 if nothing is there.
NATIVE(mode_of) {
  const char *path = expect_path(thread, args[1]);
  if (!path) return VALUE_FAILED;
  struct stat status = {0};
  return value_from_number(SYSTEM_CALL(thread, stat(path, &status)) == 0 ? status.st_mode : 0);
}

const NativeMethod FILE_SYSTEM_METHODS[] = {
    FRAMED("static giveTurn()", give_turn),
    FRAMED("static createDirectory(_)", create_directory),
    FRAMED("static deleteDirectory(_)", delete_directory),
    FRAMED("static deleteFile(_)", delete_file),
    FRAMED("static realPath(_)", real_path),
    FRAMED("static list(_)", list_directory),
    FRAMED("static stat(_)", stat_path),
    FRAMED("static statFile(_)", stat_file),
    FRAMED("static modeOf(_)", mode_of),
    END_OF_METHODS,
};
