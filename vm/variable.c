#include "vm/variable.h"

#include "vm/vm.h"

// Returns what the history was, which it has changed only if that is `from`.
static VariableHistory change(Variable *variable, uint8_t from, VariableHistory to) {
  __atomic_compare_exchange_n(&variable->history, &from, to, false, __ATOMIC_SEQ_CST,
                              __ATOMIC_SEQ_CST);
  return from;
}

bool variable_expect_stores(Variable *variable) {
  change(variable, VARIABLE_UNSET, VARIABLE_CHANGING);
  VariableHistory history = change(variable, VARIABLE_SET, VARIABLE_CHANGING);
  return history == VARIABLE_SET || history == VARIABLE_CHANGING;
}

void variable_before_store(Thread *thread, Variable *variable, Value value) {
  // `var f` and then `f = Fn.new {...}` is how a function comes to call itself.
  if (value == VALUE_NULL && variable_is_unset(variable)) return;
  if (change(variable, VARIABLE_UNSET, VARIABLE_SET) == VARIABLE_UNSET) return;
  if (variable_expect_stores(variable)) return;
  change(variable, VARIABLE_ASSUMED, VARIABLE_DOOMED);
  thread->fiber->is_between_instructions = true;
  thread->vm->jit.forget_variable(thread);
  thread->fiber->is_between_instructions = false;
  STORE_RELEASE(variable->history, VARIABLE_CHANGING);
}

// A null may be what was there before the first store, which comes just after its history.
bool variable_assume(Variable *variable, Value value) {
  if (value == VALUE_NULL) return false;
  VariableHistory history = change(variable, VARIABLE_SET, VARIABLE_ASSUMED);
  return history == VARIABLE_SET || history == VARIABLE_ASSUMED;
}
