// Running a class statement.
//
// The statement can run again with another superclass, so the compiler leaves a template, and each
// run binds a copy of every method to the new class.

#ifndef NESTBOX_VM_CLASS_DEFINITION_H
#define NESTBOX_VM_CLASS_DEFINITION_H

#include "vm/class.h"

typedef struct {
  Function *function;  // NULL for a foreign method.
  Symbol symbol;
  Symbol initializer;  // For a constructor, the "init new()" that `super` calls; else NO_SYMBOL.
  bool is_static;
  Naming naming;
} MethodTemplate;

typedef struct {
  Object header;
  String *name;
  Module *module;
  List *field_names;
  List *static_fields;  // Stand-ins for the Variables that each class gets.
  Map *class_attributes;
  Map *method_attributes;
  Naming naming;
  bool is_foreign;
  uint32_t method_count;
  MethodTemplate methods[];
} ClassTemplate;

// Returns the class, or NULL after raising an error. A null superclass is an error, so the compiler
// passes Object where none is written.
Class *class_define(Thread *thread, const ClassTemplate *template, Value superclass);

// Copies a function, and the blocks in it, with the operands that depend on the class filled in.
// Returns NULL after raising an error.
Function *class_bind_code(Thread *thread, const Function *template, Class *class, bool is_static);

// Gives a class that is not yet published one of its template's foreign methods.
MUST_CHECK bool class_bind_foreign(Thread *thread, Class *class, const MethodTemplate *method);

// Gives a class and its metaclass their methods from C.
MUST_CHECK bool class_add_natives(Thread *thread, Class *class, const NativeMethod *methods);

#endif
