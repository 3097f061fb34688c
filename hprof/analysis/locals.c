// Which local a growth lies below.
//
// All locals begin one kind of path, as do all of a parked fiber's slots, since a program passes
// its objects from one to another between dumps. So here a group is split by *heads*: the objects
// that the locals hold, which are known by their ids.
//
//   the row      +600
//   head 0x10    5,000 -> 5,000   a level
//   head 0x20      100 ->   700   the leak
//   head 0x30    2,000 ->     0   what each frame makes afresh,
//   head 0x40        0 -> 2,000   and so seems to have gained
//
// Objects also move from one head to another, and ids are used again. So a head is sure to account
// only for the growth that the others cannot, unless the gain of one old head fits the growth, or
// that of all the old ones does.

#include <stdlib.h>

#include "base/text.h"
#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

enum { NEGLIGIBLE_SHARE = 10 };  // Sizes that differ by one part in so many count as the same.

// What one head has added to one row.
typedef struct {
  uint64_t bytes;
  uint32_t example;
  bool is_old;  // The baseline has the head too.
} Gain;

typedef struct {
  ARRAY(Gain) list;
  WordMap places;  // From a pair of a row and a head to an index plus one.
  WordMap sizes;   // As the baseline's local_bytes, for the objects seen so far.
} Gains;

// Returns, for each node, the last head on its path or 0. The caller frees that.
static uint32_t *find_heads(Analyzer *analyzer) {
  const PathTree *paths = &analyzer->paths;
  uint32_t *heads = analyzer_scratch(analyzer, analyzer->dump->graph.node_count, sizeof *heads);
  for (uint32_t i = 0; heads && i < paths->count; i++) {
    uint32_t node = paths->order[i], holder = paths->holder[node];
    bool is_head = holder == GRAPH_ROOT ? hprof_root_names_thread(analyzer->dump, paths->slot[node])
                                        : analyzer_step_kind(analyzer, node) == HEAP_STEP_SLOT;
    heads[node] = is_head ? node : heads[holder];
  }
  return heads;
}

static uint64_t key_of(const Analyzer *analyzer, uint32_t node, uint32_t head) {
  const Census *census = &analyzer->census;
  uint64_t shape = census->groups.items[census->group_of[node]].tally.loose_shape;
  return hash_word(hash_word(hprof_id(analyzer->dump, head)) + shape) | 1;
}

// Adds the node to its group's size below that head, and returns the sum.
static uint64_t add_size(Analyzer *analyzer, WordMap *sizes, uint32_t node, uint32_t head) {
  uint64_t *size = word_map_insert(sizes, key_of(analyzer, node, head));
  if (!size) analyzer->failed = true;
  return size ? *size += analyzer->retention.shallow[node] : 0;
}

void analyzer_keep_locals(Analyzer *analyzer) {
  uint32_t *heads = analyzer_take_census(analyzer) ? find_heads(analyzer) : NULL;
  for (uint32_t i = 0; heads && i < analyzer->paths.count; i++) {
    uint32_t node = analyzer->paths.order[i];
    if (heads[node] == 0 || !retention_is_counted(&analyzer->retention, node)) continue;
    add_size(analyzer, &analyzer->result->local_bytes, node, heads[node]);
  }
  free(heads);
}

static const uint64_t *size_before(const Analyzer *analyzer, uint32_t node, uint32_t head) {
  return word_map_find(&analyzer->query->baseline->local_bytes, key_of(analyzer, node, head));
}

// Returns an index plus one, or 0.
static uint32_t find_gain(Analyzer *analyzer, Gains *gains, uint32_t node, uint32_t head) {
  uint64_t key = word_map_pair(analyzer->census.group_of[node], head);
  uint64_t *place = word_map_insert(&gains->places, key);
  if (place && *place == 0) {
    Gain gain = {.example = node, .is_old = size_before(analyzer, head, head) != NULL};
    if (ARRAY_PUSH(&gains->list, gain)) *place = gains->list.count;
  }
  if (!place || *place == 0) analyzer->failed = true;
  return place ? (uint32_t)*place : 0;
}

// What lies below a row's object counts for the same head as that does.
static void measure_gains(Analyzer *analyzer, const uint32_t *rows, Gains *gains) {
  uint32_t *heads = find_heads(analyzer);
  uint32_t *gain_of = analyzer_scratch(analyzer, analyzer->dump->graph.node_count, sizeof *gain_of);
  for (uint32_t i = 0; heads && gain_of && i < analyzer->paths.count; i++) {
    uint32_t node = analyzer->paths.order[i], group = analyzer->census.group_of[node];
    if (heads[node] == 0 || rows[group] == 0) continue;
    gain_of[node] = rows[group] == group ? find_gain(analyzer, gains, node, heads[node])
                                         : gain_of[analyzer->paths.holder[node]];
    if (gain_of[node] == 0 || !retention_is_counted(&analyzer->retention, node)) continue;
    uint64_t size = add_size(analyzer, &gains->sizes, node, heads[node]);
    const uint64_t *before = size_before(analyzer, node, heads[node]);
    uint64_t excess = before ? size - MIN(*before, size) : size;
    gains->list.items[gain_of[node] - 1].bytes += MIN(excess, analyzer->retention.shallow[node]);
  }
  free(heads);
  free(gain_of);
}

// Some of a row's gains.
typedef struct {
  const Gain *greatest;
  uint64_t bytes;
} Sum;

static void add_gain(Sum *sum, const Gain *gain) {
  sum->bytes += gain->bytes;
  if (!sum->greatest || gain->bytes > sum->greatest->bytes) sum->greatest = gain;
}

static bool fits(uint64_t bytes, uint64_t growth) {
  return MAX(bytes, growth) - MIN(bytes, growth) <= growth / NEGLIGIBLE_SHARE;
}

static void choose_example(Analyzer *analyzer, const Gains *gains, HeapHolder *row) {
  uint64_t growth = (uint64_t)row->bytes_change;
  Sum all = {0}, old = {0}, fitting = {0};
  for (size_t i = 0; i < gains->list.count; i++) {
    const Gain *gain = &gains->list.items[i];
    if (analyzer->census.group_of[gain->example] != row->group) continue;
    add_gain(&all, gain);
    if (gain->is_old) add_gain(&old, gain);
    if (gain->is_old && fits(gain->bytes, growth)) add_gain(&fitting, gain);
  }
  Sum sum = fits(fitting.bytes, growth) ? fitting : fits(old.bytes, growth) ? old : all;
  if (!sum.greatest) return;
  row->example = analyzer_path(analyzer, sum.greatest->example);
  uint64_t others = sum.bytes - sum.greatest->bytes;
  uint64_t sure = fits(sum.bytes, growth) ? sum.greatest->bytes : growth - MIN(others, growth);
  if (sure == 0) {
    analyzer_remark(analyzer, &row->example, "or another local: the dumps do not tell which grew");
  } else if (!fits(sure, growth)) {
    analyzer_remark(analyzer, &row->example, "at least +%s", text_size(sure).text);
  }
}

void analyzer_blame_locals(Analyzer *analyzer, const uint32_t *rows, HeapHolders *grower) {
  Gains gains = {0};
  measure_gains(analyzer, rows, &gains);
  for (size_t i = 0; i < grower->holders.count; i++) {
    choose_example(analyzer, &gains, &grower->holders.items[i]);
  }
  free(gains.list.items);
  word_map_free(&gains.places);
  word_map_free(&gains.sizes);
}
