// Pacing: when a cycle starts, and who must help it along.
//
// The heap may grow by some *room* over what was live. A cycle has to end before that is used up,
// so it starts earlier, by a *runway*:
//
//   | live at the last snapshot |            room             |
//                                             |    runway     |
//                                       a cycle starts     it must be over
//
// A thread that has used a third of the runway expects a third of the marking to be done. If it is
// not, the thread *assists*: it marks, for a time in proportion to what it has allocated. So a
// program cannot outrun the collector, and with no workers at all, the assists do the whole cycle.
//
// This is only arithmetic. Callers supply the figures, and the lock.

#ifndef NESTBOX_GC_CONCURRENT_PACER_H
#define NESTBOX_GC_CONCURRENT_PACER_H

#include "base/macros.h"

// A place in time is given as the bytes that had been allocated by then.
typedef struct {
  size_t trigger;   // When the next cycle is due.
  size_t snapshot;  // When the last one began.
  size_t runway_bytes;
  size_t goal_bytes;  // Live and room together.
  size_t least_room_bytes;
  size_t expected_work;  // The bytes that the last cycle scanned.
  int64_t last_end_ns;
} Pacer;

enum { PACER_FIRST_ROOM_BYTES = 2 << 20 };

#define PACER_INITIALIZER                                                             \
  {                                                                                   \
    .trigger = PACER_FIRST_ROOM_BYTES, .runway_bytes = PACER_FIRST_ROOM_BYTES / 4,    \
    .goal_bytes = PACER_FIRST_ROOM_BYTES, .least_room_bytes = PACER_FIRST_ROOM_BYTES, \
  }

// A host with time to spare may begin a cycle early. It then has a longer runway, to the same end.
bool pacer_is_nearly_due(const Pacer *pacer, size_t now);
void pacer_begin_cycle(Pacer *pacer, size_t now);

typedef struct {
  size_t now;
  size_t live_bytes;
  size_t scanned_bytes;
  size_t limit_bytes;
  bool had_workers;
  int64_t cost_ns;  // Of all threads together.
  int64_t end_ns;
} CycleOutcome;

void pacer_plan_next_cycle(Pacer *pacer, const CycleOutcome *outcome);

// What a thread owes for the bytes that it has allocated since it last asked.
typedef struct {
  size_t scanned_target;  // It marks until the cycle has scanned this much,
  int64_t time_ns;        // but for no longer than this.
  bool must_wait;         // If others have all the work, it waits for them.
} Assist;

Assist pacer_assist(const Pacer *pacer, size_t now, size_t allocated_bytes, size_t scanned_bytes);

#endif
