#include "runtime/control/connection.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os_file.h"
#include "runtime/control/commands.h"
#include "runtime/control/protocol.h"

// For the whole request, and again for the whole reply, so that a trickle cannot prolong either.
enum { PATIENCE_SECONDS = 5 };

void connection_close(Connection *connection) {
  if (connection->state == CONNECTION_CLOSED) return;
  if (connection->fd >= 0) {
    shutdown(connection->fd, SHUT_RDWR);  // A forked child may hold a copy of the descriptor.
    close(connection->fd);
  }
  buffer_free(&connection->bytes);
  *connection = (Connection){0};
}

static bool is_overdue(const Connection *connection) {
  return clock_now_ns() >= connection->deadline_ns;
}

static bool must_try_again(ssize_t result) {
  return result < 0 && (errno == EAGAIN || errno == EINTR);
}

// Replies

static void send_reply(Connection *connection) {
  static const char NO_MEMORY[] = "1\nout of memory\n";
  const Buffer *reply = &connection->bytes;
  const char *bytes = reply->failed ? NO_MEMORY : reply->bytes;
  size_t length = reply->failed ? sizeof NO_MEMORY - 1 : reply->length;
  ssize_t sent =
      send(connection->fd, bytes + connection->sent, length - connection->sent, MSG_NOSIGNAL);
  if (sent > 0) connection->sent += (size_t)sent;
  bool has_more =
      must_try_again(sent) ? !is_overdue(connection) : sent > 0 && connection->sent < length;
  if (!has_more) connection_close(connection);
}

static Buffer *begin_reply(Connection *connection, int status) {
  buffer_free(&connection->bytes);
  connection->bytes = (Buffer){0};
  buffer_printf(&connection->bytes, "%d\n", status);
  return &connection->bytes;
}

static void end_reply(Connection *connection) {
  connection->state = CONNECTION_REPLYING;
  connection->deadline_ns = clock_deadline_after(PATIENCE_SECONDS * NS_PER_SECOND);
  send_reply(connection);
}

void connection_refuse(Connection *connection, const char *reason) {
  if (connection->state != CONNECTION_READING) return;
  Buffer *reply = begin_reply(connection, 1);
  text_append_printable_text(reply, reason);
  buffer_append_byte(reply, '\n');
  end_reply(connection);
}

// Requests

static void answer_if_whole(Connection *connection, Runtime *runtime) {
  AttachRequest request;
  Error error;
  switch (
      attach_parse_request(connection->bytes.bytes, connection->bytes.length, &request, &error)) {
    case ATTACH_INCOMPLETE: break;
    case ATTACH_INVALID: connection_refuse(connection, error.message); break;
    case ATTACH_VERSION_QUERY:
      buffer_append_byte(begin_reply(connection, 0), '1');
      end_reply(connection);
      break;
    case ATTACH_COMMAND:
      if (attach_run_command(runtime, request.words, request.word_count, &connection->fd,
                             begin_reply(connection, 0), &error)) {
        (connection->fd < 0 ? connection_close : end_reply)(connection);
      } else {
        connection_refuse(connection, error.message);
      }
      break;
  }
}

static void receive_request(Connection *connection, Runtime *runtime) {
  char bytes[ATTACH_MAX_REQUEST_BYTES];
  ssize_t length = recv(connection->fd, bytes, sizeof bytes - connection->bytes.length, 0);
  if (must_try_again(length)) {
    if (is_overdue(connection)) connection_refuse(connection, "the request did not come in time");
    return;
  }
  if (length > 0) buffer_append(&connection->bytes, bytes, (size_t)length);
  if (length <= 0) {
    // The JDK's tools begin with an empty connection, and are gone before this reaches them.
    connection_refuse(connection, "the request was cut short");
  } else if (connection->bytes.failed) {
    connection_refuse(connection, "out of memory");
  } else {
    answer_if_whole(connection, runtime);
  }
}

// The socket's mode keeps others out too, but a mode can be changed, or overridden by a capability.
static bool is_allowed(int fd) {
  uid_t user;
  return os_socket_peer(fd, &(pid_t){0}, &user) && (user == geteuid() || user == 0);
}

void connection_open(Connection *connection, int fd) {
  *connection = (Connection){.state = CONNECTION_READING,
                             .fd = fd,
                             .deadline_ns = clock_deadline_after(PATIENCE_SECONDS * NS_PER_SECOND)};
  if (!is_allowed(fd)) connection_refuse(connection, "only the VM's own user and root may attach");
}

struct pollfd connection_awaited(const Connection *connection) {
  return (struct pollfd){.fd = connection->state == CONNECTION_CLOSED ? -1 : connection->fd,
                         .events = connection->state == CONNECTION_READING ? POLLIN : POLLOUT};
}

void connection_advance(Connection *connection, Runtime *runtime) {
  if (connection->state == CONNECTION_READING) {
    receive_request(connection, runtime);
  } else if (connection->state == CONNECTION_REPLYING) {
    send_reply(connection);
  }
}
