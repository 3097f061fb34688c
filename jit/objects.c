// Variables, fields and cells, and making objects.
//
// Every load is done afresh, so that a thread which waits for another's store sees it. The
// exception is a variable that has only ever had one value: see vm/variable.h.

#include "jit/translator.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/variable.h"

// After so many wrong guesses, each of which drops all code, only classes are taken for constants.
enum { MAX_BROKEN_ASSUMPTIONS = 8 };
enum { MAX_CAPTURES_IN_LINE = 64 };

// Loads and stores

static void load_value(Translator *t, Address place, Value seen, Slot *result) {
  *result = (Slot){0};
  Reg value = take_register(t, TYPE_UNKNOWN);
  asm_load(t->code, BITS_64, value, place);
  assign(t, result, (Slot){.reg = value}, seen);
}

void guard_not_marking(Translator *t) {
  if (!gc_is_exact()) return;
  asm_move(t->code, REG_SCRATCH, pointer(&gc_barrier_is_on));
  guard_against(t, asm_compare_memory(t->code, BITS_8, at(REG_SCRATCH, 0), UNEQUAL, number(0)),
                TROUBLE_BARRIER);
}

void store_with_barrier(Translator *t, Address place, const Slot *value) {
  Assembler *a = t->code;
  if (had_trouble(t, TROUBLE_BARRIER)) {
    asm_load(a, BITS_64, REG_SCRATCH, place);
    Skip erases_nothing = asm_skip(a, asm_is_outside(a, REG_SCRATCH, 8, 48));
    RegSet saved = begin_plain_call(t);
    asm_move(a, REG_ARGUMENT, in(REG_SCRATCH));
    end_plain_call(t, gc_shade, saved);
    asm_land(a, erases_nothing);
  } else {
    guard_not_marking(t);
  }
  asm_store_release(a, BITS_64, place, boxed(t, value, REG_SCRATCH));
}

static ptrdiff_t word_offset(size_t first, int index) {
  return (ptrdiff_t)(first + (size_t)index * sizeof(Value));
}

static const Value *seen_field(const Translator *t, const Slot *instance, int field) {
  Value seen = seen_in(t, instance);
  bool has_field = has_kind(seen, KIND_INSTANCE) && field < as_object(seen)->class->field_count;
  return has_field ? &as_instance(seen)->fields[field] : NULL;
}

static Address field_address(Translator *t, Slot *instance, int field) {
  return at(use(t, instance), word_offset(offsetof(Instance, fields), field));
}

void load_field(Translator *t, Slot *instance, int field, Slot *result) {
  Value seen = peek(t, seen_field(t, instance, field));
  load_value(t, field_address(t, instance, field), seen, result);
}

void store_field(Translator *t, Slot *instance, int field, const Slot *value) {
  store_with_barrier(t, field_address(t, instance, field), value);
  note_store(t, seen_field(t, instance, field));
}

// Cells and captures

static const Value *seen_cell(Value cell) {
  return has_kind(cell, KIND_CELL) ? &as_cell(cell)->value : NULL;
}

static void load_cell(Translator *t, Reg cell, Value seen, Slot *result) {
  load_value(t, MEMBER(cell, Cell, value), peek(t, seen_cell(seen)), result);
}

static void store_cell(Translator *t, Reg cell, Value seen, const Slot *value) {
  store_with_barrier(t, MEMBER(cell, Cell, value), value);
  note_store(t, seen_cell(seen));
}

static Value seen_capture(Translator *t, int capture) {
  Value seen = seen_in(t, slot_at(t, 0));
  bool has_capture =
      has_kind(seen, KIND_CLOSURE) && capture < (int)as_closure(seen)->function->capture_count;
  return has_capture ? as_closure(seen)->captures[capture] : UNSEEN;
}

static Address capture_address(Translator *t, int capture) {
  return at(use(t, slot_at(t, 0)), word_offset(offsetof(Closure, captures), capture));
}

static Reg captured_cell(Translator *t, int capture) {
  Address place = capture_address(t, capture);
  Reg cell = take_register(t, TYPE_OBJECT);
  asm_load(t->code, BITS_64, cell, place);
  return cell;
}

static void load_capture(Translator *t, int capture, Slot *result) {
  Value seen = seen_capture(t, capture);
  if (slot_at(t, 0)->is_constant) return assign_constant(t, result, seen);
  load_value(t, capture_address(t, capture), seen, result);
}

// Variables

static Address variable_address(Translator *t, Reg reg, const Variable *variable) {
  asm_move(t->code, reg, pointer(&variable->value));
  return at(reg, 0);
}

static void load_variable(Translator *t, Variable *variable, Slot *result) {
  Value value = LOAD_RELAXED(variable->value);
  bool is_worth_it = LOAD_RELAXED(t->cache->jit->broken_assumptions) < MAX_BROKEN_ASSUMPTIONS ||
                     has_kind(value, KIND_CLASS);
  if (is_worth_it && variable_assume(variable, value)) return assign_constant(t, result, value);
  load_value(t, variable_address(t, REG_SCRATCH, variable), peek(t, &variable->value), result);
}

// The interpreter takes a module variable's definition, and a store that breaks an assumption.
static void store_variable(Translator *t, Variable *variable, const Slot *value) {
  bool is_definition = variable->static_index < 0 && variable_is_unset(variable) && !t->note->loop;
  if (is_definition) return leave_to_interpreter(t, "it defines a variable");
  if (!variable_expect_stores(variable)) {
    return leave_to_interpreter(t, "it assigns to a variable that had kept its first value");
  }
  store_with_barrier(t, variable_address(t, take_register(t, TYPE_OBJECT), variable), value);
  note_store(t, &variable->value);
}

// Allocating

// As gc_allocate_quickly does. An allocation that is to be sampled finds its list empty too.
static Reg take_free_cell(Translator *t, GcKind kind, size_t size) {
  Assembler *a = t->code;
  int index = (int)kind * GC_SIZE_CLASSES + (int)(gc_rounded_size(size) / GC_GRANULE);
  Address list = at(REG_THREAD, word_offset(offsetof(Thread, allocator.free_lists), index));
  Reg cell = take_register(t, TYPE_OBJECT);
  asm_load(a, BITS_64, cell, list);
  guard_against(t, asm_compare(a, cell, EQUAL, number(0)), TROUBLE_MEMORY);
  asm_load(a, BITS_64, REG_SCRATCH, at(cell, 0));
  asm_store(a, BITS_64, list, in(REG_SCRATCH));
  return cell;
}

static Value allocate_in_c(Thread *thread, const Class *class, size_t size) {
  return value_or_failure(allocate_storage(thread, class, GC_SCANNED, size));
}

Reg allocate_in_line(Translator *t, const Class *class, size_t size) {
  Reg object;
  if (size <= GC_MAX_SMALL_SIZE && !had_trouble(t, TROUBLE_MEMORY)) {
    object = take_free_cell(t, GC_SCANNED, size);
  } else {
    save_frames(t, REGS_KEPT_BY_C);
    call_helper(t, allocate_in_c, pointer(class), number((int64_t)size));
    object = take_register(t, TYPE_OBJECT);
    asm_move(t->code, object, in(REG_SCRATCH));
  }
  asm_store(t->code, BITS_64, MEMBER(object, Object, class), pointer(class));
  return object;
}

static void initialize(Translator *t, Address place, const Slot *value) {
  asm_store(t->code, BITS_64, place, boxed(t, value, REG_SCRATCH));
}

static void assign_new_object(Translator *t, Slot *result, Reg object, const Class *class) {
  asm_publish(t->code);
  assign(t, result, (Slot){.type = TYPE_OBJECT, .class = class, .reg = object}, UNSEEN);
}

static void make_cell(Translator *t, const Op_NEW_CELL *op) {
  Reg cell = allocate_in_line(t, t->core->cell, sizeof(Cell));
  initialize(t, MEMBER(cell, Cell, value), slot_at(t, op->source));
  assign_new_object(t, slot_at(t, op->result), cell, t->core->cell);
}

static void make_closure(Translator *t, const Op_NEW_CLOSURE *op) {
  Assembler *a = t->code;
  const Function *function = op->function;
  int count = (int)function->capture_count;
  if (count > MAX_CAPTURES_IN_LINE) return leave_to_interpreter(t, "a block captures very much");
  Reg closure = allocate_in_line(t, t->core->closure, (size_t)word_offset(sizeof(Closure), count));
  asm_store(a, BITS_64, MEMBER(closure, Closure, function), pointer(function));
  for (int i = 0; i < count; i++) {
    const CaptureEntry *capture = &function->captures[i];
    Address place = at(closure, word_offset(offsetof(Closure, captures), i));
    if (capture->is_register) {
      initialize(t, place, slot_at(t, capture->index));
    } else {
      Reg outer = boxed_in_register(t, slot_at(t, 0), REG_SCRATCH);
      asm_load(a, BITS_64, REG_SCRATCH,
               at(outer, word_offset(offsetof(Closure, captures), capture->index)));
      asm_store(a, BITS_64, place, in(REG_SCRATCH));
    }
  }
  asm_publish(a);
  assign(t, slot_at(t, op->result),
         (Slot){.type = TYPE_CLOSURE, .function = function, .reg = closure}, UNSEEN);
}

static void initialize_bound(Translator *t, Address place, const Slot *bound) {
  Reg value = boxed_in_register(t, bound, REG_SCRATCH);
  asm_integer(t->code, ASM_SUBTRACT, BITS_64, REG_SCRATCH, value, in(REG_OFFSET));
  asm_store(t->code, BITS_64, place, in(REG_SCRATCH));
}

bool make_range(Translator *t, Send *send, int is_inclusive) {
  if (had_trouble(t, TROUBLE_MEMORY) || !learn_number(t, send->values[1])) return false;
  Reg range = take_free_cell(t, GC_POINTER_FREE, sizeof(Range));
  asm_store(t->code, BITS_64, MEMBER(range, Object, class), pointer(t->core->range));
  initialize_bound(t, MEMBER(range, Range, from), send->values[0]);
  initialize_bound(t, MEMBER(range, Range, to), send->values[1]);
  asm_store(t->code, BITS_32, MEMBER(range, Range, is_inclusive), number(is_inclusive));
  assign_new_object(t, send->result, range, t->core->range);
  return true;
}

static Value new_list(Thread *thread, const Value *values, size_t count) {
  return value_or_failure(list_of(thread, values, count));
}

static Value new_map(Thread *thread) { return value_or_failure(map_new(thread)); }

static Value extend_list(Thread *thread, const Value *registers, const Op_EXTEND_LIST *op) {
  bool is_done =
      list_add_all(thread, as_list(registers[op->list]), &registers[op->first], op->count);
  return is_done ? VALUE_NULL : VALUE_FAILED;
}

void make_list_in_c(Translator *t, const Slot *first, int count, Slot *result) {
  save_frames(t, REGS_KEPT_BY_C);
  call_helper(t, new_list, pass_slot(t, first), number(count));
  assign_scratch_object(t, result, t->core->list);
}

// If there is a cell for the store but none for the list, the first is left as garbage.
static void make_list(Translator *t, const Op_NEW_LIST *op) {
  Slot *first = slot_at(t, op->first), *result = slot_at(t, op->result);
  if (had_trouble(t, TROUBLE_MEMORY)) return make_list_in_c(t, first, op->count, result);
  Source store = pointer(&LIST_EMPTY_STORE);
  if (op->count > 0) {
    int capacity = op->count | 1;
    store = in(take_free_cell(t, GC_SCANNED, (size_t)word_offset(sizeof(ListStore), capacity)));
    asm_store(t->code, BITS_32, MEMBER(store.reg, ListStore, count), number(op->count));
    asm_store(t->code, BITS_32, MEMBER(store.reg, ListStore, capacity), number(capacity));
  }
  Reg list = allocate_in_line(t, t->core->list, sizeof(List));
  asm_store(t->code, BITS_64, MEMBER(list, List, store), store);
  for (int i = 0; i < op->count; i++) {
    initialize(t, at(store.reg, word_offset(offsetof(ListStore, values), i)), first + i);
  }
  assign_new_object(t, result, list, t->core->list);
}

// Declares `op` for the rest of a case, which ends the function.
#define CASE(name, ...)                          \
  case OP_##name: {                              \
    const Op_##name *op = (const Op_##name *)pc; \
    __VA_ARGS__;                                 \
    return true;                                 \
  }
#define R(operand) slot_at(t, op->operand)

bool translate_object_instruction(Translator *t, const uint8_t *pc) {
  switch (opcode_at(pc)) {
    CASE(GET_VARIABLE, load_variable(t, op->variable, R(result)))
    CASE(SET_VARIABLE, store_variable(t, op->variable, R(source)))
    CASE(GET_FIELD, load_field(t, slot_at(t, 0), op->field, R(result)))
    CASE(SET_FIELD, store_field(t, slot_at(t, 0), op->field, R(source)))
    CASE(GET_FIELD_OF, load_field(t, R(instance), op->field, R(result)))
    CASE(SET_FIELD_OF, store_field(t, R(instance), op->field, R(source)))
    CASE(GET_CELL, load_cell(t, use(t, R(source)), seen_in(t, R(source)), R(result)))
    CASE(SET_CELL, store_cell(t, use(t, R(cell)), seen_in(t, R(cell)), R(source)))
    CASE(GET_CAPTURE, load_capture(t, op->capture, R(result)))
    CASE(GET_CAPTURED_CELL,
         load_cell(t, captured_cell(t, op->capture), seen_capture(t, op->capture), R(result)))
    CASE(SET_CAPTURED_CELL,
         store_cell(t, captured_cell(t, op->capture), seen_capture(t, op->capture), R(source)))
    CASE(NEW_CELL, make_cell(t, op))
    CASE(NEW_CLOSURE, make_closure(t, op))
    CASE(NEW_LIST, make_list(t, op))
    CASE(EXTEND_LIST, save_frames(t, REGS_KEPT_BY_C),
         call_helper(t, extend_list, pass_slot(t, slot_at(t, 0)), pointer(op)))
    CASE(NEW_MAP, save_frames(t, REGS_KEPT_BY_C), call_helper(t, new_map, number(0), number(0)),
         assign_scratch_object(t, R(result), t->core->map))
    default: return false;
  }
}
