#include "base/os_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

int os_bell_open(bool is_ringing) { return eventfd(is_ringing, EFD_CLOEXEC | EFD_NONBLOCK); }

void os_bell_ring(int bell) { eventfd_write(bell, 1); }

void os_bell_silence(int bell) { eventfd_read(bell, &(eventfd_t){0}); }

bool os_socket_peer(int fd, pid_t *process, uid_t *user) {
  struct ucred peer;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) return false;
  *process = peer.pid;
  *user = peer.uid;
  return true;
}

void os_pipe_widen(int fd, int bytes) { fcntl(fd, F_SETPIPE_SZ, bytes); }

void os_close_all_but(int kept) {
  if ((kept == 0 || syscall(SYS_close_range, 0, kept - 1, 0) == 0) &&
      syscall(SYS_close_range, kept + 1, ~0U, 0) == 0) {
    return;
  }
  for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd >= 0; fd--) {  // Before Linux 5.9.
    if (fd != kept) close((int)fd);
  }
}

void os_file_copy_permissions(int fd, const char *path, const struct stat *earlier) {
  static const char LIST[] = "system.posix_acl_access";
  char list[4096];
  ssize_t size = getxattr(path, LIST, list, sizeof list);
  bool is_too_long = size < 0 && errno == ERANGE;
  fremovexattr(fd, LIST);  // The folder may have given it one.
  bool has_group = (fchown(fd, earlier->st_uid, earlier->st_gid) == 0 ||
                    fchown(fd, (uid_t)-1, earlier->st_gid) == 0) &&
                   (size < 0 ? !is_too_long : fsetxattr(fd, LIST, list, (size_t)size, 0) == 0);
  fchmod(fd, earlier->st_mode & (has_group ? 0777 : 0707));
}

int os_file_copy_content(int from, int to) {
  off_t size = lseek(from, 0, SEEK_END), done = 0;
  if (size > 0 && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) {
    return errno;
  }
  while (done < size) {
    ssize_t count = TEMP_FAILURE_RETRY(sendfile(to, from, &done, (size_t)(size - done)));
    if (count <= 0) return count < 0 ? errno : EIO;
  }
  return ftruncate(to, size) == 0 ? 0 : errno;
}
