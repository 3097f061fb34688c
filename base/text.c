#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/number_text.h"
#include "base/utf8.h"

static bool is_control(int32_t code_point) {
  return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
}

void text_append_json(Buffer *out, const char *bytes, size_t length) {
  buffer_append_byte(out, '"');
  int size;
  for (size_t i = 0; i < length; i += (size_t)size) {
    int32_t c = utf8_decode_strict(bytes + i, length - i, &size);
    if (c == '"' || c == '\\') {
      buffer_printf(out, "\\%c", c);
    } else if (is_control(c) || c == '<' || c == 0x2028 || c == 0x2029) {
      buffer_printf(out, "\\u%04x", c < 0 ? UTF8_REPLACEMENT : c);
    } else {
      buffer_append(out, bytes + i, (size_t)size);
    }
  }
  buffer_append_byte(out, '"');
}

void text_append_json_number(Buffer *out, double number) {
  ShortText digits = {"null"};
  if (isfinite(number)) number_printf(digits.text, sizeof digits.text, "%.17g", number);
  buffer_append_text(out, digits.text);
}

void text_append_printable(Buffer *out, const char *bytes, size_t length) {
  int size;
  for (size_t i = 0; i < length; i += (size_t)size) {
    int32_t c = utf8_decode_strict(bytes + i, length - i, &size);
    if (!is_control(c)) {
      buffer_append(out, bytes + i, (size_t)size);
    } else if (c == '\n' || c == '\t') {
      buffer_append_text(out, c == '\n' ? "\\n" : "\\t");
    } else {
      size = 1;
      buffer_printf(out, "\\x%02x", (uint8_t)bytes[i]);
    }
  }
}

void text_append_printable_text(Buffer *out, const char *text) {
  text_append_printable(out, text, strlen(text));
}

void text_append_shell_word(Buffer *out, const char *word) {
  static const char PLAIN[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (word[0] != '\0' && word[strspn(word, PLAIN)] == '\0') {
    buffer_append_text(out, word);
    return;
  }
  buffer_append_byte(out, '\'');
  for (; *word; word++) {
    if (*word == '\'') buffer_append_text(out, "'\\'");
    buffer_append(out, word, 1);
  }
  buffer_append_byte(out, '\'');
}

bool text_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_lengthen_ending(const char *path, const char *ending) {
  const char *slash = ending > path ? memrchr(path, '/', (size_t)(ending - 1 - path)) : NULL;
  return slash ? slash + 1 : path;
}

bool text_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text);
  size_t suffix_length = strlen(suffix);
  return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

// Counts the insertions, deletions and replacements between two words, ignoring case.
static size_t edit_distance(const char *a, size_t a_length, const char *b) {
  size_t row[64];
  if (a_length >= COUNT_OF(row)) return SIZE_MAX;
  for (size_t i = 0; i <= a_length; i++) row[i] = i;
  for (; *b; b++) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= a_length; i++) {
      size_t replaced = diagonal + ((a[i - 1] | 0x20) != (*b | 0x20));
      diagonal = row[i];
      row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
    }
  }
  return row[a_length];
}

void text_consider(TextSuggestion *suggestion, const char *candidate) {
  size_t distance = edit_distance(suggestion->typed, suggestion->length, candidate);
  bool is_prefix =
      suggestion->length >= 3 && strncmp(candidate, suggestion->typed, suggestion->length) == 0;
  if (!is_prefix && distance > (suggestion->length + 1) / 3) return;
  if (suggestion->best && distance >= suggestion->best_distance) return;
  suggestion->best = candidate;
  suggestion->best_distance = distance;
}

static ShortText with_unit(double number, int decimals, const char *unit) {
  ShortText result;
  number_printf(result.text, sizeof result.text, "%.*f%s", decimals, number, unit);
  return result;
}

ShortText text_fixed(double number, int decimals) { return with_unit(number, decimals, ""); }

ShortText text_count(uint64_t count) {
  char digits[24];
  int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
  ShortText result = {""};
  char *next = result.text;
  for (int i = 0; i < length; i++) {
    if (i > 0 && (length - i) % 3 == 0) *next++ = ',';
    *next++ = digits[i];
  }
  return result;
}

ShortText text_size(uint64_t bytes) {
  static const char *const UNITS[] = {" B", " KB", " MB", " GB", " TB"};
  double amount = (double)bytes;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++) amount /= 1024;
  return with_unit(amount, unit == 0 ? 0 : 1, UNITS[unit]);
}

ShortText text_seconds(int64_t time_ns) { return text_fixed((double)time_ns / NS_PER_SECOND, 3); }

ShortText text_timestamp(int64_t epoch_ns) {
  struct tm time = {0};
  localtime_r(&(time_t){epoch_ns / NS_PER_SECOND}, &time);
  ShortText stamp = {""};
  strftime(stamp.text, sizeof stamp.text, "%Y_%m_%d_%H_%M_%S", &time);
  return stamp;
}

ShortText text_duration(int64_t duration_ns) {
  if (duration_ns < NS_PER_MS) return with_unit((double)duration_ns / NS_PER_US, 0, " us");
  if (duration_ns < NS_PER_SECOND) return with_unit((double)duration_ns / NS_PER_MS, 2, " ms");
  return with_unit((double)duration_ns / NS_PER_SECOND, 2, " s");
}

typedef struct {
  const char *name;
  double scale;
} Unit;

// Parses a plain decimal number and one of `units`, to a result that fits an int64_t.
static bool parse_quantity(const char *text, const Unit *units, size_t unit_count, double *result) {
  const char *end;
  double amount = number_parse(text, &end);
  if (end == text || end != text + strspn(text, "0123456789.")) return false;
  for (size_t i = 0; i < unit_count; i++) {
    if (strcasecmp(end, units[i].name) != 0) continue;
    *result = round(amount * units[i].scale);
    return *result < 0x1p63;
  }
  return false;
}

bool text_parse_size(const char *text, uint64_t *bytes) {
  static const Unit UNITS[] = {{"", 1},       {"b", 1},       {"k", 0x1p10}, {"kb", 0x1p10},
                               {"m", 0x1p20}, {"mb", 0x1p20}, {"g", 0x1p30}, {"gb", 0x1p30}};
  double amount;
  if (!parse_quantity(text, UNITS, COUNT_OF(UNITS), &amount)) return false;
  *bytes = (uint64_t)amount;
  return true;
}

bool text_parse_duration(const char *text, int64_t *duration_ns) {
  static const Unit UNITS[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6},   {"s", 1e9},
                               {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
  double amount = 0;
  if (strcmp(text, "0") != 0 && !parse_quantity(text, UNITS, COUNT_OF(UNITS), &amount)) {
    return false;
  }
  *duration_ns = (int64_t)amount;
  return true;
}

bool text_parse_switch(const char *text, bool *is_on) {
  *is_on = strcasecmp(text, "true") == 0;
  return *is_on || strcasecmp(text, "false") == 0;
}
