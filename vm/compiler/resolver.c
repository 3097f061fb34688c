// The resolver binds each name, in this order of preference, to:
//
//   1. a local of this function, or of a function around it as far as the nearest method;
//   2. inside a class, if it starts with a lowercase letter, a getter or setter on `this`;
//   3. a module variable. One with a capital may be used before its definition.
//
// It also numbers fields, and notes which locals are captured and which are reassigned.

#include "vm/compiler/ast.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/module.h"

enum { MAX_LOCALS = 255 };

typedef struct Scope {
  struct Scope *outer;  // NULL for a method or a script, which cannot capture.
  FunctionInfo *function;
  const FunctionInfo *method;  // That this is or is inside, if any.
  ClassTemplate *class;
  Local **locals;
  size_t local_count;
  size_t block_start;  // The first local of the innermost block.
  int block_depth;
  int loop_depth;
} Scope;

typedef struct {
  Unit *unit;
  Scope *scope;
  Map *static_fields;  // Those of the innermost class, by name.
  Map *first_uses;     // From each name that is used but not yet defined, to an index into `uses`.
  const Node **uses;
  size_t use_count;
  size_t local_assignments;          // So far.
  const ClassTemplate *frame_class;  // Stands for a class that exists, and can gain no field.
} Resolver;

static void resolve_node(Resolver *resolver, Node *node);

static void resolve_children(Resolver *resolver, Node *node) {
  FOR_EACH_NODE (child, node->first) resolve_node(resolver, child);
}

// Locals

static Local *find_own_local(const Scope *scope, const String *name, size_t from) {
  for (size_t i = scope->local_count; i > from; i--) {
    if (scope->locals[i - 1]->name == name) return scope->locals[i - 1];
  }
  return from == 0 && scope->function->receiver.name == name ? &scope->function->receiver : NULL;
}

static bool has_local(const Scope *scope, const String *name) {
  return scope && (find_own_local(scope, name, 0) || has_local(scope->outer, name));
}

// Each function between the local's own and this one captures it in turn.
static Binding bind_local(Unit *unit, Scope *scope, const String *name) {
  Local *local = find_own_local(scope, name, 0);
  if (local) return (Binding){.kind = BOUND_TO_LOCAL, .local = local};

  Binding outer = bind_local(unit, scope->outer, name);
  outer.local->is_captured = true;
  FunctionInfo *function = scope->function;
  size_t index = 0;
  while (index < function->capture_count && function->captures[index].local != outer.local) index++;
  if (index == function->capture_count) {
    UNIT_PUSH(unit, function->captures, function->capture_count, outer);
  }
  return (Binding){.kind = BOUND_TO_CAPTURE, .capture = (uint16_t)index, .local = outer.local};
}

static void declare_local(Resolver *resolver, Node *node) {
  Unit *unit = resolver->unit;
  Scope *scope = resolver->scope;
  if (find_own_local(scope, node_name(node), scope->block_start)) {
    unit_error(unit, &node->token, "Variable is already declared in this scope.");
  } else if (scope->local_count == MAX_LOCALS) {
    unit_error(unit, &node->token, "Cannot declare more than %d variables in one function.",
               MAX_LOCALS);
    unit_abandon(unit);
  }
  Local *local = unit_allocate(unit, sizeof *local);
  local->name = node_name(node);
  scope->locals[scope->local_count++] = local;
  node->binding = (Binding){.kind = BOUND_TO_LOCAL, .local = local};
}

// Module variables

static Variable *find_variable(const Unit *unit, Value name) {
  Value found = map_get(unit->new_variables, name);
  if (found == VALUE_ABSENT) found = map_get(unit->module->variables, name);
  return found == VALUE_ABSENT ? NULL : as_variable(found);
}

static Variable *add_variable(Unit *unit, Value name) {
  Variable *variable = variable_new(unit->thread, as_string(name), -1);
  unit_require(unit, variable && map_set(unit->thread, unit->new_variables, name,
                                         value_from_object(variable)));
  return variable;
}

static void use_variable(Resolver *resolver, Node *node) {
  Unit *unit = resolver->unit;
  Value name = node->token.value;
  Variable *variable = find_variable(unit, name);
  if (!variable) {
    variable = add_variable(unit, name);
    unit_require(unit, map_set(unit->thread, resolver->first_uses, name,
                               value_from_number((double)resolver->use_count)));
    UNIT_PUSH(unit, resolver->uses, resolver->use_count, node);
  }
  node->binding = (Binding){.kind = BOUND_TO_VARIABLE, .variable = variable};
}

static void define_variable(Resolver *resolver, Node *node) {
  Unit *unit = resolver->unit;
  Value name = node->token.value;
  Variable *variable = find_variable(unit, name);
  Value first_use = map_remove(resolver->first_uses, name);
  if (!variable) {
    variable = add_variable(unit, name);
  } else if (first_use == VALUE_ABSENT && !(unit->flags & COMPILE_REDEFINING)) {
    unit_error(unit, &node->token, "Module variable is already defined.");
  } else if (first_use != VALUE_ABSENT && is_lowercase_name(&node->token)) {
    unit_error(unit, &node->token,
               "Variable '%s' referenced before this definition (first use at line %u).",
               as_string(name)->bytes, resolver->uses[(size_t)as_number(first_use)]->token.line);
  }
  node->binding = (Binding){.kind = BOUND_TO_VARIABLE, .variable = variable};
}

static void declare(Resolver *resolver, Node *node) {
  if (node->token.length > MAX_NAME_LENGTH) {
    unit_error(resolver->unit, &node->token, "Variable name cannot be longer than %d characters.",
               MAX_NAME_LENGTH);
  }
  const Scope *scope = resolver->scope;
  if (scope->function->kind == FUNCTION_SCRIPT && scope->block_depth == 0) {
    define_variable(resolver, node);
  } else {
    declare_local(resolver, node);
  }
}

// Names

static bool bind_this(Resolver *resolver, Node *node, const char *what) {
  Scope *scope = resolver->scope;
  if (!scope->method) {
    unit_error(resolver->unit, &node->token, "Cannot use %s outside of a method.", what);
    return false;
  }
  if (!has_local(scope, scope->method->receiver.name)) {
    unit_error(resolver->unit, &node->token, "This block has not captured 'this'.");
    return false;
  }
  node->binding = bind_local(resolver->unit, scope, scope->method->receiver.name);
  return true;
}

static void turn_into_call_on_this(Unit *unit, Node *node) {
  Node *this = node_new(unit, NODE_THIS, node->token);
  Node *send = node_new(unit, NODE_SEND, node->token);
  this->is_implicit = true;
  if (node->first) node_append(send, node->first);
  send_set_signature(unit, send, node->first ? SIGNATURE_SETTER : SIGNATURE_GETTER, &node->token);
  node->kind = NODE_CHAIN;
  node->first = node->last = NULL;
  node_append(node_append(node, this), send);
}

// A debugger lets a method's frame see a lowercase module variable, unless a getter has its name.
static bool is_call_on_this(const Resolver *resolver, const Node *node) {
  const Scope *scope = resolver->scope;
  Unit *unit = resolver->unit;
  if (!scope->method || !is_lowercase_name(&node->token)) return false;
  if (scope->class != resolver->frame_class || !find_variable(unit, node->token.value)) return true;
  Value receiver = unit->frame->receiver;
  return receiver != VALUE_ABSENT && class_find_method(class_of(&unit->thread->core, receiver),
                                                       unit_symbol(unit, node_name(node)))
                                             ->kind != METHOD_NONE;
}

static void resolve_name(Resolver *resolver, Node *node) {
  Scope *scope = resolver->scope;
  if (has_local(scope, node_name(node))) {
    node->binding = bind_local(resolver->unit, scope, node_name(node));
    if (node->first) {
      node->binding.local->is_assigned = true;
      resolver->local_assignments++;
    }
  } else if (is_call_on_this(resolver, node)) {
    turn_into_call_on_this(resolver->unit, node);
  } else {
    use_variable(resolver, node);
  }
  resolve_children(resolver, node);
}

static void resolve_this(Resolver *resolver, Node *node) {
  if (node->is_implicit && has_local(resolver->scope, node_name(node))) {
    unit_error(resolver->unit, &node->token,
               "This is a variable, not a method; call a function with '.call(...)'.");
  }
  bind_this(resolver, node, node->kind == NODE_THIS ? "'this'" : "'super'");
}

static void resolve_field(Resolver *resolver, Node *node) {
  Unit *unit = resolver->unit;
  const Scope *scope = resolver->scope;
  if (!bind_this(resolver, node, "a field")) return;
  if (scope->method->is_static) {
    unit_error(unit, &node->token, "Cannot use an instance field in a static method.");
  }
  if (scope->class->is_foreign) {
    unit_error(unit, &node->token, "Cannot define fields in a foreign class.");
  }

  List *names = scope->class->field_names;
  size_t index = 0;
  while (index < list_count(names) && list_at(names, index) != node->token.value) index++;
  if (index == list_count(names) && scope->class == resolver->frame_class) {
    unit_error(unit, &node->token, "Class %s has no such field.", scope->class->name->bytes);
  } else if (index == MAX_FIELDS) {
    unit_error(unit, &node->token, "A class can only have %d fields.", MAX_FIELDS);
  } else if (index == list_count(names)) {
    unit_require(unit, list_add(unit->thread, names, node->token.value));
  }
  node->binding.field = (uint8_t)index;
}

static void resolve_static_field(Resolver *resolver, Node *node) {
  Unit *unit = resolver->unit;
  if (!resolver->scope->method) {
    unit_error(unit, &node->token, "Cannot use a static field outside of a class definition.");
    return;
  }
  List *fields = resolver->scope->class->static_fields;
  Map *by_name = resolver->static_fields;
  Value field = map_get(by_name, node->token.value);
  if (field == VALUE_ABSENT && resolver->scope->class == resolver->frame_class) {
    unit_error(unit, &node->token, "Class %s has no such field.",
               resolver->frame_class->name->bytes);
  } else if (field == VALUE_ABSENT) {
    field =
        value_from_object(variable_new(unit->thread, node_name(node), (int32_t)list_count(fields)));
    unit_require(unit, field && list_add(unit->thread, fields, field) &&
                           map_set(unit->thread, by_name, node->token.value, field));
  }
  node->binding = (Binding){.kind = BOUND_TO_VARIABLE, .variable = as_variable(field)};
}

// Scopes

// Resolves `body` in a new block, which first declares `variable` if there is one.
static void resolve_in_block(Resolver *resolver, Node *variable, Node *body) {
  Scope *scope = resolver->scope;
  size_t outer_start = scope->block_start;
  scope->block_start = scope->local_count;
  scope->block_depth++;
  if (variable) declare(resolver, variable);
  FOR_EACH_NODE (statement, body) resolve_node(resolver, statement);
  scope->block_depth--;
  scope->local_count = scope->block_start;
  scope->block_start = outer_start;
}

// `class` is NULL unless the function is one of its methods.
static void resolve_function(Resolver *resolver, Node *node, ClassTemplate *class) {
  Local *locals[MAX_LOCALS];
  Scope *outer = resolver->scope;
  Scope scope = {.function = node->function, .class = class, .locals = locals};
  if (class) scope.method = node->function;
  if (outer && !class) {  // A block.
    scope.outer = outer;
    scope.method = outer->method;
    scope.class = outer->class;
  }
  const char *receiver = class ? "this" : "(fn)";
  node->function->receiver.name = unit_string(resolver->unit, receiver, strlen(receiver));

  // The parameters and the body's own variables share one scope.
  resolver->scope = &scope;
  FOR_EACH_NODE (child, node->first) {
    if (child->kind == NODE_BLOCK) {
      resolve_children(resolver, child);
    } else {
      resolve_node(resolver, child);
    }
  }
  resolver->scope = outer;
}

static void check_not_defined(Unit *unit, Map *defined, const Node *class, const Node *method) {
  const FunctionInfo *info = method->function;
  bool is_on_metaclass = info->is_static || info->kind == FUNCTION_CONSTRUCTOR;
  Value key = value_from_number(2.0 * info->symbol + is_on_metaclass);
  if (map_get(defined, key) == value_from_number(info->kind)) {
    unit_error(unit, &method->token, "Class %s already defines a %smethod '%s'.",
               node_name(class)->bytes, info->is_static ? "static " : "", info->name->bytes);
  }
  unit_require(unit, map_set(unit->thread, defined, key, value_from_number(info->kind)));
}

static void resolve_class(Resolver *resolver, Node *node) {
  Map *defined = map_new(resolver->unit->thread);
  Map *outer_fields = resolver->static_fields;
  resolve_node(resolver, node->first);
  declare(resolver, node);
  resolver->static_fields = map_new(resolver->unit->thread);
  unit_require(resolver->unit, defined && resolver->static_fields);
  FOR_EACH_NODE (method, node->first->next) {
    check_not_defined(resolver->unit, defined, node, method);
    resolve_function(resolver, method, node->class);
  }
  resolver->static_fields = outer_fields;
}

static void resolve_loop(Resolver *resolver, Node *node) {
  resolve_node(resolver, node->first);
  resolver->scope->loop_depth++;
  resolve_in_block(resolver, node->kind == NODE_FOR ? node : NULL, node->last);
  resolver->scope->loop_depth--;
}

static void resolve_exit(Resolver *resolver, Node *node) {
  const Scope *scope = resolver->scope;
  if (node->kind != NODE_RETURN && scope->loop_depth == 0) {
    unit_error(resolver->unit, &node->token, "Cannot use '%s' outside of a loop.",
               node->kind == NODE_BREAK ? "break" : "continue");
  } else if (node->first && scope->function->kind == FUNCTION_CONSTRUCTOR) {
    unit_error(resolver->unit, &node->token, "A constructor cannot return a value.");
  }
  resolve_children(resolver, node);
}

static void resolve_send(Resolver *resolver, Node *send) {
  if (send->last && send->last->kind == NODE_FUNCTION) {
    send->last->function->name =
        unit_format(resolver->unit, "%s block argument", send->send.signature->bytes);
  }
  resolve_children(resolver, send);
}

static void resolve_node(Resolver *resolver, Node *node) {
  unit_check_stack(resolver->unit, &node->token);
  size_t assignments_before = resolver->local_assignments;
  switch ((NodeKind)node->kind) {
    case NODE_NAME: resolve_name(resolver, node); break;
    case NODE_THIS:
    case NODE_SUPER: resolve_this(resolver, node); break;
    case NODE_FIELD:
      resolve_field(resolver, node);
      resolve_children(resolver, node);
      break;
    case NODE_STATIC_FIELD:
      resolve_static_field(resolver, node);
      resolve_children(resolver, node);
      break;
    case NODE_SEND: resolve_send(resolver, node); break;
    case NODE_FUNCTION: resolve_function(resolver, node, NULL); break;
    case NODE_BLOCK: resolve_in_block(resolver, NULL, node->first); break;
    case NODE_CLASS: resolve_class(resolver, node); break;
    case NODE_WHILE:
    case NODE_FOR: resolve_loop(resolver, node); break;
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_RETURN: resolve_exit(resolver, node); break;
    case NODE_VAR:
    case NODE_PARAMETER:
    case NODE_IMPORTED:
      resolve_children(resolver, node);
      declare(resolver, node);
      break;
    default: resolve_children(resolver, node); break;
  }
  node->assigns_local = resolver->local_assignments != assignments_before;
}

// A debugger's frame

static String *intern(Unit *unit, const String *name) {
  return unit_string(unit, name->bytes, name->length);
}

static ClassTemplate *describe_class(Resolver *resolver, const Class *class) {
  Unit *unit = resolver->unit;
  ClassTemplate *template = unit_allocate(unit, sizeof *template);
  template->name = class->name;
  template->field_names = unit_keep(unit, list_new(unit->thread, 0));
  for (size_t i = 0; i < list_count(class->field_names); i++) {
    const String *name = intern(unit, as_string(list_at(class->field_names, i)));
    unit_require(unit, list_add(unit->thread, template->field_names, value_from_object(name)));
  }
  resolver->static_fields = unit_keep(unit, map_new(unit->thread));
  for (size_t i = 0; i < list_count(class->static_fields); i++) {
    Value field = list_at(class->static_fields, i);
    Value name = value_from_object(intern(unit, as_variable(field)->name));
    unit_require(unit, map_set(unit->thread, resolver->static_fields, name, field));
  }
  return template;
}

// Makes up the scope that the frame's code had when it was compiled.
static void enter_frame(Resolver *resolver, const CompileFrame *frame) {
  Unit *unit = resolver->unit;
  Scope *scope = resolver->scope = unit_allocate(unit, sizeof *scope);
  scope->function = unit_allocate(unit, sizeof *scope->function);
  scope->locals = unit_allocate(unit, frame->name_count * sizeof(Local *));
  for (size_t i = 0; i < frame->name_count; i++) {
    const char *name = frame->names[i];
    Local *local = scope->locals[scope->local_count++] = unit_allocate(unit, sizeof *local);
    *local = (Local){unit_string(unit, name, strlen(name)),
                     .is_assigned = strcmp(name, "this") != 0, .reg = (Register)i};
  }
  if (!frame->function->owner) return;
  FunctionInfo *method = unit_allocate(unit, sizeof *method);
  method->is_static = has_kind(frame->receiver, KIND_CLASS);
  method->receiver.name = unit_format(unit, "this");
  scope->method = method;
  resolver->frame_class = scope->class = describe_class(resolver, frame->function->owner);
}

void resolve(Unit *unit, Node *script) {
  Resolver resolver = {.unit = unit, .first_uses = unit_keep(unit, map_new(unit->thread))};
  if (unit->frame && unit->frame->function) enter_frame(&resolver, unit->frame);
  resolve_function(&resolver, script, NULL);
  MapEntry use;
  for (size_t position = 0; resolver.uses && map_next(resolver.first_uses, &position, &use);) {
    unit_error(unit, &resolver.uses[(size_t)as_number(use.value)]->token,
               "Variable is used but not defined.");
  }
}
