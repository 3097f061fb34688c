// Call frames, and walking them.
//
// Frames live in their fiber's one array of registers. A callee's registers start at the caller's
// window, where the caller has left the receiver and the arguments, and two words below that are
// the frame's header:
//
//   caller's registers                 window
//   | this | locals | temporaries | function | return address | receiver | arguments | locals...
//                                                             callee's registers
//
// A return finds the window's offset just before the return address, so no frame pointer is saved,
// and the stack can move when it grows.

#ifndef NESTBOX_VM_FRAMES_H
#define NESTBOX_VM_FRAMES_H

#include "vm/thread.h"

enum { FRAME_HEADER_SIZE = 2 };

ALWAYS_INLINE Function *frame_function(const Value *registers) {
  return as_function(registers[-2]);
}

ALWAYS_INLINE const uint8_t *frame_return_address(const Value *registers) {
  return (const uint8_t *)(uintptr_t)registers[-1];
}

ALWAYS_INLINE void frame_set_header(Value *registers, const Function *function,
                                    const uint8_t *return_address) {
  registers[-2] = value_from_object(function);
  registers[-1] = value_from_object(return_address);
}

// A frame, and the means to find the next. The thread must be the caller's own, or be held at a
// checkpoint or a suspension.
//
//   for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame)) ...
typedef struct {
  Function *function;  // NULL past the outermost frame.
  Fiber *fiber;
  Value *registers;
  const uint8_t *pc;
  bool is_between_instructions;  // `pc` is the next to run; otherwise it is past one in progress.
  bool follows_callers;
  const Run *run;
} Frame;

// Innermost first, through the fibers that called, and through native code that called back.
Frame frames_of_thread(const Thread *thread);
// One fiber's own frames.
Frame frames_of_fiber(Fiber *fiber);
// The frames of a parked fiber, and of the fibers that called it.
Frame frames_of_parked_fiber(Fiber *fiber);
void frame_next(Frame *frame);

// Returns a code offset within the instruction that the frame is at.
static inline uint32_t frame_offset(const Frame *frame) {
  return (uint32_t)(frame->pc - frame->function->code) - !frame->is_between_instructions;
}

static inline uint32_t frame_line(const Frame *frame) {
  return function_line_at(frame->function, frame_offset(frame));
}

// A foreign class's constructor starts by calling the allocator, which gets no frame of its own.
static inline bool frame_is_in_allocator(const Frame *frame) {
  const Function *function = frame->function;
  return function->kind == FUNCTION_CONSTRUCTOR && function->native.run &&
         !frame->is_between_instructions && frame_offset(frame) < sizeof(Op_CALL_NATIVE);
}

// Calls `visit` for each register that holds a value which the program can still use. The others
// may hold anything at all, stale addresses included. `local` is NULL for a temporary.
typedef void RegisterVisitor(void *context, Register reg, const LocalEntry *local);
void frame_visit_live_registers(const Frame *frame, RegisterVisitor *visit, void *context);

// Calls `visit` for each variable that the frame's code can name: those that it captured, and then
// its arguments and locals. Of two with one name, the later is the one in scope. A variable that is
// both captured and assigned comes as its Cell.
typedef void VariableVisitor(void *context, const char *name, Value value);
void frame_visit_variables(const Frame *frame, VariableVisitor *visit, void *context);

// Zeroes the other registers of every frame, and the stack above them, so that they keep no garbage
// alive.
void fiber_clear_dead_registers(Fiber *fiber);
// The same for the calling thread's running fiber during an allocation, when the instruction in
// progress still needs its operands.
void fiber_clear_dead_registers_while_running(Fiber *fiber);

#endif
