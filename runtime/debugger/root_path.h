// Why is an object alive? The shortest chain of references from a root to it, by a breadth-first
// search over the precise visitor.

#ifndef NESTBOX_RUNTIME_DEBUGGER_ROOT_PATH_H
#define NESTBOX_RUNTIME_DEBUGGER_ROOT_PATH_H

#include "vm/visitor.h"

// Appends the shortest path, and then the shortest that does not end in `name`, or for a class the
// path to its nearest instance. All other threads must be suspended.
void root_path_explain(Vm *vm, Value value, const char *name, Buffer *out);

// Looks through a Cell or a Variable, which a script never sees.
static inline Value root_path_unwrap(Value value) {
  if (has_kind(value, KIND_CELL)) return as_cell(value)->value;
  return has_kind(value, KIND_VARIABLE) ? as_variable(value)->value : value;
}

#endif
