#include "runtime/cli/dap_program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/console.h"
#include "base/os_file.h"
#include "base/output_file.h"
#include "runtime/cli/ctl_connect.h"
#include "runtime/control/protocol.h"
#include "runtime/dap/session.h"

// Launching

// The adapter's end of each, and then the child's.
typedef struct {
  int socket[2], output[2], errors[2];
} Links;

static void close_ends(const Links *links, int end) {
  close(links->socket[end]);
  close(links->output[end]);
  close(links->errors[end]);
}

static bool enter_surroundings(const Links *links, DapFields request, Error *error) {
  int nothing = open("/dev/null", O_RDONLY);
  if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(links->output[1], STDOUT_FILENO) < 0 ||
      dup2(links->errors[1], STDERR_FILENO) < 0) {
    return error_set_errno(error, errno, "cannot set up the standard streams");
  }
  close(nothing);
  close(links->output[1]);
  close(links->errors[1]);
  console_stop_buffering();
  const char *folder = dap_text(request, "cwd");
  if (folder && *folder && chdir(folder) != 0) {
    return error_set_errno(error, errno, "cannot enter the folder %s", folder);
  }
  FOR_EACH_DAP_ITEM(item, request, "env") {
    const char *name = dap_text(item, "env"), *value = dap_text(item, "value");
    if ((value ? setenv(name, value, true) : unsetenv(name)) != 0) {
      return error_set_errno(error, errno, "cannot set the variable '%s'", name);
    }
  }
  return true;
}

static bool build_command_line(DapFields request, TextList *words, Error *error) {
  bool is_whole = ARRAY_PUSH(words, program_invocation_name);
  FOR_EACH_DAP_ITEM(item, request, "runtimeArgs") {
    is_whole &= ARRAY_PUSH(words, (char *)dap_text(item, "runtimeArgs"));
  }
  const char *script = dap_text(request, "program");
  if (*script == '-') is_whole &= ARRAY_PUSH(words, "--");
  is_whole &= ARRAY_PUSH(words, (char *)script);
  FOR_EACH_DAP_ITEM(item, request, "args") {
    is_whole &= ARRAY_PUSH(words, (char *)dap_text(item, "args"));
  }
  return (is_whole && ARRAY_PUSH(words, NULL)) || error_out_of_memory(error);
}

// The adapter has one thread and no VM, so the child needs no exec to be a fresh nestbox.
static _Noreturn void be_child(const Links *links, DapFields request, DapChildMain *child_main) {
  close_ends(links, 0);
  TextList words = {0};
  Error error;
  if (enter_surroundings(links, request, &error) && build_command_line(request, &words, &error)) {
    exit(child_main((int)words.count - 1, words.items, links->socket[1]));
  }
  console_notice("%s", error.message);
  exit(STATUS_NO_INPUT);
}

static int childs_bell = -1;

static void ring_bell(UNUSED int number) {
  int saved = errno;
  os_bell_ring(childs_bell);
  errno = saved;
}

bool dap_launch(DapProgram *program, DapFields request, DapChildMain *child_main, Error *error) {
  const char *script = dap_text(request, "program");
  if (!script || !*script) return error_set(error, "launch needs 'program', the script's path");
  if (childs_bell < 0) childs_bell = os_bell_open(false);
  // The child gets the defaults, whatever the editor left us with. SIGTERM is how we end it.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  (void)signal(SIGCHLD, SIG_DFL);
  (void)signal(SIGTERM, SIG_DFL);

  Links links = {{-1, -1}, {-1, -1}, {-1, -1}};
  bool has_links = childs_bell >= 0 &&
                   socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, links.socket) == 0 &&
                   pipe2(links.output, O_CLOEXEC) == 0 && pipe2(links.errors, O_CLOEXEC) == 0;
  pid_t child = has_links ? fork() : -1;
  if (child == 0) {
    close(childs_bell);
    be_child(&links, request, child_main);
  }
  if (child < 0) {
    error_set_errno(error, errno, "cannot start %s", script);
    close_ends(&links, 0);
  }
  close_ends(&links, 1);
  if (child < 0) return false;
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = ring_bell, .sa_flags = SA_RESTART}, NULL);
  os_bell_ring(childs_bell);  // It may have ended already.
  *program = (DapProgram){.socket = links.socket[0],
                          .child = child,
                          .output = {links.output[0], links.errors[0]},
                          .bell = childs_bell};
  return true;
}

// Attaching

// After the status line of a success, the socket is the session's.
static bool ask_for_session(int fd, Error *error) {
  SCOPED_BUFFER(request);
  attach_append_request(&request, (char *[]){DAP_COMMAND, DAP_COMMAND_FLAG}, 2);
  if (request.failed) return error_out_of_memory(error);
  (void)!write_fully(fd, request.bytes, request.length);  // A VM that refuses us does not read it.
  char status[2];
  if (recv(fd, status, sizeof status, MSG_WAITALL) == 2 && memcmp(status, "0\n", 2) == 0)
    return true;
  SCOPED_BUFFER(reply);
  while (dap_receive(fd, &reply)) continue;
  const char *text = buffer_text(&reply) + strspn(buffer_text(&reply), "0123456789\n");
  if (!*text) text = "the VM ended without a reply";
  return error_set(error, "%.*s", (int)strcspn(text, "\n"), text);
}

bool dap_attach(DapProgram *program, DapFields request, Error *error) {
  pid_t pid = (pid_t)dap_number(request, "pid", 0);
  if (pid == 0) return error_set(error, "attach needs 'pid', the VM's process id");
  OtherProcess process;
  if (!other_process_open(&process, pid)) {
    return error_set_errno(error, errno, "cannot attach to process %d", pid);
  }
  int fd = ctl_connect(&process, error);
  other_process_close(&process);
  if (fd >= 0 && ask_for_session(fd, error)) {
    program->socket = fd;
    return true;
  }
  if (fd >= 0) close(fd);
  return false;
}
