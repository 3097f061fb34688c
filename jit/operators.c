// The methods that every object has, in line: `==`, `!=`, `!`, `is` and `type`.
//
// With the receiver's class known, most of them are constants. A class's flags say whether it has
// left them alone, so a place that sees many classes tests those instead.

#include "jit/translator.h"
#include "vm/string.h"

enum { CLASSES_BEFORE_FLAGS = 1 };

static bool assign_bool(Translator *t, const Send *send, bool value) {
  assign_constant(t, send->result, value_from_bool(value));
  return true;
}

static bool compare_identities(Translator *t, const Send *send) {
  Slot *x = send->values[0], *y = send->values[1];
  bool wants_equal = send->symbol == SYMBOL_EQUAL;
  bool is_y_plain = y->is_constant && y->type == TYPE_UNKNOWN;
  if (x->is_constant && y->is_constant) {
    return assign_bool(t, send, (x->constant == y->constant) == wants_equal);
  }
  if (slot_is_number(y) || (is_y_plain && x->type != TYPE_UNKNOWN)) {
    return assign_bool(t, send, !wants_equal);
  }
  if (!observe(t, x) || !observe(t, y)) return false;
  Reg left = use(t, x);
  Flags flags = asm_compare(t->code, left, wants_equal ? EQUAL : UNEQUAL, use_source(t, y));
  branch_on(t, send, flags, (seen_in(t, x) == seen_in(t, y)) == wants_equal);
  return true;
}

static uint64_t are_unequal_strings(const String *a, const String *b) {
  return !string_equals(a, b);
}

// Even the shortest string has room for a word, though what follows its end may be anything.
static void compare_with_short_text(Assembler *a, Reg string, const String *text) {
  int64_t word = 0;
  memcpy(&word, text->bytes, text->length);
  asm_load(a, BITS_32, REG_SCRATCH, MEMBER(string, String, length));
  asm_integer(a, ASM_XOR, BITS_32, REG_SCRATCH, REG_SCRATCH, number(text->length));
  if (text->length == 0) return;
  asm_load(a, text->length == 1 ? BITS_8 : BITS_64, REG_SCRATCH_2, MEMBER(string, String, bytes));
  asm_integer(a, ASM_XOR, BITS_64, REG_SCRATCH_2, REG_SCRATCH_2, number(word));
  if (text->length > 1) {
    int excess_bits = 8 * (int)(sizeof word - text->length);
    asm_integer(a, ASM_SHIFT_LEFT, BITS_64, REG_SCRATCH_2, REG_SCRATCH_2, number(excess_bits));
  }
  asm_integer(a, ASM_OR, BITS_64, REG_SCRATCH, REG_SCRATCH, in(REG_SCRATCH_2));
}

// Only two strings that begin alike need C.
static void compare_texts(Translator *t, Slot *x, Slot *y) {
  Assembler *a = t->code;
  Reg left = use(t, x), right = use(t, y);
  asm_load(a, BITS_8, REG_SCRATCH, MEMBER(left, String, bytes));
  asm_load(a, BITS_8, REG_SCRATCH_2, MEMBER(right, String, bytes));
  asm_integer(a, ASM_XOR, BITS_32, REG_SCRATCH, REG_SCRATCH, in(REG_SCRATCH_2));
  Skip begins_otherwise = asm_skip(a, asm_compare(a, REG_SCRATCH, UNEQUAL, number(0)));
  Skip is_same = asm_skip(a, asm_compare(a, left, EQUAL, in(right)));
  call_with_values(t, are_unequal_strings, x, y);
  asm_land(a, is_same);
  asm_land(a, begins_otherwise);
}

// Either of those two leaves 0 in SCRATCH if they are equal.
static bool compare_strings(Translator *t, const Send *send) {
  Slot *x = send->values[0], *y = send->values[1];
  bool wants_equal = send->symbol == SYMBOL_EQUAL;
  const Class *class = learn_class(t, y);
  if (!class) return false;
  if (class != t->core->string) return assign_bool(t, send, !wants_equal);
  if (!observe(t, x) || !observe(t, y)) return false;
  if (y->is_constant && as_string(y->constant)->length <= sizeof(Value)) {
    compare_with_short_text(t->code, use(t, x), as_string(y->constant));
  } else {
    compare_texts(t, x, y);
  }
  Flags flags = asm_compare(t->code, REG_SCRATCH, wants_equal ? EQUAL : UNEQUAL, number(0));
  branch_on(t, send, flags, predict(t, send) == VALUE_TRUE);
  return true;
}

// A number equals a constant if their bits do, but for the sign of 0. So it need not be unboxed.
static bool compare_boxed_number(Translator *t, const Send *send) {
  Assembler *a = t->code;
  Slot *x = send->values[0], *y = send->values[1];
  if (x->type != TYPE_UNKNOWN || x->is_constant || !y->is_constant || y->type != TYPE_INTEGER ||
      outlives(t, send, x) || !observe(t, x) || !is_number(seen_in(t, x))) {
    return false;
  }
  Reg value = use(t, x);
  guard_against(t, asm_subtract_borrows(a, REG_SCRATCH, value, REG_OFFSET), TROUBLE_TYPE);
  int64_t bits = (int64_t)(y->constant - NUMBER_OFFSET);
  if (bits == 0) asm_add(a, REG_SCRATCH, REG_SCRATCH, in(REG_SCRATCH));
  bool wants_equal = send->symbol == SYMBOL_EQUAL;
  branch_on(t, send, asm_compare(a, REG_SCRATCH, wants_equal ? EQUAL : UNEQUAL, number(bits)),
            (as_number(seen_in(t, x)) == as_number(y->constant)) == wants_equal);
  return true;
}

static bool guard_flag(Translator *t, Slot *slot, ClassFlags flag) {
  Assembler *a = t->code;
  if (t->is_finished || t->attempt.failures < CLASSES_BEFORE_FLAGS || slot_class(t->core, slot))
    return false;
  Value seen = seen_in(t, slot);
  if (!is_object(seen) || !(as_object(seen)->class->flags & flag)) return false;
  guard_object(t, slot);
  asm_load(a, BITS_64, REG_SCRATCH, MEMBER(use(t, slot), Object, class));
  asm_load(a, BITS_8, REG_SCRATCH, MEMBER(REG_SCRATCH, Class, flags));
  asm_integer(a, ASM_AND, BITS_32, REG_SCRATCH, REG_SCRATCH, number(flag));
  guard_against(t, asm_compare(a, REG_SCRATCH, EQUAL, number(0)), TROUBLE_TYPE);
  return true;
}

static bool is_plain(Translator *t, const Send *send, const Class *class, ClassFlags flag) {
  return class ? class->flags & flag : guard_flag(t, send->values[0], flag);
}

static bool test_class(Translator *t, const Send *send, const Class *class) {
  Slot *ancestor = send->values[1];
  if (!learn_class(t, ancestor) || !ancestor->is_constant ||
      !has_kind(ancestor->constant, KIND_CLASS)) {
    return false;
  }
  return assign_bool(t, send, class_inherits(class, as_class(ancestor->constant)));
}

bool translate_operator(Translator *t, Send *send, const Class *class) {
  const Slot *receiver = send->values[0];
  switch (send->symbol) {
    case SYMBOL_EQUAL:
    case SYMBOL_NOT_EQUAL:
      if (class == t->core->string) return compare_strings(t, send);
      if (!class && compare_boxed_number(t, send)) return true;
      return class != t->core->number && is_plain(t, send, class, CLASS_PLAIN_EQUALS) &&
             compare_identities(t, send);
    case SYMBOL_NOT:
      return is_plain(t, send, class, CLASS_PLAIN_NOT) &&
             assign_bool(t, send, receiver->is_constant && is_falsy(receiver->constant));
    case SYMBOL_IS: return class && (class->flags & CLASS_PLAIN_IS) && test_class(t, send, class);
    default: break;
  }
  if (!class || strcmp(send->primitive->signature, "type") != 0 ||
      send->primitive != class_find_method(t->core->object, send->symbol)->primitive) {
    return false;
  }
  assign_constant(t, send->result, value_from_object(class));
  *send->result = slot_loosen(*send->result);
  return true;
}
