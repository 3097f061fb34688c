#include "gc/concurrent/space.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/system_memory.h"

enum {
  LARGEST_PAGE_BYTES = 64 << 10,  // Of any machine's ordinary pages.
  // A small heap stays on ordinary pages, which a short script is quicker to get.
  SMALL_HEAP_BYTES = 4 << 20,
  RELEASE_BYTES = 1 << 20,
};

Space space = {.black = 1};

static uint8_t *is_free;  // A byte for each block, so that memchr can search.
static size_t reserved_blocks;
static size_t usable_blocks;  // Those that may be touched.
static size_t top = 1;        // One past the highest that has ever been taken.
static size_t taken_blocks;
static size_t dirty_free_blocks;
// Where the searches go on: for one block, for several, and downwards for some to release.
static size_t single_search = 1, run_search = 1, release_search;

// Huge pages are put off once memory has been given back, until the heap grows past its top again.
static enum { SMALL_PAGES, HUGE_PAGES, HUGE_PAGES_PUT_OFF } pages;

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// Addresses

static bool try_to_reserve(size_t block_count) {
  size_t heap_bytes = round_up(block_count * BLOCK_BYTES, HUGE_PAGE_BYTES);
  size_t mark_bytes = round_up(block_count * BLOCK_GRANULES, HUGE_PAGE_BYTES);
  size_t table_bytes = round_up(block_count * sizeof(Block), HUGE_PAGE_BYTES);
  size_t flag_bytes = round_up(block_count, HUGE_PAGE_BYTES);
  void *range = mmap(NULL, HUGE_PAGE_BYTES + heap_bytes + mark_bytes + table_bytes + flag_bytes,
                     PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) return false;
  space.heap = (char *)round_up((uintptr_t)range, HUGE_PAGE_BYTES);
  space.marks = (uint8_t *)space.heap + heap_bytes;
  space.blocks = (Block *)(space.marks + mark_bytes);
  is_free = (uint8_t *)space.blocks + table_bytes;
  reserved_blocks = block_count;
  return true;
}

void space_prefer_huge_pages(void) {
  size_t heap_bytes = reserved_blocks * BLOCK_BYTES, mark_bytes = reserved_blocks * BLOCK_GRANULES;
  if (mark_bytes <= HUGE_PAGE_BYTES) return;
  pages = HUGE_PAGES;
  system_memory_prefer_huge_pages(space.heap + SMALL_HEAP_BYTES, heap_bytes - SMALL_HEAP_BYTES);
  system_memory_prefer_huge_pages(space.marks + HUGE_PAGE_BYTES, mark_bytes - HUGE_PAGE_BYTES);
}

// More than there is memory, since large cells leave gaps. Under `ulimit -v`, half of the addresses
// are left for everything else.
size_t space_reserve(void) {
  size_t bytes = system_memory_bytes() * 4;
  struct rlimit addresses;
  if (getrlimit(RLIMIT_AS, &addresses) == 0) bytes = MIN(bytes, addresses.rlim_cur / 2);
  for (; bytes >= SMALL_HEAP_BYTES; bytes /= 2) {
    if (try_to_reserve(bytes / BLOCK_BYTES)) return reserved_blocks * BLOCK_BYTES;
  }
  return 0;
}

static bool make_usable(void *start, size_t bytes) {
  return mprotect(start, round_up(bytes, HUGE_PAGE_BYTES), PROT_READ | PROT_WRITE) == 0;
}

static bool raise_top(size_t new_top) {
  if (new_top > reserved_blocks) return false;
  if (new_top > usable_blocks) {
    size_t count = MIN(round_up(new_top, HUGE_PAGE_BYTES / BLOCK_BYTES), reserved_blocks);
    if (!make_usable(space.heap, count * BLOCK_BYTES) ||
        !make_usable(space.marks, count * BLOCK_GRANULES) ||
        !make_usable(space.blocks, count * sizeof(Block)) || !make_usable(is_free, count)) {
      return false;
    }
    usable_blocks = count;
    if (pages == HUGE_PAGES_PUT_OFF) space_prefer_huge_pages();
  }
  top = new_top;
  STORE_RELEASE(space.granule_count, top * BLOCK_GRANULES);
  return true;
}

// Blocks

// Returns the start of the first run that is long enough, or that ends at the top.
static size_t find_free_run(size_t first, size_t count) {
  for (;;) {
    const uint8_t *start = memchr(is_free + first, true, top - first);
    if (!start) return top;
    first = (size_t)(start - is_free);
    const uint8_t *obstacle = memchr(start, false, MIN(count, top - first));
    if (!obstacle) return first;
    first = (size_t)(obstacle - is_free);
  }
}

uint32_t space_take_blocks(size_t count) {
  size_t *search = count == 1 ? &single_search : &run_search;
  size_t first = find_free_run(*search, count);
  if (first + count > top && !raise_top(first + count)) return NO_BLOCK;
  *search = first;
  memset(is_free + first, false, count);
  for (size_t i = first; i < first + count; i++) dirty_free_blocks -= space.blocks[i].is_dirty;
  taken_blocks += count;
  return (uint32_t)first;
}

void space_give_back_blocks(uint32_t first, size_t count) {
  for (size_t i = first; i < first + count; i++) space.blocks[i] = (Block){.is_dirty = true};
  memset(is_free + first, true, count);
  taken_blocks -= count;
  dirty_free_blocks += count;
  single_search = MIN(single_search, first);
  run_search = single_search;
  release_search = top;
}

const void *space_cell_around(uintptr_t word) {
  size_t offset = word - (uintptr_t)space.heap, index = offset / BLOCK_BYTES;
  if (index == NO_BLOCK || index >= top || is_free[index]) return NULL;
  while (space.blocks[index].cell_granules == 0) index--;
  size_t size = block_cell_bytes(&space.blocks[index]), first = index * BLOCK_BYTES;
  return space.heap + first + (offset - first) / size * size;
}

size_t space_taken_bytes(void) { return taken_blocks * BLOCK_BYTES; }

size_t space_resident_bytes(void) { return (taken_blocks + dirty_free_blocks) * BLOCK_BYTES; }

// Releasing

enum {
  PAGE_BLOCKS = LARGEST_PAGE_BYTES / BLOCK_BYTES,
  RELEASE_BLOCKS = RELEASE_BYTES / BLOCK_BYTES
};

// The range must be free. Returns false if the system refused, as it does for locked memory.
static bool release(size_t first, size_t count) {
  if (pages == HUGE_PAGES) {
    system_memory_avoid_huge_pages(space.heap, usable_blocks * BLOCK_BYTES);
    system_memory_avoid_huge_pages(space.marks,
                                   round_up(usable_blocks * BLOCK_GRANULES, HUGE_PAGE_BYTES));
    pages = HUGE_PAGES_PUT_OFF;
  }
  if (madvise(space.heap + first * BLOCK_BYTES, count * BLOCK_BYTES, MADV_DONTNEED) != 0) {
    return false;
  }
  if (count == RELEASE_BLOCKS) {
    madvise(space.marks + first * BLOCK_GRANULES, count * BLOCK_GRANULES, MADV_DONTNEED);
  }
  for (size_t i = first; i < first + count; i++) {
    dirty_free_blocks -= space.blocks[i].is_dirty;
    space.blocks[i].is_dirty = false;
  }
  return true;
}

static bool can_release(size_t first, size_t count) {
  if (first + count > top || memchr(is_free + first, false, count)) return false;
  for (size_t i = first; i < first + count; i++) {
    if (space.blocks[i].is_dirty) return true;
  }
  return false;
}

bool space_release_some(void) {
  bool has_released = false;
  while (!has_released && release_search > 0) {
    size_t first = release_search = (release_search - 1) / RELEASE_BLOCKS * RELEASE_BLOCKS;
    if (can_release(first, RELEASE_BLOCKS)) return release(first, RELEASE_BLOCKS);
    for (size_t page = first; page < first + RELEASE_BLOCKS; page += PAGE_BLOCKS) {
      has_released |= can_release(page, PAGE_BLOCKS) && release(page, PAGE_BLOCKS);
    }
  }
  return has_released;
}
