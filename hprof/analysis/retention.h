// Who keeps whom alive: a dump's dominator tree, with a size on every node.
//
// The arrays and number boxes that the Wren mapping adds are *folded*: their bytes go to their
// owner, and so do their children. A list then retains its items directly, as its user thinks of
// it.

#ifndef NESTBOX_HPROF_ANALYSIS_RETENTION_H
#define NESTBOX_HPROF_ANALYSIS_RETENTION_H

#include "hprof/reader/dump.h"

// Each array has an item for each node.
typedef struct {
  const HprofDump *dump;
  Dominators tree;
  uint32_t *first_child, *next_sibling;  // 0 if there is none. Folded nodes are left out.
  uint64_t *shallow;
  uint64_t *retained;  // 0 for an unreachable object.
} Retention;

// Fails if memory runs out. Either way, the caller frees it.
MUST_CHECK bool retention_build(Retention *retention, const HprofDump *dump, Progress *progress);
void retention_free(Retention *retention);

static inline bool retention_is_reachable(const Retention *retention, uint32_t node) {
  return retention->tree.parent[node] != GRAPH_NONE;
}

bool retention_is_folded(const Retention *retention, uint32_t node);

// Tells whether a node is an object in its own right: not node 0, a class, or part of another.
static inline bool retention_is_counted(const Retention *retention, uint32_t node) {
  return node != GRAPH_ROOT && !hprof_is_class(retention->dump, node) &&
         !retention_is_folded(retention, node);
}

// A depth-first walk of all below `top`, which meets each node on the way down and again on the way
// up. The tree's links lead back, so it needs no stack.
typedef struct {
  uint32_t top, node;
  bool is_leaving;  // Set it on the way down to pass over the node and all below it.
} RetentionWalk;

static inline RetentionWalk retention_walk(uint32_t top) {
  return (RetentionWalk){top, top, false};
}

static inline bool retention_walk_next(const Retention *retention, RetentionWalk *walk) {
  const uint32_t *links = walk->is_leaving ? retention->next_sibling : retention->first_child;
  if (links[walk->node] != 0) {
    walk->node = links[walk->node];
    walk->is_leaving = false;
  } else if (walk->is_leaving) {
    walk->node = retention->tree.parent[walk->node];
  } else {
    walk->is_leaving = true;
  }
  return walk->node != walk->top;
}

#endif
