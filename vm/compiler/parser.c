#include "vm/compiler/parser.h"

#include "base/text.h"

Token parser_advance(Parser *parser) {
  parser->previous = parser->current;
  parser->open_braces +=
      (parser->current.type == TOKEN_LEFT_BRACE) - (parser->current.type == TOKEN_RIGHT_BRACE);
  parser->current = lexer_next(&parser->lexer);
  return parser->previous;
}

void parser_fail(Parser *parser, const char *message) {
  // The lexer has already reported an ERROR token.
  if (!parser->is_lost && parser->current.type != TOKEN_ERROR) {
    unit_error(parser->unit, &parser->current, "%s", message);
  }
  parser->is_lost = true;
}

Token parser_expect(Parser *parser, TokenType type, const char *message) {
  if (parser_check(parser, type)) return parser_advance(parser);
  parser_fail(parser, message);
  return parser->current;
}

// Skips to the end of the line, or to the brace that closes the block. At the end of the source the
// parser stays lost, as there is nothing more to say.
static void recover(Parser *parser, int open_braces, TokenType closer) {
  for (; parser->current.type != TOKEN_END; parser_advance(parser)) {
    TokenType type = parser->current.type;
    if (parser->open_braces <= open_braces && (type == TOKEN_NEWLINE || type == closer)) {
      parser->open_braces = open_braces;
      parser->is_lost = false;
      return;
    }
  }
}

void parser_lines(Parser *parser, Node *parent, TokenType closer,
                  void (*parse_item)(Parser *, Node *)) {
  int open_braces = parser->open_braces;
  parser_skip_newline(parser);
  while (!parser->is_lost && parser->current.type != closer && parser->current.type != TOKEN_END) {
    parse_item(parser, parent);
    // A class's last method may share its line with the brace; a block's last statement may not.
    bool may_close = parent->kind == NODE_CLASS && parser_check(parser, closer);
    if (!may_close && !parser_check(parser, TOKEN_NEWLINE) && !parser_check(parser, TOKEN_END)) {
      parser_fail(parser, parent->kind == NODE_CLASS ? "Expect newline after definition in class."
                                                     : "Expect newline after statement.");
    }
    if (parser->is_lost) recover(parser, open_braces, closer);
    parser_skip_newline(parser);
  }
}

void parser_enter(Parser *parser) {
  unit_check_stack(parser->unit, &parser->current);
  if (++parser->nesting <= MAX_NESTING) return;
  unit_error(parser->unit, &parser->current, "Code cannot be nested more than %d levels deep.",
             MAX_NESTING);
  unit_abandon(parser->unit);
}

Node *parser_literal(Parser *parser, Token token, Value value) {
  token.value = value;
  return parser_node(parser, NODE_LITERAL, token);
}

// For an expression in a frame of that method, or of a block in it.
static const EnclosingMethod *enclosing_method(Unit *unit, const Function *function) {
  const char *name = (function->outer_name ?: function->name)->bytes;
  EnclosingMethod *method = unit_allocate(unit, sizeof *method);
  method->is_constructor = text_starts_with(name, "init ");
  if (method->is_constructor) name += strlen("init ");
  method->name = (Token){name, .length = (uint32_t)strcspn(name, "("), .type = TOKEN_NAME};
  return method;
}

Node *parse(Unit *unit) {
  Parser parser = {.unit = unit, .lexer = lexer_new(unit)};
  if (unit->frame && unit->frame->receiver != VALUE_ABSENT) {
    parser.method = enclosing_method(unit, unit->frame->function);
  }
  parser_advance(&parser);
  Node *script = parse_new_function(&parser, FUNCTION_SCRIPT, parser.current);
  script->function->name = unit_format(unit, "(script)");
  if (unit->flags & COMPILE_EXPRESSION) {
    parser_skip_newline(&parser);
    node_append(script, parse_expression(&parser));
    parser_skip_newline(&parser);
    parser_expect(&parser, TOKEN_END, "Expect end of expression.");
  } else {
    node_append(script, parser_node(&parser, NODE_BLOCK, parser.current));
    parser_lines(&parser, script->last, TOKEN_END, parse_definition);
    script->last->token = parser.previous.start ? parser.previous : parser.current;
  }
  return script;
}
