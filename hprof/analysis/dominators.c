// Lengauer and Tarjan's algorithm (1979), in its simple form: path compression, no balancing.
//
// Number the nodes in the order a depth-first search finds them. The semidominator of w is the
// lowest-numbered node with a path to w whose inner nodes are all numbered above w. Semidominators
// can be found in one backward sweep, and each is either the dominator or points the way to it.
//
// The shorter iterative and semi-NCA algorithms are quadratic on shapes that heaps really have,
// such as a long list whose items an array also holds.

#include <stdlib.h>
#include <string.h>

#include "hprof/reader/graph.h"

// Apart from `number`, these arrays are indexed by, and hold, depth-first numbers.
typedef struct {
  const Graph *graph;
  Progress *progress;
  uint32_t count;
  uint32_t *number;    // For each node, or GRAPH_NONE.
  uint32_t *node;      // The inverse.
  uint32_t *ancestor;  // At first the parent in the search; compression moves it up.
  uint32_t *semi;
  uint32_t *best;  // Has the lowest semidominator on the way from here to below `ancestor`.
  uint32_t *dominator;
  uint32_t *waiting;  // The first that this semidominates; `dominator` links the rest.
  uint32_t *stack;
  Graph reversed;
} Search;

static uint32_t *new_words(size_t count) { return calloc(count + 1, sizeof(uint32_t)); }

static uint32_t discover(Search *search, uint32_t node, uint32_t parent) {
  uint32_t w = search->count++;
  search->number[node] = search->semi[w] = search->best[w] = w;
  search->node[w] = node;
  search->ancestor[w] = parent;
  search->waiting[w] = GRAPH_NONE;
  graph_progress(search->progress, "following references", w, search->graph->node_count);
  return w;
}

// The way back is in `ancestor`, so the stack holds only the edge to go on from at each depth.
static void number_nodes(Search *search) {
  const Graph *graph = search->graph;
  memset(search->number, 0xff, graph->node_count * sizeof *search->number);
  uint32_t current = discover(search, GRAPH_ROOT, 0);
  uint32_t edge = graph->first_edge[GRAPH_ROOT];
  for (uint32_t depth = 0;;) {
    if (edge < graph->first_edge[search->node[current] + 1]) {
      uint32_t target = graph->targets[edge++];
      if (search->number[target] != GRAPH_NONE) continue;
      search->stack[depth++] = edge;
      current = discover(search, target, current);
      edge = graph->first_edge[target];
    } else if (depth > 0) {
      edge = search->stack[--depth];
      current = search->ancestor[current];
    } else {
      return;
    }
  }
}

// A counting sort of the edges by target.
static void reverse_edges(Search *search) {
  const Graph *graph = search->graph;
  uint32_t *first = search->reversed.first_edge;
  for (uint32_t node = 0; node < graph->node_count; node++) {
    if (search->number[node] == GRAPH_NONE) continue;
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
      first[search->number[graph->targets[edge]]]++;
    }
  }
  for (uint32_t w = 0; w < search->count; w++) first[w + 1] += first[w];
  for (uint32_t node = 0; node < graph->node_count; node++) {
    graph_progress(search->progress, "reversing references", node, graph->node_count);
    if (search->number[node] == GRAPH_NONE) continue;
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
      uint32_t w = search->number[graph->targets[edge]];
      search->reversed.targets[--first[w]] = search->number[node];
    }
  }
}

// Of v and those of its ancestors that are numbered `swept` or more, returns the one with the
// lowest semidominator, and shortens the way for the next time.
static uint32_t find_best(Search *search, uint32_t v, uint32_t swept) {
  uint32_t *ancestor = search->ancestor, *best = search->best;
  uint32_t depth = 0;
  for (; ancestor[v] >= swept; v = ancestor[v]) search->stack[depth++] = v;
  while (depth > 0) {
    uint32_t above = v;
    v = search->stack[--depth];
    if (search->semi[best[above]] < search->semi[best[v]]) best[v] = best[above];
    ancestor[v] = ancestor[above];
  }
  return best[v];
}

// Gives each node that w semidominates its dominator, or else a node that has the same one.
static void settle_waiting(Search *search, uint32_t w) {
  for (uint32_t v = search->waiting[w], next; v != GRAPH_NONE; v = next) {
    next = search->dominator[v];
    uint32_t best = find_best(search, v, w + 1);
    search->dominator[v] = search->semi[best] < w ? best : w;
  }
}

static void sweep(Search *search) {
  const Graph *reversed = &search->reversed;
  uint32_t *semi = search->semi, *dominator = search->dominator;
  for (uint32_t w = search->count - 1; w > 0; w--) {
    graph_progress(search->progress, "finding dominators", search->count - w, search->count);
    settle_waiting(search, w);
    for (uint32_t edge = reversed->first_edge[w]; edge < reversed->first_edge[w + 1]; edge++) {
      uint32_t v = reversed->targets[edge];
      uint32_t candidate = v <= w ? v : semi[find_best(search, v, w + 1)];
      semi[w] = MIN(semi[w], candidate);
    }
    dominator[w] = search->waiting[semi[w]];
    search->waiting[semi[w]] = w;
  }
  settle_waiting(search, 0);
  for (uint32_t w = 1; w < search->count; w++) {
    if (dominator[w] != semi[w]) dominator[w] = dominator[dominator[w]];
  }
}

bool dominators_find(Dominators *dominators, const Graph *graph, Progress *progress) {
  size_t count = graph->node_count;
  Search search = {.graph = graph, .progress = progress};
  uint32_t **scratch[] = {&search.ancestor,           &search.semi,    &search.best,
                          &search.dominator,          &search.waiting, &search.stack,
                          &search.reversed.first_edge};
  search.number = new_words(count);
  search.node = new_words(count);
  search.reversed.targets = new_words(graph->first_edge[count]);
  bool has_memory = search.number && search.node && search.reversed.targets;
  for (size_t i = 0; i < COUNT_OF(scratch); i++) {
    *scratch[i] = new_words(count);
    if (!*scratch[i]) has_memory = false;
  }

  if (has_memory) {
    number_nodes(&search);
    reverse_edges(&search);
    sweep(&search);
    // The numbers have served, so their array takes the result.
    search.number[GRAPH_ROOT] = GRAPH_NONE;
    for (uint32_t w = 1; w < search.count; w++) {
      search.number[search.node[w]] = search.node[search.dominator[w]];
    }
  }
  for (size_t i = 0; i < COUNT_OF(scratch); i++) free(*scratch[i]);
  free(search.reversed.targets);
  *dominators = (Dominators){search.number, search.node, search.count};
  if (!has_memory) dominators_free(dominators);
  return has_memory;
}

void dominators_free(Dominators *dominators) {
  free(dominators->parent);
  free(dominators->order);
  *dominators = (Dominators){0};
}
