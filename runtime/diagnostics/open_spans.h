// The spans that scripts have begun with Trace.span and not yet ended.
//
// A span belongs to its fiber, which may yield inside it, go on in another thread, fail, or never
// run again. So the runtime keeps them all in one table by fiber, and each gets its end in the
// trace and in the recording, at shutdown if not before.
//
// Spans on one track must nest. A root fiber uses its thread's track if no other fiber has a span
// open there, and any other fiber borrows a track for as long as it has one open.
//
// The table does not keep a fiber alive. The spans of one that was collected end when a new fiber
// at its address comes here, so the table grows with the heap and not with the length of the run.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_OPEN_SPANS_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_OPEN_SPANS_H

#include "runtime/kernel/runtime.h"

// The module through which scripts reach spans, and the other diagnostics.
extern const BuiltinModule DEBUG_MODULE;

// Tells whether a span that began now would be written anywhere.
bool open_spans_are_wanted(const Runtime *runtime);

// For the running fiber. Returns false if memory ran out.
MUST_CHECK bool open_spans_begin(Thread *thread, const String *name);
void open_spans_end(Thread *thread);

// Ends those on the calling thread's own track, so that its shutdown does not show inside them.
void open_spans_end_callers(Runtime *runtime);

// The shutdown stage.
void open_spans_end_all(Runtime *runtime);

#endif
