#include "profiler/formats/profile_json.h"

#include <stdlib.h>

#include "base/json.h"
#include "profiler/formats/profile_sums.h"

// Node 0 is the root, and its children are the threads. A link of 0 means none.
typedef struct {
  int64_t total_ns;
  uint32_t label;  // A thread's name, or below that a MethodId.
  uint32_t first_child;
  uint32_t next_sibling;
} Node;

typedef struct {
  MethodId method;  // Any that is in it.
  bool is_users;
  Buffer text;
} Source;

typedef struct {
  const Profile *profile;
  double left_out;  // The weight of the rows that it lacks.
  ProfileSums sums;
  ARRAY(Source) sources;  // One for each file of the sums.
  WordMap node_indexes;   // From parent and label to an index.
  ARRAY(Node) nodes;
} Page;

static void free_page(Page *page) {
  for (size_t i = 0; i < page->sources.count; i++) buffer_free(&page->sources.items[i].text);
  free(page->sources.items);
  free(page->nodes.items);
  word_map_free(&page->node_indexes);
  profile_sums_free(&page->sums);
}

// Files are numbered in the order of their first methods.
static bool read_sources(Page *page, SourceReader *read_source, void *context) {
  for (MethodId id = 0; id < page->sums.methods.count; id++) {
    MethodInfo method = stack_table_method(&page->profile->stacks, id);
    uint32_t file = page->sums.methods.items[id].file;
    if (method.kind != METHOD_KIND_SCRIPT || file < page->sources.count) continue;
    if (!ARRAY_PUSH(&page->sources, (Source){.method = id})) return false;
    Source *source = &page->sources.items[file];
    if (method.has_whole_source) buffer_append_text(&source->text, method.source);
    source->is_users = method.has_whole_source || read_source(context, &method, &source->text);
    if (source->text.failed) return false;
  }
  return true;
}

// Moves `*node` to its child with this label, and adds the time there.
static bool descend(Page *page, uint32_t *node, uint32_t label, int64_t time_ns) {
  uint64_t *index = word_map_insert(&page->node_indexes, word_map_pair(*node, label));
  if (!index) return false;
  if (*index == 0) {
    Node child = {.label = label, .next_sibling = page->nodes.items[*node].first_child};
    if (!ARRAY_PUSH(&page->nodes, child)) return false;
    *index = page->nodes.items[*node].first_child = (uint32_t)page->nodes.count - 1;
  }
  *node = (uint32_t)*index;
  page->nodes.items[*node].total_ns += time_ns;
  return true;
}

static bool build_tree(Page *page) {
  if (!ARRAY_PUSH(&page->nodes, (Node){.total_ns = (int64_t)page->sums.weight})) return false;
  for (size_t i = 0; i < page->profile->rows.count; i++) {
    const ProfileRow *row = &page->profile->rows.items[i];
    Stack stack;
    stack_table_get(&page->profile->stacks, row->key.stack, &stack);
    uint32_t node = 0;
    if (!descend(page, &node, row->key.thread, (int64_t)row->weight)) return false;
    for (uint32_t depth = stack.depth; depth-- > 0;) {
      if (!descend(page, &node, stack.frames[depth].method, (int64_t)row->weight)) return false;
    }
  }
  return true;
}

// A child is never wider than its parent, so the frames above any width form a tree.
static int64_t narrowest_frame_ns(const Page *page) {
  for (int64_t narrowest_ns = 1;; narrowest_ns += narrowest_ns / 2 + 1) {
    size_t count = 0;
    for (size_t i = 0; i < page->nodes.count; i++) {
      count += page->nodes.items[i].total_ns >= narrowest_ns;
    }
    if (count <= PROFILE_JSON_MAX_FRAMES) return narrowest_ns;
  }
}

// A flat list in preorder, since JSON readers refuse to nest as deep as a stack can. This recurses
// no deeper than STACK_MAX_DEPTH.
static void append_frames(const Page *page, uint32_t parent, int depth, int64_t narrowest_ns,
                          Buffer *out) {
  const Node *nodes = page->nodes.items;
  for (uint32_t i = nodes[parent].first_child; i != 0; i = nodes[i].next_sibling) {
    if (nodes[i].total_ns < narrowest_ns) continue;
    json_begin(out, NULL);
    buffer_printf(out, "[%d,%" PRIu32 ",%" PRId64 "]", depth, nodes[i].label, nodes[i].total_ns);
    append_frames(page, i, depth + 1, narrowest_ns, out);
  }
}

static void append_method(const Page *page, MethodId id, Buffer *out) {
  MethodInfo method = stack_table_method(&page->profile->stacks, id);
  const Sum *sum = &page->sums.methods.items[id];
  bool is_users = method.kind == METHOD_KIND_SCRIPT && page->sources.items[sum->file].is_users;
  json_open(out, NULL, '{');
  json_text(out, "name", method.name);
  json_text(out, "kind",
            is_users                             ? "script"
            : id == METHOD_COLLECTOR             ? "collector"
            : method.kind == METHOD_KIND_FOREIGN ? "foreign"
            : method.kind == METHOD_KIND_PSEUDO  ? "other"
                                                 : "built-in");
  if (is_users) json_integer(out, "source", sum->file);
  json_integer(out, "onLine", (int64_t)sum->heaviest_line);
  json_integer(out, "line", sum->frame.line ?: method.start_line);
  json_integer(out, "self", (int64_t)sum->self);
  if (sum->compiled > 0) json_integer(out, "compiled", (int64_t)sum->compiled);
  json_integer(out, "own", (int64_t)sum->own);
  json_integer(out, "total", (int64_t)sum->total);
  json_close(out, '}');
}

static void append_sources(const Page *page, Buffer *out) {
  size_t room = PROFILE_JSON_MAX_SOURCE_BYTES;
  json_open(out, "sources", '[');
  for (size_t i = 0; i < page->sources.count; i++) {
    const Source *source = &page->sources.items[i];
    MethodInfo method = stack_table_method(&page->profile->stacks, source->method);
    json_open(out, NULL, '{');
    json_text(out, "name", profile_sums_file_name(&page->sums, (uint32_t)i));
    json_text(out, "file", method.file);
    if (source->is_users && source->text.length <= room) {
      room -= source->text.length;
      json_bytes(out, "text", buffer_text(&source->text), source->text.length);
    }
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void append_lines(const Page *page, Buffer *out) {
  json_open(out, "lines", '[');
  for (size_t i = 0; i < page->sums.lines.count; i++) {
    const Sum *line = &page->sums.lines.items[i];
    json_open(out, NULL, '{');
    json_integer(out, "source", line->file);
    json_integer(out, "line", line->frame.line);
    json_integer(out, "self", (int64_t)line->self);
    json_integer(out, "total", (int64_t)line->total);
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void append_page(const Page *page, Buffer *out) {
  const Profile *profile = page->profile;
  buffer_append_byte(out, '{');
  json_text(out, "clock", profile->kind == PROFILE_WALL ? "wall" : "CPU");
  json_integer(out, "interval", profile->period);
  json_integer(out, "samples", (int64_t)profile->samples);
  json_integer(out, "misses", (int64_t)profile->misses);
  json_integer(out, "total", page->nodes.items[0].total_ns);
  json_integer(out, "leftOut", (int64_t)page->left_out);
  json_open(out, "threads", '[');
  for (uint32_t i = 0; i < interner_count(&profile->thread_names); i++) {
    json_text(out, NULL, interner_text(&profile->thread_names, i));
  }
  json_close(out, ']');
  json_open(out, "methods", '[');
  for (MethodId id = 0; id < page->sums.methods.count; id++) append_method(page, id, out);
  json_close(out, ']');
  json_open(out, "frames", '[');
  append_frames(page, 0, 0, narrowest_frame_ns(page), out);
  json_close(out, ']');
  append_sources(page, out);
  append_lines(page, out);
  json_close(out, '}');
}

static bool is_heap_peak(const Profile *profile, const ProfileRow *row) {
  Stack stack;
  stack_table_get(&profile->stacks, row->key.stack, &stack);
  for (uint32_t i = 0; i < stack.depth; i++) {
    MethodInfo method = stack_table_method(&profile->stacks, stack.frames[i].method);
    if (strcmp(method.name, PROFILE_JSON_OWN_WORK) == 0) return true;
  }
  return false;
}

// The report dumps a growing heap, and would blame that time on whichever line it interrupted.
// `kept` shares all but its rows with the profile.
static bool leave_out_own_work(Page *page, const Profile *profile, Profile *kept) {
  *kept = *profile;
  kept->rows = (__typeof__(kept->rows)){0};
  for (size_t i = 0; i < profile->rows.count; i++) {
    const ProfileRow *row = &profile->rows.items[i];
    if (is_heap_peak(profile, row)) {
      page->left_out += row->weight;
      kept->samples -= MIN(kept->samples, (uint64_t)row->count);
    } else if (!ARRAY_PUSH(&kept->rows, *row)) {
      return false;
    }
  }
  return true;
}

void profile_append_json(const Profile *profile, SourceReader *read_source, void *context,
                         Buffer *out) {
  Profile kept;
  Page page = {.profile = &kept};
  if (leave_out_own_work(&page, profile, &kept) && profile_sums_add_up(&page.sums, &kept) &&
      read_sources(&page, read_source, context) && build_tree(&page)) {
    append_page(&page, out);
  } else {
    out->failed = true;
  }
  free_page(&page);
  free(kept.rows.items);
}
