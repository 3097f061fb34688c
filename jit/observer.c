#include "jit/observer.h"

#include "jit/cache.h"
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

static void describe_stub(const Stub *stub, size_t number, Buffer *out) {
  buffer_printf(out, "stub %zu  ; ", number);
  if (stub->kind >= STUB_POLL_BEFORE) return buffer_append_text(out, "poll");
  if (stub->kind == STUB_CALL) {
    return function_append_full_name(position_function(&stub->snapshot->position), out);
  }
  buffer_printf(out, "%s %s", stub->kind == STUB_EXIT ? "leave, as" : "if", stub->reason);
}

bool jit_describe_address(const Thread *thread, const uint8_t *address, Buffer *out) {
  const CodeCache *cache = thread->data[THREAD_DATA_JIT];
  const Routines *routines = &cache->routines;
  size_t stub = ((uintptr_t)cache->code_start - (uintptr_t)address) / STUB_CODE_SIZE - 1;
  size_t literal = ((uintptr_t)address - (uintptr_t)cache->memory.start) / sizeof(double);
  if (address >= cache->code_start && address < cache->memory.start + cache->memory.size) {
    buffer_printf(out, "+%04tx", address - cache->code_start);
  } else if (stub < cache->stub_count) {
    describe_stub(&cache->stubs[stub], stub, out);
  } else if (literal < cache->literals.count) {
    buffer_append_text(out, "literal ");
    describe_value(value_from_number(((const double *)cache->memory.start)[literal]), out);
  } else if (address == routines->interrupted) {
    buffer_append_text(out, "interrupted  ; by an error, or a switch of fibers");
  } else if (address == routines->run_native || address == routines->run_frame) {
    buffer_append_text(out, address == routines->run_native ? "run_native" : "run_frame");
  } else if (address && word_map_find(&cache->embedded.known, (uintptr_t)address) &&
             !gc_husks_has_any(&cache->embedded)) {
    describe_value(value_from_object(address), out);
  } else {
    return false;
  }
  return true;
}
