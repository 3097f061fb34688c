#include "runtime/cli/ctl_connect.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/control/protocol.h"

enum {
  START_UP_MS = 500,  // A VM that was started just before us may not be ready yet.
  HANDSHAKE_SECONDS = 10,
  RETRY_MS = 2,
};

typedef enum { OUTCOME_DONE, OUTCOME_NOT_YET, OUTCOME_FAILED } Outcome;

typedef struct {
  const OtherProcess *process;
  int tmp_fd;  // Its /tmp.
  int socket_fd;
} Target;

static void pause_briefly(void) {
  struct timespec time = clock_timespec(RETRY_MS * NS_PER_MS);
  nanosleep(&time, NULL);
}

static bool cannot_attach(const Target *target, Error *error) {
  return error_set_errno(error, errno, "cannot attach to process %d", target->process->pid);
}

// In a container with users of its own our root is nobody, so root acts as the VM's user.
typedef struct {
  bool has_switched;
  gid_t group;
} Identity;

static Identity act_as(const OtherProcess *process) {
  Identity ours = {geteuid() == 0 && process->user != 0, getegid()};
  // If the switch is refused we stay root, which will do for most VMs.
  UNUSED bool is_done =
      ours.has_switched && setegid(process->group) == 0 && seteuid(process->user) == 0;
  return ours;
}

static void act_as_ourselves(const Identity *ours) {
  CHECK(!ours->has_switched || (seteuid(0) == 0 && setegid(ours->group) == 0),
        "cannot become root again");
}

#define SCOPED_USER_OF(process) SCOPED(Identity, act_as_ourselves) = act_as(process)

// A socket's address cannot start from a descriptor, so we go to its folder. The request, with its
// paths, has been made by now.
static bool connect_in_tmp(const Target *target, int fd) {
  struct sockaddr_un own = attach_socket_address(target->process->own_pid);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", basename(own.sun_path));
  SCOPED_USER_OF(target->process);
  return fchdir(target->tmp_fd) == 0 &&
         connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

static Outcome try_socket(Target *target, Error *error) {
  const OtherProcess *process = target->process;
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  Outcome outcome = OUTCOME_FAILED;
  if (fd < 0 || !connect_in_tmp(target, fd)) {
    if (errno == ENOENT || errno == ECONNREFUSED) outcome = OUTCOME_NOT_YET;
    cannot_attach(target, error);
  } else if (!other_process_is_peer(process, fd)) {  // Anyone can make a socket in /tmp.
    struct sockaddr_un address = attach_socket_address(process->own_pid);
    error_set(error, "%s does not belong to process %d", address.sun_path, process->pid);
  } else {
    target->socket_fd = fd;
    return OUTCOME_DONE;
  }
  if (fd >= 0) close(fd);
  return outcome;
}

static bool is_ready(const OtherProcess *process, Error *error) {
  if (other_process_has_marker(process, attach_marker_name(process->own_pid).text) &&
      other_process_catches(process, SIGQUIT)) {
    return true;
  }
  return error_set(error,
                   "process %d is not a nestbox VM that accepts commands (a script must run "
                   "without --no-attach, and a host with --attach)",
                   process->pid);
}

static Outcome wait_for_socket(Target *target, Error *error) {
  int pid = target->process->pid;
  int64_t deadline_ns = clock_deadline_after(HANDSHAKE_SECONDS * NS_PER_SECOND);
  Outcome outcome;
  while ((outcome = try_socket(target, error)) == OUTCOME_NOT_YET) {
    if (!is_ready(target->process, error)) {
      error_set(error, "process %d ended before it could answer", pid);
      return OUTCOME_FAILED;
    }
    if (clock_now_ns() > deadline_ns) {
      error_set(error, "process %d did not open its socket within %d s; it may be stopped", pid,
                HANDSHAKE_SECONDS);
      return OUTCOME_FAILED;
    }
    pause_briefly();
  }
  return outcome;
}

// The VM ignores a trigger that is another user's, so one that is in the way will not do.
static bool create_trigger(const OtherProcess *process, int folder, const char *name) {
  unlinkat(folder, name, 0);
  SCOPED_USER_OF(process);
  return mknodat(folder, name, S_IFREG | 0600, 0) == 0;
}

// /tmp comes first, to leave the user's folders alone.
static Outcome ask_for_socket(Target *target, Error *error) {
  const OtherProcess *process = target->process;
  ShortText name = attach_trigger_name(process->own_pid);
  bool is_in_tmp = create_trigger(process, target->tmp_fd, name.text);
  int folder = is_in_tmp ? target->tmp_fd : other_process_open_current_folder(process);
  Outcome outcome = OUTCOME_FAILED;
  if (is_in_tmp || (folder >= 0 && create_trigger(process, folder, name.text))) {
    if (other_process_signal(process, SIGQUIT) || cannot_attach(target, error)) {
      outcome = wait_for_socket(target, error);
    }
    unlinkat(folder, name.text, 0);
  } else {
    error_set_errno(error, errno, "cannot create %s in the /tmp or the folder of process %d",
                    name.text, process->pid);
  }
  if (!is_in_tmp && folder >= 0) close(folder);
  return outcome;
}

// Clients take turns at the handshake. Otherwise one could remove the trigger just as another's
// signal came, and the VM would take that for a request to print its threads.
static Outcome ask_in_turn(Target *target, Error *error) {
  int turn = other_process_take_turn(target->process);
  Outcome outcome = try_socket(target, error);
  if (outcome == OUTCOME_NOT_YET && is_ready(target->process, error)) {
    outcome = ask_for_socket(target, error);
  }
  if (turn >= 0) close(turn);
  return outcome;
}

// A container that is starting may still mount its /tmp, so each attempt looks for it anew. A
// process that does not let us see its files may well share ours.
static Outcome attempt(Target *target, Error *error) {
  target->tmp_fd = other_process_open_folder(target->process, "/tmp");
  if (target->tmp_fd < 0) target->tmp_fd = open("/tmp", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (target->tmp_fd < 0) {
    cannot_attach(target, error);
    return OUTCOME_FAILED;
  }
  Outcome outcome = ask_in_turn(target, error);
  close(target->tmp_fd);
  return outcome;
}

int ctl_connect(const OtherProcess *process, Error *error) {
  Target target = {.process = process, .socket_fd = -1};
  int64_t deadline_ns = clock_deadline_after(START_UP_MS * NS_PER_MS);
  while ((other_process_signal(process, 0) || cannot_attach(&target, error)) &&
         attempt(&target, error) == OUTCOME_NOT_YET && clock_now_ns() < deadline_ns) {
    pause_briefly();
  }
  return target.socket_fd;
}
