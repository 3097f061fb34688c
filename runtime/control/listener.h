// Live control: when a runtime listens for jcmd and `nestbox ctl`.
//
// Most runs never see a client, so start-up only leaves a marker that says we are ready. The socket
// and its thread come when a client asks for them with SIGQUIT. A host cannot be asked that way,
// since the signal may not be ours to take, so there they come at once. The socket is named after
// the process, and so belongs to the first of its runtimes that wants it.
//
//   protocol.h    the handshake, and bytes into words
//   server.h      the socket and its thread
//   connection.h  one client
//   commands.h    what it can ask for

#ifndef NESTBOX_RUNTIME_CONTROL_LISTENER_H
#define NESTBOX_RUNTIME_CONTROL_LISTENER_H

#include "runtime/kernel/runtime.h"

// The shutdown stage, which comes while the VM still works: a command that is running is finished.
// The caller must not be runnable.
void attach_stop(Runtime *runtime);

// For the signal catcher, on SIGQUIT. Returns true if a client had asked to attach, so that no
// thread dump is wanted. It may be called during and after attach_stop.
bool attach_on_signal(Runtime *runtime);

#endif
