// Marks: how a tool stops at one instruction and leaves all others at full speed.
//
// An opcode needs seven of its sixteen bits, and each tool that patches code owns one of the rest.
//
//   | 0 0 0 0 0 0 0 | coverage | debugger | opcode (7 bits) |
//
// The interpreter dispatches on the whole word, and every entry of a thread's table beyond the
// opcodes leads out of it, to EVENT_MARK. It then goes on with the opcode alone, so nothing is put
// back and patched again, as a native debugger must, and no other thread can slip past meanwhile.
// Whatever else reads code uses opcode_at, and sees no marks.
//
// A class statement copies its methods' code with the marks in it. So a tool reaches all code by
// marking what exists, with marks_update, and from then on what EVENT_COMPILED brings.

#ifndef NESTBOX_VM_MARKS_H
#define NESTBOX_VM_MARKS_H

#include "vm/thread.h"

// `offset` is where an instruction starts. Other threads may be running the code. One that is
// cleared is gone at once, but one that is set in code which has already run counts only after
// marks_update, or while every thread is watched (EVENT_INSTRUCTION).
static inline void mark_set(Function *function, uint32_t offset, Mark mark) {
  __atomic_fetch_or((uint16_t *)(function->code + offset), mark, __ATOMIC_RELAXED);
}

static inline void mark_clear(Function *function, uint32_t offset, Mark mark) {
  __atomic_fetch_and((uint16_t *)(function->code + offset), ~mark, __ATOMIC_RELAXED);
}

void marks_clear_all(Function *function, Mark mark);

typedef void FunctionVisitor(void *context, Function *function);

// Visits what the compiler has made: a function, and the blocks and methods written inside it.
void function_visit_nested(Function *function, FunctionVisitor *visit, void *context);

// Lets `mark` change the marks of every function that can still run, each copy of a method
// included, and then makes them count. It walks the heap, so all other threads must be suspended.
// Returns false if memory ran out, when some functions may have been missed.
MUST_CHECK bool marks_update(Vm *vm, FunctionVisitor *mark, void *context);

// A getter or a setter needs a frame for as long as it has a mark. This gives it the kind that is
// due, and leaves any other method alone.
void marks_review_method(Method *method);

#endif
