// Memory for machine code. No page of it is ever mapped writable and executable at once.
//
// Code is written a few dozen bytes at a time, and making a page writable and then executable again
// takes longer than compiling those. So the same memory is mapped twice, and written through the
// other mapping. Where that is refused, or an emulator overlooks such writes, as qemu and Valgrind
// do, there is one mapping, whose pages are made writable for each write.
//
// The first pages are private, and are kept when the rest is renewed or discarded.

#ifndef NESTBOX_JIT_MACHINE_CODE_MEMORY_H
#define NESTBOX_JIT_MACHINE_CODE_MEMORY_H

#include "jit/machine/assembler.h"

enum { CODE_MEMORY_FIXED_SIZE = 64 * 1024 };  // The largest size of a page.

typedef struct {
  uint8_t *fixed;
  uint8_t *start;  // Of the rest, which follows.
  size_t size;
  uint8_t *alias;  // The second mapping of the rest, or NULL.
} CodeMemory;

// Until it is renewed, there is one mapping.
MUST_CHECK bool code_memory_open(CodeMemory *memory, size_t size);
void code_memory_close(CodeMemory *memory);

// Replaces the rest with blank memory.
MUST_CHECK bool code_memory_renew(CodeMemory *memory);
// Gives the rest up, as a forked child must, since the two mappings are shared with its parent.
void code_memory_discard(CodeMemory *memory);

// Copies the code to its origin, ready for the calling thread to run. After a failure, none of the
// code in that part may be run.
MUST_CHECK bool code_memory_write(CodeMemory *memory, const Assembler *code);

#endif
