// The heap at its peak, for --heap-dump-at=peak and for the report.
//
// What a local of main() holds is gone by the end, and nobody knows a peak until it has passed. So
// we dump the heap whenever it has grown by some share, and each dump replaces the last. Their
// sizes rise geometrically, so all together cost a few times the last one, however long the run.
//
// Collections are too far apart to tell when: the heap may double between two. But it cannot have
// grown by more than was allocated, so we keep a *bound*, and take a *look* when that passes the
// margin. A look counts the live bytes by a walk, at the thread's next instruction:
//
//   bytes   margin - - - - - - - /| - - - - /| - - - /|
//                     bound    /  |       /  |     /  +---- a dump, and a higher margin
//           live    _________/____|_____/____|___/
//
// A program that only makes garbage would pay for look after look, so those that lead to no dump
// have a budget. Once that is spent, we wait for more, or for a collection that shows growth.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_HEAP_PEAK_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_HEAP_PEAK_H

#include "runtime/kernel/runtime.h"

typedef struct {
  Buffer dump;
  uint64_t live_bytes;
  int64_t time_ns;
  uint64_t most_bytes;  // The live heap never passed this.
} PeakDump;

bool heap_peak_is_for_file(const Runtime *runtime);

// The shutdown stage: takes a last look, and sees to the file if there is to be one.
void heap_peak_finish(Runtime *runtime);

// For the report, after that stage: what the last look counted,
uint64_t heap_peak_end_bytes(const Runtime *runtime);
// and the peak, which is moved to `peak` if it was much larger than that, or the end has no dump.
bool heap_peak_take(Runtime *runtime, bool has_end, PeakDump *peak);

#endif
