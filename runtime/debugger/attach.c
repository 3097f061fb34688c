// The ways in which a session begins: with --debug, or from a client of the attach socket.

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/debugger/console.h"
#include "runtime/debugger/terminal.h"
#include "runtime/kernel/subsystem.h"

// A client that has read nothing for this long is taken to have vanished.
enum { SEND_TIMEOUT_SECONDS = 5 };

void debugger_greet_client(int fd) {
  fcntl(fd, F_SETFL, 0);
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = SEND_TIMEOUT_SECONDS},
             sizeof(struct timeval));
  (void)!send(fd, "0\n", 2, MSG_NOSIGNAL);  // If that fails, the front end finds that it has gone.
}

static void serve_terminal_client(Debugger *debugger, int fd) {
  debugger_greet_client(fd);
  console_serve_client(debugger, fd);
}

static bool attach_debugger(const CommandCall *call, Error *error) {
  DebugFrontEnd *front_end = command_switch(call, "-terminal") ? serve_terminal_client : NULL;
  if (!front_end) return error_set(error, "this needs a client that talks: nestbox ctl PID debug");
  if (!debugger_begin(call->runtime, front_end, *call->socket, false, error)) return false;
  *call->socket = -1;
  return true;
}

static bool validate(const Options *options, Error *error) {
  if (options->debug + options->debug_wait + (options->step || options->step_builtins) > 1) {
    return error_set(error, "only one of --debug, --debug-wait and --step can be given");
  }
  return !options->debug_wait || !options->no_attach ||
         error_set(error, "with --no-attach, --debug-wait would wait for ever");
}

// With no terminal, commands come from standard input.
static bool start(Runtime *runtime, Error *error) {
  if (!runtime->options.debug) return true;
  int fd = terminal_open();
  if (fd < 0) fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  if (fd < 0) return error_set_errno(error, errno, "cannot read the debugger's commands");
  if (debugger_begin(runtime, console_serve_terminal, fd, true, error)) return true;
  close(fd);
  return false;
}

const Subsystem debug_console_subsystem = {
    .name = "debug console",
    .validate = validate,
    .start = start,
    .commands =
        (const Command[]){{"debug", attach_debugger, "Pause the program, and debug it.",
                           "It takes commands until 'detach', so use it through nestbox ctl.",
                           .flags = {"-terminal"}},
                          {0}},
};
