// A heap dump for which the other threads pause only as long as a fork takes.
//
// The fork happens while they are suspended, so the child has a copy of the heap that will never
// change, for the price of copying page tables. It has none of the other threads, though, and any
// lock that one of them held stays held. So the child takes no lock but malloc's, which the C
// library mends, and touches nothing outside: it sends the dump down a pipe and exits.
//
// The thread that asked passes the bytes on. That way files, descriptors and sinks, and their
// errors, are the same as for a plain dump, and a child whose parent is killed leaves nothing.

#ifndef NESTBOX_HPROF_WRITER_HEAP_SNAPSHOT_H
#define NESTBOX_HPROF_WRITER_HEAP_SNAPSHOT_H

#include <sys/types.h>

#include "base/console.h"
#include "base/output_file.h"
#include "gc/events.h"
#include "hprof/writer/sites.h"
#include "vm/vm.h"

typedef struct {
  pid_t child;
  int pipe;
  // In memory that the child shares. An exit status would not do, since a host that ignores SIGCHLD
  // or reaps every child takes those away.
  int *outcome;
  GcRecord record;
} HeapSnapshot;

// Suspends all threads, forks, and resumes them. `self` is the caller's Thread, or NULL.
MUST_CHECK bool heap_snapshot_take(HeapSnapshot *snapshot, Vm *vm, Thread *self,
                                   HprofSiteSource sites, Error *error);

// Copies the dump to `file`, and reports the times to the collector's listeners. The caller should
// not be runnable. Returns false if the child failed; a failure to write stays with the file.
MUST_CHECK bool heap_snapshot_finish(HeapSnapshot *snapshot, OutputFile *file, Progress *progress,
                                     Error *error);

#endif
