// The commonest methods of lists, strings, maps and ranges, in line.
//
// Each does its usual case, and guards that. Anything else, errors included, goes to the primitive.
// As in C, a list's store is loaded once, and the subscript is checked against that store's count.

#include "jit/translator.h"
#include "vm/core/core.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/string.h"

static Value seen_count(Value list) {
  return has_kind(list, KIND_LIST) ? value_from_number((double)list_count(as_list(list))) : UNSEEN;
}

static const Value *seen_element(Value list, int64_t index) {
  if (!has_kind(list, KIND_LIST)) return NULL;
  const ListStore *store = list_store(as_list(list));
  size_t count = store_count(store), place = (size_t)index + (index < 0 ? count : 0);
  return place < count ? &store->values[place] : NULL;
}

Value peek_element(const Translator *t, Value list, int64_t index) {
  return peek(t, seen_element(list, index));
}

static int64_t seen_index(const Translator *t, const Slot *slot) {
  return is_number(seen_in(t, slot)) ? number_truncate(as_number(seen_in(t, slot))) : INT64_MAX;
}

static void assign_count(Translator *t, const Send *send, Reg count, Value seen) {
  assign(t, send->result,
         (Slot){.type = TYPE_INTEGER, .reg = count, .bits = 32, .is_natural = true}, seen);
}

// A subscript below 0 counts from the end. That is compiled for only once one has been seen.
static bool learn_subscript(Translator *t, Slot *subscript) {
  if (is_megamorphic(t) || !learn_integer(t, subscript)) return false;
  return !had_trouble(t, TROUBLE_ELEMENT) ||
         (seen_index(t, subscript) < 0 && t->attempt.failures <= 1);
}

// Guards it against the count in SCRATCH, and returns the index from the start.
static Source check_subscript(Translator *t, Slot *subscript) {
  enum { MAX_CONSTANT_INDEX = 1 << 20 };
  Assembler *a = t->code;
  bool is_negative = seen_index(t, subscript) < 0;
  Source index = use_source(t, subscript);
  if (!index.reg && index.number > MAX_CONSTANT_INDEX) index = in(use(t, subscript));
  if (is_negative) {
    Reg from_start = take_register(t, TYPE_INTEGER);
    asm_add(a, from_start, REG_SCRATCH, index);
    index = in(from_start);
  }
  Flags is_outside = index.reg ? asm_compare(a, index.reg, NOT_BELOW, in(REG_SCRATCH))
                               : asm_compare(a, REG_SCRATCH, AT_MOST, index);
  guard_against(t, is_outside, is_negative ? TROUBLE_TYPE : TROUBLE_ELEMENT);
  if (!is_negative && !subscript->is_constant) {
    subscript->is_natural = true;
    subscript->bits = MIN(subscript->bits, 32);
  }
  return index;
}

// Lists

Reg load_store(Translator *t, Slot *list, Reg count) {
  Reg object = use(t, list), store = take_register(t, TYPE_OBJECT);
  asm_load(t->code, BITS_64, store, MEMBER(object, List, store));
  asm_load_acquire(t->code, BITS_32, count, MEMBER(store, ListStore, count));
  return store;
}

Address element_address(Reg store, Source index) {
  ptrdiff_t offset =
      (ptrdiff_t)offsetof(ListStore, values) + index.number * (ptrdiff_t)sizeof(Value);
  return (Address){store, index.reg, index.reg ? 3 : 0, (int32_t)offset};
}

static bool find_element(Translator *t, const Send *send, Address *element) {
  if (!learn_subscript(t, send->values[1])) return false;
  Reg store = load_store(t, send->values[0], REG_SCRATCH);
  *element = element_address(store, check_subscript(t, send->values[1]));
  return true;
}

static bool get_element(Translator *t, Send *send, UNUSED int variant) {
  Address element;
  if (!find_element(t, send, &element)) return false;
  Value seen = peek_element(t, seen_in(t, send->values[0]), seen_index(t, send->values[1]));
  asm_load(t->code, BITS_64, element.base, element);
  assign(t, send->result, (Slot){.reg = element.base}, seen);
  return true;
}

static bool set_element(Translator *t, Send *send, UNUSED int variant) {
  Address element;
  if (!find_element(t, send, &element)) return false;
  store_with_barrier(t, element, send->values[2]);
  note_store(t, seen_element(seen_in(t, send->values[0]), seen_index(t, send->values[1])));
  assign_argument(t, send, 2);
  return true;
}

// Neither value is erased, but the marker might pass each place while the other has it.
static bool swap_elements(Translator *t, Send *send, UNUSED int variant) {
  Assembler *a = t->code;
  if (had_trouble(t, TROUBLE_ELEMENT) || had_trouble(t, TROUBLE_BARRIER) ||
      !learn_integer(t, send->values[1]) || !learn_integer(t, send->values[2])) {
    return false;
  }
  Reg first = use(t, send->values[1]), second = use(t, send->values[2]);
  Reg store = load_store(t, send->values[0], REG_SCRATCH);
  guard_against(t, asm_compare(a, first, NOT_BELOW, in(REG_SCRATCH)), TROUBLE_ELEMENT);
  guard_against(t, asm_compare(a, second, NOT_BELOW, in(REG_SCRATCH)), TROUBLE_ELEMENT);
  guard_not_marking(t);
  asm_load(a, BITS_64, REG_SCRATCH, element_address(store, in(first)));
  asm_load(a, BITS_64, REG_SCRATCH_2, element_address(store, in(second)));
  asm_store_release(a, BITS_64, element_address(store, in(first)), in(REG_SCRATCH_2));
  asm_store_release(a, BITS_64, element_address(store, in(second)), in(REG_SCRATCH));
  assign_constant(t, send->result, VALUE_NULL);
  return true;
}

static bool count_elements(Translator *t, Send *send, UNUSED int variant) {
  Reg count = take_register(t, TYPE_INTEGER);
  load_store(t, send->values[0], count);
  assign_count(t, send, count, seen_count(seen_in(t, send->values[0])));
  return true;
}

static bool is_empty_list(Translator *t, Send *send, UNUSED int variant) {
  if (!observe(t, send->values[0])) return false;
  load_store(t, send->values[0], REG_SCRATCH);
  branch_on(t, send, asm_compare(t->code, REG_SCRATCH, EQUAL, number(0)),
            predict(t, send) == VALUE_TRUE);
  return true;
}

static bool add_element(Translator *t, Send *send, UNUSED int variant) {
  Assembler *a = t->code;
  if (had_trouble(t, TROUBLE_MEMORY)) return false;
  Reg store = load_store(t, send->values[0], REG_SCRATCH);
  Address capacity = MEMBER(store, ListStore, capacity);
  guard_against(t, asm_compare_memory(a, BITS_32, capacity, EQUAL, in(REG_SCRATCH)),
                TROUBLE_MEMORY);
  asm_store_release(a, BITS_64, element_address(store, in(REG_SCRATCH)),
                    boxed(t, send->values[1], REG_SCRATCH_2));
  asm_add(a, REG_SCRATCH, REG_SCRATCH, number(1));
  asm_store_release(a, BITS_32, MEMBER(store, ListStore, count), in(REG_SCRATCH));
  assign_argument(t, send, 1);
  return true;
}

// The next index, or false. A sequence that wraps a list calls this for each element.
static bool iterate_list(Translator *t, Send *send, UNUSED int variant) {
  Assembler *a = t->code;
  Slot *iterator = send->values[1];
  bool is_first = iterator->is_constant && iterator->constant == VALUE_NULL;
  if (had_trouble(t, TROUBLE_ELEMENT) || (!is_first && !learn_integer(t, iterator))) {
    if (t->is_finished || seen_in(t, iterator) != VALUE_NULL || is_megamorphic(t)) return false;
    guard_constant(t, iterator, slot_of_constant(VALUE_NULL));
    is_first = true;
  }
  Reg next = take_register(t, TYPE_INTEGER);
  if (is_first) {
    asm_move(a, next, number(0));
  } else {
    Reg last = use(t, iterator);
    guard_against(t, asm_compare(a, last, LESS, number(0)), TROUBLE_ELEMENT);
    asm_add(a, next, last, number(1));
  }
  Value seen = is_first ? value_from_number(0)
               : is_number(seen_in(t, iterator))
                   ? value_from_number(as_number(seen_in(t, iterator)) + 1)
                   : UNSEEN;
  load_store(t, send->values[0], REG_SCRATCH);
  assign_constant(t, send->result, VALUE_FALSE);
  branch_to(t, asm_compare(a, next, NOT_BELOW, in(REG_SCRATCH)), t->next);
  assign_count(t, send, next, seen);
  return true;
}

// Strings

Address byte_address(Reg string, Source index) {
  return (Address){string, index.reg, 0, (int32_t)(offsetof(String, bytes) + (size_t)index.number)};
}

// An ASCII character is one of the VM's ready-made strings, once that has been needed.
void load_character(Translator *t, Address byte, Width checked, Slot *result) {
  Assembler *a = t->code;
  Reg character = take_register(t, TYPE_OBJECT);
  asm_load(a, checked, REG_SCRATCH, byte);
  asm_integer(a, ASM_AND, BITS_32, character, REG_SCRATCH, number(0x8080));
  guard_against(t, asm_compare(a, character, UNEQUAL, number(0)), TROUBLE_ELEMENT);
  if (checked != BITS_8) asm_integer(a, ASM_AND, BITS_32, REG_SCRATCH, REG_SCRATCH, number(0xff));
  asm_move(a, character, pointer(t->cache->thread->vm->byte_strings));
  asm_load(a, BITS_64, character, (Address){character, REG_SCRATCH, 3, 0});
  guard_against(t, asm_compare(a, character, EQUAL, number(0)), TROUBLE_ELEMENT);
  assign(t, result, (Slot){.type = TYPE_OBJECT, .class = t->core->string, .reg = character},
         UNSEEN);
}

static Address find_byte(Translator *t, Reg string, Slot *subscript) {
  asm_load(t->code, BITS_32, REG_SCRATCH, MEMBER(string, String, length));
  return byte_address(string, check_subscript(t, subscript));
}

static bool get_character(Translator *t, Send *send, UNUSED int variant) {
  if (had_trouble(t, TROUBLE_ELEMENT) || !learn_subscript(t, send->values[1])) return false;
  load_character(t, find_byte(t, use(t, send->values[0]), send->values[1]), BITS_8, send->result);
  return true;
}

// For `bytes` and `codePoints`, which are views of the string in their one field.
static bool get_code(Translator *t, Send *send, int limit) {
  Assembler *a = t->code;
  if (had_trouble(t, TROUBLE_ELEMENT) || !learn_subscript(t, send->values[1])) return false;
  Reg view = use(t, send->values[0]), string = take_register(t, TYPE_OBJECT);
  asm_load(a, BITS_64, string, MEMBER(view, Instance, fields));
  guard_against(t, asm_is_outside(a, string, 8, 48), TROUBLE_ELEMENT);
  Address class = MEMBER(string, Object, class);
  guard_against(t, asm_compare_memory(a, BITS_64, class, UNEQUAL, pointer(t->core->string)),
                TROUBLE_ELEMENT);
  asm_load(a, BITS_8, string, find_byte(t, string, send->values[1]));
  guard_against(t, asm_compare(a, string, NOT_BELOW, number(limit)), TROUBLE_ELEMENT);
  assign_count(t, send, string, UNSEEN);
  return true;
}

static bool count_characters(Translator *t, Send *send, UNUSED int variant) {
  Assembler *a = t->code;
  if (had_trouble(t, TROUBLE_ELEMENT)) return false;
  Reg string = use(t, send->values[0]), count = take_register(t, TYPE_INTEGER);
  asm_load(a, BITS_32, count, MEMBER(string, String, cache));
  asm_integer(a, ASM_AND, BITS_32, count, count, number(STRING_IS_ASCII));
  guard_against(t, asm_compare(a, count, EQUAL, number(0)), TROUBLE_ELEMENT);
  asm_load(a, BITS_32, count, MEMBER(string, String, length));
  assign_count(t, send, count, UNSEEN);
  return true;
}

// Maps and ranges

static Value look_up(const Map *map, Value key) {
  if (!is_map_key(key)) return VALUE_FAILED;
  Value found = map_get(map, key);
  return found == VALUE_ABSENT ? VALUE_NULL : found;
}

static Value has_key(const Map *map, Value key) {
  return is_map_key(key) ? value_from_bool(map_get(map, key) != VALUE_ABSENT) : VALUE_FAILED;
}

static bool search_map(Translator *t, Send *send, int wants_value) {
  if (had_trouble(t, TROUBLE_ELEMENT)) return false;
  call_with_values(t, wants_value ? look_up : has_key, send->values[0], send->values[1]);
  guard_against(t, asm_compare(t->code, REG_SCRATCH, EQUAL, number(VALUE_FAILED)), TROUBLE_ELEMENT);
  assign_scratch(t, send->result, UNSEEN);
  return true;
}

// For a primitive that cannot fail if it is given only numbers.
static bool call_plainly(Translator *t, Send *send, UNUSED int variant) {
  if (send->count > 0 && !learn_number(t, send->values[1])) return false;
  call_primitive_plainly(t, send);
  return true;
}

static Reg load_bound(Translator *t, Reg range, ptrdiff_t offset) {
  Reg bound = take_register(t, TYPE_DOUBLE);
  asm_load(t->code, BITS_64, REG_SCRATCH, at(range, offset));
  asm_move(t->code, bound, in(REG_SCRATCH));
  return bound;
}

// A step up that stays short of the end. A sequence that wraps a range calls this for each number.
static bool iterate_range(Translator *t, Send *send, UNUSED int variant) {
  Assembler *a = t->code;
  if (!learn_number(t, send->values[1])) return false;
  Value seen = predict(t, send);
  if (had_trouble(t, TROUBLE_ELEMENT) || seen == VALUE_FALSE) return call_plainly(t, send, 0);
  Reg range = use(t, send->values[0]), next = take_register(t, TYPE_DOUBLE);
  Reg from = load_bound(t, range, offsetof(Range, from));
  Reg to = load_bound(t, range, offsetof(Range, to));
  guard_against(t, flags_invert(asm_compare(a, from, LESS, in(to))), TROUBLE_ELEMENT);
  Slot one = slot_of_constant(value_from_number(1));
  load_as(t, &one, TYPE_DOUBLE, from);
  load_as(t, send->values[1], TYPE_DOUBLE, next);
  asm_double(a, ASM_ADD, next, next, from);
  guard_against(t, flags_invert(asm_compare(a, next, LESS, in(to))), TROUBLE_ELEMENT);
  assign(t, send->result, (Slot){.type = TYPE_DOUBLE, .reg = next}, seen);
  return true;
}

static bool give_argument(Translator *t, Send *send, UNUSED int variant) {
  assign_argument(t, send, 1);
  return true;
}

static bool new_function(Translator *t, Send *send, UNUSED int variant) {
  return learn_class(t, send->values[1]) == t->core->closure && give_argument(t, send, 0);
}

static const Intrinsic LIST_INTRINSICS[] = {{"[_]", get_element, 0},
                                            {"[_]=(_)", set_element, 0},
                                            {"count", count_elements, 0},
                                            {"swap(_,_)", swap_elements, 0},
                                            {"isEmpty", is_empty_list, 0},
                                            {"add(_)", add_element, 0},
                                            {"iterate(_)", iterate_list, 0},
                                            {"iteratorValue(_)", get_element, 0},
                                            {0}};
static const Intrinsic STRING_INTRINSICS[] = {
    {"[_]", get_character, 0}, {"count", count_characters, 0}, {0}};
static const Intrinsic BYTES_INTRINSICS[] = {{"[_]", get_code, 0x100}, {0}};
static const Intrinsic CODE_POINTS_INTRINSICS[] = {{"[_]", get_code, 0x80}, {0}};
static const Intrinsic MAP_INTRINSICS[] = {{"[_]", search_map, true},
                                           {"containsKey(_)", search_map, false},
                                           {"count", call_plainly, 0},
                                           {0}};
static const Intrinsic RANGE_INTRINSICS[] = {
    {"iterate(_)", iterate_range, 0}, {"iteratorValue(_)", give_argument, 0}, {0}};
static const Intrinsic NUM_INTRINSICS[] = {
    {"..(_)", make_range, true}, {"...(_)", make_range, false}, {0}};
static const Intrinsic FN_INTRINSICS[] = {{"static new(_)", new_function, 0}, {0}};

static const Intrinsic *intrinsics_of(const CoreClasses *core, const Class *class) {
  if (class == core->list) return LIST_INTRINSICS;
  if (class == core->string) return STRING_INTRINSICS;
  if (class == core->map) return MAP_INTRINSICS;
  if (class == core->range) return RANGE_INTRINSICS;
  if (class == core->number) return NUM_INTRINSICS;
  if (class->step == core_step_bytes) return BYTES_INTRINSICS;
  if (class->step == core_step_code_points) return CODE_POINTS_INTRINSICS;
  return class == core->closure->header.class ? FN_INTRINSICS : NULL;
}

bool translate_sequence_method(Translator *t, Send *send, const Class *class) {
  const Intrinsic *table = intrinsics_of(t->core, class);
  const Intrinsic *intrinsic = table ? find_intrinsic(table, send) : NULL;
  return intrinsic && intrinsic->translate(t, send, intrinsic->variant);
}
