// Lets a process that has been told to end get past a standard stream that nobody reads.
//
// A write to a full pipe has no timeout, and O_NONBLOCK is no way out, since that flag is shared
// with every process that has the same stream. So a thread watches instead. When a stream has taken
// nothing for a second, it points the descriptor at /dev/null and sends each thread a signal that
// does nothing. The kernel restarts the interrupted write, which now succeeds. Until then, writing
// costs no more than it would without all this.

#ifndef NESTBOX_RUNTIME_IO_STALLED_STREAMS_H
#define NESTBOX_RUNTIME_IO_STALLED_STREAMS_H

#include "base/macros.h"

// Starts the watch, which lasts until the process ends. Calling it again does nothing.
void stalled_streams_watch(void);

// Tells whether standard output has been given up on.
bool stalled_streams_lost_output(void);

#endif
