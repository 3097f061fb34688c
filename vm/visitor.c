#include "vm/visitor.h"

#include "vm/class_definition.h"
#include "vm/heap_walk.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/vm.h"

typedef struct {
  ReferenceVisitor *visit;
  void *context;
  bool is_script_view;
  const Frame *frame;
} Visit;

static void edge(const Visit *visit, Value target, EdgeKind kind, const String *name,
                 size_t index) {
  visit->visit(visit->context, target,
               (Edge){.kind = kind, .index = index, .name = name ? name->bytes : NULL});
}

static void internal(const Visit *visit, const void *target, const char *name) {
  visit->visit(visit->context, value_from_object(target),
               (Edge){.kind = EDGE_INTERNAL, .name = name});
}

static void internal_value(const Visit *visit, Value target, const char *name) {
  internal(visit, as_object(target), name);
}

// A reference to what the VM keeps for itself.
static void bookkeeping(const Visit *visit, const void *target, const char *name) {
  if (!visit->is_script_view) internal(visit, target, name);
}

// A class's own fields come before those that it inherits.
static void visit_instance(const Visit *visit, const Instance *instance) {
  for (const Class *class = instance->header.class; class->field_count > 0;
       class = class->superclass) {
    size_t first = class->superclass->field_count;
    for (size_t i = first; i < class->field_count; i++) {
      const String *name = as_string(list_at(class->field_names, i - first));
      edge(visit, instance->fields[i], EDGE_FIELD, name, i);
    }
  }
}

static void visit_methods(const Visit *visit, const Class *class) {
  for (size_t i = 0; i < class_slot_count(class); i++) {
    const Method *method = &class->methods[i];
    if (method_kind(method) != METHOD_PRIMITIVE && method->function) {
      internal(visit, method->function, "method");
    }
  }
}

static void visit_class(const Visit *visit, const Class *class) {
  internal(visit, class->superclass, "superclass");
  bookkeeping(visit, class->name, "name");
  internal(visit, class->module, "module");
  bookkeeping(visit, class->field_names, "field_names");
  internal_value(visit, class->attributes, "attributes");
  for (size_t i = 0; class->static_fields && i < list_count(class->static_fields); i++) {
    Value field = list_at(class->static_fields, i);
    edge(visit, field, EDGE_VARIABLE, as_variable(field)->name, i);
  }
  visit_methods(visit, class);
}

static void visit_list(const Visit *visit, const List *list) {
  for (size_t i = 0; i < list_count(list); i++) {
    edge(visit, list_at(list, i), EDGE_ELEMENT, NULL, i);
  }
}

static void visit_map(const Visit *visit, const Map *map) {
  MapEntry entry;
  for (size_t position = 0, i = 0; map_next(map, &position, &entry); i++) {
    edge(visit, entry.key, EDGE_KEY, NULL, i);
    edge(visit, entry.value, EDGE_VALUE, NULL, i);
  }
}

static void visit_closure(const Visit *visit, const Closure *closure) {
  const Function *function = closure->function;
  internal(visit, function, "function");
  for (uint32_t i = 0; i < function->capture_count; i++) {
    edge(visit, closure->captures[i], EDGE_CAPTURE, function->captures[i].name, i);
  }
}

static void visit_register(void *context, Register reg, const LocalEntry *local) {
  const Visit *visit = context;
  const Frame *frame = visit->frame;
  edge(visit, frame->registers[reg], EDGE_REGISTER, local ? local->name : NULL,
       (size_t)(frame->registers - frame->fiber->stack) + reg);
}

static void visit_fiber(Visit *visit, Fiber *fiber) {
  internal(visit, fiber->caller, "caller");
  internal_value(visit, fiber->error, "error");
  Frame frame = frames_of_fiber(fiber);
  for (visit->frame = &frame; frame.function; frame_next(&frame)) {
    internal(visit, frame.function, "function");
    frame_visit_live_registers(&frame, visit_register, visit);
  }
  visit->frame = NULL;
}

static void visit_function(const Visit *visit, const Function *function) {
  internal(visit, function->module, "module");
  bookkeeping(visit, function->source, "source");
  bookkeeping(visit, function->name, "name");
  bookkeeping(visit, function->class_name, "class_name");
  bookkeeping(visit, function->outer_name, "outer_name");
  internal(visit, function->owner, "owner");
  bookkeeping(visit, function->constants, "constants");
  for (uint32_t i = 0; i < function->local_count; i++) {
    bookkeeping(visit, function->locals[i].name, "local");
  }
  for (uint32_t i = 0; i < function->capture_count; i++) {
    bookkeeping(visit, function->captures[i].name, "capture");
  }
}

static void visit_module(const Visit *visit, const Module *module) {
  bookkeeping(visit, module->name, "name");
  bookkeeping(visit, module->short_name, "short_name");
  bookkeeping(visit, module->path, "path");
  bookkeeping(visit, module->source, "source");
  internal(visit, module->fiber, "fiber");
  MapEntry entry;
  for (size_t position = 0, i = 0; map_next(module->variables, &position, &entry); i++) {
    edge(visit, entry.value, EDGE_VARIABLE, as_string(entry.key), i);
  }
}

static void visit_class_template(const Visit *visit, const ClassTemplate *template) {
  bookkeeping(visit, template->name, "name");
  internal(visit, template->module, "module");
  bookkeeping(visit, template->field_names, "field_names");
  bookkeeping(visit, template->static_fields, "static_fields");
  bookkeeping(visit, template->class_attributes, "class_attributes");
  bookkeeping(visit, template->method_attributes, "method_attributes");
  for (uint32_t i = 0; i < template->method_count; i++) {
    internal(visit, template->methods[i].function, "method");
  }
}

// A metaclass, like the class of a function or a variable, is of interest only if it is a value.
static void visit_header(const Visit *visit, const Object *object) {
  ObjectKind kind = kind_of(object);
  bool is_of_interest = kind == KIND_INSTANCE || kind == KIND_FOREIGN;
  (is_of_interest ? internal : bookkeeping)(visit, object->class, "class");
}

ALWAYS_INLINE void visit_object(Object *object, Visit visit) {
  visit_header(&visit, object);
  switch (kind_of(object)) {
    case KIND_INSTANCE: visit_instance(&visit, (Instance *)object); break;
    case KIND_CLASS: visit_class(&visit, (Class *)object); break;
    case KIND_LIST: visit_list(&visit, (List *)object); break;
    case KIND_MAP: visit_map(&visit, (Map *)object); break;
    case KIND_CLOSURE: visit_closure(&visit, (Closure *)object); break;
    case KIND_FIBER: visit_fiber(&visit, (Fiber *)object); break;
    case KIND_CELL: internal_value(&visit, ((Cell *)object)->value, "value"); break;
    case KIND_VARIABLE:
      bookkeeping(&visit, ((Variable *)object)->name, "name");
      internal_value(&visit, ((Variable *)object)->value, "value");
      break;
    case KIND_FUNCTION: visit_function(&visit, (Function *)object); break;
    case KIND_MODULE: visit_module(&visit, (Module *)object); break;
    case KIND_CLASS_TEMPLATE: visit_class_template(&visit, (ClassTemplate *)object); break;
    case KIND_FOREIGN:
    case KIND_STRING:
    case KIND_RANGE:
    case KIND_IMMEDIATE: break;
  }
}

void visit_references(Object *object, ReferenceVisitor *visitor, void *context) {
  visit_object(object, (Visit){.visit = visitor, .context = context});
}

void visit_script_references(Object *object, ReferenceVisitor *visitor, void *context) {
  visit_object(object, (Visit){.visit = visitor, .context = context, .is_script_view = true});
}

typedef struct {
  RootVisitor *visit;
  void *context;
  Root root;
  const Frame *frame;
} RootVisit;

static void root(const RootVisit *visit, const void *target, RootKind kind, const char *name) {
  Root described = visit->root;
  described.kind = kind;
  described.name = name;
  if (target) visit->visit(visit->context, value_from_object(target), described);
}

static void visit_frame_root(void *context, Register reg, const LocalEntry *local) {
  const RootVisit *visit = context;
  bool is_native = visit->frame->function->kind == FUNCTION_NATIVE;
  root(visit, as_object(visit->frame->registers[reg]), is_native ? ROOT_NATIVE_LOCAL : ROOT_FRAME,
       local ? local->name->bytes : NULL);
}

Frame root_frames_of_thread(const Thread *thread) {
  Frame running = frames_of_thread(thread);
  return running.function ? running : frames_of_fiber(thread->failed_fiber);
}

static void visit_thread(RootVisit *visit, const Thread *thread) {
  visit->root = (Root){.thread = thread};
  root(visit, as_object(thread->error), ROOT_THREAD, "error");
  root(visit, thread->failed_fiber, ROOT_THREAD, "failed_fiber");
  const Fiber *fiber = NULL;
  Frame frame = root_frames_of_thread(thread);
  for (visit->frame = &frame; frame.function; frame_next(&frame), visit->root.frame_index++) {
    if (frame.fiber != fiber) root(visit, frame.fiber, ROOT_THREAD, "fiber");
    fiber = frame.fiber;
    frame_visit_live_registers(&frame, visit_frame_root, visit);
  }
  visit->frame = NULL;
}

void visit_script_roots(Vm *vm, RootVisitor *visitor, void *context) {
  RootVisit visit = {.visit = visitor, .context = context};
  root(&visit, vm->core_module, ROOT_MODULE, vm->core_module->name->bytes);
  MapEntry entry;
  for (size_t position = 0; map_next(vm->modules, &position, &entry);) {
    root(&visit, as_object(entry.value), ROOT_MODULE, as_string(entry.key)->bytes);
  }
  FOR_EACH_THREAD (thread, vm->threads) visit_thread(&visit, thread);
  if (vm->options.hooks.visit_roots) vm->options.hooks.visit_roots(vm, visitor, context);
}

void visit_roots(Vm *vm, RootVisitor *visitor, void *context) {
  visit_script_roots(vm, visitor, context);
  RootVisit visit = {.visit = visitor, .context = context};
  Class *const *core = (Class *const *)&vm->core;
  for (size_t i = 0; i < sizeof vm->core / sizeof *core; i++) {
    root(&visit, core[i], ROOT_VM, "core");
  }
  root(&visit, vm->symbols.signatures, ROOT_VM, "symbols");
  root(&visit, vm->symbols.by_signature, ROOT_VM, "symbols");
  root(&visit, vm->faulty_sources, ROOT_VM, "faulty_sources");
  root(&visit, vm->foreign_classes, ROOT_VM, "foreign_classes");
  root(&visit, vm->out_of_memory, ROOT_VM, "out_of_memory");
  for (size_t i = 0; i < COUNT_OF(vm->byte_strings); i++) {
    root(&visit, vm->byte_strings[i], ROOT_VM, "byte_strings");
  }
}
