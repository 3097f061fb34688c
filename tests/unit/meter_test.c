// The meter, against a simulated frame loop, so that no verdict depends on a scheduler.

#include "profiler/sampler/meter.h"

#include "base/clock.h"
#include "base/macros.h"
#include "tests/unit/suite.h"

enum { PERIOD_NS = 1000000, FRAME_NS = 16666667, FRAMES = 20000 };
static const int64_t BURSTS_NS[] = {100000, 300000, 1000000, 2000000, 8000000};

START_TEST(bursts_keep_their_total_and_their_shares) {
  int64_t burst_ns = BURSTS_NS[_i], early_ns = 0, total_ns = 0, gap_ns = 0;
  uint64_t seed = 1;
  Meter meter = meter_start(0);
  for (int64_t now_ns = 0; now_ns < (int64_t)FRAMES * FRAME_NS; now_ns += gap_ns) {
    int64_t phase_ns = now_ns % FRAME_NS;
    int64_t clock_ns = now_ns / FRAME_NS * burst_ns + MIN(phase_ns, burst_ns);
    int64_t weight_ns = phase_ns < burst_ns ? meter_charge(&meter, clock_ns, PERIOD_NS, gap_ns)
                                            : meter_pass(&meter, meter.read_ns);
    total_ns += weight_ns;
    if (phase_ns < burst_ns * 6 / 10) early_ns += weight_ns;
    gap_ns = PERIOD_NS * 3 / 4 + (int64_t)(next_random(&seed) % (PERIOD_NS / 2));
  }
  ck_assert_double_eq_tol((double)total_ns / (double)(FRAMES * burst_ns), 1, 0.01);
  ck_assert_double_eq_tol((double)early_ns / (double)total_ns, 0.6, 0.03);
}

START_TEST(one_sample_is_not_blamed_for_all_that_went_unseen) {
  Meter meter = meter_start(0);
  int64_t weight_ns = meter_charge(&meter, NS_PER_SECOND, PERIOD_NS, PERIOD_NS);
  ck_assert_int_le(weight_ns, 4 * NS_PER_MS);
  ck_assert_int_eq(meter_balance(&meter, NS_PER_SECOND), NS_PER_SECOND - weight_ns);
}

START_TEST(a_running_thread_is_charged_what_its_clock_gained) {
  Meter meter = meter_start(0);
  meter_charge(&meter, 1000, PERIOD_NS, PERIOD_NS);
  ck_assert_int_eq(meter_charge(&meter, 1000, PERIOD_NS, PERIOD_NS), 0);  // It had no processor.
  ck_assert_int_eq(meter_charge(&meter, 9001000, PERIOD_NS, 20 * NS_PER_MS), 9000000);
}

START_TEST(a_late_tick_samples_only_a_long_burst) {
  Meter meter = meter_start(0);
  ck_assert_int_eq(meter_charge(&meter, 200000, PERIOD_NS, 5 * NS_PER_MS), 0);
  ck_assert_int_ge(meter_charge(&meter, 4200000, PERIOD_NS, 5 * NS_PER_MS), 4000000);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, bursts_keep_their_total_and_their_shares, 0, COUNT_OF(BURSTS_NS));
  tcase_add_test(tests, a_late_tick_samples_only_a_long_burst);
  tcase_add_test(tests, one_sample_is_not_blamed_for_all_that_went_unseen);
  tcase_add_test(tests, a_running_thread_is_charged_what_its_clock_gained);
}
