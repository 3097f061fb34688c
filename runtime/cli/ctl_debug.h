// `nestbox ctl PID debug`. The debugger is in the VM, and this only edits its lines and prints its
// replies. runtime/debugger/dialogue.h has the protocol.

#ifndef NESTBOX_RUNTIME_CLI_CTL_DEBUG_H
#define NESTBOX_RUNTIME_CLI_CTL_DEBUG_H

#include "base/buffer.h"

// Sends the request over the attach socket, and returns when either side has had enough.
ExitStatus ctl_debug(int fd, const Buffer *request, Error *error);

#endif
