// The state of an analysis under way, shared by the files that each answer one question.
//
// Like a Buffer, an Analyzer remembers that memory ran out. Texts are then empty and lists stay
// short, so the work goes on harmlessly and heap_analyze checks once, at the end.

#ifndef NESTBOX_HPROF_ANALYSIS_ANALYZER_H
#define NESTBOX_HPROF_ANALYSIS_ANALYZER_H

#include "hprof/analysis/analysis.h"
#include "hprof/analysis/census.h"
#include "hprof/analysis/retention.h"

// The tree of shortest paths from the roots. Each array has an item for each node.
typedef struct {
  uint32_t *holder;  // The node before this one on its path, or GRAPH_NONE.
  uint32_t *slot;    // Where the holder keeps it.
  uint32_t *order;   // The reachable nodes, nearest first.
  uint32_t count;
} PathTree;

typedef struct {
  HeapAnalysis *result;
  const HprofDump *dump;
  const HeapQuery *query;
  Progress *progress;
  Retention retention;
  PathTree paths;
  Census census;  // Empty until analyzer_take_census.
  struct {
    ARRAY(struct OriginSite) sites;
    WordMap by_trace;
    bool is_for_growth;  // What a site had in the baseline is left out.
  } origins;
  Buffer text;  // Scratch space for analyzer_take_text.
  bool failed;
} Analyzer;

// analyzer.c

// Both return zeroed memory, or NULL. The caller frees the first, and the analysis the second.
void *analyzer_scratch(Analyzer *analyzer, size_t count, size_t size);
void *analyzer_allocate(Analyzer *analyzer, size_t count, size_t size);
// Gives an empty HEAP_LIST room for `capacity` items, and tells whether it could.
#define ANALYZER_RESERVE(analyzer, list, capacity) \
  (((list)->items = analyzer_allocate(analyzer, capacity, sizeof *(list)->items)) != NULL)

// These return a text that the analysis owns. The first moves it out of `analyzer->text`.
const char *analyzer_take_text(Analyzer *analyzer);
const char *analyzer_copy_text(Analyzer *analyzer, const char *text);

HeapObject analyzer_object(Analyzer *analyzer, uint32_t node);

// `is_wanted` has an item for each class, here and below.
static inline bool analyzer_is_wanted(const Analyzer *analyzer, const bool *is_wanted,
                                      uint32_t node) {
  return is_wanted[analyzer->dump->class_of[node]] &&
         retention_is_counted(&analyzer->retention, node);
}

// Picks the `limit` heaviest of a stream of items without keeping them all. Among equals the lowest
// wins, so that results do not depend on qsort.
typedef struct {
  uint64_t weight;
  uint32_t item;
} Ranked;

typedef struct {
  size_t limit;
  ARRAY(Ranked) best;  // Its owner frees the items.
  bool is_full;        // If so, the first `limit` are in order.
} Ranking;

void ranking_offer(Analyzer *analyzer, Ranking *ranking, uint64_t weight, uint32_t item);
void ranking_finish(Ranking *ranking);

typedef struct {
  uint64_t count, shallow_bytes, retained_bytes;
  uint32_t open;  // How many instances the walk is inside.
} ObjectTally;

// Adds a step of a walk to its class's tally. `retained` is what the node is to count for.
void analyzer_tally(const Analyzer *analyzer, ObjectTally *tallies, const RetentionWalk *walk,
                    uint64_t retained);
// For ranking the classes of a leak. Every program has strings and lists, so to hear of its own
// class tells the user more, even if that retains somewhat less.
uint64_t analyzer_blame(const HprofClass *class, uint64_t retained_bytes);
HeapClass analyzer_class(Analyzer *analyzer, uint32_t class_index, const ObjectTally *tally);

// paths.c

MUST_CHECK bool path_tree_build(PathTree *tree, const HprofDump *dump, Progress *progress);
void path_tree_free(PathTree *tree);
HeapPath analyzer_path(Analyzer *analyzer, uint32_t node);
// The shortest path to `holder`, and then its edge to `node`.
HeapPath analyzer_path_through(Analyzer *analyzer, uint32_t holder, uint32_t slot, uint32_t node);
HeapStepKind analyzer_step_kind(const Analyzer *analyzer, uint32_t node);  // Of its last step.
// Adds a remark in brackets to the path's last root or slot, or else to its first step.
PRINTF_LIKE(3, 4) void analyzer_remark(Analyzer *analyzer, HeapPath *path, const char *format, ...);
// Tells whether some path to a reachable node avoids its nearest holder.
bool analyzer_is_shared(const Analyzer *analyzer, uint32_t node);
// The last step of the node's path, if that starts at `holder`, or else "".
const char *analyzer_step_from(Analyzer *analyzer, uint32_t holder, uint32_t node);

// census.c

// Does its work once. Returns false if memory has run out.
MUST_CHECK bool analyzer_take_census(Analyzer *analyzer);
// What one edge adds to a path's shape.
uint64_t analyzer_step_shape(const Analyzer *analyzer, uint32_t holder, uint32_t slot);

// holders.c

// `is_member` has an item for each node. The nearest holders are in order of their counts, or of
// `weights` if that is not NULL, which has an item for each group.
void analyzer_find_holders(Analyzer *analyzer, const bool *is_member, const uint64_t *weights,
                           size_t limit, HeapHolders *result);
void analyzer_find_class_holders(Analyzer *analyzer, const bool *is_wanted, HeapHolders *result);

// duplicates.c

void analyzer_find_duplicates(Analyzer *analyzer);

// origins.c

void analyzer_read_sites(Analyzer *analyzer);
void analyzer_free_sites(Analyzer *analyzer);
// The second tells where the nodes were made that have been passed to the first since its last
// call. The main origin of `main_class`, which may be GRAPH_NONE, comes first.
void analyzer_note_origin(Analyzer *analyzer, uint32_t node);
HeapOrigins analyzer_take_origins(Analyzer *analyzer, uint32_t main_class);
// With `is_for_growth`, of what those classes have gained since the baseline.
HeapOrigins analyzer_origins_of_classes(Analyzer *analyzer, const bool *is_wanted,
                                        bool is_for_growth);

// suspects.c

void analyzer_find_suspects(Analyzer *analyzer);

// queries.c

void analyzer_list_instances(Analyzer *analyzer, const bool *is_wanted);
void analyzer_list_dominators(Analyzer *analyzer);

// diff.c

// Tells whether both heaps know their modules' paths. If not, the loose keys and shapes pair them.
static inline bool analyzer_is_exact(const Analyzer *analyzer) {
  return analyzer->result->has_module_paths && analyzer->query->baseline->has_module_paths;
}

void analyzer_compare(Analyzer *analyzer, const HeapAnalysis *baseline);

// growth.c

void analyzer_keep_groups(Analyzer *analyzer);  // For a baseline.
// `class_changes` has the change in shallow size of each class of the dump.
void analyzer_find_growers(Analyzer *analyzer, const HeapAnalysis *baseline,
                           const int64_t *class_changes);

// locals.c

void analyzer_keep_locals(Analyzer *analyzer);  // For a baseline.
// Takes each holder's example from the local that grew. `rows` has, for each group, the group whose
// growth it counts for, or 0.
void analyzer_blame_locals(Analyzer *analyzer, const uint32_t *rows, HeapHolders *grower);

#endif
