#include "vm/marks.h"

#include <stdlib.h>

#include "vm/class_definition.h"
#include "vm/list.h"
#include "vm/vm.h"

void marks_clear_all(Function *function, Mark mark) {
  for (uint32_t offset = 0; offset < function->code_size;
       offset += instruction_decode(function->code + offset).size) {
    if (marks_at(function->code + offset) & mark) mark_clear(function, offset, mark);
  }
}

void function_visit_nested(Function *function, FunctionVisitor *visit, void *context) {
  visit(context, function);
  for (size_t i = 0; function->constants && i < list_count(function->constants); i++) {
    Value constant = list_at(function->constants, i);
    if (has_kind(constant, KIND_FUNCTION)) {
      function_visit_nested(as_function(constant), visit, context);
    } else if (has_kind(constant, KIND_CLASS_TEMPLATE)) {
      const ClassTemplate *class = (const ClassTemplate *)as_object(constant);
      for (uint32_t method = 0; method < class->method_count; method++) {
        Function *body = class->methods[method].function;
        if (body) function_visit_nested(body, visit, context);
      }
    }
  }
}

// Its code is two instructions of the same size, whichever of the two it is.
void marks_review_method(Method *method) {
  if (!method->frameless_kind) return;
  const uint8_t *code = method->function->code;
  bool is_marked = marks_at(code) || marks_at(code + sizeof(Op_GET_FIELD));
  STORE_RELAXED(method->kind, is_marked ? METHOD_BYTECODE : method->frameless_kind);
}

typedef struct {
  FunctionVisitor *mark;
  void *context;
  ARRAY(Class *) classes;
  bool failed;
} Update;

static void note_object(void *context, Object *object) {
  Update *update = context;
  if (kind_of(object) == KIND_CLASS) {
    update->failed |= !ARRAY_PUSH(&update->classes, (Class *)object);
  } else if (kind_of(object) == KIND_FUNCTION && ((Function *)object)->line_count > 0) {
    update->mark(update->context, (Function *)object);
  }
}

bool marks_update(Vm *vm, FunctionVisitor *mark, void *context) {
  Update update = {.mark = mark, .context = context};
  bool is_whole = heap_walk(vm, note_object, &update);
  for (size_t i = 0; i < update.classes.count; i++) {
    Class *class = update.classes.items[i];
    for (size_t slot = 0; slot < class_slot_count(class); slot++) {
      marks_review_method(&class->methods[slot]);
    }
  }
  free(update.classes.items);
  return is_whole && !update.failed;
}
