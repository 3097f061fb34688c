// Heap dumps, however they are asked for: by a flag, a script, a host or an attached tool.
//
// The file is opened before the threads are suspended and committed after they have resumed, since
// either step may block. In between, hprof/writer/ writes it, here or, with --heap-dump-snapshot,
// in a forked copy of the process (see heap_snapshot.h). Either way the call returns only when the
// dump is complete or has failed, and a failure leaves no file and no thread suspended.
//
// In each function, `self` is the caller's Thread, or NULL if it has none. The caller must be able
// to suspend all threads, so a method that calls one is FRAMED.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_HEAP_DUMPS_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_HEAP_DUMPS_H

#include "base/output_file.h"
#include "runtime/kernel/runtime.h"

// The shutdown stage for --heap-dump.
void heap_dumps_at_end(Runtime *runtime);
// A later one, which waits for dumps to files. A pipe's reader might keep it waiting for ever.
bool heap_dumps_are_under_way(const Runtime *runtime);
void heap_dumps_await(Runtime *runtime);

// The first of the three that is set. A sink runs on the caller's thread, and must not use the VM.
typedef struct {
  const char *path;
  OutputSink *sink;
  int fd;
  void *sink_context;
  bool is_expanded;  // The path is an option's, whose placeholders have been filled in.
  bool compress;     // Also implied by a path that ends in .gz.
} HeapDumpTarget;

// `size`, which may be NULL, gets the dump's size before any compression.
MUST_CHECK bool heap_dump(Runtime *runtime, Thread *self, HeapDumpTarget target, uint64_t *size,
                          Error *error);

// Appends the live objects by class, as `jmap -histo` shows them.
MUST_CHECK bool heap_histogram(Runtime *runtime, Thread *self, Buffer *out, Error *error);

// Counts the live objects of exactly this class.
MUST_CHECK bool heap_count_instances(Runtime *runtime, Thread *self, const Class *class,
                                     uint64_t *count, Error *error);

#endif
