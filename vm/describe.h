// Values and stacks as text for people, without running any script code or allocating from the
// heap.

#ifndef NESTBOX_VM_DESCRIBE_H
#define NESTBOX_VM_DESCRIBE_H

#include "vm/frames.h"

// Appends a short, one-line form such as `"text"`, `1..3`, `List(3)` or `Tree instance`.
void describe_value(Value value, Buffer *out);

// Returns the text that reports an uncaught error.
const char *describe_error(Value error);

typedef enum {
  FRAME_AS_WREN,   // [./game line 7] in update(_)
  FRAME_AS_JAVA,   // game.World.update(_)(game.wren:7)
  FRAME_AS_PLACE,  // game.World.update(_) at game:7
} FrameStyle;

// Appends where a frame is, with control characters escaped. FRAME_AS_WREN calls no malloc itself.
void describe_frame(const Frame *frame, FrameStyle style, Buffer *out);
// As FRAME_AS_JAVA, the allocator that a frame is in. See frame_is_in_allocator.
void describe_allocator(const Frame *frame, Buffer *out);

// Tells whether a function is one that a script's author wrote.
bool describe_is_users(const Function *function);

// Gets each line of a trace. For a gap, `frame` is NULL and `omitted` says how many it hides.
typedef void TraceLineVisitor(void *context, const Frame *frame, size_t omitted);

// Visits the frames that a script's author would want to see, which leaves out the built-in ones.
// Of a very deep stack it gives the two ends.
void describe_visit_trace(Frame first, TraceLineVisitor *visit, void *context);

// Appends a line for each of those frames, as FRAME_AS_WREN.
void describe_trace(Frame first, Buffer *out);

#endif
