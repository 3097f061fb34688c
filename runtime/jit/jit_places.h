// How the tools name a place in compiled code. The text is safe on a terminal.

#ifndef NESTBOX_RUNTIME_JIT_JIT_PLACES_H
#define NESTBOX_RUNTIME_JIT_JIT_PLACES_H

#include "base/text.h"
#include "jit/jit.h"
#include "vm/describe.h"
#include "vm/function.h"

// As in a profile, built-in code has no lines.
static inline uint32_t jit_place_line(JitPlace place) {
  return describe_is_users(place.function) ? function_line_at(place.function, place.offset) : 0;
}

static inline void jit_function_append(const Function *function, Buffer *out) {
  SCOPED_BUFFER(name);
  function_append_full_name(function, &name);
  text_append_printable(out, name.bytes, name.length);
  out->failed |= name.failed;
}

// Appends "Tree.check at trees.wren:12", or "Sequence.each(_)".
static inline void jit_place_append(JitPlace place, Buffer *out) {
  jit_function_append(place.function, out);
  if (!describe_is_users(place.function)) return;
  SCOPED_BUFFER(where);
  buffer_append_text(&where, " at ");
  function_append_file_name(place.function, &where);
  buffer_printf(&where, ":%u", jit_place_line(place));
  text_append_printable(out, where.bytes, where.length);
  out->failed |= where.failed;
}

#endif
