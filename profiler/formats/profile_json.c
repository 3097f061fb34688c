#include "profiler/formats/profile_json.h"

#include <stdlib.h>

#include "base/json.h"

#define NO_SOURCE UINT32_MAX

// Time in a method or on a line. `last_row` keeps a recursive stack from counting twice in `total`.
typedef struct {
  int64_t self_ns;
  int64_t total_ns;
  size_t last_row;  // Plus one.
} Times;

typedef struct {
  Times times;
  int64_t own_ns;  // Its self time, and that of the code without source that it called.
  uint32_t source;
  uint32_t hot_line;  // The one with most of `own_ns`.
  uint64_t hot_line_ns;
} MethodSum;

typedef struct {
  Times times;  // Here `self_ns` is like a method's `own_ns`.
  uint32_t source;
  uint32_t line;
} LineSum;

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
  uint32_t method_count;
  MethodSum *methods;
  Interner source_keys;  // Numbers each module and file with its index in `sources`.
  ARRAY(Source) sources;
  WordMap line_indexes;  // From source and line to an index plus one.
  ARRAY(LineSum) lines;
  WordMap own_times;     // From method and line, since a block shares its line with its method.
  WordMap node_indexes;  // From parent and label to an index.
  ARRAY(Node) nodes;
} Sums;

static void free_sums(Sums *sums) {
  for (size_t i = 0; i < sums->sources.count; i++) buffer_free(&sums->sources.items[i].text);
  free(sums->methods);
  free(sums->sources.items);
  free(sums->lines.items);
  free(sums->nodes.items);
  interner_free(&sums->source_keys);
  word_map_free(&sums->line_indexes);
  word_map_free(&sums->own_times);
  word_map_free(&sums->node_indexes);
}

static bool find_source(Sums *sums, MethodId id, SourceReader *read_source, void *context) {
  MethodInfo method = stack_table_method(&sums->profile->stacks, id);
  sums->methods[id].source = NO_SOURCE;
  if (method.kind != METHOD_KIND_SCRIPT) return true;

  SCOPED_BUFFER(key);
  buffer_printf(&key, "%s%c%s", method.module, '\0', method.file);
  if (key.failed) return false;
  uint32_t index = interner_add(&sums->source_keys, key.bytes, key.length);
  if (index == INTERNER_FAILED) return false;
  if (index >= sums->sources.count) {
    if (!ARRAY_PUSH(&sums->sources, (Source){.method = id})) return false;
    Source *source = &sums->sources.items[index];
    source->is_users = read_source(context, &method, &source->text);
    if (source->text.failed) return false;
  }
  if (sums->sources.items[index].is_users) sums->methods[id].source = index;
  return true;
}

static uint64_t pair_key(uint32_t high, uint32_t low) { return ((uint64_t)high + 1) << 32 | low; }

static LineSum *find_line(Sums *sums, uint32_t source, uint32_t line) {
  uint64_t *index = word_map_insert(&sums->line_indexes, pair_key(source, line));
  if (!index) return NULL;
  if (*index == 0) {
    if (!ARRAY_PUSH(&sums->lines, (LineSum){.source = source, .line = line})) return NULL;
    *index = sums->lines.count;
  }
  return &sums->lines.items[*index - 1];
}

static bool add_own_time(Sums *sums, StackFrame frame, int64_t time_ns) {
  uint64_t *line_ns = word_map_insert(&sums->own_times, pair_key(frame.method, frame.line));
  if (!line_ns) return false;
  MethodSum *method = &sums->methods[frame.method];
  method->own_ns += time_ns;
  *line_ns += (uint64_t)time_ns;
  if (*line_ns > method->hot_line_ns) {
    method->hot_line = frame.line;
    method->hot_line_ns = *line_ns;
  }
  return true;
}

// Moves `*node` to its child with this label, and adds the time there.
static bool descend(Sums *sums, uint32_t *node, uint32_t label, int64_t time_ns) {
  uint64_t *index = word_map_insert(&sums->node_indexes, pair_key(*node, label));
  if (!index) return false;
  if (*index == 0) {
    Node child = {.label = label, .next_sibling = sums->nodes.items[*node].first_child};
    if (!ARRAY_PUSH(&sums->nodes, child)) return false;
    *index = sums->nodes.items[*node].first_child = (uint32_t)sums->nodes.count - 1;
  }
  *node = (uint32_t)*index;
  sums->nodes.items[*node].total_ns += time_ns;
  return true;
}

static bool add_to_tree(Sums *sums, uint32_t thread, const Stack *stack, int64_t time_ns) {
  uint32_t node = 0;
  sums->nodes.items[0].total_ns += time_ns;
  if (!descend(sums, &node, thread, time_ns)) return false;
  for (uint32_t i = stack->depth; i-- > 0;) {
    if (!descend(sums, &node, stack->frames[i].method, time_ns)) return false;
  }
  return true;
}

static void add_to_total(Times *times, size_t row, int64_t time_ns) {
  if (times->last_row != row + 1) times->total_ns += time_ns;
  times->last_row = row + 1;
}

static bool add_row(Sums *sums, size_t index) {
  const ProfileRow *row = &sums->profile->rows.items[index];
  int64_t time_ns = (int64_t)row->weight;
  Stack stack;
  stack_table_get(&sums->profile->stacks, row->key.stack, &stack);

  sums->methods[stack.frames[0].method].times.self_ns += time_ns;
  bool has_owner = false;
  for (uint32_t i = 0; i < stack.depth; i++) {
    MethodSum *method = &sums->methods[stack.frames[i].method];
    add_to_total(&method->times, index, time_ns);
    if (method->source == NO_SOURCE) continue;
    LineSum *line = find_line(sums, method->source, stack.frames[i].line);
    if (!line) return false;
    add_to_total(&line->times, index, time_ns);
    if (has_owner) continue;
    has_owner = true;
    line->times.self_ns += time_ns;
    if (!add_own_time(sums, stack.frames[i], time_ns)) return false;
  }
  return add_to_tree(sums, row->key.thread, &stack, time_ns);
}

static bool add_up(Sums *sums, SourceReader *read_source, void *context) {
  sums->method_count = stack_table_method_count(&sums->profile->stacks);
  sums->methods = calloc(sums->method_count, sizeof *sums->methods);
  if (!sums->methods || !ARRAY_PUSH(&sums->nodes, (Node){0})) return false;
  for (MethodId id = 0; id < sums->method_count; id++) {
    if (!find_source(sums, id, read_source, context)) return false;
  }
  for (size_t i = 0; i < sums->profile->rows.count; i++) {
    if (!add_row(sums, i)) return false;
  }
  return true;
}

// A child is never wider than its parent, so the frames above any width form a tree.
static int64_t narrowest_frame_ns(const Sums *sums) {
  for (int64_t narrowest_ns = 1;; narrowest_ns += narrowest_ns / 2 + 1) {
    size_t count = 0;
    for (size_t i = 0; i < sums->nodes.count; i++) {
      count += sums->nodes.items[i].total_ns >= narrowest_ns;
    }
    if (count <= PROFILE_JSON_MAX_FRAMES) return narrowest_ns;
  }
}

// A flat list in preorder, since JSON readers refuse to nest as deep as a stack can. This recurses
// no deeper than STACK_MAX_DEPTH.
static void append_frames(const Sums *sums, uint32_t parent, int depth, int64_t narrowest_ns,
                          Buffer *out) {
  const Node *nodes = sums->nodes.items;
  for (uint32_t i = nodes[parent].first_child; i != 0; i = nodes[i].next_sibling) {
    if (nodes[i].total_ns < narrowest_ns) continue;
    json_begin(out, NULL);
    buffer_printf(out, "[%d,%" PRIu32 ",%" PRId64 "]", depth, nodes[i].label, nodes[i].total_ns);
    append_frames(sums, i, depth + 1, narrowest_ns, out);
  }
}

static void append_method(const Sums *sums, MethodId id, Buffer *out) {
  MethodInfo method = stack_table_method(&sums->profile->stacks, id);
  const MethodSum *sum = &sums->methods[id];
  json_open(out, NULL, '{');
  json_text(out, "name", method.name);
  json_text(out, "kind",
            sum->source != NO_SOURCE             ? "script"
            : id == METHOD_COLLECTOR             ? "collector"
            : method.kind == METHOD_KIND_FOREIGN ? "foreign"
            : method.kind == METHOD_KIND_PSEUDO  ? "other"
                                                 : "built-in");
  if (sum->source != NO_SOURCE) json_integer(out, "source", sum->source);
  json_integer(out, "line", sum->hot_line ?: method.start_line);
  json_integer(out, "self", sum->times.self_ns);
  json_integer(out, "own", sum->own_ns);
  json_integer(out, "total", sum->times.total_ns);
  json_close(out, '}');
}

static void append_sources(const Sums *sums, Buffer *out) {
  size_t room = PROFILE_JSON_MAX_SOURCE_BYTES;
  json_open(out, "sources", '[');
  for (size_t i = 0; i < sums->sources.count; i++) {
    const Source *source = &sums->sources.items[i];
    MethodInfo method = stack_table_method(&sums->profile->stacks, source->method);
    const char *slash = strrchr(method.file, '/');
    json_open(out, NULL, '{');
    json_text(out, "name", slash ? slash + 1 : method.file[0] ? method.file : method.module);
    json_text(out, "file", method.file);
    if (source->is_users && source->text.length <= room) {
      room -= source->text.length;
      json_bytes(out, "text", buffer_text(&source->text), source->text.length);
    }
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void append_lines(const Sums *sums, Buffer *out) {
  json_open(out, "lines", '[');
  for (size_t i = 0; i < sums->lines.count; i++) {
    const LineSum *line = &sums->lines.items[i];
    json_open(out, NULL, '{');
    json_integer(out, "source", line->source);
    json_integer(out, "line", line->line);
    json_integer(out, "self", line->times.self_ns);
    json_integer(out, "total", line->times.total_ns);
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void append_sums(const Sums *sums, Buffer *out) {
  const Profile *profile = sums->profile;
  buffer_append_byte(out, '{');
  json_text(out, "clock", profile->kind == PROFILE_WALL ? "wall" : "CPU");
  json_integer(out, "interval", profile->period);
  json_integer(out, "samples", (int64_t)profile->samples);
  json_integer(out, "misses", (int64_t)profile->misses);
  json_integer(out, "total", sums->nodes.items[0].total_ns);
  json_open(out, "threads", '[');
  for (uint32_t i = 0; i < interner_count(&profile->thread_names); i++) {
    json_text(out, NULL, interner_text(&profile->thread_names, i));
  }
  json_close(out, ']');
  json_open(out, "methods", '[');
  for (MethodId id = 0; id < sums->method_count; id++) append_method(sums, id, out);
  json_close(out, ']');
  json_open(out, "frames", '[');
  append_frames(sums, 0, 0, narrowest_frame_ns(sums), out);
  json_close(out, ']');
  append_sources(sums, out);
  append_lines(sums, out);
  json_close(out, '}');
}

void profile_append_json(const Profile *profile, SourceReader *read_source, void *context,
                         Buffer *out) {
  Sums sums = {.profile = profile};
  if (add_up(&sums, read_source, context)) {
    append_sums(&sums, out);
  } else {
    out->failed = true;
  }
  free_sums(&sums);
}
