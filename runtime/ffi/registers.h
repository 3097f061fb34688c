// The two places where we do not leave the calling convention to libffi.
//
// Most C functions take a few numbers and pointers. On x86-64 and on ARM64, the integers among them
// go in one row of registers and the floating-point numbers in another, however they are mixed, and
// a function ignores the registers that it has no use for. So one C call that fills both rows can
// stand for all such calls. libffi would sort the arguments anew each time, which takes longer than
// everything else that a call does.
//
// The other place is a fault of libffi's; see registers_find_faulty_struct.

#ifndef NESTBOX_RUNTIME_FFI_REGISTERS_H
#define NESTBOX_RUNTIME_FFI_REGISTERS_H

#include "runtime/ffi/c_type.h"

enum { INTEGER_REGISTERS = 6, FLOAT_REGISTERS = 8 };  // What both machines have for arguments.

// A float lies in the first four bytes of its double, and a narrow integer has been widened.
typedef struct {
  uint64_t result;
  uint64_t integers[INTEGER_REGISTERS];
  double floats[FLOAT_REGISTERS];
} Registers;

// Sets where in Registers each argument goes. Returns false if the call needs libffi.
bool registers_assign(const CSignature *signature, uint16_t *offsets);
void registers_call(void (*function)(void), const CType *result, Registers *registers);

// On x86-64, a struct of an integer word and a floating-point word is passed in a register of each
// kind. libffi 3.4.4 copies both words to the first of them, and if that is the last of its row,
// the second word lands on the first floating-point argument. Passing the words as two arguments
// fills the same registers, in any version.
//
// Returns the index of such a parameter, or else the number of parameters.
size_t registers_find_faulty_struct(const CSignature *signature);

#endif
