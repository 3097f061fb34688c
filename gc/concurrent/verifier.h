// The verifier, which --gc-stress uses to find a missing barrier.
//
// Such a mistake frees a live object only if the marker happens to come at the wrong moment. So we
// do not wait for that. We note the heap as it is at the snapshot, hold the marker back while the
// program runs on, and then check two things, aborting if either fails:
//
//   - Whatever a word of the heap referred to, it still does, or else that has been shaded. This
//     catches the store even when the object was in no danger.
//   - Once marking is over, all that the precise visitor reached at the snapshot is black.
//
// It also overwrites the garbage, so that C code which has kept a dead object soon crashes on it.
//
// All these functions need the cycle's lock.

#ifndef NESTBOX_GC_CONCURRENT_VERIFIER_H
#define NESTBOX_GC_CONCURRENT_VERIFIER_H

#include "gc/mutators.h"

// In the pause, once the roots have been shaded. It takes over the snapshot's memory.
void verifier_begin(GcSnapshot snapshot);
// These do nothing unless the cycle began so.
void verifier_check_stores(void);
void verifier_end(bool checks_marks);
// Just before the sweep.
void verifier_poison_garbage(void);

#endif
