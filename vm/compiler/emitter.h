// The emitter builds one function: its instructions, jumps, registers and debugging tables.
//
// Registers are a stack. Locals lie at the bottom, temporaries above them, and a call's window
// above all that must outlive the call.

#ifndef NESTBOX_VM_COMPILER_EMITTER_H
#define NESTBOX_VM_COMPILER_EMITTER_H

#include "vm/compiler/ast.h"

// A place to jump to, before or after it is known. It starts out zeroed.
typedef struct {
  struct PendingJump *pending;
  uint32_t offset;
  bool is_placed;
} Label;

typedef struct Emitter {
  Unit *unit;
  const Node *node;  // The FUNCTION.
  const ClassTemplate *class;
  String *outer_name;
  Naming naming;

  uint8_t *code;
  size_t code_size;
  size_t code_capacity;
  size_t last_instruction;
  uint32_t line;           // For the instructions that follow.
  bool is_entry_bypassed;  // A jump from another line lands after the last LineEntry's start.
  bool needs_entry;
  LineEntry *lines;
  size_t line_count;
  LocalEntry *locals;
  size_t local_count;
  List *constants;

  uint32_t local_top;  // Registers below this hold locals.
  uint32_t top;        // The first free register.
  uint32_t frame_size;

  Label *break_label;
  Label *continue_label;
} Emitter;

// EMIT(emitter, ADD, .left = a, .right = b, ...) appends an instruction. EMIT_AS does it for an
// opcode that is chosen at run time, and has the same format as the one named.
#define EMIT(emitter, name, ...) EMIT_AS(emitter, name, OP_##name, __VA_ARGS__)
#define EMIT_AS(emitter, name, chosen, ...) \
  emit_bytes(emitter, &(Op_##name){.opcode = (chosen), __VA_ARGS__}, sizeof(Op_##name))

void emit_bytes(Emitter *emitter, const void *instruction, size_t size);

// In `a &&`, newline, `b || c`, a jump leads to `c` past `b`. So that no line is entered but at the
// start of a LineEntry, `c` gets one of its own.
static inline void emitter_set_line(Emitter *emitter, uint32_t line) {
  emitter->line = line;
  emitter->needs_entry = emitter->is_entry_bypassed;
}

// Aims a jump operand of the last instruction, such as `target`, at a label.
#define EMIT_TARGET(emitter, name, operand, label) \
  emit_target(emitter, offsetof(Op_##name, operand), label)
void emit_target(Emitter *emitter, size_t operand_position, Label *label);
void emit_jump(Emitter *emitter, Label *label);
void emit_jump_when(Emitter *emitter, Register condition, bool when, Label *label);
void emit_label(Emitter *emitter, Label *label);

void emit_move(Emitter *emitter, Register source, Register result);

// Returns its argument, which the function now keeps alive. Every embedded object goes through
// here.
Value emitter_keep(Emitter *emitter, Value constant);

Register emitter_push(Emitter *emitter);
// Sets `top`, up or down.
void emitter_set_top(Emitter *emitter, uint32_t top);
// Returns the window for a call that needs no register from `base` on to survive.
Register emitter_window(Emitter *emitter, uint32_t base, int argument_count);

// A block's locals end with it.
typedef struct {
  uint32_t local_top;
  size_t local_count;
} BlockMark;

BlockMark emitter_begin_block(const Emitter *emitter);
void emitter_end_block(Emitter *emitter, BlockMark mark);
// The next register, which already has its value, is a local from here on.
void emitter_name_local(Emitter *emitter, String *name);

Function *emitter_finish(Emitter *emitter);

#endif
