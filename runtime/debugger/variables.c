// Values as trees. It reads the heap itself and sends no message, so no script code runs.
//
// Most scopes are objects like any other: a frame's captures are its closure's, its fields those of
// `this`, and so on. Showing, counting and assigning all go through one walk over the children.

#include <stdio.h>

#include "base/text.h"
#include "base/utf8.h"
#include "runtime/debugger/root_path.h"
#include "runtime/debugger/state.h"
#include "vm/describe.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/marks.h"
#include "vm/safepoint.h"
#include "vm/variable.h"
#include "vm/world.h"

enum { MAX_SHOWN_BYTES = 2000 };

void variable_describe(Value value, Buffer *out) {
  if (!has_kind(value, KIND_STRING)) return describe_value(value, out);
  const String *string = as_string(value);
  size_t length = MIN(string->length, MAX_SHOWN_BYTES);
  while (length > 0 && utf8_is_continuation(string->bytes[length])) length--;
  buffer_append_byte(out, '"');
  text_append_printable(out, string->bytes, length);
  buffer_append_text(out, length < string->length ? "\"..." : "\"");
}

// Walking the children

typedef struct {
  const char *name;
  Value *slot;      // It may hold the Cell or the Variable that holds the value.
  Fiber *fiber;     // If it is a register.
  bool is_guarded;  // The VM relies on what it holds.
} Child;

typedef struct Walk {
  const Vm *vm;
  DebugPage page;
  void (*visit)(void *context, const Child *child);
  void *context;
  size_t count;  // So far.
  const Frame *frame;
} Walk;

static bool is_on_page(const Walk *walk) {
  return walk->count >= walk->page.first && walk->count - walk->page.first < walk->page.count;
}

static void offer(Walk *walk, Child child) {
  if (is_on_page(walk)) walk->visit(walk->context, &child);
  walk->count++;
}

static bool is_shadowed(const Frame *frame, const LocalEntry *local) {
  const Function *function = frame->function;
  uint32_t offset = frame_offset(frame);
  for (const LocalEntry *later = local + 1; later < function->locals + function->local_count;
       later++) {
    if (later->name == local->name && later->start <= offset && offset < later->end) return true;
  }
  return false;
}

static void offer_register(void *context, Register reg, const LocalEntry *local) {
  Walk *walk = context;
  const Frame *frame = walk->frame;
  if (!local || local->name->bytes[0] == '(' || is_shadowed(frame, local)) return;
  offer(walk, (Child){local->name->bytes, &frame->registers[reg], frame->fiber, reg == 0});
}

static void walk_locals(Walk *walk, Frame frame) {
  walk->frame = &frame;
  if (frame.function) frame_visit_live_registers(&frame, offer_register, walk);
  walk->frame = NULL;
}

static bool is_declared_below(const Class *class, const Class *ancestor, const String *name) {
  for (; class != ancestor; class = class->superclass) {
    for (size_t i = 0; class->field_names && i < list_count(class->field_names); i++) {
      if (strcmp(as_string(list_at(class->field_names, i))->bytes, name->bytes) == 0) return true;
    }
  }
  return false;
}

static void walk_fields(Walk *walk, Instance *instance) {
  const Class *own = instance->header.class;
  for (const Class *class = own; class->field_count > 0; class = class->superclass) {
    for (size_t i = class->superclass->field_count; i < class->field_count; i++) {
      const String *field = class_field_name(class, i);
      SCOPED_BUFFER(name);
      buffer_append_text(&name, field->bytes);
      if (is_declared_below(own, class, field)) buffer_printf(&name, " (%s)", class->name->bytes);
      offer(walk, (Child){buffer_text(&name), &instance->fields[i],
                          .is_guarded = class->module->builtin});
    }
  }
}

static void walk_list(Walk *walk, const List *list) {
  ListStore *store = list_store(list);
  for (walk->count = walk->page.first; walk->count < store->count && is_on_page(walk);) {
    char name[24];
    snprintf(name, sizeof name, "[%zu]", walk->count);
    offer(walk, (Child){name, .slot = &store->values[walk->count]});
  }
  walk->count = store->count;
}

static void walk_map(Walk *walk, const Map *map) {
  MapStore *store = map_store(map);
  for (size_t i = 0; i < store->used && (walk->count < walk->page.first || is_on_page(walk)); i++) {
    if (store->entries[i].key == VALUE_ABSENT) continue;
    SCOPED_BUFFER(name);
    if (is_on_page(walk)) {
      buffer_append_byte(&name, '[');
      variable_describe(store->entries[i].key, &name);
      buffer_append_byte(&name, ']');
    }
    offer(walk, (Child){buffer_text(&name), .slot = &store->entries[i].value});
  }
  walk->count = store->count;
}

static void offer_variable(Walk *walk, Value variable) {
  offer(walk, (Child){as_variable(variable)->name->bytes, .slot = &variable});
}

// Leaves out the core classes, which every module has.
static void walk_module(Walk *walk, const Module *module) {
  MapEntry entry;
  for (size_t position = 0; map_next(module->variables, &position, &entry);) {
    Value core = map_get(walk->vm->core_module->variables, entry.key);
    if (core == VALUE_ABSENT || as_variable(core)->value != as_variable(entry.value)->value) {
      offer_variable(walk, entry.value);
    }
  }
}

static void walk_captures(Walk *walk, Closure *closure) {
  for (uint32_t i = 0; i < closure->function->capture_count; i++) {
    const char *name = closure->function->captures[i].name->bytes;
    offer(walk, (Child){name, &closure->captures[i], .is_guarded = strcmp(name, "this") == 0});
  }
}

static void walk_object(Walk *walk, Value value) {
  switch (is_object(value) ? kind_of(as_object(value)) : KIND_IMMEDIATE) {
    case KIND_INSTANCE: return walk_fields(walk, as_instance(value));
    case KIND_LIST: return walk_list(walk, as_list(value));
    case KIND_MAP: return walk_map(walk, as_map(value));
    case KIND_CLOSURE: return walk_captures(walk, as_closure(value));
    case KIND_MODULE: return walk_module(walk, as_module(value));
    case KIND_FIBER: {
      Frame frame = frames_of_fiber(as_fiber(value));
      frame_skip_builtins(&frame);
      if (!as_fiber(value)->error && as_fiber(value)->state != FIBER_NEW) walk_locals(walk, frame);
      return;
    }
    case KIND_CLASS: {
      const List *fields = as_class(value)->static_fields;
      if (!fields || as_class(value)->module->builtin) return;
      for (size_t i = 0; i < list_count(fields); i++) offer_variable(walk, list_at(fields, i));
      return;
    }
    default: return;
  }
}

// Returns how many children there are in all.
static size_t walk_referent(Walk walk, const Referent *referent) {
  if (referent->kind == REFERENT_OBJECT) {
    walk_object(&walk, referent->object);
  } else {
    walk_locals(&walk, frame_at(&referent->frame));
  }
  return walk.count;
}

// Showing

typedef struct {
  Debugger *debugger;
  Referent parent;
  DebugVariableVisitor *visit;
  void *context;
} Showing;

static size_t count_children(const Showing *showing, const Referent *referent) {
  return walk_referent((Walk){.vm = showing->debugger->runtime->vm}, referent);
}

static void show_value(const Showing *showing, const char *name, Value value) {
  Referent referent = {REFERENT_OBJECT, value, showing->parent.frame, showing->parent.thread};
  SCOPED_BUFFER(text);
  variable_describe(value, &text);
  DebugVariable variable = {
      .name = name,
      .text = buffer_text(&text),
      .type = class_of(&showing->debugger->runtime->vm->core, value)->name->bytes,
      .handle = is_object(value) ? referent_add(showing->debugger, referent) : 0,
      .child_count = count_children(showing, &referent),
      .is_indexed = has_kind(value, KIND_LIST) || has_kind(value, KIND_MAP)};
  showing->visit(showing->context, &variable);
}

static void show_child(void *showing, const Child *child) {
  show_value(showing, child->name, root_path_unwrap(*child->slot));
}

// With no object, it is the frame's locals.
static void show_scope(const Showing *showing, const char *name, const void *object) {
  Referent referent = {object ? REFERENT_OBJECT : REFERENT_LOCALS, value_from_object(object),
                       showing->parent.frame, showing->parent.thread};
  size_t count = count_children(showing, &referent);
  if (object && count == 0) return;
  showing->visit(showing->context,
                 &(DebugVariable){name, "", "", referent_add(showing->debugger, referent),
                                  .child_count = count});
}

static void note_this(void *this, const char *name, Value value) {
  if (strcmp(name, "this") == 0) *(Value *)this = value;
}

static void show_scopes(const Showing *showing, const Frame *frame) {
  const Function *function = frame->function;
  Value this = VALUE_NULL;
  frame_visit_variables(frame, note_this, &this);
  show_scope(showing, "Locals", NULL);
  if (function->capture_count > 0) show_scope(showing, "Captures", as_object(frame->registers[0]));
  if (has_kind(this, KIND_INSTANCE)) show_scope(showing, "Fields", as_object(this));
  if (function->owner) show_scope(showing, "Statics", function->owner);
  show_scope(showing, "Module", function->module);
}

// The referent is copied, since adding another may move it.
static bool find_parent(Showing *showing, DebugHandle handle, Error *error) {
  const Referent *referent = referent_of(showing->debugger, handle, error);
  if (!referent) return false;
  showing->parent = *referent;
  return referent->kind == REFERENT_OBJECT || frame_at(&referent->frame).function ||
         error_set(error, "that frame has ended");
}

bool debugger_visit_children(Debugger *debugger, DebugHandle parent, DebugPage page,
                             DebugVariableVisitor *visit, void *context, Error *error) {
  SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
  Showing showing = {.debugger = debugger, .visit = visit, .context = context};
  if (!find_parent(&showing, parent, error)) return false;
  if (showing.parent.kind == REFERENT_FRAME) {
    Frame frame = frame_at(&showing.parent.frame);
    show_scopes(&showing, &frame);
  } else {
    walk_referent((Walk){debugger->runtime->vm, page, show_child, .context = &showing},
                  &showing.parent);
  }
  return true;
}

// Evaluating

static Module *first_module(const Vm *vm) {
  MapEntry entry;
  for (size_t position = 0; map_next(vm->modules, &position, &entry);) {
    Module *module = as_module(entry.value);
    if (!module->builtin && module->source) return module;
  }
  return NULL;
}

static bool prepare_evaluation(Showing *showing, DebugHandle handle, const char *expression,
                               Error *error) {
  Debugger *debugger = showing->debugger;
  if (!debugger_is_stopped(debugger)) return error_set(error, "the program is running");
  SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
  if (handle && !find_parent(showing, handle, error)) return false;
  const Place *frame = &showing->parent.frame;
  Module *module = frame->function ? frame->function->module : first_module(debugger->runtime->vm);
  debugger->evaluation =
      (Evaluation){expression, *frame, module, .error = &debugger->evaluation_error};
  return module || error_set(error, "no module has been loaded yet");
}

// Leaves the value in `debugger->evaluation`.
static bool evaluate(Showing *showing, DebugHandle handle, const char *expression, Error *error) {
  if (!prepare_evaluation(showing, handle, expression, error)) return false;
  evaluate_for_session(showing->debugger, showing->parent.thread);
  if (showing->debugger->evaluation.result != VALUE_FAILED) return true;
  *error = showing->debugger->evaluation_error;
  return false;
}

bool debugger_evaluate(Debugger *debugger, DebugHandle frame, const char *expression,
                       DebugVariableVisitor *visit, void *context, Error *error) {
  Showing showing = {.debugger = debugger, .visit = visit, .context = context};
  if (!evaluate(&showing, frame, expression, error)) return false;
  SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
  show_value(&showing, "", debugger->evaluation.result);
  return true;
}

// Assigning

typedef struct {
  const char *name;
  Child child;
  Value held;  // What its slot holds.
  size_t count;
} ChildSearch;

static void match_child(void *context, const Child *child) {
  ChildSearch *search = context;
  if (strcmp(child->name, search->name) != 0) return;
  search->child = *child;
  search->held = *child->slot;
  search->count++;
}

typedef struct {
  const char *name;
  size_t reg;
  bool is_found;
} CaptureSearch;

static void match_capture(void *context, Function *block) {
  CaptureSearch *search = context;
  for (uint32_t i = 0; i < block->capture_count; i++) {
    const CaptureEntry *capture = &block->captures[i];
    search->is_found |= capture->is_register && capture->index == search->reg &&
                        strcmp(capture->name->bytes, search->name) == 0;
  }
}

// Closures copy a variable that the source never assigns to, and nothing links the copies.
static bool may_have_copies(const Referent *parent, const Child *child) {
  if (!child->fiber) return has_kind(parent->object, KIND_CLOSURE);
  Frame frame = frames_of_fiber(child->fiber);
  while (frame.registers > child->slot) frame_next(&frame);
  CaptureSearch search = {child->name, .reg = (size_t)(child->slot - frame.registers)};
  function_visit_nested(frame.function, match_capture, &search);
  return search.is_found;
}

static void warn_of_copies(Debugger *debugger, const char *name) {
  SCOPED_BUFFER(text);
  buffer_printf(
      &text, "Only this copy of '%s' has changed. Each block that captured it has its own.", name);
  SCOPED_LOCK(&debugger->lock);
  session_log(debugger, buffer_text(&text));
}

static bool assign(Debugger *debugger, const Referent *parent, const char *name, Value value,
                   Error *error) {
  ChildSearch search = {.name = name};
  walk_referent((Walk){debugger->runtime->vm, WHOLE_PAGE, match_child, .context = &search}, parent);
  if (search.count != 1) {
    return error_set(error, "%s is named '%s'", search.count ? "more than one" : "nothing", name);
  }
  if (search.child.is_guarded) return error_set(error, "'%s' cannot be changed", name);
  debugger_drop_compiled_code(debugger, "the debugger set a variable");
  Value *slot = search.child.slot;
  if (has_kind(search.held, KIND_VARIABLE)) {
    STORE_RELAXED(as_variable(search.held)->history, VARIABLE_CHANGING);
    slot = &as_variable(search.held)->value;
  } else if (has_kind(search.held, KIND_CELL)) {
    slot = &as_cell(search.held)->value;
  } else if (may_have_copies(parent, &search.child)) {
    warn_of_copies(debugger, name);
  }
  // The marker must be done with its registers.
  if (search.child.fiber) world_before_resuming(search.child.fiber);
  HEAP_STORE(*slot, value);
  return true;
}

void variable_set_in_frame(Debugger *debugger, const Place *frame, const char *name, Value value) {
  Frame found = frame_at(frame);
  Error ignored;
  if (!found.function) return;
  if (assign(debugger, &(Referent){REFERENT_LOCALS, .frame = *frame}, name, value, &ignored))
    return;
  if (found.function->capture_count == 0) return;
  assign(debugger, &(Referent){REFERENT_OBJECT, .object = found.registers[0]}, name, value,
         &ignored);
}

bool debugger_set_child(Debugger *debugger, DebugHandle parent, const char *name,
                        const char *expression, DebugVariableVisitor *visit, void *context,
                        Error *error) {
  Showing showing = {.debugger = debugger, .visit = visit, .context = context};
  if (!evaluate(&showing, parent, expression, error)) return false;
  SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
  if (!assign(debugger, &showing.parent, name, debugger->evaluation.result, error)) return false;
  show_value(&showing, name, debugger->evaluation.result);
  return true;
}

// Asking why

void debugger_explain_alive(Debugger *debugger, DebugHandle object, const char *name, Buffer *out) {
  SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
  const Referent *referent = referent_of(debugger, object, &(Error){0});
  root_path_explain(debugger->runtime->vm, referent ? referent->object : VALUE_NULL, name, out);
}
