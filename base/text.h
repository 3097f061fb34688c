// Text for other readers: users' strings escaped so that they stay text, and quantities with units.
// Nothing here depends on the locale.

#ifndef NESTBOX_BASE_TEXT_H
#define NESTBOX_BASE_TEXT_H

#include "base/buffer.h"

// Appends a quoted JSON string that is also safe inside an HTML <script>. Bytes that are not UTF-8
// become U+FFFD.
void text_append_json(Buffer *out, const char *bytes, size_t length);

// Appends a JSON number that reads back exactly; NaN and the infinities become null.
void text_append_json_number(Buffer *out, double number);

// Appends text that stays on one line and cannot drive a terminal: control characters and bytes
// that are not UTF-8 become escapes such as \n and \x1b.
void text_append_printable(Buffer *out, const char *bytes, size_t length);
// The same for text that ends at its NUL.
void text_append_printable_text(Buffer *out, const char *text);

// Appends one word of a command line, quoted if a shell needs that.
void text_append_shell_word(Buffer *out, const char *word);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
// Takes an ending of `path`, which is empty at first, and adds the part before it, if there is one.
const char *text_lengthen_ending(const char *path, const char *ending);

// Finds the word that a mistyped one was most likely meant to be. Set the first two members, and
// offer each candidate; `best` stays NULL if none is close.
typedef struct {
  const char *typed;
  size_t length;
  const char *best;
  size_t best_distance;
} TextSuggestion;

void text_consider(TextSuggestion *suggestion, const char *candidate);

// Returned by value, so that `text_size(n).text` can be an argument of printf.
typedef struct {
  char text[40];
} ShortText;

ShortText text_fixed(double number, int decimals);  // "12.50"
ShortText text_count(uint64_t count);               // "1,234,567"
ShortText text_size(uint64_t bytes);                // "512 B", "1.5 MB"
ShortText text_seconds(int64_t time_ns);            // "1.250", in one unit whatever the size.
ShortText text_duration(int64_t duration_ns);       // "85 us", "3.20 ms", "1.50 s"
ShortText text_timestamp(
    int64_t epoch_ns);  // "2030_03_17_09_00_00", local, as the JDK names files.

// Parse "64M" and "1.5s". Sizes take K, M and G, and times ns, us, ms, s, m, h and d, in either
// case. A time needs its unit unless it is 0.
MUST_CHECK bool text_parse_size(const char *text, uint64_t *bytes);
MUST_CHECK bool text_parse_duration(const char *text, int64_t *duration_ns);
// Parses "true" or "false", in either case.
MUST_CHECK bool text_parse_switch(const char *text, bool *is_on);

#endif
