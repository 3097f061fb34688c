// A collector finishes a record under its own lock, where no listener could print or wait. So the
// record stays in a ring until some thread is free to publish it.

#include "gc/events.h"

#include <string.h>

#include "base/clock.h"
#include "base/mutex.h"
#include "gc/collector.h"

// Each thread publishes after each call that may collect, so only a few records ever wait.
enum { RING_SIZE = 16 };

// Guarded by the collector's lock.
static GcRecord ring[RING_SIZE];
static uint64_t recorded;
static uint64_t published;
static GcTotals totals;
static bool is_collecting;

// Changed under both this lock and the collector's, so either is enough to read it.
static Mutex listeners_lock = MUTEX_INITIALIZER(LOCK_COLLECTIONS);
static GcListener *listeners;

static __thread int64_t thread_collection_ns;
static __thread int64_t thread_preparing_since_ns;

// Sweeps

void gc_events_begin_sweeps(void) {
  for (GcListener *listener = listeners; listener; listener = listener->next) {
    listener->weak_references_left = listener->finalizers_left = GC_SWEEP_START;
  }
}

static bool sweep_slice(GcSweep *sweep, void *context, size_t *left) {
  if (!sweep || *left == 0) return false;
  *left = sweep(context, *left);
  return true;
}

bool gc_events_sweep_weak_references(void) {
  for (GcListener *each = listeners; each; each = each->next) {
    if (sweep_slice(each->sweep_weak_references, each->context, &each->weak_references_left)) {
      return true;
    }
  }
  return false;
}

bool gc_events_sweep_finalizers(void) {
  for (GcListener *each = listeners; each; each = each->next) {
    if (sweep_slice(each->sweep_finalizers, each->context, &each->finalizers_left)) return true;
  }
  return false;
}

// Records

bool gc_pause_was_avoidable(const GcRecord *record) {
  // A smaller heap pauses for so long only on a busy machine, which no collector can help.
  enum { FRAME_NS = 16 * NS_PER_MS, LARGE_HEAP_BYTES = 16 << 20 };
  return !gc_is_exact() && record->timer.longest_pause_ns >= FRAME_NS &&
         record->used_after_bytes >= LARGE_HEAP_BYTES &&
         strcmp(record->cause, GC_CAUSE_ALLOCATION) == 0;
}

bool gc_events_want_live_bytes(void) {
  const GcListener *listener = listeners;
  while (listener && !listener->wants_live_bytes) listener = listener->next;
  return listener != NULL;
}

void gc_events_set_collecting(bool has_begun) { STORE_RELAXED(is_collecting, has_begun); }

void gc_events_charge_thread(int64_t time_ns) { thread_collection_ns += time_ns; }

void gc_begin_preparing(void) { thread_preparing_since_ns = clock_now_ns(); }

int64_t gc_events_take_start_ns(void) {
  int64_t start_ns = thread_preparing_since_ns ? thread_preparing_since_ns : clock_now_ns();
  thread_preparing_since_ns = 0;
  return start_ns;
}

void gc_events_commit(GcRecord *record) {
  record->id = ++totals.count;
  totals.sum_of_pauses_ns += record->timer.sum_of_pauses_ns;
  totals.longest_pause_ns = MAX(totals.longest_pause_ns, record->timer.longest_pause_ns);
  ring[recorded % RING_SIZE] = *record;
  STORE_RELAXED(recorded, recorded + 1);
  if (recorded - published == RING_SIZE) STORE_RELAXED(published, published + 1);
}

static void *take_unpublished(void *record) {
  if (published == recorded) return NULL;
  *(GcRecord *)record = ring[published % RING_SIZE];
  STORE_RELAXED(published, published + 1);
  return record;
}

void gc_events_publish(void) {
  if (LIKELY(LOAD_RELAXED(published) == LOAD_RELAXED(recorded))) return;
  SCOPED_LOCK(&listeners_lock);
  GcRecord record;
  while (gc_run_exclusively(take_unpublished, &record)) {
    for (GcListener *listener = listeners; listener; listener = listener->next) {
      if (listener->on_collection) listener->on_collection(listener->context, &record);
    }
  }
}

bool gc_events_call_workers(void) {
  SCOPED_LOCK(&listeners_lock);
  bool has_workers = false;
  for (GcListener *listener = listeners; listener; listener = listener->next) {
    if (listener->wake_workers) has_workers |= listener->wake_workers(listener->context);
  }
  return has_workers;
}

static void *commit(void *record) {
  gc_events_commit(record);
  return NULL;
}

void gc_report_pause(GcRecord *record) {
  gc_run_exclusively(commit, record);
  gc_events_publish();
}

static void *link_listener(void *listener) {
  ((GcListener *)listener)->next = listeners;
  return listeners = listener;
}

static void *unlink_listener(void *listener) {
  GcListener **link = &listeners;
  while (*link && *link != listener) link = &(*link)->next;
  if (*link) *link = (*link)->next;
  return NULL;
}

void gc_add_listener(GcListener *listener) {
  SCOPED_LOCK(&listeners_lock);
  gc_run_exclusively(link_listener, listener);
}

void gc_remove_listener(GcListener *listener) {
  SCOPED_LOCK(&listeners_lock);
  gc_run_exclusively(unlink_listener, listener);
}

static void *copy_last(void *record) {
  if (recorded == 0) return NULL;
  *(GcRecord *)record = ring[(recorded - 1) % RING_SIZE];
  return record;
}

bool gc_last_collection(GcRecord *record) { return gc_run_exclusively(copy_last, record); }

static void *copy_totals(void *copy) {
  *(GcTotals *)copy = totals;
  return NULL;
}

GcTotals gc_totals(void) {
  GcTotals copy;
  gc_run_exclusively(copy_totals, &copy);
  return copy;
}

bool gc_is_collecting(void) { return LOAD_RELAXED(is_collecting); }

int64_t gc_thread_collection_ns(void) { return thread_collection_ns; }
