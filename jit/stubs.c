#include "jit/stubs.h"

#include "jit/translator.h"
#include "vm/frames.h"
#include "vm/loops.h"

// Their code never differs but for the number, so it is written ahead, this many at a time.
enum { STUBS_PER_BATCH = 256 };

// They lie just below the code, where a short jump reaches them.
static const uint8_t *stub_code(const CodeCache *cache, uint32_t number) {
  return cache->code_start - (size_t)(number + 1) * STUB_CODE_SIZE;
}

static void aim(Assembler *a, const Stub *stub, const uint8_t *target) {
  if (stub->kind == STUB_CALL) return asm_call(a, target);
  asm_jump(a, stub->flags, target);
}

void stub_add(CodeCache *cache, Assembler *a, Stub stub) {
  if (stub.flags != ALWAYS && !cache->jit->options.is_unpadded) asm_align_jump(a);
  stub.site = (uint32_t)(asm_here(a) - cache->code_start);
  stub.opcode = marked_opcode_at(stub.snapshot->position.pc);
  aim(a, &stub, stub_code(cache, cache->stub_count));
  cache->stubs[cache->stub_count++] = stub;
}

static bool write_stub_batch(CodeCache *cache) {
  uint32_t last = cache->written_stub_count + STUBS_PER_BATCH - 1;
  Assembler a = {cache->buffer, 0, stub_code(cache, last)};
  for (uint32_t i = 0; i < STUBS_PER_BATCH; i++) {
    a.length = (size_t)i * STUB_CODE_SIZE;
    asm_move(&a, REG_SCRATCH_2, number(last - i));
    asm_jump(&a, ALWAYS, cache->routines.stub);
  }
  cache->written_stub_count += STUBS_PER_BATCH;
  return cache_write(cache, &a);
}

// The machine's state

static uint64_t saved_register(const uint64_t *saved, Reg reg) {
  return saved[__builtin_popcountll(STUB_SAVED_REGS & (REG_BIT(reg) - 1))];
}

static Value *saved_frame(const uint64_t *saved) {
  return (Value *)(uintptr_t)saved_register(saved, REG_FRAME);
}

static Value dirty_value(const Slot *slot, const uint64_t *saved) {
  if (slot->is_constant) return slot->constant;
  uint64_t bits = saved_register(saved, slot->reg);
  switch (slot->type) {
    case TYPE_DOUBLE: return bits + NUMBER_OFFSET;
    case TYPE_INTEGER: return value_from_number((double)(int64_t)bits);
    case TYPE_COUNTER: return bits + LOOP_BIAS;
    default: return bits;
  }
}

// This does no harm if compiled code goes on, since the frame's copies are of no use to it.
static void store_dirty_values(const Snapshot *snapshot, const uint64_t *saved) {
  for (const Slot *slot = snapshot->slots; slot < snapshot->slots + snapshot->count; slot++) {
    if (slot->is_dirty) saved_frame(saved)[slot->index] = dirty_value(slot, saved);
  }
}

static void write_frames_back(Thread *thread, const Position *position, Value *registers) {
  for (const InlineFrame *frame = position->frame; frame->depth > position->written_frames;
       frame = frame->caller) {
    frame_set_header(registers + frame->base, frame->survey->function, frame->return_address);
    thread->depth_left--;
  }
  thread->fiber->registers = registers + position->frame->base;
  thread->fiber->pc = position->pc;
}

// Compiling

static const uint8_t *compile_at(CodeCache *cache, const Stub *stub, const Value *registers,
                                 const uint8_t *origin, const uint8_t **start) {
  Assembler code = {cache->buffer, 0, origin};
  *start = translate(cache, stub, registers, &code);
  if (cache_is_dropped(cache) || !cache_write(cache, &code)) return NULL;
  cache->code_end = (uint8_t *)asm_here(&code);
  while (cache->written_stub_count < cache->stub_count) {
    if (!write_stub_batch(cache)) return NULL;
  }
  return origin;
}

// If the jump to the stub is the last of the code, the new code takes its place.
static const uint8_t *compile_stub(CodeCache *cache, const Stub *stub, const Value *registers) {
  uint8_t bytes[MAX_JUMP_SIZE];
  Assembler site = {bytes, 0, cache->code_start + stub->site};
  aim(&site, stub, cache->code_end);
  bool is_last =
      stub->kind != STUB_CALL && stub->flags == ALWAYS && asm_here(&site) == cache->code_end;
  const uint8_t *start;
  if (!compile_at(cache, stub, registers, is_last ? site.origin : cache->code_end, &start)) {
    return NULL;
  }
  site.length = 0;
  aim(&site, stub, start);
  return is_last || cache_write(cache, &site) ? start : NULL;
}

const uint8_t *stub_compile_entry(CodeCache *cache, Survey *survey) {
  const Fiber *fiber = cache->thread->fiber;
  Snapshot nothing_known = {.position = {inline_frame_for(cache, survey, NULL, NULL), fiber->pc,
                                         .room = (uint8_t)survey->function->frame_size}};
  Stub stub = {.snapshot = &nothing_known, .reason = "it is hot"};
  if (survey->function->is_known_hot) stub.reason = "it was hot in an earlier run";
  if (cache->jit->options.is_eager) stub.reason = "everything is";
  survey->is_called_often |= fiber->pc == survey->function->code && !survey->notes[0].loop &&
                             !survey->function->is_known_hot;
  const uint8_t *start;
  return compile_at(cache, &stub, fiber->registers, cache->code_end, &start) ? start : NULL;
}

const uint8_t *stub_reached(CodeCache *cache, const uint64_t *saved, uint32_t number) {
  const Stub *stub = &cache->stubs[number];
  const Position *position = &stub->snapshot->position;
  store_dirty_values(stub->snapshot, saved);

  // A tool may have taken its mark off the instruction.
  bool is_exit = stub->kind == STUB_EXIT && stub->opcode == marked_opcode_at(position->pc);
  if (is_exit) {
    TELL_OBSERVERS(cache, left, position_place(position), stub->reason);
  } else if (stub->kind >= STUB_POLL_BEFORE) {
    cache->thread->left_compiled_code =
        stub->kind == STUB_POLL_BEFORE ? LEFT_BEFORE_INSTRUCTION : LEFT_AFTER_INSTRUCTION;
  } else if (cache_prepare(cache)) {
    const uint8_t *code = compile_stub(cache, stub, saved_frame(saved));
    if (code) return code;
  }
  write_frames_back(cache->thread, position, saved_frame(saved));
  return cache->routines.interpret;
}
