// Code for every expression but chains of calls.

#include "vm/compiler/generator.h"
#include "vm/compiler/namesakes.h"
#include "vm/symbols.h"
#include "vm/variable.h"

// A list literal is built this many elements at a time, so a long one needs no more registers.
enum { LIST_BATCH = 32 };

static bool is_local(const Emitter *emitter, Register reg) { return reg < emitter->local_top; }

// Tells whether the node is, or assigns to, a local that lives in its register.
static bool is_plain_local(const Node *node) {
  return (node->kind == NODE_NAME || node->kind == NODE_THIS || node->kind == NODE_SUPER) &&
         node->binding.kind == BOUND_TO_LOCAL && !local_needs_cell(node->binding.local);
}

// For a field in a block, whose `this` is a capture.
static Register load_this(Emitter *emitter, const Node *field) {
  Register this = emitter_push(emitter);
  EMIT(emitter, GET_CAPTURE, .capture = field->binding.capture, .result = this);
  return this;
}

// A module keeps its variables alive, and a class its static fields.
static void generate_load(Emitter *emitter, const Node *node, Register result) {
  const Binding *binding = &node->binding;
  if (node->kind == NODE_FIELD && binding->kind == BOUND_TO_LOCAL) {
    EMIT(emitter, GET_FIELD, .field = binding->field, .result = result);
  } else if (node->kind == NODE_FIELD) {
    Register this = load_this(emitter, node);
    EMIT(emitter, GET_FIELD_OF, .instance = this, .field = binding->field, .result = result);
  } else if (binding->kind == BOUND_TO_VARIABLE) {
    EMIT(emitter, GET_VARIABLE, .variable = binding->variable, .result = result);
  } else if (binding->kind == BOUND_TO_CAPTURE) {
    Opcode opcode = local_needs_cell(binding->local) ? OP_GET_CAPTURED_CELL : OP_GET_CAPTURE;
    EMIT_AS(emitter, GET_CAPTURE, opcode, .capture = binding->capture, .result = result);
  } else if (local_needs_cell(binding->local)) {
    EMIT(emitter, GET_CELL, .source = binding->local->reg, .result = result);
  } else {
    emit_move(emitter, binding->local->reg, result);
  }
}

void generate_store(Emitter *emitter, const Node *node, Register source) {
  const Binding *binding = &node->binding;
  emitter_set_line(emitter, node->token.line);
  if (node->kind == NODE_FIELD && binding->kind == BOUND_TO_LOCAL) {
    EMIT(emitter, SET_FIELD, .field = binding->field, .source = source);
  } else if (node->kind == NODE_FIELD) {
    Register this = load_this(emitter, node);
    EMIT(emitter, SET_FIELD_OF, .instance = this, .field = binding->field, .source = source);
    emitter->top--;
  } else if (binding->kind == BOUND_TO_VARIABLE) {
    EMIT(emitter, SET_VARIABLE, .variable = binding->variable, .source = source);
  } else if (binding->kind == BOUND_TO_CAPTURE) {
    EMIT(emitter, SET_CAPTURED_CELL, .capture = binding->capture, .source = source);
  } else {
    EMIT(emitter, SET_CELL, .cell = binding->local->reg, .source = source);
  }
}

static bool is_assignment(const Node *node) {
  return (node->kind == NODE_NAME || node->kind == NODE_FIELD || node->kind == NODE_STATIC_FIELD) &&
         node->first;
}

Register generate_value(Emitter *emitter, const Node *node) {
  unit_check_stack(emitter->unit, &node->token);
  if (is_plain_local(node)) {
    if (node->first) generate_into(emitter, node->first, node->binding.local->reg);
    return node->binding.local->reg;
  }
  if (is_assignment(node)) {
    Register value = generate_value(emitter, node->first);
    bool may_repeat = emitter->break_label || emitter->node->function->kind != FUNCTION_SCRIPT;
    if (may_repeat && node->binding.kind == BOUND_TO_VARIABLE) {
      variable_expect_stores(node->binding.variable);
    }
    generate_store(emitter, node, value);
    return value;
  }
  Register result = emitter_push(emitter);
  generate_into(emitter, node, result);
  return result;
}

Register generate_protect(Emitter *emitter, Register value, const Node *later) {
  while (later && !later->assigns_local) later = later->next;
  if (!later || !is_local(emitter, value)) return value;
  Register copy = emitter_push(emitter);
  emit_move(emitter, value, copy);
  return copy;
}

// Pushes the values of up to LIST_BATCH nodes, moves `*next` past them, and returns how many.
static uint16_t push_batch(Emitter *emitter, const Node **next) {
  uint16_t count = 0;
  for (; *next && count < LIST_BATCH; *next = (*next)->next, count++) {
    generate_into(emitter, *next, emitter_push(emitter));
  }
  return count;
}

// Also for an interpolation, which is a list that is joined.
static void generate_list(Emitter *emitter, const Node *node, Register result) {
  Register first = (Register)emitter->top;
  Register window = emitter_window(emitter, first, 0);
  const Node *next = node->first;
  uint16_t count = push_batch(emitter, &next);
  emitter_set_line(emitter, node->token.line);
  if (!next && node->kind == NODE_INTERPOLATION) {
    EMIT(emitter, INTERPOLATE, .first = first, .count = count, .result = result, .window = window);
    return;
  }
  Register list = next ? first : result;
  EMIT(emitter, NEW_LIST, .first = first, .count = count, .result = list);
  while (next) {
    emitter_set_top(emitter, first + 1U);
    count = push_batch(emitter, &next);
    EMIT(emitter, EXTEND_LIST, .list = list, .first = first + 1, .count = count);
  }
  if (node->kind == NODE_INTERPOLATION) {
    EMIT(emitter, CALL, .receiver = list, .symbol = SYMBOL_JOIN, .result = result,
         .window = window);
  } else {
    emit_move(emitter, list, result);
  }
}

static void generate_map(Emitter *emitter, const Node *node, Register result) {
  Register map = emitter_push(emitter);
  Register base = (Register)emitter->top;
  EMIT(emitter, NEW_MAP, .result = map);
  for (const Node *key = node->first; key; key = key->next->next) {
    Register index = generate_value(emitter, key);
    if (key->next->assigns_local) index = generate_protect(emitter, index, key->next);
    Register source = generate_value(emitter, key->next);
    emitter_set_line(emitter, key->token.line);
    EMIT(emitter, SET_INDEX, .target = map, .index = index, .source = source, .result = base,
         .window = emitter_window(emitter, base, 2));
    emitter->top = base;
  }
  emit_move(emitter, map, result);
}

static void generate_logical(Emitter *emitter, const Node *node, Register result) {
  Register value = emitter_push(emitter);
  Label end = {0};
  FOR_EACH_NODE (operand, node->first) {
    generate_into(emitter, operand, value);
    if (operand->next) emit_jump_when(emitter, value, node->kind == NODE_OR, &end);
  }
  emit_label(emitter, &end);
  emit_move(emitter, value, result);
}

static void generate_conditional(Emitter *emitter, const Node *node, Register result) {
  Label end = {0};
  const Node *condition = node->first;
  for (; condition->next; condition = condition->next->next) {
    Label otherwise = {0};
    generate_branch(emitter, condition, false, &otherwise);
    generate_into(emitter, condition->next, result);
    emit_jump(emitter, &end);
    emit_label(emitter, &otherwise);
  }
  generate_into(emitter, condition, result);
  emit_label(emitter, &end);
}

static void generate_closure(Emitter *emitter, const Node *node, Register result) {
  String *outer_name = emitter->outer_name ? emitter->outer_name : emitter->node->function->name;
  Function *function = generate_function(emitter->unit, node, emitter->class, outer_name,
                                         name_block(emitter, outer_name, node));
  emitter_keep(emitter, value_from_object(function));
  EMIT(emitter, NEW_CLOSURE, .function = function, .result = result);
}

void generate_into(Emitter *emitter, const Node *node, Register result) {
  unit_check_stack(emitter->unit, &node->token);
  // A temporary that has just been pushed for the result can hold the operands until then.
  uint32_t top = emitter->top;
  if (!is_local(emitter, result) && result + 1U == top) emitter->top--;

  emitter_set_line(emitter, node->token.line);
  switch ((NodeKind)node->kind) {
    case NODE_LITERAL:
      EMIT(emitter, CONSTANT, .value = emitter_keep(emitter, node->token.value), .result = result);
      break;
    case NODE_LIST:
    case NODE_INTERPOLATION: generate_list(emitter, node, result); break;
    case NODE_MAP: generate_map(emitter, node, result); break;
    case NODE_CHAIN: generate_chain(emitter, node, result); break;
    case NODE_AND:
    case NODE_OR: generate_logical(emitter, node, result); break;
    case NODE_CONDITIONAL: generate_conditional(emitter, node, result); break;
    case NODE_FUNCTION: generate_closure(emitter, node, result); break;
    default:
      if (is_assignment(node)) {
        emit_move(emitter, generate_value(emitter, node), result);
      } else {
        generate_load(emitter, node, result);
      }
      break;
  }
  emitter->top = top;
}

// `a && b` jumps when false if either does, but when true only if the first has not skipped ahead.
static void generate_logical_branch(Emitter *emitter, const Node *node, bool when, Label *label) {
  bool decisive = node->kind == NODE_OR;
  Label skip = {0};
  FOR_EACH_NODE (operand, node->first) {
    if (operand->next) {
      generate_branch(emitter, operand, decisive, decisive == when ? label : &skip);
    } else {
      generate_branch(emitter, operand, when, label);
    }
  }
  emit_label(emitter, &skip);
}

void generate_branch(Emitter *emitter, const Node *node, bool when, Label *label) {
  unit_check_stack(emitter->unit, &node->token);
  uint32_t top = emitter->top;
  emitter_set_line(emitter, node->token.line);
  if (node->kind == NODE_LITERAL) {
    if (is_falsy(node->token.value) != when) emit_jump(emitter, label);
  } else if (node->kind == NODE_AND || node->kind == NODE_OR) {
    generate_logical_branch(emitter, node, when, label);
  } else if (node->kind != NODE_CHAIN || !generate_chain_branch(emitter, node, when, label)) {
    emit_jump_when(emitter, generate_value(emitter, node), when, label);
  }
  emitter->top = top;
}
