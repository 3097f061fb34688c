// UTF-8, one code point at a time.

#ifndef NESTBOX_BASE_UTF8_H
#define NESTBOX_BASE_UTF8_H

#include "base/macros.h"

enum { UTF8_MAX_BYTES = 4, UTF8_MAX_CODE_POINT = 0x10ffff, UTF8_REPLACEMENT = 0xfffd };

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool utf8_is_continuation(char byte) { return ((uint8_t)byte & 0xc0) == 0x80; }

static inline bool utf8_is_ascii(const char *bytes, size_t length) {
  uint8_t all_bits = 0;
  for (size_t i = 0; i < length; i++) all_bits |= (uint8_t)bytes[i];
  return all_bits < 0x80;
}

// Returns the number of bytes written.
int utf8_write(uint32_t code_point, char out[UTF8_MAX_BYTES]);

// Decodes the sequence at the start of `bytes`, of which at least one is available, and stores its
// size. A malformed sequence gives -1 and size 1. Like Wren, this accepts surrogates and overlong
// forms.
int32_t utf8_decode(const char *bytes, size_t available, int *size);

// The same for other programs' readers: all that Unicode forbids is malformed.
int32_t utf8_decode_strict(const char *bytes, size_t available, int *size);

#endif
