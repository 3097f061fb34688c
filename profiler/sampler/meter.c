#include "profiler/sampler/meter.h"

#include "base/macros.h"

enum {
  SETTLING_SAMPLES = 8,  // More would make weights more even, and leave more unsettled at the end.
  MOST_PERIODS_SETTLED = 3,
  LATE_NS = 200000,  // Beyond the longest gap that the sampler plans.
};

static int64_t weigh_start_of_burst(const Meter *meter, int64_t clock_ns, int64_t period_ns,
                                    int64_t gap_ns) {
  // A late tick comes when the kernel has a reason to switch threads, and not at a random instant.
  // It counts only if it has a whole period of this very burst behind it.
  bool is_late = gap_ns > period_ns + period_ns / 4 + LATE_NS;
  int64_t weight_ns = is_late ? MIN(clock_ns - meter->read_ns, gap_ns) : period_ns;
  if (weight_ns < period_ns) return 0;
  int64_t part_ns = (meter_balance(meter, clock_ns) - weight_ns) / SETTLING_SAMPLES;
  return MAX(weight_ns + MIN(part_ns, MOST_PERIODS_SETTLED * period_ns), period_ns / 8);
}

int64_t meter_charge(Meter *meter, int64_t clock_ns, int64_t period_ns, int64_t gap_ns) {
  if (clock_ns <= meter->read_ns) return 0;
  int64_t weight_ns = meter->was_running ? clock_ns - meter->read_ns
                                         : weigh_start_of_burst(meter, clock_ns, period_ns, gap_ns);
  *meter = (Meter){clock_ns, meter->charged_ns + weight_ns, weight_ns > 0};
  return weight_ns;
}
