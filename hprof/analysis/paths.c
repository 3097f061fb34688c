// Shortest paths from the roots, told in the script's terms.
//
// One breadth-first search gives every object its holder. A path is read backwards from its end,
// and each hop becomes a step, or none if it only enters one of the mapping's helpers:
//
//   $module --cache--> Cache --_entries--> Map --entries--> Object[] --35--> Session
//        main.cache       ->  _entries                  ->  ["user:17"]  ->  Session

#include <stdlib.h>

#include "base/text.h"
#include "hprof/analysis/analyzer.h"
#include "hprof/analysis/describe.h"

// A longer path keeps this many steps at either end.
enum { HEAD_STEPS = 8, TAIL_STEPS = 6 };

static void reach(PathTree *tree, const HprofDump *dump, uint32_t holder, uint32_t edge) {
  uint32_t node = dump->graph.targets[edge];
  if (tree->holder[node] != GRAPH_NONE) return;
  tree->holder[node] = holder;
  tree->slot[node] = dump->slots[edge];
  tree->order[tree->count++] = node;
}

static void reach_from(PathTree *tree, const HprofDump *dump, uint32_t holder) {
  const uint32_t *first_edge = dump->graph.first_edge;
  for (uint32_t edge = first_edge[holder]; edge < first_edge[holder + 1]; edge++) {
    reach(tree, dump, holder, edge);
  }
}

static void reach_rooted_classes(PathTree *tree, const HprofDump *dump, bool wants_modules) {
  for (uint32_t edge = 0; edge < dump->graph.first_edge[GRAPH_ROOT + 1]; edge++) {
    uint32_t node = dump->graph.targets[edge];
    if (hprof_is_class(dump, node) && hprof_class(dump, node)->is_module == wants_modules) {
      reach(tree, dump, GRAPH_ROOT, edge);
    }
  }
}

bool path_tree_build(PathTree *tree, const HprofDump *dump, Progress *progress) {
  size_t size = dump->graph.node_count * sizeof(uint32_t);
  *tree = (PathTree){.holder = malloc(size), .slot = malloc(size), .order = malloc(size)};
  if (!tree->holder || !tree->slot || !tree->order) return false;
  memset(tree->holder, 0xff, size);

  // To a script, variables and static fields are roots. They go before locals and handles, since a
  // name says more.
  reach_rooted_classes(tree, dump, true);
  reach_rooted_classes(tree, dump, false);
  uint32_t next = 0;
  for (uint32_t classes = tree->count; next < classes;) reach_from(tree, dump, tree->order[next++]);
  reach_from(tree, dump, GRAPH_ROOT);
  for (; next < tree->count; next++) {
    graph_progress(progress, "finding paths", next, dump->graph.node_count);
    reach_from(tree, dump, tree->order[next]);
  }
  return true;
}

void path_tree_free(PathTree *tree) {
  free(tree->holder);
  free(tree->slot);
  free(tree->order);
  *tree = (PathTree){0};
}

// A step before it has a text, which most steps of a long path never need.
typedef struct {
  HeapStepKind kind;
  uint32_t holder, slot;
  uint64_t count;  // 0 for a hop that makes no step.
} Hop;

static bool is_helper_array(const HprofDump *dump, uint32_t node) {
  return dump->is_wren && node != GRAPH_ROOT && hprof_kind(dump, node) == HPROF_KIND_ARRAY;
}

// What an element is depends on whose array it is in. A chunk is one array further from its owner.
static HeapStepKind element_kind(const Analyzer *analyzer, uint32_t array, uint32_t index) {
  const HprofDump *dump = analyzer->dump;
  uint32_t owner = analyzer->paths.holder[array];
  if (is_helper_array(dump, owner)) owner = analyzer->paths.holder[owner];
  HprofKind kind = owner == GRAPH_ROOT ? HPROF_KIND_PLAIN : hprof_kind(dump, owner);
  if (kind == HPROF_KIND_MAP) return index % 2 ? HEAP_STEP_VALUE : HEAP_STEP_KEY;
  return kind == HPROF_KIND_FIBER ? HEAP_STEP_SLOT : HEAP_STEP_INDEX;
}

static Hop hop_through(const Analyzer *analyzer, uint32_t holder, uint32_t slot, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  Hop hop = {HEAP_STEP_FIELD, holder, slot, 1};
  if (hop.holder == GRAPH_ROOT) {
    hop.kind = HEAP_STEP_ROOT;
    hop.count = !hprof_is_class(dump, node);
  } else if (hprof_is_class(dump, hop.holder)) {
    if (hprof_class(dump, hop.holder)->is_module) hop.kind = HEAP_STEP_VARIABLE;
  } else if (is_helper_array(dump, node) || hprof_kind(dump, hop.holder) == HPROF_KIND_UPVALUE) {
    hop.count = 0;
  } else if (hprof_kind(dump, hop.holder) == HPROF_KIND_ARRAY) {
    hop.kind = element_kind(analyzer, hop.holder, hop.slot);
  } else if (hop.slot < HPROF_SLOT_CLASS && dump->fields.items[hop.slot].is_captured) {
    hop.kind = HEAP_STEP_CAPTURED;
  }
  return hop;
}

static Hop hop_to(const Analyzer *analyzer, uint32_t node) {
  return hop_through(analyzer, analyzer->paths.holder[node], analyzer->paths.slot[node], node);
}

HeapStepKind analyzer_step_kind(const Analyzer *analyzer, uint32_t node) {
  return hop_to(analyzer, node).kind;
}

static void append_field_name(Buffer *out, const HprofDump *dump, uint32_t slot) {
  static const char *const SPECIAL[] = {"(class)", "(superclass)", "(loader)", "(signers)",
                                        "(domain)"};
  if (slot >= HPROF_SLOT_CLASS) {
    buffer_append_text(out, SPECIAL[slot - HPROF_SLOT_CLASS]);
  } else {
    HprofName name = dump->fields.items[slot].name;
    buffer_append(out, name.bytes, (size_t)name.length);
  }
}

// The index in the whole of an array that may be in chunks.
static unsigned long long whole_index(const Analyzer *analyzer, Hop hop) {
  const HprofDump *dump = analyzer->dump;
  uint32_t chunks = analyzer->paths.holder[hop.holder];
  uint32_t first = is_helper_array(dump, chunks) ? hprof_follow(dump, chunks, 0) : GRAPH_NONE;
  if (first == GRAPH_NONE || !is_helper_array(dump, first)) return hop.slot;
  return (uint64_t)analyzer->paths.slot[hop.holder] * hprof_array_length(dump, first) + hop.slot;
}

static void append_key(Buffer *out, const HprofDump *dump, Hop value) {
  uint32_t slot = value.slot - 1;
  size_t offset = hprof_values(dump, value.holder) + (size_t)slot * dump->id_size;
  buffer_append_byte(out, '[');
  hprof_describe_value(out, dump, value.holder, slot, HPROF_REFERENCE, offset);
  buffer_append_byte(out, ']');
}

static HeapStep to_step(Analyzer *analyzer, Hop hop) {
  const HprofDump *dump = analyzer->dump;
  Buffer *out = &analyzer->text;
  switch (hop.kind) {
    case HEAP_STEP_ROOT: hprof_describe_root(out, dump, hop.slot); break;
    case HEAP_STEP_VARIABLE:
      buffer_printf(out, "%s.", hprof_class(dump, hop.holder)->name);
      append_field_name(out, dump, hop.slot);
      break;
    case HEAP_STEP_CLASS: buffer_append_text(out, hprof_class(dump, hop.holder)->name); break;
    case HEAP_STEP_FIELD: append_field_name(out, dump, hop.slot); break;
    case HEAP_STEP_INDEX: buffer_printf(out, "[%llu]", whole_index(analyzer, hop)); break;
    case HEAP_STEP_VALUE: append_key(out, dump, hop); break;
    case HEAP_STEP_KEY: buffer_append_text(out, "(key)"); break;
    case HEAP_STEP_CAPTURED:
      buffer_append_text(out, "captured ");
      append_field_name(out, dump, hop.slot);
      break;
    case HEAP_STEP_SLOT: buffer_printf(out, "slot %llu", whole_index(analyzer, hop)); break;
    case HEAP_STEP_ELIDED: buffer_append_text(out, "..."); break;
  }
  return (HeapStep){hop.kind, analyzer_take_text(analyzer), hop.count};
}

// The two ends of a path that is being read backwards. The first hops seen stay in the first
// TAIL_STEPS places; later ones go round the rest, and push the middle of the path out.
typedef struct {
  Hop hops[TAIL_STEPS + HEAD_STEPS];
  uint64_t seen, elided;
} Ends;

static Hop *ends_at(Ends *ends, uint64_t index) {
  return &ends->hops[index < TAIL_STEPS ? index : TAIL_STEPS + (index - TAIL_STEPS) % HEAD_STEPS];
}

static void ends_add(Ends *ends, Hop hop) {
  if (hop.count == 0) return;
  if (ends->seen > 0 && hop.kind != HEAP_STEP_VALUE) {
    Hop *last = ends_at(ends, ends->seen - 1);
    if (last->kind == hop.kind && last->slot == hop.slot) {
      last->count++;
      return;
    }
  }
  Hop *place = ends_at(ends, ends->seen++);
  ends->elided += place->count;
  *place = hop;
}

// A path starts at the last static field on it: how a JVM holds its classes is of no interest.
static void trace_back(const Analyzer *analyzer, Hop hop, Ends *ends) {
  for (; hop.holder != GRAPH_ROOT && !hprof_is_class(analyzer->dump, hop.holder);
       hop = hop_to(analyzer, hop.holder)) {
    ends_add(ends, hop);
  }
  ends_add(ends, hop);
  if (hop.holder == GRAPH_ROOT || hop.kind == HEAP_STEP_VARIABLE) return;
  ends_add(ends, (Hop){HEAP_STEP_CLASS, hop.holder, 0, 1});
}

void heap_step_append(Buffer *out, const HeapStep *step) {
  if (step->kind == HEAP_STEP_ELIDED) {
    buffer_printf(out, "... %s more ...", text_count(step->count).text);
    return;
  }
  buffer_append_text(out, step->text);
  if (step->count > 1) buffer_printf(out, " (x%s)", text_count(step->count).text);
}

static const char *join_steps(Analyzer *analyzer, const HeapPath *path) {
  for (size_t i = 0; i < path->steps.count; i++) {
    heap_step_append(&analyzer->text, &path->steps.items[i]);
    buffer_append_text(&analyzer->text, " -> ");
  }
  buffer_append_text(&analyzer->text, path->target);
  return analyzer_take_text(analyzer);
}

static const char *target_name(Analyzer *analyzer, uint32_t node) {
  if (hprof_is_class(analyzer->dump, node)) return analyzer_object(analyzer, node).description;
  return analyzer_copy_text(analyzer, hprof_short_name(hprof_class(analyzer->dump, node)));
}

static const char *describe_last_fiber(Analyzer *analyzer, uint32_t node) {
  while (node != GRAPH_ROOT && hprof_kind(analyzer->dump, node) != HPROF_KIND_FIBER) {
    node = analyzer->paths.holder[node];
  }
  if (node == GRAPH_ROOT) return NULL;
  const char *description = analyzer_object(analyzer, node).description;
  return strcmp(description, hprof_class(analyzer->dump, node)->name) != 0 ? description : NULL;
}

HeapPath analyzer_path_through(Analyzer *analyzer, uint32_t holder, uint32_t slot, uint32_t node) {
  HeapPath path = {0};
  Ends ends = {0};
  if (!ANALYZER_RESERVE(analyzer, &path.steps, COUNT_OF(ends.hops) + 1)) return path;
  trace_back(analyzer, hop_through(analyzer, holder, slot, node), &ends);
  for (uint64_t left = ends.seen; left > 0; left--) {
    if (ends.elided > 0 && path.steps.count == HEAD_STEPS) {
      Hop gap = {.kind = HEAP_STEP_ELIDED, .count = ends.elided};
      path.steps.items[path.steps.count++] = to_step(analyzer, gap);
      left = TAIL_STEPS;
    }
    path.steps.items[path.steps.count++] = to_step(analyzer, *ends_at(&ends, left - 1));
  }
  bool is_fiber = hprof_kind(analyzer->dump, node) == HPROF_KIND_FIBER;
  path.fiber = describe_last_fiber(analyzer, is_fiber ? node : holder);
  path.target = target_name(analyzer, node);
  path.text = join_steps(analyzer, &path);
  return path;
}

void analyzer_remark(Analyzer *analyzer, HeapPath *path, const char *format, ...) {
  if (path->steps.count == 0) return;
  HeapStep *step = &path->steps.items[path->steps.count - 1];
  while (step > path->steps.items && step->kind != HEAP_STEP_SLOT) step--;
  buffer_printf(&analyzer->text, "%s (", step->text);
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&analyzer->text, format, arguments);
  va_end(arguments);
  buffer_append_text(&analyzer->text, ")");
  step->text = analyzer_take_text(analyzer);
  path->text = join_steps(analyzer, path);
}

HeapPath analyzer_path(Analyzer *analyzer, uint32_t node) {
  uint32_t holder = analyzer->paths.holder[node];
  if (holder == GRAPH_NONE) return (HeapPath){0};
  return analyzer_path_through(analyzer, holder, analyzer->paths.slot[node], node);
}

bool analyzer_is_shared(const Analyzer *analyzer, uint32_t node) {
  uint32_t holder = analyzer->paths.holder[node];
  while (retention_is_folded(&analyzer->retention, holder)) holder = analyzer->paths.holder[holder];
  return holder != analyzer->retention.tree.parent[node];
}

const char *analyzer_step_from(Analyzer *analyzer, uint32_t holder, uint32_t node) {
  Hop hop = hop_to(analyzer, node);
  uint32_t start = hop.holder;
  while (retention_is_folded(&analyzer->retention, start)) start = analyzer->paths.holder[start];
  bool is_named = hop.kind == HEAP_STEP_VARIABLE;  // Worth telling, whoever else holds it.
  return hop.count > 0 && (start == holder || is_named) ? to_step(analyzer, hop).text : "";
}
