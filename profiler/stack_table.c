#include "profiler/stack_table.h"

// A MethodInfo with ids for its texts. It has no padding, so its bytes are its identity.
typedef struct {
  uint32_t kind;
  uint32_t class_name, signature, name, module, file, source;
  uint32_t start_line, bytecode_size;
  uint16_t has_whole_source, is_getter_beside_method;
} MethodRow;

// A script that compiles code as it runs has no end of keys for the same few methods.
enum { MAX_KEYS = 1 << 16 };

static const char *const PSEUDO_NAMES[METHOD_FIRST_ADDED] = {
    [METHOD_UNKNOWN] = "[unknown]",
    [METHOD_COLLECTOR] = "[collector]",
    [METHOD_TRUNCATED] = "[truncated]",
};

void stack_table_free(StackTable *table) {
  interner_free(&table->texts);
  interner_free(&table->methods);
  interner_free(&table->stacks);
  word_map_free(&table->methods_by_key);
}

static uint32_t add_text(StackTable *table, const char *text, bool *failed) {
  if (!text) text = "";
  uint32_t id = interner_add(&table->texts, text, strlen(text));
  if (id == INTERNER_FAILED) *failed = true;
  return id;
}

static uint32_t add_name(StackTable *table, const MethodInfo *method, bool *failed) {
  if (method->name && method->name[0]) return add_text(table, method->name, failed);
  SCOPED_BUFFER(name);
  if (method->class_name && method->class_name[0]) buffer_printf(&name, "%s.", method->class_name);
  if (method->signature) buffer_append_text(&name, method->signature);
  if (name.length == 0) buffer_append_text(&name, "[anonymous]");
  if (name.failed) *failed = true;
  return add_text(table, buffer_text(&name), failed);
}

MethodId stack_table_add_method(StackTable *table, uint64_t key, const MethodInfo *method) {
  bool failed = false;
  MethodRow row = {
      .kind = method->kind,
      .class_name = add_text(table, method->class_name, &failed),
      .signature = add_text(table, method->signature, &failed),
      .name = add_name(table, method, &failed),
      .module = add_text(table, method->module, &failed),
      .file = add_text(table, method->file, &failed),
      .source = add_text(table, method->source, &failed),
      .start_line = method->start_line,
      .bytecode_size = method->bytecode_size,
      .has_whole_source = method->has_whole_source,
      .is_getter_beside_method = method->is_getter_beside_method,
  };
  uint32_t index = failed ? INTERNER_FAILED : interner_add(&table->methods, &row, sizeof row);
  if (index == INTERNER_FAILED) return METHOD_UNKNOWN;

  MethodId id = METHOD_FIRST_ADDED + index;
  if (table->methods_by_key.count >= MAX_KEYS) {
    word_map_free(&table->methods_by_key);
    table->methods_by_key = (WordMap){0};
  }
  // If the key cannot be kept, the caller merely describes the method again.
  uint64_t *known = key != 0 ? word_map_insert(&table->methods_by_key, key) : NULL;
  if (known) *known = id;
  return id;
}

MethodId stack_table_find_method(const StackTable *table, uint64_t key) {
  const uint64_t *known = word_map_find(&table->methods_by_key, key);
  return known ? (MethodId)*known : METHOD_UNKNOWN;
}

MethodInfo stack_table_method(const StackTable *table, MethodId id) {
  CHECK(id < stack_table_method_count(table), "a method id is from another table");
  if (id < METHOD_FIRST_ADDED) {
    return (MethodInfo){.kind = METHOD_KIND_PSEUDO,
                        .class_name = "",
                        .signature = PSEUDO_NAMES[id],
                        .name = PSEUDO_NAMES[id],
                        .module = "",
                        .file = "",
                        .source = ""};
  }
  MethodRow row;
  memcpy(&row, interner_text(&table->methods, id - METHOD_FIRST_ADDED), sizeof row);
  return (MethodInfo){.kind = (CodeKind)row.kind,
                      .class_name = interner_text(&table->texts, row.class_name),
                      .signature = interner_text(&table->texts, row.signature),
                      .name = interner_text(&table->texts, row.name),
                      .module = interner_text(&table->texts, row.module),
                      .file = interner_text(&table->texts, row.file),
                      .source = interner_text(&table->texts, row.source),
                      .start_line = row.start_line,
                      .bytecode_size = row.bytecode_size,
                      .has_whole_source = row.has_whole_source,
                      .is_getter_beside_method = row.is_getter_beside_method};
}

uint32_t stack_table_method_count(const StackTable *table) {
  return METHOD_FIRST_ADDED + interner_count(&table->methods);
}

static StackId add_frames(StackTable *table, const StackFrame *frames, size_t depth) {
  uint32_t index = interner_add(&table->stacks, frames, depth * sizeof *frames);
  return index == INTERNER_FAILED ? STACK_NONE : index + 1;
}

StackId stack_table_add(StackTable *table, const Stack *stack) {
  if (stack->depth == 0) return STACK_NONE;
  if (stack->depth <= STACK_CROWDED_DEPTH || stack_table_size(table) < STACK_TABLE_CROWDED_BYTES) {
    return add_frames(table, stack->frames, stack->depth);
  }
  enum { INNER = STACK_CROWDED_DEPTH - STACK_CROWDED_OUTER - 1 };
  StackFrame ends[STACK_CROWDED_DEPTH];
  memcpy(ends, stack->frames, INNER * sizeof *ends);
  ends[INNER] = (StackFrame){METHOD_TRUNCATED, 0};
  memcpy(ends + INNER + 1, stack->frames + stack->depth - STACK_CROWDED_OUTER,
         STACK_CROWDED_OUTER * sizeof *ends);
  return add_frames(table, ends, STACK_CROWDED_DEPTH);
}

void stack_table_get(const StackTable *table, StackId id, Stack *stack) {
  CHECK(id <= interner_count(&table->stacks), "a stack id is from another table");
  if (id == STACK_NONE) {
    stack_clear(stack);
    stack_push(stack, METHOD_UNKNOWN, 0);
    return;
  }
  size_t size = interner_length(&table->stacks, id - 1);
  memcpy(stack->frames, interner_text(&table->stacks, id - 1), size);
  stack->depth = (uint32_t)(size / sizeof(StackFrame));
}

uint32_t stack_table_depth(const StackTable *table, StackId id) {
  return id == STACK_NONE
             ? 1
             : (uint32_t)(interner_length(&table->stacks, id - 1) / sizeof(StackFrame));
}

StackId stack_table_copy(StackTable *to, const StackTable *from, StackId id, MethodId *new_ids) {
  if (id == STACK_NONE) return STACK_NONE;
  Stack stack;
  stack_table_get(from, id, &stack);
  for (uint32_t i = 0; i < stack.depth; i++) {
    MethodId method = stack.frames[i].method;
    if (method < METHOD_FIRST_ADDED) continue;
    MethodId *new_id = new_ids ? &new_ids[method] : &stack.frames[i].method;
    if (!new_ids || *new_id == METHOD_UNKNOWN) {
      MethodInfo info = stack_table_method(from, method);
      *new_id = stack_table_add_method(to, 0, &info);
    }
    stack.frames[i].method = *new_id;
  }
  return stack_table_add(to, &stack);
}

size_t stack_table_size(const StackTable *table) {
  return table->texts.storage.length + table->methods.storage.length + table->stacks.storage.length;
}
