#include "gc/concurrent/pacer.h"

#include "base/clock.h"

// With a sixteenth more for the marks, the heap stays within twice the live size.
static const double ROOM_PER_LIVE_BYTE = 0.85;

// Workers, or a host's spare time, get this share of the runway before anyone has to assist.
static const double HEAD_START = 0.1;
// The further marking lags, up to this share of it, the longer assists may be. Otherwise a heap
// that is slow to mark would end every cycle in an overrun.
static const double FULL_LAG = 0.05;
// Past this share, memory matters more than short stalls. Assists then double in length every so
// often, which bounds the heap however slowly the machine marks.
static const double OVERRUN = 1.1, SHARE_PER_DOUBLING = 0.02, MOST_DOUBLINGS = 10;

enum {
  // A little room keeps a small heap in the cache, and much makes cycles rare. So the least room
  // starts low, and doubles whenever collecting takes more than its share of the time.
  LAST_LEAST_ROOM_BYTES = 16 << 20,
  TOLERATED_COST_PERCENT = 3,
  ROOM_AT_LIMIT_BYTES = 256 << 10,

  // For each byte allocated: what assists should take on average, and may take to catch up.
  USUAL_ASSIST_NS_PER_BYTE = 3,
  ASSIST_NS_PER_BYTE = 4,
  LAGGING_ASSIST_NS_PER_BYTE = 12,
  LONGEST_ASSIST_NS = 400 * NS_PER_US,
};

bool pacer_is_nearly_due(const Pacer *pacer, size_t now) {
  return now >= pacer->trigger - (pacer->trigger - pacer->snapshot) / 3;
}

void pacer_begin_cycle(Pacer *pacer, size_t now) {
  if (now < pacer->trigger) pacer->runway_bytes += pacer->trigger - now;
  pacer->snapshot = now;
  STORE_RELAXED(pacer->trigger, now);  // If this cycle is abandoned, another is due at once.
}

static size_t choose_room(const Pacer *pacer, const CycleOutcome *outcome) {
  size_t room = (size_t)((double)outcome->live_bytes * ROOM_PER_LIVE_BYTE);
  room = MAX(room, pacer->least_room_bytes);
  // Blocks are never quite full, so aim short of the limit.
  size_t usable = outcome->limit_bytes / 8 * 7;
  size_t left = usable - MIN(outcome->live_bytes, usable);
  return MIN(room, MAX(left, MAX(outcome->limit_bytes / 32, ROOM_AT_LIMIT_BYTES)));
}

// A long runway makes assists gentle, but cycles frequent. Workers need as much as the program
// allocated beside them last time, and a margin. Assists need enough to spread the last cost over.
// While the heap grows that says little about the next cost, so they get all that there is.
static size_t choose_runway(const Pacer *pacer, const CycleOutcome *outcome, size_t room) {
  bool is_growing = outcome->scanned_bytes > pacer->expected_work + pacer->expected_work / 4;
  if (is_growing && !outcome->had_workers && room > LAST_LEAST_ROOM_BYTES) return room / 2;
  size_t used = outcome->now - pacer->snapshot;
  size_t wanted = outcome->had_workers
                      ? MAX(used + used / 3, room / 8)
                      : MAX((size_t)outcome->cost_ns / USUAL_ASSIST_NS_PER_BYTE, room / 4);
  return MIN(wanted, room / 2);
}

void pacer_plan_next_cycle(Pacer *pacer, const CycleOutcome *outcome) {
  if (outcome->cost_ns * 100 > (outcome->end_ns - pacer->last_end_ns) * TOLERATED_COST_PERCENT) {
    pacer->least_room_bytes = MIN(pacer->least_room_bytes * 2, LAST_LEAST_ROOM_BYTES);
  }
  size_t room = choose_room(pacer, outcome);
  pacer->runway_bytes = choose_runway(pacer, outcome, room);
  // What was allocated during the cycle has survived it, and so takes up room already.
  STORE_RELAXED(pacer->trigger, pacer->snapshot + room - pacer->runway_bytes);
  pacer->goal_bytes = outcome->live_bytes + room;
  pacer->expected_work = outcome->scanned_bytes;
  pacer->last_end_ns = outcome->end_ns;
}

static double assist_ns_per_byte(const Pacer *pacer, double due, size_t scanned_bytes) {
  double done = (double)scanned_bytes / (double)MAX(pacer->expected_work, 1);
  double lag = MIN(MAX(due - MIN(done, 1), 0) / FULL_LAG, 1);
  return ASSIST_NS_PER_BYTE + lag * (LAGGING_ASSIST_NS_PER_BYTE - ASSIST_NS_PER_BYTE);
}

Assist pacer_assist(const Pacer *pacer, size_t now, size_t allocated_bytes, size_t scanned_bytes) {
  double used = (double)(now - pacer->snapshot) / (double)pacer->runway_bytes;
  double due = MAX(used - HEAD_START, 0) / (1 - HEAD_START);
  int64_t time_ns =
      (int64_t)((double)allocated_bytes * assist_ns_per_byte(pacer, due, scanned_bytes));
  double doublings = MIN((used - OVERRUN) / SHARE_PER_DOUBLING, MOST_DOUBLINGS);
  return (Assist){
      // At the runway's end all is due, however much more there is than last time.
      .scanned_target = due < 1 ? (size_t)(due * (double)pacer->expected_work) : SIZE_MAX,
      .time_ns = used < OVERRUN ? MIN(time_ns, LONGEST_ASSIST_NS) : time_ns << (int)doublings,
      .must_wait = used >= OVERRUN,
  };
}
