// Every thread's state, stack, monitors and waiting fibers, with any deadlocks and the heap's size.
//
// The format is HotSpot's, since jstack shows it as it is, and the tools that analyse thread dumps
// know no other. All threads are suspended meanwhile, so it shows one instant.

#ifndef NESTBOX_RUNTIME_THREADS_THREAD_DUMP_H
#define NESTBOX_RUNTIME_THREADS_THREAD_DUMP_H

#include "runtime/kernel/command.h"

extern const Command THREAD_COMMANDS[];

// `self` is the caller's Thread, or NULL.
void thread_dump_append(Runtime *runtime, Thread *self, Buffer *out);

#endif
