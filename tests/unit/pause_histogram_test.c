#include "gc/pause_histogram.h"

#include <stdlib.h>

#include "tests/unit/suite.h"

static PauseHistogram histogram;  // Each test runs in a process of its own.

START_TEST(no_pauses_give_zero) { ck_assert_int_eq(pause_histogram_percentile(&histogram, 50), 0); }

START_TEST(distinct_pauses_come_back_exactly) {
  static const int64_t PAUSES[] = {0, 1234567, 7654321, INT64_MAX};
  for (size_t i = 0; i < COUNT_OF(PAUSES); i++) pause_histogram_add(&histogram, PAUSES[i]);
  ck_assert_int_eq(pause_histogram_percentile(&histogram, 25), 0);
  ck_assert_int_eq(pause_histogram_percentile(&histogram, 50), 1234567);
  ck_assert_int_eq(pause_histogram_percentile(&histogram, 51), 7654321);
  ck_assert_int_eq(pause_histogram_percentile(&histogram, 99), INT64_MAX);
}

static int compare(const void *left, const void *right) {
  int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

START_TEST(percentiles_are_real_pauses_less_than_one_percent_too_long) {
  enum { COUNT = 20000 };
  static int64_t pauses[COUNT];
  uint64_t seed = 7;
  for (size_t i = 0; i < COUNT; i++) {
    pauses[i] = (int64_t)(next_random(&seed) >> (24 + i % 36));
    pause_histogram_add(&histogram, pauses[i]);
  }
  qsort(pauses, COUNT, sizeof *pauses, compare);
  for (unsigned percent = 1; percent <= 100; percent++) {
    int64_t exact = pauses[COUNT / 100 * percent - 1];
    int64_t found = pause_histogram_percentile(&histogram, percent);
    ck_assert_int_ge(found, exact);
    ck_assert_int_le(found, exact + exact / 100);
    ck_assert_ptr_nonnull(bsearch(&found, pauses, COUNT, sizeof *pauses, compare));
  }
  ck_assert_int_eq(pause_histogram_percentile(&histogram, 100), pauses[COUNT - 1]);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, no_pauses_give_zero);
  tcase_add_test(tests, distinct_pauses_come_back_exactly);
  tcase_add_test(tests, percentiles_are_real_pauses_less_than_one_percent_too_long);
}
