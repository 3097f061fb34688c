#include "hprof/analysis/analysis.h"

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

// "shop/model.Fn@7" goes by that, and by "model.Fn@7", "Fn@7" and "Fn".
static bool is_called(const HprofClass *class, const char *name) {
  const char *dot = strrchr(class->loose_key, '.'), *own = dot ? dot + 1 : class->loose_key;
  const char *const names[] = {class->name, hprof_short_name(class), class->key, class->loose_key,
                               own};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (strcmp(names[i], name) == 0) return true;
  }
  return hprof_name_is(class->raw_name, name) ||
         (class->kind == HPROF_KIND_FN && strcmp(name, "Fn") == 0);
}

static bool match_classes(const HprofDump *dump, const char *name, bool *is_wanted) {
  bool has_match = false;
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    is_wanted[i] = !class->is_module && is_called(class, name);
    has_match |= is_wanted[i];
  }
  return has_match;
}

static bool select_classes(const HprofDump *dump, const char *name, bool *is_wanted, Error *error) {
  if (!name || match_classes(dump, name, is_wanted)) return true;
  const char *nearest = NULL;
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    if (class->is_module || !strcasestr(class->name, name)) continue;
    if (!nearest || strlen(class->name) < strlen(nearest)) nearest = class->name;
  }
  if (!nearest) return error_set(error, "the dump has no class named '%s'", name);
  return error_set(error, "the dump has no class named '%s'; did you mean '%s'?", name, nearest);
}

static void tally_heap(Analyzer *analyzer, ObjectTally *tallies) {
  const Retention *retention = &analyzer->retention;
  const HprofDump *dump = analyzer->dump;
  for (RetentionWalk walk = retention_walk(GRAPH_ROOT); retention_walk_next(retention, &walk);) {
    analyzer_tally(analyzer, tallies, &walk, retention->retained[walk.node]);
  }
  for (uint32_t node = 1; node < dump->graph.node_count; node++) {
    if (retention_is_reachable(retention, node) || !retention_is_counted(retention, node)) continue;
    tallies[dump->class_of[node]].count++;
    tallies[dump->class_of[node]].shallow_bytes += retention->shallow[node];
    analyzer->result->unreachable_count++;
    analyzer->result->unreachable_bytes += retention->shallow[node];
  }
}

static int compare_classes(const void *left, const void *right) {
  const HeapClass *a = left, *b = right;
  if (a->retained_bytes != b->retained_bytes) return a->retained_bytes > b->retained_bytes ? -1 : 1;
  return strcmp(a->name, b->name);
}

// `is_wanted` marks the classes whose instances were asked for.
static void list_classes(Analyzer *analyzer, const bool *is_wanted) {
  HeapAnalysis *result = analyzer->result;
  size_t count = analyzer->dump->classes.count;
  ObjectTally *tallies = analyzer_scratch(analyzer, count, sizeof *tallies);
  if (tallies && ANALYZER_RESERVE(analyzer, &result->classes, count) &&
      ANALYZER_RESERVE(analyzer, &result->instances.classes, count)) {
    tally_heap(analyzer, tallies);
    for (uint32_t i = 0; i < count; i++) {
      if (tallies[i].count == 0) continue;
      HeapClass class = analyzer_class(analyzer, i, &tallies[i]);
      result->classes.items[result->classes.count++] = class;
      if (is_wanted[i]) result->instances.classes.items[result->instances.classes.count++] = class;
      result->object_count += class.count;
      result->bytes += class.shallow_bytes;
    }
    qsort(result->classes.items, result->classes.count, sizeof(HeapClass), compare_classes);
  }
  free(tallies);
}

static void answer(Analyzer *analyzer, const bool *wants_instances, const bool *wants_paths) {
  const HeapQuery *query = analyzer->query;
  HeapAnalysis *result = analyzer->result;
  if (!retention_build(&analyzer->retention, analyzer->dump, analyzer->progress) ||
      !path_tree_build(&analyzer->paths, analyzer->dump, analyzer->progress)) {
    analyzer->failed = true;
    return;
  }
  analyzer_read_sites(analyzer);
  list_classes(analyzer, wants_instances);
  if (analyzer->dump->is_cut)
    result->cut = analyzer_copy_text(analyzer, analyzer->dump->cut.message);
  if (query->is_baseline) {
    analyzer_keep_groups(analyzer);
    return;
  }
  analyzer_find_suspects(analyzer);
  analyzer_find_duplicates(analyzer);
  if (query->instances_of) {
    result->instances.class_name = analyzer_copy_text(analyzer, query->instances_of);
    analyzer_list_instances(analyzer, wants_instances);
  }
  if (query->paths_to) {
    result->paths.class_name = analyzer_copy_text(analyzer, query->paths_to);
    analyzer_find_class_holders(analyzer, wants_paths, &result->paths);
  }
  if (query->wants_dominators) analyzer_list_dominators(analyzer);
  if (query->baseline) analyzer_compare(analyzer, query->baseline);
}

ExitStatus heap_analyze(HeapAnalysis *analysis, const HprofDump *dump, const HeapQuery *query,
                        Progress *progress, Error *error) {
  *analysis = (HeapAnalysis){.is_wren = dump->is_wren,
                             .has_module_paths = dump->has_module_paths,
                             .are_sizes_guessed = dump->layout.is_guess,
                             .time_ms = dump->time_ms,
                             .root_count = dump->roots.count - dump->stand_in_count,
                             .dangling_count = dump->dangling_count};
  Analyzer analyzer = {.result = analysis, .dump = dump, .query = query, .progress = progress};
  bool *wants_instances = analyzer_scratch(&analyzer, dump->classes.count, sizeof(bool));
  bool *wants_paths = analyzer_scratch(&analyzer, dump->classes.count, sizeof(bool));
  ExitStatus status = STATUS_OK;
  if (wants_instances && wants_paths) {
    if (select_classes(dump, query->instances_of, wants_instances, error) &&
        select_classes(dump, query->paths_to, wants_paths, error)) {
      answer(&analyzer, wants_instances, wants_paths);
    } else {
      status = STATUS_USAGE;
    }
  }
  if (analyzer.failed) {
    status = STATUS_RUNTIME_ERROR;
    error_out_of_memory(error);
  }
  free(wants_instances);
  free(wants_paths);
  retention_free(&analyzer.retention);
  path_tree_free(&analyzer.paths);
  free(analyzer.census.groups.items);
  free(analyzer.census.group_of);
  analyzer_free_sites(&analyzer);
  buffer_free(&analyzer.text);
  if (status != STATUS_OK) heap_analysis_free(analysis);
  return status;
}

void heap_analysis_free(HeapAnalysis *analysis) {
  for (size_t i = 0; i < analysis->blocks.count; i++) free(analysis->blocks.items[i]);
  free(analysis->blocks.items);
  word_map_free(&analysis->site_bytes);
  word_map_free(&analysis->local_bytes);
  free(analysis->dominators.branches.items);
  *analysis = (HeapAnalysis){0};
}
