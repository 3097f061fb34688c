#include "runtime/ffi/c_type.h"

#include <string.h>

#include "base/buffer.h"
#include "tests/unit/suite.h"

static Arena arena;
static Error error;

static const struct {
  const char *text;
  CKind kind;
  size_t size;
} TYPES[] = {
    {"unsigned", C_UNSIGNED, sizeof(unsigned)},
    {" unsigned  long\nlong int count ", C_UNSIGNED, sizeof(long long)},
    {"signed char", C_SIGNED, 1},
    {"const uint16_t", C_UNSIGNED, 2},
    {"ssize_t", C_SIGNED, sizeof(size_t)},
    {"int integer", C_SIGNED, sizeof(int)},
    {"const char *", C_STRING, sizeof(char *)},
    {"char const *const name", C_STRING, sizeof(char *)},
    {"char *const", C_POINTER, sizeof(char *)},
    {"const char **", C_POINTER, sizeof(char *)},
    {"const unsigned char*", C_CONST_POINTER, sizeof(char *)},
    {"struct tm *", C_POINTER, sizeof(char *)},
    {"short[2][3]", C_ARRAY, sizeof(short[2][3])},
    {"{char; double; char;}", C_STRUCT, sizeof(struct {
       char a;
       double b;
       char c;
     })},
};

START_TEST(reads_types) {
  const CType *type = c_type_parse(TYPES[_i].text, &arena, &error);
  ck_assert_msg(type, "%s", error.message);
  ck_assert_int_eq(type->kind, TYPES[_i].kind);
  ck_assert_uint_eq(type->size, TYPES[_i].size);
}

START_TEST(reads_signatures) {
  const CSignature *signature = c_signature_parse("int printf(string, ..., long)", &arena, &error);
  ck_assert(signature->is_variadic && signature->fixed_count == 1 && signature->count == 2);
  ck_assert_uint_eq(c_signature_parse("void(void)", &arena, &error)->count, 0);
  ck_assert_uint_eq(c_signature_parse("void(void *)", &arena, &error)->count, 1);
}

static const char *const MISTAKES[][2] = {
    {"", "expected a type at column 1"},
    {"int", "expected '(' at column 4"},
    {"int(int", "expected ',' or ')' at column 8"},
    {"int(int,)", "expected a type at column 9"},
    {"int() x", "expected the end at column 7"},
    {"int(void, int)", "a value cannot be void at column 5"},
    {"doubel()", "unknown type 'doubel' at column 1; did you mean double?"},
    {"long double()", "long double is not supported at column 1"},
    {"void(struct widget)", "unknown type 'struct widget' at column 6"},
    {"int(...)", "'...' must follow a parameter at column 5"},
    {"int(int, ..., ...)", "expected a type at column 15"},
    {"int(int, ..., float)", "too narrow a type after '...' at column 15; C passes it as double"},
    {"int(int[2])", "an array parameter at column 5; C passes a pointer"},
    {"{}()", "expected a type at column 2"},
    {"{int a, int}()", "only some fields have names at column 9"},
    {"{int a, int a}()", "a second field named 'a' at column 9"},
    {"{int[0]}()", "the array is empty at column 5"},
    {"{int[99999999999999999999]}()", "the array is too large at column 5"},
    {"{char[1073741824], char}()", "the struct is too large at column 20"},
    {"{char[16385]}()", "more than 16384 bytes are passed by value at column 1"},
};

START_TEST(explains_mistakes) {
  ck_assert_ptr_null(c_signature_parse(MISTAKES[_i][0], &arena, &error));
  ck_assert_str_eq(error.message, MISTAKES[_i][1]);
}

static bool parses(const char *start, const char *repeated, int times, const char *end) {
  SCOPED_BUFFER(text);
  buffer_append_text(&text, start);
  for (int i = 0; i < times; i++) buffer_append_text(&text, repeated);
  buffer_append_text(&text, end);
  return c_signature_parse(text.bytes, &arena, &error) != NULL;
}

START_TEST(has_limits) {
  ck_assert(parses("int(int", ",int", C_MAX_PARAMETERS - 1, ")"));
  ck_assert(!parses("int(int", ",int", C_MAX_PARAMETERS, ")"));
  ck_assert(parses("{int", ",int", C_MAX_FIELDS - 1, "}()"));
  ck_assert(!parses("{int", ",int", C_MAX_FIELDS, "}()"));
  ck_assert(!parses("", "{", 100000, "") && strstr(error.message, "too deeply"));
  ck_assert(!parses("{int", "[1]", 100000, "}()") && strstr(error.message, "too deeply"));
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, reads_types, 0, COUNT_OF(TYPES));
  tcase_add_test(tests, reads_signatures);
  tcase_add_loop_test(tests, explains_mistakes, 0, COUNT_OF(MISTAKES));
  tcase_add_test(tests, has_limits);
}
