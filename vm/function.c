#include "vm/function.h"

#include "vm/errors.h"
#include "vm/frames.h"
#include "vm/string.h"
#include "vm/vm.h"

Function *function_new(Thread *thread, FunctionKind kind, size_t code_size) {
  Function *function =
      allocate_object(thread, thread->core.function, GC_SCANNED, sizeof *function + code_size);
  if (!function) return NULL;
  function->id = __atomic_add_fetch(&thread->vm->last_function_id, 1, __ATOMIC_RELAXED);
  function->kind = kind;
  function->code_size = (uint32_t)code_size;
  return function;
}

Function *function_copy(Thread *thread, const Function *original) {
  size_t size = offsetof(Function, code) + original->code_size;
  Function *copy = allocate_object(thread, thread->core.function, GC_SCANNED, size);
  if (copy && original->is_known_hot) *thread_heat_at(thread, copy->code) = HEAT_HOT;
  return copy ? memcpy(copy, original, size) : NULL;
}

int signature_arity(const char *signature) {
  int arity = 0;
  for (const char *next = strpbrk(signature, "(["); next && *next; next++) arity += *next == '_';
  return arity;
}

static Function *function_of_code(Thread *thread, FunctionKind kind, String *signature,
                                  const void *code, size_t code_size) {
  Function *function = function_new(thread, kind, code_size);
  if (!function) return NULL;
  function->name = signature;
  function->arity = (uint8_t)signature_arity(signature->bytes);
  memcpy(function->code, code, code_size);
  return function;
}

Function *function_new_native(Thread *thread, Class *owner, String *signature,
                              NativeBinding native) {
  static const struct {
    Op_CALL_NATIVE call;
    Op_RETURN finish;
  } CODE = {{.opcode = OP_CALL_NATIVE}, {.opcode = OP_RETURN}};
  Function *function = function_of_code(thread, FUNCTION_NATIVE, signature, &CODE, sizeof CODE);
  if (!function) return NULL;
  function->module = owner->module;
  function->owner = owner;
  function->class_name = owner->name;
  function->native = native;
  function->frame_size = function->arity + 1U;
  return function;
}

Function *function_new_call_stub(Thread *thread, const char *signature) {
  int arity = signature_arity(signature);
  if (arity > MAX_ARGUMENTS) {
    raise_error(thread, "The signature '%s' has more than %d arguments.", signature, MAX_ARGUMENTS);
    return NULL;
  }
  Symbol symbol = symbol_intern(thread, signature, strlen(signature));
  if (symbol == NO_SYMBOL) return NULL;

  // The window lies above the arguments, since the callee's header needs the room just below it.
  Register window = (Register)(arity + 1 + FRAME_HEADER_SIZE);
  struct {
    Op_MOVE moves[MAX_ARGUMENTS];
    Op_CALL call;
    Op_RETURN finish;
  } code = {.call = {OP_CALL, 0, symbol, (uint16_t)arity, 0, window}, .finish = {OP_RETURN, 0}};
  Op_MOVE *moves = code.moves + MAX_ARGUMENTS - arity;
  for (int i = 1; i <= arity; i++) {
    moves[i - 1] = (Op_MOVE){OP_MOVE, (Register)i, (Register)(window + i)};
  }
  Function *stub =
      function_of_code(thread, FUNCTION_CALL_STUB, symbol_signature(thread->vm, symbol), moves,
                       (size_t)((char *)(&code + 1) - (char *)moves));
  if (stub) stub->frame_size = window + (uint32_t)arity + 1;
  return stub;
}

uint32_t function_line_at(const Function *function, uint32_t offset) {
  if (function->line_count == 0) return 0;
  size_t low = 0;
  size_t high = function->line_count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(function->lines[middle].offset <= offset ? &low : &high) = middle;
  }
  return function->lines[low].line;
}
