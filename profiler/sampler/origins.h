// Origins: an allocation profile that goes on to follow each sampled cell until it dies.
//
// Where memory is allocated says little of a leak, since garbage usually outweighs it. But the
// samples that are still alive are a fair sample of the live heap, and each knows its stack. So a
// weak table leads from each cell to its row of the profile, and the collector sweeps it.
//
// A cell that is in the table has not been *found* dead, which is all that can be said of a young
// one. Only those that were there at the last collection, or at the last census, count as live. A
// heap dump needs neither, since it takes those that its own walk reaches.
//
// The sampler's lock guards an Origins.

#ifndef NESTBOX_PROFILER_SAMPLER_ORIGINS_H
#define NESTBOX_PROFILER_SAMPLER_ORIGINS_H

#include "gc/weak_table.h"
#include "profiler/sampler/sampler.h"
#include "vm/heap_walk.h"

typedef struct {
  GcWeakNote note;  // With the bytes that the sample stands for.
  size_t size;      // The cell's own.
  int64_t time_ns;
  size_t heap_used_bytes;  // At that time.
  uint32_t row;
  uint32_t thread_id;
  int kernel_id;
} FollowedCell;

typedef ARRAY(FollowedCell) FollowedCells;

struct Origins {
  SampleSink sink;  // For the owner to add to the sampler, and to remove.
  Profile profile;
  GcWeakTable cells;
  bool forgets;  // Its owner may set this, to have rows with nothing live dropped now and then.
  size_t kept_rows;
  int64_t census_ns;
  uint32_t spent_frames;  // Since the interval last doubled.
};

// For a profile, and for a recording, which is always on and must cost less.
enum { ORIGINS_FINE_INTERVAL = 4 << 10, ORIGINS_COARSE_INTERVAL = 64 << 10 };

// These two do not take the sampler's lock, and must not be called under it. Unless `follows`, it
// is only a profile.
void origins_init(Origins *origins, int64_t first_interval, bool follows);
void origins_destroy(Origins *origins);

// Lists the cells, whether or not they are known to be live. Returns false if memory ran out.
MUST_CHECK bool origins_list(Origins *origins, FollowedCells *cells);
bool origins_is_known_live(const Origins *origins, const FollowedCell *cell);

// Brings the live figures of the profile's rows up to date.
void origins_add_up(Origins *origins);

// Walks the heap, has every Origins of the sampler's drop the cells that were not reached, and adds
// up the rest. It takes the sampler's lock itself. `self` is as for safepoint_suspend_all.
void origins_take_census(Sampler *sampler, Vm *vm, Thread *self);

#endif
