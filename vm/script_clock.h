// A thread's script clock: its CPU time, less what it has spent outside any script.
//
// A profile of a host's frame loop has to know that time, and samples alone give it only roughly.
// So the clock pauses when an outermost run ends, and goes on when the next begins. Each of those
// is a system call, which a host that makes a million calls a second cannot afford. So a thread
// pauses only as often as it is allowed to: never, unless a sampler keeps handing out allowances.
// A gap between runs for which it did not pause stays on the clock, and is found there by samples.

#ifndef NESTBOX_VM_SCRIPT_CLOCK_H
#define NESTBOX_VM_SCRIPT_CLOCK_H

#include "base/clock.h"
#include "base/macros.h"

typedef struct {
  // One word, which only its thread changes, so that others need no lock. The lowest bit says that
  // it is paused. The rest is then the time, and otherwise what to take off the CPU clock for that.
  int64_t state;
  uint32_t pauses_allowed;
} ScriptClock;

#define SCRIPT_CLOCK_AT_ZERO ((ScriptClock){.state = 1})

static inline bool script_clock_is_paused(const ScriptClock *clock) {
  return LOAD_RELAXED(clock->state) & 1;
}

// Any thread may call these two. `cpu_clock` is that of the clock's own thread.
static inline int64_t script_clock_read_ns(const ScriptClock *clock, clockid_t cpu_clock) {
  for (;;) {
    int64_t state = LOAD_ACQUIRE(clock->state);
    if (state & 1) return state >> 1;
    int64_t time_ns = clock_read_ns(cpu_clock) - (state >> 1);
    if (LOAD_ACQUIRE(clock->state) == state) return time_ns;
  }
}

static inline void script_clock_allow_pauses(ScriptClock *clock, uint32_t count) {
  STORE_RELAXED(clock->pauses_allowed, count);
}

// For the clock's own thread.
ALWAYS_INLINE void script_clock_resume(ScriptClock *clock) {
  if (LIKELY(!script_clock_is_paused(clock))) return;
  int64_t left_out_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - (clock->state >> 1);
  STORE_RELEASE(clock->state, 2 * left_out_ns);
}

ALWAYS_INLINE void script_clock_pause(ScriptClock *clock) {
  uint32_t allowed = LOAD_RELAXED(clock->pauses_allowed);
  if (LIKELY(allowed == 0)) return;
  script_clock_allow_pauses(clock, allowed - 1);
  int64_t time_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - (clock->state >> 1);
  STORE_RELEASE(clock->state, 2 * time_ns + 1);
}

#endif
