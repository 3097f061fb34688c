// Capstone, a disassembler for many processors. It is megabytes of tables, so it is loaded only
// when asked for, and nestbox also runs where it is not installed.

#ifndef NESTBOX_RUNTIME_JIT_CAPSTONE_H
#define NESTBOX_RUNTIME_JIT_CAPSTONE_H

#include <capstone/capstone.h>

#include "base/error.h"

#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_close) X(cs_malloc) X(cs_free) X(cs_disasm_iter)

// For this machine's instructions. It starts out zeroed, and has no lock.
typedef struct {
#define DECLARE_CAPSTONE_FUNCTION(name) __typeof__(name) *(name);
  CAPSTONE_FUNCTIONS(DECLARE_CAPSTONE_FUNCTION)
#undef DECLARE_CAPSTONE_FUNCTION
  csh handle;
  cs_insn *instruction;
} Capstone;

MUST_CHECK bool capstone_open(Capstone *capstone, Error *error);
// Also for one that failed to open.
void capstone_close(Capstone *capstone);

// Decodes the instruction at `code`. The result lasts until the next call, and is NULL if there is
// no valid one before `end`.
const cs_insn *capstone_decode(Capstone *capstone, const uint8_t *code, const uint8_t *end);

#endif
