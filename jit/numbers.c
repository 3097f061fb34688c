// Num's methods, in line.
//
// Wren has only doubles, but a subscript, `%` or a bit operator wants an integer, and converting
// takes longer than most arithmetic. So a number that is known to be whole is held as an integer,
// for as long as that gives exactly what doubles would: while it is no larger than 2^52, and is not
// -0. Where that is in doubt there is a guard, and the other path does the operation in doubles.

#include "base/text.h"
#include "jit/translator.h"

static bool is_whole(Value seen) { return seen != UNSEEN && value_is_small_integer(seen); }

static void assign_integer(Translator *t, const Send *send, Reg reg, int bits, bool is_natural) {
  Slot integer = {
      .type = TYPE_INTEGER, .reg = reg, .bits = (uint8_t)bits, .is_natural = is_natural};
  assign(t, send->result, integer, predict(t, send));
}

static void assign_double(Translator *t, const Send *send, Reg reg) {
  assign(t, send->result, (Slot){.type = TYPE_DOUBLE, .reg = reg}, predict(t, send));
}

static bool learn_numbers(Translator *t, const Send *send) {
  for (int i = 1; i <= send->count; i++) {
    if (!learn_number(t, send->values[i])) return false;
  }
  return true;
}

static Reg use_double(Translator *t, Slot *slot) {
  if (slot->type == TYPE_DOUBLE) return use(t, slot);
  Reg reg = take_register(t, TYPE_DOUBLE);
  load_as(t, slot, TYPE_DOUBLE, reg);
  return reg;
}

// Converting a double pays if it is read again, or if the other operand would have to be converted
// instead. Tells whether both are integers now.
static bool try_integers(Translator *t, const Send *send, bool may_convert) {
  bool is_worth_it = may_convert;
  for (int i = 0; i < 2; i++) {
    const Slot *slot = send->values[i], *other = send->values[1 - i];
    if (slot->type == TYPE_INTEGER) continue;
    is_worth_it &=
        is_whole(seen_in(t, slot)) && (outlives(t, send, slot) || slot == send->result ||
                                       (other->type == TYPE_INTEGER && !other->is_constant));
  }
  if (is_worth_it) return learn_integer(t, send->values[0]) && learn_integer(t, send->values[1]);
  return send->values[0]->type == TYPE_INTEGER && send->values[1]->type == TYPE_INTEGER;
}

// This comes before the receiver's guard, which would unbox it as a double first.
void learn_whole_operands(Translator *t, const Send *send) {
  Slot *receiver = send->values[0];
  if (had_trouble(t, TROUBLE_INTEGER)) return;
  if (send->symbol == SYMBOL_MODULO && is_whole(seen_in(t, receiver))) learn_integer(t, receiver);
  if (send->symbol >= SYMBOL_ADD && send->symbol <= SYMBOL_MULTIPLY) {
    try_integers(t, send, slot_is_in(t, send->result, t->note[1].wanted_whole));
  }
}

// For any method that takes and gives numbers.
static bool call_math(Translator *t, Send *send, UNUSED int variant) {
  if (!learn_numbers(t, send)) return false;
  call_primitive_plainly(t, send);
  store_slot(t, send->result);
  *send->result = (Slot){.type = TYPE_DOUBLE};
  return true;
}

// Arithmetic

static bool is_positive_constant(const Slot *slot) {
  return slot->is_constant && slot->type == TYPE_INTEGER && slot_integer(slot) > 0;
}

// Zero times a negative number is -0.
static void guard_sign_of_product(Translator *t, Reg product, Reg left, Source right) {
  Assembler *a = t->code;
  Skip is_not_zero = asm_skip(a, asm_compare(a, product, UNEQUAL, number(0)));
  asm_integer(a, ASM_OR, BITS_64, REG_SCRATCH, left, right);
  guard_against(t, asm_compare(a, REG_SCRATCH, LESS, number(0)), TROUBLE_INTEGER);
  asm_land(a, is_not_zero);
}

static void integer_arithmetic(Translator *t, const Send *send, Operation operation) {
  Assembler *a = t->code;
  bool swaps = send->values[0]->is_constant && operation != ASM_SUBTRACT;
  Slot *x = send->values[swaps], *y = send->values[!swaps];
  int bits = operation == ASM_MULTIPLY ? x->bits + y->bits : MAX(x->bits, y->bits) + 1;
  bool is_natural = x->is_natural && y->is_natural;
  if (operation == ASM_SUBTRACT) {
    bits -= is_natural;
    is_natural = false;
  }
  Reg left = use(t, x);
  Source right = use_source(t, y);
  bool has_guard = bits > INTEGER_BITS || operation == ASM_MULTIPLY;
  Reg result = has_guard || left == right.reg ? take_register(t, TYPE_INTEGER)
                                              : take_result_register(t, send, x, TYPE_INTEGER);
  if (bits < 63) {
    asm_integer(a, operation, BITS_64, result, left, right);
  } else {
    guard_against(t, asm_multiply_overflows(a, result, left, right), TROUBLE_INTEGER);
  }
  if (bits > INTEGER_BITS) guard_integer_range(t, result, TROUBLE_INTEGER);
  if (operation == ASM_MULTIPLY && !is_natural && !is_positive_constant(y) && x != y) {
    guard_sign_of_product(t, result, left, right);
  }
  assign_integer(t, send, result, MIN(bits, INTEGER_BITS), is_natural);
}

static void double_arithmetic(Translator *t, const Send *send, Operation operation, Slot *y) {
  Slot *x = send->values[0];
  Reg left = use_double(t, x), right = use_double(t, y);
  Reg result = left == x->reg ? take_result_register(t, send, x, TYPE_DOUBLE) : left;
  asm_double(t->code, operation, result, left, right);
  assign_double(t, send, result);
}

static bool arithmetic(Translator *t, Send *send, int operation) {
  if (!learn_numbers(t, send)) return false;
  Value prediction = predict(t, send);
  bool may_be_whole =
      !had_trouble(t, TROUBLE_INTEGER) && (prediction == UNSEEN || is_whole(prediction));
  if (may_be_whole && try_integers(t, send, slot_is_in(t, send->result, t->note[1].wanted_whole))) {
    integer_arithmetic(t, send, operation);
  } else {
    double_arithmetic(t, send, operation, send->values[1]);
  }
  return true;
}

// Division

static void guard_at_least(Translator *t, Slot *slot, int least) {
  if (slot->is_constant || (slot->is_natural && least == 0)) return;
  guard_against(t, asm_compare(t->code, use(t, slot), LESS, number(least)), TROUBLE_INTEGER);
  slot->is_natural = true;
}

// Integers do only for a dividend that is at least 0, and a divisor above 0.
static bool learn_division(Translator *t, const Send *send) {
  Slot *x = send->values[0], *y = send->values[1];
  if (had_trouble(t, TROUBLE_INTEGER) || (y->is_constant && !is_positive_constant(y)) ||
      !learn_integer(t, x) || !learn_integer(t, y) || (x->is_constant && !x->is_natural)) {
    return false;
  }
  guard_at_least(t, x, 0);
  guard_at_least(t, y, 1);
  return true;
}

// Multiplying by 2^(64 + shift) / divisor, rounded up, is exact for any dividend below 2^63.
static void divide_by_constant(Assembler *a, Reg to, Reg dividend, uint64_t divisor) {
  int shift = 63 - __builtin_clzll(divisor);
  if (divisor & (divisor - 1)) {
    asm_multiply_high(a, to, dividend, (uint64_t)(((__uint128_t)1 << (64 + shift)) / divisor) + 1);
    dividend = to;
  }
  asm_integer(a, ASM_SHIFT_RIGHT, BITS_64, to, dividend, number(shift));
}

static void assign_remainder(Translator *t, const Send *send, Reg dividend, int bits) {
  Assembler *a = t->code;
  Source divisor = use_source(t, send->values[1]);
  Reg result = take_register(t, TYPE_INTEGER);
  if (divisor.reg) {
    asm_divide(a, ASM_REMAINDER, result, dividend, divisor.reg);
  } else if (divisor.number & (divisor.number - 1)) {
    divide_by_constant(a, REG_SCRATCH_2, dividend, (uint64_t)divisor.number);
    asm_integer(a, ASM_MULTIPLY, BITS_64, REG_SCRATCH_2, REG_SCRATCH_2, divisor);
    asm_integer(a, ASM_SUBTRACT, BITS_64, result, dividend, in(REG_SCRATCH_2));
  } else {
    asm_integer(a, ASM_AND, BITS_64, result, dividend, number(divisor.number - 1));
  }
  assign_integer(t, send, result, MIN(bits, send->values[1]->bits), true);
}

// Hashes and random number generators take the remainder of a product that is too large to be held
// as an integer, though it is whole and fits in a register.
static bool large_modulo(Translator *t, const Send *send) {
  Slot *x = send->values[0], *y = send->values[1];
  double seen = as_number(seen_in(t, x));
  if (x->type != TYPE_DOUBLE || x->is_constant || !(seen >= 0x1p52 && seen < 0x1p63) ||
      had_trouble(t, TROUBLE_INTEGER) || (y->is_constant && !is_positive_constant(y)) ||
      !learn_integer(t, y)) {
    return false;
  }
  guard_at_least(t, y, 1);
  Reg dividend = convert_exactly(t, x, BITS_64);
  guard_against(t, asm_compare(t->code, dividend, LESS, number(0)), TROUBLE_INTEGER);
  assign_remainder(t, send, dividend, INTEGER_BITS);
  return true;
}

static bool modulo(Translator *t, Send *send, UNUSED int variant) {
  if (!learn_division(t, send)) {
    return !t->is_finished && (large_modulo(t, send) || (!t->is_finished && call_math(t, send, 0)));
  }
  assign_remainder(t, send, use(t, send->values[0]), send->values[0]->bits);
  return true;
}

// Tells whether nothing sees the quotient before it is rounded down, which for one that is not
// negative `truncate` does too.
static bool is_floored(Translator *t, const Send *send) {
  const Op_FLOOR *unary = (const Op_FLOOR *)t->next;
  const Op_CALL *call = (const Op_CALL *)t->next;
  bool is_call = call->opcode == OP_CALL && call->symbol == SYMBOL_TRUNCATE;
  if (!is_call && unary->opcode != OP_FLOOR) return false;
  int operand = is_call ? call->receiver : unary->operand;
  int result = is_call ? call->result : unary->result;
  return slot_at(t, operand) == send->result && operand >= t->note[1].local_count &&
         (result == operand || !slot_set_has(t->note[2].live, operand));
}

// Guards that the quotient is whole, if it is wanted so and likely to be, as when an even number is
// halved.
static bool is_exact_halving(Translator *t, const Send *send) {
  Slot *x = send->values[0];
  int64_t divisor = slot_integer(send->values[1]);
  if (x->type != TYPE_INTEGER || (divisor & (divisor - 1)) || had_trouble(t, TROUBLE_INTEGER) ||
      !slot_is_in(t, send->result, t->note[1].wanted_whole) || !is_whole(predict(t, send))) {
    return false;
  }
  asm_integer(t->code, ASM_AND, BITS_64, REG_SCRATCH, use(t, x), number(divisor - 1));
  guard_against(t, asm_compare(t->code, REG_SCRATCH, UNEQUAL, number(0)), TROUBLE_INTEGER);
  return true;
}

static void assign_quotient(Translator *t, const Send *send) {
  Reg dividend = use(t, send->values[0]);
  Source divisor = use_source(t, send->values[1]);
  Reg result = take_register(t, TYPE_INTEGER);
  if (divisor.reg) {
    asm_divide(t->code, ASM_QUOTIENT, result, dividend, divisor.reg);
  } else {
    divide_by_constant(t->code, result, dividend, (uint64_t)divisor.number);
  }
  assign_integer(t, send, result, send->values[0]->bits, true);
  Value *seen = &t->seen[slot_index(t, send->result)];
  if (*seen != UNSEEN) *seen = value_from_number(floor(as_number(*seen)));
}

static bool divide(Translator *t, Send *send, UNUSED int variant) {
  Slot *x = send->values[0], *y = send->values[1];
  if (!learn_numbers(t, send)) return false;
  // A variable divisor gains too little to pay for converting the dividend.
  bool wants_integers =
      y->is_constant ? is_positive_constant(y) && (is_floored(t, send) || is_exact_halving(t, send))
                     : x->type == TYPE_INTEGER && is_floored(t, send);
  if (wants_integers && learn_division(t, send)) {
    assign_quotient(t, send);
  } else if (t->is_finished) {
    return false;
  } else if (is_positive_constant(y) && __builtin_popcountll(slot_integer(y)) == 1) {
    Slot reciprocal = slot_of_constant(value_from_number(1 / as_number(y->constant)));
    double_arithmetic(t, send, ASM_MULTIPLY, &reciprocal);
  } else {
    double_arithmetic(t, send, ASM_DIVIDE, y);
  }
  return true;
}

// Bits

// Only the low 32 bits count, so any number will do, and there is nothing to guard.
static Source use_bits(Translator *t, Slot *slot) {
  if (slot->is_constant) return number(number_to_bits(as_number(slot->constant)));
  if (slot->type == TYPE_INTEGER) return in(use(t, slot));
  Reg unboxed = use(t, slot), bits = take_register(t, TYPE_INTEGER);
  asm_double_to_integer(t->code, BITS_64, bits, unboxed);
  return in(bits);
}

static bool bitwise(Translator *t, Send *send, int operation) {
  if (!learn_numbers(t, send)) return false;
  for (int i = 0; i <= send->count; i++) {
    Slot *slot = send->values[i];
    if (outlives(t, send, slot) && is_whole(seen_in(t, slot))) learn_integer(t, slot);
  }
  Source left = use_bits(t, send->values[0]);
  Source right = send->count > 0 ? use_bits(t, send->values[1]) : number(UINT32_MAX);
  Reg result = left.reg == right.reg ? take_register(t, TYPE_INTEGER)
                                     : take_result_register(t, send, send->values[0], TYPE_INTEGER);
  if (!left.reg) asm_move(t->code, result, left);
  asm_integer(t->code, operation, BITS_32, result, left.reg ? left.reg : result, right);
  int bits = 32;
  if (!right.reg && operation == ASM_AND) bits = 64 - __builtin_clzll((uint64_t)right.number | 1);
  if (!right.reg && operation == ASM_SHIFT_RIGHT) bits -= (int)(right.number % 32);
  assign_integer(t, send, result, bits, true);
  return true;
}

// Other methods

static bool unary(Translator *t, Send *send, int operation) {
  Slot *x = send->values[0];
  if (x->type == TYPE_INTEGER &&
      (operation >= ASM_FLOOR || (operation == ASM_ABS && x->is_natural))) {
    assign_copy(t, send->result, x);
    return true;
  }
  Reg operand = use_double(t, x);
  Reg result = operand == x->reg ? take_result_register(t, send, x, TYPE_DOUBLE) : operand;
  asm_double_unary(t->code, operation, result, operand);
  assign_double(t, send, result);
  return true;
}

static bool min_or_max(Translator *t, Send *send, int relation) {
  if (!learn_numbers(t, send)) return false;
  Slot *x = send->values[0], *y = send->values[1];
  bool are_integers = try_integers(t, send, false);
  Reg left = are_integers ? use(t, x) : use_double(t, x);
  Reg right = are_integers ? use(t, y) : use_double(t, y);
  Reg result = take_register(t, are_integers ? TYPE_INTEGER : TYPE_DOUBLE);
  asm_choose(t->code, result, left, relation, right);
  if (are_integers) {
    assign_integer(t, send, result, MAX(x->bits, y->bits), x->is_natural && y->is_natural);
  } else {
    assign_double(t, send, result);
  }
  return true;
}

static Flags compare_doubles(Translator *t, Slot *x, Relation relation, Slot *y) {
  Reg left = use_double(t, x), right = use_double(t, y);
  switch (relation) {
    case UNEQUAL: return flags_invert(asm_compare(t->code, left, EQUAL, in(right)));
    case GREATER: return asm_compare(t->code, right, LESS, in(left));
    case AT_LEAST: return asm_compare(t->code, right, AT_MOST, in(left));
    default: return asm_compare(t->code, left, relation, in(right));
  }
}

// On a path where 0 <= low <= high, each bounds the other. That spares `i + 1` its guard.
static void learn_order(Slot *low, Slot *high) {
  if (low->type != TYPE_INTEGER || high->type != TYPE_INTEGER || !low->is_natural) return;
  if (!low->is_constant) low->bits = MIN(low->bits, high->bits);
  if (!high->is_constant) high->is_natural = true;
}

static bool is_at_hand(const Slot *slot) { return slot->is_constant || slot->reg; }

// A loop's test takes no time to speak of, if it only compares registers and goes round again.
static bool is_quick_loop_test(const Translator *t, const Send *send) {
  const Op_JUMP_IF *jump = (const Op_JUMP_IF *)t->next;
  const Slot *x = send->values[0], *y = send->values[1];
  return jump->opcode == OP_JUMP_IF && jump->target < 0 && is_at_hand(x) && is_at_hand(y) &&
         x->type == TYPE_INTEGER && y->type == TYPE_INTEGER;
}

static bool compare(Translator *t, Send *send, int relation) {
  Slot *x = send->values[0], *y = send->values[1];
  bool is_quick = is_quick_loop_test(t, send);
  if (!learn_number(t, y)) {
    if (relation > UNEQUAL || !learn_class(t, y)) return false;
    assign_constant(t, send->result, value_from_bool(relation == UNEQUAL));
    return true;
  }
  if (!observe(t, x) || !observe(t, y)) return false;
  bool has_counter = (x->type == TYPE_INTEGER && !x->is_constant && outlives(t, send, y)) ||
                     (y->type == TYPE_INTEGER && !y->is_constant && outlives(t, send, x));
  Flags flags;
  if (try_integers(t, send, has_counter)) {
    Reg left = use(t, x);
    flags = asm_compare(t->code, left, relation, use_source(t, y));
  } else {
    flags = compare_doubles(t, x, relation, y);
  }
  bool holds = predict(t, send) == VALUE_TRUE;
  branch_on(t, send, flags, holds);
  t->has_polled |= is_quick && holds;
  bool is_x_low = holds == (relation == LESS || relation == AT_MOST);
  if (relation > UNEQUAL) learn_order(is_x_low ? x : y, is_x_low ? y : x);
  return true;
}

// A number is whole if it has no fraction, and an infinity has a NaN for one.
static bool is_integer(Translator *t, Send *send, UNUSED int variant) {
  Assembler *a = t->code;
  if (send->values[0]->type == TYPE_INTEGER) {
    assign_constant(t, send->result, VALUE_TRUE);
    return true;
  }
  if (!observe(t, send->values[0])) return false;
  Reg operand = use(t, send->values[0]), fraction = take_register(t, TYPE_DOUBLE);
  asm_double_unary(a, ASM_TRUNCATE, fraction, operand);
  asm_double(a, ASM_SUBTRACT, fraction, fraction, operand);
  asm_move(a, REG_DOUBLE_SCRATCH, number(0));
  branch_on(t, send, asm_compare(a, fraction, EQUAL, in(REG_DOUBLE_SCRATCH)),
            predict(t, send) == VALUE_TRUE);
  return true;
}

// None of these allocates, or fails if it is given numbers.
// clang-format off
static const Intrinsic NUMBER_INTRINSICS[] = {
    {"+(_)", arithmetic, ASM_ADD}, {"-(_)", arithmetic, ASM_SUBTRACT},
    {"*(_)", arithmetic, ASM_MULTIPLY}, {"/(_)", divide, 0}, {"%(_)", modulo, 0},
    {"<(_)", compare, LESS}, {"<=(_)", compare, AT_MOST}, {"==(_)", compare, EQUAL},
    {">(_)", compare, GREATER}, {">=(_)", compare, AT_LEAST}, {"!=(_)", compare, UNEQUAL},
    {"&(_)", bitwise, ASM_AND}, {"|(_)", bitwise, ASM_OR}, {"^(_)", bitwise, ASM_XOR},
    {"<<(_)", bitwise, ASM_SHIFT_LEFT}, {">>(_)", bitwise, ASM_SHIFT_RIGHT}, {"~", bitwise, ASM_XOR},
    {"-", unary, ASM_NEGATE}, {"abs", unary, ASM_ABS}, {"sqrt", unary, ASM_SQRT},
    {"floor", unary, ASM_FLOOR}, {"ceil", unary, ASM_CEIL}, {"truncate", unary, ASM_TRUNCATE},
    {"min(_)", min_or_max, AT_MOST}, {"max(_)", min_or_max, GREATER}, {"isInteger", is_integer, 0},
    {"acos", call_math, 0}, {"asin", call_math, 0}, {"atan", call_math, 0},
    {"atan(_)", call_math, 0}, {"cbrt", call_math, 0}, {"clamp(_,_)", call_math, 0},
    {"cos", call_math, 0}, {"exp", call_math, 0}, {"fraction", call_math, 0},
    {"log", call_math, 0}, {"log2", call_math, 0}, {"pow(_)", call_math, 0},
    {"round", call_math, 0}, {"sign", call_math, 0}, {"sin", call_math, 0}, {"tan", call_math, 0},
    {0},
};
// clang-format on

// Num's static getters are constants, such as `pi`.
bool translate_number_method(Translator *t, Send *send, const Class *class) {
  if (class == t->core->number->header.class && send->count == 0 &&
      text_starts_with(send->primitive->signature, "static ")) {
    assign_constant(t, send->result, send->primitive->run(t->cache->thread, NULL));
    return true;
  }
  const Intrinsic *intrinsic =
      class == t->core->number ? find_intrinsic(NUMBER_INTRINSICS, send) : NULL;
  if (!intrinsic) return false;
  bool are_constants = true;
  for (int i = 0; i <= send->count; i++) {
    are_constants &= send->values[i]->is_constant && slot_is_number(send->values[i]);
  }
  if (are_constants) assign_constant(t, send->result, predict(t, send));
  return are_constants || intrinsic->translate(t, send, intrinsic->variant);
}
