// A runtime's tables of global references, through which native code holds objects.
//
// There are three (see ref_table.h). The user's strong and weak references have one each, with a
// limit, a counter track in the trace and a leak report. What the runtime pins for itself has the
// third, so that it shows in none of those. Local references belong to threads (see host.h).
//
// A mistake with a reference harms nothing: deleting a bad one warns, and using one is an error.

#ifndef NESTBOX_RUNTIME_REFERENCES_REFERENCES_H
#define NESTBOX_RUNTIME_REFERENCES_REFERENCES_H

#include "base/hash.h"
#include "runtime/kernel/runtime.h"
#include "runtime/references/ref_table.h"

// Where each of a table's references was made, for --check-refs.
typedef struct {
  Interner texts;
  ARRAY(uint32_t) by_index;
} RefPlaces;

typedef struct {
  Mutex lock;  // Guards the rest, but for reading the table.
  RefTable table;
  RefPlaces places;
  const char *track;  // NULL for no counter.
  uint64_t operations;
  bool has_overflowed;
} GlobalTable;

typedef struct References {
  GlobalTable strong, weak, pinned;
  GcListener sweeper;
  Interner warned;  // The misuses that have been reported. The strong table's lock guards it.
} References;

// The shutdown stage for --check-refs.
void references_report_leaks(Runtime *runtime);

// Names each object in a table as the same kind of root.
void references_visit_table(const RefTable *table, Root root, RootVisitor *visit, void *context);

// Makes a global, weak or pinned reference. `caller` is the return address in the C code that
// asked, or NULL. The thread is runnable. Returns 0 after raising an error.
Reference references_add(Thread *thread, RefKind kind, Value value, const void *caller);
// Any thread may call this, in any state, and so may a finalizer.
void references_remove(Runtime *runtime, Reference reference, const void *caller);

// Returns VALUE_FAILED after raising an error. The thread is runnable.
Value references_get(Thread *thread, Reference reference);

// These two say what was wrong with a reference.
COLD Value references_raise_bad_use(Thread *thread, Reference reference, RefStatus status);
COLD void references_warn_bad_delete(Runtime *runtime, Reference reference, RefStatus status,
                                     const void *caller);

static inline bool references_only_warn(const Runtime *runtime) {
  return runtime->options.check_refs.has_word;
}

// For --check-refs=warn: prints the message and its place, unless that place has had its warning.
// `thread` is the caller's if that is runnable, and otherwise NULL.
COLD void references_warn_once(Runtime *runtime, const Thread *thread, const void *caller,
                               const char *function, const char *message);

// For the runtime's own use, so they do not count as the user's. The thread is runnable. Returns 0
// after raising an error.
Reference references_pin(Thread *thread, Value value);
// Returns null once it has been unpinned.
Value references_pinned_value(Runtime *runtime, Reference reference);
// Any thread may call this, in any state, and so may a finalizer.
void references_unpin(Runtime *runtime, Reference reference);

void references_count(Runtime *runtime, size_t *globals, size_t *weak_globals);

// Appends what Refs.print shows. `self` is the caller's Thread, or NULL.
void references_describe(Runtime *runtime, Thread *self, Buffer *out);

// The `debug` module's GlobalRef and WeakRef.
extern const NativeMethod GLOBAL_REF_METHODS[], WEAK_REF_METHODS[];
NativeFn global_ref_allocate, weak_ref_allocate;
void weak_ref_finalize(void *payload);

#endif
