// The concurrent collector's pacing, with a simulated marker.

#include "gc/concurrent/pacer.h"

#include "tests/unit/suite.h"

enum { LIVE_BYTES = 500 << 20, LOT_BYTES = 32 << 10 };

// Runs a cycle on assists alone, and returns the longest that one was allowed.
static int64_t run_cycle(Pacer *pacer, double ns_per_scanned_byte) {
  size_t now = pacer->trigger, scanned = 0;
  int64_t longest_ns = 0;
  pacer_begin_cycle(pacer, now);
  while (scanned < LIVE_BYTES) {
    Assist share = pacer_assist(pacer, now += LOT_BYTES, LOT_BYTES, scanned);
    if (share.must_wait) ck_abort_msg("it overran with %zu MB scanned", scanned >> 20);
    size_t reach = scanned + (size_t)((double)share.time_ns / ns_per_scanned_byte);
    scanned = MAX(scanned, MIN(reach, share.scanned_target));
    longest_ns = MAX(longest_ns, share.time_ns);
  }
  return longest_ns;
}

static Pacer after_a_cycle(double ns_per_scanned_byte) {
  Pacer pacer = PACER_INITIALIZER;
  pacer_plan_next_cycle(&pacer, &(CycleOutcome){
                                    .live_bytes = LIVE_BYTES,
                                    .scanned_bytes = LIVE_BYTES,
                                    .limit_bytes = SIZE_MAX,
                                    .cost_ns = (int64_t)(LIVE_BYTES * ns_per_scanned_byte),
                                });
  return pacer;
}

START_TEST(a_heap_that_is_quick_to_mark_gets_short_assists) {
  Pacer pacer = after_a_cycle(1);
  ck_assert_int_lt(run_cycle(&pacer, 1), 5 * LOT_BYTES);
}
END_TEST

START_TEST(a_heap_that_is_slow_to_mark_does_not_overrun) {
  Pacer pacer = after_a_cycle(3);
  ck_assert_int_le(run_cycle(&pacer, 3), 12 * LOT_BYTES);
}
END_TEST

START_TEST(a_growing_heap_may_become_slow_to_mark) {
  Pacer pacer = after_a_cycle(0.5);
  ck_assert_int_le(run_cycle(&pacer, 3), 12 * LOT_BYTES);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_growing_heap_may_become_slow_to_mark);
  tcase_add_test(tests, a_heap_that_is_quick_to_mark_gets_short_assists);
  tcase_add_test(tests, a_heap_that_is_slow_to_mark_does_not_overrun);
}
