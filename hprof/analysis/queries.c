// The closer looks: a class's largest instances, and the dominator tree.

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

enum {
  MAX_TREE_DEPTH = 8,
  LISTED_SHARE = 100,  // A branch is listed, and opened, if it retains one part in so many.
  ALWAYS_LISTED = 3,   // So many children are listed however small they are.
};

static HeapInstance describe_instance(Analyzer *analyzer, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  HeapInstance instance = {.object = analyzer_object(analyzer, node),
                           .path = analyzer_path(analyzer, node)};
  // The description of a built-in object says all that its fields would.
  HprofKind kind = hprof_kind(dump, node);
  if (kind == HPROF_KIND_FIBER) instance.path.fiber = NULL;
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
    if (!analyzer_is_wanted(analyzer, is_wanted, node)) continue;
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
