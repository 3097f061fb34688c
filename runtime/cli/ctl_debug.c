#include "runtime/cli/ctl_debug.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "base/console.h"
#include "base/output_file.h"
#include "runtime/debugger/dialogue.h"

static int vm_socket;
static struct termios first_mode;

static void ask_for_pause(UNUSED int signal) {
  int saved_errno = errno;
  (void)!send(vm_socket, &(char){DIALOGUE_PAUSE}, 1, MSG_NOSIGNAL);
  errno = saved_errno;
}

static void restore_terminal_and_die(int number) {
  pid_t foreground = tcgetpgrp(STDIN_FILENO);  // If that is another job, the mode is its own.
  if (foreground < 0 || foreground == getpgrp()) tcsetattr(STDIN_FILENO, TCSANOW, &first_mode);
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

// The terminal is raw while a line is being edited.
static void guard_terminal(void) {
  static const int FATAL[] = {SIGHUP,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                              SIGALRM, SIGPIPE, SIGXCPU, SIGXFSZ};
  if (tcgetattr(STDIN_FILENO, &first_mode) != 0) return;
  for (size_t i = 0; i < COUNT_OF(FATAL); i++) {
    if (signal(FATAL[i], restore_terminal_and_die) == SIG_IGN) (void)signal(FATAL[i], SIG_IGN);
  }
}

// The VM speaks out of turn only to say that it is ending.
static bool await_input(UNUSED void *context, int fd) {
  struct pollfd fds[] = {{.fd = fd, .events = POLLIN}, {.fd = vm_socket, .events = POLLIN}};
  while (poll(fds, COUNT_OF(fds), -1) < 0 && errno == EINTR) continue;
  return !fds[1].revents;
}

// Returns false if the VM has hung up before `end`, which is not appended.
static bool receive_until(char end, Buffer *text) {
  for (char byte; recv(vm_socket, &byte, 1, 0) == 1; buffer_append(text, &byte, 1)) {
    if (byte == end) return true;
  }
  return false;
}

// Prints up to the next prompt, and returns false if there is none.
static bool print_reply(void) {
  char bytes[4096];
  for (ssize_t length; (length = recv(vm_socket, bytes, sizeof bytes, MSG_PEEK)) > 0;) {
    size_t text = strnlen(bytes, (size_t)length);
    bool is_prompt = text < (size_t)length;
    if (recv(vm_socket, bytes, text + is_prompt, 0) <= 0) break;
    console_write_error(bytes, text);
    if (is_prompt) return true;
  }
  return false;
}

static void converse(void) {
  Terminal terminal = {STDIN_FILENO, .await_input = await_input};
  guard_terminal();
  terminal_start_editing(&terminal);
  sigaction(SIGINT, &(struct sigaction){.sa_handler = ask_for_pause, .sa_flags = SA_RESTART}, NULL);
  while (print_reply()) {
    SCOPED_BUFFER(line);
    // Ending our side, and not just leaving, lets us wait until the program has been let go.
    if (!terminal_ask(&terminal, DEBUG_PROMPT, &line) ||
        (buffer_append_byte(&line, '\n'), line.failed) ||
        write_fully(vm_socket, line.bytes, line.length) != 0) {
      shutdown(vm_socket, SHUT_WR);
    }
  }
  terminal_end(&terminal);
}

ExitStatus ctl_debug(int fd, const Buffer *request, Error *error) {
  vm_socket = fd;
  SCOPED_BUFFER(status);
  SCOPED_BUFFER(reason);
  (void)!write_fully(fd, request->bytes, request->length);  // A VM that refuses us does not read.
  if (!receive_until('\n', &status)) {
    error_set(error, "the VM ended without a reply");
    return STATUS_IO_ERROR;
  }
  if (strcmp(buffer_text(&status), "0") != 0) {
    receive_until('\n', &reason);
    error_set(error, "%s", buffer_text(&reason));
    return STATUS_RUNTIME_ERROR;
  }
  converse();
  return STATUS_OK;
}
