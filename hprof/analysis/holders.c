// Who holds a set of objects: the kinds of shortest path that lead to them, and all who share them.
//
// Any edge into the tree of shortest paths that is not part of it is a second holder of what lies
// below. Most of those are no news, as when a child points back to its parent, or an item to its
// neighbour: they start within the very group that they lead to, and go when that does.
//
//   main.byNumber -> [7] ---------------> Visit -> _page -> String
//   main.audit -> _forgotten -> [6] ......^        a sharer, of the Visit and of the String
//
// All locals begin one kind of path, so its example is taken from the one that holds the most.

#include <stdlib.h>

#include "base/text.h"
#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

typedef struct {
  uint32_t holder, slot, node;
} Edge;

// One kind of path.
typedef struct {
  Edge example;  // The last edge of one.
  uint64_t count, shallow_bytes;
  uint64_t example_count;  // How many of them begin where the example does.
} Way;

// Those paths of a way that begin at one root.
typedef struct {
  Edge first;
  uint64_t count;
} Share;

typedef struct {
  ARRAY(Way) list;
  WordMap places;  // From a key to an index plus one.
  ARRAY(Share) shares;
  WordMap share_places;  // Likewise, from a pair of a way and a root.
} Ways;

// The members that one edge of a sharer leads to, by their numbers.
typedef struct {
  uint32_t way, lead, first, count;
  Edge edge;
} Reach;

typedef struct {
  Analyzer *analyzer;
  const bool *is_member;  // These five have an item for each node.
  uint32_t *members;      // How many of them its subtree of shortest paths has.
  uint32_t *last;         // They are numbered in a row, which ends before this.
  uint32_t *lead;         // The node with members that it leads to, be that itself, or 0.
  uint32_t *root;         // The root that its path begins at, from list_nearest on.
  ARRAY(Reach) reaches;
  WordMap counted;  // Their pairs of a way and a lead.
  WordMap locals;   // The nodes that a frame's root holds.
} Search;

// Returns the way with that key, or NULL.
static Way *find_way(Analyzer *analyzer, Ways *ways, uint64_t key, Edge edge) {
  uint64_t *place = word_map_insert(&ways->places, key | 1);
  if (place && *place == 0 && ARRAY_PUSH(&ways->list, (Way){.example = edge})) {
    *place = ways->list.count;
  }
  if (place && *place != 0) return &ways->list.items[*place - 1];
  analyzer->failed = true;
  return NULL;
}

static uint32_t root_of(const Search *search, Edge edge) {
  return edge.holder == GRAPH_ROOT ? edge.slot : search->root[edge.holder];
}

static void add_to_way(const Search *search, Ways *ways, Way *way, Edge edge, uint64_t count) {
  uint32_t root = root_of(search, edge);
  way->count += count;
  if (!hprof_root_names_thread(search->analyzer->dump, root)) {
    way->example_count = way->count;
    return;
  }
  uint64_t *place =
      word_map_insert(&ways->share_places, word_map_pair((uint32_t)(way - ways->list.items), root));
  if (place && *place == 0 && ARRAY_PUSH(&ways->shares, (Share){.first = edge})) {
    *place = ways->shares.count;
  }
  if (!place || *place == 0) {
    search->analyzer->failed = true;
    return;
  }
  Share *share = &ways->shares.items[*place - 1];
  share->count += count;
  if (share->count <= way->example_count) return;
  way->example = share->first;
  way->example_count = share->count;
}

static HeapHolder describe_way(Analyzer *analyzer, Way way) {
  Edge last = way.example;
  HeapPath path = analyzer_path_through(analyzer, last.holder, last.slot, last.node);
  if (way.example_count < way.count) {
    analyzer_remark(analyzer, &path, "at least %s of %s", text_count(way.example_count).text,
                    text_count(way.count).text);
  }
  return (HeapHolder){.count = way.count,
                      .shallow_bytes = way.shallow_bytes,
                      .example = path,
                      .group = analyzer->census.group_of[last.node]};
}

// Returns the commonest, or the heaviest if there are weights, and frees the ways.
static HeapHolder *list_ways(Analyzer *analyzer, Ways *ways, const uint64_t *weights, size_t limit,
                             size_t *count) {
  Ranking ranking = {.limit = limit};
  for (uint32_t i = 0; ways->list.items && i < ways->list.count; i++) {
    const Way *way = &ways->list.items[i];
    ranking_offer(analyzer, &ranking,
                  weights ? weights[analyzer->census.group_of[way->example.node]] : way->count, i);
  }
  ranking_finish(&ranking);
  HeapHolder *holders = analyzer_allocate(analyzer, ranking.best.count, sizeof *holders);
  for (*count = 0; holders && ways->list.items && *count < ranking.best.count; ++*count) {
    holders[*count] = describe_way(analyzer, ways->list.items[ranking.best.items[*count].item]);
  }
  free(ranking.best.items);
  free(ways->list.items);
  word_map_free(&ways->places);
  free(ways->shares.items);
  word_map_free(&ways->share_places);
  return holders;
}

static void list_nearest(const Search *search, const uint64_t *weights, size_t limit,
                         HeapHolders *result) {
  Analyzer *analyzer = search->analyzer;
  const PathTree *paths = &analyzer->paths;
  Ways ways = {0};
  for (uint32_t i = 0; i < paths->count; i++) {
    uint32_t node = paths->order[i];
    Edge edge = {paths->holder[node], paths->slot[node], node};
    search->root[node] = root_of(search, edge);
    if (!search->is_member[node]) continue;
    Way *way = find_way(analyzer, &ways, (uint64_t)analyzer->census.group_of[node] << 1, edge);
    if (!way) break;
    add_to_way(search, &ways, way, edge, 1);
    way->shallow_bytes += analyzer->retention.shallow[node];
  }
  result->holders.items = list_ways(analyzer, &ways, weights, limit, &result->holders.count);
}

static bool is_plain_object(const Analyzer *analyzer, uint32_t node) {
  return node != GRAPH_ROOT && !hprof_is_class(analyzer->dump, node) &&
         hprof_kind(analyzer->dump, node) != HPROF_KIND_ARRAY;
}

// A second name for a collection is not a second holder of its items, for emptying it frees them.
// So beside the members themselves, only objects that come in numbers are followed.
static void count_members(Search *search) {
  const Analyzer *analyzer = search->analyzer;
  const Census *census = &analyzer->census;
  for (uint32_t i = analyzer->paths.count; i-- > 0;) {
    uint32_t node = analyzer->paths.order[i];
    search->members[node] += search->is_member[node];
    search->members[analyzer->paths.holder[node]] += search->members[node];
    bool is_one_of_many = census->groups.items[census->group_of[node]].tally.count > 1;
    if (search->is_member[node] || (search->members[node] > 0 && is_one_of_many)) {
      search->lead[node] = node;
    }
  }
}

// A node's own number comes first, and each child then moves its `last` on.
static void number_members(const Search *search) {
  const PathTree *paths = &search->analyzer->paths;
  for (uint32_t i = 0; i < paths->count; i++) {
    uint32_t node = paths->order[i], *holders_last = &search->last[paths->holder[node]];
    search->last[node] = *holders_last + search->is_member[node];
    *holders_last += search->members[node];
  }
}

// An object that refers to a member, such as a listener's closure, may be shared in its turn.
static void follow_wrappers(Search *search) {
  const Analyzer *analyzer = search->analyzer;
  const Graph *graph = &analyzer->dump->graph;
  for (uint32_t i = 0; i < analyzer->paths.count; i++) {
    uint32_t holder = analyzer->paths.order[i];
    for (uint32_t edge = graph->first_edge[holder]; edge < graph->first_edge[holder + 1]; edge++) {
      uint32_t target = graph->targets[edge];
      if (search->lead[target] != target) continue;
      for (uint32_t node = holder;
           is_plain_object(analyzer, node) && search->members[node] == 0 && search->lead[node] == 0;
           node = analyzer->paths.holder[node]) {
        search->lead[node] = target;
      }
    }
  }
}

// A running fiber's locals are in the dump twice: as roots, and in the fiber's stack.
static bool repeats_a_local(const Search *search, uint32_t holder, uint32_t node) {
  if (holder == GRAPH_ROOT || !word_map_find(&search->locals, node)) return false;
  uint32_t owner = search->analyzer->paths.holder[holder];
  const HprofDump *dump = search->analyzer->dump;
  return owner != GRAPH_ROOT && hprof_kind(dump, holder) == HPROF_KIND_ARRAY &&
         hprof_may_be_running_fiber(dump, owner);
}

static void note_locals(Search *search) {
  const HprofDump *dump = search->analyzer->dump;
  for (uint32_t edge = 0; edge < dump->graph.first_edge[GRAPH_ROOT + 1]; edge++) {
    if (dump->roots.items[dump->slots[edge]].tag != HPROF_ROOT_FRAME) continue;
    if (!word_map_insert(&search->locals, dump->graph.targets[edge]))
      search->analyzer->failed = true;
  }
}

static bool is_second_holder(const Search *search, uint32_t holder, uint32_t slot, uint32_t node) {
  const Analyzer *analyzer = search->analyzer;
  bool is_first =
      analyzer->paths.holder[node] == holder &&
      (analyzer->paths.slot[node] == slot ||
       (holder != GRAPH_ROOT && hprof_kind(analyzer->dump, holder) == HPROF_KIND_ARRAY));
  return !is_first && !census_is_within(&analyzer->census, holder, node) &&
         !census_is_within(&analyzer->census, holder, search->lead[node]) &&
         !repeats_a_local(search, holder, node);
}

static void add_reach(Search *search, uint32_t way, Edge edge, uint32_t lead) {
  uint32_t count = search->members[lead];
  Reach reach = {way, lead, search->last[lead] - count, count, edge};
  uint64_t *was_counted = word_map_insert(&search->counted, word_map_pair(way, lead));
  if (!was_counted || ((*was_counted)++ == 0 && !ARRAY_PUSH(&search->reaches, reach))) {
    search->analyzer->failed = true;
  }
}

static void note_sharer(Search *search, Ways *ways, uint32_t holder, uint32_t slot, uint32_t node) {
  Analyzer *analyzer = search->analyzer;
  uint64_t key = hash_word(word_map_pair(analyzer->census.group_of[holder], 0) +
                           analyzer_step_shape(analyzer, holder, slot));
  Edge edge = {holder, slot, node};
  Way *way = find_way(analyzer, ways, key, edge);
  if (!way) return;
  uint32_t index = (uint32_t)(way - ways->list.items);
  add_reach(search, index, edge, search->lead[node]);
  if (search->lead[node] == node) return;
  // A wrapper may refer to several.
  const Graph *graph = &analyzer->dump->graph;
  for (uint32_t i = graph->first_edge[node]; i < graph->first_edge[node + 1]; i++) {
    uint32_t target = graph->targets[i];
    if (search->lead[target] == target) add_reach(search, index, edge, target);
  }
}

// Within a way, a reach comes before those that lie inside it.
static int compare_reaches(const void *left, const void *right) {
  const Reach *a = left, *b = right;
  if (a->way != b->way) return a->way < b->way ? -1 : 1;
  if (a->first != b->first) return a->first < b->first ? -1 : 1;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return a->lead < b->lead ? -1 : 1;
}

// In a chain, what is below one shared link is below the one before as well, and counts once.
static void count_sharers(const Search *search, Ways *ways) {
  Reach *reaches = search->reaches.items, outer = {0};
  if (!reaches || !ways->list.items) return;
  qsort(reaches, search->reaches.count, sizeof *reaches, compare_reaches);
  for (const Reach *reach = reaches; reach < reaches + search->reaches.count; reach++) {
    if (reach->way == outer.way && reach->first < outer.first + outer.count) continue;
    outer = *reach;
    add_to_way(search, ways, &ways->list.items[reach->way], reach->edge, reach->count);
  }
}

static void list_sharers(Search *search, size_t limit, HeapHolders *result) {
  Analyzer *analyzer = search->analyzer;
  const HprofDump *dump = analyzer->dump;
  count_members(search);
  number_members(search);
  follow_wrappers(search);
  note_locals(search);
  Ways ways = {0};
  for (uint32_t i = 0; i <= analyzer->paths.count && !analyzer->failed; i++) {
    uint32_t holder = i == 0 ? GRAPH_ROOT : analyzer->paths.order[i - 1];
    for (uint32_t edge = dump->graph.first_edge[holder]; edge < dump->graph.first_edge[holder + 1];
         edge++) {
      uint32_t node = dump->graph.targets[edge], slot = dump->slots[edge];
      if (search->lead[node] == 0 || !is_second_holder(search, holder, slot, node)) continue;
      note_sharer(search, &ways, holder, slot, node);
    }
  }
  count_sharers(search, &ways);
  size_t way_count = ways.list.count;
  result->sharers.items = list_ways(analyzer, &ways, NULL, limit, &result->sharers.count);
  result->unlisted_sharer_count = way_count - result->sharers.count;
}

void analyzer_find_holders(Analyzer *analyzer, const bool *is_member, const uint64_t *weights,
                           size_t limit, HeapHolders *result) {
  uint32_t node_count = analyzer->dump->graph.node_count;
  Search search = {.analyzer = analyzer,
                   .is_member = is_member,
                   .root = analyzer_scratch(analyzer, node_count, sizeof *search.root),
                   .members = analyzer_scratch(analyzer, node_count, sizeof *search.members),
                   .last = analyzer_scratch(analyzer, node_count, sizeof *search.last),
                   .lead = analyzer_scratch(analyzer, node_count, sizeof *search.lead)};
  if (analyzer_take_census(analyzer) && search.root && search.members && search.last &&
      search.lead) {
    for (uint32_t node = 1; node < node_count; node++) {
      result->count += is_member[node];
      result->unreachable_count +=
          is_member[node] && !retention_is_reachable(&analyzer->retention, node);
    }
    list_nearest(&search, weights, limit, result);
    list_sharers(&search, limit, result);
  }
  free(search.root);
  free(search.members);
  free(search.last);
  free(search.lead);
  free(search.reaches.items);
  word_map_free(&search.counted);
  word_map_free(&search.locals);
}

void analyzer_find_class_holders(Analyzer *analyzer, const bool *is_wanted, HeapHolders *result) {
  uint32_t node_count = analyzer->dump->graph.node_count;
  bool *is_member = analyzer_scratch(analyzer, node_count, sizeof *is_member);
  if (!is_member) return;
  for (uint32_t node = 1; node < node_count; node++) {
    is_member[node] = analyzer_is_wanted(analyzer, is_wanted, node);
  }
  analyzer_find_holders(analyzer, is_member, NULL, analyzer->query->top, result);
  result->origins = analyzer_origins_of_classes(analyzer, is_wanted, false);
  free(is_member);
}
