#include "jit/survey.h"

#include <stdlib.h>

#include "jit/cache.h"
#include "vm/loops.h"

// What one instruction does, and where it leads.
typedef struct {
  SlotSet reads, writes;
  SlotSet wants_whole;
  Opcode opcode;
  uint32_t offset, line;
  uint32_t successors[3];
  uint32_t successor_count, predecessor_count;
} Effect;

static bool is_between(Opcode opcode, Opcode first, Opcode last) {
  return opcode >= first && opcode <= last;
}

static bool is_return(Opcode opcode) { return opcode == OP_RETURN || opcode == OP_RETURN_CONSTANT; }

static void add_to_set(void *set, Register reg) { *(SlotSet *)set |= slot_bit(reg); }

// The registers that an instruction reads, but does not name.
static SlotSet implicit_reads(const Function *function, const uint8_t *pc) {
  switch (opcode_at(pc)) {
    case OP_GET_FIELD:
    case OP_SET_FIELD:
    case OP_GET_CAPTURE:
    case OP_GET_CAPTURED_CELL:
    case OP_SET_CAPTURED_CELL: return slot_bit(0);
    case OP_CALL_NATIVE: return slots_below(function->arity + 1);
    case OP_NEW_CLOSURE: break;
    default: return 0;
  }
  const Function *block = ((const Op_NEW_CLOSURE *)pc)->function;
  SlotSet reads = 0;
  for (uint32_t i = 0; i < block->capture_count; i++) {
    reads |= slot_bit(block->captures[i].is_register ? block->captures[i].index : 0);
  }
  return reads;
}

static SlotSet whole_operands(const Instruction *instruction, SlotSet reads) {
  Opcode opcode = instruction->opcode;
  if (opcode == OP_GET_INDEX || opcode == OP_SET_INDEX) {
    return slot_bit((int)instruction->operands[1].value);
  }
  bool are_all_whole = is_between(opcode, OP_MODULO, OP_SHIFT_RIGHT) ||
                       is_between(opcode, OP_MODULO_RK, OP_SHIFT_RIGHT_RK) ||
                       opcode == OP_FOR_RANGE_START;
  return are_all_whole ? reads : 0;
}

// The successors are offsets at first.
static Effect find_effect(const Function *function, uint32_t offset,
                          const Instruction *instruction) {
  Opcode opcode = instruction->opcode;
  Effect effect = {.opcode = opcode, .offset = offset};
  instruction_visit_reads(instruction, add_to_set, &effect.reads);
  effect.reads |= implicit_reads(function, function->code + offset);
  effect.wants_whole = whole_operands(instruction, effect.reads);
  for (int i = 0; i < instruction->operand_count; i++) {
    const Operand *operand = &instruction->operands[i];
    int value = (int)operand->value;
    if (operand->kind == OPERAND_JUMP) effect.successors[effect.successor_count++] = offset + value;
    if (operand->kind == OPERAND_WRITE) {
      effect.writes |= slots_below(opcode == OP_FOR_RANGE_START ? LOOP_REGISTERS : 1) << value;
    }
    if (operand->kind == OPERAND_LOOP && opcode != OP_FOR_START) {
      effect.writes |= slot_bit(value + (int)(offsetof(Loop, iterator) / sizeof(Value)));
    }
    if (operand->kind == OPERAND_LOOP) {
      *(opcode == OP_FOR_START ? &effect.writes : &effect.reads) |= slots_below(LOOP_REGISTERS)
                                                                    << value;
    }
  }
  uint32_t end = offset + instruction->size;
  if (opcode != OP_JUMP && opcode != OP_FOR_START && !is_return(opcode) &&
      end < function->code_size) {
    effect.successors[effect.successor_count++] = end;
  }
  return effect;
}

static uint32_t number_at(const Survey *survey, uint32_t offset) {
  return survey->note_numbers[offset / SHORTEST_INSTRUCTION];
}

static void read_instructions(Survey *survey, Effect *effects) {
  const Function *function = survey->function;
  for (uint32_t offset = 0, i = 0; offset < function->code_size; i++) {
    Instruction instruction = instruction_decode(function->code + offset);
    effects[i] = find_effect(function, offset, &instruction);
    effects[i].line = function_line_at(function, offset);
    survey->notes[i].size = (uint8_t)instruction.size;
    survey->notes[i].starts_line = i > 0 && effects[i].line != effects[i - 1].line;
    survey->note_numbers[offset / SHORTEST_INSTRUCTION] = (uint16_t)i;
    survey->return_count += is_return(instruction.opcode);
    offset += instruction.size;
  }
  for (const LocalEntry *local = function->locals; local < function->locals + function->local_count;
       local++) {
    if (local->start >= function->code_size) continue;
    for (uint32_t i = number_at(survey, local->start);
         i < survey->note_count && effects[i].offset < local->end; i++) {
      survey->notes[i].local_count = MAX(survey->notes[i].local_count, local->reg + 1);
    }
  }
}

// An inner loop ends before the one around it, and so gets its instructions first.
static void note_loop(CodeCache *cache, Note *notes, const Effect *effects, uint32_t top,
                      uint32_t bottom) {
  LoopNote *loop = cache_allocate(cache, sizeof *loop);
  notes[top].is_loop_top = true;
  for (uint32_t i = top; i <= bottom; i++) {
    loop->reads |= effects[i].reads;
    loop->writes |= effects[i].writes;
    if (!notes[i].loop) notes[i].loop = loop;
  }
}

static void follow_jumps(CodeCache *cache, Survey *survey, Effect *effects) {
  Note *notes = survey->notes;
  effects[0].predecessor_count = 1;
  for (uint32_t i = 0; i < survey->note_count; i++) {
    Effect *effect = &effects[i];
    bool is_jump = is_between(effect->opcode, OP_JUMP, OP_JUMP_UNLESS) ||
                   is_between(effect->opcode, OP_FOR_RANGE_START, OP_FOR_NEXT);
    for (uint32_t j = 0; j < effect->successor_count; j++) {
      uint32_t next = effect->successors[j] = number_at(survey, effect->successors[j]);
      notes[next].is_join = ++effects[next].predecessor_count > 1;
      if (next <= i) note_loop(cache, notes, effects, next, i);
      notes[i].leaves_line |=
          is_jump && (next <= i || notes[next].starts_line || effects[next].line != effect->line);
    }
  }
}

// Tells whether anything changed.
static bool carry_back(Note *notes, const Effect *effect, Note *note) {
  SlotSet needed = 0, live = 0, whole = 0;
  for (uint32_t i = 0; i < effect->successor_count; i++) {
    const Note *next = &notes[effect->successors[i]];
    needed |= next->needed;
    live |= next->live;
    whole |= next->wanted_whole;
  }
  bool passes_on = effect->opcode == OP_MOVE || is_between(effect->opcode, OP_ADD, OP_FLOOR);
  SlotSet operands = passes_on && (whole & effect->writes) ? effect->reads : effect->wants_whole;
  needed = (needed & ~effect->writes) | effect->reads;
  live = (live & ~effect->writes) | effect->reads | slots_below(note->local_count);
  whole = (whole & ~effect->writes) | operands;

  bool has_changed = needed != note->needed || live != note->live || whole != note->wanted_whole;
  note->needed = needed;
  note->live = live;
  note->wanted_whole = whole;
  return has_changed;
}

static const char *take_notes(CodeCache *cache, Survey *survey) {
  const Function *function = survey->function;
  if (function->frame_size >= CONTEXT_SLOTS) return "it has too many variables";
  if (function->code_size > MAX_SURVEYED_CODE) return "it is too long";
  for (uint32_t offset = 0; offset < function->code_size; survey->note_count++) {
    offset += instruction_decode(function->code + offset).size;
  }
  Effect *effects = calloc(survey->note_count + 1, sizeof *effects);
  if (!effects) return "there was no memory to compile it";
  survey->notes = cache_allocate(cache, survey->note_count * sizeof(Note));
  survey->note_numbers =
      cache_allocate(cache, (function->code_size / SHORTEST_INSTRUCTION + 1) * sizeof(uint16_t));
  read_instructions(survey, effects);
  follow_jumps(cache, survey, effects);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (uint32_t i = survey->note_count; i-- > 0;) {
      has_changed |= carry_back(survey->notes, &effects[i], &survey->notes[i]);
    }
  }
  free(effects);
  return NULL;
}

Survey *survey_new(CodeCache *cache, const Function *function) {
  Survey *survey = cache_allocate(cache, sizeof *survey);
  survey->function = function;
  survey->refusal = take_notes(cache, survey);
  return survey;
}
