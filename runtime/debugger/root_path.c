#include "runtime/debugger/root_path.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "vm/describe.h"

// Of a long path, such as a linked list makes, this many links are shown at each end.
enum { SHOWN_AT_EACH_END = 8 };

#define NO_HOLDER SIZE_MAX

// Either one object, or any instance of a class.
typedef struct {
  Value object;
  const Class *class;
  const char *avoided_name;  // If set, no reference of this name may be the last link.
  Value avoided_holder;      // Nor may any from this object.
} PathGoal;

typedef struct {
  Value object;
  size_t holder;  // The link that it was reached from.
  Value holder_object;
  Value key;  // For EDGE_VALUE.
  union {
    Edge edge;
    Root root;  // If it has no holder.
  };
} Link;

typedef struct {
  PathGoal goal;
  ARRAY(Link) links;  // The search's queue, and also its record. It ends with the goal, if found.
  WordMap seen;
  size_t holder;
  Value last_key;
  bool is_found;
  bool failed;
} Search;

static void reach(Search *search, Link link, const char *name) {
  link.object = root_path_unwrap(link.object);
  if (!is_object(link.object) || search->is_found || search->failed) return;
  const PathGoal *goal = &search->goal;
  bool is_goal = link.object == goal->object || has_class(link.object, goal->class);
  if (is_goal && name && goal->avoided_name && strcmp(name, goal->avoided_name) == 0) return;
  if (is_goal && goal->avoided_holder && link.holder_object == goal->avoided_holder) return;

  uint64_t *is_seen = word_map_insert(&search->seen, link.object);
  if (is_seen && *is_seen) return;
  search->failed = !is_seen || !ARRAY_PUSH(&search->links, link);
  if (search->failed) return;
  *is_seen = true;
  search->is_found = is_goal;
}

static void reach_root(void *search, Value target, Root root) {
  reach(search, (Link){.object = target, .holder = NO_HOLDER, .root = root}, root.name);
}

static void reach_reference(void *context, Value target, Edge edge) {
  Search *search = context;
  if (edge.kind == EDGE_KEY) search->last_key = target;
  // Code refers to a variable by its address, but a reader knows it by name.
  if (has_kind(target, KIND_VARIABLE)) {
    edge = (Edge){.kind = EDGE_VARIABLE, .name = as_variable(target)->name->bytes};
  }
  Link link = {.object = target,
               .holder = search->holder,
               .holder_object = search->links.items[search->holder].object,
               .key = search->last_key,
               .edge = edge};
  reach(search, link, edge.name);
}

static void append_root(const Root *root, Buffer *out) {
  switch (root->kind) {
    case ROOT_VM: buffer_printf(out, "the VM's %s", root->name); break;
    case ROOT_MODULE: buffer_append_text(out, "the table of modules"); break;
    case ROOT_THREAD: buffer_printf(out, "the %s", root->name ? root->name : "state"); break;
    case ROOT_FRAME:
      buffer_printf(out, "%s%s in frame #%u", root->name ? "local " : "a temporary",
                    root->name ? root->name : "", root->frame_index);
      break;
    case ROOT_NATIVE_LOCAL: buffer_append_text(out, "a native method's local"); break;
    case ROOT_GLOBAL_REFERENCE: buffer_append_text(out, "a global reference"); break;
    case ROOT_MONITOR: buffer_append_text(out, "a monitor"); break;
  }
  if (!root->thread) return;
  buffer_append_text(out, " of thread ");
  text_append_printable_text(out, root->thread->name);
}

static void append_edge(const Link *link, Buffer *out) {
  const char *name = link->edge.name;
  switch (link->edge.kind) {
    case EDGE_FIELD: buffer_printf(out, "field %s", name); break;
    case EDGE_ELEMENT: buffer_printf(out, "element [%u]", link->edge.index); break;
    case EDGE_KEY: buffer_append_text(out, "a key"); break;
    case EDGE_VALUE:
      buffer_append_text(out, "entry [");
      describe_value(link->key, out);
      buffer_append_byte(out, ']');
      break;
    case EDGE_CAPTURE: buffer_printf(out, "captured %s", name); break;
    case EDGE_REGISTER:
      buffer_printf(out, "%s%s", name ? "local " : "a temporary", name ? name : "");
      break;
    case EDGE_VARIABLE: buffer_printf(out, "variable %s", name); break;
    case EDGE_INTERNAL: buffer_printf(out, "its %s", name); break;
  }
}

// Each link points back to its holder. Turning them round lets us read the path from the root.
static size_t reverse_path(Link *links, size_t last, size_t *length) {
  size_t next = NO_HOLDER;
  for (size_t at = last; at != NO_HOLDER; ++*length) {
    size_t holder = links[at].holder;
    links[at].holder = next;
    next = at;
    at = holder;
  }
  return next;
}

static void append_path(Link *links, size_t last, Buffer *out) {
  size_t length = 0;
  size_t at = reverse_path(links, last, &length);
  size_t hidden = length > 2 * SHOWN_AT_EACH_END + 1 ? length - SHOWN_AT_EACH_END * (size_t)2 : 0;
  for (size_t step = 0; step < length; step++, at = links[at].holder) {
    if (hidden > 0 && step == SHOWN_AT_EACH_END) {
      buffer_printf(out, "  ... %s more links ...\n", text_count(hidden).text);
    }
    if (step >= SHOWN_AT_EACH_END && step < SHOWN_AT_EACH_END + hidden) continue;
    buffer_append_text(out, "  ");
    if (step == 0) {
      append_root(&links[at].root, out);
    } else {
      append_edge(&links[at], out);
    }
    buffer_append_text(out, " -> ");
    describe_value(links[at].object, out);
    buffer_append_byte(out, '\n');
  }
}

// Returns the path's last link, whose object is null if there is none.
static Link explain(Vm *vm, PathGoal goal, const char *title, const char *if_none, Buffer *out) {
  Search search = {.goal = goal};
  visit_roots(vm, reach_root, &search);
  for (; search.holder < search.links.count && !search.is_found && !search.failed;
       search.holder++) {
    visit_references(as_object(search.links.items[search.holder].object), reach_reference, &search);
  }
  Link last = {0};
  if (search.is_found) {
    last = search.links.items[search.links.count - 1];
    buffer_printf(out, "%s:\n", title);
    append_path(search.links.items, search.links.count - 1, out);
  } else {
    buffer_printf(out, "%s\n", search.failed ? "There is not enough memory to search." : if_none);
  }
  free(search.links.items);
  word_map_free(&search.seen);
  return last;
}

// The shortest path to a variable's value is most often that variable. So we also look for what
// would still hold the object if the variable let go. For an expression such as `items[3]`, it is
// the nearest holder that lets go.
void root_path_explain(Vm *vm, Value value, const char *name, Buffer *out) {
  if (!is_object(value)) {
    buffer_append_text(out, "That is not an object, so nothing has to keep it alive.\n");
    return;
  }
  PathGoal goal = {.object = value};
  Link last = explain(vm, goal, "The shortest path from a root", "No root reaches it.", out);
  if (has_kind(value, KIND_CLASS)) {
    explain(vm, (PathGoal){.class = as_class(value)}, "The nearest instance",
            "It has no live instance.", out);
  } else if (last.object) {
    goal.avoided_name = name;
    if (strpbrk(name, ".[(")) goal.avoided_holder = last.holder_object;
    explain(vm, goal, "The shortest by any other name", "Nothing else holds it.", out);
  }
}
