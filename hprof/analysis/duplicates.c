// Strings with equal text, and what the spare copies take.

#include <stdlib.h>

#include "base/utf8.h"
#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

typedef struct {
  uint32_t last;
  uint64_t count, wasted_bytes;
} Copies;

typedef struct {
  Analyzer *analyzer;
  uint32_t *firsts;  // An open hash table of the first string with each text.
  size_t capacity;
  WordMap places;  // From such a string to an index into `copies`, plus one.
  ARRAY(Copies) copies;
} Finder;

// Our dumps have one mark for every byte that is not UTF-8, so such strings may only look equal.
static bool is_lossy(const HprofDump *dump, const HprofText *text) {
  for (uint32_t i = 0; dump->is_wren && text->size > 1 && i < text->count; i++) {
    if (hprof_text_unit(text, i) == UTF8_REPLACEMENT) return true;
  }
  return false;
}

// Returns the first string with the same text, which may be this one.
static uint32_t find_first(Finder *finder, uint32_t node) {
  const HprofDump *dump = finder->analyzer->dump;
  HprofText text, other;
  if (!hprof_find_text(dump, node, &text) || is_lossy(dump, &text)) return node;
  size_t length = (size_t)text.count * text.size;
  size_t place = hash_bytes(text.bytes, length) % finder->capacity;
  for (; finder->firsts[place] != 0; place = (place + 1) % finder->capacity) {
    if (hprof_find_text(dump, finder->firsts[place], &other) && other.count == text.count &&
        other.size == text.size && memcmp(other.bytes, text.bytes, length) == 0) {
      return finder->firsts[place];
    }
  }
  return finder->firsts[place] = node;
}

// The names of functions, fibers and threads are strings only in our dumps, and not in the script.
static bool is_string(const Analyzer *analyzer, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  uint32_t holder = analyzer->paths.holder[node], slot = analyzer->paths.slot[node];
  if (hprof_kind(dump, node) != HPROF_KIND_STRING || holder == GRAPH_NONE) return false;
  if (!dump->is_wren || holder == GRAPH_ROOT) return true;
  HprofKind kind = hprof_kind(dump, holder);
  if (kind != HPROF_KIND_FN && kind != HPROF_KIND_FIBER && kind != HPROF_KIND_THREAD) return true;
  if (slot >= HPROF_SLOT_CLASS) return false;
  const HprofField *field = &dump->fields.items[slot];
  return field->is_captured || hprof_name_is(field->name, HPROF_FIELD_ERROR);
}

// A copy wastes what it retains, which in a JVM leaves out an array that the copies share.
static bool count_copy(Finder *finder, uint32_t first, uint32_t node) {
  uint64_t *place = word_map_insert(&finder->places, first);
  if (place && *place == 0 && ARRAY_PUSH(&finder->copies, (Copies){.count = 1})) {
    *place = finder->copies.count;
  }
  if (!place || *place == 0 || !finder->copies.items) return false;
  Copies *copies = &finder->copies.items[*place - 1];
  copies->last = node;
  copies->count++;
  copies->wasted_bytes += finder->analyzer->retention.retained[node];
  return true;
}

static void list_worst(const Finder *finder) {
  Analyzer *analyzer = finder->analyzer;
  __auto_type result = &analyzer->result->duplicates;
  Ranking ranking = {.limit = analyzer->query->top};
  for (uint32_t i = 0; i < finder->copies.count; i++) {
    result->spare_count += finder->copies.items[i].count - 1;
    result->wasted_bytes += finder->copies.items[i].wasted_bytes;
    ranking_offer(analyzer, &ranking, finder->copies.items[i].wasted_bytes, i);
  }
  ranking_finish(&ranking);
  if (finder->copies.items && ANALYZER_RESERVE(analyzer, &result->worst, ranking.best.count)) {
    for (size_t i = 0; i < ranking.best.count; i++) {
      Copies copies = finder->copies.items[ranking.best.items[i].item];
      result->worst.items[result->worst.count++] =
          (HeapDuplicate){analyzer_object(analyzer, copies.last).description, copies.count,
                          copies.wasted_bytes, analyzer_path(analyzer, copies.last)};
    }
  }
  free(ranking.best.items);
}

void analyzer_find_duplicates(Analyzer *analyzer) {
  uint32_t node_count = analyzer->dump->graph.node_count;
  Finder finder = {.analyzer = analyzer, .capacity = 1};
  // A collision costs a look into the dump, so the table is kept sparse.
  for (uint32_t node = 1; node < node_count; node++)
    finder.capacity += is_string(analyzer, node) ? 4 : 0;
  finder.firsts = analyzer_scratch(analyzer, finder.capacity, sizeof *finder.firsts);
  // In order of nearness, so that the example is the copy least likely to be the original.
  for (uint32_t i = 0; i < analyzer->paths.count && !analyzer->failed; i++) {
    graph_progress(analyzer->progress, "comparing strings", i, analyzer->paths.count);
    uint32_t node = analyzer->paths.order[i];
    uint32_t first = is_string(analyzer, node) ? find_first(&finder, node) : node;
    if (first != node && !count_copy(&finder, first, node)) analyzer->failed = true;
  }
  list_worst(&finder);
  free(finder.firsts);
  free(finder.copies.items);
  word_map_free(&finder.places);
}
