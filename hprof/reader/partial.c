// Makes a heap of the start of a dump.
//
// An object's class, its holder or its root may all come later in the file than it does. Without
// its class it cannot be read, and is left out. Without the others it would seem to be garbage, so
// it gets a root that stands in for them.

#include <stdlib.h>

#include "hprof/reader/reader.h"

// An instance is larger than its class says if a superclass is missing.
static bool is_readable(const HprofReader *reader, uint32_t node, uint32_t class) {
  const HprofDump *dump = reader->dump;
  if (class == GRAPH_NONE) return false;
  return hprof_tag(dump, node) != HPROF_INSTANCE ||
         hprof_u4_at(dump, hprof_body(dump, node) + dump->id_size) ==
             dump->classes.items[class].value_bytes;
}

static void drop_unreadable(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  uint32_t kept = 1, classes = 0;
  for (uint32_t node = 1; node < dump->offsets.count; node++) {
    if (!is_readable(reader, node, hprof_find_class(reader, node))) continue;
    if (hprof_tag(dump, node) == HPROF_CLASS) dump->classes.items[classes++].node = kept;
    dump->offsets.items[kept] = dump->offsets.items[node];
    reader->ids.items[kept++] = reader->ids.items[node];
  }
  dump->offsets.count = reader->ids.count = kept;
}

enum { UNSEEN, REFERRED_TO, REACHED };

static void flood(const Graph *graph, uint32_t start, uint8_t *states, uint32_t *stack) {
  states[start] = REACHED;
  stack[0] = start;
  for (size_t depth = 1; depth > 0;) {
    uint32_t node = stack[--depth];
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
      uint32_t target = graph->targets[edge];
      if (states[target] != REACHED) stack[depth++] = target;
      states[target] = REACHED;
    }
  }
}

// As few as will do: first for the classes and what nothing refers to, and then one for each cycle.
static bool add_stand_ins(HprofDump *dump, uint8_t *states, uint32_t *stack) {
  const Graph *graph = &dump->graph;
  for (uint32_t edge = 0; edge < graph->first_edge[graph->node_count]; edge++) {
    if (!hprof_is_class(dump, graph->targets[edge])) states[graph->targets[edge]] = REFERRED_TO;
  }
  flood(graph, GRAPH_ROOT, states, stack);
  for (int wanted = UNSEEN; wanted < REACHED; wanted++) {
    for (uint32_t node = 1; node < graph->node_count; node++) {
      if (states[node] != wanted) continue;
      HprofRoot root = {HPROF_ROOT_CUT_OFF, dump->offsets.items[node] + 1};
      if (!ARRAY_PUSH(&dump->roots, root)) return false;
      dump->stand_in_count++;
      flood(graph, node, states, stack);
    }
  }
  return true;
}

bool hprof_link_part(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  drop_unreadable(reader);
  if (!hprof_link(reader)) return false;
  uint8_t *states = calloc(dump->graph.node_count, sizeof *states);
  uint32_t *stack = calloc(dump->graph.node_count, sizeof *stack);
  bool has_memory = states && stack && add_stand_ins(dump, states, stack);
  free(states);
  free(stack);
  return has_memory ? hprof_link(reader) : hprof_out_of_memory(reader);
}
