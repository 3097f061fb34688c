#include "runtime/control/listener.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/fork.h"
#include "base/other_process.h"
#include "runtime/control/protocol.h"
#include "runtime/control/server.h"
#include "runtime/kernel/subsystem.h"

// Clients give up after about ten seconds, so an older trigger file is one that a kill left behind.
enum { TRIGGER_LIFETIME_SECONDS = 15 };

typedef struct AttachListener {
  Mutex lock;  // Guards the rest.
  Runtime *owner;
  bool is_stopping;
  pid_t pid;
  void *marker;          // NULL unless the socket is opened on demand.
  AttachServer *server;  // NULL until then.
} AttachListener;

static AttachListener listener = {.lock = MUTEX_INITIALIZER(LOCK_RUNTIME)};

static bool start(Runtime *runtime, Error *error) {
  const Options *options = &runtime->options;
  if (!(options->attach || options->debug_wait) || options->no_attach) return true;
  SCOPED_LOCK(&listener.lock);
  if (listener.owner) return true;
  listener.pid = getpid();
  if (runtime->is_embedded || !options->signals) {
    if (!(listener.server = attach_server_start(runtime, error))) return false;
  } else {
    // A killed process with our id may have left one, and then clients would send no signal.
    struct sockaddr_un address = attach_socket_address(listener.pid);
    unlink(address.sun_path);
    // Without it the script still runs, and jcmd still works.
    listener.marker = other_process_show_marker(attach_marker_name(listener.pid).text);
  }
  listener.owner = runtime;
  runtime->attach_listener = &listener;
  return true;
}

// Returns the server, for the caller to stop once it has let go of the lock.
static AttachServer *begin_stopping(void) {
  SCOPED_LOCK(&listener.lock);
  if (listener.marker) munmap(listener.marker, 1);
  AttachServer *server = listener.server;
  listener.marker = NULL;
  listener.server = NULL;
  listener.is_stopping = true;
  return server;
}

void attach_stop(Runtime *runtime) {
  runtime->attach_listener = NULL;
  AttachServer *server = begin_stopping();
  if (server) attach_server_stop(server);
  SCOPED_LOCK(&listener.lock);
  listener.owner = NULL;
  listener.is_stopping = false;
}

// The socket is named for the parent. Our copy of the descriptor harms nobody, since the parent
// shuts a socket down before it closes it.
static void leave_socket_to_parent(void) {
  if (listener.marker) munmap(listener.marker, 1);
  listener = (AttachListener){.lock = listener.lock};
}

FORK_HOOK(FORK_PROCESS, .in_child = leave_socket_to_parent);

// Anyone can make a file in /tmp, so only our own user's and root's count.
static bool has_trigger_in(const char *folder, bool must_be_recent) {
  char path[64];
  snprintf(path, sizeof path, "%s/%s", folder, attach_trigger_name(getpid()).text);
  struct stat status;
  if (lstat(path, &status) != 0 || (status.st_uid != geteuid() && status.st_uid != 0)) return false;
  return !must_be_recent ||
         clock_epoch_ns() / NS_PER_SECOND - status.st_mtime < TRIGGER_LIFETIME_SECONDS;
}

static void open_on_demand(void) {
  if (listener.server) attach_server_stop(listener.server);
  Error error;
  listener.server = attach_server_start(listener.owner, &error);
  if (!listener.server) console_notice("%s", error.message);
}

bool attach_on_signal(Runtime *runtime) {
  SCOPED_LOCK(&listener.lock);
  bool can_open = listener.owner && !listener.is_stopping &&
                  !(listener.server && attach_server_is_reachable(listener.server));
  // A stale trigger may open the socket, but must not go on swallowing requests for a thread dump.
  if (!has_trigger_in(".", !can_open) && !has_trigger_in("/tmp", !can_open)) return false;
  if (can_open) {
    open_on_demand();
  } else if (!listener.owner && (runtime->options.no_attach || !runtime->options.attach)) {
    console_notice("refused a client, since live control is off");
  }
  return true;
}

const Subsystem attach_listener_subsystem = {
    .name = "attach listener",
    .start = start,
};
