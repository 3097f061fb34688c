// Calling C from compiled code, in one of two ways.
//
// A *helper* may allocate, raise an error or switch fibers, and any of those may look at the
// frames. So they are made whole first. If the path does not go on, there is then nothing left to
// do.
//
// A *plain* function, such as one that compares strings, does none of that. The machine registers
// are pushed around it, and the context stays as it was.

#include "jit/translator.h"
#include "vm/frames.h"

void write_frames(Translator *t, int depth) {
  Position *position = &t->context.position;
  for (const InlineFrame *frame = position->frame; frame->depth > position->written_frames;
       frame = frame->caller) {
    if (frame->depth > depth) continue;
    const Slot *header = &t->context.slots[frame->base - FRAME_HEADER_SIZE];
    asm_store(t->code, BITS_64, slot_address(t, header), pointer(frame->survey->function));
    asm_store(t->code, BITS_64, slot_address(t, header + 1), pointer(frame->return_address));
  }
  routines_add_depth(t->code, position->written_frames - depth);
  position->written_frames = (uint8_t)depth;
}

void save_frames(Translator *t, RegSet kept) {
  Assembler *a = t->code;
  store_all_slots(t, kept);
  // C code saves these on its stack, where Boehm would take a dead value for a live one.
  RegSet stale = gc_is_exact() ? 0 : REGS_KEPT_BY_C & ~registers_in_slots(t);
  for (; stale; stale &= stale - 1) asm_move(a, (Reg)__builtin_ctzll(stale), number(0));
  write_frames(t, t->context.position.frame->depth);
  asm_load(a, BITS_64, REG_SCRATCH_2, THREAD_MEMBER(fiber));
  asm_store(a, BITS_64, MEMBER(REG_SCRATCH_2, Fiber, pc), pointer(t->next));
  asm_store(a, BITS_64, MEMBER(REG_SCRATCH_2, Fiber, registers), pass_slot(t, slot_at(t, 0)));
}

void clear_window(Translator *t, Slot *window, int count) {
  for (Slot *slot = window; slot <= window + count; slot++) {
    if (!slot_is_in(t, slot, t->note->live)) assign_constant(t, slot, VALUE_NULL);
  }
}

Source pass_slot(Translator *t, const Slot *slot) {
  if (slot_index(t, slot) == 0) return in(REG_FRAME);
  asm_add(t->code, REG_ARGUMENT_2, REG_FRAME, number(slot_address(t, slot).offset));
  return in(REG_ARGUMENT_2);
}

void call_helper(Translator *t, const void *helper, Source second, Source third) {
  Assembler *a = t->code;
  asm_move(a, REG_ARGUMENT_2, second);
  asm_move(a, REG_SCRATCH_2, third);
  asm_move(a, REG_ARGUMENT, in(REG_THREAD));
  asm_call_c(a, pointer(helper));
  after_helper(t);
}

// It may have made a request, or taken long, so a poll follows.
void after_helper(Translator *t) {
  routines_check_outcome(&t->cache->routines, t->code);
  t->has_called_c = true;
  t->has_polled = t->context.position.is_polled = false;
}

RegSet begin_plain_call(Translator *t) {
  RegSet saved = (registers_in_slots(t) | t->pinned) & (WORD_REGS | DOUBLE_REGS) & ~REGS_KEPT_BY_C;
  asm_push(t->code, saved);
  return saved;
}

void end_plain_call(Translator *t, const void *function, RegSet saved) {
  asm_call_c(t->code, pointer(function));
  asm_pop(t->code, saved);
}

// Either value may be in the register that the other must go to.
void call_with_values(Translator *t, const void *function, const Slot *first, const Slot *second) {
  RegSet saved = begin_plain_call(t);
  asm_move(t->code, REG_SCRATCH_2, boxed(t, second, REG_SCRATCH_2));
  asm_move(t->code, REG_ARGUMENT, boxed(t, first, REG_ARGUMENT));
  asm_move(t->code, REG_ARGUMENT_2, in(REG_SCRATCH_2));
  end_plain_call(t, function, saved);
}
