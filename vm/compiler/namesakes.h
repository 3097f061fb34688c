// Tells apart the functions of one text that would have the same name. See vm/naming.h.

#ifndef NESTBOX_VM_COMPILER_NAMESAKES_H
#define NESTBOX_VM_COMPILER_NAMESAKES_H

#include "vm/compiler/emitter.h"

Naming name_script(Unit *unit);
// Names a CLASS itself, and must come before the naming of its methods.
void name_class(Unit *unit, const Node *node, ClassTemplate *class);
Naming name_method(Unit *unit, const ClassTemplate *class, const FunctionInfo *method);
Naming name_block(const Emitter *around, const String *outer_name, const Node *block);

#endif
