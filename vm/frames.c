#include "vm/frames.h"

// Moves on to the first real frame, leaving each fiber that has no more.
static void settle(Frame *frame) {
  for (;;) {
    frame->function = frame->registers ? frame_function(frame->registers) : NULL;
    if (frame->function || !frame->follows_callers) return;

    Fiber *next = frame->fiber ? frame->fiber->caller : NULL;
    for (; !next && frame->run; frame->run = frame->run->outer) next = frame->run->outer_fiber;
    if (!next) return;
    frame->fiber = next;
    frame->registers = next->registers;
    frame->pc = next->pc;
    frame->is_between_instructions = next->is_between_instructions;
  }
}

static Frame first_frame(Fiber *fiber, bool follows_callers, const Run *run) {
  Frame frame = {.fiber = fiber, .follows_callers = follows_callers, .run = run};
  if (fiber) {
    frame.registers = fiber->registers;
    frame.pc = fiber->pc;
    frame.is_between_instructions = fiber->is_between_instructions;
  }
  settle(&frame);
  return frame;
}

Frame frames_of_thread(const Thread *thread) {
  return first_frame(thread->fiber, true, thread->run);
}

Frame frames_of_fiber(Fiber *fiber) { return first_frame(fiber, false, NULL); }

Frame frames_of_parked_fiber(Fiber *fiber) { return first_frame(fiber, true, NULL); }

void frame_next(Frame *frame) {
  frame->pc = frame_return_address(frame->registers);
  frame->registers -= call_site_before(frame->pc)->window;
  frame->is_between_instructions = false;
  settle(frame);
}

typedef struct {
  const Frame *frame;
  VariableVisitor *visit;
  void *context;
} VariableVisit;

static void visit_local(void *context, Register reg, const LocalEntry *local) {
  const VariableVisit *visit = context;
  if (!local || local->name->bytes[0] == '(') return;
  visit->visit(visit->context, local->name->bytes, visit->frame->registers[reg]);
}

void frame_visit_variables(const Frame *frame, VariableVisitor *visit, void *context) {
  for (uint32_t i = 0; i < frame->function->capture_count; i++) {
    visit(context, frame->function->captures[i].name->bytes,
          as_closure(frame->registers[0])->captures[i]);
  }
  frame_visit_live_registers(frame, visit_local, &(VariableVisit){frame, visit, context});
}
