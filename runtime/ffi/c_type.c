#include "runtime/ffi/c_type.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/ffi/c_names.h"

// A function that fails has set the error, and returns NULL or false.
typedef struct {
  const char *text;
  const char *next;  // Never at a space.
  Arena *arena;
  Error *error;
  int nesting;
} Parser;

enum { MAX_TYPE_NAME = 64 };

PRINTF_LIKE(3, 4) static void explain(Parser *parser, const char *at, const char *format, ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  // Advice, which follows a semicolon, stays last.
  const char *advice = strchrnul(message, ';');
  error_set(parser->error, "%.*s at column %td%s", (int)(advice - message), message,
            at - parser->text + 1, advice);
}

// Gives NULL, which is also false.
#define FAIL(...) (explain(__VA_ARGS__), NULL)

static void *copy(Parser *parser, const void *bytes, size_t size) {
  void *memory = arena_allocate(parser->arena, size + 1);  // Zeroed, which ends a string.
  if (!memory) error_out_of_memory(parser->error);
  return memory ? memcpy(memory, bytes, size) : NULL;
}

// Tokens.

static void advance(Parser *parser, size_t length) {
  parser->next += length;
  parser->next += strspn(parser->next, " \t\r\n");
}

static size_t word_length(const char *text) {
  if (isdigit((unsigned char)*text)) return 0;
  return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

static bool is_at(const Parser *parser, const char *token) {
  size_t length = strlen(token);
  return strncmp(parser->next, token, length) == 0 &&
         (word_length(token) == 0 || word_length(parser->next) == length);
}

static bool accept(Parser *parser, const char *token) {
  if (!is_at(parser, token)) return false;
  advance(parser, strlen(token));
  return true;
}

// Returns true if one of them was `const`.
static bool skip_qualifiers(Parser *parser) {
  for (bool is_const = false;;) {
    if (accept(parser, "const")) {
      is_const = true;
    } else if (!accept(parser, "restrict") && !accept(parser, "volatile")) {
      return is_const;
    }
  }
}

// Types.

static bool parse_declaration(Parser *parser, CField *declared);

// Tells a word that can go on with a type, as in "unsigned long", from the name that follows one.
static bool is_at_number_word(const Parser *parser) {
  static const char *const WORDS[] = {"signed", "unsigned", "char",  "short",
                                      "int",    "long",     "double"};
  for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
    if (is_at(parser, WORDS[i])) return true;
  }
  return false;
}

// A name that is too long is cut, and is unknown anyway.
static bool parse_type_name(Parser *parser, char name[MAX_TYPE_NAME]) {
  bool is_tag = is_at(parser, "struct") || is_at(parser, "union") || is_at(parser, "enum");
  name[0] = '\0';
  for (int words = 0; words < 1 + is_tag || is_at_number_word(parser); words++) {
    size_t length = word_length(parser->next);
    if (length == 0) return FAIL(parser, parser->next, "expected a type");
    size_t used = strlen(name);
    snprintf(name + used, MAX_TYPE_NAME - used, "%s%.*s", words > 0 ? " " : "",
             (int)MIN(length, MAX_TYPE_NAME), parser->next);
    advance(parser, length);
  }
  return true;
}

static const CType *unknown_type(Parser *parser, const char *at, const char *name) {
  if (strcmp(name, "long double") == 0) return FAIL(parser, at, "long double is not supported");
  const char *suggestion = c_names_suggest(name);
  if (suggestion) return FAIL(parser, at, "unknown type '%s'; did you mean %s?", name, suggestion);
  return FAIL(parser, at, "unknown type '%s'", name);
}

static bool add_field(Parser *parser, CType *type, CField *fields) {
  const char *at = parser->next;
  if (type->count == C_MAX_FIELDS) return FAIL(parser, at, "more than %d fields", C_MAX_FIELDS);
  CField field;
  if (!parse_declaration(parser, &field)) return false;
  if (type->count > 0 && !field.name != !fields[0].name) {
    return FAIL(parser, at, "only some fields have names");
  }
  if (field.name && c_type_find_field(type, field.name)) {
    return FAIL(parser, at, "a second field named '%s'", field.name);
  }
  field.offset = c_align(type->size, field.type->alignment);
  fields[type->count++] = field;
  type->size = field.offset + field.type->size;
  type->alignment = MAX(type->alignment, field.type->alignment);
  return type->size <= C_MAX_TYPE_SIZE || FAIL(parser, at, "the struct is too large");
}

// As in a header, a semicolon may end each field.
static const CType *parse_struct(Parser *parser) {
  if (++parser->nesting > C_MAX_NESTING) return FAIL(parser, parser->next, "nested too deeply");
  CField fields[C_MAX_FIELDS];
  CType type = {.kind = C_STRUCT, .alignment = 1, .fields = fields};
  do {
    if (!add_field(parser, &type, fields)) return NULL;
  } while ((accept(parser, ",") || accept(parser, ";")) && !is_at(parser, "}"));
  if (!accept(parser, "}")) return FAIL(parser, parser->next, "expected ',' or '}'");
  parser->nesting--;
  type.size = c_align(type.size, type.alignment);
  type.fields = copy(parser, fields, type.count * sizeof *fields);
  return type.fields ? copy(parser, &type, sizeof type) : NULL;
}

// What a pointer points to need not be known, so "FILE*" works.
static const CType *parse_type(Parser *parser) {
  static const CType CONST_POINTER = {
      .kind = C_CONST_POINTER, .size = sizeof(void *), .alignment = _Alignof(void *)};
  bool is_const = skip_qualifiers(parser);
  const char *at = parser->next;
  char name[MAX_TYPE_NAME] = "";
  const CType *type = NULL;
  if (accept(parser, "{") ? !(type = parse_struct(parser)) : !parse_type_name(parser, name)) {
    return NULL;
  }
  is_const |= skip_qualifiers(parser);
  int stars = 0;
  for (; accept(parser, "*"); stars++) skip_qualifiers(parser);
  if (stars == 1 && is_const) {
    return strcmp(name, "char") == 0 ? c_names_find("string") : &CONST_POINTER;
  }
  if (stars > 0) return c_names_find("pointer");
  if (!type) type = c_names_find(name);
  return type ? type : unknown_type(parser, at, name);
}

// "int[2][3]" is two arrays of three, so the rest is parsed before the first is made.
static const CType *parse_dimensions(Parser *parser, const CType *element) {
  const char *at = parser->next;
  if (!accept(parser, "[")) return element;
  if (!isdigit((unsigned char)*parser->next)) return FAIL(parser, parser->next, "expected a count");
  uint64_t count = 0;
  for (; isdigit((unsigned char)*parser->next); parser->next++) {
    count = MIN(count * 10 + (uint64_t)(*parser->next - '0'), C_MAX_TYPE_SIZE + UINT64_C(1));
  }
  advance(parser, 0);
  if (!accept(parser, "]")) return FAIL(parser, parser->next, "expected ']'");
  if (++parser->nesting > C_MAX_NESTING) return FAIL(parser, at, "nested too deeply");
  if (!(element = parse_dimensions(parser, element))) return NULL;
  parser->nesting--;
  if (count == 0) return FAIL(parser, at, "the array is empty");
  if (count * element->size > C_MAX_TYPE_SIZE) return FAIL(parser, at, "the array is too large");
  CType type = {C_ARRAY, count * element->size, element->alignment, count, NULL, element};
  return copy(parser, &type, sizeof type);
}

static bool parse_declaration(Parser *parser, CField *declared) {
  *declared = (CField){0};
  const char *at = parser->next;
  const CType *type = parse_type(parser);
  if (!type) return false;
  if (type->kind == C_VOID) return FAIL(parser, at, "a value cannot be void");
  size_t length = word_length(parser->next);
  if (length > 0 && !(declared->name = copy(parser, parser->next, length))) return false;
  advance(parser, length);
  declared->type = parse_dimensions(parser, type);
  return declared->type != NULL;
}

// Signatures.

static bool add_parameter(Parser *parser, CSignature *signature) {
  const char *at = parser->next;
  if (!signature->is_variadic && accept(parser, "...")) {
    signature->is_variadic = true;
    return signature->count > 0 || FAIL(parser, at, "'...' must follow a parameter");
  }
  if (signature->count == C_MAX_PARAMETERS) {
    return FAIL(parser, at, "more than %d parameters", C_MAX_PARAMETERS);
  }
  CField parameter;
  if (!parse_declaration(parser, &parameter)) return false;
  const CType *type = parameter.type;
  if (type->kind == C_ARRAY) return FAIL(parser, at, "an array parameter; C passes a pointer");
  bool is_float = type->kind == C_FLOAT;
  if (signature->is_variadic && type->kind != C_STRUCT &&
      type->size < (is_float ? sizeof(double) : sizeof(int))) {
    return FAIL(parser, at, "too narrow a type after '...'; C passes it as %s",
                is_float ? "double" : "int");
  }
  signature->parameters[signature->count++] = type;
  if (!signature->is_variadic) signature->fixed_count++;
  return true;
}

static bool parse_parameters(Parser *parser, CSignature *signature) {
  if (!accept(parser, "(")) return FAIL(parser, parser->next, "expected '('");
  const char *first = parser->next;
  accept(parser, "void");
  if (accept(parser, ")")) return true;
  parser->next = first;
  do {
    if (!add_parameter(parser, signature)) return false;
  } while (accept(parser, ","));
  return accept(parser, ")") || FAIL(parser, parser->next, "expected ',' or ')'");
}

static Parser begin(const char *text, Arena *arena, Error *error) {
  Parser parser = {text, text, arena, error, 0};
  advance(&parser, 0);
  return parser;
}

static bool end(Parser *parser) {
  return *parser->next == '\0' || FAIL(parser, parser->next, "expected the end");
}

const CType *c_type_parse(const char *text, Arena *arena, Error *error) {
  Parser parser = begin(text, arena, error);
  CField declared;
  return parse_declaration(&parser, &declared) && end(&parser) ? declared.type : NULL;
}

const CSignature *c_signature_parse(const char *text, Arena *arena, Error *error) {
  Parser parser = begin(text, arena, error);
  const CType *parameters[C_MAX_PARAMETERS];
  CSignature signature = {.result = parse_type(&parser), .parameters = parameters};
  if (!signature.result) return NULL;
  advance(&parser, word_length(parser.next));  // The function's name, if it came from a header.
  if (!parse_parameters(&parser, &signature) || !end(&parser)) return NULL;

  uint64_t size = signature.result->size;
  for (size_t i = 0; i < signature.count; i++) size += parameters[i]->size;
  if (size > C_MAX_CALL_SIZE) {
    return FAIL(&parser, text, "more than %d bytes are passed by value", C_MAX_CALL_SIZE);
  }
  signature.parameters = copy(&parser, parameters, signature.count * sizeof(CType *));
  return signature.parameters ? copy(&parser, &signature, sizeof signature) : NULL;
}

const CField *c_type_find_field(const CType *type, const char *name) {
  for (size_t i = 0; type->kind == C_STRUCT && i < type->count; i++) {
    if (type->fields[i].name && strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
  }
  return NULL;
}
