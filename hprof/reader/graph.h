// A directed graph in two flat arrays, and its dominator tree.
//
// Nodes are numbered from 0, which is the root. The edges that leave node n are those from
// first_edge[n] up to first_edge[n + 1]. That is four bytes a node and four an edge, and a walk
// over all of them reads memory in order.

#ifndef NESTBOX_HPROF_READER_GRAPH_H
#define NESTBOX_HPROF_READER_GRAPH_H

#include "base/console.h"

#define GRAPH_ROOT 0u
#define GRAPH_NONE UINT32_MAX

typedef struct {
  uint32_t node_count;
  uint32_t *first_edge;  // Has node_count + 1 items.
  uint32_t *targets;
} Graph;

// A node dominates another if every path from the root to the other goes through it. In a heap,
// an object dominates exactly those that would be freed with it.
typedef struct {
  // For each node, its nearest dominator; GRAPH_NONE for the root and for what it does not reach.
  uint32_t *parent;
  uint32_t *order;  // The nodes that the root reaches, each after its dominators.
  uint32_t reached_count;
} Dominators;

// Takes O(edges * log nodes) time at worst, and does not recurse. Fails if memory runs out.
MUST_CHECK bool dominators_find(Dominators *dominators, const Graph *graph, Progress *progress);
void dominators_free(Dominators *dominators);

// Called on each turn of a loop over nodes, this now and then updates `progress`, if there is one.
static inline void graph_progress(Progress *progress, const char *job, uint64_t done,
                                  uint64_t total) {
  if (LIKELY(done % 65536 != 0) || !progress) return;
  progress->job = job;
  progress_update(progress, done, total);
}

#endif
