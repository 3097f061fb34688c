// Code for chains of calls and operators.
//
// A chain keeps its running value in `base`, the first register that was free when it began. Each
// SEND becomes a general call, or else the instruction that its symbol has for built-in classes.

#include "vm/compiler/generator.h"
#include "vm/symbols.h"

// MOVE is opcode 0, and stands for "none" here.
typedef struct {
  Opcode plain;
  Opcode constant_right;
  Opcode constant_left;
} Shortcut;

// An instruction in place of a primitive saves the lookup and the call.
static const Shortcut SHORTCUTS[SYMBOL_CALL] = {
    [SYMBOL_ADD] = {OP_ADD, OP_ADD_RK, OP_ADD_KR},
    [SYMBOL_SUBTRACT] = {OP_SUBTRACT, OP_SUBTRACT_RK, OP_SUBTRACT_KR},
    [SYMBOL_MULTIPLY] = {OP_MULTIPLY, OP_MULTIPLY_RK, OP_MULTIPLY_KR},
    [SYMBOL_DIVIDE] = {OP_DIVIDE, OP_DIVIDE_RK, OP_DIVIDE_KR},
    [SYMBOL_MODULO] = {.plain = OP_MODULO, .constant_right = OP_MODULO_RK},
    [SYMBOL_BIT_AND] = {.plain = OP_BIT_AND, .constant_right = OP_BIT_AND_RK},
    [SYMBOL_SHIFT_LEFT] = {.plain = OP_SHIFT_LEFT, .constant_right = OP_SHIFT_LEFT_RK},
    [SYMBOL_SHIFT_RIGHT] = {.plain = OP_SHIFT_RIGHT, .constant_right = OP_SHIFT_RIGHT_RK},
    [SYMBOL_GET_INDEX] = {.plain = OP_GET_INDEX, .constant_right = OP_GET_INDEX_RK},
    [SYMBOL_BIT_OR].plain = OP_BIT_OR,
    [SYMBOL_BIT_XOR].plain = OP_BIT_XOR,
    [SYMBOL_EQUAL].plain = OP_EQUAL,
    [SYMBOL_NOT_EQUAL].plain = OP_NOT_EQUAL,
    [SYMBOL_LESS].plain = OP_LESS,
    [SYMBOL_LESS_EQUAL].plain = OP_LESS_EQUAL,
    [SYMBOL_GREATER].plain = OP_GREATER,
    [SYMBOL_GREATER_EQUAL].plain = OP_GREATER_EQUAL,
    [SYMBOL_IS].plain = OP_IS,
    [SYMBOL_NOT].plain = OP_NOT,
    [SYMBOL_NEGATE].plain = OP_NEGATE,
    [SYMBOL_FLOOR].plain = OP_FLOOR,
    [SYMBOL_ABS].plain = OP_ABS,
    [SYMBOL_SQRT].plain = OP_SQRT,
    [SYMBOL_COUNT].plain = OP_COUNT,
    [SYMBOL_LIST_ADD].plain = OP_LIST_ADD,
    [SYMBOL_SET_INDEX].plain = OP_SET_INDEX,
};

typedef struct {
  Symbol
      opposite;  // Holds exactly when this does not, for the operands that a test handles itself.
  Opcode plain;
  Opcode constant_right;
  Opcode null_right;
} Test;

static const Test TESTS[SYMBOL_CALL] = {
    [SYMBOL_EQUAL] = {SYMBOL_NOT_EQUAL, OP_TEST_EQUAL, OP_TEST_EQUAL_RK, OP_TEST_NULL},
    [SYMBOL_NOT_EQUAL] = {SYMBOL_EQUAL, OP_TEST_NOT_EQUAL, OP_TEST_NOT_EQUAL_RK, OP_TEST_NOT_NULL},
    [SYMBOL_LESS] = {SYMBOL_GREATER_EQUAL, OP_TEST_LESS, OP_TEST_LESS_RK, 0},
    [SYMBOL_LESS_EQUAL] = {SYMBOL_GREATER, OP_TEST_LESS_EQUAL, OP_TEST_LESS_EQUAL_RK, 0},
    [SYMBOL_GREATER] = {SYMBOL_LESS_EQUAL, OP_TEST_GREATER, OP_TEST_GREATER_RK, 0},
    [SYMBOL_GREATER_EQUAL] = {SYMBOL_LESS, OP_TEST_GREATER_EQUAL, OP_TEST_GREATER_EQUAL_RK, 0},
};

static Shortcut shortcut_for(const Node *send) {
  return send->send.symbol < SYMBOL_CALL ? SHORTCUTS[send->send.symbol] : (Shortcut){0};
}

static Register generate_operand(Emitter *emitter, const Node *node) {
  return generate_protect(emitter, generate_value(emitter, node), node->next);
}

static void generate_shortcut(Emitter *emitter, const Node *send, Register receiver,
                              Register window, Register result) {
  Shortcut shortcut = shortcut_for(send);
  const Node *argument = send->first;
  if (!argument) {
    emitter_set_line(emitter, send->token.line);
    EMIT_AS(emitter, NOT, shortcut.plain, .operand = receiver, .result = result, .window = window);
  } else if (argument->kind == NODE_LITERAL && shortcut.constant_right) {
    emitter_set_line(emitter, send->token.line);
    EMIT_AS(emitter, ADD_RK, shortcut.constant_right, .left = receiver,
            .right = emitter_keep(emitter, argument->token.value), .result = result,
            .window = window);
  } else if (!argument->next) {
    Register right = generate_value(emitter, argument);
    emitter_set_line(emitter, send->token.line);
    EMIT_AS(emitter, ADD, shortcut.plain, .left = receiver, .right = right, .result = result,
            .window = window);
  } else {
    Register index = generate_operand(emitter, argument);
    Register source = generate_value(emitter, argument->next);
    emitter_set_line(emitter, send->token.line);
    EMIT(emitter, SET_INDEX, .target = receiver, .index = index, .source = source, .result = result,
         .window = window);
  }
}

// Arguments are computed where the callee expects them. One or two that are locals are left where
// they are, for the call itself to copy.
static void generate_call(Emitter *emitter, const Node *send, bool is_super, Register receiver,
                          Register window, Register result) {
  Symbol symbol = send->send.symbol;
  uint16_t count = (uint16_t)send->send.argument_count;
  Register sources[2] = {0};
  bool is_in_place = true;
  uint32_t place = window + 1U;
  FOR_EACH_NODE (argument, send->first) {
    emitter_set_top(emitter, place);
    if (count > COUNT_OF(sources) || is_super) {
      generate_into(emitter, argument, emitter_push(emitter));
    } else {
      Register source = sources[place - window - 1] = generate_operand(emitter, argument);
      is_in_place &= source == place;
    }
    place++;
  }

  bool is_fn = symbol == (Symbol)SYMBOL_CALL + count;
  emitter_set_line(emitter, send->token.line);
  if (is_super) {
    EMIT(emitter, CALL_SUPER, .receiver = receiver, .symbol = symbol, .count = count,
         .result = result, .window = window);
  } else if (is_in_place) {
    EMIT_AS(emitter, CALL, is_fn ? OP_CALL_FN : OP_CALL, .receiver = receiver, .symbol = symbol,
            .count = count, .result = result, .window = window);
  } else if (count == 1) {
    EMIT_AS(emitter, CALL_1, is_fn ? OP_CALL_FN_1 : OP_CALL_1, .receiver = receiver,
            .symbol = symbol, .first = sources[0], .result = result, .window = window);
  } else {
    EMIT_AS(emitter, CALL_2, is_fn ? OP_CALL_FN_2 : OP_CALL_2, .receiver = receiver,
            .symbol = symbol, .first = sources[0], .second = sources[1], .result = result,
            .window = window);
  }
}

// Generates the chain up to but not including `end`. The last value goes to `result`, and the
// register that holds it is returned: that is another if no SEND was generated.
static Register generate_until(Emitter *emitter, const Node *chain, const Node *end,
                               Register result) {
  Register base = (Register)emitter->top;
  const Node *head = chain->first;
  const Node *send = head->next;
  Register value = 0;
  bool is_constant_left = send != end && head->kind == NODE_LITERAL &&
                          is_number(head->token.value) && shortcut_for(send).constant_left;
  if (!is_constant_left) value = generate_value(emitter, head);

  for (; send != end; send = send->next) {
    bool is_first = send == head->next;
    bool is_super = is_first && head->kind == NODE_SUPER;
    Register target = send->next == end ? result : base;
    Register window = emitter_window(emitter, base, send->send.argument_count);
    if (is_first && is_constant_left) {
      Register right = generate_value(emitter, send->first);
      emitter_set_line(emitter, send->token.line);
      EMIT_AS(emitter, ADD_KR, shortcut_for(send).constant_left, .left = head->token.value,
              .right = right, .result = target, .window = window);
    } else if (shortcut_for(send).plain && !is_super) {
      generate_shortcut(emitter, send, generate_protect(emitter, value, send->first), window,
                        target);
    } else {
      generate_call(emitter, send, is_super, generate_protect(emitter, value, send->first), window,
                    target);
    }
    value = target;
    emitter->top = base + 1U;
  }
  return value;
}

void generate_chain(Emitter *emitter, const Node *chain, Register result) {
  generate_until(emitter, chain, NULL, result);
}

Register generate_last_receiver(Emitter *emitter, const Node *chain) {
  Register receiver = generate_until(emitter, chain, chain->last, (Register)emitter->top);
  return generate_protect(emitter, receiver, chain->last->first);
}

bool generate_chain_branch(Emitter *emitter, const Node *chain, bool when, Label *label) {
  const Node *send = chain->last;
  Symbol symbol = send->send.symbol;
  if (symbol >= SYMBOL_CALL || (!TESTS[symbol].plain && symbol != SYMBOL_NOT)) return false;
  if (chain->first->kind == NODE_SUPER && chain->first->next == send) return false;

  Register base = (Register)emitter->top;
  Register window = emitter_window(emitter, base, 1);
  Register left = generate_last_receiver(emitter, chain);
  const Test *test = &TESTS[when ? symbol : TESTS[symbol].opposite];
  if (symbol == SYMBOL_NOT) {
    emitter_set_line(emitter, send->token.line);
    EMIT_AS(emitter, TEST_FALSY, when ? OP_TEST_FALSY : OP_TEST_TRUTHY, .operand = left,
            .result = base, .window = window);
  } else if (send->first->kind == NODE_LITERAL) {
    Value right = emitter_keep(emitter, send->first->token.value);
    emitter_set_line(emitter, send->token.line);
    EMIT_AS(emitter, TEST_LESS_RK,
            right == VALUE_NULL && test->null_right ? test->null_right : test->constant_right,
            .left = left, .right = right, .symbol = symbol, .result = base, .window = window);
  } else {
    Register right = generate_value(emitter, send->first);
    emitter_set_line(emitter, send->token.line);
    EMIT_AS(emitter, TEST_LESS, test->plain, .left = left, .right = right, .symbol = symbol,
            .result = base, .window = window);
  }
  emit_jump_when(emitter, base, when, label);
  return true;
}
