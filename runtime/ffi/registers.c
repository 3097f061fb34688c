#include "runtime/ffi/registers.h"

#include <string.h>

#if (defined(__x86_64__) || defined(__AARCH64EL__)) && defined(__linux__)
enum { KNOWS_CONVENTION = true };
#else
enum { KNOWS_CONVENTION = false };
#endif

#ifdef __x86_64__
enum { IS_X86_64 = true };
#else
enum { IS_X86_64 = false };
#endif

enum { WORD_SIZE = 8, LARGEST_IN_REGISTERS = 2 * WORD_SIZE };

static bool is_aggregate(const CType *type) {
  return type->kind == C_STRUCT || type->kind == C_ARRAY;
}

bool registers_assign(const CSignature *signature, uint16_t *offsets) {
  if (!KNOWS_CONVENTION || is_aggregate(signature->result)) return false;
  size_t integers = 0, floats = 0;
  for (size_t i = 0; i < signature->count; i++) {
    const CType *type = signature->parameters[i];
    if (is_aggregate(type)) return false;
    offsets[i] =
        (uint16_t)(type->kind == C_FLOAT ? offsetof(Registers, floats) + WORD_SIZE * floats++
                                         : offsetof(Registers, integers) + WORD_SIZE * integers++);
  }
  return integers <= INTEGER_REGISTERS && floats <= FLOAT_REGISTERS;
}

// The call is variadic, in case the function is. Under Linux that moves no argument.
void registers_call(void (*function)(void), const CType *result, Registers *registers) {
  const uint64_t *i = registers->integers;
  const double *f = registers->floats;
#define CALL_FOR(Result)                                                                           \
  ((Result(*)(uint64_t, ...))function)(i[0], i[1], i[2], i[3], i[4], i[5], f[0], f[1], f[2], f[3], \
                                       f[4], f[5], f[6], f[7])
  if (result->kind == C_FLOAT) {
    double number = CALL_FOR(double);
    memcpy(&registers->result, &number, sizeof number);
  } else {
    registers->result = CALL_FOR(uint64_t);
  }
#undef CALL_FOR
}

// Returns a bit for each word of a small type that holds anything but floating-point numbers.
static unsigned integer_words(const CType *type, size_t offset) {
  if (!is_aggregate(type)) return type->kind == C_FLOAT ? 0 : 1U << offset / WORD_SIZE;
  unsigned words = 0;
  for (size_t i = 0; i < type->count; i++) {
    CField member = c_type_member(type, i);
    words |= integer_words(member.type, offset + member.offset);
  }
  return words;
}

size_t registers_find_faulty_struct(const CSignature *signature) {
  size_t integers = signature->result->size > LARGEST_IN_REGISTERS;  // For the result's address.
  size_t floats = 0;
  for (size_t i = 0; IS_X86_64 && i < signature->count; i++) {
    const CType *type = signature->parameters[i];
    if (type->size > LARGEST_IN_REGISTERS) continue;
    unsigned words = integer_words(type, 0);
    size_t word_count = c_align(type->size, WORD_SIZE) / WORD_SIZE;
    size_t integer_count = (size_t)__builtin_popcount(words);
    if (integers + integer_count > INTEGER_REGISTERS ||
        floats + word_count - integer_count > FLOAT_REGISTERS) {
      continue;  // All of it goes on the stack.
    }
    integers += integer_count;
    floats += word_count - integer_count;
    if (word_count == 2 && words == 1 && integers == INTEGER_REGISTERS) return i;
  }
  return signature->count;
}
