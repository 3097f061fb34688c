#include "profiler/sampler/meter.h"

#include "base/macros.h"

enum {
  SETTLING_SAMPLES = 8,  // More would make weights more even, and leave more unsettled at the end.
  MOST_PERIODS_SETTLED = 3,
};

static int64_t weigh_start_of_burst(const Meter *meter, int64_t clock_ns, int64_t period_ns,
                                    int64_t gap_ns) {
  // A tick that comes very late may have more than a period of this very burst behind it.
  int64_t own_ns = gap_ns > 2 * period_ns ? MIN(clock_ns - meter->read_ns, gap_ns) : 0;
  int64_t weight_ns = MAX(own_ns, period_ns);
  int64_t part_ns = (meter_balance(meter, clock_ns) - weight_ns) / SETTLING_SAMPLES;
  return MAX(weight_ns + MIN(part_ns, MOST_PERIODS_SETTLED * period_ns), period_ns / 8);
}

int64_t meter_charge(Meter *meter, int64_t clock_ns, int64_t period_ns, int64_t gap_ns) {
  if (clock_ns <= meter->read_ns) return 0;
  int64_t weight_ns = meter->was_running ? clock_ns - meter->read_ns
                                         : weigh_start_of_burst(meter, clock_ns, period_ns, gap_ns);
  *meter = (Meter){clock_ns, meter->charged_ns + weight_ns, true};
  return weight_ns;
}
