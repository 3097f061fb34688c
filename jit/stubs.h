// A stub stands at the end of each path that has no code: one not taken yet, or one that leads back
// to the interpreter.
//
// Its own code only passes its number to stub_reached, with the machine's registers. Those and the
// stub's snapshot give the value of every slot. So we can either compile on, looking at the values,
// and aim the jump that led here at the new code; or write them to the frames, and leave. No code
// is ever compiled for leaving.

#ifndef NESTBOX_JIT_STUBS_H
#define NESTBOX_JIT_STUBS_H

#include "jit/context.h"

// Why a guard failed. The instruction is compiled again, in a way that copes with that.
typedef enum {
  TROUBLE_TYPE,
  TROUBLE_INTEGER,  // Do it in doubles.
  TROUBLE_ELEMENT,  // Call the primitive.
  TROUBLE_MEMORY,   // Allocate in C.
  TROUBLE_STACK,    // Grow the fiber's.
  TROUBLE_BARRIER,  // Shade the old value.
} Trouble;

// How a path comes to an instruction, which decides whether it looks for a version there.
typedef enum { ARRIVED_ALREADY, ARRIVES_PLAINLY, ARRIVES_FROM_CALL, ARRIVES_WITH_OTHERS } Arrival;

// How far the compiler has got with an instruction.
typedef struct {
  uint8_t arrival;
  uint8_t failures;  // How many guards this path has failed in it,
  uint8_t troubles;  // and a bit for each Trouble.
  bool is_detour;    // The path left another at a guard, and should rejoin it when it can.
} Attempt;

typedef enum {
  STUB_JUMP,  // Compile on.
  STUB_CALL,  // Likewise, but a call leads here.
  STUB_EXIT,
  STUB_POLL_BEFORE,  // A request is waiting, and the time has gone to this instruction's line,
  STUB_POLL_AFTER,   // or to that of the one above it.
} StubKind;

typedef struct {
  const Snapshot *snapshot;
  const char *reason;
  uint32_t site;    // Of the jump or the call, from the start of the code.
  uint16_t opcode;  // Of the instruction, when the stub was made.
  uint8_t kind;
  Flags flags;
  Attempt attempt;
  bool is_surprise;  // See JitBlock.
} Stub;

enum { MAX_STUBS = 1 << 17, STUB_CODE_SIZE = 12 };

struct CodeCache;

// Assembles the jump or the call to a new stub.
void stub_add(struct CodeCache *cache, Assembler *a, Stub stub);

// Returns the address at which to go on. `saved` has STUB_SAVED_REGS.
const uint8_t *stub_reached(struct CodeCache *cache, const uint64_t *saved, uint32_t number);

// Compiles from where the thread's fiber is, assuming nothing. Returns NULL if the cache was
// dropped.
const uint8_t *stub_compile_entry(struct CodeCache *cache, Survey *survey);

#endif
