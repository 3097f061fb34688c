// Fiber's primitives. The switching itself is in vm/fiber.c.

#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/frames.h"

NATIVE(new_fiber) {
  if (!expect_function(thread, args[1], "Argument")) return VALUE_FAILED;
  Function *function = as_closure(args[1])->function;
  if (function->arity > 1) {
    return raise_error(thread, "Function cannot take more than one parameter.");
  }
  Fiber *fiber = fiber_new(thread, function);
  if (!fiber) return VALUE_FAILED;
  fiber->registers[0] = args[1];
  publish();
  return value_from_object(fiber);
}

NATIVE(current) {
  thread->fiber->is_exposed = true;
  publish();  // Until now, a run's first fiber was this thread's alone.
  return value_from_object(thread->fiber);
}

NATIVE(abort_with) { return args[1] == VALUE_NULL ? VALUE_NULL : raise_value(thread, args[1]); }
NATIVE(suspend) { return fiber_suspend(thread); }
NATIVE(yield) { return fiber_yield(thread, VALUE_NULL); }
NATIVE(yield_value) { return fiber_yield(thread, args[1]); }
NATIVE(call) { return fiber_call(thread, as_fiber(args[0]), VALUE_NULL, false); }
NATIVE(call_with) { return fiber_call(thread, as_fiber(args[0]), args[1], false); }
NATIVE(try_call) { return fiber_call(thread, as_fiber(args[0]), VALUE_NULL, true); }
NATIVE(try_call_with) { return fiber_call(thread, as_fiber(args[0]), args[1], true); }
NATIVE(transfer) { return fiber_transfer(thread, as_fiber(args[0]), VALUE_NULL); }
NATIVE(transfer_with) { return fiber_transfer(thread, as_fiber(args[0]), args[1]); }

NATIVE(transfer_error) {
  Value error = args[1];
  Fiber *fiber = as_fiber(args[0]);
  if (fiber_transfer(thread, fiber, VALUE_NULL) == VALUE_FAILED) return VALUE_FAILED;
  if (error == VALUE_NULL) return VALUE_SWITCHED;
  // A fiber that had not started fails before its first instruction.
  fiber->is_between_instructions = fiber->pc == frame_function(fiber->registers)->code;
  return raise_value(thread, error);
}

NATIVE(error_of) { return LOAD_RELAXED(as_fiber(args[0])->error); }
NATIVE(is_done) { return value_from_bool(LOAD_ACQUIRE(as_fiber(args[0])->state) >= FIBER_DONE); }

const NativeMethod FIBER_METHODS[] = {
    PRIMITIVE("static new(_)", new_fiber),
    PRIMITIVE("static abort(_)", abort_with),
    PRIMITIVE("static current", current),
    PRIMITIVE("static suspend()", suspend),
    PRIMITIVE("static yield()", yield),
    PRIMITIVE("static yield(_)", yield_value),
    PRIMITIVE("call()", call),
    PRIMITIVE("call(_)", call_with),
    PRIMITIVE("try()", try_call),
    PRIMITIVE("try(_)", try_call_with),
    PRIMITIVE("transfer()", transfer),
    PRIMITIVE("transfer(_)", transfer_with),
    PRIMITIVE("transferError(_)", transfer_error),
    PRIMITIVE("error", error_of),
    PRIMITIVE("isDone", is_done),
    END_OF_METHODS,
};
