// Turns a thread's frames into a stack in a stack table.
//
// The script waits while this runs, so a frame costs one lookup by the function's id, and a
// function is described only the first time that the table meets it. The walk gives up at
// STACK_MAX_DEPTH, so a deeper stack costs no more. Nothing here allocates from the heap.

#ifndef NESTBOX_PROFILER_SAMPLER_STACK_WALK_H
#define NESTBOX_PROFILER_SAMPLER_STACK_WALK_H

#include "profiler/sampler/activity.h"
#include "profiler/stack_table.h"

// The thread must be the caller's own, or be held. The activity's frames go on top of its own.
StackId stack_walk(StackTable *table, const Thread *thread, Activity activity);

#endif
