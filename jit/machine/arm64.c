// The assembler for ARM64. It keeps x16 for addresses and x17 for numbers.
//
// Every instruction is 32 bits, and most name their registers in the same places:
//
//   31   | 30 ... 21 | 20 ... 16 | 15 ... 10 | 9 ... 5 | 4 ... 0
//   wide | opcode    | right     | opcode    | left    | result
//
// Register 31 is the stack pointer in an address or beside a number, and elsewhere it is zero.

#ifdef __aarch64__

#include <string.h>

#include "jit/machine/assembler.h"

enum { X16 = WORD_REG(16), X17, LINK = WORD_REG(30), ZERO };

// clang-format off
#define WIDE 0x80000000U
enum {
  MOVN = 0x12800000, MOVZ = 0x52800000, MOVK = 0x72800000,
  ADD = 0x0b000000, SUB = 0x4b000000, SUBS = 0x6b000000,
  ADD_NUMBER = 0x11000000, SUB_NUMBER = 0x51000000, SETS_FLAGS = 0x20000000,
  AND = 0x0a000000, ORR = 0x2a000000, EOR = 0x4a000000, LSLV = 0x1ac02000, LSRV = 0x1ac02400,
  MUL = 0x1b007c00, MSUB = 0x1b008000, SMULH = 0x1b407c00, UMULH = 0x1bc07c00, UDIV = 0x1ac00800,
  CSEL = 0x1a800000, UBFM = 0x53000000,
  SHIFTED_RIGHT = 1 << 22, SHIFTED_RIGHT_SIGNED = 2 << 22,
  STR = 0x39000000, STUR = 0x38000000, STR_INDEXED = 0x38206800, LOADS = 1 << 22,
  OF_DOUBLE = 1 << 26, STLR = 0x089ffc00,
  FMOV = 0x1e604000, FMOV_TO_DOUBLE = 0x1e670000, FMOV_FROM_DOUBLE = 0x1e660000,
  FCMP = 0x1e602000, FCSEL = 0x1e600c00, SCVTF = 0x1e620000, FCVTZS = 0x1e780000,
  B = 0x14000000, B_IF = 0x54000000,
};
#define ADRP 0x90000000U
#define BL 0x94000000U
#define BR 0xd61f0000U
#define BLR 0xd63f0000U
#define RET 0xd65f03c0U
#define NOP 0xd503201fU
#define DMB_ISH 0xd5033bbfU
#define PUSH_LINK 0xa9bf7ffeU  // stp x30, xzr, [sp, #-16]!
#define POP_LINK 0xf84107feU   // ldr x30, [sp], #16
// clang-format on

enum { IF_UNEQUAL = 0x1, IF_MINUS = 0x4, IF_OVERFLOW = 0x6, IF_AT_MOST_UNSIGNED = 0x9 };
static const Flags CONDITIONS[] = {
    [EQUAL] = 0x0,   [UNEQUAL] = 0x1,  [LESS] = 0xb,  [AT_MOST] = 0xd,
    [GREATER] = 0xc, [AT_LEAST] = 0xa, [BELOW] = 0x3, [NOT_BELOW] = 0x2};

bool asm_is_supported(void) { return true; }

// Encoding

static void put(Assembler *a, uint32_t instruction) {
  memcpy(a->bytes + a->length, &instruction, sizeof instruction);
  a->length += sizeof instruction;
}

static void encode(Assembler *a, uint32_t opcode, Reg result, Reg left, Reg right) {
  put(a, opcode | (right & 31U) << 16 | (left & 31U) << 5 | (result & 31U));
}

static uint32_t wide_if(Width width) { return width == BITS_64 ? WIDE : 0; }

static Reg in_register(Assembler *a, Source source) {
  if (source.reg) return source.reg;
  if (source.number == 0) return ZERO;
  asm_move(a, X17, source);
  return X17;
}

// Moves

// Sixteen bits at a time, starting from all zeros or all ones.
static void move_number(Assembler *a, Reg to, int64_t value) {
  uint32_t background = value < 0 ? 0xffff : 0;
  uint32_t opcode = value < 0 ? MOVN : MOVZ;
  for (uint32_t part = 0; part < 4; part++) {
    uint32_t bits = (uint64_t)value >> part * 16 & 0xffff;
    if (bits == background && (part < 3 || opcode == MOVK)) continue;
    if (opcode == MOVN) bits ^= 0xffff;
    encode(a, WIDE | opcode | part << 21 | bits << 5, to, 0, 0);
    opcode = MOVK;
  }
}

void asm_move(Assembler *a, Reg to, Source from) {
  if (from.reg == to) return;
  bool is_from_double = from.reg && reg_is_double(from.reg);
  if (reg_is_double(to)) {
    Reg source = from.reg ? from.reg : X17;
    if (!from.reg) move_number(a, X17, from.number);
    encode(a, is_from_double ? FMOV : WIDE | FMOV_TO_DOUBLE, to, source, 0);
  } else if (!from.reg) {
    move_number(a, to, from.number);
  } else if (to == REG_STACK || from.reg == REG_STACK) {
    encode(a, WIDE | ADD_NUMBER, to, from.reg, 0);
  } else if (is_from_double) {
    encode(a, WIDE | FMOV_FROM_DOUBLE, to, from.reg, 0);
  } else {
    encode(a, WIDE | ORR, to, ZERO, from.reg);
  }
}

static Address without_index(Assembler *a, Address address) {
  if (!address.index) return address;
  encode(a, WIDE | ADD | (uint32_t)address.shift << 10, X16, address.base, address.index);
  return at(X16, address.offset);
}

static Reg address_in_register(Assembler *a, Address address) {
  address = without_index(a, address);
  if (address.offset == 0) return address.base;
  asm_add(a, X16, address.base, number(address.offset));
  return X16;
}

static void load_or_store(Assembler *a, uint32_t kind, Width width, Reg reg, Address address) {
  kind |= (uint32_t)width << 30 | (reg_is_double(reg) ? OF_DOUBLE : 0);
  uint32_t offset = (uint32_t)address.offset;
  if (offset % (1U << width) == 0 && offset >> width < 4096) {
    encode(a, kind | STR | offset >> width << 10, reg, address.base, 0);
  } else if (address.offset >= -256 && address.offset < 256) {
    encode(a, kind | STUR | (offset & 511) << 12, reg, address.base, 0);
  } else {
    ASSERT(address.base != X16, "an indexed address has a small offset");
    move_number(a, X16, address.offset);
    encode(a, kind | STR_INDEXED, reg, address.base, X16);
  }
}

// ADRP gives the address of a 4 KB page, by its distance from this one.
void asm_load_literal(Assembler *a, Reg to, const uint8_t *from) {
  uint32_t pages = (uint32_t)(((uintptr_t)from >> 12) - ((uintptr_t)asm_here(a) >> 12));
  encode(a, ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5, X16, 0, 0);
  load_or_store(a, LOADS, BITS_64, to, at(X16, (ptrdiff_t)((uintptr_t)from & 0xfff)));
}

void asm_add_to_memory(Assembler *a, Address place, int8_t addend) {
  asm_load(a, BITS_32, X17, place);
  asm_add(a, X17, X17, number(addend));
  asm_store(a, BITS_32, place, in(X17));
}

void asm_load(Assembler *a, Width width, Reg to, Address from) {
  load_or_store(a, LOADS, width, to, without_index(a, from));
}

void asm_store(Assembler *a, Width width, Address to, Source from) {
  load_or_store(a, 0, width, in_register(a, from), without_index(a, to));
}

void asm_load_acquire(Assembler *a, Width width, Reg to, Address from) {
  encode(a, (uint32_t)width << 30 | STLR | LOADS, to, address_in_register(a, from), 0);
}

void asm_store_release(Assembler *a, Width width, Address to, Source from) {
  Reg address = address_in_register(a, to);
  encode(a, (uint32_t)width << 30 | STLR, in_register(a, from), address, 0);
}

void asm_publish(Assembler *a) { put(a, DMB_ISH); }

// Integers

// Returns false if the number does not fit in the instruction.
static bool add_number(Assembler *a, uint32_t kind, Reg to, Reg left, int64_t value) {
  if (value <= -4096 || value >= 4096) return false;
  uint32_t magnitude = (uint32_t)(value < 0 ? -value : value);
  encode(a, kind | (value > 0 ? ADD_NUMBER : SUB_NUMBER) | magnitude << 10, to, left, 0);
  return true;
}

// A shift takes a field of bits, and rotates it into place.
static void shift_by_number(Assembler *a, bool is_left, Width width, Reg to, Reg from,
                            uint32_t count) {
  uint32_t last = (8U << width) - 1;
  uint32_t rotation = (is_left ? -count : count) & last;
  uint32_t top = is_left ? last - (count & last) : last;
  encode(a, (width == BITS_64 ? WIDE | 1 << 22 : 0) | UBFM | rotation << 16 | top << 10, to, from,
         0);
}

void asm_integer(Assembler *a, Operation operation, Width width, Reg to, Reg left, Source right) {
  static const uint32_t OPCODES[] = {
      [ASM_ADD] = ADD, [ASM_SUBTRACT] = SUB, [ASM_MULTIPLY] = MUL,    [ASM_AND] = AND,
      [ASM_OR] = ORR,  [ASM_XOR] = EOR,      [ASM_SHIFT_LEFT] = LSLV, [ASM_SHIFT_RIGHT] = LSRV};
  if (!right.reg && operation >= ASM_SHIFT_LEFT) {
    return shift_by_number(a, operation == ASM_SHIFT_LEFT, width, to, left, (uint32_t)right.number);
  }
  if (!right.reg && operation <= ASM_SUBTRACT &&
      add_number(a, wide_if(width), to, left,
                 operation == ASM_ADD ? right.number : -right.number)) {
    return;
  }
  encode(a, wide_if(width) | OPCODES[operation], to, left, in_register(a, right));
}

void asm_multiply_high(Assembler *a, Reg to, Reg left, uint64_t right) {
  encode(a, WIDE | UMULH, to, left, in_register(a, number((int64_t)right)));
}

void asm_divide(Assembler *a, DivisionResult wanted, Reg to, Reg left, Reg right) {
  if (wanted == ASM_QUOTIENT) return encode(a, WIDE | UDIV, to, left, right);
  encode(a, WIDE | UDIV, X16, left, right);
  encode(a, WIDE | MSUB | (left & 31U) << 10, to, X16, right);
}

// Doubles

void asm_double(Assembler *a, Operation operation, Reg to, Reg left, Reg right) {
  static const uint32_t OPCODES[] = {[ASM_ADD] = 0x1e602800,
                                     [ASM_SUBTRACT] = 0x1e603800,
                                     [ASM_MULTIPLY] = 0x1e600800,
                                     [ASM_DIVIDE] = 0x1e601800};
  encode(a, OPCODES[operation], to, left, right);
}

void asm_double_unary(Assembler *a, UnaryOperation operation, Reg to, Reg from) {
  static const uint32_t OPCODES[] = {
      [ASM_NEGATE] = 0x1e614000, [ASM_ABS] = 0x1e60c000,  [ASM_SQRT] = 0x1e61c000,
      [ASM_FLOOR] = 0x1e654000,  [ASM_CEIL] = 0x1e64c000, [ASM_TRUNCATE] = 0x1e65c000};
  encode(a, OPCODES[operation], to, from, 0);
}

void asm_integer_to_double(Assembler *a, Reg to, Reg from) { encode(a, WIDE | SCVTF, to, from, 0); }

void asm_double_to_integer(Assembler *a, Width width, Reg to, Reg from) {
  encode(a, wide_if(width) | FCVTZS, to, from, 0);
  if (width == BITS_32) return;
  // Too large a number has become the greatest integer, and must be the least.
  add_number(a, WIDE | SETS_FLAGS, X17, to, 1);
  encode(a, WIDE | CSEL | IF_OVERFLOW << 12, to, X17, to);
}

// Comparisons

static Flags compare_words(Assembler *a, Width width, Reg left, Relation relation, Source right) {
  int64_t negated = (int64_t)(0 - (uint64_t)right.number);
  if (right.reg || !add_number(a, wide_if(width) | SETS_FLAGS, ZERO, left, negated)) {
    encode(a, wide_if(width) | SUBS, ZERO, left, in_register(a, right));
  }
  return CONDITIONS[relation];
}

Flags asm_compare(Assembler *a, Reg left, Relation relation, Source right) {
  if (!reg_is_double(left)) return compare_words(a, BITS_64, left, relation, right);
  encode(a, FCMP, 0, left, right.reg);
  return relation == EQUAL ? CONDITIONS[EQUAL] : relation == LESS ? IF_MINUS : IF_AT_MOST_UNSIGNED;
}

Flags asm_compare_memory(Assembler *a, Width width, Address left, Relation relation, Source right) {
  asm_load(a, width, X16, left);
  return compare_words(a, width, X16, relation, right);
}

void asm_choose(Assembler *a, Reg to, Reg left, Relation relation, Reg right) {
  uint32_t flags = relation == GREATER ? asm_compare(a, right, LESS, in(left))
                                       : asm_compare(a, left, relation, in(right));
  encode(a, (reg_is_double(to) ? FCSEL : WIDE | CSEL) | flags << 12, to, left, right);
}

Flags asm_is_outside(Assembler *a, Reg value, int64_t low, int bits) {
  asm_add(a, X17, value, number(-low));
  encode(a, WIDE | SUBS | SHIFTED_RIGHT | (uint32_t)bits << 10, ZERO, ZERO, X17);
  return IF_UNEQUAL;
}

Flags asm_subtract_borrows(Assembler *a, Reg to, Reg left, Reg right) {
  encode(a, WIDE | SUBS, to, left, right);
  return CONDITIONS[BELOW];
}

// It fits if its upper half is only the sign of the lower.
Flags asm_multiply_overflows(Assembler *a, Reg to, Reg left, Source right) {
  Reg factor = in_register(a, right);
  encode(a, WIDE | SMULH, X16, left, factor);
  encode(a, WIDE | MUL, to, left, factor);
  encode(a, WIDE | SUBS | SHIFTED_RIGHT_SIGNED | 63 << 10, ZERO, X16, to);
  return IF_UNEQUAL;
}

// Jumps and calls

static uint32_t distance(const Assembler *a, const uint8_t *target, int bits) {
  return (uint32_t)((target - asm_here(a)) / 4) & ((1U << bits) - 1);
}

// A conditional jump reaches a megabyte. Further than that, it skips an unconditional one.
void asm_jump(Assembler *a, Flags flags, const uint8_t *target) {
  ptrdiff_t bytes = target - asm_here(a);
  if (flags != ALWAYS && bytes >= -(1 << 20) && bytes < 1 << 20) {
    put(a, B_IF | distance(a, target, 19) << 5 | flags);
    return put(a, NOP);
  }
  if (flags != ALWAYS) put(a, B_IF | 2 << 5 | flags_invert(flags));
  put(a, B | distance(a, target, 26));
}

void asm_align_jump(UNUSED Assembler *a) {}

void asm_jump_to(Assembler *a, Reg target) { encode(a, BR, 0, target, 0); }

void asm_call(Assembler *a, const uint8_t *target) {
  put(a, PUSH_LINK);
  put(a, BL | distance(a, target, 26));
  put(a, POP_LINK);
}

void asm_call_to(Assembler *a, Reg target) {
  put(a, PUSH_LINK);
  encode(a, BLR, 0, target, 0);
  put(a, POP_LINK);
}

void asm_return(Assembler *a) { put(a, RET); }

void asm_call_c(Assembler *a, Source function) { asm_call_to(a, in_register(a, function)); }

static int stack_size_of(RegSet regs) { return (__builtin_popcountll(regs) + 1) / 2 * 16; }

static void transfer(Assembler *a, uint32_t kind, RegSet regs) {
  for (ptrdiff_t offset = 0; regs; regs &= regs - 1, offset += 8) {
    load_or_store(a, kind, BITS_64, (Reg)__builtin_ctzll(regs), at(REG_STACK, offset));
  }
}

void asm_push(Assembler *a, RegSet regs) {
  if (regs) asm_add(a, REG_STACK, REG_STACK, number(-stack_size_of(regs)));
  transfer(a, 0, regs);
}

void asm_pop(Assembler *a, RegSet regs) {
  transfer(a, LOADS, regs);
  if (regs) asm_add(a, REG_STACK, REG_STACK, number(stack_size_of(regs)));
}

static const RegSet CALLERS_REGS =
    REGS_KEPT_BY_C | REG_BIT(REG_THREAD) | REG_BIT(REG_FRAME) | REG_BIT(REG_OFFSET) | REG_BIT(LINK);

void asm_enter_from_c(Assembler *a) { asm_push(a, CALLERS_REGS); }

void asm_return_to_c(Assembler *a) {
  asm_pop(a, CALLERS_REGS);
  asm_return(a);
}

#endif
