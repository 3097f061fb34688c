// Machine registers, and moving values between them and the frame.
//
// A value gets a register when an instruction first needs it there, and is stored in the frame only
// when it has to be: when its register is wanted for another, or before a call. There is no table
// of registers, since the slots say which are taken.

#include "jit/translator.h"
#include "vm/loops.h"

RegSet registers_in_slots(Translator *t) {
  RegSet regs = 0;
  FOR_EACH_SLOT (slot, t) regs |= REG_BIT(slot->reg);
  return regs & ~REG_BIT(NO_REG);
}

// About how many instructions it would cost to store the slot, and to load it again.
static int worth_of(const Translator *t, const Slot *slot) {
  static const uint8_t COSTS[] = {[TYPE_UNKNOWN] = 1, [TYPE_OBJECT] = 1,  [TYPE_CLOSURE] = 1,
                                  [TYPE_DOUBLE] = 3,  [TYPE_INTEGER] = 5, [TYPE_COUNTER] = 2};
  const Note *note = t->note;
  bool is_in_loop = !note->loop || slot_is_in(t, slot, note->loop->reads | note->loop->writes);
  if (!is_in_loop) return 0;  // It is stored once, and not at each turn.
  bool is_needed = slot_is_callers(t, slot) || slot_is_in(t, slot, note->needed);
  return COSTS[slot->type] * (slot->is_dirty + is_needed);
}

static Reg spill_one_of(Translator *t, RegSet candidates) {
  int worth[8 * sizeof(RegSet)] = {0};
  FOR_EACH_SLOT (slot, t) worth[slot->reg] = MAX(worth[slot->reg], worth_of(t, slot));
  Reg victim = NO_REG;
  FOR_EACH_SLOT (slot, t) {
    if (!(candidates & REG_BIT(slot->reg))) continue;
    if (!victim || worth[slot->reg] < worth[victim]) victim = slot->reg;
  }
  CHECK(victim, "an instruction needs too many machine registers");
  FOR_EACH_SLOT (slot, t) {
    if (slot->reg != victim) continue;
    store_slot(t, slot);
    slot->reg = NO_REG;
  }
  return victim;
}

// The last of the words' registers are those that C code keeps.
Reg take_register(Translator *t, SlotType type) {
  RegSet candidates = (type == TYPE_DOUBLE ? DOUBLE_REGS : WORD_REGS) & ~t->pinned;
  RegSet vacant = candidates & ~registers_in_slots(t);
  Reg reg = !vacant               ? spill_one_of(t, candidates)
            : type == TYPE_DOUBLE ? (Reg)__builtin_ctzll(vacant)
                                  : (Reg)(63 - __builtin_clzll(vacant));
  t->pinned |= REG_BIT(reg);
  return reg;
}

bool outlives(Translator *t, const Send *send, const Slot *operand) {
  return !operand->is_constant && operand != send->result &&
         slot_is_in(t, operand, t->note[1].needed);
}

Reg take_result_register(Translator *t, const Send *send, const Slot *operand, SlotType type) {
  bool is_reusable = operand->reg && reg_is_double(operand->reg) == (type == TYPE_DOUBLE);
  FOR_EACH_SLOT (slot, t) {
    if (slot->reg != operand->reg || slot == send->result) continue;
    is_reusable &= !slot_is_callers(t, slot) && !slot_is_in(t, slot, t->note[1].live);
  }
  if (!is_reusable) return take_register(t, type);
  t->pinned |= REG_BIT(operand->reg);
  return operand->reg;
}

// Boxing and unboxing

Source boxed(Translator *t, const Slot *slot, Reg scratch) {
  Assembler *a = t->code;
  if (slot->is_constant) return number((int64_t)slot->constant);
  if (slot->reg && !slot_is_unboxed(slot)) return in(slot->reg);
  if (!slot->is_dirty) {
    asm_load(a, BITS_64, scratch, slot_address(t, slot));
  } else if (slot->type == TYPE_COUNTER) {
    asm_add(a, scratch, slot->reg, number(LOOP_BIAS));
  } else {
    if (slot->type == TYPE_INTEGER) asm_integer_to_double(a, REG_DOUBLE_SCRATCH, slot->reg);
    asm_move(a, scratch, in(slot->type == TYPE_INTEGER ? REG_DOUBLE_SCRATCH : slot->reg));
    asm_add(a, scratch, scratch, in(REG_OFFSET));
  }
  return in(scratch);
}

Reg boxed_in_register(Translator *t, const Slot *slot, Reg scratch) {
  Source value = boxed(t, slot, scratch);
  if (!value.reg) asm_move(t->code, scratch, value);
  return value.reg ? value.reg : scratch;
}

static void unbox_from_frame(Translator *t, const Slot *slot, SlotType type, Reg to) {
  Assembler *a = t->code;
  asm_load(a, BITS_64, REG_SCRATCH_2, slot_address(t, slot));
  if (type == TYPE_COUNTER) return asm_add(a, to, REG_SCRATCH_2, number(-LOOP_BIAS));
  asm_integer(a, ASM_SUBTRACT, BITS_64, REG_SCRATCH_2, REG_SCRATCH_2, in(REG_OFFSET));
  asm_move(a, type == TYPE_DOUBLE ? to : REG_DOUBLE_SCRATCH, in(REG_SCRATCH_2));
  if (type == TYPE_INTEGER) asm_double_to_integer(a, BITS_64, to, REG_DOUBLE_SCRATCH);
}

static void load_double(Translator *t, Value constant, Reg to) {
  int64_t bits = (int64_t)(constant - NUMBER_OFFSET);
  const uint8_t *literal = bits ? cache_literal(t->cache, constant) : NULL;
  if (literal) return asm_load_literal(t->code, to, literal);
  asm_move(t->code, to, number(bits));
}

void load_as(Translator *t, const Slot *slot, SlotType type, Reg to) {
  Assembler *a = t->code;
  if (type < TYPE_DOUBLE) {
    asm_move(a, to, boxed(t, slot, to));
  } else if (slot->is_constant && type == TYPE_DOUBLE) {
    load_double(t, slot->constant, to);
  } else if (slot->is_constant) {
    asm_move(a, to, number(slot_integer(slot)));
  } else if (!slot->reg) {
    unbox_from_frame(t, slot, type, to);
  } else if (slot->type != type) {
    asm_integer_to_double(a, to, slot->reg);
  } else {
    asm_move(a, to, in(slot->reg));
  }
}

Reg use(Translator *t, Slot *slot) {
  if (slot->reg) {
    t->pinned |= REG_BIT(slot->reg);
    return slot->reg;
  }
  Reg reg = take_register(t, slot->type);
  load_as(t, slot, slot->type, reg);
  if (!slot->is_constant) slot->reg = reg;
  return reg;
}

Source use_source(Translator *t, Slot *slot) {
  if (!slot->is_constant) return in(use(t, slot));
  return number(slot_is_unboxed(slot) ? slot_integer(slot) : (int64_t)slot->constant);
}

// Assigning and storing

void assign(Translator *t, Slot *slot, Slot value, Value seen) {
  *slot = value;
  slot->is_dirty = true;
  t->seen[slot_index(t, slot)] = seen;
}

void assign_constant(Translator *t, Slot *slot, Value value) {
  assign(t, slot, slot_of_constant(value), value);
}

// A copy costs no code, since it shares the register.
void assign_copy(Translator *t, Slot *slot, Slot *source) {
  if (slot == source) return;
  if (!source->is_constant) use(t, source);
  assign(t, slot, *source, seen_in(t, source));
}

void assign_scratch(Translator *t, Slot *slot, Value seen) {
  *slot = (Slot){0};
  Reg reg = take_register(t, TYPE_UNKNOWN);
  asm_move(t->code, reg, in(REG_SCRATCH));
  assign(t, slot, (Slot){.reg = reg}, seen);
}

void assign_scratch_object(Translator *t, Slot *slot, const Class *class) {
  assign_scratch(t, slot, UNSEEN);
  slot->type = TYPE_OBJECT;
  slot->class = class;
}

// That of an assignment is seldom used, and is then not worth loading.
void assign_argument(Translator *t, const Send *send, int index) {
  if (slot_is_in(t, send->result, t->note[1].live))
    assign_copy(t, send->result, send->values[index]);
}

void store_slot(Translator *t, Slot *slot) {
  if (!slot->is_dirty) return;
  asm_store(t->code, BITS_64, slot_address(t, slot), boxed(t, slot, REG_SCRATCH_2));
  slot->is_dirty = false;
}

void store_loose_slots(Translator *t) {
  FOR_EACH_SLOT (slot, t) {
    if (slot->is_loose) store_slot(t, slot);
  }
}

void store_all_slots(Translator *t, RegSet kept) {
  FOR_EACH_SLOT (slot, t) {
    store_slot(t, slot);
    if (!(kept & REG_BIT(slot->reg))) slot->reg = NO_REG;
  }
  t->pinned = 0;
}
