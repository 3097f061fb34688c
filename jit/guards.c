// Guards: learning a value's type by looking at it now, and checking that it is the same each time.
//
// If a guard fails, the instruction is compiled again for the value that failed it, with a guard of
// its own. So a place that sees several classes grows a chain of tests, in the order that it met
// them.

#include "jit/translator.h"

enum { MAX_CHAIN_LENGTH = 8 };

void guard_against(Translator *t, Flags flags, Trouble trouble) {
  static const char *const REASONS[] = {
      [TROUBLE_TYPE] = "a value had another type",
      [TROUBLE_INTEGER] = "a number was too large or too small for an integer operation",
      [TROUBLE_ELEMENT] = "a built-in method needed its general case",
      [TROUBLE_MEMORY] = "more memory was needed",
      [TROUBLE_STACK] = "the fiber's stack had to grow",
      [TROUBLE_BARRIER] = "the collector was marking",
  };
  Attempt again = {ARRIVED_ALREADY, t->attempt.failures + (trouble == TROUBLE_TYPE),
                   t->attempt.troubles | 1 << trouble, true};
  stub_add(t->cache, t->code,
           (Stub){context_save(t->cache, &t->context), REASONS[trouble], .kind = STUB_JUMP,
                  .flags = flags, .attempt = again, .is_surprise = trouble <= TROUBLE_ELEMENT});
}

bool is_megamorphic(const Translator *t) { return t->attempt.failures >= MAX_CHAIN_LENGTH; }

// Seeing

bool observe(Translator *t, const Slot *slot) {
  if (!t->is_finished && seen_in(t, slot) == UNSEEN) wait_for_program(t);
  return !t->is_finished;
}

static uint64_t bit_for(const Value *place) {
  return UINT64_C(1) << hash_word((uintptr_t)place) % 64;
}

Value peek(const Translator *t, const Value *place) {
  return !place || t->changed_places & bit_for(place) ? UNSEEN : LOAD_RELAXED(*place);
}

void note_store(Translator *t, const Value *place) {
  if (place) t->changed_places |= bit_for(place);
}

// Learning

// What is learned of a slot holds for its copies too.
static void refine(Translator *t, Slot *slot, Slot better) {
  Reg shared = slot->reg;
  FOR_EACH_SLOT (copy, t) {
    if (copy != slot && (!shared || copy->reg != shared)) continue;
    better.is_dirty = copy->is_dirty;
    *copy = better;
  }
}

void guard_object(Translator *t, Slot *slot) {
  if (slot->type != TYPE_UNKNOWN) return;
  Reg value = use(t, slot);
  guard_against(t, asm_is_outside(t->code, value, 8, 48), TROUBLE_TYPE);  // As is_object does.
  refine(t, slot, (Slot){.type = TYPE_OBJECT, .reg = value});
}

void guard_constant(Translator *t, Slot *slot, Slot constant) {
  Reg value = boxed_in_register(t, slot, REG_SCRATCH);
  guard_against(t, asm_compare(t->code, value, UNEQUAL, number((int64_t)constant.constant)),
                TROUBLE_TYPE);
  refine(t, slot, slot_loosen(constant));
  store_loose_slots(t);
}

// Guards a word of an object, which is its class or a closure's function.
static void guard_word(Translator *t, Slot *slot, ptrdiff_t offset, const void *expected) {
  cache_embed(t->cache, expected);
  Address word = at(use(t, slot), offset);
  guard_against(t, asm_compare_memory(t->code, BITS_64, word, UNEQUAL, pointer(expected)),
                TROUBLE_TYPE);
}

bool learn_number(Translator *t, Slot *slot) {
  if (slot->type != TYPE_UNKNOWN || slot->is_constant) return slot_is_number(slot);
  if (!observe(t, slot) || !is_number(seen_in(t, slot))) return false;
  Reg unboxed = take_register(t, TYPE_DOUBLE);
  Reg value = boxed_in_register(t, slot, REG_SCRATCH);
  guard_against(t, asm_subtract_borrows(t->code, REG_SCRATCH, value, REG_OFFSET), TROUBLE_TYPE);
  asm_move(t->code, unboxed, in(REG_SCRATCH));
  refine(t, slot, (Slot){.type = TYPE_DOUBLE, .reg = unboxed});
  return true;
}

const Class *learn_class(Translator *t, Slot *slot) {
  if (slot_class(t->core, slot) || learn_number(t, slot)) return slot_class(t->core, slot);
  if (!observe(t, slot) || is_megamorphic(t)) return NULL;
  Value value = seen_in(t, slot);
  if (!is_object(value) || has_kind(value, KIND_CLASS)) {
    if (is_object(value)) cache_embed(t->cache, as_object(value));
    guard_constant(t, slot, slot_of_constant(value));
  } else {
    const Class *class = as_object(value)->class;
    guard_object(t, slot);
    guard_word(t, slot, offsetof(Object, class), class);
    refine(t, slot, (Slot){.type = TYPE_OBJECT, .class = class, .reg = slot->reg});
  }
  return slot_class(t->core, slot);
}

const Function *learn_function(Translator *t, Slot *closure) {
  if (closure->is_constant) return as_closure(closure->constant)->function;
  if (closure->type == TYPE_CLOSURE) return closure->function;
  if (!observe(t, closure) || is_megamorphic(t)) return NULL;
  const Function *function = as_closure(seen_in(t, closure))->function;
  guard_word(t, closure, offsetof(Closure, function), function);
  refine(t, closure, (Slot){.type = TYPE_CLOSURE, .function = function, .reg = closure->reg});
  return function;
}

// A number is an integer if converting it there and back gives the same bits. That rules out -0,
// and anything that is not a number, which unboxes as a NaN.
Reg convert_exactly(Translator *t, Slot *slot, Width width) {
  Assembler *a = t->code;
  RegSet pinned = t->pinned;
  Reg unboxed = slot->type == TYPE_DOUBLE ? use(t, slot) : REG_DOUBLE_SCRATCH;
  t->pinned |= REG_BIT(slot->reg);
  Reg integer = take_register(t, TYPE_INTEGER);
  t->pinned = pinned | REG_BIT(integer);
  if (slot->type == TYPE_DOUBLE) {
    asm_move(a, REG_SCRATCH, in(unboxed));
  } else {
    Reg value = boxed_in_register(t, slot, REG_SCRATCH);
    asm_integer(a, ASM_SUBTRACT, BITS_64, REG_SCRATCH, value, in(REG_OFFSET));
    asm_move(a, unboxed, in(REG_SCRATCH));
  }
  asm_double_to_integer(a, width, integer, unboxed);
  asm_integer_to_double(a, REG_DOUBLE_SCRATCH, integer);
  asm_move(a, REG_SCRATCH_2, in(REG_DOUBLE_SCRATCH));
  guard_against(t, asm_compare(a, REG_SCRATCH, UNEQUAL, in(REG_SCRATCH_2)), TROUBLE_TYPE);
  return integer;
}

void guard_integer_range(Translator *t, Reg integer, Trouble trouble) {
  int64_t least = -(INT64_C(1) << INTEGER_BITS);
  guard_against(t, asm_is_outside(t->code, integer, least, INTEGER_BITS + 1), trouble);
}

// A 32-bit conversion needs no other guard, and shows that the number is small and not negative.
bool learn_integer(Translator *t, Slot *slot) {
  if (slot->is_constant || (slot->type != TYPE_UNKNOWN && slot->type != TYPE_DOUBLE)) {
    return slot->type == TYPE_INTEGER;
  }
  if (!observe(t, slot) || !value_is_small_integer(seen_in(t, slot))) return false;
  bool is_narrow = as_number(seen_in(t, slot)) >= 0 && as_number(seen_in(t, slot)) < 0x1p31;
  Reg integer = convert_exactly(t, slot, is_narrow ? BITS_32 : BITS_64);
  if (!is_narrow) guard_integer_range(t, integer, TROUBLE_TYPE);
  uint8_t bits = is_narrow ? 31 : INTEGER_BITS;
  refine(t, slot,
         (Slot){.type = TYPE_INTEGER, .reg = integer, .bits = bits, .is_natural = is_narrow});
  return true;
}
