// What grew between two heaps. Ids mean nothing from one dump to the next, so classes are matched
// by name.

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"

enum { GROWER_HOLDERS = 3 };

// Sizes in a damaged dump can be anything, so these wrap rather than overflow.
static int64_t plus(int64_t change, uint64_t amount) {
  return (int64_t)((uint64_t)change + amount);
}

static void add_classes(Analyzer *analyzer, Interner *names, const HeapAnalysis *heap) {
  bool is_current = heap == analyzer->result;
  uint64_t sign = is_current ? 1 : UINT64_MAX;
  __auto_type changes = &analyzer->result->diff.classes;
  for (size_t i = 0; i < heap->classes.count; i++) {
    const HeapClass *class = &heap->classes.items[i];
    uint32_t index = interner_add(names, class->name, strlen(class->name));
    if (index == INTERNER_FAILED) {
      analyzer->failed = true;
      return;
    }
    HeapChange *change = &changes->items[index];
    if (index == changes->count) {
      change->name = analyzer_copy_text(analyzer, class->name);
      changes->count++;
    }
    if (is_current) change->count += class->count;
    change->count_change = plus(change->count_change, sign * class->count);
    change->shallow_change = plus(change->shallow_change, sign * class->shallow_bytes);
    change->retained_change = plus(change->retained_change, sign * class->retained_bytes);
  }
}

static int compare_changes(const void *left, const void *right) {
  const HeapChange *a = left, *b = right;
  if (a->shallow_change != b->shallow_change) return a->shallow_change > b->shallow_change ? -1 : 1;
  return strcmp(a->name, b->name);
}

// A class with a mere few more instances may retain the growth, but is not what grew.
static bool explains_growth(const HeapAnalysis *result, const HeapChange *change) {
  return change->count_change > MAX(result->diff.count_change / 20, 0) &&
         change->retained_change > MAX(result->diff.bytes_change / 10, 0);
}

// Marks the classes whose new instances are most to blame, and returns their name or NULL.
static const char *find_grower(Analyzer *analyzer, Interner *names, bool *is_wanted) {
  const HprofDump *dump = analyzer->dump;
  const HeapAnalysis *result = analyzer->result;
  const char *grower = NULL;
  uint64_t most = 0;
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    uint32_t index = interner_add(names, class->name, strlen(class->name));
    if (index == INTERNER_FAILED) analyzer->failed = true;
    if (index >= result->diff.classes.count) continue;
    const HeapChange *change = &result->diff.classes.items[index];
    uint64_t blame = analyzer_blame(class, (uint64_t)change->retained_change);
    if (!explains_growth(result, change) || blame <= most) continue;
    most = blame;
    grower = change->name;
  }
  for (size_t i = 0; grower && i < dump->classes.count; i++) {
    is_wanted[i] = strcmp(dump->classes.items[i].name, grower) == 0;
  }
  return grower;
}

// The changes must still be in the order of `names`.
static void find_grower_holders(Analyzer *analyzer, Interner *names) {
  HeapHolders *grower = &analyzer->result->diff.grower;
  bool *is_wanted = analyzer_scratch(analyzer, analyzer->dump->classes.count, sizeof(bool));
  if (!is_wanted) return;
  grower->class_name = find_grower(analyzer, names, is_wanted);
  if (grower->class_name) analyzer_find_holders(analyzer, is_wanted, GROWER_HOLDERS, grower);
  free(is_wanted);
}

void analyzer_compare(Analyzer *analyzer, const HeapAnalysis *baseline) {
  HeapAnalysis *result = analyzer->result;
  __auto_type changes = &result->diff.classes;
  result->diff.is_present = true;
  result->diff.count_change = (int64_t)(result->object_count - baseline->object_count);
  result->diff.bytes_change = (int64_t)(result->bytes - baseline->bytes);
  if (!ANALYZER_RESERVE(analyzer, changes, result->classes.count + baseline->classes.count)) return;

  Interner names = {0};
  add_classes(analyzer, &names, result);
  add_classes(analyzer, &names, baseline);
  find_grower_holders(analyzer, &names);
  interner_free(&names);

  size_t kept = 0;
  for (size_t i = 0; i < changes->count; i++) {
    HeapChange change = changes->items[i];
    if (change.count_change != 0 || change.shallow_change != 0) changes->items[kept++] = change;
  }
  changes->count = kept;
  qsort(changes->items, changes->count, sizeof *changes->items, compare_changes);
}
