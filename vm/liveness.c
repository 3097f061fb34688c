// Which of a frame's registers are live?
//
// A local is live wherever it is in scope, which the compiler has recorded. A temporary is live if
// the code ahead reads it before writing it. Temporaries never outlast a statement, and within one
// all jumps go forward and all paths need the same ones, so following a single path is enough.

#include "vm/frames.h"

enum { MAX_REGISTERS = UINT16_MAX + 1, WORD_BITS = 64 };

// A bit for each register, since it lies on a C stack that may be small.
typedef struct {
  uint64_t words[MAX_REGISTERS / WORD_BITS];
} RegisterSet;

// Only the first `count` registers may be asked about afterwards.
static void set_clear(RegisterSet *set, size_t count) {
  memset(set->words, 0, (count + WORD_BITS - 1) / WORD_BITS * sizeof *set->words);
}

static void set_add(RegisterSet *set, size_t reg) {
  set->words[reg / WORD_BITS] |= UINT64_C(1) << reg % WORD_BITS;
}

static bool set_has(const RegisterSet *set, size_t reg) {
  return set->words[reg / WORD_BITS] >> reg % WORD_BITS & 1;
}

typedef struct {
  RegisterSet decided;
  uint32_t limit;  // No register from here on can be live.
  uint32_t undecided;
  RegisterVisitor *visit;
  void *context;
} Scan;

// Returns true the first time that it is given a register.
static bool decide(Scan *scan, uint32_t reg) {
  if (reg >= scan->limit || set_has(&scan->decided, reg)) return false;
  set_add(&scan->decided, reg);
  scan->undecided--;
  return true;
}

static void note_read(void *context, Register reg) {
  Scan *scan = context;
  if (decide(scan, reg)) scan->visit(scan->context, reg, NULL);
}

// A call overwrites everything from its callee's header up.
static void note_window(Scan *scan, uint32_t window) {
  for (; scan->limit + FRAME_HEADER_SIZE > window && scan->limit > 0; scan->limit--) {
    decide(scan, scan->limit - 1);
  }
}

static bool ends_statement(Opcode opcode) {
  return opcode == OP_RETURN || opcode == OP_RETURN_CONSTANT || opcode == OP_FOR_START ||
         opcode == OP_FOR_NEXT || opcode == OP_FOR_RANGE_NEXT;
}

// `local` is the first that is not in scope yet. Coming into scope counts as being read.
static void scan_temporaries(Scan *scan, const Function *function, const uint8_t *pc,
                             uint32_t local) {
  while (scan->undecided > 0) {
    uint32_t offset = (uint32_t)(pc - function->code);
    for (; local < function->local_count && function->locals[local].start <= offset; local++) {
      if (offset < function->locals[local].end) note_read(scan, function->locals[local].reg);
    }
    Instruction instruction = instruction_decode(pc);
    instruction_visit_reads(&instruction, note_read, scan);
    for (int i = 0; i < instruction.operand_count; i++) {
      const Operand *operand = &instruction.operands[i];
      if (operand->kind == OPERAND_WRITE) decide(scan, (uint32_t)operand->value);
      if (operand->kind == OPERAND_WINDOW) note_window(scan, (uint32_t)operand->value);
    }
    int64_t distance =
        instruction.opcode == OP_JUMP ? instruction.operands[0].value : instruction.size;
    if (distance <= 0 || ends_statement(instruction.opcode)) return;
    pc += distance;
  }
}

// Tells whether the frame is in the middle of CALL_NATIVE, when C code has all its registers.
static bool is_in_native_code(const Frame *frame) {
  return frame->pc == frame->function->code + sizeof(Op_CALL_NATIVE) &&
         opcode_at(frame->function->code) == OP_CALL_NATIVE && !frame->is_between_instructions;
}

static uint32_t registers_in_use(const Frame *frame) {
  if (is_in_native_code(frame)) return frame->fiber->native_slots;
  return frame->function->frame_size;
}

void frame_visit_live_registers(const Frame *frame, RegisterVisitor *visit, void *context) {
  const Function *function = frame->function;
  if (is_in_native_code(frame) || function->kind == FUNCTION_NATIVE) {
    for (uint32_t reg = 0; reg < registers_in_use(frame); reg++) {
      visit(context, (Register)reg, NULL);
    }
    return;
  }

  Scan scan;
  scan.limit = scan.undecided = function->frame_size;
  scan.visit = visit;
  scan.context = context;
  set_clear(&scan.decided, scan.limit);

  uint32_t offset = frame_offset(frame);
  uint32_t next = 0;
  for (; next < function->local_count && function->locals[next].start <= offset; next++) {
    const LocalEntry *local = &function->locals[next];
    if (offset < local->end && decide(&scan, local->reg)) visit(context, local->reg, local);
  }

  // An error can stop an instruction anywhere, and the code after it will never run.
  if (frame->fiber->state == FIBER_FAILED) return;
  if (!frame->is_between_instructions) {
    const CallSite *site = call_site_before(frame->pc);
    decide(&scan, site->result);
    note_window(&scan, site->window);
  }
  scan_temporaries(&scan, function, frame->pc, next);
}

static void note_live(void *context, Register reg, UNUSED const LocalEntry *local) {
  set_add(context, reg);
}

// Marks what the instruction that ends at the frame's `pc` may still need: all that was live when
// it began, and what it has written so far, but for its result.
static void note_live_in_progress(const Frame *frame, RegisterSet *live) {
  Frame before = *frame;
  before.is_between_instructions = true;
  before.pc = frame->function->code;
  Instruction instruction = instruction_decode(before.pc);
  while (before.pc + instruction.size < frame->pc) {
    instruction = instruction_decode(before.pc += instruction.size);
  }
  frame_visit_live_registers(&before, note_live, live);

  // The window comes last, and gets a value for each operand that is read or counted.
  size_t passed = 0;
  for (int i = 0; i < instruction.operand_count; i++) {
    const Operand *operand = &instruction.operands[i];
    size_t value = (size_t)operand->value;
    if (operand->kind == OPERAND_READ || operand->kind == OPERAND_VALUE) passed++;
    if (operand->kind == OPERAND_COUNT) passed += instruction.opcode == OP_INTERPOLATE ? 1 : value;
    if (operand->kind == OPERAND_WRITE && strcmp(operand->name, "result") != 0) {
      set_add(live, value);
    }
    if (operand->kind == OPERAND_WINDOW) {
      for (size_t reg = value; reg < MIN(value + passed, MAX_REGISTERS); reg++) set_add(live, reg);
    }
  }
}

static void clear_dead_registers(Fiber *fiber, bool is_running) {
  RegisterSet live;
  Value *end = fiber->stack + fiber->stack_size;
  for (Frame frame = frames_of_fiber(fiber); frame.function; frame_next(&frame)) {
    size_t span = (size_t)(end - frame.registers);
    size_t count = MIN(span, registers_in_use(&frame));
    set_clear(&live, count);
    if (is_running && frame.registers == fiber->registers && !frame.is_between_instructions &&
        !is_in_native_code(&frame)) {
      note_live_in_progress(&frame, &live);
    } else {
      frame_visit_live_registers(&frame, note_live, &live);
    }
    for (size_t reg = 0; reg < span; reg++) {
      // Writing only what must change leaves the untouched pages of a big stack unmapped.
      if ((reg >= count || !set_has(&live, reg)) && frame.registers[reg]) {
        frame.registers[reg] = VALUE_NULL;
      }
    }
    end = frame.registers - FRAME_HEADER_SIZE;
  }
}

void fiber_clear_dead_registers(Fiber *fiber) { clear_dead_registers(fiber, false); }

void fiber_clear_dead_registers_while_running(Fiber *fiber) { clear_dead_registers(fiber, true); }
