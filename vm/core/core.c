#include "vm/core/core.h"

#include "base/embed.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/run.h"
#include "vm/string.h"
#include "vm/variable.h"
#include "vm/vm.h"

EMBED_FILE(core_source, "vm/core/core.wren");

static const NativeClass CORE_NATIVES[] = {
    {.name = "Bool", .methods = BOOL_METHODS},
    {.name = "Fiber", .methods = FIBER_METHODS},
    {.name = "Fn", .methods = FN_METHODS},
    {.name = "Null", .methods = NULL_METHODS},
    {.name = "Num", .methods = NUM_METHODS},
    {.name = "List", .methods = LIST_METHODS},
    {.name = "String", .methods = STRING_METHODS},
    {.name = "StringByteSequence", .methods = STRING_BYTES_METHODS},
    {.name = "StringCodePointSequence", .methods = STRING_CODE_POINTS_METHODS},
    {.name = "Map", .methods = MAP_METHODS},
    {.name = "MapKeySequence", .methods = MAP_KEYS_METHODS},
    {.name = "MapValueSequence", .methods = MAP_VALUES_METHODS},
    {.name = "Range", .methods = RANGE_METHODS},
    {.name = "System", .methods = SYSTEM_METHODS},
    {0},
};

static const struct {
  const char *class_name;
  NativeStep *step;
} CORE_STEPS[] = {
    {"String", core_step_string},
    {"StringByteSequence", core_step_bytes},
    {"StringCodePointSequence", core_step_code_points},
    {"Map", core_step_map},
    {"MapKeySequence", core_step_keys},
    {"MapValueSequence", core_step_values},
};

static const BuiltinModule CORE_MODULE = {"core", core_source, .classes = CORE_NATIVES};

// A blank class is made before its methods can be counted, so it gets room for this many.
enum { ROOT_METHODS = 16, CORE_METHODS = 64 };

static const struct {
  const char *name;
  size_t member;
  ObjectKind kind;
  uint32_t method_count;
} BLANK_CLASSES[] = {
    {"Class", offsetof(CoreClasses, class), KIND_CLASS, ROOT_METHODS},
    {"Object", offsetof(CoreClasses, object), KIND_INSTANCE, ROOT_METHODS},
    {"Null", offsetof(CoreClasses, null), KIND_IMMEDIATE, CORE_METHODS},
    {"Bool", offsetof(CoreClasses, boolean), KIND_IMMEDIATE, CORE_METHODS},
    {"Num", offsetof(CoreClasses, number), KIND_IMMEDIATE, CORE_METHODS},
    {"String", offsetof(CoreClasses, string), KIND_STRING, CORE_METHODS},
    {"List", offsetof(CoreClasses, list), KIND_LIST, CORE_METHODS},
    {"Map", offsetof(CoreClasses, map), KIND_MAP, CORE_METHODS},
    {"MapEntry", offsetof(CoreClasses, map_entry), KIND_INSTANCE, CORE_METHODS},
    {"Range", offsetof(CoreClasses, range), KIND_RANGE, CORE_METHODS},
    {"Fn", offsetof(CoreClasses, closure), KIND_CLOSURE, CORE_METHODS},
    {"Fiber", offsetof(CoreClasses, fiber), KIND_FIBER, CORE_METHODS},
    {"ClassAttributes", offsetof(CoreClasses, class_attributes), KIND_INSTANCE, CORE_METHODS},
    {"Cell", offsetof(CoreClasses, cell), KIND_CELL, 0},
    {"Variable", offsetof(CoreClasses, variable), KIND_VARIABLE, 0},
    {"Code", offsetof(CoreClasses, function), KIND_FUNCTION, 0},
    {"Module", offsetof(CoreClasses, module), KIND_MODULE, 0},
    {"ClassTemplate", offsetof(CoreClasses, class_template), KIND_CLASS_TEMPLATE, 0},
};

static Class **blank_class(Thread *thread, size_t index) {
  return (Class **)((char *)&thread->core + BLANK_CLASSES[index].member);
}

Class *core_find_blank_class(Thread *thread, const ClassTemplate *template) {
  for (size_t i = 0; template->module->builtin == &CORE_MODULE && i < COUNT_OF(BLANK_CLASSES);
       i++) {
    if (strcmp(BLANK_CLASSES[i].name, template->name->bytes) == 0) return *blank_class(thread, i);
  }
  return NULL;
}

static bool make_blank_classes(Thread *thread) {
  for (size_t i = 0; i < COUNT_OF(BLANK_CLASSES); i++) {
    *blank_class(thread, i) =
        class_new(thread, BLANK_CLASSES[i].kind, BLANK_CLASSES[i].method_count);
    if (!*blank_class(thread, i)) return false;
  }
  thread->core.class->header.class = thread->core.class;
  for (size_t i = 0; i < COUNT_OF(BLANK_CLASSES); i++) {
    if (!((*blank_class(thread, i))->name = string_from_text(thread, BLANK_CLASSES[i].name))) {
      return false;
    }
  }
  thread->vm->core = thread->core;
  return true;
}

static bool add_core_variable(Thread *thread, Class *class) {
  Module *core = thread->vm->core_module;
  Variable *variable = variable_new(thread, class->name, -1);
  if (!variable) return false;
  variable->value = value_from_object(class);
  variable->history = VARIABLE_SET;
  class->module = core;
  return map_set(thread, core->variables, value_from_object(class->name),
                 value_from_object(variable));
}

// Object has no superclass, Class is its own class, and Object's metaclass inherits from Class: a
// knot that no class statement could tie.
static bool define_root_classes(Thread *thread) {
  Class *object = thread->core.object;
  Class *class = thread->core.class;
  Class *metaclass = class_new(thread, KIND_CLASS, ROOT_METHODS);
  if (!metaclass || !(metaclass->name = string_from_text(thread, "Object metaclass")) ||
      !class_add_natives(thread, object, OBJECT_METHODS)) {
    return false;
  }
  object->flags = CLASS_PLAIN_EQUALS | CLASS_PLAIN_NOT | CLASS_PLAIN_IS;
  class_inherit(class, object);
  if (!class_add_natives(thread, class, CLASS_METHODS)) return false;
  class_inherit(metaclass, class);
  object->header.class = metaclass;
  return class_add_natives(thread, object, OBJECT_STATIC_METHODS) &&
         add_core_variable(thread, object) && add_core_variable(thread, class) &&
         add_core_variable(thread, metaclass);
}

static bool make_tables(Thread *thread) {
  Vm *vm = thread->vm;
  vm->out_of_memory = string_from_text(thread, "Out of memory.");
  vm->modules = map_new(thread);
  vm->faulty_sources = map_new(thread);
  vm->foreign_classes = list_new(thread, 0);
  String *name = string_from_text(thread, CORE_MODULE.name);
  vm->core_module = name ? module_new(thread, name) : NULL;
  return vm->out_of_memory && vm->modules && vm->faulty_sources && vm->foreign_classes &&
         vm->core_module && symbols_init(thread, &vm->symbols);
}

bool core_bootstrap(Thread *thread) {
  if (!make_blank_classes(thread) || !make_tables(thread) || !define_root_classes(thread)) {
    return false;
  }
  Module *core = thread->vm->core_module;
  core->builtin = &CORE_MODULE;
  String *source = string_from_text(thread, core_source);
  Function *body = source ? compile(thread, core, source, COMPILE_STATEMENTS) : NULL;
  if (!body ||
      run_function(thread, body, &(Value){VALUE_NULL}, RUN_KEEP_ERRORS).status != RUN_FINISHED) {
    return false;
  }
  for (int count = 0; count <= MAX_ARGUMENTS; count++) {
    class_set_method(thread->core.closure, SYMBOL_CALL + count,
                     (Method){.kind = METHOD_CALL_CLOSURE, .argument_count = (uint8_t)count});
  }
  for (size_t i = 0; i < COUNT_OF(CORE_STEPS); i++) {
    const Variable *variable = module_find_variable(thread, core, CORE_STEPS[i].class_name);
    as_class(variable->value)->step = CORE_STEPS[i].step;
  }
  return true;
}
