// The translator turns one path through the bytecode into machine code. This is what its files
// share.
//
// It starts with the real value of every slot, and follows those along as far as it can: through
// arithmetic, and through loads, by reading the heap as it is now. What it has *seen* is only ever
// a guess, which decides what to guard and which way a branch is likely to go. When it needs a
// value that it has not seen, it ends the code with a stub, and goes on when the program gets
// there.
//
// A guard that fails starts its instruction again. So an instruction changes nothing before its
// last guard, and assigns its result after that.

#ifndef NESTBOX_JIT_TRANSLATOR_H
#define NESTBOX_JIT_TRANSLATOR_H

#include "jit/cache.h"

#define UNSEEN VALUE_ABSENT

typedef struct {
  CodeCache *cache;
  const CoreClasses *core;
  Assembler *code;
  const uint8_t *start;  // Of the code, or of older code if this is only a jump there.
  bool is_finished;      // The code has ended. Whoever finds this set returns at once.

  Context context;
  Value seen[CONTEXT_SLOTS];
  uint64_t changed_places;  // A bit for each hash of an address that the path has stored to.

  // The instruction at the context's `pc`.
  const Note *note;
  Attempt attempt;
  RegSet pinned;  // The machine registers that it is using.
  bool has_polled;
  bool has_called_c;
  const uint8_t *next;   // Where the path goes from there,
  Arrival next_arrival;  // and how.

  ARRAY(JitMark) marks;  // Only if there are observers.
} Translator;

// A method call, or an instruction that stands for one.
typedef struct {
  Symbol symbol;
  int count;                        // Of arguments.
  Slot *values[1 + MAX_ARGUMENTS];  // The receiver, and then those.
  Slot *result;
  Slot *window;
  const Class *superclass;        // For a call on `super`.
  const NativeMethod *primitive;  // Once the method is found to be one.
  Slot operand;                   // One of the values, if that is in no register.
} Send;

// Does what a primitive does, in line. Returns false to have the primitive called after all.
typedef struct {
  const char *signature;
  bool (*translate)(Translator *t, Send *send, int variant);
  int variant;
} Intrinsic;

#define THREAD_MEMBER(member) MEMBER(REG_THREAD, Thread, member)

// The slot for a register of the innermost frame.
static inline Slot *slot_at(Translator *t, int reg) {
  return &t->context.slots[t->context.position.frame->base + reg];
}

static inline int slot_index(const Translator *t, const Slot *slot) {
  return (int)(slot - t->context.slots);
}

static inline Address slot_address(const Translator *t, const Slot *slot) {
  return at(REG_FRAME, slot_index(t, slot) * (ptrdiff_t)sizeof(Value));
}

// Tells whether one of a note's sets has the slot. None has those of the callers.
static inline bool slot_is_in(const Translator *t, const Slot *slot, SlotSet set) {
  int reg = slot_index(t, slot) - t->context.position.frame->base;
  return reg >= 0 && slot_set_has(set, reg);
}

static inline bool slot_is_callers(const Translator *t, const Slot *slot) {
  return slot_index(t, slot) < t->context.position.frame->base;
}

#define FOR_EACH_SLOT(slot, t)                                                \
  for (Slot *slot = (t)->context.slots,                                       \
            *slot##_end = slot + position_slot_count(&(t)->context.position); \
       slot < slot##_end; slot++)

static inline Value seen_in(const Translator *t, const Slot *slot) {
  return slot->is_constant ? slot->constant : t->seen[slot_index(t, slot)];
}

static inline bool had_trouble(const Translator *t, Trouble trouble) {
  return t->attempt.troubles >> trouble & 1;
}

// translate.c

// Assembles code from a stub on. `registers` is the frame at FRAME. Returns where to enter it.
const uint8_t *translate(CodeCache *cache, const Stub *stub, const Value *registers,
                         Assembler *code);
// Leaves compiled code if a request is waiting.
void translate_poll(Translator *t, StubKind kind);
// A real call takes time, which is the caller's. So it is the callee that polls, as it begins,
// unless a loop comes back there too.
static inline bool polls_at_entry(const Survey *survey) { return !survey->notes[0].is_loop_top; }
// Jumps to code for another instruction, which is compiled when it is first needed.
void branch_to(Translator *t, Flags flags, const uint8_t *pc);
// Gives the send's result as a bool, true if the flags hold, by branching.
void branch_on(Translator *t, const Send *send, Flags flags, bool is_likely);
// Ends the code, to go on with this instruction once the program has got here.
void wait_for_program(Translator *t);
// Ends the code, and has the interpreter take this instruction.
void leave_to_interpreter(Translator *t, const char *reason);
void report_giving_up(Translator *t, const char *reason);

// registers.c. Any of these that takes a register may spill another, by way of SCRATCH_2.

// The register is pinned, and so is not spilled, until the next instruction.
Reg take_register(Translator *t, SlotType type);
// The same, but it may be the operand's, if nothing needs that after the send. No guard may follow.
Reg take_result_register(Translator *t, const Send *send, const Slot *operand, SlotType type);
// Tells whether the operand is read again after the send.
bool outlives(Translator *t, const Send *send, const Slot *operand);
// Returns a pinned register that has the value, as its type is held.
Reg use(Translator *t, Slot *slot);
// For an integer or a boxed value: the same, but a constant stays a number.
Source use_source(Translator *t, Slot *slot);
// Puts the value in `to`, as `type` is held. That is its own type, or a wider one.
void load_as(Translator *t, const Slot *slot, SlotType type, Reg to);
// Returns the value boxed, in `scratch` if it is not to be had otherwise.
Source boxed(Translator *t, const Slot *slot, Reg scratch);
Reg boxed_in_register(Translator *t, const Slot *slot, Reg scratch);

void assign(Translator *t, Slot *slot, Slot value, Value seen);
void assign_constant(Translator *t, Slot *slot, Value value);
void assign_copy(Translator *t, Slot *slot, Slot *source);
// Assigns the value in SCRATCH.
void assign_scratch(Translator *t, Slot *slot, Value seen);
void assign_scratch_object(Translator *t, Slot *slot, const Class *class);
// Gives one of a send's values as its result.
void assign_argument(Translator *t, const Send *send, int index);
// Makes the slot clean.
void store_slot(Translator *t, Slot *slot);
void store_loose_slots(Translator *t);
// Stores every slot, and forgets those machine registers that are not in `kept`.
void store_all_slots(Translator *t, RegSet kept);
RegSet registers_in_slots(Translator *t);

// guards.c. Those that learn return false or NULL if it cannot be done, or the code has ended.

// If the flags hold, the instruction is done by other code, which is compiled then.
void guard_against(Translator *t, Flags flags, Trouble trouble);
// Tells whether the instruction has had so many versions that the next must suit any value.
bool is_megamorphic(const Translator *t);
// Tells whether the value has been seen. If not, it ends the code.
bool observe(Translator *t, const Slot *slot);
// Returns the value that a load is likely to give.
Value peek(const Translator *t, const Value *place);
void note_store(Translator *t, const Value *place);

void guard_object(Translator *t, Slot *slot);
void guard_constant(Translator *t, Slot *slot, Slot constant);
void guard_integer_range(Translator *t, Reg integer, Trouble trouble);
// For a double or an unknown value: guards that it is an integer of that width, and returns that.
Reg convert_exactly(Translator *t, Slot *slot, Width width);
const Class *learn_class(Translator *t, Slot *slot);
const Function *learn_function(Translator *t, Slot *closure);
bool learn_number(Translator *t, Slot *slot);
bool learn_integer(Translator *t, Slot *slot);

// versions.c

// The path has come to a new instruction. This may end the code, with a jump to a version there.
// Returns the version that begins here instead, if one does at a join.
const Snapshot *arrive(Translator *t);
// Loads each pending slot as its target says, and leaves the context for the caller to mend.
void move_into_place(Translator *t, const Slot *targets, SlotSet pending);

// helpers.c

// Writes the headers of inlined frames, and counts them as calls, up to this depth and no further.
void write_frames(Translator *t, int depth);
// Makes the frames whole, as the interpreter has them in the middle of this instruction. It leaves
// the fiber in SCRATCH_2.
void save_frames(Translator *t, RegSet kept);
// After save_frames: calls `Value helper(Thread *, second, third)`, which may allocate, fail or
// switch fibers. If the path goes on, the result is in SCRATCH.
void call_helper(Translator *t, const void *helper, Source second, Source third);
// Before a helper that allocates, if the call's window is not filled in yet. A collection takes it
// for full, and would keep whatever is there.
void clear_window(Translator *t, Slot *window, int count);
// The last part of that, for a call that is made some other way.
void after_helper(Translator *t);
// Returns the slot's address, for the second argument.
Source pass_slot(Translator *t, const Slot *slot);
// Around a call to a function that does none of those things, and so may find the frames out of
// date. The arguments are set up in between, and every register survives.
RegSet begin_plain_call(Translator *t);
void end_plain_call(Translator *t, const void *function, RegSet saved);
// The same, all in one, for a function of two values.
void call_with_values(Translator *t, const void *function, const Slot *first, const Slot *second);

// calls.c

void translate_send(Translator *t, Send *send);
void translate_return(Translator *t, Slot *value);
void translate_native_call(Translator *t);
// For an intrinsic whose primitive cannot allocate or fail, given what is known of the arguments.
// The first runs it on the values seen, if they all have been, and the second emits a plain call.
Value predict(Translator *t, const Send *send);
void call_primitive_plainly(Translator *t, Send *send);

// objects.c

void load_field(Translator *t, Slot *instance, int field, Slot *result);
void store_field(Translator *t, Slot *instance, int field, const Slot *value);
// The barrier's test. Under Boehm there is none.
void guard_not_marking(Translator *t);
void store_with_barrier(Translator *t, Address place, const Slot *value);
// Returns an object whose class is set, and whose other words are null.
Reg allocate_in_line(Translator *t, const Class *class, size_t size);
void make_list_in_c(Translator *t, const Slot *first, int count, Slot *result);
bool make_range(Translator *t, Send *send, int is_inclusive);
// Returns false for an opcode that is not about variables, fields, cells or making objects.
bool translate_object_instruction(Translator *t, const uint8_t *pc);

// numbers.c, operators.c and sequences.c

void learn_whole_operands(Translator *t, const Send *send);
bool translate_number_method(Translator *t, Send *send, const Class *class);
// Object's operators. If `class` is NULL, only those that need not know it.
bool translate_operator(Translator *t, Send *send, const Class *class);
bool translate_sequence_method(Translator *t, Send *send, const Class *class);
// Looks in a table that ends with no signature.
const Intrinsic *find_intrinsic(const Intrinsic *table, const Send *send);
// Returns a register with the list's store, and puts that store's count in `count`.
Reg load_store(Translator *t, Slot *list, Reg count);
Address element_address(Reg store, Source index);
Address byte_address(Reg string, Source index);
// Guards that one or two bytes from there on are ASCII, and assigns the first as a string.
void load_character(Translator *t, Address byte, Width checked, Slot *result);
// Returns the element that a load is likely to give.
Value peek_element(const Translator *t, Value list, int64_t index);

// loops.c

// Returns false if a Range is needed after all.
bool translate_range_start(Translator *t, const Op_FOR_RANGE_START *op);
void translate_loop_start(Translator *t, const Op_FOR_START *op);
void translate_loop_step(Translator *t, const Op_FOR_NEXT *op);

#endif
