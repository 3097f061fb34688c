// Why is an object alive? The shortest chain of references from a root to it, by a breadth-first
// search over the precise visitor.

#ifndef NESTBOX_RUNTIME_DEBUGGER_ROOT_PATH_H
#define NESTBOX_RUNTIME_DEBUGGER_ROOT_PATH_H

#include "vm/visitor.h"

// Either one object, or any instance of a class.
typedef struct {
  Value object;
  const Class *class;
  const char *avoided_name;  // If set, no reference of this name may be the last link.
} PathGoal;

// Appends a line for each link, or returns false if there is no path or memory ran out, which sets
// `out->failed`. All other threads must be suspended.
bool root_path_find(Vm *vm, PathGoal goal, Buffer *out);

// Looks through a Cell or a Variable, which a script never sees.
static inline Value root_path_unwrap(Value value) {
  if (has_kind(value, KIND_CELL)) return as_cell(value)->value;
  return has_kind(value, KIND_VARIABLE) ? as_variable(value)->value : value;
}

#endif
