// The closer looks: a class's largest instances, who holds its instances, and the dominator tree.

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

enum {
  MAX_TREE_DEPTH = 8,
  LISTED_SHARE = 100,  // A branch is listed, and opened, if it retains one part in so many.
  ALWAYS_LISTED = 3,   // So many children are listed however small they are.
};

static bool is_wanted_node(const Analyzer *analyzer, const bool *is_wanted, uint32_t node) {
  return is_wanted[analyzer->dump->class_of[node]] &&
         retention_is_counted(&analyzer->retention, node);
}

static HeapInstance describe_instance(Analyzer *analyzer, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  HeapInstance instance = {.object = analyzer_object(analyzer, node),
                           .path = analyzer_path(analyzer, node)};
  // The description of a built-in object says all that its fields would.
  HprofKind kind = hprof_kind(dump, node);
  if (kind != HPROF_KIND_PLAIN && kind != HPROF_KIND_FN && kind != HPROF_KIND_THREAD &&
      kind != HPROF_KIND_UPVALUE) {
    return instance;
  }
  size_t count = 0;
  for (HprofFieldWalk walk = hprof_fields(dump, node); hprof_next_field(dump, &walk);) count++;
  if (!ANALYZER_RESERVE(analyzer, &instance.fields, count)) return instance;
  for (HprofFieldWalk walk = hprof_fields(dump, node); hprof_next_field(dump, &walk);) {
    const HprofField *field = &dump->fields.items[walk.slot];
    HeapField *shown = &instance.fields.items[instance.fields.count++];
    buffer_append(&analyzer->text, field->name.bytes, (size_t)field->name.length);
    shown->name = analyzer_take_text(analyzer);
    hprof_describe_value(&analyzer->text, dump, node, walk.slot, field->type, walk.offset);
    shown->value = analyzer_take_text(analyzer);
  }
  return instance;
}

void analyzer_list_instances(Analyzer *analyzer, const bool *is_wanted) {
  Ranking ranking = {.limit = analyzer->query->top};
  for (uint32_t node = 1; node < analyzer->dump->graph.node_count; node++) {
    if (!is_wanted_node(analyzer, is_wanted, node)) continue;
    ranking_offer(analyzer, &ranking, analyzer->retention.retained[node], node);
  }
  ranking_finish(&ranking);
  __auto_type largest = &analyzer->result->instances.largest;
  if (ANALYZER_RESERVE(analyzer, largest, ranking.best.count)) {
    for (size_t i = 0; i < ranking.best.count; i++) {
      largest->items[largest->count++] = describe_instance(analyzer, ranking.best.items[i].item);
    }
  }
  free(ranking.best.items);
}

// A path's shape is a hash of its steps, leaving out what sets the items of one collection apart:
// indexes, keys, and links from an object to another of its class.
static uint64_t shape_of(const Analyzer *analyzer, const uint64_t *shapes, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  uint32_t holder = analyzer->paths.holder[node];
  uint64_t step = analyzer->paths.slot[node];
  if (holder == GRAPH_ROOT) {
    step = dump->roots.items[step].tag;
  } else if (hprof_kind(dump, holder) == HPROF_KIND_ARRAY) {
    uint32_t owner = analyzer->paths.holder[holder];
    step = owner != GRAPH_ROOT && hprof_kind(dump, owner) == HPROF_KIND_MAP ? step % 2 : 0;
  } else if (dump->class_of[holder] == dump->class_of[node] && !hprof_is_class(dump, holder)) {
    return shapes[holder];
  }
  return hash_word(shapes[holder] + hash_word(step << 32 | dump->class_of[node])) | 1;
}

typedef struct {
  uint32_t example;  // The nearest to a root.
  uint64_t count, shallow_bytes;
} Group;

typedef struct {
  ARRAY(Group) groups;
  WordMap places;  // From shape to index plus one.
} Grouping;

static bool add_to_group(Grouping *grouping, uint64_t shape, uint32_t node, uint64_t bytes) {
  uint64_t *place = word_map_insert(&grouping->places, shape);
  if (!place) return false;
  if (*place == 0) {
    if (!ARRAY_PUSH(&grouping->groups, (Group){.example = node})) return false;
    *place = grouping->groups.count;
  }
  Group *group = &grouping->groups.items[*place - 1];
  group->count++;  // NOLINT(clang-analyzer-core.NullDereference): a place implies a group.
  group->shallow_bytes += bytes;
  return true;
}

static void group_by_shape(Analyzer *analyzer, const bool *is_wanted, Grouping *grouping) {
  uint64_t *shapes = analyzer_scratch(analyzer, analyzer->dump->graph.node_count, sizeof *shapes);
  for (uint32_t i = 0; i < analyzer->paths.count && !analyzer->failed; i++) {
    graph_progress(analyzer->progress, "grouping paths", i, analyzer->paths.count);
    uint32_t node = analyzer->paths.order[i];
    shapes[node] = shape_of(analyzer, shapes, node);
    if (is_wanted_node(analyzer, is_wanted, node) &&
        !add_to_group(grouping, shapes[node], node, analyzer->retention.shallow[node])) {
      analyzer->failed = true;
    }
  }
  free(shapes);
}

void analyzer_find_holders(Analyzer *analyzer, const bool *is_wanted, size_t limit,
                           HeapHolders *result) {
  for (uint32_t node = 1; node < analyzer->dump->graph.node_count; node++) {
    if (!is_wanted_node(analyzer, is_wanted, node)) continue;
    result->count++;
    result->unreachable_count += !retention_is_reachable(&analyzer->retention, node);
  }
  Grouping grouping = {0};
  group_by_shape(analyzer, is_wanted, &grouping);
  Ranking ranking = {.limit = limit};
  for (uint32_t i = 0; i < grouping.groups.count; i++) {
    ranking_offer(analyzer, &ranking, grouping.groups.items[i].count, i);
  }
  ranking_finish(&ranking);
  if (grouping.groups.items && ANALYZER_RESERVE(analyzer, &result->holders, ranking.best.count)) {
    for (size_t i = 0; i < ranking.best.count; i++) {
      Group group = grouping.groups.items[ranking.best.items[i].item];
      result->holders.items[result->holders.count++] =
          (HeapHolder){group.count, group.shallow_bytes, analyzer_path(analyzer, group.example)};
    }
  }
  free(ranking.best.items);
  free(grouping.groups.items);
  word_map_free(&grouping.places);
}

static void add_branch(Analyzer *analyzer, HeapBranch branch) {
  if (!ARRAY_PUSH(&analyzer->result->dominators.branches, branch)) analyzer->failed = true;
}

// Recurses no deeper than MAX_TREE_DEPTH.
static void list_children(Analyzer *analyzer, uint32_t parent, uint32_t depth) {
  const Retention *retention = &analyzer->retention;
  HeapBranch rest = {.depth = depth, .via = "", .object.description = ""};
  Ranking ranking = {.limit = analyzer->query->top};
  for (uint32_t node = retention->first_child[parent]; node; node = retention->next_sibling[node]) {
    if (retention->retained[node] == 0) continue;
    ranking_offer(analyzer, &ranking, retention->retained[node], node);
    rest.rest_count++;
    rest.object.retained_bytes += retention->retained[node];
  }
  ranking_finish(&ranking);
  for (size_t i = 0; i < ranking.best.count; i++) {
    uint32_t node = ranking.best.items[i].item;
    bool is_large = retention->retained[node] >= retention->retained[GRAPH_ROOT] / LISTED_SHARE;
    if (!is_large && i >= ALWAYS_LISTED) break;
    const char *via = analyzer_step_from(analyzer, parent, node);
    add_branch(analyzer, (HeapBranch){depth, via, analyzer_object(analyzer, node), 0});
    rest.rest_count--;
    rest.object.retained_bytes -= retention->retained[node];
    if (is_large && depth + 1 < MAX_TREE_DEPTH) list_children(analyzer, node, depth + 1);
  }
  if (rest.rest_count > 0) add_branch(analyzer, rest);
  free(ranking.best.items);
}

void analyzer_list_dominators(Analyzer *analyzer) {
  analyzer->result->dominators.is_present = true;
  list_children(analyzer, GRAPH_ROOT, 0);
}
