#include "base/other_process.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os_file.h"
#include "base/text.h"

static ShortText entry_path(const OtherProcess *process, const char *name) {
  ShortText path;
  snprintf(path.text, sizeof path.text, "/proc/%d/%s", process->pid, name);
  return path;
}

static bool read_entry(const OtherProcess *process, const char *name, Buffer *text) {
  return buffer_read_file(text, entry_path(process, name).text, &(Error){0});
}

// Returns the number in a column of a line of the status, or in the last if there are fewer.
static uint64_t status_number(const Buffer *status, const char *label, int column, int base,
                              uint64_t otherwise) {
  char *next = strstr(buffer_text(status), label);
  if (!next) return otherwise;
  uint64_t number = otherwise;
  for (next += strlen(label); column >= 0 && *next == '\t'; column--) {
    number = strtoull(next, &next, base);
  }
  return number;
}

bool other_process_open(OtherProcess *process, pid_t pid) {
  enum { EFFECTIVE = 1, INNERMOST = 64 };
  *process = (OtherProcess){.pid = pid, .handle = (int)syscall(SYS_pidfd_open, pid, 0)};
  SCOPED_BUFFER(status);
  // Signal 0 is not sent; it only asks whether the process is there, and ours.
  if (!other_process_signal(process, 0) || !read_entry(process, "status", &status)) {
    other_process_close(process);
    return false;
  }
  process->own_pid = (pid_t)status_number(&status, "\nNSpid:", INNERMOST, 10, (uint64_t)pid);
  process->user = (uid_t)status_number(&status, "\nUid:", EFFECTIVE, 10, geteuid());
  process->group = (gid_t)status_number(&status, "\nGid:", EFFECTIVE, 10, getegid());
  return true;
}

void other_process_close(OtherProcess *process) {
  if (process->handle >= 0) close(process->handle);
  process->handle = -1;
}

bool other_process_signal(const OtherProcess *process, int number) {
  if (process->handle < 0) return kill(process->pid, number) == 0;
  return syscall(SYS_pidfd_send_signal, process->handle, number, NULL, 0) == 0;
}

bool other_process_catches(const OtherProcess *process, int number) {
  SCOPED_BUFFER(status);
  return read_entry(process, "status", &status) &&
         (status_number(&status, "\nSigCgt:", 0, 16, 0) >> (number - 1) & 1);
}

// A mapping, unlike a descriptor, cannot be closed by mistake or stand in for a closed stream.
void *other_process_show_marker(const char *name) {
  int fd = memfd_create(name, MFD_CLOEXEC);
  if (fd < 0) return NULL;
  void *marker = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
  close(fd);
  return marker == MAP_FAILED ? NULL : marker;
}

bool other_process_has_marker(const OtherProcess *process, const char *name) {
  SCOPED_BUFFER(maps);
  SCOPED_BUFFER(line);
  buffer_printf(&line, " /memfd:%s ", name);
  return !line.failed && read_entry(process, "maps", &maps) && strstr(maps.bytes, line.bytes);
}

bool other_process_is_peer(const OtherProcess *process, int socket_fd) {
  pid_t peer;
  return os_socket_peer(socket_fd, &peer, &(uid_t){0}) && peer == process->pid;
}

int other_process_open_folder(const OtherProcess *process, const char *path) {
  int root = open(entry_path(process, "root").text, O_PATH | O_CLOEXEC);
  if (root < 0) return -1;
  struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
  int folder = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
  close(root);
  return folder;
}

int other_process_open_current_folder(const OtherProcess *process) {
  return open(entry_path(process, "cwd").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int other_process_take_turn(const OtherProcess *process) {
  // Only its own user and root can open this, so nobody else can hold us up.
  int turn = open(entry_path(process, "fd").text, O_RDONLY | O_CLOEXEC);
  if (turn >= 0) flock(turn, LOCK_EX);
  return turn;
}
