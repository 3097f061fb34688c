#include "runtime/debugger/step_views.h"

#include "base/text.h"
#include "runtime/debugger/root_path.h"
#include "vm/describe.h"
#include "vm/module.h"

enum { MAX_SHOWN_FRAMES = 40, MAX_SHOWN_MEMBERS = 20 };

void step_view_stack(Thread *thread, UNUSED const char *name, Buffer *out) {
  size_t index = 0;
  const Fiber *fiber = thread->fiber;
  for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame), index++) {
    if (index >= MAX_SHOWN_FRAMES) continue;
    if (frame.fiber != fiber) buffer_append_text(out, "    called from another fiber:\n");
    fiber = frame.fiber;
    buffer_printf(out, "#%-2zu ", index);
    describe_frame(&frame, FRAME_AS_PLACE, out);
    buffer_append_byte(out, '\n');
  }
  if (index > MAX_SHOWN_FRAMES) {
    buffer_printf(out, "... %s more frames\n", text_count(index - MAX_SHOWN_FRAMES).text);
  }
}

// Variables

static void visit_variables(const Thread *thread, VariableVisitor *visit, void *context) {
  Frame frame = frames_of_thread(thread);
  frame_visit_variables(&frame, visit, context);
}

static void append_variable(void *out, const char *name, Value value) {
  buffer_printf(out, "%s = ", name);
  describe_value(value, out);
  buffer_append_byte(out, '\n');
}

void step_view_locals(Thread *thread, UNUSED const char *name, Buffer *out) {
  size_t start = out->length;
  visit_variables(thread, append_variable, out);
  if (out->length == start) buffer_append_text(out, "No locals here.\n");
}

typedef struct {
  const char *name;
  Value value;  // VALUE_ABSENT until it is found.
} Lookup;

static void match_variable(void *context, const char *name, Value value) {
  Lookup *lookup = context;
  if (strcmp(name, lookup->name) == 0) lookup->value = root_path_unwrap(value);
}

static void match_field(void *context, Value target, Edge edge) {
  if (edge.kind == EDGE_FIELD || edge.kind == EDGE_VARIABLE) {
    match_variable(context, edge.name, target);
  }
}

static Value find_value(Thread *thread, const char *name) {
  const Function *function = frames_of_thread(thread).function;
  Lookup lookup = {name, VALUE_ABSENT};
  visit_variables(thread, match_variable, &lookup);
  if (text_starts_with(name, "__") && function->owner) {
    visit_references(&function->owner->header, match_field, &lookup);
  } else if (text_starts_with(name, "_")) {
    Lookup this = {"this", VALUE_ABSENT};
    visit_variables(thread, match_variable, &this);
    if (has_kind(this.value, KIND_INSTANCE)) {
      visit_references(as_object(this.value), match_field, &lookup);
    }
  }
  if (lookup.value != VALUE_ABSENT) return lookup.value;
  const Variable *variable = module_find_variable(thread, function->module, name);
  return variable ? variable->value : VALUE_ABSENT;
}

// Appends the value's line, or else says that there is none.
static Value introduce(Thread *thread, const char *name, Buffer *out) {
  Value value = find_value(thread, name);
  if (value != VALUE_ABSENT) {
    append_variable(out, name, value);
  } else {
    buffer_append_text(out, "No variable here is named '");
    text_append_printable_text(out, name);
    buffer_append_text(out, "'.\n");
  }
  return value;
}

typedef struct {
  Buffer *out;
  size_t count;
} Members;

static void append_member(void *context, Value target, Edge edge) {
  Members *members = context;
  if (edge.kind == EDGE_INTERNAL || (edge.kind == EDGE_REGISTER && !edge.name)) return;
  if (edge.index >= MAX_SHOWN_MEMBERS && edge.kind != EDGE_REGISTER) {
    members->count += edge.kind != EDGE_KEY;
    return;
  }
  Buffer *out = members->out;
  if (edge.name) buffer_printf(out, "  %s = ", edge.name);
  if (edge.kind == EDGE_ELEMENT) buffer_printf(out, "  [%u] = ", edge.index);
  if (edge.kind == EDGE_KEY) buffer_append_text(out, "  [");
  describe_value(root_path_unwrap(target), out);
  buffer_append_text(out, edge.kind == EDGE_KEY ? "] = " : "\n");
}

void step_view_value(Thread *thread, const char *name, Buffer *out) {
  Value value = introduce(thread, name, out);
  if (!is_object(value)) return;
  Members members = {.out = out};
  visit_references(as_object(value), append_member, &members);
  if (members.count > 0) buffer_printf(out, "  ... %s more\n", text_count(members.count).text);
}

void step_view_why(Thread *thread, const char *name, Buffer *out) {
  Value value = introduce(thread, name, out);
  if (value != VALUE_ABSENT) root_path_explain(thread->vm, value, name, out);
}
