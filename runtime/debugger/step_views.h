// What the commands of --step show of a held thread: its frames as the VM has them, built-in ones
// and cells included. All threads must be suspended.

#ifndef NESTBOX_RUNTIME_DEBUGGER_STEP_VIEWS_H
#define NESTBOX_RUNTIME_DEBUGGER_STEP_VIEWS_H

#include "vm/thread.h"

typedef void StepView(Thread *thread, const char *name, Buffer *out);

StepView step_view_stack, step_view_locals;  // These take no name.
StepView step_view_value, step_view_why;

#endif
