#include "gc/concurrent/verifier.h"

#include <stdlib.h>

#include "gc/concurrent/space.h"

// A word that referred to a white cell at the snapshot.
typedef struct {
  const uint64_t *cell, *place;
  uint64_t value;
} Noted;

static GcSnapshot reachable;
static ARRAY(Noted) noted;

static void note_words(const uint64_t *cell) {
  for (size_t i = 0; i < space_cell_bytes(cell) / sizeof *cell; i++) {
    if (!space_is_white(cell[i])) continue;
    CHECK(ARRAY_PUSH(&noted, (Noted){cell, &cell[i], cell[i]}), "no memory to verify the heap");
  }
}

void verifier_begin(GcSnapshot snapshot) {
  reachable = snapshot;
  for (size_t index = 1; index < space.granule_count / BLOCK_GRANULES; index++) {
    const Block *block = &space.blocks[index];
    if (!snapshot.is_free_of_races || block->kind != GC_SCANNED) continue;
    for (size_t at = 0; at < BLOCK_GRANULES; at += block->cell_granules) {
      size_t granule = index * BLOCK_GRANULES + at;
      if (space.marks[granule]) note_words((const uint64_t *)(space.heap + granule * GC_GRANULE));
    }
  }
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
  free(reachable.cells.items);
  reachable = (GcSnapshot){0};
  noted.count = 0;
}
