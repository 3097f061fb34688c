// A meter says how much of a thread's time each of its samples stands for.
//
// While tick after tick finds the thread running, that is what its clock has gained since the last.
// But a frame loop works in bursts, whose ends no tick sees, and some of which none sees at all:
//
//   ticks     |       |       |       |       |       |
//   thread  ####   ##      #############   ##       ####
//           ..^.   ..      ...^=======^.   ..       ..^.     ^ sample   = seen   . unseen
//
// Giving the first sample of a burst all the time since the last sample would favour whatever comes
// late in a burst, and one lucky sample would outweigh many. A tick is as likely to fall on one
// instant as on another, so that sample stands for one period. The difference from the clock is
// kept as a *balance*, of which each such sample settles a small part, so the total stays true.
//
// If ticks keep missing the bursts, the balance grows. It is then reported, and not shared out.

#ifndef NESTBOX_PROFILER_SAMPLER_METER_H
#define NESTBOX_PROFILER_SAMPLER_METER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int64_t read_ns;     // What the thread's clock last read.
  int64_t charged_ns;  // How much of that samples have stood for.
  bool was_running;    // At the last tick.
} Meter;

static inline Meter meter_start(int64_t clock_ns) { return (Meter){clock_ns, clock_ns, false}; }

// For a tick that finds the thread running, `gap_ns` after the last tick. Returns the sample's
// weight, or 0 if there is to be none, as when the thread has had no processor since.
int64_t meter_charge(Meter *meter, int64_t clock_ns, int64_t period_ns, int64_t gap_ns);

// For a tick that finds it idle. Returns 0.
static inline int64_t meter_pass(Meter *meter, int64_t clock_ns) {
  *meter = (Meter){clock_ns, meter->charged_ns, false};
  return 0;
}

// The time that no sample has stood for. It is negative if they have stood for too much.
static inline int64_t meter_balance(const Meter *meter, int64_t clock_ns) {
  return clock_ns - meter->charged_ns;
}

#endif
