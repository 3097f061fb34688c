// The encoding of instructions.
//
// An instruction is a 16-bit opcode followed by its operands, each as wide as its largest value:
// 16 bits for a register, 32 for a jump or a symbol, 64 for a constant or an address. So there are
// no wide forms and no constant pool, and the interpreter reads any operand with one load.
//
// An instruction that may call a method ends in a CallSite. A frame saves only its return address,
// and finds just before it where the result goes and how far back its caller's registers lie.

#ifndef NESTBOX_VM_BYTECODE_H
#define NESTBOX_VM_BYTECODE_H

#include "vm/object.h"

typedef enum {
#define OPCODE(name, format, meaning) OP_##name,
#include "vm/opcodes.def"
#undef OPCODE
  OPCODE_COUNT
} Opcode;

typedef uint16_t Register;

// X(kind, C type)
#define OPERAND_KINDS(X)                                                          \
  X(READ, Register)                                                               \
  X(WRITE, Register)                                                              \
  X(RUN, Register)    /* The first of `count` registers that are read. */         \
  X(WINDOW, Register) /* The callee's register 0; `count` arguments follow it. */ \
  X(LOOP, Register)   /* The first of a loop's state registers. */                \
  X(COUNT, uint16_t)                                                              \
  X(NUMBER, uint32_t)                                                             \
  X(FIELD, uint16_t)                                                              \
  X(CAPTURE, uint16_t)                                                            \
  X(SYMBOL, Symbol)                                                               \
  X(JUMP, int32_t) /* In bytes, from the start of this instruction. */            \
  X(VALUE, Value)                                                                 \
  X(VARIABLE, Variable *)                                                         \
  X(FUNCTION, Function *)                                                         \
  X(SUPER, Class *)

typedef enum {
#define DECLARE_KIND(kind, type) OPERAND_##kind,
  OPERAND_KINDS(DECLARE_KIND)
#undef DECLARE_KIND
} OperandKind;

#define DECLARE_TYPE(kind, type) typedef type Operand_##kind;
OPERAND_KINDS(DECLARE_TYPE)
#undef DECLARE_TYPE

// clang-format off
#define CALL_SITE(F)             F(WRITE, result) F(WINDOW, window)

#define FORMAT_Move(F)           F(READ, source) F(WRITE, result)
#define FORMAT_Constant(F)       F(VALUE, value) F(WRITE, result)
#define FORMAT_GetVariable(F)    F(VARIABLE, variable) F(WRITE, result)
#define FORMAT_SetVariable(F)    F(VARIABLE, variable) F(READ, source)
#define FORMAT_GetField(F)       F(FIELD, field) F(WRITE, result)
#define FORMAT_SetField(F)       F(FIELD, field) F(READ, source)
#define FORMAT_GetFieldOf(F)     F(READ, instance) F(FIELD, field) F(WRITE, result)
#define FORMAT_SetFieldOf(F)     F(READ, instance) F(FIELD, field) F(READ, source)
#define FORMAT_SetCell(F)        F(READ, cell) F(READ, source)
#define FORMAT_GetCapture(F)     F(CAPTURE, capture) F(WRITE, result)
#define FORMAT_SetCapture(F)     F(CAPTURE, capture) F(READ, source)
#define FORMAT_NewClosure(F)     F(FUNCTION, function) F(WRITE, result)
#define FORMAT_NewList(F)        F(RUN, first) F(COUNT, count) F(WRITE, result)
#define FORMAT_ExtendList(F)     F(READ, list) F(RUN, first) F(COUNT, count)
#define FORMAT_NewMap(F)         F(WRITE, result)
#define FORMAT_Interpolate(F)    F(RUN, first) F(COUNT, count) CALL_SITE(F)
#define FORMAT_Unary(F)          F(READ, operand) CALL_SITE(F)
#define FORMAT_Binary(F)         F(READ, left) F(READ, right) CALL_SITE(F)
#define FORMAT_BinaryRK(F)       F(READ, left) F(VALUE, right) CALL_SITE(F)
#define FORMAT_BinaryKR(F)       F(VALUE, left) F(READ, right) CALL_SITE(F)
#define FORMAT_SetIndex(F)       F(READ, target) F(READ, index) F(READ, source) CALL_SITE(F)
#define FORMAT_Jump(F)           F(JUMP, target)
#define FORMAT_JumpIf(F)         F(READ, condition) F(JUMP, target)
#define FORMAT_Test(F)           F(READ, left) F(READ, right) F(SYMBOL, symbol) CALL_SITE(F)
#define FORMAT_TestRK(F)         F(READ, left) F(VALUE, right) F(SYMBOL, symbol) CALL_SITE(F)
#define FORMAT_ForRangeStart(F)  F(READ, from) F(READ, to) F(SYMBOL, symbol) F(JUMP, target) CALL_SITE(F)
#define FORMAT_ForStart(F)       F(READ, sequence) F(LOOP, loop) F(JUMP, target)
#define FORMAT_ForNext(F)        F(LOOP, loop) F(JUMP, body) F(JUMP, protocol) F(WRITE, result)
#define FORMAT_Call(F)           F(READ, receiver) F(SYMBOL, symbol) F(COUNT, count) CALL_SITE(F)
#define FORMAT_Call1(F)          F(READ, receiver) F(SYMBOL, symbol) F(READ, first) CALL_SITE(F)
#define FORMAT_Call2(F)          F(READ, receiver) F(SYMBOL, symbol) F(READ, first) F(READ, second) CALL_SITE(F)
#define FORMAT_CallSuper(F)      F(READ, receiver) F(SYMBOL, symbol) F(SUPER, superclass) F(COUNT, count) CALL_SITE(F)
#define FORMAT_CallNative(F)     CALL_SITE(F)
#define FORMAT_Return(F)         F(READ, source)
#define FORMAT_ReturnConstant(F) F(VALUE, value)
#define FORMAT_DefineClass(F)    F(VALUE, class_template) F(READ, superclass) CALL_SITE(F)
#define FORMAT_BindForeign(F)    F(VALUE, class_template) F(NUMBER, method) F(READ, class) CALL_SITE(F)
#define FORMAT_Import(F)         F(VALUE, name) F(WRITE, module) F(JUMP, target) CALL_SITE(F)
#define FORMAT_ImportVariable(F) F(READ, module) F(VALUE, name) F(WRITE, result)
// clang-format on

// Each opcode gets a struct, such as Op_ADD, with its format's operands as members.
#define DECLARE_OPERAND(kind, name) Operand_##kind name;
#define OPCODE(name, format, meaning)                  \
  typedef struct __attribute__((packed, aligned(2))) { \
    uint16_t opcode;                                   \
    FORMAT_##format(DECLARE_OPERAND)                   \
  } Op_##name;
#include "vm/opcodes.def"
#undef OPCODE

typedef struct {
  CALL_SITE(DECLARE_OPERAND)
} CallSite;
#undef DECLARE_OPERAND

ALWAYS_INLINE const CallSite *call_site_before(const uint8_t *return_address) {
  return (const CallSite *)return_address - 1;
}

// The bits above an opcode, one for each tool that patches code. See marks.h.
typedef enum { MARK_DEBUGGER = 1 << 7, MARK_COVERAGE = 1 << 8 } Mark;
enum { OPCODE_MASK = MARK_DEBUGGER - 1, MARKED_OPCODE_COUNT = MARK_COVERAGE << 1 };
_Static_assert(OPCODE_COUNT <= OPCODE_MASK + 1, "the marks must move up a bit");

// Marks change under running threads. An atomic load would cost GCC an instruction at each
// dispatch, and is the same load.
ALWAYS_INLINE unsigned marked_opcode_at(const uint8_t *pc) {
#ifdef __SANITIZE_THREAD__
  return LOAD_RELAXED(*(const uint16_t *)pc);
#else
  return *(const uint16_t *)pc;
#endif
}

ALWAYS_INLINE Opcode opcode_at(const uint8_t *pc) { return marked_opcode_at(pc) & OPCODE_MASK; }
ALWAYS_INLINE unsigned marks_at(const uint8_t *pc) { return marked_opcode_at(pc) & ~OPCODE_MASK; }

// An instruction taken apart, for code that treats all opcodes alike.
enum { MAX_OPERANDS = 6, LOOP_REGISTERS = 3 };

typedef struct {
  OperandKind kind;
  const char *name;
  uint32_t position;  // In bytes, from the start of the instruction.
  int64_t value;
} Operand;

typedef struct {
  Opcode opcode;
  uint32_t size;
  int operand_count;
  Operand operands[MAX_OPERANDS];
} Instruction;

Instruction instruction_decode(const uint8_t *pc);
// Replaces an operand in code that cannot run yet.
void instruction_patch(uint8_t *pc, const Operand *operand, int64_t value);

// Calls `visit` for each register that the instruction reads.
void instruction_visit_reads(const Instruction *instruction, void (*visit)(void *, Register),
                             void *context);

const char *opcode_name(Opcode opcode);
const char *opcode_meaning(Opcode opcode);

#endif
