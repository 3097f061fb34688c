#include "jit/observer.h"

#include "jit/context.h"
#include "vm/describe.h"
#include "vm/string.h"

static void describe_name(const Function *function, uint32_t offset, int reg, Buffer *out) {
  for (uint32_t i = 0; i < function->local_count; i++) {
    const LocalEntry *local = &function->locals[i];
    if (local->reg == reg && local->start <= offset && offset < local->end) {
      return buffer_append_text(out, local->name->bytes);
    }
  }
  buffer_printf(out, "r%d", reg);
}

static void describe_type(const Slot *slot, Buffer *out) {
  bool is_step = slot->type == TYPE_UNKNOWN && is_number(slot->constant);  // See loops.c.
  if (slot->type == TYPE_COUNTER || is_step) {
    buffer_append_text(out, "counter");
  } else if (slot->is_constant) {
    describe_value(slot->constant, out);
  } else if (slot->type == TYPE_CLOSURE) {
    buffer_printf(out, "Fn of line %u", slot->function->first_line);
  } else if (slot->type == TYPE_OBJECT) {
    buffer_append_text(out, slot->class ? slot->class->name->bytes : "object");
  } else {
    buffer_append_text(out, slot->type == TYPE_INTEGER ? "integer" : "Num");
  }
}

void jit_describe_version(const Snapshot *version, Buffer *out) {
  JitPlace place = position_place(&version->position);
  const char *separator = "";
  for (const Slot *slot = version->slots; slot < version->slots + version->count; slot++) {
    int reg = slot->index - version->position.frame->base;
    if (reg < 0 || (slot->type == TYPE_UNKNOWN && !slot->is_constant)) continue;
    buffer_append_text(out, separator);
    describe_name(place.function, place.offset, reg, out);
    buffer_append_text(out, ": ");
    describe_type(slot, out);
    separator = ", ";
  }
}
