// Folded stacks, which every flame graph tool reads: a line a stack, from the root, then a weight.
//
//   (script);Tree.build(_);[collector] 1250

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "profiler/formats/profile_output.h"
#include "profiler/tally.h"

// The format has no quoting. A semicolon would split the frame, and a last word that is a number
// would be taken for the first of two weights, so both get the escapes that control characters get.
static void append_name(Buffer *out, const char *name) {
  while (*name) {
    size_t plain = strcspn(name, "; ");
    text_append_printable(out, name, plain);
    name += plain;
    if (*name == '\0') break;
    char separator = *name++;
    if (separator == ' ' && name[strspn(name, "0123456789. ")] != '\0') {
      buffer_append_byte(out, ' ');
    } else {
      buffer_printf(out, "\\x%02x", separator);
    }
  }
}

static void append_label(Buffer *out, const char *what, const char *name) {
  buffer_printf(out, "[%s ", what);
  append_name(out, name);
  buffer_append_byte(out, ']');
}

static void append_stack(const Profile *profile, ProfileKey key, Buffer *out) {
  if (interner_count(&profile->thread_names) > 1) {
    append_label(out, "thread", interner_text(&profile->thread_names, key.thread));
    buffer_append_byte(out, ';');
  }
  Stack stack;
  stack_table_get(&profile->stacks, key.stack, &stack);
  for (uint32_t i = stack.depth; i-- > 0;) {
    append_name(out, stack_table_method(&profile->stacks, stack.frames[i].method).name);
    if (i > 0) buffer_append_byte(out, ';');
  }
  if (profile->kind == PROFILE_ALLOCATION) {
    buffer_append_byte(out, ';');
    append_label(out, "new", interner_text(&profile->class_names, key.class_name));
  }
}

void profile_append_folded(const Profile *profile, Buffer *out) {
  // Rows that differ only in their lines fold into one.
  SCOPED_TALLY(stacks);
  SCOPED_BUFFER(text);
  for (size_t i = 0; i < profile->rows.count; i++) {
    buffer_truncate(&text, 0);
    append_stack(profile, profile->rows.items[i].key, &text);
    tally_entry(&stacks, &text)->weight += profile->rows.items[i].weight;
  }
  tally_sort(&stacks);
  double unit = profile->kind == PROFILE_ALLOCATION ? 1 : NS_PER_US;
  for (size_t i = 0; i < stacks.entries.count; i++) {
    long long weight = llround(stacks.entries.items[i].weight / unit);
    if (weight > 0) buffer_printf(out, "%s %lld\n", stacks.entries.items[i].key, weight);
  }
  out->failed |= stacks.failed;
}
