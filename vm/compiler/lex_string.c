// String literals: escapes, interpolation and raw strings. In all of them CRLF reads as LF.

#include "base/utf8.h"
#include "vm/compiler/lexer.h"

static _Noreturn void unterminated(Lexer *lexer, Token token, const char *message) {
  lexer->hit_end_too_soon = true;
  lexer->next = token.start + 1;
  lexer_error(lexer, token.start, token.line, message);
  unit_abandon(lexer->unit);
}

static void copy_character(Lexer *lexer, Buffer *text) {
  char c = *lexer->next++;
  lexer->line += c == '\n';
  if (c != '\r' || *lexer->next != '\n') buffer_append(text, &c, 1);
}

static Token finish(Lexer *lexer, Token token, TokenType type, const char *bytes, size_t length) {
  unit_require(lexer->unit, !lexer->unit->scratch.failed);
  token.value = value_from_object(unit_string(lexer->unit, bytes, length));
  token.type = type;
  token.length = (uint32_t)(lexer->next - token.start);
  return token;
}

// Returns -1 unless `count` hex digits follow.
static int64_t hex_digits(Lexer *lexer, int count) {
  int64_t value = 0;
  for (; count > 0; count--, lexer->next++) {
    char c = *lexer->next;
    int lower = c | 0x20;
    if (c >= '0' && c <= '9') {
      value = value * 16 + (c - '0');
    } else if (lower >= 'a' && lower <= 'f') {
      value = value * 16 + (lower - 'a' + 10);
    } else {
      return -1;
    }
  }
  return value;
}

// Reads what follows a backslash. Returns what is wrong with it, or NULL.
static const char *escape(Lexer *lexer, Buffer *text) {
  static const char LETTERS[] = "0\"\\%abefnrtv";
  static const char MEANINGS[] = "\0\"\\%\a\b\x1b\f\n\r\t\v";
  char c = *lexer->next;
  if (lexer->next == lexer->end || c == '\n') return "Invalid escape character.";
  lexer->next++;
  const char *letter = memchr(LETTERS, c, sizeof LETTERS - 1);
  if (letter) {
    buffer_append(text, &MEANINGS[letter - LETTERS], 1);
  } else if (c == 'x') {
    int64_t byte = hex_digits(lexer, 2);
    if (byte < 0) return "Invalid byte escape sequence; \\x takes 2 hex digits.";
    buffer_append_byte(text, (uint8_t)byte);
  } else if (c == 'u' || c == 'U') {
    int64_t code_point = hex_digits(lexer, c == 'u' ? 4 : 8);
    if (code_point < 0) return "Invalid Unicode escape sequence; \\u takes 4 hex digits and \\U 8.";
    if (code_point > UTF8_MAX_CODE_POINT) return "Code point cannot be greater than 0x10ffff.";
    char bytes[UTF8_MAX_BYTES];
    buffer_append(text, bytes, (size_t)utf8_write((uint32_t)code_point, bytes));
  } else {
    return "Invalid escape character.";
  }
  return NULL;
}

// Reads what follows a percent sign. Returns what is wrong with it, or NULL.
static const char *open_interpolation(Lexer *lexer) {
  if (*lexer->next != '(') return "Expect '(' after '%'; write a percent sign as \\%.";
  if (lexer->interpolations == MAX_INTERPOLATION_NESTING) {
    return "Interpolation may only nest 8 levels deep.";
  }
  lexer->next++;
  lexer->open_parentheses[lexer->interpolations++] = 1;
  return NULL;
}

Token lexer_string(Lexer *lexer, Token token) {
  Buffer *text = &lexer->unit->scratch;
  buffer_truncate(text, 0);
  for (;;) {
    const char *start = lexer->next;
    if (start == lexer->end) unterminated(lexer, token, "Unterminated string.");
    if (*start != '"' && *start != '%' && *start != '\\') {
      copy_character(lexer, text);
      continue;
    }
    lexer->next++;
    if (*start == '"') return finish(lexer, token, TOKEN_STRING, buffer_text(text), text->length);
    const char *fault = *start == '%' ? open_interpolation(lexer) : escape(lexer, text);
    if (fault) {
      lexer_error(lexer, start, lexer->line, fault);  // The string goes on, so parsing can too.
    } else if (*start == '%') {
      return finish(lexer, token, TOKEN_INTERPOLATION, buffer_text(text), text->length);
    }
  }
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

Token lexer_raw_string(Lexer *lexer, Token token) {
  const char *close = memmem(lexer->next, (size_t)(lexer->end - lexer->next), "\"\"\"", 3);
  if (!close) unterminated(lexer, token, "Unterminated raw string.");
  Buffer *text = &lexer->unit->scratch;
  buffer_truncate(text, 0);
  while (lexer->next < close) copy_character(lexer, text);
  lexer->next += 3;

  // A line that holds nothing but the quotes is not part of the string.
  const char *first = buffer_text(text);
  const char *last = first + text->length;
  const char *opening = first;
  const char *closing = last;
  while (is_blank(*opening)) opening++;
  while (closing > first && is_blank(closing[-1])) closing--;
  if (closing > first && closing[-1] == '\n') last = closing - 1;
  if (*opening == '\n') first = MIN(opening + 1, last);
  return finish(lexer, token, TOKEN_STRING, first, (size_t)(last - first));
}
