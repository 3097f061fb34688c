#include <stdlib.h>

#include "hprof/analysis/analyzer.h"

// A recursive structure comes round within so many hops, the mapping's helpers included.
enum { LONGEST_ROUND = 8 };

static bool is_array(const HprofDump *dump, uint32_t node) {
  return node != GRAPH_ROOT && hprof_kind(dump, node) == HPROF_KIND_ARRAY;
}

uint64_t analyzer_step_shape(const Analyzer *analyzer, uint32_t holder, uint32_t slot) {
  const HprofDump *dump = analyzer->dump;
  if (holder == GRAPH_ROOT) return dump->roots.items[slot].tag;
  if (is_array(dump, holder)) {
    uint32_t owner = analyzer->paths.holder[holder];
    HprofKind kind = owner == GRAPH_ROOT ? HPROF_KIND_PLAIN : hprof_kind(dump, owner);
    return kind == HPROF_KIND_MAP ? slot % 2 : 0;
  }
  if (slot >= HPROF_SLOT_CLASS) return slot;
  HprofName name = dump->fields.items[slot].name;
  return hash_bytes(name.bytes, (size_t)name.length);
}

// Returns the object whose helper array holds `node` and which is of the same class, or GRAPH_NONE.
static uint32_t outer_collection(const Analyzer *analyzer, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  if (node == GRAPH_NONE || !is_array(dump, analyzer->paths.holder[node])) return GRAPH_NONE;
  uint32_t owner = analyzer->paths.holder[analyzer->paths.holder[node]];
  return owner != GRAPH_ROOT && dump->class_of[owner] == dump->class_of[node] ? owner : GRAPH_NONE;
}

// Returns the object further up the path that `node` merely repeats, or GRAPH_NONE. A list in a
// list is common enough, so collections repeat only from the third on.
static uint32_t find_repeated(const Analyzer *analyzer, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  const PathTree *paths = &analyzer->paths;
  uint32_t holder = paths->holder[node];
  if (holder == GRAPH_ROOT || hprof_is_class(dump, holder)) return GRAPH_NONE;
  if (is_array(dump, holder)) {
    uint32_t outer = outer_collection(analyzer, node);
    return outer_collection(analyzer, outer) == GRAPH_NONE ? GRAPH_NONE : outer;
  }
  if (dump->class_of[holder] == dump->class_of[node]) return holder;
  if (dump->is_wren && is_array(dump, node)) return GRAPH_NONE;
  uint32_t above = holder;
  for (int hops = 0; hops < LONGEST_ROUND && above != GRAPH_ROOT; hops++) {
    uint32_t next = paths->holder[above];
    if (paths->slot[above] == paths->slot[node] && dump->class_of[above] == dump->class_of[node] &&
        next != GRAPH_ROOT && !is_array(dump, next)) {
      return above;
    }
    above = next;
  }
  return GRAPH_NONE;
}

typedef struct {
  uint64_t key, loose_key;
} ClassHashes;

static uint64_t extend_shape(uint64_t shape, uint64_t step, uint64_t class_hash) {
  return hash_word(hash_word(shape + step) + class_hash) | 1;
}

// `places` leads from a shape to its group. Returns 0 if memory runs out.
static uint32_t find_group(Analyzer *analyzer, const ClassHashes *hashes, WordMap *places,
                           uint32_t node) {
  Census *census = &analyzer->census;
  uint32_t repeated = find_repeated(analyzer, node), holder = analyzer->paths.holder[node];
  if (repeated != GRAPH_NONE) return census->group_of[repeated];
  CensusGroup group = {.parent = census->group_of[holder], .example = node, .size = 1};
  HeapGroup above = census->groups.items[group.parent].tally;
  ClassHashes class = hashes[analyzer->dump->class_of[node]];
  uint64_t step = analyzer_step_shape(analyzer, holder, analyzer->paths.slot[node]);
  group.tally.shape = extend_shape(above.shape, step, class.key);
  uint64_t *place = word_map_insert(places, group.tally.shape);
  if (place && *place == 0) {
    group.tally.loose_shape = extend_shape(above.loose_shape, step, class.loose_key);
    if (ARRAY_PUSH(&census->groups, group)) *place = census->groups.count - 1;
  }
  return place ? (uint32_t)*place : 0;
}

static void place_groups(Census *census) {
  CensusGroup *groups = census->groups.items;
  // First each group's offset within its parent, and then from the start.
  for (size_t i = census->groups.count - 1; i > 0; i--) {
    groups[i].first = groups[groups[i].parent].size;
    groups[groups[i].parent].size += groups[i].size;
  }
  for (size_t i = 1; i < census->groups.count; i++)
    groups[i].first += groups[groups[i].parent].first;
}

static void count_objects(Analyzer *analyzer, ClassHashes *hashes) {
  const HprofDump *dump = analyzer->dump;
  Census *census = &analyzer->census;
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    hashes[i] = (ClassHashes){hash_bytes(class->key, strlen(class->key)),
                              hash_bytes(class->loose_key, strlen(class->loose_key))};
  }
  WordMap places = {0};
  for (uint32_t i = 0; i < analyzer->paths.count && !analyzer->failed; i++) {
    graph_progress(analyzer->progress, "grouping paths", i, analyzer->paths.count);
    uint32_t node = analyzer->paths.order[i];
    uint32_t group = census->group_of[node] = find_group(analyzer, hashes, &places, node);
    if (group == 0) analyzer->failed = true;
    if (!retention_is_counted(&analyzer->retention, node)) continue;
    census->groups.items[group].tally.count++;
    census->groups.items[group].tally.shallow_bytes += analyzer->retention.shallow[node];
  }
  word_map_free(&places);
  place_groups(census);
}

bool analyzer_take_census(Analyzer *analyzer) {
  const HprofDump *dump = analyzer->dump;
  Census *census = &analyzer->census;
  if (census->group_of) return !analyzer->failed;
  census->group_of = analyzer_scratch(analyzer, dump->graph.node_count, sizeof *census->group_of);
  ClassHashes *hashes = analyzer_scratch(analyzer, dump->classes.count, sizeof *hashes);
  if (!ARRAY_PUSH(&census->groups, (CensusGroup){.size = 1})) analyzer->failed = true;
  if (!analyzer->failed) count_objects(analyzer, hashes);
  free(hashes);
  return !analyzer->failed;
}
