#include "gc/concurrent/cells.h"

#include <string.h>

#include "base/mutex.h"
#include "base/system_memory.h"
#include "gc/concurrent/space.h"

enum {
  MAX_SHARED_GRANULES = BLOCK_GRANULES / 2,  // A larger cell has its blocks to itself.
  SWEEP_RATIO = 64,                          // Bytes swept for each byte allocated.
  TIDY_BLOCKS = 64,
  RELEASE_EVERY_BYTES = 128 << 10,  // Of allocation. Each time is a system call, for a megabyte.
  GRACE_BYTES = 256 << 10,
  MAX_STRETCHES = 64,
};

static Mutex lock = SPINNING_MUTEX_INITIALIZER(LOCK_GC_CELLS);  // Guards the rest.
static uint32_t blocks_with_room[GC_KIND_COUNT][MAX_SHARED_GRANULES + 1];
static size_t allocated_bytes;  // Since the process began.
static size_t freed_bytes;

static struct {
  size_t reserved;
  size_t limit;
  size_t tolerated;  // The limit, or a little over the heap's size when it last caused an error.
  size_t ceiling;    // Of an overdraft.
  size_t kept;       // See cells_begin_sweep.
} bytes = {.kept = SIZE_MAX};

static struct {
  uint32_t number;
  uint32_t next, end;  // The blocks still to look at.
  bool spares_white;
} sweep;

static size_t blocks_for(size_t granules) {
  return (granules + BLOCK_GRANULES - 1) / BLOCK_GRANULES;
}

static void offer(uint32_t index) {
  Block *block = &space.blocks[index];
  uint32_t *list = &blocks_with_room[block->kind][block->cell_granules];
  block->cursor = 0;
  block->next = *list;
  *list = index;
}

// Sweeping

// Erases all but the survivors' marks, eight at a time, and returns how many those are.
static size_t sweep_marks(uint32_t index) {
  static const uint64_t LOW_BITS = 0x0101010101010101, EVEN_BYTES = 0x00ff00ff00ff00ff;
  uint64_t *words = (uint64_t *)&space.marks[(size_t)index * BLOCK_GRANULES];
  uint64_t black = space.black;
  uint64_t surviving = LOW_BITS * (sweep.spares_white ? MARK_COLOURS : black);
  uint64_t counts = 0;  // One in each byte, which cannot pass 128.
  for (size_t i = 0; i < BLOCK_GRANULES / sizeof *words; i++) {
    uint64_t marks = LOAD_RELAXED(words[i]) & surviving;
    uint64_t survivors = (marks | marks >> 1) & LOW_BITS;
    STORE_RELAXED(words[i], survivors * black);
    counts += survivors;
  }
  counts = (counts & EVEN_BYTES) + (counts >> 8 & EVEN_BYTES);
  return counts * 0x0001000100010001 >> 48;
}

static void sweep_block(uint32_t index) {
  const Block *block = &space.blocks[index];
  if (block->cell_granules == 0 || block->swept_in == sweep.number) return;
  size_t survivors = sweep_marks(index);
  if (survivors == 0) {
    space_give_back_blocks(index, blocks_for(block->cell_granules));
  } else if ((survivors + 1) * block->cell_granules <= BLOCK_GRANULES) {
    offer(index);
  }
}

static void sweep_blocks(size_t count) {
  for (; count > 0 && sweep.next < sweep.end; count--) sweep_block(sweep.next++);
}

static bool release_if_too_large(void) {
  return sweep.next == sweep.end && space_resident_bytes() > MIN(bytes.kept, bytes.limit) &&
         space_release_some();
}

void cells_begin_sweep(bool spares_white, size_t surviving_bytes, size_t snapshot,
                       size_t kept_bytes) {
  SCOPED_LOCK(&lock);
  memset(blocks_with_room, 0, sizeof blocks_with_room);
  sweep.number++;
  sweep.next = 1;
  sweep.end = (uint32_t)(space.granule_count / BLOCK_GRANULES);
  sweep.spares_white = spares_white;
  freed_bytes = snapshot - MIN(surviving_bytes, snapshot);
  bytes.kept = kept_bytes;
}

bool cells_tidy_some(void) {
  SCOPED_LOCK(&lock);
  if (sweep.next == sweep.end) return release_if_too_large();
  sweep_blocks(TIDY_BLOCKS);
  return true;
}

void cells_finish_sweep(void) {
  SCOPED_LOCK(&lock);
  sweep_blocks(SIZE_MAX);
}

void cells_release_all(void) {
  SCOPED_LOCK(&lock);
  sweep_blocks(SIZE_MAX);
  while (space_release_some()) continue;
}

// Allocating

// Free cells that lie side by side.
typedef struct {
  char *start;
  size_t bytes;
} Stretch;

typedef struct {
  GcKind kind;
  size_t granules;  // Of each cell.
  size_t wanted_bytes;
  bool is_overdrawn;
  size_t taken_bytes;
  size_t stretch_count;
  Stretch stretches[MAX_STRETCHES];
} Order;

static uint32_t take_blocks(Order *order) {
  size_t count = blocks_for(order->granules);
  if (space_taken_bytes() + count * BLOCK_BYTES > bytes.limit) sweep_blocks(SIZE_MAX);
  size_t total = space_taken_bytes() + count * BLOCK_BYTES;
  uint32_t index = total <= bytes.ceiling ? space_take_blocks(count) : NO_BLOCK;
  if (index == NO_BLOCK) return NO_BLOCK;
  if (total <= bytes.limit) bytes.tolerated = bytes.limit;
  order->is_overdrawn |= total > bytes.tolerated;
  Block *block = &space.blocks[index];
  block->cell_granules = (uint32_t)order->granules;
  block->kind = order->kind;
  block->swept_in = sweep.number;
  return index;
}

// Blackens free cells of one block until the order is met. Returns false if the block ran out.
static bool take_from_block(Order *order, uint32_t index) {
  uint8_t *marks = &space.marks[(size_t)index * BLOCK_GRANULES];
  uint8_t black = space.black;
  size_t step = order->granules, last = BLOCK_GRANULES - step, at = space.blocks[index].cursor;
  while (order->taken_bytes < order->wanted_bytes && order->stretch_count < MAX_STRETCHES) {
    while (at <= last && LOAD_RELAXED(marks[at]) != MARK_NONE) at += step;
    if (at > last) return false;
    size_t first = at;
    size_t stop = MIN(last, at + (order->wanted_bytes - order->taken_bytes - 1) / GC_GRANULE);
    for (; at <= stop && LOAD_RELAXED(marks[at]) == MARK_NONE; at += step) {
      STORE_RELAXED(marks[at], black);
    }
    order->stretches[order->stretch_count++] = (Stretch){
        space.heap + (size_t)index * BLOCK_BYTES + first * GC_GRANULE, (at - first) * GC_GRANULE};
    order->taken_bytes += (at - first) * GC_GRANULE;
  }
  space.blocks[index].cursor = (uint16_t)at;
  return true;
}

static void take_small_cells(Order *order) {
  uint32_t *list = &blocks_with_room[order->kind][order->granules];
  while (*list != NO_BLOCK && !take_from_block(order, *list)) *list = space.blocks[*list].next;
  if (order->taken_bytes > 0) return;
  uint32_t index = take_blocks(order);
  if (index == NO_BLOCK) return;
  offer(index);
  take_from_block(order, index);
}

static void take_large_cell(Order *order) {
  size_t index = take_blocks(order);
  if (index == NO_BLOCK) return;
  STORE_RELAXED(space.marks[index * BLOCK_GRANULES], space.black);
  order->taken_bytes = order->granules * GC_GRANULE;
  order->stretches[order->stretch_count++] =
      (Stretch){space.heap + index * BLOCK_BYTES, order->taken_bytes};
}

static void fill(Order *order) {
  SCOPED_LOCK(&lock);
  sweep_blocks(1 + order->wanted_bytes * SWEEP_RATIO / BLOCK_BYTES);
  (order->granules <= MAX_SHARED_GRANULES ? take_small_cells : take_large_cell)(order);
  STORE_RELAXED(allocated_bytes, allocated_bytes + order->taken_bytes);
  if (allocated_bytes % RELEASE_EVERY_BYTES < order->taken_bytes) release_if_too_large();
}

// Blocks that are fresh from the system are zero already, and take no memory until they are used.
static void *prepare_large_cell(const Order *order) {
  const Stretch *cell = order->stretches;
  const Block *blocks = &space.blocks[(cell->start - space.heap) / BLOCK_BYTES];
  for (size_t done = 0; order->kind != GC_POINTER_FREE && done < cell->bytes; done += BLOCK_BYTES) {
    if (!blocks[done / BLOCK_BYTES].is_dirty) continue;
    memset(cell->start + done, 0, MIN(cell->bytes - done, BLOCK_BYTES));
  }
  return cell->start;
}

static void *prepare_small_cells(const Order *order) {
  size_t size = order->granules * GC_GRANULE;
  void *first, **link = &first;
  for (size_t i = 0; i < order->stretch_count; i++) {
    Stretch stretch = order->stretches[i];
    if (order->kind != GC_POINTER_FREE) memset(stretch.start, 0, stretch.bytes);
    for (char *cell = stretch.start; cell < stretch.start + stretch.bytes; cell += size) {
      *link = cell;
      link = (void **)cell;
    }
  }
  *link = NULL;
  return first;
}

void *cells_allocate(GcKind kind, size_t size, size_t wanted_bytes, bool *is_overdrawn) {
  size_t granules = size / GC_GRANULE;
  if (granules > UINT32_MAX) return NULL;
  bool is_small = granules <= MAX_SHARED_GRANULES;
  Order order;  // Its stretches are too many to zero.
  order.kind = kind;
  // Sizes of which a block holds equally many may as well share blocks.
  order.granules = is_small ? BLOCK_GRANULES / (BLOCK_GRANULES / granules) : granules;
  order.wanted_bytes = wanted_bytes;
  order.is_overdrawn = false;
  order.taken_bytes = order.stretch_count = 0;

  fill(&order);
  *is_overdrawn = order.is_overdrawn;
  if (order.stretch_count == 0) return NULL;
  return is_small ? prepare_small_cells(&order) : prepare_large_cell(&order);
}

// The limit

bool cells_start(void) { return (bytes.reserved = space_reserve()) > 0; }

void cells_set_limit(size_t limit) {
  size_t safe_bytes = system_memory_bytes() / 8 * 7;
  SCOPED_LOCK(&lock);
  bytes.tolerated = bytes.limit = limit = MIN(limit, bytes.reserved / 4 * 3);
  bytes.ceiling = MAX(MIN(limit * 2, safe_bytes), limit + limit / 16) + GRACE_BYTES;
}

size_t cells_limit(void) {
  SCOPED_LOCK(&lock);
  return bytes.limit;
}

bool cells_settle_overdraft(void) {
  SCOPED_LOCK(&lock);
  if (space_taken_bytes() <= bytes.limit) return true;
  bytes.tolerated = space_taken_bytes() + GRACE_BYTES;
  return false;
}

size_t cells_allocated_bytes(void) { return LOAD_RELAXED(allocated_bytes); }

GcHeapSizes cells_sizes(void) {
  SCOPED_LOCK(&lock);
  return (GcHeapSizes){.heap_bytes = space_resident_bytes(),
                       .used_bytes = allocated_bytes - freed_bytes,
                       .allocated_bytes = allocated_bytes};
}

void cells_lock(void) { mutex_lock(&lock); }

void cells_unlock(void) { mutex_unlock(&lock); }
