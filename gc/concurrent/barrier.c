// The slow halves of the barriers in gc/barrier.h, which run only while a cycle is under way.
//
// Each joins the marking before it shades. If that fails marking is over, so all that the program
// can reach is black already.

#include "gc/barrier.h"

#include <stdlib.h>
#include <string.h>

#include "gc/concurrent/marker.h"
#include "gc/concurrent/roots.h"
#include "gc/concurrent/space.h"

// Fewer words than this, or less of their cell, are shaded one by one.
enum { MIN_WORDS_TO_COPY = 512, MIN_SHARE_TO_COPY = 16 };

bool gc_barrier_is_on;

#ifdef NESTBOX_DEBUG
bool gc_barrier_is_skipped(const char *file, int line) {
  const char *skipped = getenv("NESTBOX_SKIP_BARRIER");
  const char *colon = skipped ? strchr(skipped, ':') : NULL;
  return colon && strtol(colon + 1, NULL, 10) == line &&
         memmem(file, strlen(file), skipped, (size_t)(colon - skipped));
}
#endif

void gc_shade(uintptr_t word) {
  GcMarker marker;
  if (!space_is_white(word) || !marker_join(&marker)) return;
  gc_mark(&marker, word);
  marker_leave(&marker);
}

// Leaves the marker a copy of the cell's references, which no later move can disturb.
static bool copy_for_marker(GcMarker *marker, const uint64_t *cell) {
  size_t size = space_cell_bytes(cell), count = 0;
  uint64_t *copy = roots_allocate_table(size);
  if (!copy) return false;
  for (const uint64_t *place = cell; place < cell + size / sizeof *cell; place++) {
    uint64_t word = LOAD_RELAXED(*place);
    if (space_mark_of(word)) copy[count++] = word;
  }
  marker_scan_later(marker, copy, count * sizeof *copy);
  roots_free(copy);  // A table lasts until the cycle ends.
  return true;
}

// Shading a million scattered objects would stall the thread at every insertion into a huge list.
// So such a list is copied instead, once in a cycle.
void gc_shade_words(const void *cell, const uint64_t *words, size_t count) {
  if (count < MIN_WORDS_TO_COPY) {
    for (size_t i = 0; i < count; i++) gc_shade(LOAD_RELAXED(words[i]));
    return;
  }
  uint8_t *flag = space_mark_of((uintptr_t)cell) + 1;
  GcMarker marker;
  if (LOAD_ACQUIRE(*flag) == MARK_COPIED || !marker_join(&marker)) return;
  bool is_much = count * sizeof *words >= space_cell_bytes(cell) / MIN_SHARE_TO_COPY;
  if (is_much && copy_for_marker(&marker, cell)) {
    STORE_RELEASE(*flag, MARK_COPIED);
  } else {
    gc_mark_range(&marker, words, count * sizeof *words);
  }
  marker_leave(&marker);
}

void gc_shade_stack(void *owner) {
  GcMarker marker;
  if (!marker_join(&marker)) return;
  gc_mutators->mark_stack(&marker, owner);
  marker_leave(&marker);
}

uint64_t gc_shade_and_read(const uint64_t *place) {
  uint64_t word = LOAD_ACQUIRE(*place);
  gc_shade(word);
  const uint8_t *mark = space_mark_of(word);
  if (mark && LOAD_ACQUIRE(*mark) != space.black && !marker_was_abandoned()) return 0;
  // The object may have died just now, and its cell be black again for another. But then a sweep of
  // weak references has come in between.
  return LOAD_ACQUIRE(*place) == word ? word : 0;
}
