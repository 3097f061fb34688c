#include "gc/concurrent/marker.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/mutex.h"
#include "gc/concurrent/space.h"

enum {
  STEP_WORDS = 2048,  // What a thread scans between joining and leaving.
  STEP_GREYS = 32,    // The most that it takes for that.
  SLICE_WORDS = 64,   // A longer cell is scanned in slices, so that a huge list holds nobody up.
  QUEUE_LENGTH = 32,
  NEAR_BYTES = 512,     // So close that the cell and its mark are likely in the cache already.
  REGISTER_WORDS = 16,  // What finding one live register costs, in words scanned.
};

static struct {
  Mutex lock;  // Guards the rest.
  ARRAY(Grey) greys;
  size_t joined;
  bool is_over;
  bool was_abandoned;
  MarkerTotals totals;
} shared = {.lock = SPINNING_MUTEX_INITIALIZER(LOCK_GC_MARKER), .is_over = true};

// The shared stack. These need the lock.

static void abandon(void) {
  STORE_RELAXED(shared.was_abandoned, true);
  shared.greys.count = 0;
}

static void end_if_done(void) {
  if (shared.joined > 0 || shared.greys.count > 0) return;
  free(shared.greys.items);
  shared.greys.items = NULL;
  shared.greys.capacity = 0;
  STORE_RELEASE(shared.is_over, true);
}

// With no memory for the stack, giving up is safe: the cycle then frees nothing.
static void put_back(GcMarker *marker) {
  if (!ARRAY_RESERVE(&shared.greys, shared.greys.count + marker->count)) abandon();
  for (size_t i = 0; i < marker->count && !shared.was_abandoned; i++) {
    shared.greys.items[shared.greys.count++] = marker->greys[i];
  }
  marker->count = 0;
}

// Leaves half for the others, and all but a step's worth of a long cell.
static void take(GcMarker *marker) {
  size_t count = MIN((shared.greys.count + 1) / 2, STEP_GREYS);
  Grey *top = &shared.greys.items[shared.greys.count - 1];
  if (top->end && top->end - top->next > STEP_WORDS) {
    marker->greys[marker->count++] = (Grey){top->next, top->next + STEP_WORDS};
    top->next += STEP_WORDS;
    return;
  }
  shared.greys.count -= count;
  memcpy(marker->greys, &shared.greys.items[shared.greys.count], count * sizeof(Grey));
  marker->count = count;
}

static bool join(GcMarker *marker) {
  marker->totals = (MarkerTotals){0};
  marker->count = 0;
  shared.joined += !shared.is_over;
  return !shared.is_over;
}

static void leave(GcMarker *marker) {
  put_back(marker);
  MarkerTotals *totals = &shared.totals;
  STORE_RELAXED(totals->marked_bytes, totals->marked_bytes + marker->totals.marked_bytes);
  STORE_RELAXED(totals->scanned_bytes, totals->scanned_bytes + marker->totals.scanned_bytes);
  shared.joined--;
  end_if_done();
}

// Shading and scanning

// A store to a mark might change anything, for all that the compiler knows. So the inner loop works
// on a copy of what it needs, which stays in machine registers.
typedef struct {
  const char *heap;
  const Block *blocks;
  uint8_t *marks;
  size_t granule_count;
  uint8_t white;
  Grey *top;
  size_t marked_granules;
} Brush;

ALWAYS_INLINE Brush pick_up(GcMarker *marker) {
  return (Brush){.heap = space.heap,
                 .blocks = space.blocks,
                 .marks = space.marks,
                 .granule_count = LOAD_ACQUIRE(space.granule_count),
                 .white = space.black ^ MARK_COLOURS,
                 .top = marker->greys + marker->count};
}

ALWAYS_INLINE void put_down(const Brush *brush, GcMarker *marker) {
  marker->count = (size_t)(brush->top - marker->greys);
  marker->totals.marked_bytes += brush->marked_granules * GC_GRANULE;
}

// Two threads may both find a cell white. It is then scanned and counted twice, which is rare, and
// far cheaper than an atomic exchange for every cell.
ALWAYS_INLINE void shade(Brush *brush, size_t granule) {
  if (LOAD_RELAXED(brush->marks[granule]) != brush->white) return;
  STORE_RELAXED(brush->marks[granule], brush->white ^ MARK_COLOURS);
  const Block *block = &brush->blocks[granule / BLOCK_GRANULES];
  const char *cell = brush->heap + granule * GC_GRANULE;
  brush->marked_granules += block->cell_granules;
  if (block->kind == GC_SCANNED) {
    *brush->top++ = (Grey){(const void *)cell, (const void *)(cell + block_cell_bytes(block))};
  } else if (block->kind == GC_STACK_OWNER) {
    *brush->top++ = (Grey){(const void *)cell, NULL};
  }
}

// The program may be storing to this very word. Either value will do, thanks to the barrier.
__attribute__((no_sanitize("thread"))) static inline uint64_t read_word(const uint64_t *word) {
  return *(const volatile uint64_t *)word;
}

// Marking waits for memory most of the time. A cell that lies far away is therefore only asked for
// at first, and waits here while its mark and its contents arrive.
typedef struct {
  size_t granules[QUEUE_LENGTH];
  size_t added, removed;
} Prefetches;

ALWAYS_INLINE void shade_oldest(Brush *brush, Prefetches *queue) {
  shade(brush, queue->granules[queue->removed++ % QUEUE_LENGTH]);
}

ALWAYS_INLINE void scan(Brush *brush, Prefetches *queue, Grey grey) {
  for (const uint64_t *place = grey.next; place < grey.end; place++) {
    uint64_t word = read_word(place);
    size_t granule = space_granule_of(brush->heap, word);
    if (granule >= brush->granule_count) continue;
    // A cell's first word is most often its class, which is far but always in the cache.
    if (place == grey.next || word - (uintptr_t)place + NEAR_BYTES < 2 * NEAR_BYTES) {
      shade(brush, granule);
      continue;
    }
    __builtin_prefetch(&brush->marks[granule]);
    __builtin_prefetch((const void *)word);
    if (queue->added - queue->removed == QUEUE_LENGTH) shade_oldest(brush, queue);
    queue->granules[queue->added++ % QUEUE_LENGTH] = granule;
  }
}

// Works until the step is done, the marker's own stack is nearly full, or a stack's owner is on
// top.
static void scan_cells(GcMarker *marker, size_t word_budget) {
  Brush brush = pick_up(marker);
  const Grey *full = marker->greys + MARKER_CAPACITY - SLICE_WORDS - QUEUE_LENGTH;
  Prefetches queue;
  queue.added = queue.removed = 0;
  size_t words = 0;
  while (words < word_budget && brush.top < full) {
    if (brush.top == marker->greys) {
      if (queue.added == queue.removed) break;
      shade_oldest(&brush, &queue);
      continue;
    }
    Grey grey = brush.top[-1];
    if (!grey.end) break;
    if (grey.end - grey.next > SLICE_WORDS) {
      brush.top[-1].next = grey.end = grey.next + SLICE_WORDS;
    } else {
      brush.top--;
    }
    words += (size_t)(grey.end - grey.next);
    scan(&brush, &queue, grey);
  }
  while (queue.added != queue.removed) shade_oldest(&brush, &queue);
  put_down(&brush, marker);
  marker->totals.scanned_bytes += words * sizeof(uint64_t);
}

static void work(GcMarker *marker) {
  for (size_t done = 0; done < STEP_WORDS && marker->count > 0;
       done = marker->totals.scanned_bytes / sizeof(uint64_t)) {
    const Grey *top = &marker->greys[marker->count - 1];
    if (!top->end) {
      marker->count--;
      gc_mutators->mark_stack(marker, (void *)top->next);
    } else if (marker->count < MARKER_CAPACITY / 2) {
      scan_cells(marker, STEP_WORDS - done);
    } else {
      return;
    }
  }
}

static void make_room(GcMarker *marker) {
  if (marker->count < MARKER_CAPACITY) return;
  SCOPED_LOCK(&shared.lock);
  put_back(marker);
}

static void shade_word(GcMarker *marker, uintptr_t word) {
  make_room(marker);
  Brush brush = pick_up(marker);
  shade(&brush, space_granule_of(brush.heap, word));
  put_down(&brush, marker);
}

void gc_mark(GcMarker *marker, uintptr_t word) {
  marker->totals.scanned_bytes += REGISTER_WORDS * sizeof word;
  if (space_is_white(word)) shade_word(marker, word);
}

void gc_mark_range(GcMarker *marker, const void *start, size_t size) {
  for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
    uint64_t word = read_word((const uint64_t *)start + i);
    if (space_is_white(word)) shade_word(marker, word);
  }
}

void marker_scan_later(GcMarker *marker, const void *start, size_t size) {
  make_room(marker);
  marker->greys[marker->count++] = (Grey){start, (const uint64_t *)start + size / sizeof(uint64_t)};
}

// Joining and leaving

void marker_begin(GcMarker *marker) {
  SCOPED_LOCK(&shared.lock);
  space.black ^= MARK_COLOURS;
  STORE_RELAXED(shared.totals.marked_bytes, 0);
  STORE_RELAXED(shared.totals.scanned_bytes, 0);
  STORE_RELAXED(shared.was_abandoned, false);
  STORE_RELAXED(shared.is_over, false);
  join(marker);
}

bool marker_join(GcMarker *marker) {
  SCOPED_LOCK(&shared.lock);
  return join(marker);
}

void marker_leave(GcMarker *marker) {
  SCOPED_LOCK(&shared.lock);
  leave(marker);
}

static bool join_and_take(GcMarker *marker) {
  SCOPED_LOCK(&shared.lock);
  if (shared.greys.count == 0 || !join(marker)) return false;
  take(marker);
  return true;
}

bool marker_step(void) {
  GcMarker marker;
  if (!join_and_take(&marker)) return false;
  work(&marker);
  marker_leave(&marker);
  return true;
}

void marker_abandon(void) {
  SCOPED_LOCK(&shared.lock);
  if (shared.is_over) return;
  abandon();
  end_if_done();
}

bool marker_is_over(void) { return LOAD_ACQUIRE(shared.is_over); }

bool marker_was_abandoned(void) { return LOAD_RELAXED(shared.was_abandoned); }

MarkerTotals marker_totals(void) {
  return (MarkerTotals){LOAD_RELAXED(shared.totals.marked_bytes),
                        LOAD_RELAXED(shared.totals.scanned_bytes)};
}

void marker_lock(void) { mutex_lock(&shared.lock); }

void marker_unlock(void) { mutex_unlock(&shared.lock); }

void marker_forget_other_threads(void) {
  if (shared.joined == 0) return;
  shared.joined = 0;
  marker_abandon();
}
