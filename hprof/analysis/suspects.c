// Leak suspects: the places where a large share of the heap has piled up.
//
// Everything above a leak in the dominator tree retains it too, so size alone would blame the
// module. We go up the tree instead, and the first node to retain a large share *claims* those
// bytes. Its ancestors are then suspects only if they hold as much again.
//
// That would cut a linked list or a tree into slices, so a node within such a structure leaves the
// claim to the top of it.

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"

enum {
  MAX_SUSPECTS = 10,      // So each holds at least a tenth of the heap.
  MIN_BYTES = 16 * 1024,  // Less is no leak, however small the heap.
  MANY_CHILDREN = 32,     // A node with so many is a collection, wherever it is.
  MANY_INSTANCES = 10,
  MAX_PILES = 3,
  LEAST_HOLDERS = 10,  // So many are listed even if the query's `top` is less.
};

typedef struct {
  Analyzer *analyzer;
  const Retention *retention;
  uint64_t threshold;
  uint64_t *claimed;     // For each node, what suspects at or below it have claimed.
  uint32_t *open;        // For each class, how many of its instances the walk is inside.
  ObjectTally *tallies;  // For each class.
} Hunt;

static uint64_t unclaimed(const Hunt *hunt, uint32_t node) {
  return hunt->retention->retained[node] - hunt->claimed[node];
}

static bool is_instance(const Hunt *hunt, uint32_t node) {
  return node != GRAPH_ROOT && !hprof_is_class(hunt->analyzer->dump, node);
}

static bool has_ancestor_of_its_class(const Hunt *hunt, uint32_t node) {
  return is_instance(hunt, node) && hunt->open[hunt->analyzer->dump->class_of[node]] > 0;
}

// A structure is recursive if a class comes round again, as that of the node or its main child.
static bool is_inside_structure(const Hunt *hunt, uint32_t node) {
  const Retention *retention = hunt->retention;
  if (!is_instance(hunt, node) || retention->shallow[node] >= hunt->threshold) return false;
  uint32_t child_count = 0, heaviest = retention->first_child[node];
  for (uint32_t child = heaviest; child != 0; child = retention->next_sibling[child]) {
    if (unclaimed(hunt, child) > unclaimed(hunt, heaviest)) heaviest = child;
    child_count++;
  }
  if (child_count >= MANY_CHILDREN && unclaimed(hunt, heaviest) < hunt->threshold) return false;
  return has_ancestor_of_its_class(hunt, node) || has_ancestor_of_its_class(hunt, heaviest);
}

// Steps through what a point retains, leaving out the suspects inside it.
static bool next_in_pile(const Hunt *hunt, RetentionWalk *walk) {
  while (retention_walk_next(hunt->retention, walk)) {
    if (hunt->claimed[walk->node] == 0 || unclaimed(hunt, walk->node) > 0) return true;
    walk->is_leaving = true;
  }
  return false;
}

static void tally_pile(Hunt *hunt, uint32_t point) {
  const HprofDump *dump = hunt->analyzer->dump;
  memset(hunt->tallies, 0, dump->classes.count * sizeof *hunt->tallies);
  for (RetentionWalk walk = retention_walk(point); next_in_pile(hunt, &walk);) {
    analyzer_tally(hunt->analyzer, hunt->tallies, &walk, unclaimed(hunt, walk.node));
  }
}

// The head of a chain is one of its links, but a list of lists is not one of its items.
static void tally_head(Hunt *hunt, uint32_t point) {
  const HprofDump *dump = hunt->analyzer->dump;
  if (!is_instance(hunt, point)) return;
  HprofKind kind = hprof_kind(dump, point);
  if (kind == HPROF_KIND_LIST || kind == HPROF_KIND_MAP || kind == HPROF_KIND_ARRAY) return;
  ObjectTally *tally = &hunt->tallies[dump->class_of[point]];
  if (tally->retained_bytes < unclaimed(hunt, point) / 4) return;
  tally->count++;
  tally->shallow_bytes += hunt->retention->shallow[point];
  tally->retained_bytes = unclaimed(hunt, point);
}

// The first of a class is the likeliest to be there for some other reason, so take the middle one.
static uint32_t find_example(const Hunt *hunt, uint32_t point, uint32_t class_index) {
  uint64_t to_pass = (hunt->tallies[class_index].count - 1) / 2;
  for (RetentionWalk walk = retention_walk(point); next_in_pile(hunt, &walk);) {
    if (walk.is_leaving || !is_instance(hunt, walk.node)) continue;
    if (hunt->analyzer->dump->class_of[walk.node] != class_index) continue;
    if (to_pass-- == 0) return walk.node;
  }
  return point;
}

// Ranks classes by what they retain, but a few containers count for less than their many contents.
static void rank_piles(Hunt *hunt, uint64_t bytes, Ranking *ranking) {
  for (uint32_t i = 0; i < hunt->analyzer->dump->classes.count; i++) {
    const ObjectTally *tally = &hunt->tallies[i];
    if (tally->count < 2 || tally->retained_bytes < bytes / 10) continue;
    uint64_t blame = analyzer_blame(&hunt->analyzer->dump->classes.items[i], tally->retained_bytes);
    ranking_offer(hunt->analyzer, ranking, tally->count < MANY_INSTANCES ? blame / 8 : blame, i);
  }
  ranking_finish(ranking);
}

static bool is_of_class(const Hunt *hunt, uint32_t node, uint32_t class_index) {
  return is_instance(hunt, node) && hunt->analyzer->dump->class_of[node] == class_index;
}

// Marks the main pile, and those of the other piles that are shared and lie outside it. Returns
// false if nothing in the pile is shared, which spares a search of the whole heap.
static bool mark_pile(const Hunt *hunt, uint32_t point, const Ranking *piles, bool *is_member) {
  uint64_t open = 0;
  bool has_shared = false;
  for (RetentionWalk walk = retention_walk(point); next_in_pile(hunt, &walk);) {
    bool is_main = is_of_class(hunt, walk.node, piles->best.items[0].item);
    if (is_main) open += walk.is_leaving ? -1 : 1;
    if (walk.is_leaving) continue;
    bool is_shared = analyzer_is_shared(hunt->analyzer, walk.node);
    has_shared |= is_shared;
    is_member[walk.node] = is_main;
    for (size_t i = 1; i < piles->best.count && is_shared && open == 0; i++) {
      is_member[walk.node] |= is_of_class(hunt, walk.node, piles->best.items[i].item);
    }
  }
  return has_shared;
}

// Two variables of one module make no difference to the dominator tree.
static bool may_have_second_name(const Hunt *hunt, uint32_t point) {
  const Graph *graph = &hunt->analyzer->dump->graph;
  uint32_t holder = hunt->analyzer->paths.holder[point], names = 0;
  for (uint32_t edge = graph->first_edge[holder]; edge < graph->first_edge[holder + 1]; edge++) {
    names += graph->targets[edge] == point;
  }
  return names > 1 || analyzer_is_shared(hunt->analyzer, point);
}

// A variable for the current item is no holder of the pile.
static size_t count_major(const HeapHolder *holders, size_t count, uint64_t pile_count) {
  while (count > 0 && holders[count - 1].count < pile_count / 100) count--;
  return count;
}

static void find_holders(const Hunt *hunt, uint32_t point, const Ranking *piles,
                         HeapSuspect *suspect) {
  Analyzer *analyzer = hunt->analyzer;
  size_t limit = MAX(analyzer->query->top, LEAST_HOLDERS);
  bool *is_member = analyzer_scratch(analyzer, analyzer->dump->graph.node_count, sizeof *is_member);
  if (!is_member) return;
  if (is_instance(hunt, point) && may_have_second_name(hunt, point)) {
    is_member[point] = true;
    analyzer_find_holders(analyzer, is_member, NULL, limit, &suspect->point_holders);
    is_member[point] = false;
  }
  if (piles->best.count > 0 && mark_pile(hunt, point, piles, is_member)) {
    analyzer_find_holders(analyzer, is_member, NULL, limit, &suspect->pile_holders);
    HeapHolders *pile = &suspect->pile_holders;
    size_t sharer_count = count_major(pile->sharers.items, pile->sharers.count, pile->count);
    if (sharer_count < pile->sharers.count) pile->unlisted_sharer_count = 0;
    pile->sharers.count = sharer_count;
    pile->holders.count = MAX(count_major(pile->holders.items, pile->holders.count, pile->count),
                              MIN(pile->holders.count, 1));
  }
  free(is_member);
}

static HeapOrigins find_origins(Hunt *hunt, uint32_t point, const Ranking *piles) {
  if (!hunt->analyzer->result->has_origins) return (HeapOrigins){0};
  analyzer_note_origin(hunt->analyzer, point);
  for (RetentionWalk walk = retention_walk(point); next_in_pile(hunt, &walk);) {
    if (!walk.is_leaving) analyzer_note_origin(hunt->analyzer, walk.node);
  }
  return analyzer_take_origins(hunt->analyzer,
                               piles->best.count > 0 ? piles->best.items[0].item : GRAPH_NONE);
}

static void add_suspect(Hunt *hunt, uint32_t point, uint64_t bytes, const Ranking *piles) {
  Analyzer *analyzer = hunt->analyzer;
  HeapSuspect suspect = {.point = analyzer_object(analyzer, point),
                         .bytes = bytes,
                         .path = analyzer_path(analyzer, point),
                         .origins = find_origins(hunt, point, piles)};
  if (piles->best.count > 0 && ANALYZER_RESERVE(analyzer, &suspect.piles, piles->best.count)) {
    for (size_t i = 0; i < piles->best.count; i++) {
      uint32_t class = piles->best.items[i].item;
      suspect.piles.items[suspect.piles.count++] =
          analyzer_class(analyzer, class, &hunt->tallies[class]);
    }
    suspect.example = analyzer_path(analyzer, find_example(hunt, point, piles->best.items[0].item));
  }
  find_holders(hunt, point, piles, &suspect);
  HeapSuspect *suspects = analyzer->result->suspects.items;
  size_t place = analyzer->result->suspects.count++;
  for (; place > 0 && suspects[place - 1].bytes < suspect.bytes; place--) {
    suspects[place] = suspects[place - 1];
  }
  suspects[place] = suspect;
}

// The odds and ends of a module, or of all the roots, add up in any program. There, only many
// objects of one class count.
static uint64_t suspect_bytes(const Hunt *hunt, uint32_t point, const Ranking *piles) {
  if (is_instance(hunt, point)) return unclaimed(hunt, point);
  uint64_t bytes = 0;
  for (size_t i = 0; i < piles->best.count; i++) {
    const ObjectTally *tally = &hunt->tallies[piles->best.items[i].item];
    if (tally->count >= MANY_INSTANCES) bytes = MAX(bytes, tally->retained_bytes);
  }
  return bytes;
}

static void claim(Hunt *hunt, uint32_t point) {
  Ranking piles = {.limit = MAX_PILES};
  tally_pile(hunt, point);
  tally_head(hunt, point);
  rank_piles(hunt, unclaimed(hunt, point), &piles);
  uint64_t bytes = suspect_bytes(hunt, point, &piles);
  if (bytes >= hunt->threshold) add_suspect(hunt, point, bytes, &piles);
  hunt->claimed[point] = hunt->retention->retained[point];
  free(piles.best.items);
}

static void consider(Hunt *hunt, uint32_t node) {
  if (hunt->analyzer->result->suspects.count == MAX_SUSPECTS) return;
  if (unclaimed(hunt, node) >= hunt->threshold && !is_inside_structure(hunt, node)) {
    claim(hunt, node);
  }
}

static void climb(Hunt *hunt) {
  const Retention *retention = hunt->retention;
  for (RetentionWalk walk = retention_walk(GRAPH_ROOT); retention_walk_next(retention, &walk);) {
    uint32_t node = walk.node;
    if (retention->retained[node] < hunt->threshold) {
      walk.is_leaving = true;
      continue;
    }
    if (is_instance(hunt, node)) {
      hunt->open[hunt->analyzer->dump->class_of[node]] += walk.is_leaving ? -1 : 1;
    }
    if (!walk.is_leaving) continue;
    consider(hunt, node);
    if (hunt->claimed[node] > 0) hunt->claimed[retention->tree.parent[node]] += hunt->claimed[node];
  }
  consider(hunt, GRAPH_ROOT);
}

void analyzer_find_suspects(Analyzer *analyzer) {
  const HprofDump *dump = analyzer->dump;
  Hunt hunt = {
      .analyzer = analyzer,
      .retention = &analyzer->retention,
      .threshold = MAX(analyzer->retention.retained[GRAPH_ROOT] / MAX_SUSPECTS, MIN_BYTES),
      .claimed = analyzer_scratch(analyzer, dump->graph.node_count, sizeof *hunt.claimed),
      .open = analyzer_scratch(analyzer, dump->classes.count, sizeof *hunt.open),
      .tallies = analyzer_scratch(analyzer, dump->classes.count, sizeof *hunt.tallies),
  };
  if (!analyzer->failed && ANALYZER_RESERVE(analyzer, &analyzer->result->suspects, MAX_SUSPECTS)) {
    climb(&hunt);
  }
  free(hunt.claimed);
  free(hunt.open);
  free(hunt.tallies);
}
