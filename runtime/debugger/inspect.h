// Answers about a thread that has stopped between two instructions. None runs any script code.

#ifndef NESTBOX_RUNTIME_DEBUGGER_INSPECT_H
#define NESTBOX_RUNTIME_DEBUGGER_INSPECT_H

#include "vm/thread.h"

void inspect_stack(Thread *thread, Buffer *out);
void inspect_locals(Thread *thread, Buffer *out);

// A name is that of a local, a captured variable, a field of `this` or a module variable.
void inspect_value(Thread *thread, const char *name, Buffer *out);
void inspect_why_alive(Thread *thread, const char *name, Buffer *out);

#endif
