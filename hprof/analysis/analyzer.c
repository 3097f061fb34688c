#include "hprof/analysis/analyzer.h"

#include <stdlib.h>

#include "hprof/analysis/describe.h"

void *analyzer_scratch(Analyzer *analyzer, size_t count, size_t size) {
  void *block = calloc(MAX(count, 1), size);
  if (!block) analyzer->failed = true;
  return block;
}

void *analyzer_allocate(Analyzer *analyzer, size_t count, size_t size) {
  void *block = analyzer_scratch(analyzer, count, size);
  if (block && ARRAY_PUSH(&analyzer->result->blocks, block)) return block;
  free(block);
  analyzer->failed = true;
  return NULL;
}

const char *analyzer_copy_text(Analyzer *analyzer, const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = analyzer_allocate(analyzer, size, 1);
  return copy ? memcpy(copy, text, size) : "";
}

const char *analyzer_take_text(Analyzer *analyzer) {
  if (analyzer->text.failed) analyzer->failed = true;
  const char *copy = analyzer_copy_text(analyzer, buffer_text(&analyzer->text));
  buffer_truncate(&analyzer->text, 0);
  return copy;
}

HeapObject analyzer_object(Analyzer *analyzer, uint32_t node) {
  const Retention *retention = &analyzer->retention;
  HeapObject object = {0, "several roots", retention->shallow[node], retention->retained[node]};
  if (node == GRAPH_ROOT) return object;
  object.id = hprof_id(analyzer->dump, node);
  hprof_describe_object(&analyzer->text, analyzer->dump, node);
  object.description = analyzer_take_text(analyzer);
  return object;
}

static int compare_ranked(const void *left, const void *right) {
  const Ranked *a = left, *b = right;
  if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
  return (a->item > b->item) - (a->item < b->item);
}

void ranking_finish(Ranking *ranking) {
  if (ranking->best.count == 0) return;
  qsort(ranking->best.items, ranking->best.count, sizeof(Ranked), compare_ranked);
  ranking->is_full = ranking->best.count >= ranking->limit;
  ranking->best.count = MIN(ranking->best.count, ranking->limit);
}

void ranking_offer(Analyzer *analyzer, Ranking *ranking, uint64_t weight, uint32_t item) {
  Ranked offer = {weight, item};
  if (ranking->limit == 0) return;
  if (ranking->is_full && compare_ranked(&offer, &ranking->best.items[ranking->limit - 1]) > 0) {
    return;
  }
  if (!ARRAY_PUSH(&ranking->best, offer)) analyzer->failed = true;
  if (ranking->best.count / 2 > ranking->limit) ranking_finish(ranking);
}

void analyzer_tally(const Analyzer *analyzer, ObjectTally *tallies, const RetentionWalk *walk,
                    uint64_t retained) {
  if (hprof_is_class(analyzer->dump, walk->node)) return;
  ObjectTally *tally = &tallies[analyzer->dump->class_of[walk->node]];
  if (walk->is_leaving) {
    tally->open--;
    return;
  }
  tally->count++;
  tally->shallow_bytes += analyzer->retention.shallow[walk->node];
  if (tally->open++ == 0) tally->retained_bytes += retained;
}

uint64_t analyzer_blame(const HprofClass *class, uint64_t retained_bytes) {
  return class->kind == HPROF_KIND_PLAIN ? retained_bytes : retained_bytes / 4;
}

HeapClass analyzer_class(Analyzer *analyzer, uint32_t class_index, const ObjectTally *tally) {
  const HprofClass *class = &analyzer->dump->classes.items[class_index];
  return (HeapClass){analyzer_copy_text(analyzer, class->name),
                     analyzer_copy_text(analyzer, class->key),
                     analyzer_copy_text(analyzer, class->loose_key),
                     tally->count,
                     tally->shallow_bytes,
                     tally->retained_bytes};
}
