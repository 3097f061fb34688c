// The symbol table numbers method signatures. It only ever grows.

#ifndef NESTBOX_VM_SYMBOLS_H
#define NESTBOX_VM_SYMBOLS_H

#include "base/mutex.h"
#include "vm/object.h"

// The methods that instructions fall back to have fixed symbols.
#define FIXED_SYMBOLS(X)       \
  X(EQUAL, "==(_)")            \
  X(NOT_EQUAL, "!=(_)")        \
  X(NOT, "!")                  \
  X(IS, "is(_)")               \
  X(ADD, "+(_)")               \
  X(SUBTRACT, "-(_)")          \
  X(MULTIPLY, "*(_)")          \
  X(DIVIDE, "/(_)")            \
  X(MODULO, "%(_)")            \
  X(BIT_AND, "&(_)")           \
  X(BIT_OR, "|(_)")            \
  X(BIT_XOR, "^(_)")           \
  X(SHIFT_LEFT, "<<(_)")       \
  X(SHIFT_RIGHT, ">>(_)")      \
  X(LESS, "<(_)")              \
  X(LESS_EQUAL, "<=(_)")       \
  X(GREATER, ">(_)")           \
  X(GREATER_EQUAL, ">=(_)")    \
  X(NEGATE, "-")               \
  X(FLOOR, "floor")            \
  X(ABS, "abs")                \
  X(SQRT, "sqrt")              \
  X(INCLUSIVE_RANGE, "..(_)")  \
  X(EXCLUSIVE_RANGE, "...(_)") \
  X(GET_INDEX, "[_]")          \
  X(SET_INDEX, "[_]=(_)")      \
  X(COUNT, "count")            \
  X(LIST_ADD, "add(_)")        \
  X(JOIN, "join()")            \
  X(TRUNCATE, "truncate")      \
  X(ITERATE, "iterate(_)")     \
  X(ITERATOR_VALUE, "iteratorValue(_)")

enum {
#define DECLARE_SYMBOL(name, signature) SYMBOL_##name,
  FIXED_SYMBOLS(DECLARE_SYMBOL)
#undef DECLARE_SYMBOL
  // Fn's "call()", "call(_)" and so on follow, by number of arguments.
  SYMBOL_CALL,
};

enum { MAX_ARGUMENTS = 16 };

#define NO_SYMBOL UINT32_MAX

typedef struct {
  Mutex lock;
  Map *by_signature;
  List *signatures;  // Read without the lock.
} SymbolTable;

MUST_CHECK bool symbols_init(Thread *thread, SymbolTable *table);

// Returns NO_SYMBOL after raising an error.
Symbol symbol_intern(Thread *thread, const char *signature, size_t length);

String *symbol_signature(const Vm *vm, Symbol symbol);

#endif
