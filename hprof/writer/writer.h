// Writes a Wren heap as HPROF. docs/heap-dumps.md has the mapping.
//
// The format wants names and classes before objects, and only a walk can tell which there are. So
// the writer first walks the heap, noting what it reaches in a bitmap and a catalog, and then goes
// through the bitmap and streams the objects out. It never holds the dump in memory, recurses, or
// allocates from the heap. All other threads must be suspended throughout.

#ifndef NESTBOX_HPROF_WRITER_WRITER_H
#define NESTBOX_HPROF_WRITER_WRITER_H

#include "base/console.h"
#include "base/output_file.h"
#include "hprof/writer/sites.h"
#include "vm/vm.h"

typedef struct {
  Value object;
  RootKind kind;
  uint32_t thread_id;  // 0 for none.
  uint32_t frame_index;
} HprofSavedRoot;

// The roots are gathered apart from the rest, since only that step takes locks. The child of a fork
// must take none: a thread that held one is not there to let go of it.
typedef struct {
  Vm *vm;
  ARRAY(HprofSavedRoot) roots;
  WordMap native_bytes;  // By foreign object.
  HprofSites sites;
  // An array of more bytes than this, a multiple of 16, is written in chunks.
  uint32_t max_array_bytes;
  bool failed;
} HprofHeap;

// If memory runs out, hprof_write_heap reports it.
HprofHeap hprof_gather_roots(Vm *vm);
// If memory runs out here, the dump merely does without them.
void hprof_gather_sites(HprofHeap *heap, HprofSiteSource source);
void hprof_free_roots(HprofHeap *heap);

// Returns false if memory runs out. A failure to write stays with the file, for its commit to
// report. `progress` may be NULL.
MUST_CHECK bool hprof_write_heap(const HprofHeap *heap, OutputFile *file, Progress *progress);

#endif
