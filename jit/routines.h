// The routines that each cache begins with: the ways into compiled code, and out of it.
//
// A compiled call is a machine call, so that the processor can predict its return. But the machine
// stack is only a cache of return addresses, since the frames have the real ones. It is thrown away
// at each exit, error and switch of fibers, and whenever it has grown to a few kilobytes.
//
// So a function may return, and find no compiled caller. Beneath them all lies the *dispatcher*,
// which pops the frame as the interpreter would, and looks up the code for the instruction there:
//
//   enter --> resume --> look up the pc --> call its code --> pop the frame --+
//               ^           ^     '--> leave, if there is none                |
//     a switch -'           '-------------------------------------------------'

#ifndef NESTBOX_JIT_ROUTINES_H
#define NESTBOX_JIT_ROUTINES_H

#include "jit/machine/assembler.h"
#include "vm/thread.h"

// Code that assumes nothing, and so can be entered from anywhere. They are found by a hash of the
// address, and one may displace another.
typedef struct {
  const uint8_t *pc;
  const uint8_t *code;
} CodeEntry;

enum { CODE_ENTRY_BITS = 11, CODE_ENTRY_COUNT = 1 << CODE_ENTRY_BITS };
#define CODE_ENTRY_FACTOR 0x61c88647U

static inline size_t code_entry_index(const uint8_t *pc) {
  return (uint32_t)(uintptr_t)pc * CODE_ENTRY_FACTOR >> (32 - CODE_ENTRY_BITS);
}

// The machine registers that a stub passes to stub_reached, from the lowest up.
#define STUB_SAVED_REGS (WORD_REGS | DOUBLE_REGS | REG_BIT(REG_FRAME))

typedef struct {
  // Continues the thread's fiber, and returns with its frames whole:
  //   VALUE_ABSENT     The interpreter must take the next instruction.
  //   VALUE_SWITCHED   No entry was found for the next instruction, or no fiber is left.
  //   VALUE_FAILED     An error has been raised.
  //   anything else    A native method has returned this, and meanwhile the code was dropped.
  Value (*enter)(Thread *thread);

  // Compiled code jumps to these.
  const uint8_t *stub;         // With the stub's number in SCRATCH_2.
  const uint8_t *interpret;    // With the frames whole.
  const uint8_t *interrupted;  // Likewise, with VALUE_FAILED or VALUE_SWITCHED in SCRATCH.

  // And it calls these. The first runs the NativeFn in SCRATCH_2 on the fiber's innermost frame,
  // and the second runs a frame that C code has pushed. Both leave FRAME at that frame.
  const uint8_t *run_native;
  const uint8_t *run_frame;
} Routines;

struct CodeCache;
MUST_CHECK bool routines_write(struct CodeCache *cache);

// Takes the `interrupted` way if SCRATCH calls for it.
void routines_check_outcome(const Routines *routines, Assembler *a);
// Adds to the thread's `depth_left`.
void routines_add_depth(Assembler *a, int change);

#endif
