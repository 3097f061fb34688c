// `for` loops. vm/loops.h describes their three registers, which here are counters and constants.

#include "vm/loops.h"
#include "jit/translator.h"

enum { SEQUENCE, ITERATOR, LIMIT, STEP = SEQUENCE };

static Value seen_counter(int64_t count) { return (Value)(LOOP_BIAS + count); }

static int64_t seen_count(const Translator *t, const Slot *counter) {
  return (int64_t)seen_in(t, counter) - LOOP_BIAS;
}

static void assign_counter(Translator *t, Slot *slot, int64_t count) {
  assign(t, slot, slot_of_counter(count), seen_counter(count));
}

// It has no type, so that a version always keeps it as a constant.
static Slot slot_of_step(Value step) { return (Slot){.constant = step, .is_constant = true}; }

// Starting

// Returns the integer plus a number, as a counter in a register of its own.
static Slot counter_from(Translator *t, Slot *integer, int addend) {
  if (integer->is_constant) return slot_of_counter(slot_integer(integer) + addend);
  Reg source = use(t, integer), reg = take_register(t, TYPE_COUNTER);
  asm_add(t->code, reg, source, number(addend));
  return (Slot){.type = TYPE_COUNTER,
                .reg = reg,
                .bits = integer->bits + (addend != 0),
                .is_natural = integer->is_natural && addend >= 0};
}

bool translate_range_start(Translator *t, const Op_FOR_RANGE_START *op) {
  Slot *from = slot_at(t, op->from), *to = slot_at(t, op->to), *loop = slot_at(t, op->result);
  if (!learn_integer(t, from) || !learn_integer(t, to) || !observe(t, from) || !observe(t, to)) {
    return false;
  }
  int64_t first = number_truncate(as_number(seen_in(t, from)));
  int64_t last = number_truncate(as_number(seen_in(t, to)));
  bool is_surely_up = from->is_constant && first <= 0 && to->is_natural;
  int step = is_surely_up || first <= last ? 1 : -1;
  if (!is_surely_up && !(from->is_constant && to->is_constant)) {
    Reg end = use(t, to);
    guard_against(t, asm_compare(t->code, end, step > 0 ? LESS : AT_LEAST, use_source(t, from)),
                  TROUBLE_TYPE);
  }
  int past = op->symbol == SYMBOL_INCLUSIVE_RANGE ? step : 0;
  Slot iterator = counter_from(t, from, 0), limit = counter_from(t, to, past);
  assign(t, &loop[STEP], slot_of_step(seen_counter(step)), seen_counter(step));
  assign(t, &loop[ITERATOR], iterator, seen_counter(first));
  assign(t, &loop[LIMIT], limit, seen_counter((int64_t)((uint64_t)last + (uint64_t)past)));
  t->next = (const uint8_t *)op + op->target;
  return true;
}

static void start_in_c(Translator *t, Slot *sequence, Slot *loop) {
  RegSet saved = begin_plain_call(t);
  asm_move(t->code, REG_SCRATCH_2, boxed(t, sequence, REG_SCRATCH_2));
  asm_move(t->code, REG_ARGUMENT_2, pass_slot(t, loop));
  asm_move(t->code, REG_ARGUMENT, in(REG_THREAD));
  end_plain_call(t, loop_start, saved);
  for (int i = 0; i < LOOP_REGISTERS; i++) {
    loop[i] = (Slot){0};
    t->seen[slot_index(t, &loop[i])] = UNSEEN;
  }
}

void translate_loop_start(Translator *t, const Op_FOR_START *op) {
  Slot *sequence = slot_at(t, op->sequence), *loop = slot_at(t, op->loop);
  const Class *class = learn_class(t, sequence);
  if (t->is_finished) return;
  t->next = (const uint8_t *)op + op->target;
  if (!class || class == t->core->range) return start_in_c(t, sequence, loop);
  assign_copy(t, &loop[SEQUENCE], sequence);
  assign_constant(t, &loop[ITERATOR], VALUE_NULL);
  assign_constant(t, &loop[LIMIT], VALUE_NULL);
  if (class == t->core->list || class->step) assign_counter(t, &loop[ITERATOR], 0);
}

// Stepping

// For a slot that the loop's kind shows to be one.
static void know_counter(Translator *t, Slot *slot) {
  if (slot->type == TYPE_COUNTER) return;
  store_slot(t, slot);
  *slot = (Slot){.type = TYPE_COUNTER, .bits = INTEGER_BITS + 1};
}

// Likewise, for a loop that was entered in the middle. Bounds spare the body some guards.
static void learn_counter(Translator *t, Slot *slot) {
  bool is_new = slot->type != TYPE_COUNTER;
  know_counter(t, slot);
  if (!is_new || (uint64_t)seen_count(t, slot) >> 32) return;
  guard_against(t, asm_is_outside(t->code, use(t, slot), 0, 32), TROUBLE_TYPE);
  slot->bits = 32;
  slot->is_natural = true;
}

static void advance(Translator *t, Slot *iterator, int step, int bits, bool is_natural) {
  Value seen = seen_in(t, iterator) == UNSEEN ? UNSEEN : seen_in(t, iterator) + (Value)step;
  if (iterator->is_constant) return assign_counter(t, iterator, slot_integer(iterator) + step);
  Reg reg = use(t, iterator);
  asm_add(t->code, reg, reg, number(step));
  Slot next = {.type = TYPE_COUNTER, .reg = reg, .bits = (uint8_t)bits, .is_natural = is_natural};
  assign(t, iterator, next, seen);
}

// Each of these goes on into the body, and branches to `t->next` at the end. They return false if
// the path does not go into the body after all.

static bool count_on(Translator *t, Slot *loop, Slot *variable) {
  Slot *iterator = &loop[ITERATOR], *limit = &loop[LIMIT];
  if (!loop[STEP].is_constant) {
    if (!observe(t, &loop[STEP])) return false;
    guard_constant(t, &loop[STEP], slot_of_step(seen_in(t, &loop[STEP])));
  }
  int step = (int)seen_count(t, &loop[STEP]);
  learn_counter(t, iterator);
  learn_counter(t, limit);
  if (!iterator->is_constant || !limit->is_constant) {
    Slot *x = iterator->is_constant ? limit : iterator, *y = x == limit ? iterator : limit;
    Reg left = use(t, x);
    branch_to(t, asm_compare(t->code, left, EQUAL, use_source(t, y)), t->next);
  } else if (iterator->constant == limit->constant) {
    return false;
  }

  int bits = MAX(iterator->bits, limit->bits);
  Value seen =
      seen_in(t, iterator) == UNSEEN ? UNSEEN : value_from_number((double)seen_count(t, iterator));
  if (iterator->is_constant) {
    assign_constant(t, variable, seen);
  } else {
    Reg reg = take_register(t, TYPE_INTEGER);
    asm_move(t->code, reg, in(iterator->reg));
    bool is_natural = step > 0
                          ? iterator->is_natural
                          : limit->is_natural || (limit->is_constant && slot_integer(limit) == -1);
    Slot value = {.type = TYPE_INTEGER,
                  .reg = reg,
                  .bits = (uint8_t)MIN(bits, INTEGER_BITS),
                  .is_natural = is_natural};
    assign(t, variable, value, seen);
  }
  advance(t, iterator, step, bits, step > 0 && iterator->is_natural);
  return true;
}

static bool step_list(Translator *t, Slot *loop, Slot *variable) {
  Slot *position = &loop[ITERATOR];
  know_counter(t, position);
  Reg index = use(t, position);
  Reg store = load_store(t, &loop[SEQUENCE], REG_SCRATCH);
  branch_to(t, asm_compare(t->code, index, NOT_BELOW, in(REG_SCRATCH)), t->next);
  asm_load(t->code, BITS_64, store, element_address(store, in(index)));
  Value seen = seen_in(t, position) == UNSEEN
                   ? UNSEEN
                   : peek_element(t, seen_in(t, &loop[SEQUENCE]), seen_count(t, position));
  assign(t, variable, (Slot){.reg = store}, seen);
  advance(t, position, 1, 32, true);
  return true;
}

// A stray continuation byte would belong to the character before it, so the next is checked too.
static bool step_string(Translator *t, Slot *loop, Slot *variable) {
  know_counter(t, &loop[ITERATOR]);
  Reg index = use(t, &loop[ITERATOR]), string = use(t, &loop[SEQUENCE]);
  asm_load(t->code, BITS_32, REG_SCRATCH, MEMBER(string, String, length));
  branch_to(t, asm_compare(t->code, index, NOT_BELOW, in(REG_SCRATCH)), t->next);
  load_character(t, byte_address(string, in(index)), BITS_16, variable);
  advance(t, &loop[ITERATOR], 1, 32, true);
  return true;
}

static bool step_in_c(Translator *t, Slot *loop, Slot *variable) {
  save_frames(t, REGS_KEPT_BY_C);
  call_helper(t, loop_step, pass_slot(t, loop), number(0));
  loop[ITERATOR] = (Slot){.type = TYPE_COUNTER, .bits = 32, .is_natural = true};
  t->seen[slot_index(t, &loop[ITERATOR])] = UNSEEN;
  branch_to(t, asm_compare(t->code, REG_SCRATCH, EQUAL, number(VALUE_ABSENT)), t->next);
  assign_scratch(t, variable, UNSEEN);
  return true;
}

static bool learn_is_counting(Translator *t, Slot *loop) {
  Slot *limit = &loop[LIMIT];
  if (limit->type == TYPE_COUNTER || limit->is_constant || loop[SEQUENCE].type == TYPE_OBJECT) {
    return limit->type == TYPE_COUNTER;
  }
  if (!observe(t, limit)) return false;
  if (seen_in(t, limit) == VALUE_NULL) {
    guard_constant(t, limit, slot_of_constant(VALUE_NULL));
    return false;
  }
  Reg value = boxed_in_register(t, limit, REG_SCRATCH);
  guard_against(t, asm_compare(t->code, value, EQUAL, number(VALUE_NULL)), TROUBLE_TYPE);
  learn_counter(t, limit);
  return true;
}

// After too many classes, it returns one that is stepped in the same way as the sequence's.
static const Class *learn_sequence(Translator *t, Slot *sequence) {
  Assembler *a = t->code;
  const Class *class = learn_class(t, sequence);
  if (class || t->is_finished) return class;
  if (!is_object(seen_in(t, sequence))) {
    leave_to_interpreter(t, "it raises an error");
    return NULL;
  }
  class = as_object(seen_in(t, sequence))->class;
  guard_object(t, sequence);
  asm_load(a, BITS_64, REG_SCRATCH, MEMBER(use(t, sequence), Object, class));
  Relation differs = class == t->core->list ? UNEQUAL : EQUAL;
  guard_against(t, asm_compare(a, REG_SCRATCH, differs, pointer(t->core->list)), TROUBLE_TYPE);
  Address step = MEMBER(REG_SCRATCH, Class, step);
  guard_against(t, asm_compare_memory(a, BITS_64, step, class->step ? EQUAL : UNEQUAL, number(0)),
                TROUBLE_TYPE);
  return class;
}

void translate_loop_step(Translator *t, const Op_FOR_NEXT *op) {
  Slot *loop = slot_at(t, op->loop), *variable = slot_at(t, op->result);
  bool (*step)(Translator *, Slot *, Slot *) = count_on;
  if (!learn_is_counting(t, loop)) {
    const Class *class = t->is_finished ? NULL : learn_sequence(t, &loop[SEQUENCE]);
    if (!class) return;
    step = class == t->core->list ? step_list : class->step ? step_in_c : NULL;
    bool is_string = slot_class(t->core, &loop[SEQUENCE]) == t->core->string;
    if (is_string && !had_trouble(t, TROUBLE_ELEMENT)) step = step_string;
  }
  if (!step) {
    t->next = (const uint8_t *)op + op->protocol;
  } else if (step(t, loop, variable)) {
    t->next = (const uint8_t *)op + op->body;
  }
}
