// Turns a thread's frames into a stack in a stack table.
//
// The script waits while this runs, so a frame costs one lookup by the function's id, and a
// function is described only the first time that the table meets it. A stack deeper than
// STACK_MAX_DEPTH loses its middle: the innermost frames say what is running, and the outermost on
// whose behalf. Nothing here allocates from the heap.

#ifndef NESTBOX_PROFILER_SAMPLER_STACK_WALK_H
#define NESTBOX_PROFILER_SAMPLER_STACK_WALK_H

#include "profiler/sampler/activity.h"
#include "profiler/stack_table.h"

// The thread must be the caller's own, or be held. The activity's frames go on top of its own.
StackId stack_walk(StackTable *table, const Thread *thread, Activity activity);

// Adds it if it is new.
MethodId stack_walk_find_method(StackTable *table, const Function *function);

// Names what the thread is allocating: its class, or "Cell(total)" for the cell of a captured
// variable, which a script never asked for. The result is usually in `room`.
const char *stack_walk_name_allocation(const Thread *thread, const Class *class, Buffer *room);

#endif
