// A collection in the middle of an instruction, for a huge allocation that has been refused.
//
// The exact collector lets an allocation overdraw the heap, and collects after the instruction. But
// under `ulimit -v`, or in a container, a huge object may not fit beside the garbage at all. So
// this once the thread does as Boehm would: it takes every word of its running fiber, and of its C
// stack down to the start of the run, for a reference, and collects on the spot.

#ifndef NESTBOX_VM_LAST_RESORT_H
#define NESTBOX_VM_LAST_RESORT_H

#include "vm/thread.h"

// Does nothing under Boehm, for a `size` of less than some megabytes, or where the thread
// may hold a lock or be on a stack of the host's: in the compiler, a framed method or an API call.
COLD void collect_as_last_resort(Thread *thread, size_t size);

#endif
