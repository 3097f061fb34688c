#include "runtime/cli/ctl_connect.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/control/protocol.h"

enum {
  START_UP_MS = 500,  // A VM that was started just before us may not be ready yet.
  HANDSHAKE_SECONDS = 10,
  RETRY_MS = 2,
  PATH_SIZE = 96,
};

typedef enum { OUTCOME_DONE, OUTCOME_NOT_YET, OUTCOME_FAILED } Outcome;

typedef struct {
  int pid;
  int process_fd;  // -1 on a kernel that has none.
  int socket_fd;
} Target;

static void pause_briefly(void) {
  struct timespec time = clock_timespec(RETRY_MS * NS_PER_MS);
  nanosleep(&time, NULL);
}

static bool send_signal(const Target *target, int number, Error *error) {
  long result = target->process_fd >= 0
                    ? syscall(SYS_pidfd_send_signal, target->process_fd, number, NULL, 0)
                    : kill(target->pid, number);
  return result == 0 || error_set_errno(error, errno, "cannot attach to process %d", target->pid);
}

// Anyone can make a socket in /tmp, so its name proves nothing.
static bool leads_to(int fd, int pid) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == pid;
}

static Outcome try_socket(Target *target, Error *error) {
  struct sockaddr_un address = attach_socket_address(target->pid);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  Outcome outcome = OUTCOME_FAILED;
  if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) outcome = OUTCOME_NOT_YET;
    error_set_errno(error, errno, "cannot attach to process %d", target->pid);
  } else if (!leads_to(fd, target->pid)) {
    error_set(error, "%s does not belong to process %d", address.sun_path, target->pid);
  } else {
    target->socket_fd = fd;
    return OUTCOME_DONE;
  }
  if (fd >= 0) close(fd);
  return outcome;
}

static bool read_process_file(int pid, const char *name, Buffer *text, Error *error) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  return buffer_read_file(text, path, error);
}

static bool catches_sigquit(const char *status) {
  static const char LABEL[] = "\nSigCgt:";
  const char *mask = strstr(status, LABEL);
  return mask && (strtoull(mask + strlen(LABEL), NULL, 16) >> (SIGQUIT - 1) & 1);
}

static bool is_ready(int pid, Error *error) {
  SCOPED_BUFFER(maps);
  SCOPED_BUFFER(status);
  if (!read_process_file(pid, "maps", &maps, error) ||
      !read_process_file(pid, "status", &status, error)) {
    return false;
  }
  char marker[PATH_SIZE];
  snprintf(marker, sizeof marker, " /memfd:%s ", attach_marker_name(pid).text);
  if (strstr(buffer_text(&maps), marker) && catches_sigquit(buffer_text(&status))) return true;
  return error_set(error,
                   "process %d is not a nestbox VM that accepts commands (a script must run "
                   "without --no-attach, and a host with --attach)",
                   pid);
}

// The VM ignores a trigger that is another user's, so one that is in the way will not do.
static bool create_own_file(const char *path) {
  unlink(path);
  return mknod(path, S_IFREG | 0600, 0) == 0;
}

// /tmp comes first, to leave the user's folders alone.
static bool create_trigger(int pid, char path[PATH_SIZE], Error *error) {
  ShortText name = attach_trigger_name(pid);
  snprintf(path, PATH_SIZE, "/tmp/%s", name.text);
  if (create_own_file(path)) return true;
  snprintf(path, PATH_SIZE, "/proc/%d/cwd/%s", pid, name.text);
  return create_own_file(path) || error_set_errno(error, errno, "cannot create %s", path);
}

static Outcome wait_for_socket(Target *target, Error *error) {
  int64_t deadline_ns = clock_deadline_after(HANDSHAKE_SECONDS * NS_PER_SECOND);
  Outcome outcome;
  while ((outcome = try_socket(target, error)) == OUTCOME_NOT_YET) {
    if (!is_ready(target->pid, error)) {
      error_set(error, "process %d ended before it could answer", target->pid);
      return OUTCOME_FAILED;
    }
    if (clock_now_ns() > deadline_ns) {
      error_set(error, "process %d did not open its socket within %d s; it may be stopped",
                target->pid, HANDSHAKE_SECONDS);
      return OUTCOME_FAILED;
    }
    pause_briefly();
  }
  return outcome;
}

static Outcome ask_for_socket(Target *target, Error *error) {
  char trigger[PATH_SIZE];
  if (!create_trigger(target->pid, trigger, error)) return OUTCOME_FAILED;
  Outcome outcome =
      send_signal(target, SIGQUIT, error) ? wait_for_socket(target, error) : OUTCOME_FAILED;
  unlink(trigger);
  return outcome;
}

// Clients take turns at the handshake. Otherwise one could remove the trigger just as another's
// signal came, and the VM would take that for a request to print its threads.
static Outcome ask_in_turn(Target *target, Error *error) {
  char folder[PATH_SIZE];
  snprintf(folder, sizeof folder, "/proc/%d/fd", target->pid);  // Only we and root can open this.
  int turn = open(folder, O_RDONLY | O_CLOEXEC);
  if (turn >= 0) flock(turn, LOCK_EX);
  Outcome outcome = try_socket(target, error);
  if (outcome == OUTCOME_NOT_YET && is_ready(target->pid, error)) {
    outcome = ask_for_socket(target, error);
  }
  if (turn >= 0) close(turn);
  return outcome;
}

int ctl_connect(int pid, Error *error) {
  Target target = {.pid = pid, .process_fd = (int)syscall(SYS_pidfd_open, pid, 0), .socket_fd = -1};
  int64_t deadline_ns = clock_deadline_after(START_UP_MS * NS_PER_MS);
  // Signal 0 is not sent; it only asks whether the process is there, and ours.
  while (send_signal(&target, 0, error) && ask_in_turn(&target, error) == OUTCOME_NOT_YET &&
         clock_now_ns() < deadline_ns) {
    pause_briefly();
  }
  if (target.process_fd >= 0) close(target.process_fd);
  return target.socket_fd;
}
