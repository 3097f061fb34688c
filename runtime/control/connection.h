// One client of live control, from its credentials to the last byte of its reply.
//
// Nothing here waits for the client. The listener polls all connections together and advances the
// ones that are ready, and each has a deadline, so a client that is silent or slow holds up no
// other and is soon dropped.

#ifndef NESTBOX_RUNTIME_CONTROL_CONNECTION_H
#define NESTBOX_RUNTIME_CONTROL_CONNECTION_H

#include "runtime/kernel/runtime.h"

// Starts out zeroed, and is so again once it has closed.
typedef struct {
  enum { CONNECTION_CLOSED, CONNECTION_READING, CONNECTION_REPLYING } state;
  int fd;
  int64_t deadline_ns;
  Buffer bytes;  // The request so far, and then the reply.
  size_t sent;
} Connection;

// Takes over a socket that does not block. Anyone but our own user and root is refused.
void connection_open(Connection *connection, int fd);

// Returns what to poll for; for a closed connection, an entry that poll ignores.
struct pollfd connection_awaited(const Connection *connection);

// Reads or writes what it can, and runs the command once the request is whole. Only if there is
// nothing to do does the deadline count, since it may have passed during another client's command.
void connection_advance(Connection *connection, Runtime *runtime);

// Answers a request that has not been run yet with a failure.
void connection_refuse(Connection *connection, const char *reason);

void connection_close(Connection *connection);

#endif
