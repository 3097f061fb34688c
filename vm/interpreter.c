// The whole state of the loop is three machine registers: the thread, the frame's registers and the
// program counter. Each handler ends by jumping through the thread's table to the next.
//
// Most handlers have the same shape: do the work if the operands are of a sealed built-in class,
// and otherwise SEND the message that the instruction stands for. That includes every error, which
// the built-in class's own method then raises.

#include "vm/interpreter.h"

#include "vm/class_definition.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/frames.h"
#include "vm/list.h"
#include "vm/loops.h"
#include "vm/map.h"
#include "vm/marks.h"
#include "vm/string.h"
#include "vm/variable.h"
#include "vm/vm.h"

// Arithmetic takes the offset off and puts it back in a vector register, whose second lane is
// unused. That saves two slow moves between the integer and the floating-point registers.
typedef double Lanes __attribute__((vector_size(16)));
typedef uint64_t LaneBits __attribute__((vector_size(16)));

ALWAYS_INLINE Lanes lanes_from_value(Value value) {
  return (Lanes)((LaneBits){value} - (LaneBits){NUMBER_OFFSET});
}

ALWAYS_INLINE Value lanes_to_value(Lanes number) {
  return ((LaneBits)number + (LaneBits){NUMBER_OFFSET})[0];
}

typedef enum { IS_UNEQUAL, IS_EQUAL, NEEDS_CALL } Equality;

ALWAYS_INLINE Equality compare(const Thread *thread, Value left, Value right) {
  if (is_number(left)) return as_number(left) == as_number(right);
  if (!is_object(left)) return left == right;
  const Class *class = as_object(left)->class;
  if (class == thread->core.string) {
    return has_class(right, class) && string_equals(as_string(left), as_string(right));
  }
  return LIKELY(class->flags & CLASS_PLAIN_EQUALS) ? left == right : NEEDS_CALL;
}

ALWAYS_INLINE bool overrides(Value value, ClassFlags plain_operator) {
  return is_object(value) && UNLIKELY(!(as_object(value)->class->flags & plain_operator));
}

// Returns the element that a subscript from 0 up names, or NULL if it is anything else.
ALWAYS_INLINE Value *list_element(const List *list, Value subscript) {
  ListStore *store = list_store(list);
  int64_t index;
  bool is_plain = value_to_integer(subscript, &index) && (size_t)index < store_count(store);
  return LIKELY(is_plain) ? &store->values[index] : NULL;
}

// Likewise for a string, if the character there is ASCII and has been made before.
ALWAYS_INLINE const String *known_ascii_character(const Thread *thread, const String *string,
                                                  Value subscript) {
  int64_t index;
  if (!value_to_integer(subscript, &index) || (size_t)index >= string->length) return NULL;
  uint8_t byte = (uint8_t)string->bytes[index];
  return byte < 0x80 ? LOAD_ACQUIRE(thread->vm->byte_strings[byte]) : NULL;
}

ALWAYS_INLINE void capture_variables(Closure *closure, const Value *registers) {
  const Function *function = closure->function;
  for (uint32_t i = 0; i < function->capture_count; i++) {
    const CaptureEntry *capture = &function->captures[i];
    closure->captures[i] = capture->is_register
                               ? registers[capture->index]
                               : as_closure(registers[0])->captures[capture->index];
  }
  publish();
}

ALWAYS_INLINE void save(Fiber *fiber, const uint8_t *pc, Value *registers) {
  fiber->pc = pc;
  fiber->registers = registers;
}

COLD static Value import_variable(Thread *thread, const Module *module, const String *name) {
  const Variable *variable = module_find_variable(thread, module, name->bytes);
  if (variable) return variable->value;
  return raise_error(thread, "Could not find a variable named '%s' in module '%s'.", name->bytes,
                     module->name->bytes);
}

// Declares `op`, the current instruction, for the block that follows.
#define HANDLER(name) \
  handle_##name : for (UNUSED const Op_##name *op = (const Op_##name *)pc;; __builtin_unreachable())

#define R(operand) registers[op->operand]
#define K(operand) op->operand

#define DISPATCH() goto *LOAD_RELAXED(thread->dispatch[marked_opcode_at(pc)])
#define ADVANCE(distance) \
  {                       \
    pc += (distance);     \
    DISPATCH();           \
  }
#define NEXT() ADVANCE(sizeof *op)

// For the start of a function, of a turn of a loop, or of a fiber's turn. See `hot`.
#define ARRIVE(distance)                                        \
  {                                                             \
    pc += (distance);                                           \
    if (UNLIKELY(++*thread_heat_at(thread, pc) == 0)) goto hot; \
    DISPATCH();                                                 \
  }
#define JUMP(distance)                     \
  {                                        \
    if ((distance) <= 0) ARRIVE(distance); \
    ADVANCE(distance);                     \
  }
#define RESULT(value)  \
  {                    \
    R(result) = value; \
    NEXT();            \
  }

// Before anything that can allocate, fail or look at the stack.
#define SAVE_AT(address) save(thread->fiber, address, registers)
#define SAVE() SAVE_AT(pc + sizeof *op)
#define RESTORE() (pc = thread->fiber->pc, registers = thread->fiber->registers)

#define RESULT_OR_FAIL(expression)                    \
  {                                                   \
    SAVE();                                           \
    Value outcome = expression;                       \
    if (UNLIKELY(outcome == VALUE_FAILED)) goto fail; \
    RESULT(outcome);                                  \
  }

// Calls a method on the values given, which may lie in the window themselves.
#define SEND(message, ...)                                               \
  {                                                                      \
    const Value values[] = {__VA_ARGS__};                                \
    callee = &R(window);                                                 \
    for (size_t i = 0; i < COUNT_OF(values); i++) callee[i] = values[i]; \
    symbol = message;                                                    \
    pc += sizeof *op;                                                    \
    goto send;                                                           \
  }

// The next three expect `callee` to be filled in, and `pc` to be the return address.
#define CALL_RESULT(value)                           \
  {                                                  \
    registers[call_site_before(pc)->result] = value; \
    DISPATCH();                                      \
  }

#define ENTER(target)                                                                   \
  {                                                                                     \
    function = target;                                                                  \
    if (UNLIKELY(--thread->depth_left < 0)) goto too_deep;                              \
    if (UNLIKELY(callee + function->frame_size > thread->stack_limit)) goto grow_stack; \
    frame_set_header(callee, function, pc);                                             \
    registers = callee;                                                                 \
    pc = function->code;                                                                \
    ARRIVE(0);                                                                          \
  }

#define INVOKE(class, receiver)                                                  \
  {                                                                              \
    method = class_home_slot(class, symbol);                                     \
    if (LIKELY(method_is_bytecode_for(method, symbol))) ENTER(method->function); \
    if (UNLIKELY(method->symbol != symbol)) goto probe_further;                  \
    if (method_kind(method) != METHOD_GETTER) goto invoke_other;                 \
    CALL_RESULT(as_instance(receiver)->fields[method->field]);                   \
  }

#define CALL_HANDLER(name, copy_arguments)               \
  HANDLER (name) {                                       \
    Value receiver = R(receiver);                        \
    callee = &R(window);                                 \
    copy_arguments;                                      \
    callee[0] = receiver;                                \
    symbol = op->symbol;                                 \
    pc += sizeof *op;                                    \
    INVOKE(class_of(&thread->core, receiver), receiver); \
  }

#define CALL_FN_HANDLER(name, count, copy_arguments)                \
  HANDLER (name) {                                                  \
    Value receiver = R(receiver);                                   \
    callee = &R(window);                                            \
    copy_arguments;                                                 \
    callee[0] = receiver;                                           \
    pc += sizeof *op;                                               \
    if (LIKELY(has_class(receiver, thread->core.closure) &&         \
               as_closure(receiver)->function->arity <= (count))) { \
      ENTER(as_closure(receiver)->function);                        \
    }                                                               \
    symbol = op->symbol;                                            \
    goto send;                                                      \
  }

#define RETURN(value)                          \
  {                                            \
    Value returned = value;                    \
    pc = frame_return_address(registers);      \
    registers -= call_site_before(pc)->window; \
    thread->depth_left++;                      \
    CALL_RESULT(returned);                     \
  }

// `a` and `b` are NaN unless the operands are numbers, so one check of the result is enough.
#define ARITHMETIC(name, LEFT, RIGHT, message, expression)                      \
  HANDLER (name) {                                                              \
    Lanes a = lanes_from_value(LEFT(left)), b = lanes_from_value(RIGHT(right)); \
    Lanes number = expression;                                                  \
    if (LIKELY(!isnan(number[0]))) RESULT(lanes_to_value(number));              \
    __atomic_signal_fence(__ATOMIC_SEQ_CST);                                    \
    left = LEFT(left);                                                          \
    right = RIGHT(right);                                                       \
    symbol = message;                                                           \
    pc += sizeof *op;                                                           \
    goto send_binary;                                                           \
  }

#define BITWISE(name, RIGHT, message, expression)                \
  HANDLER (name) {                                               \
    if (LIKELY(is_number(R(left)) && is_number(RIGHT(right)))) { \
      uint32_t a = number_to_bits(as_number(R(left)));           \
      uint32_t b = number_to_bits(as_number(RIGHT(right)));      \
      RESULT(value_from_number(expression));                     \
    }                                                            \
    SEND(message, R(left), RIGHT(right));                        \
  }

#define UNARY_MATH(name, operation)                                \
  HANDLER (name) {                                                 \
    if (LIKELY(is_number(R(operand))))                             \
      RESULT(value_from_number(operation(as_number(R(operand))))); \
    SEND(SYMBOL_##name, R(operand));                               \
  }

#define ORDER(name, is_in_order)                                                \
  HANDLER (name) {                                                              \
    double a = as_number(R(left)), b = as_number(R(right));                     \
    if (LIKELY(!isunordered(a, b))) RESULT(value_from_bool(is_in_order(a, b))); \
    SEND(SYMBOL_##name, R(left), R(right));                                     \
  }

#define EQUALITY(name, wanted)                                                         \
  HANDLER (name) {                                                                     \
    Equality equality = compare(thread, R(left), R(right));                            \
    if (LIKELY(equality != NEEDS_CALL)) RESULT(value_from_bool(equality == (wanted))); \
    SEND(SYMBOL_##name, R(left), R(right));                                            \
  }

// Takes or skips the jump that follows a test. Two dispatches, so that each is predicted by itself.
#define BRANCH(condition)                                      \
  {                                                            \
    const Op_JUMP_IF *jump = (const Op_JUMP_IF *)(op + 1);     \
    if (condition) JUMP((ptrdiff_t)sizeof *op + jump->target); \
    ADVANCE(sizeof *op + sizeof *jump);                        \
  }

#define TEST_ORDER(name, RIGHT, is_in_order)                    \
  HANDLER (name) {                                              \
    double a = as_number(R(left)), b = as_number(RIGHT(right)); \
    if (LIKELY(!isunordered(a, b))) BRANCH(is_in_order(a, b));  \
    SEND(op->symbol, R(left), RIGHT(right));                    \
  }

#define TEST_EQUALITY(name, RIGHT, wanted)                            \
  HANDLER (name) {                                                    \
    Equality equality = compare(thread, R(left), RIGHT(right));       \
    if (LIKELY(equality != NEEDS_CALL)) BRANCH(equality == (wanted)); \
    SEND(op->symbol, R(left), RIGHT(right));                          \
  }

#define SUBSCRIPT(name, RIGHT)                                   \
  HANDLER (name) {                                               \
    left = R(left);                                              \
    right = RIGHT(right);                                        \
    if (LIKELY(has_class(left, thread->core.list))) {            \
      const Value *element = list_element(as_list(left), right); \
      if (LIKELY(element)) RESULT(LOAD_RELAXED(*element));       \
    }                                                            \
    pc += sizeof *op;                                            \
    goto other_subscript;                                        \
  }

// NOLINTNEXTLINE(readability-function-size): one function, so that its state stays in registers.
InterpreterExit interpret(Thread *thread, Value *result, bool follows_hot_code) {
  static const void *const HANDLERS[] = {
#define OPCODE(name, format, meaning) &&handle_##name,
#include "vm/opcodes.def"
#undef OPCODE
  };

  const uint8_t *pc;
  Value *registers;
  // These pass what a call needs between the handlers and the code that they share.
  Value *callee;
  Value left, right;
  Symbol symbol;
  const Method *method;
  const Function *function;

  RESTORE();
  if (follows_hot_code) {
    if (LOAD_RELAXED(thread->must_leave)) goto leave;
    DISPATCH();
  }
  if (UNLIKELY(!thread->leave_handler)) {
    for (int i = OPCODE_COUNT; i < MARKED_OPCODE_COUNT; i++) thread->dispatch[i] = &&leave;
    __atomic_store_n(&thread->leave_handler, &&leave, __ATOMIC_SEQ_CST);
    goto leave;
  }
  thread->fiber->is_between_instructions = false;
  function = frame_function(registers);
  if (UNLIKELY(function && function->kind == FUNCTION_SCRIPT) && pc == function->code &&
      !LOAD_RELAXED(thread->must_leave) && !marks_at(pc)) {
    ARRIVE(0);
  }
  goto *HANDLERS[opcode_at(pc)];

  // Values and variables

  HANDLER (MOVE) RESULT(R(source));
  HANDLER (CONSTANT) RESULT(op->value);
  HANDLER (GET_VARIABLE) RESULT(LOAD_RELAXED(op->variable->value));
  HANDLER (GET_FIELD) RESULT(LOAD_RELAXED(as_instance(registers[0])->fields[op->field]));
  HANDLER (GET_FIELD_OF) RESULT(LOAD_RELAXED(as_instance(R(instance))->fields[op->field]));
  HANDLER (GET_CELL) RESULT(LOAD_RELAXED(as_cell(R(source))->value));
  HANDLER (GET_CAPTURE) RESULT(as_closure(registers[0])->captures[op->capture]);
  HANDLER (GET_CAPTURED_CELL) {
    RESULT(LOAD_RELAXED(as_cell(as_closure(registers[0])->captures[op->capture])->value));
  }
  HANDLER (SET_VARIABLE) {
    if (UNLIKELY(LOAD_ACQUIRE(op->variable->history) != VARIABLE_CHANGING)) {
      SAVE_AT(pc);
      variable_before_store(thread, op->variable, R(source));
      HEAP_STORE(op->variable->value, R(source));
      ARRIVE(sizeof *op);  // Compiled code leaves definitions to us, and may want what follows.
    }
    HEAP_STORE(op->variable->value, R(source));
    NEXT();
  }
  HANDLER (SET_FIELD) {
    HEAP_STORE(as_instance(registers[0])->fields[op->field], R(source));
    NEXT();
  }
  HANDLER (SET_FIELD_OF) {
    HEAP_STORE(as_instance(R(instance))->fields[op->field], R(source));
    NEXT();
  }
  HANDLER (SET_CELL) {
    HEAP_STORE(as_cell(R(cell))->value, R(source));
    NEXT();
  }
  HANDLER (SET_CAPTURED_CELL) {
    HEAP_STORE(as_cell(as_closure(registers[0])->captures[op->capture])->value, R(source));
    NEXT();
  }

  // New objects

  HANDLER (NEW_CELL) {
    SAVE();
    Cell *cell = allocate_object(thread, thread->core.cell, GC_SCANNED, sizeof *cell);
    if (UNLIKELY(!cell)) goto fail;
    cell->value = R(source);
    RESULT(value_from_object(cell));
  }
  HANDLER (NEW_CLOSURE) {
    SAVE();
    Closure *closure = closure_new(thread, op->function);
    if (UNLIKELY(!closure)) goto fail;
    capture_variables(closure, registers);
    RESULT(value_from_object(closure));
  }
  HANDLER (NEW_LIST) RESULT_OR_FAIL(value_or_failure(list_of(thread, &R(first), op->count)));
  HANDLER (NEW_MAP) RESULT_OR_FAIL(value_or_failure(map_new(thread)));
  HANDLER (EXTEND_LIST) {
    SAVE();
    if (!list_add_all(thread, as_list(R(list)), &R(first), op->count)) goto fail;
    NEXT();
  }
  HANDLER (INTERPOLATE) {
    SAVE();
    Value joined = string_join_plain(thread, &R(first), op->count, NULL);
    if (UNLIKELY(joined == VALUE_FAILED)) goto fail;
    if (LIKELY(joined != VALUE_ABSENT)) RESULT(joined);
    const List *parts = list_of(thread, &R(first), op->count);
    if (!parts) goto fail;
    SEND(SYMBOL_JOIN, value_from_object(parts));
  }

  // Numbers

  ARITHMETIC(ADD, R, R, SYMBOL_ADD, a + b)
  ARITHMETIC(ADD_RK, R, K, SYMBOL_ADD, a + b)
  ARITHMETIC(ADD_KR, K, R, SYMBOL_ADD, a + b)
  ARITHMETIC(SUBTRACT, R, R, SYMBOL_SUBTRACT, a - b)
  ARITHMETIC(SUBTRACT_RK, R, K, SYMBOL_SUBTRACT, a - b)
  ARITHMETIC(SUBTRACT_KR, K, R, SYMBOL_SUBTRACT, a - b)
  ARITHMETIC(MULTIPLY, R, R, SYMBOL_MULTIPLY, (a * b))
  ARITHMETIC(MULTIPLY_RK, R, K, SYMBOL_MULTIPLY, (a * b))
  ARITHMETIC(MULTIPLY_KR, K, R, SYMBOL_MULTIPLY, (a * b))
  ARITHMETIC(DIVIDE, R, R, SYMBOL_DIVIDE, a / b)
  ARITHMETIC(DIVIDE_RK, R, K, SYMBOL_DIVIDE, a / b)
  ARITHMETIC(DIVIDE_KR, K, R, SYMBOL_DIVIDE, a / b)
  ARITHMETIC(MODULO, R, R, SYMBOL_MODULO, ((Lanes){number_modulo(a[0], b[0])}))
  ARITHMETIC(MODULO_RK, R, K, SYMBOL_MODULO, ((Lanes){number_modulo(a[0], b[0])}))
  BITWISE(BIT_AND, R, SYMBOL_BIT_AND, (a & b))
  BITWISE(BIT_AND_RK, K, SYMBOL_BIT_AND, (a & b))
  BITWISE(BIT_OR, R, SYMBOL_BIT_OR, a | b)
  BITWISE(BIT_XOR, R, SYMBOL_BIT_XOR, a ^ b)
  BITWISE(SHIFT_LEFT, R, SYMBOL_SHIFT_LEFT, a << b % 32)
  BITWISE(SHIFT_LEFT_RK, K, SYMBOL_SHIFT_LEFT, a << b % 32)
  BITWISE(SHIFT_RIGHT, R, SYMBOL_SHIFT_RIGHT, a >> b % 32)
  BITWISE(SHIFT_RIGHT_RK, K, SYMBOL_SHIFT_RIGHT, a >> b % 32)
  UNARY_MATH(NEGATE, -)
  UNARY_MATH(FLOOR, number_floor)
  UNARY_MATH(ABS, fabs)
  UNARY_MATH(SQRT, sqrt)

  // Comparisons and jumps

  ORDER(LESS, isless)
  ORDER(LESS_EQUAL, islessequal)
  ORDER(GREATER, isgreater)
  ORDER(GREATER_EQUAL, isgreaterequal)
  EQUALITY(EQUAL, IS_EQUAL)
  EQUALITY(NOT_EQUAL, IS_UNEQUAL)
  TEST_ORDER(TEST_LESS, R, isless)
  TEST_ORDER(TEST_LESS_RK, K, isless)
  TEST_ORDER(TEST_LESS_EQUAL, R, islessequal)
  TEST_ORDER(TEST_LESS_EQUAL_RK, K, islessequal)
  TEST_ORDER(TEST_GREATER, R, isgreater)
  TEST_ORDER(TEST_GREATER_RK, K, isgreater)
  TEST_ORDER(TEST_GREATER_EQUAL, R, isgreaterequal)
  TEST_ORDER(TEST_GREATER_EQUAL_RK, K, isgreaterequal)
  TEST_EQUALITY(TEST_EQUAL, R, IS_EQUAL)
  TEST_EQUALITY(TEST_EQUAL_RK, K, IS_EQUAL)
  TEST_EQUALITY(TEST_NOT_EQUAL, R, IS_UNEQUAL)
  TEST_EQUALITY(TEST_NOT_EQUAL_RK, K, IS_UNEQUAL)

  HANDLER (TEST_NULL) {
    if (R(left) == VALUE_NULL) BRANCH(true);
    if (!overrides(R(left), CLASS_PLAIN_EQUALS)) BRANCH(false);
    SEND(op->symbol, R(left), VALUE_NULL);
  }
  HANDLER (TEST_NOT_NULL) {
    if (R(left) == VALUE_NULL) BRANCH(false);
    if (!overrides(R(left), CLASS_PLAIN_EQUALS)) BRANCH(true);
    SEND(op->symbol, R(left), VALUE_NULL);
  }
  HANDLER (TEST_FALSY) {
    if (!overrides(R(operand), CLASS_PLAIN_NOT)) BRANCH(is_falsy(R(operand)));
    SEND(SYMBOL_NOT, R(operand));
  }
  HANDLER (TEST_TRUTHY) {
    if (!overrides(R(operand), CLASS_PLAIN_NOT)) BRANCH(!is_falsy(R(operand)));
    SEND(SYMBOL_NOT, R(operand));
  }
  HANDLER (NOT) {
    if (!overrides(R(operand), CLASS_PLAIN_NOT)) RESULT(value_from_bool(is_falsy(R(operand))));
    SEND(SYMBOL_NOT, R(operand));
  }
  HANDLER (IS) {
    const Class *class = class_of(&thread->core, R(left));
    if (LIKELY((class->flags & CLASS_PLAIN_IS) && has_kind(R(right), KIND_CLASS))) {
      RESULT(value_from_bool(class_inherits(class, as_class(R(right)))));
    }
    SEND(SYMBOL_IS, R(left), R(right));
  }
  HANDLER (JUMP) JUMP(op->target);
  HANDLER (JUMP_IF) {
    if (!is_falsy(R(condition))) JUMP(op->target);
    NEXT();
  }
  HANDLER (JUMP_UNLESS) {
    if (is_falsy(R(condition))) JUMP(op->target);
    NEXT();
  }

  // Collections

  SUBSCRIPT(GET_INDEX, R)
  SUBSCRIPT(GET_INDEX_RK, K)

  HANDLER (SET_INDEX) {
    if (LIKELY(has_class(R(target), thread->core.list))) {
      Value *element = list_element(as_list(R(target)), R(index));
      if (LIKELY(element)) {
        Value source = R(source);
        HEAP_STORE(*element, source);
        RESULT(source);
      }
    } else if (has_class(R(target), thread->core.map) && is_map_key(R(index))) {
      RESULT_OR_FAIL(map_set(thread, as_map(R(target)), R(index), R(source)) ? R(source)
                                                                             : VALUE_FAILED);
    }
    SEND(SYMBOL_SET_INDEX, R(target), R(index), R(source));
  }
  HANDLER (COUNT) {
    Value operand = R(operand);
    if (LIKELY(has_class(operand, thread->core.list))) {
      RESULT(value_from_number((uint32_t)list_count(as_list(operand))));
    }
    if (has_class(operand, thread->core.string)) {
      RESULT(value_from_number((uint32_t)string_count(as_string(operand))));
    }
    SEND(SYMBOL_COUNT, operand);
  }
  HANDLER (LIST_ADD) {
    if (LIKELY(has_class(R(left), thread->core.list))) {
      RESULT_OR_FAIL(list_add(thread, as_list(R(left)), R(right)) ? R(right) : VALUE_FAILED);
    }
    SEND(SYMBOL_LIST_ADD, R(left), R(right));
  }

  // Loops

  HANDLER (FOR_RANGE_START) {
    bool is_inclusive = op->symbol == SYMBOL_INCLUSIVE_RANGE;
    if (LIKELY(loop_start_counting((Loop *)&R(result), R(from), R(to), is_inclusive))) {
      ADVANCE(op->target);
    }
    SEND(op->symbol, R(from), R(to));
  }
  HANDLER (FOR_START) {
    if (LIKELY(has_class(R(sequence), thread->core.list))) {
      *(Loop *)&R(loop) = (Loop){R(sequence), LOOP_BIAS, VALUE_NULL};
    } else {
      loop_start(thread, (Loop *)&R(loop), R(sequence));
    }
    ADVANCE(op->target);
  }
  HANDLER (FOR_RANGE_NEXT) {
    Loop *loop = (Loop *)&R(loop);
    if (UNLIKELY(!loop_is_counting(loop))) goto handle_FOR_NEXT;
    if (LIKELY(loop_count_on(loop, &R(result)))) ARRIVE(op->body);
    NEXT();
  }
  HANDLER (FOR_NEXT) {
    Loop *loop = (Loop *)&R(loop);
    if (LIKELY(has_class(loop->sequence, thread->core.list))) {
      const ListStore *store = list_store(as_list(loop->sequence));
      if (UNLIKELY(loop_position(loop) >= store_count(store))) NEXT();
      Value element = LOAD_RELAXED(store->values[loop_position(loop)]);
      loop->iterator++;
      R(result) = element;
      ARRIVE(op->body);
    }
    if (loop_is_counting(loop)) goto handle_FOR_RANGE_NEXT;
    if (!loop_is_built_in(loop)) ARRIVE(op->protocol);
    SAVE();
    Value element = loop_step(thread, loop);
    if (element == VALUE_ABSENT) NEXT();
    if (UNLIKELY(element == VALUE_FAILED)) goto fail;
    R(result) = element;
    ARRIVE(op->body);
  }

  // Calls

#define COPY_TWO_ARGUMENTS  \
  Value second = R(second); \
  callee[1] = R(first);     \
  callee[2] = second

  CALL_HANDLER(CALL, (void)0)
  CALL_HANDLER(CALL_1, callee[1] = R(first))
  CALL_HANDLER(CALL_2, COPY_TWO_ARGUMENTS)
  CALL_FN_HANDLER(CALL_FN, op->count, (void)0)
  CALL_FN_HANDLER(CALL_FN_1, 1, callee[1] = R(first))
  CALL_FN_HANDLER(CALL_FN_2, 2, COPY_TWO_ARGUMENTS)

  HANDLER (CALL_SUPER) {
    const Class *superclass = op->superclass;
    callee = &R(window);
    callee[0] = R(receiver);
    symbol = op->symbol;
    method = class_home_slot(superclass, symbol);
    if (LIKELY(method_is_bytecode_for(method, symbol))) {
      pc += sizeof *op;
      ENTER(method->function);
    }
    method = class_find_method(superclass, symbol);
    if (UNLIKELY(method_kind(method) == METHOD_NONE)) {
      RESULT_OR_FAIL(raise_missing_method(thread, superclass, symbol));
    }
    pc += sizeof *op;
    goto invoke_any;
  }
  HANDLER (CALL_NATIVE) {
    SAVE();
    function = frame_function(registers);
    thread->fiber->native_slots = function->arity + 1U;
    Value outcome = function->native.run(thread, registers);
    if (UNLIKELY(outcome == VALUE_FAILED)) goto fail;
    if (UNLIKELY(outcome == VALUE_SWITCHED)) goto switched;
    registers = thread->fiber->registers;  // It may have grown the stack.
    RESULT(outcome);
  }
  HANDLER (RETURN) RETURN(R(source));
  HANDLER (RETURN_CONSTANT) RETURN(op->value);
  HANDLER (END_FIBER) {
    Value returned = R(source);
    fiber_finish(thread, returned);
    if (thread->fiber) goto switched;
    *result = returned;
    return LEFT_FINISHED;
  }

  // Classes and modules

  HANDLER (DEFINE_CLASS) {
    const ClassTemplate *template = (const ClassTemplate *)as_object(op->class_template);
    RESULT_OR_FAIL(value_or_failure(class_define(thread, template, R(superclass))));
  }
  HANDLER (BIND_FOREIGN) {
    const ClassTemplate *template = (const ClassTemplate *)as_object(op->class_template);
    SAVE();
    if (!class_bind_foreign(thread, as_class(R(class)), &template->methods[op->method])) goto fail;
    NEXT();
  }
  HANDLER (IMPORT) {
    SAVE();
    R(module) = VALUE_NULL;  // The thread may wait, and this register is live while it does.
    Function *body;
    const Module *module =
        module_import(thread, frame_function(registers)->module, as_string(op->name), &body);
    if (!module) goto fail;
    R(module) = value_from_object(module);
    if (!body) ADVANCE(op->target);
    callee = &R(window);
    callee[0] = VALUE_NULL;
    pc += sizeof *op;
    ENTER(body);
  }
  HANDLER (END_IMPORT) {
    module_end_loading(thread, as_module(R(source)));
    NEXT();
  }
  HANDLER (IMPORT_VARIABLE) {
    RESULT_OR_FAIL(import_variable(thread, as_module(R(module)), as_string(op->name)));
  }

  // What the handlers share. From here on, `pc` is the return address of a call site.

other_subscript:
  if (has_class(left, thread->core.map) && is_map_key(right)) {
    Value found = map_get(as_map(left), right);
    CALL_RESULT(found == VALUE_ABSENT ? VALUE_NULL : found);
  }
  if (has_class(left, thread->core.string)) {
    const String *character = known_ascii_character(thread, as_string(left), right);
    if (LIKELY(character)) CALL_RESULT(value_from_object(character));
  }
  symbol = SYMBOL_GET_INDEX;

send_binary:
  callee = registers + call_site_before(pc)->window;
  callee[0] = left;
  callee[1] = right;

send:
  INVOKE(class_of(&thread->core, callee[0]), callee[0]);

probe_further:
  method = class_find_method(class_of(&thread->core, callee[0]), symbol);

invoke_any:
  if (method_kind(method) == METHOD_BYTECODE) ENTER(method->function);
  if (method_kind(method) == METHOD_GETTER)
    CALL_RESULT(as_instance(callee[0])->fields[method->field]);

invoke_other:
  if (method_kind(method) == METHOD_PRIMITIVE) {
    SAVE_AT(pc);
    STORE_RELAXED(thread->primitive, method->primitive);
    Value outcome = method->primitive->run(thread, callee);
    STORE_RELAXED(thread->primitive, NULL);
    if (LIKELY(outcome != VALUE_FAILED && outcome != VALUE_SWITCHED)) CALL_RESULT(outcome);
    if (outcome == VALUE_FAILED) goto fail;
    goto switched;
  }
  if (method_kind(method) == METHOD_CONSTRUCTOR) {
    Class *class = as_class(callee[0]);
    Instance *instance = gc_allocate_quickly(&thread->allocator, GC_SCANNED, instance_size(class));
    if (UNLIKELY(!instance)) {
      SAVE_AT(pc);
      if (!(instance = allocate_slowly(thread, class, GC_SCANNED, instance_size(class)))) goto fail;
    }
    instance->header.class = class;
    publish();
    callee[0] = value_from_object(instance);
    ENTER(method->function);
  }
  if (method_kind(method) == METHOD_SETTER) {
    HEAP_STORE(as_instance(callee[0])->fields[method->field], callee[1]);
    CALL_RESULT(callee[1]);
  }
  if (method_kind(method) == METHOD_CALL_CLOSURE) {
    if (as_closure(callee[0])->function->arity <= method->argument_count) {
      ENTER(as_closure(callee[0])->function);
    }
    SAVE_AT(pc);
    raise_error(thread, "Function expects more arguments.");
    goto fail;
  }
  if (method->frameless_kind) {  // A getter or a setter that has, or had, a mark.
    marks_review_method((Method *)method);
    ENTER(method->function);
  }
  SAVE_AT(pc);
  raise_missing_method(thread, class_of(&thread->core, callee[0]), symbol);
  goto fail;

grow_stack:
  thread->depth_left++;
  SAVE_AT(pc);
  if (!fiber_reserve(thread, call_site_before(pc)->window + function->frame_size)) goto fail;
  registers = thread->fiber->registers;
  callee = registers + call_site_before(pc)->window;
  ENTER(function);

too_deep:
  thread->depth_left++;
  SAVE_AT(pc);
  raise_stack_overflow(thread);

fail:
  return LEFT_FOR_ERROR;

switched:
  if (!thread->fiber) return LEFT_SUSPENDED;
  RESTORE();
  ARRIVE(0);

  // If there is a compiler to machine code, it may take over from here.
hot:
  if (!thread->vm->jit.run_hot_code) DISPATCH();
  SAVE_AT(pc);
  return LEFT_FOR_HOT_CODE;

  // Every entry of the thread's table points here while a request is waiting, and all the time if a
  // tool is watching each instruction. Those for marked instructions always do.
leave:
  SAVE_AT(pc);
  thread->fiber->is_between_instructions = true;
  if (!events_are_wanted(&thread->list->listeners, EVENT_INSTRUCTION)) {
    thread->stays_watched = false;
    __atomic_store_n(&thread->must_leave, false, __ATOMIC_SEQ_CST);
    for (int i = 0; i < OPCODE_COUNT; i++) STORE_RELAXED(thread->dispatch[i], HANDLERS[i]);
  }
  return LEFT_FOR_REQUEST;
}
