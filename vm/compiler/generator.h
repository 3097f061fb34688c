// What the generate_*.c files share.

#ifndef NESTBOX_VM_COMPILER_GENERATOR_H
#define NESTBOX_VM_COMPILER_GENERATOR_H

#include "vm/compiler/emitter.h"

// Leaves the expression's value in `result`, and `top` as it was. `result` may be a local that the
// expression reads: it is written only after those reads.
void generate_into(Emitter *emitter, const Node *node, Register result);

// Returns a register that holds the value: a local's own, or else one that it pushes.
Register generate_value(Emitter *emitter, const Node *node);

// In `a + (a = 2)` the local changes before the addition reads it. So if `later`, or a sibling
// after it, assigns to any local, this copies a local to a temporary.
Register generate_protect(Emitter *emitter, Register value, const Node *later);

// Jumps to `label` if the expression's truth is `when`, and otherwise goes on.
void generate_branch(Emitter *emitter, const Node *node, bool when, Label *label);

// Stores a register in whatever a NAME, a field or a declaration is bound to.
void generate_store(Emitter *emitter, const Node *node, Register source);

// A chain's own forms of generate_into and generate_branch. The second returns false, and does
// nothing, unless the chain ends in a comparison or a `!`.
void generate_chain(Emitter *emitter, const Node *chain, Register result);
bool generate_chain_branch(Emitter *emitter, const Node *chain, bool when, Label *label);
// Returns the register that holds the receiver of the chain's last SEND.
Register generate_last_receiver(Emitter *emitter, const Node *chain);

// Returns the code of a FUNCTION. `class` is that of the method that it is or is inside.
Function *generate_function(Unit *unit, const Node *node, const ClassTemplate *class,
                            String *outer_name, Naming naming);

#endif
