// Percentiles of any number of pauses, in a fixed amount of memory.
//
// Like a floating-point number, a bucket is picked by a pause's magnitude and its leading bits, so
// the pauses in one bucket differ by less than 1%. Each bucket also keeps its longest pause. A
// percentile is therefore always a pause that really happened, and it never understates.

#ifndef NESTBOX_GC_PAUSE_HISTOGRAM_H
#define NESTBOX_GC_PAUSE_HISTOGRAM_H

#include "base/macros.h"

enum {
  PAUSE_PRECISION_BITS = 7,
  PAUSE_BUCKET_COUNT = (64 - PAUSE_PRECISION_BITS) << PAUSE_PRECISION_BITS,
};

// Starts out zeroed.
typedef struct {
  uint64_t count;
  struct {
    uint64_t count;
    int64_t longest_ns;
  } buckets[PAUSE_BUCKET_COUNT];
} PauseHistogram;

void pause_histogram_add(PauseHistogram *histogram, int64_t pause_ns);

// Returns a pause that at least `percent` of all pauses do not exceed, or 0 if there were none.
int64_t pause_histogram_percentile(const PauseHistogram *histogram, unsigned percent);

#endif
