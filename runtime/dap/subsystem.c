// The two ways in which an adapter gets a session: it has launched us, or it attaches.

#include <unistd.h>

#include "base/console.h"
#include "runtime/dap/session.h"
#include "runtime/kernel/subsystem.h"

static bool is_wanted(const Runtime *runtime) { return runtime->options.adapter_fd > 0; }

// The session begins once the script has been compiled, so that its breakpoints are placed as soon
// as they are asked for, and a script that does not compile fails the launch.
static void on_compiled(UNUSED void *context, const Event *event) {
  Runtime *runtime = runtime_of(event->thread);
  int fd = runtime->options.adapter_fd;
  if (fd == 0) return;
  runtime->options.adapter_fd = 0;
  Error error;
  if (debugger_begin(runtime, dap_serve, fd, true, &error)) return;
  console_notice("cannot serve the editor: %s", error.message);
  close(fd);
}

static void serve_client(Debugger *debugger, int fd) {
  debugger_greet_client(fd);
  dap_serve(debugger, fd);
}

static bool attach_adapter(const CommandCall *call, Error *error) {
  if (!command_switch(call, DAP_COMMAND_FLAG)) {
    return error_set(error, "this needs a client that talks: nestbox --dap");
  }
  if (!debugger_begin(call->runtime, serve_client, *call->socket, false, error)) return false;
  *call->socket = -1;
  return true;
}

const Subsystem dap_subsystem = {
    .name = "debug adapter",
    .is_wanted = is_wanted,
    .handlers = {[EVENT_COMPILED] = on_compiled},
    .commands = (const Command[]){{DAP_COMMAND, attach_adapter, "Debug the program from an editor.",
                                   "It is how nestbox --dap attaches, and of no use by hand.",
                                   .flags = {DAP_COMMAND_FLAG}},
                                  {0}},
};
