// Collections that are asked for, and so are expected to free all that they can.

#ifndef NESTBOX_VM_COLLECT_H
#define NESTBOX_VM_COLLECT_H

#include "vm/thread.h"

// Zeroes the dead registers of every fiber, and collects. `self` is the caller's Thread, or NULL.
// The caller must be registered with the collector, and able to suspend all threads.
void collect_garbage(Vm *vm, Thread *self, const char *cause);

// Answers REQUEST_GC_NEEDS, at a safepoint. It raises "Out of memory." if the allocation that made
// the request has left the heap over its limit.
COLD void collect_as_needed(Thread *thread);

// Zeroes the dead registers of the calling thread alone, which may be in the middle of an
// allocation.
void collect_clear_own_registers(Thread *thread);

// For --gc-stress: zeroes the dead registers of every fiber, collects, and aborts unless all that
// the precise visitor reaches is marked.
void collect_and_verify(Thread *thread);

#endif
