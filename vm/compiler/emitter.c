#include "vm/compiler/emitter.h"

#include "vm/frames.h"
#include "vm/list.h"

enum { MAX_CODE_SIZE = INT32_MAX, MAX_FRAME_SIZE = UINT16_MAX, STILL_IN_SCOPE = 0 };

struct PendingJump {
  struct PendingJump *next;
  size_t instruction;
  size_t operand;
};

static _Noreturn void give_up(Emitter *emitter, const char *message) {
  unit_error(emitter->unit, &emitter->node->token, "%s", message);
  unit_abandon(emitter->unit);
}

void emit_bytes(Emitter *emitter, const void *instruction, size_t size) {
  size_t offset = emitter->code_size;
  if (offset + size > MAX_CODE_SIZE) {
    give_up(emitter, "A function cannot have more than 2 GB of code.");
  }
  if (offset + size > emitter->code_capacity) {
    emitter->code_capacity = MAX(emitter->code_capacity * 2, 128);
    uint8_t *code = unit_allocate(emitter->unit, emitter->code_capacity);
    emitter->code = offset > 0 ? memcpy(code, emitter->code, offset) : code;
  }
  if (offset == 0 || emitter->needs_entry ||
      emitter->lines[emitter->line_count - 1].line != emitter->line) {
    emitter->needs_entry = emitter->is_entry_bypassed = false;
    UNIT_PUSH(emitter->unit, emitter->lines, emitter->line_count,
              (LineEntry){(uint32_t)offset, emitter->line});
  }
  memcpy(emitter->code + offset, instruction, size);
  emitter->last_instruction = offset;
  emitter->code_size += size;
}

static void patch(Emitter *emitter, const struct PendingJump *jump, const Label *label) {
  Operand_JUMP distance = (Operand_JUMP)label->offset - (Operand_JUMP)jump->instruction;
  memcpy(emitter->code + jump->instruction + jump->operand, &distance, sizeof distance);
}

void emit_target(Emitter *emitter, size_t operand_position, Label *label) {
  struct PendingJump jump = {label->pending, emitter->last_instruction, operand_position};
  if (label->is_placed) {
    patch(emitter, &jump, label);
  } else {
    label->pending = memcpy(unit_allocate(emitter->unit, sizeof jump), &jump, sizeof jump);
  }
}

void emit_label(Emitter *emitter, Label *label) {
  label->offset = (uint32_t)emitter->code_size;
  label->is_placed = true;
  for (const struct PendingJump *jump = label->pending; jump; jump = jump->next) {
    patch(emitter, jump, label);
    emitter->is_entry_bypassed |=
        jump->instruction < emitter->lines[emitter->line_count - 1].offset;
  }
}

void emit_jump(Emitter *emitter, Label *label) {
  EMIT(emitter, JUMP, .target = 0);
  EMIT_TARGET(emitter, JUMP, target, label);
}

void emit_jump_when(Emitter *emitter, Register condition, bool when, Label *label) {
  EMIT_AS(emitter, JUMP_IF, when ? OP_JUMP_IF : OP_JUMP_UNLESS, .condition = condition);
  EMIT_TARGET(emitter, JUMP_IF, target, label);
}

void emit_move(Emitter *emitter, Register source, Register result) {
  if (source != result) EMIT(emitter, MOVE, .source = source, .result = result);
}

Value emitter_keep(Emitter *emitter, Value constant) {
  if (!is_object(constant)) return constant;
  Unit *unit = emitter->unit;
  if (!emitter->constants) emitter->constants = list_new(unit->thread, 0);
  unit_require(unit, emitter->constants && list_add(unit->thread, emitter->constants, constant));
  return constant;
}

static void make_room(Emitter *emitter, uint32_t registers) {
  if (registers > MAX_FRAME_SIZE) give_up(emitter, "An expression here needs too many registers.");
  emitter->frame_size = MAX(emitter->frame_size, registers);
}

void emitter_set_top(Emitter *emitter, uint32_t top) {
  make_room(emitter, top);
  emitter->top = top;
}

Register emitter_push(Emitter *emitter) {
  emitter_set_top(emitter, emitter->top + 1);
  return (Register)(emitter->top - 1);
}

Register emitter_window(Emitter *emitter, uint32_t base, int argument_count) {
  uint32_t window = base + FRAME_HEADER_SIZE;
  make_room(emitter, window + 1 + (uint32_t)argument_count);
  return (Register)window;
}

BlockMark emitter_begin_block(const Emitter *emitter) {
  return (BlockMark){emitter->local_top, emitter->local_count};
}

void emitter_end_block(Emitter *emitter, BlockMark mark) {
  for (size_t i = mark.local_count; i < emitter->local_count; i++) {
    if (emitter->locals[i].end == STILL_IN_SCOPE) {
      emitter->locals[i].end = (uint32_t)emitter->code_size;
    }
  }
  emitter->top = emitter->local_top = mark.local_top;
}

void emitter_name_local(Emitter *emitter, String *name) {
  LocalEntry entry = {name, (uint32_t)emitter->code_size, STILL_IN_SCOPE,
                      (uint16_t)emitter->local_top++};
  UNIT_PUSH(emitter->unit, emitter->locals, emitter->local_count, entry);
  emitter_set_top(emitter, MAX(emitter->top, emitter->local_top));
}

static void *copy_to_heap(Unit *unit, GcKind kind, const void *items, size_t size) {
  if (size == 0) return NULL;
  void *copy = allocate_storage(unit->thread, unit->thread->core.function, kind, size);
  unit_require(unit, copy);
  return memcpy(copy, items, size);
}

static const CaptureEntry *describe_captures(Unit *unit, const FunctionInfo *info) {
  CaptureEntry *entries = unit_allocate(unit, info->capture_count * sizeof *entries);
  for (size_t i = 0; i < info->capture_count; i++) {
    const Binding *source = &info->captures[i];
    bool is_register = source->kind == BOUND_TO_LOCAL;
    entries[i] =
        (CaptureEntry){source->local->name, is_register ? source->local->reg : source->capture,
                       is_register, local_needs_cell(source->local)};
  }
  return copy_to_heap(unit, GC_SCANNED, entries, info->capture_count * sizeof *entries);
}

Function *emitter_finish(Emitter *emitter) {
  Unit *unit = emitter->unit;
  const FunctionInfo *info = emitter->node->function;
  if (info->capture_count > UINT16_MAX) give_up(emitter, "A function captures too many variables.");
  emitter_end_block(emitter, (BlockMark){0});

  Function *function = function_new(unit->thread, info->kind, emitter->code_size);
  unit_require(unit, function);
  memcpy(function->code, emitter->code, emitter->code_size);
  function->module = unit->module;
  function->source = unit->source;
  function->name = info->name;
  function->class_name = emitter->class ? emitter->class->name : NULL;
  function->outer_name = emitter->outer_name;
  function->naming = emitter->naming;
  function->constants = emitter->constants;
  function->lines =
      copy_to_heap(unit, GC_POINTER_FREE, emitter->lines, emitter->line_count * sizeof(LineEntry));
  function->line_count = (uint32_t)emitter->line_count;
  function->locals =
      copy_to_heap(unit, GC_SCANNED, emitter->locals, emitter->local_count * sizeof(LocalEntry));
  function->local_count = (uint32_t)emitter->local_count;
  function->captures = describe_captures(unit, info);
  function->capture_count = (uint32_t)info->capture_count;
  function->first_line = emitter->node->token.line;
  function->frame_size = emitter->frame_size;
  function->arity = (uint8_t)info->arity;
  return function;
}
