#include "vm/class.h"

#include "vm/errors.h"
#include "vm/list.h"
#include "vm/vm.h"

// A small table is kept emptier than a large one can afford to be, so that fewer methods collide.
enum { MOST_EXTRA_SLOTS = 128 };

Class *class_new(Thread *thread, ObjectKind instance_kind, uint32_t method_count) {
  size_t needed = 2 * (size_t)method_count;
  size_t slots = 1;
  while (slots < needed + MIN(needed, MOST_EXTRA_SLOTS)) slots *= 2;
  size_t size = sizeof(Class) + slots * sizeof(Method);
  Class *class = allocate_object(thread, thread->core.class, GC_SCANNED, size);
  if (!class) return NULL;
  class->instance_kind = instance_kind;
  class->method_mask = slots - 1;
  for (size_t i = 0; i < slots; i++) {
    class->methods[i] = (Method){.symbol = NO_SYMBOL, .kind = METHOD_NONE};
  }
  return class;
}

Method *class_claim_slot(Class *class, Symbol symbol) {
  Method *slot = (Method *)class_find_method(class, symbol);
  if (slot->symbol == NO_SYMBOL) class->method_count++;
  CHECK(class->method_count < class_slot_count(class), "a method table has no free slot left");
  slot->symbol = symbol;
  return slot;
}

void class_set_method(Class *class, Symbol symbol, Method method) {
  method.symbol = symbol;
  *class_claim_slot(class, symbol) = method;
  if (symbol == SYMBOL_EQUAL || symbol == SYMBOL_NOT_EQUAL) class->flags &= ~CLASS_PLAIN_EQUALS;
  if (symbol == SYMBOL_NOT) class->flags &= ~CLASS_PLAIN_NOT;
  if (symbol == SYMBOL_IS) class->flags &= ~CLASS_PLAIN_IS;
}

static void copy_methods(Class *class, const Class *superclass, bool those_at_home) {
  for (size_t i = 0; i < class_slot_count(superclass); i++) {
    const Method *method = &superclass->methods[i];
    if (method_kind(method) == METHOD_NONE) continue;
    bool is_at_home = method == class_home_slot(superclass, method->symbol);
    if (is_at_home == those_at_home) *class_claim_slot(class, method->symbol) = *method;
  }
}

void class_inherit(Class *class, Class *superclass) {
  class->superclass = superclass;
  class->field_count = superclass->field_count;
  class->flags = superclass->flags;
  // A method that won its home slot in the superclass should win it here too.
  copy_methods(class, superclass, true);
  copy_methods(class, superclass, false);
}

const String *class_field_name(const Class *class, size_t index) {
  while (index < class->superclass->field_count) class = class->superclass;
  return as_string(list_at(class->field_names, index - class->superclass->field_count));
}

Foreign *foreign_new(Thread *thread, Class *class, size_t size) {
  size_t total = sizeof(Foreign) + MIN(size, SIZE_MAX / 2);
  Foreign *foreign = allocate_object(thread, class, GC_POINTER_FREE, total);
  if (!foreign) return NULL;
  foreign->size = size;
  memset(foreign->payload, 0, size);
  publish();
  if (class->finalize && !gc_finalizers_watch(&thread->vm->finalizers, foreign)) {
    raise_out_of_memory(thread);
    return NULL;
  }
  return foreign;
}
