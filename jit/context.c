#include "jit/context.h"

#include "jit/cache.h"
#include "vm/loops.h"

JitPlace position_place(const Position *position) {
  const InlineFrame *outermost = position->frame;
  while (outermost->caller) outermost = outermost->caller;
  const Function *function = position_function(position);
  return (JitPlace){function, (uint32_t)(position->pc - function->code), position->frame->depth,
                    outermost->survey->function};
}

// Slots

bool value_is_small_integer(Value value) {
  int64_t integer = number_truncate(as_number(value));
  return value_from_number((double)integer) == value &&
         ((uint64_t)integer + (UINT64_C(1) << INTEGER_BITS)) >> (INTEGER_BITS + 1) == 0;
}

static Slot slot_of_integer(SlotType type, Value constant, int64_t integer) {
  uint8_t bits = 0;
  while (INT64_C(1) << bits < (integer < 0 ? -integer : integer)) bits++;
  return (Slot){.constant = constant,
                .type = type,
                .is_constant = true,
                .bits = bits,
                .is_natural = integer >= 0};
}

Slot slot_of_constant(Value value) {
  if (value_is_small_integer(value)) {
    return slot_of_integer(TYPE_INTEGER, value, number_truncate(as_number(value)));
  }
  SlotType type = is_number(value) ? TYPE_DOUBLE : is_object(value) ? TYPE_OBJECT : TYPE_UNKNOWN;
  return (Slot){.constant = value, .type = type, .is_constant = true};
}

Slot slot_loosen(Slot slot) {
  slot.is_loose = slot.is_constant && slot.type == TYPE_OBJECT && !gc_is_exact();
  return slot;
}

Slot slot_of_counter(int64_t count) {
  return slot_of_integer(TYPE_COUNTER, (Value)(LOOP_BIAS + count), count);
}

int64_t slot_integer(const Slot *slot) {
  return slot->type == TYPE_COUNTER ? (int64_t)slot->constant - LOOP_BIAS
                                    : number_truncate(as_number(slot->constant));
}

const Class *slot_class(const CoreClasses *core, const Slot *slot) {
  if (slot_is_unboxed(slot)) return core->number;
  if (slot->is_constant) return class_of(core, slot->constant);
  return slot->type == TYPE_CLOSURE ? core->closure : slot->class;
}

// A class is known by being a constant, or not at all.
Slot slot_type_of(const CoreClasses *core, const Slot *slot) {
  Slot type = {.type = slot->type, .bits = slot->bits, .is_natural = slot->is_natural};
  if (!slot->is_constant) {
    type.class = slot->class;
  } else if (has_class(slot->constant, core->closure)) {
    type = (Slot){.type = TYPE_CLOSURE, .function = as_closure(slot->constant)->function};
  } else if (slot->type == TYPE_OBJECT && !has_kind(slot->constant, KIND_CLASS)) {
    type.class = as_object(slot->constant)->class;
  }
  return type;
}

// Snapshots

static bool is_blank(const Slot *slot) { return !slot->type && !slot->is_constant && !slot->reg; }

// Guards come in runs, with the same context.
const Snapshot *context_save(CodeCache *cache, const Context *context) {
  Snapshot *snapshot = cache_next_record(cache);
  snapshot->position = context->position;
  size_t count = 0;
  for (int i = 0, end = position_slot_count(&context->position); i < end; i++) {
    if (is_blank(&context->slots[i])) continue;
    snapshot->slots[count] = context->slots[i];
    snapshot->slots[count++].index = (uint8_t)i;
  }
  snapshot->count = count;
  size_t size = sizeof *snapshot + count * sizeof(Slot);
  if (cache->last_snapshot && memcmp(cache->last_snapshot, snapshot, size) == 0) {
    memset(snapshot, 0, size);
    return cache->last_snapshot;
  }
  return cache->last_snapshot = cache_allocate(cache, size);
}

void context_restore(Context *context, const Snapshot *snapshot) {
  context->position = snapshot->position;
  memset(context->slots, 0, (size_t)position_slot_count(&snapshot->position) * sizeof(Slot));
  for (const Slot *slot = snapshot->slots; slot < snapshot->slots + snapshot->count; slot++) {
    context->slots[slot->index] = *slot;
  }
}

// Inlined frames

InlineFrame *inline_frame_for(CodeCache *cache, Survey *survey, InlineFrame *caller,
                              const uint8_t *return_address) {
  InlineFrame **link = caller ? &caller->first_callee : &survey->own_frame;
  for (; *link; link = &(*link)->next_callee) {
    if ((*link)->survey == survey && (*link)->return_address == return_address) return *link;
  }
  InlineFrame *frame = *link = cache_allocate(cache, sizeof *frame);
  *frame = (InlineFrame){.survey = survey, .caller = caller, .return_address = return_address};
  frame->versions = cache_allocate(cache, survey->note_count * sizeof *frame->versions);
  if (caller) {
    frame->base = (uint8_t)(caller->base + call_site_before(return_address)->window);
    frame->depth = caller->depth + 1;
  }
  return frame;
}
