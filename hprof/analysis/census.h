// The census: a heap's objects, grouped by how they are held.
//
// A path's *shape* is its steps without what sets the items of one collection apart: indexes, keys,
// and how often it has gone round a recursive structure. The objects whose shortest paths have one
// shape make a group, and the groups make a tree that is to the heap what a type is to a value:
//
//   main.cache   Map x 1 --+-- (key)   String x 1,000
//                          +-- [..]    Session x 1,000 ---- _user   String x 1,000
//
// A shape is a hash of names, so it means the same in every dump of a program.

#ifndef NESTBOX_HPROF_ANALYSIS_CENSUS_H
#define NESTBOX_HPROF_ANALYSIS_CENSUS_H

#include "hprof/analysis/analysis.h"

typedef struct {
  HeapGroup tally;       // Of the objects in their own right: a helper array's group has none.
  uint32_t parent;       // It comes earlier. Group 0 is node 0 alone.
  uint32_t example;      // The member nearest to a root.
  uint32_t first, size;  // The group and those below it would take these places in a walk.
} CensusGroup;

typedef struct {
  ARRAY(CensusGroup) groups;
  uint32_t *group_of;  // For each reachable node.
} Census;

static inline bool census_is_within(const Census *census, uint32_t node, uint32_t outer_node) {
  const CensusGroup *outer = &census->groups.items[census->group_of[outer_node]];
  return census->groups.items[census->group_of[node]].first - outer->first < outer->size;
}

#endif
