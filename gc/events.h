// What the collector tells the layers above it: a record of each collection, and the moment in it
// when weak references can be cleared.

#ifndef NESTBOX_GC_EVENTS_H
#define NESTBOX_GC_EVENTS_H

#include "gc/timer.h"

// Spells in which a thread that was allocating did the collector's work, while the others ran on.
typedef struct {
  uint64_t count;
  int64_t sum_ns;
  int64_t longest_ns;
} GcAssists;

static inline void gc_assists_add(GcAssists *assists, GcAssists more) {
  assists->count += more.count;
  assists->sum_ns += more.sum_ns;
  assists->longest_ns = MAX(assists->longest_ns, more.longest_ns);
}

#define GC_CAUSE_ALLOCATION "Allocation"

typedef struct {
  uint64_t id;  // Counts the process's collections from 1.
  const char *cause;
  int thread_id;  // The kernel's id for the thread that ran it.
  GcTimer timer;
  int64_t world_stopped_ns;  // The part of the pause in which no other thread could run at all.
  size_t heap_bytes;         // The heap's size afterwards.
  // Boehm counts the blocks that hold any object, so one with a single survivor counts whole.
  size_t used_before_bytes;
  size_t used_after_bytes;
  size_t live_bytes;  // The survivors' own sizes, or 0 if no listener wanted them.

  // The rest are the concurrent collector's.
  int64_t pause_cpu_ns;  // What the pauses took of their thread's CPU time.
  GcAssists assists;
  bool is_abandoned;  // It was ended early, and freed nothing.
} GcRecord;

// Tells whether Boehm took a whole frame of a game for a collection that nobody had asked for.
bool gc_pause_was_avoidable(const GcRecord *record);

typedef struct {
  uint64_t count;
  int64_t sum_of_pauses_ns;
  int64_t longest_pause_ns;
} GcTotals;

// A table that holds objects weakly is swept from its end, in slices, so that a huge one stalls
// nobody. A sweep is told how many entries are left, which is more than any table has at first. It
// deals with the last GC_SWEEP_SLICE or so of those, and returns how many are left then.
typedef size_t GcSweep(void *context, size_t left);

#define GC_SWEEP_START SIZE_MAX
enum { GC_SWEEP_SLICE = 1024 };

// Any of the functions may be NULL.
typedef struct GcListener {
  void *context;

  // These two run after marking, in this order, as gc_run_exclusively's actions do. Other threads
  // may be running, or stopped anywhere: call gc_is_marked, but do not allocate, lock or print.
  GcSweep *sweep_weak_references;
  GcSweep *sweep_finalizers;

  // Runs soon after a collection, one call at a time, on a thread that may be in the middle of an
  // allocation. It must not allocate from the heap, nor take a lock before LOCK_DAEMON.
  void (*on_collection)(void *context, const GcRecord *record);
  bool wants_live_bytes;  // Counting them makes a collection about a tenth longer.

  // A cycle has work for threads that call gc_work. Returns false if none will. It runs as
  // `on_collection` does.
  bool (*wake_workers)(void *context);

  size_t weak_references_left, finalizers_left;
  struct GcListener *next;
} GcListener;

// Once gc_remove_listener returns, none of the listener's functions is running or will run.
void gc_add_listener(GcListener *listener);
void gc_remove_listener(GcListener *listener);

// Passes the listeners a pause that the caller has timed itself, and gives it an id.
void gc_report_pause(GcRecord *record);

// Says that the calling thread, which is about to call gc_collect, begins to prepare for that now.
// Boehm's record then starts here, since the script is held up from here.
void gc_begin_preparing(void);

// Returns false if there has been no collection yet.
bool gc_last_collection(GcRecord *record);
GcTotals gc_totals(void);

// Tells whether a collection is under way. Any thread may ask, without a lock.
bool gc_is_collecting(void);

// The wall time for which the calling thread has run collections, in all.
int64_t gc_thread_collection_ns(void);

#endif
