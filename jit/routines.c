#include "jit/routines.h"

#include "jit/cache.h"

// How many calls deep the machine stack may get, at 16 bytes each. A host's may be small.
enum { MAX_MACHINE_CALLS = 512 };
enum { STUB_STACK_TO_CLEAR = 768 };

// No value is in a register between two functions, so any will do.
#define PC ((Reg)__builtin_ctzll(REGS_KEPT_BY_C))
#define SPARE ((Reg)(PC + 1))

#define THREAD(member) MEMBER(REG_THREAD, Thread, member)

static Address global(Assembler *a, Reg reg, const void *address) {
  asm_move(a, reg, pointer(address));
  return at(reg, 0);
}

static Flags is_outcome(Assembler *a, Relation relation, Value outcome) {
  return asm_compare(a, REG_SCRATCH, relation, number((int64_t)outcome));
}

void routines_check_outcome(const Routines *routines, Assembler *a) {
  _Static_assert(VALUE_SWITCHED == VALUE_FAILED + 1, "one comparison tells both");
  asm_add(a, REG_SCRATCH_2, REG_SCRATCH, number(-(int64_t)VALUE_FAILED));
  asm_jump(a, asm_compare(a, REG_SCRATCH_2, BELOW, number(2)), routines->interrupted);
}

void routines_add_depth(Assembler *a, int change) {
  if (change != 0) asm_add_to_memory(a, THREAD(depth_left), (int8_t)change);
}

static void load_fiber(Assembler *a, Reg fiber) {
  asm_load(a, BITS_64, REG_FRAME, MEMBER(fiber, Fiber, registers));
  asm_load(a, BITS_64, PC, MEMBER(fiber, Fiber, pc));
}

// Leaves the code for PC in SCRATCH.
static void look_up(CodeCache *cache, Assembler *a, const uint8_t *if_missing) {
  asm_integer(a, ASM_MULTIPLY, BITS_32, SPARE, PC, number(CODE_ENTRY_FACTOR));
  asm_integer(a, ASM_SHIFT_RIGHT, BITS_32, SPARE, SPARE, number(32 - CODE_ENTRY_BITS));
  asm_integer(a, ASM_SHIFT_LEFT, BITS_32, SPARE, SPARE, number(__builtin_ctz(sizeof(CodeEntry))));
  asm_load(a, BITS_64, REG_SCRATCH, global(a, REG_SCRATCH, &cache->entries));
  asm_add(a, SPARE, SPARE, in(REG_SCRATCH));
  asm_jump(a, asm_compare_memory(a, BITS_64, MEMBER(SPARE, CodeEntry, pc), UNEQUAL, in(PC)),
           if_missing);
  asm_load(a, BITS_64, REG_SCRATCH, MEMBER(SPARE, CodeEntry, code));
}

static void discard_machine_stack(CodeCache *cache, Assembler *a) {
  asm_load(a, BITS_64, SPARE, global(a, SPARE, &cache->stack_base));
  asm_move(a, REG_STACK, in(SPARE));
}

// Stores PC and FRAME in the fiber, and leaves with the outcome.
static const uint8_t *write_way_out(Assembler *a, Value outcome, const uint8_t *leave) {
  const uint8_t *start = asm_here(a);
  asm_load(a, BITS_64, SPARE, THREAD(fiber));
  asm_store(a, BITS_64, MEMBER(SPARE, Fiber, pc), in(PC));
  asm_store(a, BITS_64, MEMBER(SPARE, Fiber, registers), in(REG_FRAME));
  asm_move(a, REG_SCRATCH, number((int64_t)outcome));
  asm_jump(a, ALWAYS, leave);
  return start;
}

// One check at each call serves both limits. Inlined calls make none, so near the real limit all is
// left to the interpreter, which finds the overflow at exactly its usual depth.
static void set_depth_floor(Assembler *a, const uint8_t *if_too_deep) {
  asm_jump(a, asm_compare_memory(a, BITS_32, THREAD(depth_left), LESS, number(MAX_INLINE_DEPTH)),
           if_too_deep);
  asm_load(a, BITS_32, SPARE, THREAD(depth_left));
  asm_add(a, SPARE, SPARE, number(-MAX_MACHINE_CALLS));
  Skip is_far = asm_skip(a, asm_compare(a, SPARE, AT_LEAST, number(MAX_INLINE_DEPTH)));
  asm_move(a, SPARE, number(MAX_INLINE_DEPTH));
  asm_land(a, is_far);
  asm_store(a, BITS_32, THREAD(depth_floor), in(SPARE));
}

static void pop_frame(Assembler *a) {
  ptrdiff_t site = -(ptrdiff_t)sizeof(CallSite);
  routines_add_depth(a, 1);
  asm_load(a, BITS_64, PC, at(REG_FRAME, -(ptrdiff_t)sizeof(Value)));
  asm_load(a, BITS_16, SPARE, at(PC, site + (ptrdiff_t)offsetof(CallSite, window)));
  asm_integer(a, ASM_SHIFT_LEFT, BITS_64, SPARE, SPARE, number(3));
  asm_integer(a, ASM_SUBTRACT, BITS_64, REG_FRAME, REG_FRAME, in(SPARE));
  asm_load(a, BITS_16, SPARE, at(PC, site + (ptrdiff_t)offsetof(CallSite, result)));
  asm_store(a, BITS_64, (Address){REG_FRAME, SPARE, 3, 0}, in(REG_SCRATCH));
}

// Returns where it resumes the thread's fiber.
static const uint8_t *write_dispatcher(CodeCache *cache, Assembler *a, const uint8_t *leave) {
  const uint8_t *missing = write_way_out(a, VALUE_SWITCHED, leave);
  const uint8_t *too_deep = write_way_out(a, VALUE_ABSENT, leave);

  cache->routines.enter = (Value(*)(Thread *))asm_here(a);
  asm_enter_from_c(a);
  asm_move(a, REG_THREAD, in(REG_ARGUMENT));
  asm_move(a, REG_OFFSET, number(NUMBER_OFFSET));
  asm_move(a, PC, in(REG_STACK));
  asm_store(a, BITS_64, global(a, SPARE, &cache->stack_base), in(PC));
  asm_move(a, REG_SCRATCH, number(VALUE_SWITCHED));

  cache->routines.interrupted = asm_here(a);
  asm_jump(a, is_outcome(a, EQUAL, VALUE_FAILED), leave);
  const uint8_t *resume = asm_here(a);
  asm_load(a, BITS_64, REG_SCRATCH_2, THREAD(fiber));
  asm_jump(a, asm_compare(a, REG_SCRATCH_2, EQUAL, number(0)), leave);
  discard_machine_stack(cache, a);
  load_fiber(a, REG_SCRATCH_2);

  const uint8_t *dispatch = asm_here(a);
  set_depth_floor(a, too_deep);
  look_up(cache, a, missing);
  asm_call_to(a, REG_SCRATCH);
  pop_frame(a);
  asm_jump(a, ALWAYS, dispatch);
  return resume;
}

static void write_run_frame(CodeCache *cache, Assembler *a, const uint8_t *resume) {
  cache->routines.run_frame = asm_here(a);
  asm_load(a, BITS_32, SPARE, THREAD(depth_floor));
  asm_jump(a, asm_compare_memory(a, BITS_32, THREAD(depth_left), LESS, in(SPARE)), resume);
  asm_load(a, BITS_64, SPARE, THREAD(fiber));
  load_fiber(a, SPARE);
  look_up(cache, a, resume);
  asm_jump_to(a, REG_SCRATCH);
}

static void write_run_native(CodeCache *cache, Assembler *a, const uint8_t *leave) {
  cache->routines.run_native = asm_here(a);
  asm_load(a, BITS_32, PC, global(a, PC, &cache->code_generation));
  asm_move(a, REG_ARGUMENT, in(REG_THREAD));
  asm_call_c(a, in(REG_SCRATCH_2));
  Address generation = global(a, SPARE, &cache->generation);
  asm_jump(a, asm_compare_memory(a, BITS_32, generation, UNEQUAL, in(PC)), leave);
  routines_check_outcome(&cache->routines, a);
  asm_load(a, BITS_64, SPARE, THREAD(fiber));
  asm_load(a, BITS_64, REG_FRAME, MEMBER(SPARE, Fiber, registers));
  asm_return(a);
}

static void write_stub_routine(CodeCache *cache, Assembler *a) {
  cache->routines.stub = asm_here(a);
  asm_push(a, STUB_SAVED_REGS);
  asm_move(a, REG_ARGUMENT, pointer(cache));
  asm_move(a, REG_ARGUMENT_2, in(REG_STACK));
  asm_call_c(a, pointer(stub_reached));
  asm_pop(a, STUB_SAVED_REGS);
  // Or those values would lie in the gaps of later C frames, where Boehm would find and keep them.
  for (ptrdiff_t offset = -STUB_STACK_TO_CLEAR; offset < 0; offset += sizeof(Value)) {
    asm_store(a, BITS_64, at(REG_STACK, offset), number(0));
  }
  asm_jump_to(a, REG_SCRATCH);
}

bool routines_write(CodeCache *cache) {
  Assembler *a = &(Assembler){cache->buffer, 0, cache->memory.fixed};
  cache->routines.interpret = asm_here(a);
  asm_move(a, REG_SCRATCH, number(VALUE_ABSENT));
  const uint8_t *leave = asm_here(a);
  discard_machine_stack(cache, a);
  asm_return_to_c(a);

  write_run_frame(cache, a, write_dispatcher(cache, a, leave));
  write_run_native(cache, a, leave);
  write_stub_routine(cache, a);
  return code_memory_write(&cache->memory, a);
}
