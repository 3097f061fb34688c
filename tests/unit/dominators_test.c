#include <stdlib.h>

#include "hprof/reader/graph.h"
#include "tests/unit/suite.h"

enum { MAX_NODES = 40, MAX_DEGREE = 4 };

// Returns, as bits, the nodes that the root reaches without passing `removed`.
static uint64_t reached_without(const Graph *graph, uint32_t removed) {
  uint64_t reached = removed == GRAPH_ROOT ? 0 : 1;
  for (uint64_t before = 0; before != reached;) {
    before = reached;
    for (uint32_t node = 0; node < graph->node_count; node++) {
      if (!(reached >> node & 1)) continue;
      for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
        if (graph->targets[edge] != removed) reached |= UINT64_C(1) << graph->targets[edge];
      }
    }
  }
  return reached;
}

// By the definition: a node's dominators are those whose removal cuts it off.
static void check_against_definition(const Graph *graph, const Dominators *dominators) {
  uint64_t reached = reached_without(graph, GRAPH_NONE);
  uint64_t expected[MAX_NODES] = {0};
  for (uint32_t removed = 0; removed < graph->node_count; removed++) {
    uint64_t lost = reached & ~reached_without(graph, removed);
    for (uint32_t node = 0; node < graph->node_count; node++) {
      if (node != removed) expected[node] |= (lost >> node & 1) << removed;
    }
  }
  for (uint32_t node = 0; node < graph->node_count; node++) {
    uint64_t found = 0;
    for (uint32_t up = dominators->parent[node]; up != GRAPH_NONE; up = dominators->parent[up]) {
      found |= UINT64_C(1) << up;
    }
    if (found != expected[node]) ck_abort_msg("node %u has the wrong dominators", node);
  }
  uint64_t listed = 0;
  for (uint32_t i = 0; i < dominators->reached_count; i++) {
    uint32_t node = dominators->order[i];
    if (expected[node] & ~listed) ck_abort_msg("node %u is listed before a dominator", node);
    listed |= UINT64_C(1) << node;
  }
  ck_assert_uint_eq(listed, reached);
}

START_TEST(random_graphs_agree_with_the_definition) {
  uint64_t seed = 6;
  for (int round = 0; round < 5000; round++) {
    uint32_t first_edge[MAX_NODES + 1] = {0}, targets[MAX_NODES * MAX_DEGREE];
    Graph graph = {1 + next_random(&seed) % MAX_NODES, first_edge, targets};
    // Short edges make deep trees, and long ones wide trees.
    uint64_t span = round % 2 ? graph.node_count : 6, degrees = 2 + round / 2 % (MAX_DEGREE - 1);
    for (uint32_t node = 0, edge = 0; node < graph.node_count; first_edge[++node] = edge) {
      for (uint64_t left = next_random(&seed) % degrees + (round % 3 > 0); left > 0; left--) {
        targets[edge++] =
            (node + 2 * graph.node_count - 2 + next_random(&seed) % span) % graph.node_count;
      }
    }
    Dominators dominators;
    if (!dominators_find(&dominators, &graph, NULL)) ck_abort_msg("out of memory");
    check_against_definition(&graph, &dominators);
    dominators_free(&dominators);
  }
}
END_TEST

// Recursion would overflow the stack on these, and a quadratic algorithm would never end.
START_TEST(long_two_way_chains_are_no_trouble) {
  enum { COUNT = 1000000 };
  bool is_held_at_both_ends = _i;
  Graph graph = {COUNT, calloc(COUNT + 1, sizeof(uint32_t)), calloc(COUNT, 2 * sizeof(uint32_t))};
  ck_assert(graph.first_edge && graph.targets);
  for (uint32_t node = 0, edge = 0; node < COUNT; graph.first_edge[++node] = edge) {
    if (node + 1 < COUNT) graph.targets[edge++] = node + 1;
    if (node > 0 || is_held_at_both_ends) graph.targets[edge++] = (node + COUNT - 1) % COUNT;
  }
  Dominators dominators;
  ck_assert(dominators_find(&dominators, &graph, NULL));
  for (uint32_t node = 1; node < COUNT; node++) {
    if (dominators.parent[node] != (is_held_at_both_ends ? GRAPH_ROOT : node - 1)) {
      ck_abort_msg("node %u has the dominator %u", node, dominators.parent[node]);
    }
  }
  dominators_free(&dominators);
  free(graph.first_edge);
  free(graph.targets);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, random_graphs_agree_with_the_definition);
  tcase_add_loop_test(tests, long_two_way_chains_are_no_trouble, 0, 2);
}
