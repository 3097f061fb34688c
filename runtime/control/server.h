// The attach socket, and the thread that serves it.
//
// The thread polls the socket and its clients together, and runs their commands one at a time. It
// is no thread of the VM's, so it never shows in a dump nor has to be suspended for one.

#ifndef NESTBOX_RUNTIME_CONTROL_SERVER_H
#define NESTBOX_RUNTIME_CONTROL_SERVER_H

#include "runtime/kernel/runtime.h"

typedef struct AttachServer AttachServer;

// Clients can connect as soon as this has returned.
AttachServer *attach_server_start(Runtime *runtime, Error *error);

// Tells whether the socket's file is still there; something may have cleaned out /tmp.
bool attach_server_is_reachable(const AttachServer *server);

// Removes the socket, waits for the command that is running, refuses the others, and frees the
// server. The caller must not be runnable, since that command may be suspending all threads.
void attach_server_stop(AttachServer *server);

#endif
