// Code for statements, classes and whole functions.

#include "vm/allocate.h"
#include "vm/compiler/generator.h"
#include "vm/compiler/namesakes.h"
#include "vm/symbols.h"

static void generate_statement(Emitter *emitter, const Node *node);

// The next local's register holds its first value.
static void begin_local(Emitter *emitter, Local *local) {
  local->reg = (Register)emitter->local_top;
  if (local_needs_cell(local)) EMIT(emitter, NEW_CELL, .source = local->reg, .result = local->reg);
  emitter_name_local(emitter, local->name);
}

// The variable's first value is in the register where a new local would go.
static void define(Emitter *emitter, const Node *declaration) {
  if (declaration->binding.kind == BOUND_TO_LOCAL) {
    begin_local(emitter, declaration->binding.local);
  } else {
    generate_store(emitter, declaration, (Register)emitter->local_top);
  }
}

static void generate_block(Emitter *emitter, const Node *block) {
  BlockMark mark = emitter_begin_block(emitter);
  FOR_EACH_NODE (statement, block->first) generate_statement(emitter, statement);
  emitter_end_block(emitter, mark);
}

// `value` may be NULL.
static void generate_return(Emitter *emitter, const Node *value) {
  if (emitter->node->function->kind == FUNCTION_CONSTRUCTOR) {
    if (value) generate_value(emitter, value);
    EMIT(emitter, RETURN, .source = 0);
  } else if (!value || value->kind == NODE_LITERAL) {
    EMIT(emitter, RETURN_CONSTANT,
         .value = value ? emitter_keep(emitter, value->token.value) : VALUE_NULL);
  } else {
    Register source = generate_value(emitter, value);
    EMIT(emitter, RETURN, .source = source);
  }
}

static bool never_goes_on(const Node *statement) {
  if (statement->kind == NODE_BLOCK && statement->last) return never_goes_on(statement->last);
  return statement->kind == NODE_RETURN || statement->kind == NODE_BREAK ||
         statement->kind == NODE_CONTINUE;
}

static void generate_if(Emitter *emitter, const Node *node) {
  Label end = {0};
  const Node *condition = node->first;
  for (; condition && condition->next; condition = condition->next->next) {
    const Node *body = condition->next;
    Label otherwise = {0};
    generate_branch(emitter, condition, false, &otherwise);
    generate_statement(emitter, body);
    if (body->next && !never_goes_on(body)) emit_jump(emitter, &end);
    emit_label(emitter, &otherwise);
  }
  if (condition) generate_statement(emitter, condition);
  emit_label(emitter, &end);
}

static void generate_loop_body(Emitter *emitter, const Node *body, Label *next, Label *exit) {
  Label *outer_break = emitter->break_label;
  Label *outer_continue = emitter->continue_label;
  emitter->break_label = exit;
  emitter->continue_label = next;
  generate_statement(emitter, body);
  emitter->break_label = outer_break;
  emitter->continue_label = outer_continue;
}

// The test comes after the body, so that each turn takes one jump and not two.
static void generate_while(Emitter *emitter, const Node *node) {
  Label body = {0}, next = {0}, exit = {0};
  emit_jump(emitter, &next);
  emit_label(emitter, &body);
  generate_loop_body(emitter, node->last, &next, &exit);
  emit_label(emitter, &next);
  generate_branch(emitter, node->first, true, &body);
  emit_label(emitter, &exit);
}

static bool is_written_as_range(const Node *node) {
  if (node->kind != NODE_CHAIN || node->first->kind == NODE_SUPER) return false;
  Symbol symbol = node->last->send.symbol;
  return symbol == SYMBOL_INCLUSIVE_RANGE || symbol == SYMBOL_EXCLUSIVE_RANGE;
}

static void generate_for_start(Emitter *emitter, const Node *node, Register loop, Label *next) {
  const Node *sequence = node->first;
  Register source = loop;
  if (is_written_as_range(sequence)) {
    Register from = generate_last_receiver(emitter, sequence);
    Register to = generate_value(emitter, sequence->last->first);
    emitter_set_line(emitter, sequence->last->token.line);
    EMIT(emitter, FOR_RANGE_START, .from = from, .to = to, .symbol = sequence->last->send.symbol,
         .result = loop, .window = emitter_window(emitter, loop, 1));
    EMIT_TARGET(emitter, FOR_RANGE_START, target, next);
  } else {
    source = generate_value(emitter, sequence);
  }
  emitter_set_line(emitter, node->token.line);
  EMIT(emitter, FOR_START, .sequence = source, .loop = loop);
  EMIT_TARGET(emitter, FOR_START, target, next);
}

//             FOR_START             to next
//   protocol: iterator = sequence.iterate(iterator), and to exit if that is false
//             variable = sequence.iteratorValue(iterator)
//   body:     ...
//   next:     FOR_NEXT              to body for a built-in sequence, and else to protocol
//   exit:
static void generate_for(Emitter *emitter, const Node *node) {
  static const char *const STATE_NAMES[LOOP_REGISTERS] = {"(sequence)", "(iterator)", "(limit)"};
  Label protocol = {0}, body = {0}, next = {0}, exit = {0};
  BlockMark outer = emitter_begin_block(emitter);
  Register loop = (Register)emitter->top;
  Register iterator = loop + 1;
  Register variable = loop + LOOP_REGISTERS;
  generate_for_start(emitter, node, loop, &next);
  for (int i = 0; i < LOOP_REGISTERS; i++) {
    emitter_name_local(emitter, unit_string(emitter->unit, STATE_NAMES[i], strlen(STATE_NAMES[i])));
  }

  emit_label(emitter, &protocol);
  Register window = emitter_window(emitter, variable, 1);
  EMIT(emitter, CALL_1, .receiver = loop, .symbol = SYMBOL_ITERATE, .first = iterator,
       .result = iterator, .window = window);
  emit_jump_when(emitter, iterator, false, &exit);
  EMIT(emitter, CALL_1, .receiver = loop, .symbol = SYMBOL_ITERATOR_VALUE, .first = iterator,
       .result = variable, .window = window);

  emit_label(emitter, &body);
  BlockMark inner = emitter_begin_block(emitter);
  emitter->top = variable;
  begin_local(emitter, node->binding.local);
  generate_loop_body(emitter, node->last, &next, &exit);
  emitter_end_block(emitter, inner);

  emit_label(emitter, &next);
  emitter_set_line(emitter, node->token.line);
  EMIT_AS(emitter, FOR_NEXT, is_written_as_range(node->first) ? OP_FOR_RANGE_NEXT : OP_FOR_NEXT,
          .loop = loop, .result = variable);
  EMIT_TARGET(emitter, FOR_NEXT, body, &body);
  EMIT_TARGET(emitter, FOR_NEXT, protocol, &protocol);
  emit_label(emitter, &exit);
  emitter_end_block(emitter, outer);
}

static ClassTemplate *complete_template(Unit *unit, const Node *class) {
  uint32_t count = 0;
  FOR_EACH_NODE (method, class->first->next) count++;
  ClassTemplate *template =
      allocate_object(unit->thread, unit->thread->core.class_template, GC_SCANNED,
                      sizeof *template + count * sizeof(MethodTemplate));
  unit_require(unit, template);
  *template = *class->class;
  name_class(unit, class, template);
  FOR_EACH_NODE (method, class->first->next) {
    const FunctionInfo *info = method->function;
    Naming naming = name_method(unit, template, info);
    Function *function =
        info->is_foreign ? NULL : generate_function(unit, method, template, NULL, naming);
    template->methods[template->method_count++] =
        (MethodTemplate){function, info->symbol, info->initializer, info->is_static, naming};
  }
  return template;
}

static void generate_class(Emitter *emitter, const Node *node) {
  Value template = emitter_keep(emitter, value_from_object(complete_template(emitter->unit, node)));
  Register class = emitter_push(emitter);
  generate_into(emitter, node->first, class);
  Register scratch = (Register)emitter->top;
  Register window = emitter_window(emitter, scratch, 0);
  emitter_set_line(emitter, node->token.line);
  EMIT(emitter, DEFINE_CLASS, .class_template = template, .superclass = class, .result = class,
       .window = window);

  uint32_t index = 0;
  for (const Node *method = node->first->next; method; method = method->next, index++) {
    if (!method->function->is_foreign) continue;
    emitter_set_line(emitter, method->token.line);
    EMIT(emitter, BIND_FOREIGN, .class_template = template, .method = index, .class = class,
         .result = scratch, .window = window);
  }
  define(emitter, node);
}

static void generate_import(Emitter *emitter, const Node *node) {
  // The module lies above the registers that its variables go to.
  uint32_t new_locals = 0;
  FOR_EACH_NODE (imported, node->first) new_locals += imported->binding.kind == BOUND_TO_LOCAL;
  emitter_set_top(emitter, emitter->top + MAX(new_locals, 1));
  Register module = emitter_push(emitter);
  Register scratch = (Register)emitter->top;

  Label loaded = {0};
  EMIT(emitter, IMPORT, .name = emitter_keep(emitter, node->token.value), .module = module,
       .result = scratch, .window = emitter_window(emitter, scratch, 0));
  EMIT_TARGET(emitter, IMPORT, target, &loaded);
  EMIT(emitter, END_IMPORT, .source = module);
  emit_label(emitter, &loaded);
  FOR_EACH_NODE (imported, node->first) {
    emitter_set_line(emitter, imported->token.line);
    EMIT(emitter, IMPORT_VARIABLE, .module = module,
         .name = emitter_keep(emitter, imported->first->token.value),
         .result = (Register)emitter->local_top);
    define(emitter, imported);
  }
}

static void generate_statement(Emitter *emitter, const Node *node) {
  unit_check_stack(emitter->unit, &node->token);
  emitter_set_line(emitter, node->token.line);
  switch ((NodeKind)node->kind) {
    case NODE_BLOCK: generate_block(emitter, node); break;
    case NODE_IF: generate_if(emitter, node); break;
    case NODE_WHILE: generate_while(emitter, node); break;
    case NODE_FOR: generate_for(emitter, node); break;
    case NODE_BREAK: emit_jump(emitter, emitter->break_label); break;
    case NODE_CONTINUE: emit_jump(emitter, emitter->continue_label); break;
    case NODE_RETURN: generate_return(emitter, node->first); break;
    case NODE_CLASS: generate_class(emitter, node); break;
    case NODE_IMPORT: generate_import(emitter, node); break;
    case NODE_VAR:
      generate_into(emitter, node->first, emitter_push(emitter));
      define(emitter, node);
      break;
    default: generate_value(emitter, node); break;
  }
  emitter->top = emitter->local_top;
}

Function *generate_function(Unit *unit, const Node *node, const ClassTemplate *class,
                            String *outer_name, Naming naming) {
  Emitter emitter = {.unit = unit,
                     .node = node,
                     .class = class,
                     .outer_name = outer_name,
                     .naming = naming,
                     .line = node->token.line};
  FunctionInfo *info = node->function;
  emitter_name_local(&emitter, info->receiver.name);
  for (const Node *parameter = node->first; parameter != node->last; parameter = parameter->next) {
    parameter->binding.local->reg = (Register)emitter.local_top;
    emitter_name_local(&emitter, parameter->binding.local->name);
  }
  if (class && class->is_foreign && info->kind == FUNCTION_CONSTRUCTOR) {
    EMIT(&emitter, CALL_NATIVE, .result = 0);
  }
  for (const Node *parameter = node->first; parameter != node->last; parameter = parameter->next) {
    const Local *local = parameter->binding.local;
    if (local_needs_cell(local)) {
      EMIT(&emitter, NEW_CELL, .source = local->reg, .result = local->reg);
    }
  }

  const Node *body = node->last;
  bool returns_implicitly = body->kind == NODE_BLOCK && !never_goes_on(body);
  if (body->kind != NODE_BLOCK) {
    generate_return(&emitter, body);
  } else {
    FOR_EACH_NODE (statement, body->first) generate_statement(&emitter, statement);
    emitter_set_line(&emitter, body->token.line);
    if (returns_implicitly) generate_return(&emitter, NULL);
  }
  Function *function = emitter_finish(&emitter);
  function->returns_implicitly = returns_implicitly;
  return function;
}

Function *generate(Unit *unit, Node *script) {
  return generate_function(unit, script, NULL, NULL, name_script(unit));
}
