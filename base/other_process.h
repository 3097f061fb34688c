// Another process, seen from outside: what `nestbox ctl` needs to know about a VM.
//
// In a container, that process has another id for itself, and another tree of files. Linux shows
// both through /proc, so we need enter none of its namespaces, which would take privileges.

#ifndef NESTBOX_BASE_OTHER_PROCESS_H
#define NESTBOX_BASE_OTHER_PROCESS_H

#include <sys/types.h>

#include "base/error.h"

typedef struct {
  pid_t pid;
  pid_t own_pid;  // What getpid gives it.
  uid_t user;     // The effective ids, as we number them.
  gid_t group;
  int handle;  // Stays with this process if its id is reused. -1 on a kernel that has none.
} OtherProcess;

// Fails, with errno set, if there is no such process or it is not ours to signal.
MUST_CHECK bool other_process_open(OtherProcess *process, pid_t pid);
void other_process_close(OtherProcess *process);

MUST_CHECK bool other_process_signal(const OtherProcess *process, int number);
bool other_process_catches(const OtherProcess *process, int number);
// Tells whether it has mapped an anonymous file of this name.
MUST_CHECK bool other_process_has_marker(const OtherProcess *process, const char *name);
// Maps such a file in this process, for others to see until munmap. Returns NULL on failure.
void *other_process_show_marker(const char *name);
// Tells whether it is at the other end of a connected Unix socket.
bool other_process_is_peer(const OtherProcess *process, int socket_fd);

// Each returns a descriptor for a folder, or -1. The first takes an absolute path as the process
// itself would, so no link in a container can lead out of it.
int other_process_open_folder(const OtherProcess *process, const char *path);
int other_process_open_current_folder(const OtherProcess *process);

// Waits until no other caller has the turn for this process. Closing the result, unless it is -1,
// ends the turn.
int other_process_take_turn(const OtherProcess *process);

#endif
