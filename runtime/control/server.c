#include "runtime/control/server.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os_file.h"
#include "base/os_thread.h"
#include "runtime/control/connection.h"
#include "runtime/control/protocol.h"

// Further clients wait in the socket's backlog.
enum { MAX_CONNECTIONS = 16, BACKLOG = 64 };

// At shutdown, how long a client has to take the rest of a reply that outgrew the socket's buffer.
enum { LAST_REPLY_MS = 200 };

// How long to leave clients waiting when the process is out of descriptors or memory.
enum { ACCEPT_RETRY_MS = 100 };

static const char THREAD_NAME[] = "Attach Listener";

struct AttachServer {
  Runtime *runtime;
  pthread_t thread;
  int socket_fd;
  int wake_fd;
  ino_t socket_inode;  // 0 until the file is in place.
  bool is_stopping;

  // Only the server's thread uses the rest.
  Connection connections[MAX_CONNECTIONS];
  int64_t accept_after_ns;
};

// The socket

// It gets its name last, so that no client finds it before it is private and listening.
static bool open_socket(AttachServer *server, Error *error) {
  struct sockaddr_un address = attach_socket_address(getpid()), temporary = address;
  size_t length = strlen(address.sun_path);
  snprintf(temporary.sun_path + length, sizeof temporary.sun_path - length, ".%llx",
           (unsigned long long)clock_now_ns());

  int fd = server->socket_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  bool is_bound = fd >= 0 && bind(fd, (struct sockaddr *)&temporary, sizeof temporary) == 0;
  struct stat status;
  if (is_bound && chmod(temporary.sun_path, 0600) == 0 && listen(fd, BACKLOG) == 0 &&
      lstat(temporary.sun_path, &status) == 0 &&
      rename(temporary.sun_path, address.sun_path) == 0) {
    server->socket_inode = status.st_ino;
    return true;
  }
  error_set_errno(error, errno, "cannot open the attach socket %s", address.sun_path);
  if (is_bound) unlink(temporary.sun_path);
  return false;
}

bool attach_server_is_reachable(const AttachServer *server) {
  struct sockaddr_un address = attach_socket_address(getpid());
  struct stat status;
  return lstat(address.sun_path, &status) == 0 && status.st_ino == server->socket_inode;
}

static void remove_socket_file(const AttachServer *server) {
  struct sockaddr_un address = attach_socket_address(getpid());
  if (attach_server_is_reachable(server)) unlink(address.sun_path);
}

// The thread

static Connection *find_free_connection(AttachServer *server) {
  for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
    if (server->connections[i].state == CONNECTION_CLOSED) return &server->connections[i];
  }
  return NULL;
}

// Returns NULL if no client is waiting, or there is no room for it.
static Connection *accept_client(AttachServer *server) {
  Connection *connection = find_free_connection(server);
  if (!connection) return NULL;
  int fd = accept4(server->socket_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (fd < 0) {
    if (errno != EAGAIN) {
      server->accept_after_ns = clock_deadline_after(ACCEPT_RETRY_MS * NS_PER_MS);
    }
    return NULL;
  }
  connection_open(connection, fd);
  return connection;
}

static void poll_until(struct pollfd *fds, size_t count, int64_t deadline_ns) {
  int64_t left_ns = deadline_ns - clock_now_ns();
  struct timespec timeout = clock_timespec(MAX(left_ns, 0));
  ppoll(fds, count, deadline_ns == NO_DEADLINE ? NULL : &timeout, NULL);
}

static void *wait_for_work(void *context) {
  AttachServer *server = context;
  struct pollfd fds[MAX_CONNECTIONS + 2] = {{.fd = server->wake_fd, .events = POLLIN}};
  size_t count = 1;
  int64_t deadline_ns = NO_DEADLINE;
  if (clock_now_ns() < server->accept_after_ns) {
    deadline_ns = server->accept_after_ns;
  } else if (find_free_connection(server)) {
    fds[count++] = (struct pollfd){.fd = server->socket_fd, .events = POLLIN};
  }
  for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
    const Connection *connection = &server->connections[i];
    if (connection->state == CONNECTION_CLOSED) continue;
    fds[count++] = connection_awaited(connection);
    deadline_ns = MIN(deadline_ns, connection->deadline_ns);
  }
  poll_until(fds, count, deadline_ns);
  return NULL;
}

static void dismiss(Connection *connection, const char *reason, int64_t deadline_ns) {
  connection_refuse(connection, reason);
  while (connection->state == CONNECTION_REPLYING && clock_now_ns() < deadline_ns) {
    struct pollfd awaited = connection_awaited(connection);
    poll_until(&awaited, 1, deadline_ns);
    connection_advance(connection, NULL);
  }
  connection_close(connection);
}

static void dismiss_clients(AttachServer *server, const char *reason) {
  remove_socket_file(server);
  shutdown(server->socket_fd, SHUT_RD);  // Nobody joins the backlog from here on.
  int64_t deadline_ns = clock_deadline_after(LAST_REPLY_MS * NS_PER_MS);
  for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
    dismiss(&server->connections[i], reason, deadline_ns);
  }
  for (Connection *late; (late = accept_client(server));) dismiss(late, reason, deadline_ns);
}

static void *serve(void *context) {
  AttachServer *server = context;
  if (!gc_register_thread()) {
    dismiss_clients(server, "the collector has no room for the attach thread");
    return NULL;
  }
  trace_name_thread(server->runtime->trace, THREAD_NAME);
  while (!LOAD_ACQUIRE(server->is_stopping)) {
    gc_clear_dead_stack();  // A walk of the heap leaves addresses there, which would keep garbage.
    gc_run_blocked(wait_for_work, server);
    accept_client(server);
    for (size_t i = 0; i < MAX_CONNECTIONS && !LOAD_ACQUIRE(server->is_stopping); i++) {
      connection_advance(&server->connections[i], server->runtime);
    }
  }
  dismiss_clients(server, "the VM is shutting down");
  return NULL;
}

// Starting and stopping

static void free_server(AttachServer *server) {
  remove_socket_file(server);
  if (server->socket_fd >= 0) close(server->socket_fd);
  if (server->wake_fd >= 0) close(server->wake_fd);
  free(server);
}

AttachServer *attach_server_start(Runtime *runtime, Error *error) {
  AttachServer *server = malloc(sizeof *server);
  if (!server) {
    error_out_of_memory(error);
    return NULL;
  }
  *server = (AttachServer){.runtime = runtime, .socket_fd = -1, .wake_fd = os_bell_open(false)};
  if (server->wake_fd < 0) {
    error_set_errno(error, errno, "cannot start the attach listener");
  } else if (open_socket(server, error) &&
             os_thread_start(&server->thread, THREAD_NAME, serve, server, error)) {
    return server;
  }
  free_server(server);
  return NULL;
}

void attach_server_stop(AttachServer *server) {
  STORE_RELEASE(server->is_stopping, true);
  remove_socket_file(server);
  os_bell_ring(server->wake_fd);
  pthread_join(server->thread, NULL);
  free_server(server);
}
