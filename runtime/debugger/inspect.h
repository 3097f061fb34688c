// What a front end can ask about a stopped program. Only an expression runs any script code.
//
// Visitors run while all threads are suspended, so they must not wait or call the engine. Their
// strings are printable, and last until they return. What fails here leaves the program as it was.

#ifndef NESTBOX_RUNTIME_DEBUGGER_INSPECT_H
#define NESTBOX_RUNTIME_DEBUGGER_INSPECT_H

#include "runtime/debugger/engine.h"

// Selects `count` items from `first` on.
typedef struct {
  size_t first;
  size_t count;
} DebugPage;

#define WHOLE_PAGE ((DebugPage){0, SIZE_MAX})

// ---- Threads and frames ----

// A parked fiber passes for a thread, whose id is its own added to this.
enum { PARKED_FIBER_IDS = 1000000 };

typedef struct {
  uint64_t id;
  const char *name;
} DebugThread;

// Visits the threads, even while they run. If they are stopped, up to `most_fibers` parked fibers
// follow, which takes a walk of the heap. Returns how many fibers it left out.
typedef void DebugThreadVisitor(void *context, const DebugThread *thread);
size_t debugger_visit_threads(Debugger *debugger, size_t most_fibers, DebugThreadVisitor *visit,
                              void *context);

typedef struct {
  DebugHandle handle;
  const char *name;
  const char *source;  // Names the text that `line` counts in.
  const char *path;    // Of that text's file, exactly; NULL if it has none.
  uint32_t line;
  bool is_in_calling_fiber;  // The frame before it is in another fiber.
} DebugFrame;

// Visits the frames that the script's author wrote, innermost first, through the fibers that
// called. Returns how many there are in all.
typedef void DebugFrameVisitor(void *context, const DebugFrame *frame);
size_t debugger_visit_frames(Debugger *debugger, uint64_t thread, DebugPage page,
                             DebugFrameVisitor *visit, void *context);

// Appends the text that was compiled, given what a breakpoint takes for its `source`. It also works
// while the program runs.
MUST_CHECK bool debugger_read_source(Debugger *debugger, const char *source, Buffer *out);

// ---- Values ----

typedef struct {
  const char *name;  // Such as "count", "_next", "[3]" or "[\"key\"]".
  const char *text;
  const char *type;
  DebugHandle handle;  // 0 unless it is an object or a scope.
  size_t child_count;
  bool is_indexed;  // A list or a map, whose children may be very many.
} DebugVariable;

typedef void DebugVariableVisitor(void *context, const DebugVariable *variable);

// A frame's children are its scopes: "Locals", and those of "Captures", "Fields", "Statics" and
// "Module" that are not empty. Nothing is followed further than is asked, so cycles are harmless.
MUST_CHECK bool debugger_visit_children(Debugger *debugger, DebugHandle parent, DebugPage page,
                                        DebugVariableVisitor *visit, void *context, Error *error);

// Visits the value of an expression, which may assign to any variable in sight. With no `frame`, it
// is in the program's first module. It is given up after DEBUG_EVALUATION_SECONDS.
enum { DEBUG_EVALUATION_SECONDS = 2 };
MUST_CHECK bool debugger_evaluate(Debugger *debugger, DebugHandle frame, const char *expression,
                                  DebugVariableVisitor *visit, void *context, Error *error);

// Gives a child the value of an expression in the frame that `parent` came from, and visits it.
MUST_CHECK bool debugger_set_child(Debugger *debugger, DebugHandle parent, const char *name,
                                   const char *expression, DebugVariableVisitor *visit,
                                   void *context, Error *error);

// Appends lines that say what keeps an object, or a class's instances, alive. The second path that
// it gives does not end in `name`.
void debugger_explain_alive(Debugger *debugger, DebugHandle object, const char *name, Buffer *out);

#endif
