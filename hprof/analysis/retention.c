#include "hprof/analysis/retention.h"

#include <stdlib.h>

bool retention_is_folded(const Retention *retention, uint32_t node) {
  const HprofDump *dump = retention->dump;
  if (!dump->is_wren || node == GRAPH_ROOT) return false;
  HprofKind kind = hprof_kind(dump, node);
  if (kind == HPROF_KIND_NUMBER) return hprof_size(dump, node) == 0;
  if (kind != HPROF_KIND_ARRAY) return false;
  uint32_t owner = retention->tree.parent[node];
  return owner != GRAPH_NONE && owner != GRAPH_ROOT && !hprof_is_class(dump, owner);
}

// Top down, so that a folded parent has already been given the owner to pass on.
static void fold(Retention *retention) {
  uint32_t *parent = retention->tree.parent;
  for (uint32_t i = 1; i < retention->tree.reached_count; i++) {
    uint32_t node = retention->tree.order[i];
    if (retention_is_folded(retention, parent[node])) parent[node] = parent[parent[node]];
    if (retention_is_folded(retention, node)) {
      retention->shallow[parent[node]] += retention->shallow[node];
    }
  }
}

static void sum_and_link(Retention *retention, Progress *progress) {
  uint32_t count = retention->tree.reached_count;
  for (uint32_t i = count - 1; i > 0; i--) {
    graph_progress(progress, "adding up sizes", count - i, count);
    uint32_t node = retention->tree.order[i], parent = retention->tree.parent[node];
    if (retention_is_folded(retention, node)) continue;
    retention->retained[node] += retention->shallow[node];
    retention->retained[parent] += retention->retained[node];
    retention->next_sibling[node] = retention->first_child[parent];
    retention->first_child[parent] = node;
  }
}

bool retention_build(Retention *retention, const HprofDump *dump, Progress *progress) {
  *retention = (Retention){.dump = dump};
  if (!dominators_find(&retention->tree, &dump->graph, progress)) return false;
  uint32_t count = dump->graph.node_count;
  retention->first_child = calloc(count, sizeof *retention->first_child);
  retention->next_sibling = calloc(count, sizeof *retention->next_sibling);
  retention->shallow = calloc(count, sizeof *retention->shallow);
  retention->retained = calloc(count, sizeof *retention->retained);
  if (!retention->first_child || !retention->next_sibling) return false;
  if (!retention->shallow || !retention->retained) return false;

  for (uint32_t node = 1; node < count; node++) retention->shallow[node] = hprof_size(dump, node);
  if (dump->is_wren) fold(retention);
  sum_and_link(retention, progress);
  return true;
}

void retention_free(Retention *retention) {
  dominators_free(&retention->tree);
  free(retention->first_child);
  free(retention->next_sibling);
  free(retention->shallow);
  free(retention->retained);
  *retention = (Retention){0};
}
