#include "profiler/sampler/stack_walk.h"

#include "vm/frames.h"
#include "vm/module.h"
#include "vm/source_lines.h"

// The core library's Wren code counts as built in, and has no lines, so that a sort is charged to
// the line that asked for it.
static CodeKind kind_of_function(const Function *function) {
  if (function->module && function->module->builtin) return METHOD_KIND_BUILT_IN;
  return function->kind == FUNCTION_NATIVE ? METHOD_KIND_FOREIGN : METHOD_KIND_SCRIPT;
}

static void append_source(const Function *function, Buffer *out) {
  uint32_t last_line = 0;
  for (uint32_t i = 0; i < function->line_count; i++) {
    last_line = MAX(last_line, function->lines[i].line);
  }
  SourceLines lines = {.source = function->source};
  for (uint32_t line = function->first_line; line <= last_line; line++) {
    size_t length;
    const char *text = source_lines_find(&lines, line, &length);
    buffer_append(out, text, strnlen(text, length));
    buffer_append_byte(out, '\n');
  }
}

static MethodId add_function(StackTable *table, const Function *function) {
  SCOPED_BUFFER(owner);
  SCOPED_BUFFER(member);
  SCOPED_BUFFER(source);
  function_append_owner_name(function, &owner);
  function_append_member_name(function, &member);
  const Module *module = function->module;
  MethodInfo method = {.kind = kind_of_function(function),
                       .class_name = owner.bytes,
                       .signature = member.bytes,
                       .module = module ? module->name->bytes : NULL,
                       .bytecode_size = function->code_size};
  if (method.kind == METHOD_KIND_SCRIPT) {
    if (table->wants_source) append_source(function, &source);
    method.source = source.bytes;
    method.file = module && module->path ? module->path->bytes : NULL;
    method.start_line = function->first_line;
  }
  if (owner.failed || member.failed) return METHOD_UNKNOWN;
  return stack_table_add_method(table, function->id, &method);
}

static StackFrame describe_frame(StackTable *table, const Frame *frame) {
  const Function *function = frame->function;
  MethodId method = stack_table_find_method(table, function->id);
  if (method == METHOD_UNKNOWN) method = add_function(table, function);
  return (StackFrame){method,
                      kind_of_function(function) == METHOD_KIND_SCRIPT ? frame_line(frame) : 0};
}

static MethodId find_built_in(StackTable *table, BuiltInName name) {
  // The top bit keeps it apart from the ids of functions.
  uint64_t key = hash_bytes(&name, sizeof name) | UINT64_C(1) << 63;
  MethodId method = stack_table_find_method(table, key);
  if (method != METHOD_UNKNOWN) return method;
  MethodInfo info = {.kind = name.class_name ? METHOD_KIND_BUILT_IN : METHOD_KIND_PSEUDO,
                     .class_name = name.class_name,
                     .signature = name.signature};
  return stack_table_add_method(table, key, &info);
}

static Frame innermost_frame(const Thread *thread, Activity activity) {
  if (activity.waiter) return frames_of_parked_fiber(activity.waiter);
  ActivityPlace place = activity.place;
  if (place == PLACE_UNKNOWN) return (Frame){0};
  Frame frame = frames_of_thread(thread);
  if (place == PLACE_PREVIOUS) frame.is_between_instructions = false;
  if (place == PLACE_CALLER) frame_next(&frame);
  return frame;
}

StackId stack_walk(StackTable *table, const Thread *thread, Activity activity) {
  Stack stack;
  stack_clear(&stack);
  if (activity.is_collecting) stack_push(&stack, METHOD_COLLECTOR, 0);
  if (activity.built_in.signature) stack_push(&stack, find_built_in(table, activity.built_in), 0);

  // Recursion returns to the same address again and again.
  const uint8_t *described_pc = NULL;
  StackFrame described = {0};
  for (Frame frame = innermost_frame(thread, activity); frame.function; frame_next(&frame)) {
    if (frame.function->kind == FUNCTION_CALL_STUB) continue;
    const uint8_t *pc = frame.function->code + frame_offset(&frame);
    if (pc != described_pc) described = describe_frame(table, &frame);
    described_pc = pc;
    if (!stack_push(&stack, described.method, described.line)) break;
  }
  return stack_table_add(table, &stack);
}
