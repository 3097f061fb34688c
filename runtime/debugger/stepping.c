// Where a step ends.
//
// A step *into* watches every instruction until the line changes, which is never long. A step over
// or out may pass over a call that runs for minutes, so it watches nothing. It marks the ways out
// of the line or the function, and waits for its own frame to come to one:
//
//   over   every instruction of the function that is on another line, and every return
//   out    every return. There it becomes a step over no line at all, in the caller.
//
// It knows its frame by fiber and depth, so it follows a fiber through a yield and to another
// thread. If the frame ends with no caller to wait for, or fails, the step goes back to watching.

#include "runtime/debugger/state.h"
#include "vm/describe.h"

static bool is_return(const uint8_t *pc) {
  return opcode_at(pc) == OP_RETURN || opcode_at(pc) == OP_RETURN_CONSTANT;
}

bool step_wants_mark(const Step *step, const Function *function, uint32_t offset) {
  if (step->state != STEP_HAS_MARKS || function != step->origin.function) return false;
  return is_return(function->code + offset) ||
         (step->kind == STEP_OVER && function_line_at(function, offset) != step->line);
}

void step_end(Debugger *debugger) {
  Step *step = &debugger->step;
  bool had_marks = step->state == STEP_HAS_MARKS;
  step->state = STEP_IS_OVER;
  if (had_marks) breakpoints_mark(debugger, step->origin.function);
  step->origin = (Place){0};
  step->returned = VALUE_ABSENT;
}

static void aim(Debugger *debugger, StepKind kind, Place origin, uint32_t line) {
  Step *step = &debugger->step;
  Value returned = step->returned;
  step_end(debugger);
  step->kind = kind;
  step->origin = origin;
  step->line = line;
  step->returned = returned;
  bool has_marks = origin.function && (kind == STEP_OVER || kind == STEP_OUT);
  step->state = has_marks ? STEP_HAS_MARKS : STEP_WATCHES;
  if (has_marks) {
    breakpoints_mark(debugger, origin.function);
    debugger_drop_compiled_code(debugger, "the debugger is stepping");
  }
  stopping_listen(debugger);
}

void step_begin(Debugger *debugger, StepKind kind, uint32_t thread_id, Place origin) {
  debugger->step.returned = VALUE_ABSENT;
  STORE_RELAXED(debugger->step.thread_id, thread_id);
  aim(debugger, kind, origin, place_line(&origin));
}

bool step_has_arrived(const Step *step, const Thread *thread, const Place *place) {
  if (step->state == STEP_IS_OVER) return false;
  bool is_in_origin = place_is_same_frame(place, &step->origin);
  bool is_on_other_line = place_line(place) != step->line;
  if (step->state == STEP_HAS_MARKS)
    return step->kind == STEP_OVER && is_in_origin && is_on_other_line;
  uint32_t watched = LOAD_RELAXED(step->thread_id);
  return (watched == 0 || watched == thread->id) && place->function &&
         describe_is_users(place->function) && (!is_in_origin || is_on_other_line);
}

static void watch_for_any_line(Debugger *debugger, const Thread *thread) {
  STORE_RELAXED(debugger->step.thread_id, thread->id);
  aim(debugger, STEP_IN, (Place){0}, 0);
}

void step_before_instruction(Debugger *debugger, const Thread *thread, const Place *place) {
  Step *step = &debugger->step;
  const uint8_t *pc = thread->fiber->pc;
  if (step->state == STEP_IS_OVER || !place_is_same_frame(place, &step->origin) || !is_return(pc)) {
    return;
  }
  if (step->kind == STEP_OUT) {
    Frame caller = frames_of_thread(thread);
    step->returned = opcode_at(pc) == OP_RETURN ? caller.registers[((const Op_RETURN *)pc)->source]
                                                : ((const Op_RETURN_CONSTANT *)pc)->value;
    frame_next(&caller);
    frame_skip_builtins(&caller);
    if (caller.function) return aim(debugger, STEP_OVER, place_of_frame(&caller), 0);
  }
  watch_for_any_line(debugger, thread);
}

void step_after_failure(Debugger *debugger, const Thread *thread, const Fiber *fiber) {
  const Step *step = &debugger->step;
  if (step->state == STEP_HAS_MARKS && step->origin.fiber == fiber) {
    watch_for_any_line(debugger, thread);
  }
}
