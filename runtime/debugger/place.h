// Where a thread is between two instructions, and how it got there from the place before.

#ifndef NESTBOX_RUNTIME_DEBUGGER_PLACE_H
#define NESTBOX_RUNTIME_DEBUGGER_PLACE_H

#include "vm/frames.h"
#include "vm/module.h"

typedef struct {
  Fiber *fiber;        // NULL for nowhere.
  Function *function;  // NULL once the fiber's first frame has returned.
  size_t base;         // Of the frame in the fiber's stack, which may move. A callee's is greater.
  uint32_t offset;
  uint32_t line;
} Place;

typedef enum { MOVE_WITHIN_FRAME, MOVE_CALL, MOVE_RETURN, MOVE_SWITCH } Move;

static inline Place place_of(const Thread *thread) {
  Fiber *fiber = thread->fiber;
  Function *function = frame_function(fiber->registers);
  uint32_t offset = function ? (uint32_t)(fiber->pc - function->code) : 0;
  return (Place){fiber, function, (size_t)(fiber->registers - fiber->stack), offset,
                 function ? function_line_at(function, offset) : 0};
}

static inline Move place_move(const Place *from, const Place *to) {
  // The next run may reuse a root fiber that has ended.
  if (from->fiber != to->fiber || !from->function) return MOVE_SWITCH;
  if (from->base == to->base) return MOVE_WITHIN_FRAME;
  return to->base > from->base ? MOVE_CALL : MOVE_RETURN;
}

// Tells whether a line begins here. Coming back into the middle of one does not count, and going
// round a loop that is all on one line does.
static inline bool place_starts_line(const Place *from, const Place *to) {
  if (place_move(from, to) == MOVE_WITHIN_FRAME) {
    return to->line != from->line || to->offset <= from->offset;
  }
  return to->offset == 0 || to->line != function_line_at(to->function, to->offset - 1);
}

static inline bool place_is_shown(const Place *place, bool shows_builtins) {
  const Function *function = place->function;
  return function && function->line_count > 0 && (shows_builtins || !function->module->builtin);
}

#endif
