// Fibers as text: where each is, and what it waits for.
//
// A server has thousands of fibers in a handful of places, so those that read the same are shown
// once, with their number, and the largest group first. All threads must be suspended.

#ifndef NESTBOX_RUNTIME_THREADS_FIBER_DUMP_H
#define NESTBOX_RUNTIME_THREADS_FIBER_DUMP_H

#include "vm/frames.h"

typedef enum {
  STACKS_PLAIN,
  STACKS_WITH_VARIABLES,
  STACKS_AS_ERROR_TRACES,
} StackStyle;

// Appends a frame's line of a thread dump, and perhaps a line for each of its variables.
void fiber_dump_append_frame(const Frame *frame, StackStyle style, Buffer *out);

// Appends the fibers that wait in a thread's scheduler, with a blank line before each group.
void fiber_dump_append_waiters(const Thread *thread, StackStyle style, Buffer *out);

// Appends every fiber that has started and not ended, and can still be reached.
void fiber_dump_append_all(Vm *vm, StackStyle style, Buffer *out);

enum { MAX_DUMPED_FRAMES = 1024 };  // As in HotSpot.

// A stack of more than MAX_DUMPED_FRAMES loses its middle. Count them, and then ask of each in
// turn. The first that is left out says how many are.
typedef struct {
  size_t count, seen;
} DumpedFrames;

DumpedFrames fiber_dump_count_frames(Frame frame);
bool fiber_dump_keeps_frame(DumpedFrames *frames, const Frame *frame, Buffer *out);

#endif
