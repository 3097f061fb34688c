// A Value is any Wren value in one 64-bit word.
//
//   0, 1, 2             null, false, true
//   3, 4, 5             markers that the VM uses and scripts never see
//   16 up to 2^48       an object's address, as it is, so that the collector recognises it
//   2^49 and above      a double's bits plus 2^49
//
// Null is 0, so fresh memory is already null, and the two falsy values are the two smallest words.
// Only NaNs with unusual payloads would wrap around when the offset is added. Arithmetic never
// makes those, and value_from_foreign_number keeps them out.
//
// Taking the offset from anything that is not a number gives a NaN. So the interpreter can compute
// first and check once: a result that is not NaN had numbers for operands.

#ifndef NESTBOX_VM_VALUE_H
#define NESTBOX_VM_VALUE_H

#include <math.h>
#include <string.h>

#include "base/macros.h"

typedef uint64_t Value;

#define VALUE_NULL ((Value)0)
#define VALUE_FALSE ((Value)1)
#define VALUE_TRUE ((Value)2)
#define VALUE_ABSENT ((Value)3)    // No such key, or a removed entry.
#define VALUE_FAILED ((Value)4)    // In place of a result: an error has been raised.
#define VALUE_SWITCHED ((Value)5)  // In place of a result: another fiber runs now, or none.

#define NUMBER_OFFSET (UINT64_C(1) << 49)

ALWAYS_INLINE bool is_falsy(Value value) { return value <= VALUE_FALSE; }
ALWAYS_INLINE bool is_bool(Value value) { return value == VALUE_FALSE || value == VALUE_TRUE; }
ALWAYS_INLINE bool is_number(Value value) { return value >= NUMBER_OFFSET; }
ALWAYS_INLINE bool is_object(Value value) { return (value - 8) >> 48 == 0; }

ALWAYS_INLINE Value value_from_bool(bool condition) { return VALUE_FALSE + condition; }
ALWAYS_INLINE Value value_from_object(const void *object) { return (Value)(uintptr_t)object; }

// For what an allocating function returned, which is NULL once it has raised an error.
ALWAYS_INLINE Value value_or_failure(const void *object) {
  return object ? value_from_object(object) : VALUE_FAILED;
}

ALWAYS_INLINE Value value_from_number(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits + NUMBER_OFFSET;
}

// For a double whose bits were not made by our own arithmetic.
ALWAYS_INLINE Value value_from_foreign_number(double number) {
  return value_from_number(isnan(number) ? NAN : number);
}

ALWAYS_INLINE double as_number(Value value) {
  uint64_t bits = value - NUMBER_OFFSET;
  double number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

// Drops the fraction. A NaN or a number that does not fit gives some integer or other, where a cast
// would be undefined, so callers compare the result with the number.
ALWAYS_INLINE int64_t number_truncate(double number) {
#ifdef __SSE2__
  typedef double Pair __attribute__((vector_size(16)));
  return __builtin_ia32_cvttsd2si64((Pair){number, 0});
#else
  return fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN;
#endif
}

// Tells whether the value is a whole number that fits, and stores it.
ALWAYS_INLINE bool value_to_integer(Value value, int64_t *integer) {
  *integer = number_truncate(as_number(value));
  return (double)*integer == as_number(value);
}

// floor, which is slow unless the build may assume an instruction for it, with a short cut.
ALWAYS_INLINE double number_floor(double number) {
  double whole = (double)number_truncate(number);
  return LIKELY(number > 0 && number < 0x1p52) ? whole : floor(number);
}

// What the bitwise operators make of a number: its whole part, modulo 2^32.
ALWAYS_INLINE uint32_t number_to_bits(double number) { return (uint32_t)number_truncate(number); }

// fmod, which is slow, with a short cut for whole numbers.
ALWAYS_INLINE double number_modulo(double dividend, double divisor) {
  int64_t whole_dividend = number_truncate(dividend);
  int64_t whole_divisor = number_truncate(divisor);
  if (LIKELY((double)whole_dividend == dividend && (double)whole_divisor == divisor &&
             whole_divisor > 0)) {
    return copysign((double)(whole_dividend % whole_divisor), dividend);  // -4 % 2 is -0.
  }
  return fmod(dividend, divisor);
}

#endif
