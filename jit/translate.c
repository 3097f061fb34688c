// The translator's main loop, and the instructions that only choose a path.
//
// The interpreter can be stopped between any two instructions at no cost, but compiled code has to
// *poll*. It does so wherever the program may leave a line: at its end, and at a jump, a call or a
// return. So a request is answered within a line, and a sample goes to the line that was running.

#include <stdlib.h>

#include "base/clock.h"
#include "jit/translator.h"
#include "vm/string.h"

// The program waits while we compile, so a long path is done in pieces.
enum { MAX_INSTRUCTIONS_AT_ONCE = 150 };

// Ending and branching

static void add_stub(Translator *t, StubKind kind, Flags flags, Attempt attempt,
                     const char *reason) {
  const Snapshot *snapshot = context_save(t->cache, &t->context);
  stub_add(t->cache, t->code,
           (Stub){snapshot, reason, .kind = kind, .flags = flags, .attempt = attempt});
  t->is_finished = flags == ALWAYS;
}

void wait_for_program(Translator *t) {
  add_stub(t, STUB_JUMP, ALWAYS, t->attempt, "the program got this far");
}

void leave_to_interpreter(Translator *t, const char *reason) {
  add_stub(t, STUB_EXIT, ALWAYS, t->attempt, reason);
}

void report_giving_up(Translator *t, const char *reason) {
  TELL_OBSERVERS(t->cache, gave_up, position_place(&t->context.position), reason);
}

void translate_poll(Translator *t, StubKind kind) {
  t->has_polled = true;
  if (t->context.position.is_polled) return;
  Flags must_leave =
      asm_compare_memory(t->code, BITS_8, THREAD_MEMBER(must_leave), UNEQUAL, number(0));
  add_stub(t, kind, must_leave, t->attempt, NULL);
  t->context.position.is_polled = true;
}

static void add_branch(Translator *t, Flags flags, const uint8_t *pc, bool is_detour) {
  Position here = t->context.position;
  t->context.position.pc = pc;
  t->context.position.is_polled &= t->has_polled;
  add_stub(t, STUB_JUMP, flags, (Attempt){ARRIVES_PLAINLY, .is_detour = is_detour},
           "the program took another path");
  t->context.position = here;
}

void branch_to(Translator *t, Flags flags, const uint8_t *pc) {
  add_branch(t, flags, pc, t->attempt.is_detour);
}

// A comparison never makes a bool: each path knows it as a constant, and so the jump that usually
// follows tests nothing. If none does, the two paths must soon meet again.
void branch_on(Translator *t, const Send *send, Flags flags, bool is_likely) {
  Opcode next = opcode_at(t->next);
  assign_constant(t, send->result, value_from_bool(!is_likely));
  add_branch(t, is_likely ? flags_invert(flags) : flags, t->next,
             t->attempt.is_detour || (next != OP_JUMP_IF && next != OP_JUMP_UNLESS));
  assign_constant(t, send->result, value_from_bool(is_likely));
}

static void translate_jump_if(Translator *t, const Op_JUMP_IF *op) {
  Slot *condition = slot_at(t, op->condition);
  const uint8_t *target = (const uint8_t *)op + op->target;
  const uint8_t *if_true = opcode_at((const uint8_t *)op) == OP_JUMP_IF ? target : t->next;
  const uint8_t *if_false = opcode_at((const uint8_t *)op) == OP_JUMP_IF ? t->next : target;
  bool is_true = true;
  if (condition->type == TYPE_UNKNOWN) {
    if (!observe(t, condition)) return;
    is_true = !is_falsy(seen_in(t, condition));
  }
  if (condition->type == TYPE_UNKNOWN && !condition->is_constant) {
    Relation is_other = is_true ? BELOW : NOT_BELOW;
    branch_to(t, asm_compare(t->code, use(t, condition), is_other, number(VALUE_TRUE)),
              is_true ? if_false : if_true);
  }
  t->next = is_true ? if_true : if_false;
}

// Instructions that stand for a method call

static const Symbol SYMBOLS[OPCODE_COUNT] = {
#define ALL_FORMS(name) [OP_##name] = SYMBOL_##name, [OP_##name##_RK] = SYMBOL_##name
#define SAME(name) [OP_##name] = SYMBOL_##name
    // clang-format off
    ALL_FORMS(ADD), ALL_FORMS(SUBTRACT), ALL_FORMS(MULTIPLY), ALL_FORMS(DIVIDE), ALL_FORMS(MODULO),
    ALL_FORMS(BIT_AND), ALL_FORMS(SHIFT_LEFT), ALL_FORMS(SHIFT_RIGHT), ALL_FORMS(GET_INDEX),
    SAME(BIT_OR), SAME(BIT_XOR), SAME(NEGATE), SAME(FLOOR), SAME(ABS), SAME(SQRT), SAME(NOT),
    SAME(IS), SAME(EQUAL), SAME(NOT_EQUAL), SAME(LESS), SAME(LESS_EQUAL), SAME(GREATER),
    SAME(GREATER_EQUAL), SAME(COUNT), SAME(LIST_ADD), SAME(SET_INDEX),
    [OP_ADD_KR] = SYMBOL_ADD, [OP_SUBTRACT_KR] = SYMBOL_SUBTRACT,
    [OP_MULTIPLY_KR] = SYMBOL_MULTIPLY, [OP_DIVIDE_KR] = SYMBOL_DIVIDE,
    [OP_TEST_FALSY] = SYMBOL_NOT, [OP_TEST_TRUTHY] = SYMBOL_NOT,
    // clang-format on
};

// Those from ADD to SET_INDEX, the tests and the calls differ only in where their operands are.
static void translate_as_send(Translator *t, const uint8_t *pc) {
  Instruction instruction = instruction_decode(pc);
  Send send = {.symbol = SYMBOLS[instruction.opcode], .count = -1};
  int64_t in_window = 0;
  for (int i = 0; i < instruction.operand_count; i++) {
    int64_t value = instruction.operands[i].value;
    switch (instruction.operands[i].kind) {
      case OPERAND_READ: send.values[++send.count] = slot_at(t, (int)value); break;
      case OPERAND_VALUE:
        send.operand = slot_of_constant((Value)value);
        send.values[++send.count] = &send.operand;
        break;
      case OPERAND_SYMBOL: send.symbol = (Symbol)value; break;
      case OPERAND_SUPER: send.superclass = as_class((Value)value); break;
      case OPERAND_COUNT: in_window = value; break;
      case OPERAND_WRITE: send.result = slot_at(t, (int)value); break;
      case OPERAND_WINDOW: send.window = slot_at(t, (int)value); break;
      default: break;
    }
  }
  for (int i = 1; i <= in_window; i++) send.values[++send.count] = send.window + i;
  translate_send(t, &send);
}

static Value join_parts(Thread *thread, const Value *parts, size_t count) {
  return string_join_plain(thread, parts, count, NULL);
}

// If some part needs its toString called, they all go in a list, which is asked to join them. A
// guard in that call makes the list again, which does no harm.
static void translate_interpolation(Translator *t, const Op_INTERPOLATE *op) {
  Slot *first = slot_at(t, op->first), *result = slot_at(t, op->result);
  if (had_trouble(t, TROUBLE_ELEMENT)) {
    if (had_trouble(t, TROUBLE_STACK)) return leave_to_interpreter(t, "the stack had to grow");
    Slot *window = slot_at(t, op->window);
    Send join = {SYMBOL_JOIN, 0, {&join.operand}, result, .window = window};
    make_list_in_c(t, first, op->count, window);
    join.operand = *window;
    *window = (Slot){0};  // It may be a part, which is still in the frame.
    return translate_send(t, &join);
  }
  clear_window(t, slot_at(t, op->window), 0);
  save_frames(t, REGS_KEPT_BY_C);
  call_helper(t, join_parts, pass_slot(t, first), number(op->count));
  guard_against(t, asm_compare(t->code, REG_SCRATCH, EQUAL, number(VALUE_ABSENT)), TROUBLE_ELEMENT);
  assign_scratch_object(t, result, t->core->string);
}

static void translate_instruction(Translator *t, const uint8_t *pc) {
  if (marks_at(pc)) return leave_to_interpreter(t, "a tool watches it");
  Opcode opcode = opcode_at(pc);
  switch (opcode) {
    case OP_MOVE: {
      const Op_MOVE *op = (const Op_MOVE *)pc;
      return assign_copy(t, slot_at(t, op->result), slot_at(t, op->source));
    }
    case OP_CONSTANT: {
      const Op_CONSTANT *op = (const Op_CONSTANT *)pc;
      return assign_constant(t, slot_at(t, op->result), op->value);
    }
    case OP_JUMP: t->next = pc + ((const Op_JUMP *)pc)->target; return;
    case OP_JUMP_IF:
    case OP_JUMP_UNLESS: return translate_jump_if(t, (const Op_JUMP_IF *)pc);
    case OP_INTERPOLATE: return translate_interpolation(t, (const Op_INTERPOLATE *)pc);
    case OP_FOR_RANGE_START:
      if (translate_range_start(t, (const Op_FOR_RANGE_START *)pc) || t->is_finished) return;
      return translate_as_send(t, pc);
    case OP_FOR_START: return translate_loop_start(t, (const Op_FOR_START *)pc);
    case OP_FOR_RANGE_NEXT:
    case OP_FOR_NEXT: return translate_loop_step(t, (const Op_FOR_NEXT *)pc);
    case OP_CALL_NATIVE: return translate_native_call(t);
    case OP_RETURN: return translate_return(t, slot_at(t, ((const Op_RETURN *)pc)->source));
    case OP_RETURN_CONSTANT: {
      Slot value = slot_of_constant(((const Op_RETURN_CONSTANT *)pc)->value);
      return translate_return(t, &value);
    }
    case OP_ADD ... OP_SET_INDEX:
    case OP_TEST_EQUAL ... OP_TEST_TRUTHY:
    case OP_CALL ... OP_CALL_SUPER: return translate_as_send(t, pc);
    case OP_DEFINE_CLASS:
    case OP_BIND_FOREIGN: return leave_to_interpreter(t, "it defines a class");
    case OP_IMPORT:
    case OP_END_IMPORT:
    case OP_IMPORT_VARIABLE: return leave_to_interpreter(t, "it imports");
    default:
      if (!translate_object_instruction(t, pc)) leave_to_interpreter(t, "a tool watches it");
  }
}

// The main loop

// A value that only a diagnostic may want needs no more than to be in the frame.
static void forget_dead_slots(Translator *t) {
  const Function *function = position_function(&t->context.position);
  SlotSet live = t->note->live, needed = t->note->needed;
  Slot *slot = slot_at(t, 0);
  for (uint32_t reg = 0; reg < function->frame_size; reg++, slot++, live >>= 1, needed >>= 1) {
    if (!(live & 1)) *slot = (Slot){0};
    if (!(needed & 1) && !slot->is_dirty) slot->reg = NO_REG;
  }
}

static bool runs_only_once(const Translator *t) {
  const Survey *survey = t->context.position.frame->survey;
  return survey->function->kind == FUNCTION_SCRIPT && !t->note->loop && !survey->is_called_often &&
         !t->cache->jit->options.is_eager;
}

static void add_mark(Translator *t, const Snapshot *version) {
  if (!LOAD_RELAXED(t->cache->jit->observers)) return;
  if (!version && t->marks.count == 0) version = context_save(t->cache, &t->context);
  JitMark mark = {asm_here(t->code), position_place(&t->context.position), version};
  UNUSED bool is_added = ARRAY_PUSH(&t->marks, mark);
}

// All that comes between two instructions.
static void begin_instruction(Translator *t, bool must_pause) {
  Position *position = &t->context.position;
  t->note = survey_note_at(position->frame->survey, position->pc);
  t->pinned = 0;
  forget_dead_slots(t);
  if (t->marks.count == 0) add_mark(t, NULL);
  store_loose_slots(t);
  if (t->attempt.arrival != ARRIVED_ALREADY) {
    if (t->note->starts_line || t->has_called_c) translate_poll(t, STUB_POLL_AFTER);
    if (runs_only_once(t)) return leave_to_interpreter(t, "the code from here runs only once");
    if (must_pause) return wait_for_program(t);
    const Snapshot *version = arrive(t);
    if (t->is_finished) return;
    add_mark(t, version);
    const InlineFrame *frame = position->frame;
    bool is_entry = !frame->caller && t->note == frame->survey->notes;
    if (is_entry && polls_at_entry(frame->survey)) translate_poll(t, STUB_POLL_AFTER);
  }
  t->attempt.arrival = ARRIVED_ALREADY;
  t->has_polled = t->has_called_c = false;
  t->next = position->pc + t->note->size;
  t->next_arrival = ARRIVES_PLAINLY;
}

static void translate_path(Translator *t) {
  Position *position = &t->context.position;
  for (int count = 0;; count++) {
    bool is_long = count == MAX_INSTRUCTIONS_AT_ONCE || t->code->length > MAX_INSTRUCTION_CODE / 2;
    begin_instruction(t, count > 0 && (is_long || !cache_has_room(t->cache, t->code->length)));
    if (t->is_finished) return;
    size_t length = t->code->length;
    if (t->note->leaves_line) translate_poll(t, STUB_POLL_BEFORE);
    translate_instruction(t, position->pc);
    if (t->is_finished) return;
    if (t->code->length > length && !t->has_polled) position->is_polled = false;
    position->pc = t->next;
    t->attempt = (Attempt){t->next_arrival, .is_detour = t->attempt.is_detour};
  }
}

const uint8_t *translate(CodeCache *cache, const Stub *stub, const Value *registers,
                         Assembler *code) {
  int64_t start_ns = cache->start_ns;
  Translator t = {cache, &cache->thread->core, code, code->origin, .attempt = stub->attempt};
  context_restore(&t.context, stub->snapshot);
  memcpy(t.seen, registers, (size_t)position_slot_count(&t.context.position) * sizeof(Value));
  translate_path(&t);
  explicit_bzero(t.seen, sizeof t.seen);  // Or Boehm may find them later, and keep them.
  CHECK(code->length <= CODE_BUFFER_SIZE, "an instruction took too much code");

  if (t.marks.count > 0 && start_ns && !cache_is_dropped(cache) && cache_write(cache, code)) {
    JitBlock block = {code->origin,
                      code->length,
                      t.marks.items,
                      t.marks.count,
                      stub->reason,
                      start_ns,
                      clock_now_ns() - start_ns,
                      stub->is_surprise};
    TELL_OBSERVERS(cache, compiled, &block);
  }
  free(t.marks.items);
  return t.start;
}
