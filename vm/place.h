// Where a thread is between two instructions, and how it got there from the place before.
//
// The interpreter has no code to announce calls, so that they cost nothing while nobody looks. A
// tool listens to EVENT_INSTRUCTION instead, and compares each place with the last. One instruction
// does at most one of three things: a call, a return, or a switch to another fiber.

#ifndef NESTBOX_VM_PLACE_H
#define NESTBOX_VM_PLACE_H

#include "vm/fiber.h"
#include "vm/frames.h"

// Zeroed, it is nowhere.
typedef struct {
  Fiber *fiber;
  uint64_t fiber_id;
  Function *function;  // NULL once the fiber's first frame has returned.
  size_t base;         // Of the frame in the fiber's stack, which may move. A callee's is greater.
  uint32_t offset;
} Place;

typedef enum { MOVE_WITHIN_FRAME, MOVE_CALL, MOVE_RETURN, MOVE_SWITCH } Move;

static inline Place place_of(const Thread *thread) {
  Fiber *fiber = thread->fiber;
  Function *function = frame_function(fiber->registers);
  return (Place){fiber, fiber_id(fiber), function, (size_t)(fiber->registers - fiber->stack),
                 function ? (uint32_t)(fiber->pc - function->code) : 0};
}

static inline uint32_t place_line(const Place *place) {
  return place->function ? function_line_at(place->function, place->offset) : 0;
}

// Follows neither place's pointers.
static inline Move place_move(const Place *from, const Place *to) {
  if (from->fiber_id != to->fiber_id) return MOVE_SWITCH;
  if (from->base == to->base) return MOVE_WITHIN_FRAME;
  return to->base > from->base ? MOVE_CALL : MOVE_RETURN;
}

// Tells whether a line begins here. Coming back into the middle of one does not count, and going
// round a loop that is all on one line does.
static inline bool place_starts_line(const Place *from, const Place *to) {
  if (place_move(from, to) == MOVE_WITHIN_FRAME) {
    return place_line(to) != place_line(from) || to->offset <= from->offset;
  }
  return to->offset == 0 || place_line(to) != function_line_at(to->function, to->offset - 1);
}

#endif
