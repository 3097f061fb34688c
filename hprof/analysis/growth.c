// What is to blame for the growth between two heaps, and who holds it.
//
// By class alone it would nearly always be String, and its commonest holder may be a cache that
// never changed. So we compare the two censuses, group by group. Going down the tree, the first
// group that has *multiplied* takes the blame for all the growth below it:
//
//   main.parked   List  +0 ---- [..]   Fiber  +2,000 ---- slot   String  +2,000
//                                      ^^^^^ 4.5 MB
//
// A group that has not, such as a single list of ever more numbers, answers for its own bytes.

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"

enum {
  MAX_GROWERS = 3,
  GROWER_SHARE = 10,  // A class is blamed if it explains one part in so many of the growth.
  LEAST_HOLDERS = 3,
  MANY_MORE = 10,
};

typedef struct {
  uint64_t count, own_bytes;  // How much the group grew.
  uint64_t bytes;             // The same with the groups below it,
  uint64_t total_bytes;       // and their size now.
  uint64_t blame;
  uint32_t culprit;    // The multiplied group at or above it, or 0.
  bool outgrew_class;  // Twice over, so most of its gain is some other group's loss.
} Growth;

void analyzer_keep_groups(Analyzer *analyzer) {
  __auto_type kept = &analyzer->result->groups;
  const Census *census = &analyzer->census;
  if (!analyzer_take_census(analyzer) || !ANALYZER_RESERVE(analyzer, kept, census->groups.count))
    return;
  for (size_t i = 0; i < census->groups.count; i++) {
    if (census->groups.items[i].tally.count > 0)
      kept->items[kept->count++] = census->groups.items[i].tally;
  }
  analyzer_keep_locals(analyzer);
}

// Takes up to `wanted` from the stock, and returns how much was lacking.
static uint64_t take(uint64_t *stock, uint64_t wanted) {
  uint64_t taken = MIN(*stock, wanted);
  *stock -= taken;
  return wanted - taken;
}

static uint64_t shape_of(const Analyzer *analyzer, const HeapGroup *group) {
  return analyzer_is_exact(analyzer) ? group->shape : group->loose_shape;
}

static uint32_t class_of_group(const Analyzer *analyzer, size_t group) {
  return analyzer->dump->class_of[analyzer->census.groups.items[group].example];
}

// Objects that only moved from one holder to another are no growth, so no group has grown by more
// than its class.
static void subtract(Analyzer *analyzer, const HeapAnalysis *baseline, const int64_t *class_changes,
                     Growth *growths) {
  WordMap counts = {0}, sizes = {0};
  for (size_t i = 0; i < baseline->groups.count && !analyzer->failed; i++) {
    const HeapGroup *group = &baseline->groups.items[i];
    uint64_t *count = word_map_insert(&counts, shape_of(analyzer, group));
    uint64_t *size = word_map_insert(&sizes, shape_of(analyzer, group));
    if (count) *count += group->count;
    if (size) *size += group->shallow_bytes;
    if (!count || !size) analyzer->failed = true;
  }
  for (size_t i = 1; i < analyzer->census.groups.count; i++) {
    const HeapGroup *group = &analyzer->census.groups.items[i].tally;
    uint64_t *count = word_map_find(&counts, shape_of(analyzer, group));
    uint64_t *size = word_map_find(&sizes, shape_of(analyzer, group));
    uint64_t bytes = size ? take(size, group->shallow_bytes) : group->shallow_bytes;
    uint64_t most = (uint64_t)MAX(class_changes[class_of_group(analyzer, i)], 0);
    growths[i].count = most == 0 ? 0 : count ? take(count, group->count) : group->count;
    growths[i].bytes = growths[i].own_bytes = MIN(bytes, most);
    growths[i].outgrew_class = bytes > 2 * most;
    growths[i].total_bytes = group->shallow_bytes;
  }
  word_map_free(&counts);
  word_map_free(&sizes);
}

// New members of the average size must explain half of the growth. If they do not, as when a few
// more players join and every player's log grows, the cause lies further down.
static bool has_multiplied(const CensusGroup *group, const Growth *growth) {
  return growth->count >= MANY_MORE &&
         growth->count * (growth->total_bytes / group->tally.count) >= growth->bytes / 2;
}

static void assign_blame(const Analyzer *analyzer, Growth *growths) {
  const CensusGroup *groups = analyzer->census.groups.items;
  uint32_t count = (uint32_t)analyzer->census.groups.count;
  for (uint32_t i = count - 1; i > 0; i--) {
    growths[groups[i].parent].bytes += growths[i].bytes;
    growths[groups[i].parent].total_bytes += growths[i].total_bytes;
  }
  for (uint32_t i = 1; i < count; i++) {
    Growth *growth = &growths[i];
    growth->culprit = growths[groups[i].parent].culprit;
    if (growth->culprit != 0) continue;
    if (!has_multiplied(&groups[i], growth)) {
      growth->blame = growth->own_bytes;
      continue;
    }
    growth->culprit = i;
    growth->blame = growth->bytes;
    // A collection grows because its items multiply.
    uint32_t owner = groups[i].parent;
    while (owner != 0 && groups[owner].tally.count == 0) owner = groups[owner].parent;
    growths[owner].blame = 0;
  }
}

static bool is_namesake(const Analyzer *analyzer, uint32_t class, uint32_t other) {
  const HprofClass *a = &analyzer->dump->classes.items[class],
                   *b = &analyzer->dump->classes.items[other];
  return analyzer_is_exact(analyzer) ? strcmp(a->key, b->key) == 0
                                     : strcmp(a->loose_key, b->loose_key) == 0;
}

static void blame_locals(Analyzer *analyzer, const Growth *growths, const uint64_t *blames,
                         HeapHolders *grower) {
  uint32_t count = (uint32_t)analyzer->census.groups.count;
  uint32_t *rows = analyzer_scratch(analyzer, count, sizeof *rows);
  for (uint32_t i = 1; rows && i < count; i++) {
    uint32_t row = growths[i].culprit ? growths[i].culprit : i;
    rows[i] = blames[row] > 0 ? row : 0;
  }
  if (!analyzer->failed) analyzer_blame_locals(analyzer, rows, grower);
  free(rows);
}

// The sharers are those of the groups that grew, and the holders are put in order of their growth.
static HeapHolders describe_grower(Analyzer *analyzer, const Growth *growths, uint32_t class) {
  const HprofDump *dump = analyzer->dump;
  const Census *census = &analyzer->census;
  HeapHolders result = {.class_name =
                            analyzer_copy_text(analyzer, dump->classes.items[class].name)};
  bool *is_member = analyzer_scratch(analyzer, dump->graph.node_count, sizeof *is_member);
  uint64_t *blames = analyzer_scratch(analyzer, census->groups.count, sizeof *blames);
  if (is_member && blames) {
    for (uint32_t i = 1; i < census->groups.count; i++) {
      if (growths[i].blame > 0 && is_namesake(analyzer, class_of_group(analyzer, i), class)) {
        blames[i] = growths[i].blame;
      }
    }
    for (uint32_t node = 1; node < dump->graph.node_count; node++) {
      is_member[node] = blames[census->group_of[node]] > 0;
    }
    analyzer_find_holders(analyzer, is_member, blames, MAX(analyzer->query->top, LEAST_HOLDERS),
                          &result);
  }
  for (size_t i = 0; i < result.holders.count; i++) {
    HeapHolder *holder = &result.holders.items[i];
    holder->count = census->groups.items[holder->group].tally.count;  // Not a JVM's class object.
    holder->count_change = (int64_t)growths[holder->group].count;
    holder->bytes_change = (int64_t)growths[holder->group].blame;
  }
  if (blames) blame_locals(analyzer, growths, blames, &result);
  for (size_t i = 0; i < result.holders.count; i++) {
    HeapHolder *holder = &result.holders.items[i];
    if (!growths[holder->group].outgrew_class) continue;
    analyzer_remark(analyzer, &holder->example, "these may only have moved: others lost some");
  }
  free(is_member);
  free(blames);
  return result;
}

// `blames` has an item for each class.
static void list_growers(Analyzer *analyzer, const Growth *growths, uint64_t *blames) {
  uint32_t class_count = (uint32_t)analyzer->dump->classes.count;
  for (uint32_t i = 1; i < analyzer->census.groups.count; i++) {
    blames[class_of_group(analyzer, i)] += growths[i].blame;
  }
  __auto_type growers = &analyzer->result->diff.growers;
  if (!ANALYZER_RESERVE(analyzer, growers, MAX_GROWERS)) return;
  while (growers->count < MAX_GROWERS) {
    uint32_t worst = 0;
    for (uint32_t i = 1; i < class_count; i++) worst = blames[i] > blames[worst] ? i : worst;
    if (blames[worst] <= (growers->count > 0 ? growths[0].bytes / GROWER_SHARE : 0)) break;
    growers->items[growers->count++] = describe_grower(analyzer, growths, worst);
    for (uint32_t i = 0; i < class_count; i++)
      blames[i] = is_namesake(analyzer, i, worst) ? 0 : blames[i];
  }
}

void analyzer_find_growers(Analyzer *analyzer, const HeapAnalysis *baseline,
                           const int64_t *class_changes) {
  if (!analyzer_take_census(analyzer)) return;
  Growth *growths = analyzer_scratch(analyzer, analyzer->census.groups.count, sizeof *growths);
  uint64_t *blames = analyzer_scratch(analyzer, analyzer->dump->classes.count, sizeof *blames);
  if (growths && blames) {
    subtract(analyzer, baseline, class_changes, growths);
    assign_blame(analyzer, growths);
    list_growers(analyzer, growths, blames);
  }
  free(growths);
  free(blames);
}
