// What we do with descriptors that POSIX has no call for.

#ifndef NESTBOX_BASE_OS_FILE_H
#define NESTBOX_BASE_OS_FILE_H

#include <sys/stat.h>
#include <sys/types.h>

#include "base/macros.h"

// A bell wakes a thread that is in poll: it is readable from when it is rung until it is silenced.
// Opening one returns a descriptor, or -1.
int os_bell_open(bool is_ringing);
void os_bell_ring(int bell);
void os_bell_silence(int bell);

// Tells who is at the other end of a connected Unix socket.
MUST_CHECK bool os_socket_peer(int fd, pid_t *process, uid_t *user);

// It may be refused, and then the pipe is only slower.
void os_pipe_widen(int fd, int bytes);

void os_close_all_but(int kept);

// Gives an open file the owner, mode and access list of the one at `path`. Where that cannot be
// done in full, it has fewer readers and never more.
void os_file_copy_permissions(int fd, const char *path, const struct stat *earlier);
// Takes the room first, so that a full disk spares what `to` holds. Returns 0, or an errno value.
MUST_CHECK int os_file_copy_content(int from, int to);

#endif
