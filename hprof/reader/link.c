// Turns the ids in a dump's objects into the edges of its graph.

#include <inttypes.h>
#include <stdlib.h>

#include "hprof/reader/reader.h"

typedef struct {
  HprofReader *reader;
  HprofDump *dump;
  // A chained hash table from id to node, in which 0 ends a chain.
  uint32_t *heads, *next;
  size_t mask;
  ARRAY(uint32_t) targets;
  ARRAY(uint32_t) slots;
  bool failed;  // Memory ran out for the edges.
} Linker;

// Ids are addresses, and most references are to something near. So only the page is hashed, and
// the objects of a page take neighbouring buckets; a full hash would miss the cache each time.
static size_t bucket_of(const Linker *linker, uint64_t id) {
  return (hash_word(id >> 12) + (id >> 3 & 511) + (id & 7) * 512) & linker->mask;
}

// Returns 0 if there is no such object.
static uint32_t find_node(const Linker *linker, uint64_t id) {
  uint32_t node = linker->heads[bucket_of(linker, id)];
  while (node != 0 && linker->reader->ids.items[node] != id) node = linker->next[node];
  return node;
}

static bool index_ids(Linker *linker) {
  const HprofDump *dump = linker->dump;
  for (uint32_t node = 1; node < dump->graph.node_count; node++) {
    graph_progress(linker->reader->progress, "indexing", node, dump->graph.node_count);
    uint64_t id = linker->reader->ids.items[node];
    if (find_node(linker, id) != 0) {
      return hprof_reject(linker->reader, dump->offsets.items[node],
                          "a second object has the id 0x%" PRIx64, id);
    }
    uint32_t *head = &linker->heads[bucket_of(linker, id)];
    linker->next[node] = *head;
    *head = node;
  }
  return true;
}

static void add_edge(Linker *linker, uint32_t target, uint32_t slot) {
  if (!ARRAY_PUSH(&linker->targets, target) || !ARRAY_PUSH(&linker->slots, slot)) {
    linker->failed = true;
  }
}

// HotSpot's own dumps name objects that they leave out, so that is counted and not refused.
static void link_id_at(Linker *linker, size_t offset, uint32_t slot) {
  uint64_t id = hprof_id_at(linker->dump, offset);
  if (id == 0) return;
  uint32_t target = find_node(linker, id);
  if (target != 0) {
    add_edge(linker, target, slot);
  } else {
    linker->dump->dangling_count++;
  }
}

static void link_roots(Linker *linker) {
  HprofDump *dump = linker->dump;
  for (uint32_t i = 0; i < dump->roots.count; i++) {
    size_t offset = dump->roots.items[i].offset;
    link_id_at(linker, offset, i);
    const uint64_t *class = word_map_find(&linker->reader->classes, hprof_id_at(dump, offset));
    if (class) dump->classes.items[*class].is_root = true;
  }
}

static void link_class(Linker *linker, const HprofClass *class) {
  const HprofDump *dump = linker->dump;
  for (uint32_t slot = class->first_static; slot < class->first_static + class->static_count;
       slot++) {
    const HprofField *field = &dump->fields.items[slot];
    if (field->type == HPROF_REFERENCE) link_id_at(linker, field->offset + dump->id_size + 1, slot);
  }
  size_t body = hprof_body(dump, class->node);
  for (uint32_t i = 0; i <= HPROF_SLOT_DOMAIN - HPROF_SLOT_SUPER; i++) {
    link_id_at(linker, body + (size_t)i * dump->id_size, HPROF_SLOT_SUPER + i);
  }
}

static bool link_instance(Linker *linker, uint32_t node) {
  const HprofDump *dump = linker->dump;
  const HprofClass *class = hprof_class(dump, node);
  uint32_t value_bytes = hprof_u4_at(dump, hprof_body(dump, node) + dump->id_size);
  if (value_bytes != class->value_bytes) {
    return hprof_reject(linker->reader, dump->offsets.items[node],
                        "an instance has %u bytes of fields, but its class declares %" PRIu64,
                        value_bytes, class->value_bytes);
  }
  for (HprofFieldWalk walk = hprof_fields(dump, node); hprof_next_field(dump, &walk);) {
    const HprofField *field = &dump->fields.items[walk.slot];
    if (field->type != HPROF_REFERENCE || field->is_weak) continue;
    link_id_at(linker, walk.offset, walk.slot);
  }
  // An edge to a root would change no dominator and no shortest path.
  if (!class->is_root) add_edge(linker, class->node, HPROF_SLOT_CLASS);
  return true;
}

static void link_array(Linker *linker, uint32_t node) {
  const HprofDump *dump = linker->dump;
  size_t values = hprof_values(dump, node);
  uint32_t length = hprof_array_length(dump, node);
  for (uint32_t i = 0; i < length; i++) link_id_at(linker, values + (size_t)i * dump->id_size, i);
}

uint32_t hprof_find_class(const HprofReader *reader, uint32_t node) {
  const HprofDump *dump = reader->dump;
  HprofSubTag tag = hprof_tag(dump, node);
  if (hprof_is_primitive_array(tag)) {
    HprofType type = hprof_element_type(dump, node);
    if (type == HPROF_REFERENCE) return GRAPH_NONE;
    return (uint32_t)dump->classes.count - 1 - (HPROF_LONG - type);
  }
  size_t id_offset = hprof_body(dump, node) + (tag == HPROF_INSTANCE ? 0 : 4);
  uint64_t id = tag == HPROF_CLASS ? hprof_id(dump, node) : hprof_id_at(dump, id_offset);
  const uint64_t *index = word_map_find(&reader->classes, id);
  return index ? (uint32_t)*index : GRAPH_NONE;
}

static bool link_node(Linker *linker, uint32_t node) {
  HprofDump *dump = linker->dump;
  size_t offset = dump->offsets.items[node];
  HprofSubTag tag = hprof_tag(dump, node);
  dump->class_of[node] = hprof_find_class(linker->reader, node);
  if (dump->class_of[node] == GRAPH_NONE) {
    return hprof_reject(linker->reader, offset, "an object's class is not in the dump");
  }
  if (tag == HPROF_CLASS) {
    link_class(linker, hprof_class(dump, node));
    return true;
  }
  if ((tag != HPROF_INSTANCE) != (hprof_kind(dump, node) == HPROF_KIND_ARRAY)) {
    return hprof_reject(linker->reader, offset, "of an object and its class, only one is an array");
  }
  if (tag == HPROF_REFERENCE_ARRAY) link_array(linker, node);
  return tag != HPROF_INSTANCE || link_instance(linker, node);
}

static bool link_all(Linker *linker) {
  HprofReader *reader = linker->reader;
  Graph *graph = &linker->dump->graph;
  for (uint32_t node = 0; node < graph->node_count; node++) {
    graph_progress(reader->progress, "linking", node, graph->node_count);
    if (node == GRAPH_ROOT) {
      link_roots(linker);
    } else if (!link_node(linker, node)) {
      return false;
    }
    if (linker->failed) return hprof_out_of_memory(reader);
    if (linker->targets.count >= GRAPH_NONE) {
      return hprof_reject(reader, linker->dump->offsets.items[node],
                          "the dump has too many references");
    }
    graph->first_edge[node + 1] = (uint32_t)linker->targets.count;
  }
  return true;
}

bool hprof_link(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  size_t count = dump->offsets.count;
  size_t buckets = 16;
  while (buckets < count) buckets *= 2;
  // A cut dump is linked twice.
  void *earlier[] = {dump->class_of, dump->graph.first_edge, dump->graph.targets, dump->slots};
  for (size_t i = 0; i < COUNT_OF(earlier); i++) free(earlier[i]);
  dump->dangling_count = 0;

  Linker linker = {.reader = reader, .dump = dump, .mask = buckets - 1};
  linker.heads = calloc(buckets, sizeof *linker.heads);
  linker.next = calloc(count + 1, sizeof *linker.next);
  dump->class_of = calloc(count + 1, sizeof *dump->class_of);
  dump->graph.first_edge = calloc(count + 1, sizeof *dump->graph.first_edge);
  dump->graph.node_count = (uint32_t)count;

  bool has_memory = linker.heads && linker.next && dump->class_of && dump->graph.first_edge;
  bool is_ok = has_memory ? index_ids(&linker) && link_all(&linker) : hprof_out_of_memory(reader);
  dump->graph.targets = linker.targets.items;
  dump->slots = linker.slots.items;
  free(linker.heads);
  free(linker.next);
  return is_ok;
}
