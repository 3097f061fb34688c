// The concurrent collector's memory: one range of addresses, cut into blocks, and two side tables.
//
//   heap     | block: 32-byte cells | block: 48-byte cells | free |   one large cell   | ...
//   blocks   | size, kind           | size, kind           |      | size, kind |       |
//   marks    | a byte for each 16 bytes of the heap                                    |
//
// All the cells of a block have one size and one kind, so a cell needs no header: its address leads
// to its block and to its mark by a subtraction and a shift. A mark is MARK_NONE unless a cell that
// is in use starts there. So it also tells whether a word is an object's address at all.
//
// Every cell in use is white or black. Between cycles they are all black. A cycle begins by
// swapping what the two values mean, which turns the whole heap white in one store.

#ifndef NESTBOX_GC_CONCURRENT_SPACE_H
#define NESTBOX_GC_CONCURRENT_SPACE_H

#include "gc/allocator.h"

enum { BLOCK_BYTES = 16 << 10, BLOCK_GRANULES = BLOCK_BYTES / GC_GRANULE };

// Block 0 is never used.
enum { NO_BLOCK = 0 };

enum {
  MARK_NONE = 0,
  MARK_COLOURS = 1 | 2,  // One is white and the other black.
  MARK_COPIED = 4,       // In a cell's second granule. See gc_shade_words.
};

typedef struct {
  uint32_t cell_granules;  // 0 if the block is free, or continues a large cell.
  uint8_t kind;            // A GcKind.
  bool is_dirty;           // It has been used since the system last zeroed it.

  // The rest are for cells.c.
  uint16_t cursor;  // No cell before this granule is free.
  uint32_t next;    // Among the blocks of its size and kind that have free cells.
  uint32_t swept_in;
} Block;

typedef struct {
  char *heap;
  Block *blocks;
  uint8_t *marks;
  size_t granule_count;  // How far the heap has ever reached.
  uint8_t black;         // Changes only while the world is stopped.
} Space;

extern __attribute__((visibility("hidden"))) Space space;

// Gives a number that is past any granule_count unless the word is a multiple of 16 in the heap:
// the rotation moves its low bits to the top.
ALWAYS_INLINE size_t space_granule_of(const char *heap, uintptr_t word) {
  uintptr_t offset = word - (uintptr_t)heap;
  return offset >> 4 | offset << 60;
}

// Returns NULL for a word that cannot be a cell's address.
ALWAYS_INLINE uint8_t *space_mark_of(uintptr_t word) {
  size_t granule = space_granule_of(space.heap, word);
  return granule < LOAD_RELAXED(space.granule_count) ? &space.marks[granule] : NULL;
}

ALWAYS_INLINE bool space_is_white(uintptr_t word) {
  const uint8_t *mark = space_mark_of(word);
  return mark && LOAD_ACQUIRE(*mark) == (space.black ^ MARK_COLOURS);
}

ALWAYS_INLINE size_t block_cell_bytes(const Block *block) {
  return (size_t)block->cell_granules * GC_GRANULE;
}

ALWAYS_INLINE size_t space_cell_bytes(const void *cell) {
  return block_cell_bytes(&space.blocks[((const char *)cell - space.heap) / BLOCK_BYTES]);
}

// Reserves the addresses, which takes no memory yet. Returns how many bytes of heap, or 0.
size_t space_reserve(void);
// Marking jumps all over the heap and the marks, and is quicker on huge pages. But the first touch
// of one can take a whole frame's time, so only the command line asks for them.
void space_prefer_huge_pages(void);

// The rest need the lock of cells.c.

// Returns the first of `count` blocks in a row, as low as may be, or NO_BLOCK.
uint32_t space_take_blocks(size_t count);
void space_give_back_blocks(uint32_t first, size_t count);
// Returns up to a megabyte of free blocks to the system, from the top. False if there were none.
bool space_release_some(void);

// See gc_cell_around.
const void *space_cell_around(uintptr_t word);

size_t space_taken_bytes(void);
// Those, and the free blocks that the system has not had back.
size_t space_resident_bytes(void);

#endif
