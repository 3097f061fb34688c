// The assembler: the few dozen operations that compiled code is made of, on any processor.
//
// It is a load-and-store machine with three operands, of which the last may be a number of any
// size. x86_64.c and arm64.c each turn an operation into one instruction if they can, and into a
// few if they must, with a register that they keep for themselves. Nothing above this header knows
// which of the two it is using.
//
// A comparison returns the Flags on which to jump, and the jump must come next. A jump has the same
// size wherever it leads, so it is aimed elsewhere by assembling it again in the same place.

#ifndef NESTBOX_JIT_MACHINE_ASSEMBLER_H
#define NESTBOX_JIT_MACHINE_ASSEMBLER_H

#include "base/macros.h"

// A machine register. 0 is none, those up to 31 hold doubles, and the rest hold words.
typedef uint8_t Reg;
typedef uint64_t RegSet;

#define NO_REG 0
#define WORD_REG(number) (32 + (number))
#define REG_BIT(reg) ((RegSet)1 << (reg))
#define REG_RANGE(first, last) ((REG_BIT(last) << 1) - REG_BIT(first))

static inline bool reg_is_double(Reg reg) { return reg < WORD_REG(0); }

// THREAD, FRAME and OFFSET always hold the Thread, the frame's registers and NUMBER_OFFSET.
// The scratch registers hold nothing from one instruction to the next. SCRATCH also takes a
// function's result, and SCRATCH_2 its third argument.
#if defined(__x86_64__)
enum {
  REG_THREAD = WORD_REG(3),      // rbx
  REG_FRAME = WORD_REG(5),       // rbp
  REG_OFFSET = WORD_REG(15),     // r15
  REG_STACK = WORD_REG(4),       // rsp
  REG_SCRATCH = WORD_REG(0),     // rax
  REG_SCRATCH_2 = WORD_REG(2),   // rdx
  REG_ARGUMENT = WORD_REG(7),    // rdi
  REG_ARGUMENT_2 = WORD_REG(6),  // rsi
  REG_DOUBLE_SCRATCH = 1,
};
#define WORD_REGS REG_RANGE(WORD_REG(6), WORD_REG(14))
#define DOUBLE_REGS REG_RANGE(2, 15)
#define REGS_KEPT_BY_C REG_RANGE(WORD_REG(12), WORD_REG(14))
#elif defined(__aarch64__)
enum {
  REG_THREAD = WORD_REG(19),
  REG_FRAME = WORD_REG(20),
  REG_OFFSET = WORD_REG(21),
  REG_STACK = WORD_REG(31),
  REG_SCRATCH = WORD_REG(0),
  REG_SCRATCH_2 = WORD_REG(2),
  REG_ARGUMENT = WORD_REG(0),
  REG_ARGUMENT_2 = WORD_REG(1),
  REG_DOUBLE_SCRATCH = 1,
};
#define REGS_KEPT_BY_C REG_RANGE(WORD_REG(22), WORD_REG(28))
#define WORD_REGS (REG_RANGE(WORD_REG(3), WORD_REG(15)) | REGS_KEPT_BY_C)
#define DOUBLE_REGS (REG_RANGE(2, 7) | REG_RANGE(16, 31))
#else
#error "There is no assembler for this processor. Build with JIT=no."
#endif

// Bytes are collected here, and copied to `origin` later.
typedef struct {
  uint8_t *bytes;
  size_t length;
  const uint8_t *origin;
} Assembler;

static inline const uint8_t *asm_here(const Assembler *a) { return a->origin + a->length; }

// A register, or else a number.
typedef struct {
  Reg reg;
  int64_t number;
} Source;

static inline Source in(Reg reg) { return (Source){reg, 0}; }
static inline Source number(int64_t value) { return (Source){NO_REG, value}; }
static inline Source pointer(const void *address) { return number((int64_t)(uintptr_t)address); }

// base + (index << shift) + offset
typedef struct {
  Reg base, index;
  uint8_t shift;
  int32_t offset;
} Address;

static inline Address at(Reg base, ptrdiff_t offset) {
  return (Address){base, NO_REG, 0, (int32_t)offset};
}
#define MEMBER(base, Type, member) at(base, offsetof(Type, member))

// The logarithm of a size. Anything narrower than a register is extended with zeros.
typedef enum { BITS_8, BITS_16, BITS_32, BITS_64 } Width;

// Tells whether this processor has every instruction that is used here.
bool asm_is_supported(void);

// Moves bits, also between the two kinds of register.
void asm_move(Assembler *a, Reg to, Source from);
// Loads a double from a fixed address, which is near the code.
void asm_load_literal(Assembler *a, Reg to, const uint8_t *from);
// Adds to a 32-bit number in memory.
void asm_add_to_memory(Assembler *a, Address place, int8_t addend);
// These four are for words. The last two order other accesses as vm/object.h requires.
void asm_load(Assembler *a, Width width, Reg to, Address from);
void asm_store(Assembler *a, Width width, Address to, Source from);
void asm_load_acquire(Assembler *a, Width width, Reg to, Address from);
void asm_store_release(Assembler *a, Width width, Address to, Source from);
void asm_publish(Assembler *a);

typedef enum {
  ASM_ADD,
  ASM_SUBTRACT,
  ASM_MULTIPLY,
  ASM_DIVIDE,  // Only for doubles. The rest are only for integers.
  ASM_AND,
  ASM_OR,
  ASM_XOR,
  ASM_SHIFT_LEFT,  // A shift's count is taken modulo the width.
  ASM_SHIFT_RIGHT,
} Operation;

// The width is 32 or 64 bits. `to` may be `left`, but must not be `right` alone.
void asm_integer(Assembler *a, Operation operation, Width width, Reg to, Reg left, Source right);

static inline void asm_add(Assembler *a, Reg to, Reg left, Source right) {
  asm_integer(a, ASM_ADD, BITS_64, to, left, right);
}

typedef enum { ASM_QUOTIENT, ASM_REMAINDER } DivisionResult;

// These two are unsigned, and take no scratch register as an operand, since they overwrite both.
void asm_multiply_high(Assembler *a, Reg to, Reg left, uint64_t right);
void asm_divide(Assembler *a, DivisionResult wanted, Reg to, Reg left, Reg right);

typedef enum { ASM_NEGATE, ASM_ABS, ASM_SQRT, ASM_FLOOR, ASM_CEIL, ASM_TRUNCATE } UnaryOperation;

void asm_double(Assembler *a, Operation operation, Reg to, Reg left, Reg right);
void asm_double_unary(Assembler *a, UnaryOperation operation, Reg to, Reg from);
void asm_integer_to_double(Assembler *a, Reg to, Reg from);
// With 64 bits, it gives what number_truncate does, or 0 for a NaN. With 32, one that is negative
// or does not fit gives some other number up to 2^32.
void asm_double_to_integer(Assembler *a, Width width, Reg to, Reg from);

// BELOW and NOT_BELOW are unsigned. For doubles there are EQUAL, LESS and AT_MOST, and none of them
// holds for a NaN.
typedef enum { EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, BELOW, NOT_BELOW } Relation;

// The processor's own code for a condition.
typedef uint8_t Flags;
enum { ALWAYS = 0xff };

static inline Flags flags_invert(Flags flags) { return flags ^ 1; }

Flags asm_compare(Assembler *a, Reg left, Relation relation, Source right);
// The width is 32 or 64 bits, or else 8 to compare with 0.
Flags asm_compare_memory(Assembler *a, Width width, Address left, Relation relation, Source right);
// With no jump: `left <= right ? left : right` for AT_MOST, and likewise for GREATER. `to` is
// neither of the others.
void asm_choose(Assembler *a, Reg to, Reg left, Relation relation, Reg right);
// Holds unless low <= value < low + 2^bits.
Flags asm_is_outside(Assembler *a, Reg value, int64_t low, int bits);
// Holds if `left` was below `right`.
Flags asm_subtract_borrows(Assembler *a, Reg to, Reg left, Reg right);
// Holds if the signed product did not fit.
Flags asm_multiply_overflows(Assembler *a, Reg to, Reg left, Source right);

enum { MAX_JUMP_SIZE = 16 };

void asm_jump(Assembler *a, Flags flags, const uint8_t *target);
// Pads the code, if this processor would be slow at a conditional jump here. Keeps the flags.
void asm_align_jump(Assembler *a);
void asm_jump_to(Assembler *a, Reg target);
// The machine stack is aligned for C everywhere, so a callee needs no prologue.
void asm_call(Assembler *a, const uint8_t *target);
void asm_call_to(Assembler *a, Reg target);
void asm_return(Assembler *a);
// The function may be anywhere.
void asm_call_c(Assembler *a, Source function);

// The lowest register goes to the lowest address.
void asm_push(Assembler *a, RegSet regs);
void asm_pop(Assembler *a, RegSet regs);
// The two ends of a function that C calls.
void asm_enter_from_c(Assembler *a);
void asm_return_to_c(Assembler *a);

// A jump forwards, within what is being assembled.
typedef struct {
  size_t position;
  Flags flags;
} Skip;

static inline Skip asm_skip(Assembler *a, Flags flags) {
  Skip skip = {a->length, flags};
  asm_jump(a, flags, asm_here(a));
  return skip;
}

static inline void asm_land(Assembler *a, Skip skip) {
  asm_jump(&(Assembler){a->bytes, skip.position, a->origin}, skip.flags, asm_here(a));
}

#endif
