// The assembler for x86-64, with SSE4.1. It keeps rcx and xmm0 for itself.
//
// Nearly every instruction has one shape, which `encode` writes:
//
//   | prefix | REX: 0100 W R X B | opcode | ModRM: mode reg rm | SIB: scale index base | offset |
//
// W makes it 64 bits wide, and R, X and B are the fourth bits of the three register numbers.

#ifdef __x86_64__

#include <string.h>

#include "jit/machine/assembler.h"
#include "vm/value.h"

enum { RAX = WORD_REG(0), RCX, RDX, XMM0 = 0 };

// An opcode's bytes, with any prefix in the top one.
enum {
  MOV_LOAD = 0x8b,
  MOV_STORE = 0x89,
  MOV_NUMBER = 0xc7,
  MOVZX_8 = 0x0fb6,
  MOVZX_16 = 0x0fb7,
  LEA = 0x8d,
  TEST = 0x85,
  IMUL = 0x0faf,
  IMUL_NUMBER = 0x69,
  MOVAPS = 0x0f28,
  XORPS = 0x0f57,
  ANDPS = 0x0f54,
  MOVQ_TO_DOUBLE = 0x66000f6e,
  MOVQ_FROM_DOUBLE = 0x66000f7e,
  UCOMISD = 0x66000f2e,
  CMOV = 0x0f40,
  BLENDVPD = 0x660f3815,
  ROUNDSD = 0x660f3a0b,
};
#define SCALAR(opcode) (0xf2000f00U | (opcode))

// These opcodes stand for several operations, and the `reg` field chooses.
enum { ALU_NUMBER = 0x81, ALU_BYTE = 0x83, SHIFT_NUMBER = 0xc1, SHIFT_CL = 0xd3, WIDE = 0xf7 };
enum { ADD = 0, OR = 1, AND = 4, SUB = 5, XOR = 6, CMP = 7, SHL = 4, SHR = 5, MUL = 4, DIV = 6 };
enum { INDIRECT = 0xff, CALL = 2, JMP = 4 };

enum { IF_OVERFLOW = 0x0, IF_AT_LEAST_UNSIGNED = 0x3, IF_NOT_ZERO = 0x5, IF_ABOVE = 0x7 };
static const Flags CONDITIONS[] = {
    [EQUAL] = 0x4,   [UNEQUAL] = 0x5,  [LESS] = 0xc,  [AT_MOST] = 0xe,
    [GREATER] = 0xf, [AT_LEAST] = 0xd, [BELOW] = 0x2, [NOT_BELOW] = 0x3};

bool asm_is_supported(void) { return __builtin_cpu_supports("sse4.1"); }

// Encoding

static void put(Assembler *a, int64_t value, size_t size) {
  memcpy(a->bytes + a->length, &value, size);
  a->length += size;
}

static bool fits_8(int64_t value) { return value == (int8_t)value; }
static bool fits_32(int64_t value) { return value == (int32_t)value; }
static int low(int reg) { return reg & 7; }
static int high(int reg) { return reg >> 3 & 1; }

static void put_opcode(Assembler *a, Width width, uint32_t opcode, int reg, int index, int base) {
  if (opcode >> 24) put(a, opcode >> 24, 1);
  int rex = (width == BITS_64) << 3 | high(reg) << 2 | high(index) << 1 | high(base);
  if (rex) put(a, 0x40 | rex, 1);
  if (opcode & 0xff0000) put(a, opcode >> 16, 1);
  if (opcode & 0xff00) put(a, opcode >> 8, 1);
  put(a, opcode, 1);
}

static void encode(Assembler *a, Width width, uint32_t opcode, int reg, int rm) {
  put_opcode(a, width, opcode, reg, 0, rm);
  put(a, 0xc0 | low(reg) << 3 | low(rm), 1);
}

// The numbers of rsp and rbp have other meanings here: "see the SIB byte" and "no base".
static void encode_memory(Assembler *a, Width width, uint32_t opcode, int reg, Address address) {
  put_opcode(a, width, opcode, reg, address.index, address.base);
  int mode = address.offset == 0 && low(address.base) != 5 ? 0 : fits_8(address.offset) ? 1 : 2;
  bool has_sib = address.index || low(address.base) == 4;
  put(a, mode << 6 | low(reg) << 3 | (has_sib ? 4 : low(address.base)), 1);
  int index = address.index ? low(address.index) : 4;
  if (has_sib) put(a, address.shift << 6 | index << 3 | low(address.base), 1);
  if (mode > 0) put(a, address.offset, mode == 1 ? 1 : 4);
}

static Reg in_register(Assembler *a, Source source) {
  if (!source.reg) asm_move(a, RCX, source);
  return source.reg ? source.reg : RCX;
}

// Leaves a number alone if an instruction has room for it.
static Source narrow(Assembler *a, Width width, Source source) {
  if (width < BITS_64) source.number = (int32_t)source.number;
  return fits_32(source.number) ? source : in(in_register(a, source));
}

// Moves

static void move_number(Assembler *a, Reg to, int64_t value) {
  if (value < 0 && fits_32(value)) {
    encode(a, BITS_64, MOV_NUMBER, 0, to);
    put(a, value, 4);
  } else {
    Width width = value == (uint32_t)value ? BITS_32 : BITS_64;
    put_opcode(a, width, 0xb8 + low(to), 0, 0, to);
    put(a, value, 1U << width);
  }
}

void asm_move(Assembler *a, Reg to, Source from) {
  if (from.reg && from.reg == to) return;
  if (!reg_is_double(to)) {
    if (!from.reg) return move_number(a, to, from.number);
    encode(a, BITS_64, reg_is_double(from.reg) ? MOVQ_FROM_DOUBLE : MOV_STORE, from.reg, to);
  } else if (from.reg && reg_is_double(from.reg)) {
    encode(a, BITS_32, MOVAPS, to, from.reg);
  } else if (!from.reg && from.number == 0) {
    encode(a, BITS_32, XORPS, to, to);
  } else {
    if (!from.reg) move_number(a, RCX, from.number);
    encode(a, BITS_64, MOVQ_TO_DOUBLE, to, from.reg ? from.reg : RCX);
  }
}

static void put_distance(Assembler *a, const uint8_t *target) {
  put(a, target - asm_here(a) - 4, 4);
}

// "No base" means an offset from the end of the instruction.
void asm_load_literal(Assembler *a, Reg to, const uint8_t *from) {
  put_opcode(a, BITS_32, SCALAR(0x10), to, 0, 0);
  put(a, low(to) << 3 | 5, 1);
  put_distance(a, from);
}

void asm_add_to_memory(Assembler *a, Address place, int8_t addend) {
  encode_memory(a, BITS_32, ALU_BYTE, ADD, place);
  put(a, addend, 1);
}

void asm_load(Assembler *a, Width width, Reg to, Address from) {
  static const uint32_t LOADS[] = {MOVZX_8, MOVZX_16, MOV_LOAD, MOV_LOAD};
  encode_memory(a, width, LOADS[width], to, from);
}

void asm_store(Assembler *a, Width width, Address to, Source from) {
  ASSERT(width >= BITS_32, "nothing stores less than 32 bits");
  from = narrow(a, width, from);
  encode_memory(a, width, from.reg ? MOV_STORE : MOV_NUMBER, from.reg, to);
  if (!from.reg) put(a, from.number, 4);
}

// This processor keeps loads in order, and stores too.
void asm_load_acquire(Assembler *a, Width width, Reg to, Address from) {
  asm_load(a, width, to, from);
}

void asm_store_release(Assembler *a, Width width, Address to, Source from) {
  asm_store(a, width, to, from);
}

void asm_publish(UNUSED Assembler *a) {}

// Integers

static void alu(Assembler *a, Width width, int operation, Reg to, Source right) {
  if (right.reg) return encode(a, width, operation << 3 | 1, right.reg, to);
  encode(a, width, fits_8(right.number) ? ALU_BYTE : ALU_NUMBER, operation, to);
  put(a, right.number, fits_8(right.number) ? 1 : 4);
}

static void shift(Assembler *a, Width width, int operation, Reg to, Source count) {
  if (count.reg) asm_move(a, RCX, count);
  encode(a, width, count.reg ? SHIFT_CL : SHIFT_NUMBER, operation, to);
  if (!count.reg) put(a, count.number, 1);
}

void asm_integer(Assembler *a, Operation operation, Width width, Reg to, Reg left, Source right) {
  static const uint8_t CHOICES[] = {
      [ASM_ADD] = ADD, [ASM_SUBTRACT] = SUB,   [ASM_AND] = AND,        [ASM_OR] = OR,
      [ASM_XOR] = XOR, [ASM_SHIFT_LEFT] = SHL, [ASM_SHIFT_RIGHT] = SHR};
  if (operation == ASM_SUBTRACT && to != left && !right.reg) {
    operation = ASM_ADD;
    right.number = (int64_t) - (uint64_t)right.number;
  }
  right = narrow(a, width, right);
  if (operation == ASM_ADD && to != left) {
    return encode_memory(a, width, LEA, to, (Address){left, right.reg, 0, (int32_t)right.number});
  }
  if (operation == ASM_MULTIPLY && !right.reg) {
    encode(a, width, IMUL_NUMBER, to, left);
    return put(a, right.number, 4);
  }
  ASSERT(to == left || to != right.reg, "the result would overwrite an operand");
  asm_move(a, to, in(left));
  if (operation == ASM_MULTIPLY) return encode(a, width, IMUL, to, right.reg);
  (operation >= ASM_SHIFT_LEFT ? shift : alu)(a, width, CHOICES[operation], to, right);
}

void asm_multiply_high(Assembler *a, Reg to, Reg left, uint64_t right) {
  move_number(a, RAX, (int64_t)right);
  encode(a, BITS_64, WIDE, MUL, left);
  asm_move(a, to, in(RDX));
}

// Before Ice Lake, Intel's processors take four times as long to divide 64 bits as 32.
void asm_divide(Assembler *a, DivisionResult wanted, Reg to, Reg left, Reg right) {
  asm_move(a, RAX, in(left));
  asm_integer(a, ASM_OR, BITS_64, RDX, left, in(right));
  shift(a, BITS_64, SHR, RDX, number(32));
  Skip if_narrow = asm_skip(a, CONDITIONS[EQUAL]);
  alu(a, BITS_32, XOR, RDX, in(RDX));
  encode(a, BITS_64, WIDE, DIV, right);
  Skip done = asm_skip(a, ALWAYS);
  asm_land(a, if_narrow);
  encode(a, BITS_32, WIDE, DIV, right);
  asm_land(a, done);
  asm_move(a, to, in(wanted == ASM_QUOTIENT ? RAX : RDX));
}

// Doubles

void asm_double(Assembler *a, Operation operation, Reg to, Reg left, Reg right) {
  static const uint8_t OPCODES[] = {
      [ASM_ADD] = 0x58, [ASM_SUBTRACT] = 0x5c, [ASM_MULTIPLY] = 0x59, [ASM_DIVIDE] = 0x5e};
  if (to == right && to != left) {
    encode(a, BITS_32, MOVAPS, XMM0, right);
    right = XMM0;
  }
  asm_move(a, to, in(left));
  encode(a, BITS_32, SCALAR(OPCODES[operation]), to, right);
}

// Each works in place, as it would otherwise wait for what `to` held before.
void asm_double_unary(Assembler *a, UnaryOperation operation, Reg to, Reg from) {
  static const uint8_t ROUNDINGS[] = {[ASM_FLOOR] = 9, [ASM_CEIL] = 10, [ASM_TRUNCATE] = 11};
  asm_move(a, to, in(from));
  if (operation == ASM_NEGATE || operation == ASM_ABS) {
    asm_move(a, XMM0, number(operation == ASM_NEGATE ? INT64_MIN : INT64_MAX));
    encode(a, BITS_32, operation == ASM_NEGATE ? XORPS : ANDPS, to, XMM0);
  } else if (operation == ASM_SQRT) {
    encode(a, BITS_32, SCALAR(0x51), to, to);
  } else {
    encode(a, BITS_32, ROUNDSD, to, to);
    put(a, ROUNDINGS[operation], 1);
  }
}

void asm_integer_to_double(Assembler *a, Reg to, Reg from) {
  asm_move(a, to, number(0));  // For the same reason.
  encode(a, BITS_64, SCALAR(0x2a), to, from);
}

void asm_double_to_integer(Assembler *a, Width width, Reg to, Reg from) {
  encode(a, width, SCALAR(0x2c), to, from);
}

// Comparisons

enum { MASK_EQUAL = 0, MASK_AT_MOST = 2 };

// Fills xmm0 with ones or zeros.
static void mask_if(Assembler *a, Reg left, int predicate, Reg right) {
  encode(a, BITS_32, MOVAPS, XMM0, left);
  encode(a, BITS_32, SCALAR(0xc2), XMM0, right);
  put(a, predicate, 1);
}

// A NaN sets the flags for both "below" and "equal". So `<` is done as `>`, and `==` by an
// instruction that gives a mask.
static Flags compare_doubles(Assembler *a, Reg left, Relation relation, Reg right) {
  if (relation != EQUAL) {
    encode(a, BITS_32, UCOMISD, right, left);
    return relation == LESS ? IF_ABOVE : IF_AT_LEAST_UNSIGNED;
  }
  mask_if(a, left, MASK_EQUAL, right);
  encode(a, BITS_32, MOVQ_FROM_DOUBLE, XMM0, RCX);
  encode(a, BITS_32, TEST, RCX, RCX);
  return IF_NOT_ZERO;
}

Flags asm_compare(Assembler *a, Reg left, Relation relation, Source right) {
  if (reg_is_double(left)) return compare_doubles(a, left, relation, right.reg);
  if (!right.reg && right.number == 0) {
    encode(a, BITS_64, TEST, left, left);
  } else {
    alu(a, BITS_64, CMP, left, narrow(a, BITS_64, right));
  }
  return CONDITIONS[relation];
}

// A processor runs a comparison and its jump as one, but not if it has both an address and a
// number. So a poll compares with OFFSET's lowest byte, which is 0.
Flags asm_compare_memory(Assembler *a, Width width, Address left, Relation relation, Source right) {
  if (width == BITS_8) {
    ASSERT(!right.reg && right.number == (uint8_t)NUMBER_OFFSET, "a byte is compared only with 0");
    encode_memory(a, width, CMP << 3, REG_OFFSET, left);
  } else if (!right.reg && fits_8(right.number)) {
    encode_memory(a, width, ALU_BYTE, CMP, left);
    put(a, right.number, 1);
  } else {
    encode_memory(a, width, CMP << 3 | 1, in_register(a, right), left);
  }
  return CONDITIONS[relation];
}

void asm_choose(Assembler *a, Reg to, Reg left, Relation relation, Reg right) {
  bool is_maximum = reg_is_double(to) && relation == GREATER;
  asm_move(a, to, in(is_maximum ? left : right));
  if (is_maximum) return encode(a, BITS_32, SCALAR(0x5f), to, right);
  if (!reg_is_double(to)) {
    return encode(a, BITS_64, CMOV + asm_compare(a, left, relation, in(right)), to, left);
  }
  mask_if(a, left, MASK_AT_MOST, right);
  encode(a, BITS_32, BLENDVPD, to, left);
}

Flags asm_is_outside(Assembler *a, Reg value, int64_t low_end, int bits) {
  if (-low_end == (int64_t)NUMBER_OFFSET << 3) {
    encode_memory(a, BITS_64, LEA, RCX, (Address){value, REG_OFFSET, 3, 0});
  } else {
    asm_add(a, RCX, value, number(-low_end));
  }
  shift(a, BITS_64, SHR, RCX, number(bits));
  return IF_NOT_ZERO;
}

Flags asm_subtract_borrows(Assembler *a, Reg to, Reg left, Reg right) {
  asm_integer(a, ASM_SUBTRACT, BITS_64, to, left, in(right));
  return CONDITIONS[BELOW];
}

Flags asm_multiply_overflows(Assembler *a, Reg to, Reg left, Source right) {
  asm_integer(a, ASM_MULTIPLY, BITS_64, to, left, right);
  return IF_OVERFLOW;
}

// Jumps and calls

static void push(Assembler *a, Reg reg) { put_opcode(a, BITS_32, 0x50 + low(reg), 0, 0, reg); }
static void pop(Assembler *a, Reg reg) { put_opcode(a, BITS_32, 0x58 + low(reg), 0, 0, reg); }

void asm_jump(Assembler *a, Flags flags, const uint8_t *target) {
  put_opcode(a, BITS_32, flags == ALWAYS ? 0xe9 : 0x0f80 + flags, 0, 0, 0);
  put_distance(a, target);
}

// Skylake and its kin decode a jump anew each time if it touches the end of 32 bytes of code, as
// may the comparison that is fused with it. One byte of padding parts those two.
void asm_align_jump(Assembler *a) {
  static const int64_t NOPS[] = {0, 0x90, 0x9066, 0x1f0f, 0x401f0f, 0x441f0f, 0x441f0f66};
  if (!__builtin_cpu_is("skylake") && !__builtin_cpu_is("skylake-avx512") &&
      !__builtin_cpu_is("cascadelake") && !__builtin_cpu_is("cooperlake")) {
    return;
  }
  size_t offset = (uintptr_t)asm_here(a) % 32;
  size_t size = offset >= 26 ? 32 - offset : offset < 4;
  put(a, NOPS[size], size);
}

void asm_jump_to(Assembler *a, Reg target) { encode(a, BITS_32, INDIRECT, JMP, target); }

// With the return address, one more word keeps the stack aligned.
void asm_call(Assembler *a, const uint8_t *target) {
  push(a, REG_THREAD);
  put(a, 0xe8, 1);
  put_distance(a, target);
  pop(a, RCX);
}

void asm_call_to(Assembler *a, Reg target) {
  push(a, REG_THREAD);
  encode(a, BITS_32, INDIRECT, CALL, target);
  pop(a, RCX);
}

void asm_return(Assembler *a) { put(a, 0xc3, 1); }

void asm_call_c(Assembler *a, Source function) {
  encode(a, BITS_32, INDIRECT, CALL, in_register(a, function));
}

static int stack_size_of(RegSet regs) { return (__builtin_popcountll(regs) + 1) / 2 * 16; }

static void transfer(Assembler *a, RegSet regs, uint32_t for_words, uint32_t for_doubles) {
  for (ptrdiff_t offset = 0; regs; regs &= regs - 1, offset += 8) {
    Reg reg = (Reg)__builtin_ctzll(regs);
    encode_memory(a, reg_is_double(reg) ? BITS_32 : BITS_64,
                  reg_is_double(reg) ? for_doubles : for_words, reg, at(REG_STACK, offset));
  }
}

void asm_push(Assembler *a, RegSet regs) {
  if (regs) alu(a, BITS_64, SUB, REG_STACK, number(stack_size_of(regs)));
  transfer(a, regs, MOV_STORE, SCALAR(0x11));
}

void asm_pop(Assembler *a, RegSet regs) {
  transfer(a, regs, MOV_LOAD, SCALAR(0x10));
  if (regs) alu(a, BITS_64, ADD, REG_STACK, number(stack_size_of(regs)));
}

static const RegSet CALLERS_REGS =
    REGS_KEPT_BY_C | REG_BIT(REG_THREAD) | REG_BIT(REG_FRAME) | REG_BIT(REG_OFFSET);

void asm_enter_from_c(Assembler *a) {
  push(a, REG_THREAD);
  asm_push(a, CALLERS_REGS);
}

void asm_return_to_c(Assembler *a) {
  asm_pop(a, CALLERS_REGS);
  pop(a, RCX);
  asm_return(a);
}

#endif
