// Colour, for the streams that console_has_color allows it on.

#ifndef NESTBOX_BASE_STYLE_H
#define NESTBOX_BASE_STYLE_H

#include "base/buffer.h"

#define STYLE_BOLD "\x1b[1m"
#define STYLE_ERROR "\x1b[1;31m"
#define STYLE_RESULT "\x1b[36m"
#define STYLE_RESET "\x1b[0m"

// With no style, appends the text alone.
static inline void style_append(Buffer *out, const char *style, const char *text, size_t length) {
  if (style) buffer_append_text(out, style);
  buffer_append(out, text, length);
  if (style) buffer_append_text(out, STYLE_RESET);
}

#endif
