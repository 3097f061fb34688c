// A Context is all that the compiler knows at one point of one path: a Slot for each register.
//
// A slot says what type the value has, and where it is. It may be in the frame, in a machine
// register, in both, or nowhere if it is a constant. The frames that have been inlined lie in the
// same row of slots, just where they would lie in the fiber's stack:
//
//   slot    0        1          2    3    4 (base)   5
//         | this   | total    | header  | this     | x       |
//           Cloth    Num        not yet   Mass       integer
//           frame    xmm2       written   r8         3
//                    dirty                dirty      dirty
//
// So a context is also the recipe for going back to the interpreter: store each dirty value, and
// write each missing header. Nothing that another thread can change is ever in it: only types, and
// the values of a frame's own registers.

#ifndef NESTBOX_JIT_CONTEXT_H
#define NESTBOX_JIT_CONTEXT_H

#include "jit/machine/assembler.h"
#include "jit/observer.h"
#include "jit/survey.h"

// The type also says how a machine register holds the value. In a frame it is always a Value.
typedef enum {
  TYPE_UNKNOWN,  // Or a constant that is null or a bool.
  TYPE_OBJECT,   // Of `class`, if that is not NULL.
  TYPE_CLOSURE,  // Of `function`.
  // The rest are held unboxed.
  TYPE_DOUBLE,
  TYPE_INTEGER,  // A number that is whole and not -0. The language has no such type.
  TYPE_COUNTER,  // Part of a loop's state, less its bias. See vm/loops.h.
} SlotType;

// An integer is no further from 0 than 2 to this power, so a sum of two is exact as a double too.
enum { INTEGER_BITS = 52 };

// Zeroed, it is an unknown value in the frame. So is a register that holds nothing of use.
typedef struct {
  union {
    Value constant;
    const Class *class;
    const Function *function;
  };
  uint8_t type;
  bool is_constant;
  bool is_dirty;  // The frame does not have this value yet.
  Reg reg;        // Slots that are copies of one another may share it.
  // For the two kinds of integer: the power of 2 that bounds it, and whether it is at least 0.
  uint8_t bits;
  bool is_natural;
  bool is_loose;  // See slot_loosen.
  uint8_t index;  // Only in a Snapshot.
} Slot;

// A function as it is called along one chain of call sites, within one machine-level call.
typedef struct InlineFrame {
  const Survey *survey;
  struct InlineFrame *caller;  // NULL if it is not inlined.
  const uint8_t *return_address;
  uint8_t base;  // The slot of its register 0.
  uint8_t depth;
  struct Version **versions;  // A list for each instruction.
  struct InlineFrame *first_callee, *next_callee;
} InlineFrame;

enum { MAX_INLINE_DEPTH = 5 };

// The part of a context that is not about values.
typedef struct {
  InlineFrame *frame;
  const uint8_t *pc;
  uint8_t room;            // The fiber's stack is known to have this many slots.
  uint8_t written_frames;  // The outer inlined ones that have headers, and count as calls.
  bool is_polled;          // No time to speak of has passed since the last check for requests.
} Position;

typedef struct {
  Position position;
  Slot slots[CONTEXT_SLOTS];
} Context;

// A context put away, without its blank slots. There is one for nearly every guard.
typedef struct Snapshot {
  Position position;
  size_t count;
  Slot slots[];
} Snapshot;

static inline const Function *position_function(const Position *position) {
  return position->frame->survey->function;
}

// The slots from this one on are blank.
static inline int position_slot_count(const Position *position) {
  return position->frame->base + (int)position_function(position)->frame_size;
}

JitPlace position_place(const Position *position);

static inline bool slot_is_number(const Slot *slot) {
  return slot->type == TYPE_DOUBLE || slot->type == TYPE_INTEGER;
}

static inline bool slot_is_unboxed(const Slot *slot) { return slot->type >= TYPE_DOUBLE; }

// Tells whether a value can be held as TYPE_INTEGER.
bool value_is_small_integer(Value value);

Slot slot_of_constant(Value value);
// A constant object is usually kept alive by a function that is running. One that may not be is
// *loose*, and goes to the frame at once: Boehm may collect at any moment, for another thread, and
// does not look in code.
Slot slot_loosen(Slot slot);
Slot slot_of_counter(int64_t count);
// For a constant of either kind of integer.
int64_t slot_integer(const Slot *slot);
// Returns NULL if it is not known.
const Class *slot_class(const CoreClasses *core, const Slot *slot);
// Returns the same type, with no constant and no place.
Slot slot_type_of(const CoreClasses *core, const Slot *slot);

struct CodeCache;
const Snapshot *context_save(struct CodeCache *cache, const Context *context);
// Only the slots up to position_slot_count are set.
void context_restore(Context *context, const Snapshot *snapshot);

// Returns the frame for a call from `caller`, or for a function on its own if that is NULL.
InlineFrame *inline_frame_for(struct CodeCache *cache, Survey *survey, InlineFrame *caller,
                              const uint8_t *return_address);

#endif
