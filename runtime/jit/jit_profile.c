#include "runtime/jit/jit_profile.h"

#include <stdlib.h>

#include "base/text.h"
#include "vm/class.h"
#include "vm/module.h"

static const char MAGIC[] = "nestbox jit profile ";
static const char DIGITS[] = "0123456789";

static void append_field(const String *text, Buffer *out) {
  text_append_printable(out, text->bytes, text->length);
}

// The names that other diagnostics show may depend on the order of events (vm/naming.h).
void jit_profile_name_function(const Function *function, Buffer *out) {
  append_field(function->module->short_name, out);
  buffer_append_byte(out, '\t');
  SCOPED_BUFFER(name);
  if (function->class_name) buffer_printf(&name, "%s.", function->class_name->bytes);
  function_append_member_name(function, &name);
  text_append_printable(out, name.bytes, name.length);
  out->failed |= name.failed;
}

void jit_profile_name_call(const Function *function, uint32_t line, const Class *class,
                           Buffer *out) {
  jit_profile_name_function(function, out);
  buffer_printf(out, "\t%u\t", line);
  append_field(class->name, out);
}

static bool is_record(const char *start, const char *end) {
  int tabs = 0;
  for (const char *next = start; next < end; next++) {
    if (*next != '\t' && (uint8_t)*next < ' ') return false;
    if (*next != '\t' || ++tabs != 2) continue;
    size_t digits = strspn(next + 1, DIGITS);
    if (digits == 0 || next[1 + digits] != '\t') return false;
  }
  return tabs == 1 || tabs == 3;
}

// With no `records`, it only checks them.
static bool read_records(const char *next, const char *limit, Interner *records, Error *damage) {
  for (size_t line = 2; next < limit; line++) {
    const char *end = memchr(next, '\n', (size_t)(limit - next));
    if (!end) return error_set(damage, "line %zu is cut short", line);
    if (!is_record(next, end)) return error_set(damage, "line %zu is not a record", line);
    if (records && interner_count(records) < JIT_PROFILE_MAX_RECORDS) {
      interner_add(records, next, (size_t)(end - next));
    }
    next = end + 1;
  }
  return true;
}

JitProfileStatus jit_profile_read(const Buffer *content, Interner *records, Error *why_not) {
  if (content->length == 0) return JIT_PROFILE_READ;
  const char *text = content->bytes, *limit = text + content->length;
  const char *digits = text_starts_with(text, MAGIC) ? text + strlen(MAGIC) : "";
  const char *end = digits + strspn(digits, DIGITS);
  unsigned long version = *end == '\n' && end > digits ? strtoul(digits, NULL, 10) : 0;
  if (version == 0) {
    error_set(why_not, "line 1 is not that of a JIT profile");
    return JIT_PROFILE_DAMAGED;
  }
  if (version > JIT_PROFILE_VERSION) {
    error_set(why_not, "it is of version %lu, and this nestbox knows only %d", version,
              JIT_PROFILE_VERSION);
    return JIT_PROFILE_NEWER;
  }
  bool is_whole =
      read_records(end + 1, limit, NULL, why_not) && read_records(end + 1, limit, records, why_not);
  return is_whole ? JIT_PROFILE_READ : JIT_PROFILE_DAMAGED;
}

void jit_profile_write(const Interner *records, Buffer *out) {
  buffer_printf(out, "%s%d\n", MAGIC, JIT_PROFILE_VERSION);
  for (uint32_t i = 0; i < interner_count(records); i++) {
    buffer_printf(out, "%s\n", interner_text(records, i));
  }
}
