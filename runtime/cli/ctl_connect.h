// The client's half of the attach handshake (see runtime/control/protocol.h).
//
// The JDK's tools send SIGQUIT to whatever process they are given, which ends most. We send it only
// to one that shows the marker and has a handler installed, and through a descriptor that was
// opened before we looked, so that it cannot reach another that has since been given the same id.

#ifndef NESTBOX_RUNTIME_CLI_CTL_CONNECT_H
#define NESTBOX_RUNTIME_CLI_CTL_CONNECT_H

#include "base/other_process.h"

// Returns a socket whose other end is that very process, or -1. Changes the current folder.
int ctl_connect(const OtherProcess *process, Error *error);

#endif
