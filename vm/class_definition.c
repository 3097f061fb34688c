#include "vm/class_definition.h"

#include "base/text.h"
#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/marks.h"
#include "vm/string.h"
#include "vm/vm.h"

static Class *holder_of(Class *class, bool is_static) {
  return is_static ? class->header.class : class;
}

Function *class_bind_code(Thread *thread, const Function *template, Class *class, bool is_static) {
  Function *function = function_copy(thread, template);
  if (!function) return NULL;
  function->owner = class;

  Instruction instruction;
  for (uint8_t *pc = function->code; pc < function->code + function->code_size;
       pc += instruction.size) {
    instruction = instruction_decode(pc);
    for (int i = 0; i < instruction.operand_count; i++) {
      const Operand *operand = &instruction.operands[i];
      Value bound = (Value)operand->value;
      if (operand->kind == OPERAND_FIELD) {
        bound += class->superclass->field_count;
      } else if (operand->kind == OPERAND_SUPER) {
        bound = value_from_object(holder_of(class, is_static)->superclass);
      } else if (operand->kind == OPERAND_VARIABLE && as_variable(bound)->static_index >= 0) {
        bound = list_at(class->static_fields, (size_t)as_variable(bound)->static_index);
      } else if (operand->kind == OPERAND_FUNCTION) {
        if (function->constants == template->constants) {
          function->constants =
              list_of(thread, &(Value){value_from_object(template->constants)}, 1);
        }
        bound = value_from_object(class_bind_code(thread, as_function(bound), class, is_static));
        if (!bound || !function->constants || !list_add(thread, function->constants, bound)) {
          return NULL;
        }
      } else {
        continue;
      }
      instruction_patch(pc, operand, (int64_t)bound);
    }
  }
  return function;
}

// Recognises `name { _field }` and `name=(value) { _field = value }` by their code. They then run
// with no frame, which saves the call and the return.
static Method choose_method_kind(const Vm *vm, Function *function) {
  Method method = {.kind = METHOD_BYTECODE, .function = function};
  const Op_GET_FIELD *get = (const Op_GET_FIELD *)function->code;
  const Op_SET_FIELD *set = (const Op_SET_FIELD *)function->code;
  const Op_RETURN *finish = (const Op_RETURN *)(get + 1);
  if (vm->options.frames_every_call || function->code_size < sizeof *get + sizeof *finish ||
      opcode_at((const uint8_t *)finish) != OP_RETURN) {
    return method;
  }
  if (opcode_at(function->code) == OP_GET_FIELD && finish->source == get->result) {
    method.frameless_kind = METHOD_GETTER;
    method.field = (uint8_t)get->field;
  } else if (opcode_at(function->code) == OP_SET_FIELD && set->source == 1 && finish->source == 1) {
    method.frameless_kind = METHOD_SETTER;
    method.field = (uint8_t)set->field;
  }
  marks_review_method(&method);
  return method;
}

static bool add_method(Thread *thread, Class *class, const MethodTemplate *template) {
  Function *function = class_bind_code(thread, template->function, class, template->is_static);
  if (!function) return false;
  Method bytecode = {.kind = METHOD_BYTECODE, .function = function};
  if (template->initializer == NO_SYMBOL) {
    class_set_method(holder_of(class, template->is_static), template->symbol,
                     choose_method_kind(thread->vm, function));
  } else if (class->instance_kind == KIND_FOREIGN) {
    function->native = class->allocator;  // Its first instruction calls this.
    class_set_method(class->header.class, template->symbol, bytecode);
  } else {
    class_set_method(class, template->initializer, bytecode);
    class_set_method(class->header.class, template->symbol,
                     (Method){.kind = METHOD_CONSTRUCTOR, .function = function});
  }
  return true;
}

static bool add_framed_native(Thread *thread, Class *class, bool is_static, Symbol symbol,
                              NativeBinding binding, Naming naming) {
  Function *function =
      function_new_native(thread, class, symbol_signature(thread->vm, symbol), binding);
  if (!function) return false;
  function->naming = naming;
  class_set_method(holder_of(class, is_static), symbol,
                   (Method){.kind = METHOD_BYTECODE, .function = function});
  return true;
}

static bool claim_name(Thread *thread, const Class *class, Symbol symbol, Naming *naming) {
  Vm *vm = thread->vm;
  if (!class->module || class->module == vm->core_module) return true;
  const char *signature = symbol_signature(vm, symbol)->bytes;
  SCOPED_LOCK(&vm->compiler_lock);
  if (naming_claim_method(vm, class->module, class->name, signature, naming)) return true;
  raise_out_of_memory(thread);
  return false;
}

bool class_add_natives(Thread *thread, Class *class, const NativeMethod *methods) {
  for (const NativeMethod *method = methods; method && method->signature; method++) {
    bool is_static = text_starts_with(method->signature, "static ");
    const char *signature = method->signature + (is_static ? strlen("static ") : 0);
    Symbol symbol = symbol_intern(thread, signature, strlen(signature));
    Naming naming = {0};
    if (symbol == NO_SYMBOL || !claim_name(thread, class, symbol, &naming)) return false;
    if (!method->needs_frame) {
      class_set_method(holder_of(class, is_static), symbol,
                       (Method){.kind = METHOD_PRIMITIVE, .primitive = method});
    } else if (!add_framed_native(thread, class, is_static, symbol,
                                  (NativeBinding){.run = method->run}, naming)) {
      return false;
    }
  }
  return true;
}

bool class_bind_foreign(Thread *thread, Class *class, const MethodTemplate *method) {
  const VmHooks *hooks = &thread->vm->options.hooks;
  const char *signature = symbol_signature(thread->vm, method->symbol)->bytes;
  NativeBinding binding = {0};
  SCOPED_KEEP(thread, class);
  if (hooks->bind_foreign_method) {
    hooks->bind_foreign_method(thread, class, method->is_static, signature, &binding);
  }
  if (binding.run) {
    return add_framed_native(thread, class, method->is_static, method->symbol, binding,
                             method->naming);
  }
  raise_error(thread, "Could not find foreign method '%s' for class %s in module '%s'.", signature,
              holder_of(class, method->is_static)->name->bytes, class->module->name->bytes);
  return false;
}

static bool can_inherit(Thread *thread, const ClassTemplate *template, Value value) {
  const char *name = template->name->bytes;
  const Class *superclass = as_class(value);
  if (!has_kind(value, KIND_CLASS)) {
    raise_error(thread, "Class '%s' cannot inherit from a non-class object.", name);
  } else if (superclass->instance_kind != KIND_INSTANCE) {
    raise_error(thread, "Class '%s' cannot inherit from %s class '%s'.", name,
                superclass->instance_kind == KIND_FOREIGN ? "foreign" : "built-in",
                superclass->name->bytes);
  } else if (template->is_foreign && superclass->field_count > 0) {
    raise_error(thread, "Foreign class '%s' may not inherit from a class with fields.", name);
  } else if (superclass->field_count + list_count(template->field_names) > MAX_FIELDS) {
    raise_error(thread, "Class '%s' may not have more than %d fields, including inherited ones.",
                name, MAX_FIELDS);
  } else {
    return true;
  }
  return false;
}

// Counts the methods that the statement and its natives give a class, and its metaclass.
static void count_methods(const ClassTemplate *template, const NativeClass *natives,
                          uint32_t counts[2]) {
  for (uint32_t i = 0; i < template->method_count; i++) {
    const MethodTemplate *method = &template->methods[i];
    bool is_constructor = method->initializer != NO_SYMBOL;
    counts[method->is_static || is_constructor]++;
    counts[0] += is_constructor;
  }
  for (const NativeMethod *method = natives->methods; method && method->signature; method++) {
    counts[text_starts_with(method->signature, "static ")]++;
  }
}

// A class's own methods are likelier to be called than Object's, so they choose their slots first.
static void claim_slots(const ClassTemplate *template, Class *class, Class *metaclass) {
  for (uint32_t i = 0; i < template->method_count; i++) {
    const MethodTemplate *method = &template->methods[i];
    bool is_static = method->is_static || method->initializer != NO_SYMBOL;
    class_claim_slot(is_static ? metaclass : class, method->symbol);
  }
}

static Class *new_class_pair(Thread *thread, const ClassTemplate *template,
                             const NativeClass *natives, Class *superclass) {
  uint32_t counts[2] = {superclass->method_count, thread->core.class->method_count};
  count_methods(template, natives, counts);

  Class *metaclass = class_new(thread, KIND_CLASS, counts[1]);
  Class *class = core_find_blank_class(thread, template);
  if (!class) {
    class = class_new(thread, template->is_foreign ? KIND_FOREIGN : KIND_INSTANCE, counts[0]);
  }
  const String *suffix = string_from_text(thread, " metaclass");
  if (!metaclass || !class || !suffix) return NULL;

  claim_slots(template, class, metaclass);
  class_inherit(metaclass, thread->core.class);
  class_inherit(class, superclass);
  class->header.class = metaclass;
  class->module = metaclass->module = template->module;
  class->name = template->name;
  class->naming = template->naming;
  class->field_names = template->field_names;
  class->field_count += list_count(template->field_names);
  metaclass->name = string_concatenate(thread, class->name, suffix);
  return metaclass->name ? class : NULL;
}

static bool add_static_fields(Thread *thread, Class *class, const List *stand_ins) {
  class->static_fields = list_new(thread, 0);
  for (size_t i = 0; class->static_fields && i < list_count(stand_ins); i++) {
    Variable *field = variable_new(thread, as_variable(list_at(stand_ins, i))->name, (int32_t)i);
    if (!field || !list_add(thread, class->static_fields, value_from_object(field))) return false;
  }
  return class->static_fields != NULL;
}

static bool add_attributes(Thread *thread, Class *class, const ClassTemplate *template) {
  if (!template->class_attributes && !template->method_attributes) return true;
  Instance *attributes = instance_new(thread, thread->core.class_attributes);
  if (!attributes) return false;
  attributes->fields[0] = value_from_object(template->class_attributes);
  attributes->fields[1] = value_from_object(template->method_attributes);
  class->attributes = value_from_object(attributes);
  return true;
}

NATIVE(allocate_nothing) {
  return raise_error(thread, "Foreign class '%s' has no allocator.",
                     as_class(args[0])->name->bytes);
}

static bool prepare_foreign_class(Thread *thread, Class *class, const NativeClass *natives) {
  Vm *vm = thread->vm;
  class->allocator.run = natives->allocate ? natives->allocate : allocate_nothing;
  class->finalize = natives->finalize;
  if (!natives->name && vm->options.hooks.bind_foreign_class) {
    SCOPED_KEEP(thread, class);
    vm->options.hooks.bind_foreign_class(thread, class);
  }
  SCOPED_LOCK(&vm->compiler_lock);
  return list_add(thread, vm->foreign_classes, value_from_object(class));
}

static const NativeClass *find_natives(const ClassTemplate *template) {
  static const NativeClass NONE;
  const BuiltinModule *builtin = template->module->builtin;
  const NativeClass *natives = builtin && builtin->classes ? builtin->classes : &NONE;
  while (natives->name && strcmp(natives->name, template->name->bytes) != 0) natives++;
  return natives;
}

Class *class_define(Thread *thread, const ClassTemplate *template, Value superclass) {
  if (!can_inherit(thread, template, superclass)) return NULL;
  const NativeClass *natives = find_natives(template);
  Class *class = new_class_pair(thread, template, natives, as_class(superclass));
  if (!class || !add_static_fields(thread, class, template->static_fields) ||
      !add_attributes(thread, class, template) ||
      (template->is_foreign && !prepare_foreign_class(thread, class, natives)) ||
      !class_add_natives(thread, class, natives->methods)) {
    return NULL;
  }
  for (uint32_t i = 0; i < template->method_count; i++) {
    const MethodTemplate *method = &template->methods[i];
    if (method->function && !add_method(thread, class, method)) return NULL;
  }
  publish();
  return class;
}
