#include "gc/concurrent/verifier.h"

#include <stdlib.h>
#include <string.h>

#include "gc/concurrent/cells.h"
#include "gc/concurrent/space.h"

// A word that referred to a white cell at the snapshot.
typedef struct {
  const uint64_t *cell, *place;
  uint64_t value;
} Noted;

static GcSnapshot reachable;
static ARRAY(Noted) noted;
static bool has_garbage_to_poison;

static void for_each_cell(void (*visit)(uint64_t *cell, const Block *block)) {
  for (size_t index = 1; index < LOAD_ACQUIRE(space.granule_count) / BLOCK_GRANULES; index++) {
    const Block *block = &space.blocks[index];
    for (size_t at = 0; block->cell_granules && at < BLOCK_GRANULES; at += block->cell_granules) {
      size_t granule = index * BLOCK_GRANULES + at;
      if (space.marks[granule]) visit((uint64_t *)(space.heap + granule * GC_GRANULE), block);
    }
  }
}

static void note_words(uint64_t *cell, const Block *block) {
  if (block->kind != GC_SCANNED) return;
  for (size_t i = 0; i < block_cell_bytes(block) / sizeof *cell; i++) {
    if (!space_is_white(cell[i])) continue;
    CHECK(ARRAY_PUSH(&noted, (Noted){cell, &cell[i], cell[i]}), "no memory to verify the heap");
  }
}

void verifier_begin(GcSnapshot snapshot) {
  reachable = snapshot;
  if (snapshot.is_free_of_races) for_each_cell(note_words);
}

static bool was_copied(const uint64_t *cell) {
  return space_mark_of((uintptr_t)cell)[1] == MARK_COPIED;
}

void verifier_check_stores(void) {
  for (size_t i = 0; i < noted.count; i++) {
    const Noted *word = &noted.items[i];
    CHECK(LOAD_RELAXED(*word->place) == word->value || !space_is_white(word->value) ||
              was_copied(word->cell),
          "a reference was erased without the write barrier");
  }
}

void verifier_end(bool checks_marks) {
  for (size_t i = 0; checks_marks && i < reachable.cells.count; i++) {
    const uint8_t *mark = space_mark_of((uintptr_t)reachable.cells.items[i]);
    CHECK(!mark || LOAD_RELAXED(*mark) == space.black, "a reachable object was not marked");
  }
  has_garbage_to_poison = checks_marks && reachable.cells.count > 0;
  free(reachable.cells.items);
  reachable = (GcSnapshot){0};
  noted.count = 0;
}

static void poison_if_white(uint64_t *cell, const Block *block) {
  if (space_is_white((uintptr_t)cell)) memset(cell, 0xdb, MIN(block_cell_bytes(block), 256));
}

void verifier_poison_garbage(void) {
  if (!has_garbage_to_poison) return;
  cells_lock();
  for_each_cell(poison_if_white);
  cells_unlock();
  has_garbage_to_poison = false;
}
