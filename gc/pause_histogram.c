#include "gc/pause_histogram.h"

// Each doubling has as many buckets as the one before, each twice as wide.
static size_t bucket_of(uint64_t pause_ns) {
  int top_bit = 63 - __builtin_clzll(pause_ns | 1);
  size_t dropped_bits = (size_t)MAX(top_bit - PAUSE_PRECISION_BITS, 0);
  return (dropped_bits << PAUSE_PRECISION_BITS) + (pause_ns >> dropped_bits);
}

void pause_histogram_add(PauseHistogram *histogram, int64_t pause_ns) {
  CHECK(pause_ns >= 0, "a pause ended before it began");
  size_t index = bucket_of((uint64_t)pause_ns);
  histogram->count++;
  histogram->buckets[index].count++;
  histogram->buckets[index].longest_ns = MAX(histogram->buckets[index].longest_ns, pause_ns);
}

int64_t pause_histogram_percentile(const PauseHistogram *histogram, unsigned percent) {
  uint64_t rank = MAX((histogram->count * percent + 99) / 100, 1);
  uint64_t seen = 0;
  for (size_t i = 0; i < PAUSE_BUCKET_COUNT; i++) {
    seen += histogram->buckets[i].count;
    if (seen >= rank) return histogram->buckets[i].longest_ns;
  }
  return 0;
}
