// The command-line VM's standard output, as scripts write to it.
//
// The console keeps each write whole, but System.write and printAll build a line from several. So
// while there is more than one thread, each holds back its unfinished line until it ends the line,
// flushes or ends itself. A script with one thread pays nothing for that.
//
// A write can wait for ever on a full pipe, so it happens in the native state, where the thread
// holds up neither a suspension nor shutdown.

#ifndef NESTBOX_RUNTIME_IO_OUTPUT_H
#define NESTBOX_RUNTIME_IO_OUTPUT_H

#include "runtime/kernel/runtime.h"

// The VM's `write` hook. If standard output has failed, it ends the program with status 74.
bool output_write(Thread *thread, const char *bytes, size_t length, bool add_newline);

// Passes the thread's unfinished line on to the console. Call it before flushing that, or before
// waiting for input. The thread is runnable, and may change state.
void output_release_line(Thread *thread);

// The shutdown stage: writes all that has been printed so far, the caller's unfinished line too.
void output_flush_all(Runtime *runtime);
// The last thing that a runtime does: flushes, and reports it if standard output has failed.
void output_finish(Runtime *runtime);

#endif
