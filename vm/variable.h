// What has been stored in a Variable so far. Most, such as those of classes, keep their first
// value, and a compiler to machine code may then take that for a constant.
//
//   UNSET --store--> SET --store--> CHANGING
//                     |                ^
//                   assume             | once no thread is running such code
//                     v                |
//                  ASSUMED --store--> DOOMED
//
// Only a store to a variable that is CHANGING may skip variable_before_store.

#ifndef NESTBOX_VM_VARIABLE_H
#define NESTBOX_VM_VARIABLE_H

#include "vm/object.h"

typedef enum {
  VARIABLE_UNSET,
  VARIABLE_SET,
  VARIABLE_ASSUMED,
  VARIABLE_DOOMED,
  VARIABLE_CHANGING
} VariableHistory;

static inline bool variable_is_unset(const Variable *variable) {
  return LOAD_RELAXED(variable->history) == VARIABLE_UNSET;
}

// The thread must be between two instructions, since it may wait for the others.
void variable_before_store(Thread *thread, Variable *variable, Value value);

// Tells whether `value`, which was just read from it, may be taken for a constant.
bool variable_assume(Variable *variable, Value value);

// For code that will store to it: makes it CHANGING, unless it is too late for that.
bool variable_expect_stores(Variable *variable);

#endif
