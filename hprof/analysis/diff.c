// How each class changed between two heaps.
//
// Ids mean nothing from one dump to the next, and nor does the number after a repeated name. So
// classes are paired by their keys, and those that share one are added up.

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"

enum { MAX_TRACED_CHANGES = 20 };

// Sizes in a damaged dump can be anything, so these wrap rather than overflow.
static int64_t plus(int64_t change, uint64_t amount) {
  return (int64_t)((uint64_t)change + amount);
}

// A row is named as its class is, less any number. The key says more only if that is needed.
static const char *row_name(const Analyzer *analyzer, const HeapClass *class) {
  size_t length = strlen(class->loose_key);
  bool is_short = strncmp(class->name, class->loose_key, length) == 0;
  return is_short || !analyzer_is_exact(analyzer) ? class->loose_key : class->key;
}

static void add_classes(Analyzer *analyzer, Interner *keys, const HeapAnalysis *heap) {
  bool is_current = heap == analyzer->result;
  uint64_t sign = is_current ? 1 : UINT64_MAX;
  __auto_type changes = &analyzer->result->diff.classes;
  for (size_t i = 0; i < heap->classes.count; i++) {
    const HeapClass *class = &heap->classes.items[i];
    const char *key = analyzer_is_exact(analyzer) ? class->key : class->loose_key;
    uint32_t index = interner_add(keys, key, strlen(key));
    if (index == INTERNER_FAILED) {
      analyzer->failed = true;
      return;
    }
    HeapChange *change = &changes->items[index];
    if (index == changes->count) {
      change->name = analyzer_copy_text(analyzer, row_name(analyzer, class));
      changes->count++;
    }
    if (is_current) change->count += class->count;
    change->count_change = plus(change->count_change, sign * class->count);
    change->shallow_change = plus(change->shallow_change, sign * class->shallow_bytes);
    change->retained_change = plus(change->retained_change, sign * class->retained_bytes);
  }
}

// Two modules of one name may each be alone in its dump.
static void tell_rows_apart(Analyzer *analyzer, const Interner *keys) {
  __auto_type changes = &analyzer->result->diff.classes;
  Interner names = {0};
  uint32_t *firsts = analyzer_scratch(analyzer, changes->count, sizeof *firsts);
  for (uint32_t i = 0; i < changes->count && !analyzer->failed; i++) {
    uint32_t known = interner_count(&names);
    uint32_t name = interner_add(&names, changes->items[i].name, strlen(changes->items[i].name));
    if (name == INTERNER_FAILED) {
      analyzer->failed = true;
    } else if (name == known) {
      firsts[name] = i;
    } else {
      changes->items[i].name = analyzer_copy_text(analyzer, interner_text(keys, i));
      changes->items[firsts[name]].name =
          analyzer_copy_text(analyzer, interner_text(keys, firsts[name]));
    }
  }
  free(firsts);
  interner_free(&names);
}

static int compare_changes(const void *left, const void *right) {
  const HeapChange *a = left, *b = right;
  if (a->shallow_change != b->shallow_change) return a->shallow_change > b->shallow_change ? -1 : 1;
  return strcmp(a->name, b->name);
}

// The changes must still be in the order of `keys`.
static void find_growers(Analyzer *analyzer, const Interner *keys, const HeapAnalysis *baseline) {
  const HprofDump *dump = analyzer->dump;
  int64_t *changes = analyzer_scratch(analyzer, dump->classes.count, sizeof *changes);
  if (!changes) return;
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    const char *key = analyzer_is_exact(analyzer) ? class->key : class->loose_key;
    uint32_t index = interner_find(keys, key, strlen(key));
    if (index >= analyzer->result->diff.classes.count) continue;
    changes[i] = analyzer->result->diff.classes.items[index].shallow_change;
  }
  analyzer_find_growers(analyzer, baseline, changes);
  free(changes);
}

// These too need the changes in the order of `keys`.
static void find_origins(Analyzer *analyzer, const Interner *keys) {
  const HprofDump *dump = analyzer->dump;
  __auto_type changes = &analyzer->result->diff.classes;
  Ranking grown = {.limit = analyzer->result->has_origins ? MAX_TRACED_CHANGES : 0};
  for (uint32_t i = 0; i < changes->count; i++) {
    int64_t growth = changes->items[i].shallow_change;
    if (growth > 0) ranking_offer(analyzer, &grown, (uint64_t)growth, i);
  }
  ranking_finish(&grown);
  bool *is_wanted = analyzer_scratch(analyzer, dump->classes.count, sizeof(bool));
  for (size_t i = 0; is_wanted && i < grown.best.count; i++) {
    uint32_t index = grown.best.items[i].item;
    for (size_t j = 0; j < dump->classes.count; j++) {
      const HprofClass *class = &dump->classes.items[j];
      const char *key = analyzer_is_exact(analyzer) ? class->key : class->loose_key;
      is_wanted[j] = strcmp(key, interner_text(keys, index)) == 0;
    }
    changes->items[index].origins = analyzer_origins_of_classes(analyzer, is_wanted, true);
  }
  free(is_wanted);
  free(grown.best.items);
}

void analyzer_compare(Analyzer *analyzer, const HeapAnalysis *baseline) {
  HeapAnalysis *result = analyzer->result;
  __auto_type changes = &result->diff.classes;
  result->diff.is_present = true;
  if (baseline->cut) result->diff.baseline_cut = analyzer_copy_text(analyzer, baseline->cut);
  result->diff.count_change = (int64_t)(result->object_count - baseline->object_count);
  result->diff.bytes_change = (int64_t)(result->bytes - baseline->bytes);
  if (!ANALYZER_RESERVE(analyzer, changes, result->classes.count + baseline->classes.count)) return;

  Interner keys = {0};
  add_classes(analyzer, &keys, result);
  add_classes(analyzer, &keys, baseline);
  tell_rows_apart(analyzer, &keys);
  find_growers(analyzer, &keys, baseline);
  find_origins(analyzer, &keys);
  interner_free(&keys);

  size_t kept = 0;
  for (size_t i = 0; i < changes->count; i++) {
    HeapChange change = changes->items[i];
    if (change.count_change != 0 || change.shallow_change != 0) changes->items[kept++] = change;
  }
  changes->count = kept;
  qsort(changes->items, changes->count, sizeof *changes->items, compare_changes);
}
