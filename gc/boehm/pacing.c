// When to collect.
//
// Boehm collects once the program has allocated about as much as is live, but never less than a
// floor. A low floor keeps a small heap in the cache and spares its page faults; a high one makes
// collections rare. So the floor starts low, and doubles whenever collecting takes more than its
// share of the time.

#include "gc/boehm/boehm.h"

enum {
  FIRST_FLOOR_BYTES = 2 << 20,
  LAST_FLOOR_BYTES = 16 << 20,
  TOLERATED_PAUSE_PERCENT = 3,
  FREE_SPACE_DIVISOR = 2,  // Boehm counts scanned bytes twice, so this doubles the heap.
};

static int64_t last_end_ns;  // Guarded by Boehm's lock.

void gc_pacing_configure(void) {
  GC_set_min_bytes_allocd(FIRST_FLOOR_BYTES);
  GC_set_free_space_divisor(FREE_SPACE_DIVISOR);
}

void gc_pacing_update(const GcRecord *record) {
  int64_t cycle_ns = record->timer.end_ns - last_end_ns;
  last_end_ns = record->timer.end_ns;
  size_t floor_bytes = GC_get_min_bytes_allocd();
  if (record->timer.sum_of_pauses_ns * 100 > cycle_ns * TOLERATED_PAUSE_PERCENT) {
    GC_set_min_bytes_allocd(MIN(floor_bytes * 2, LAST_FLOOR_BYTES));
  }
}
