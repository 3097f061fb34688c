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
  if (function->naming.text_hash) {
    buffer_append_text(out, function->source->bytes);
    return;
  }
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
  SCOPED_BUFFER(origin);
  function_append_owner_name(function, &owner);
  function_append_member_name(function, &member);
  const Module *module = function->module;
  MethodInfo method = {.kind = kind_of_function(function),
                       .class_name = owner.bytes,
                       .signature = member.bytes,
                       .module = module ? module->name->bytes : NULL,
                       .bytecode_size = function->code_size,
                       .is_getter_beside_method = function->naming.is_getter_beside_method};
  if (method.kind == METHOD_KIND_SCRIPT) {
    if (table->wants_source) append_source(function, &source);
    method.source = source.bytes;
    method.file = module && module->path ? module->path->bytes : NULL;
    method.start_line = function->first_line;
  }
  if (method.kind == METHOD_KIND_SCRIPT && function->naming.text_hash) {
    // Its lines are not those of the module's file.
    function_append_origin(function, &origin);
    method.module = origin.bytes;
    method.file = NULL;
    method.has_whole_source = true;
  }
  if (owner.failed || member.failed || origin.failed) return METHOD_UNKNOWN;
  return stack_table_add_method(table, function->id, &method);
}

MethodId stack_walk_find_method(StackTable *table, const Function *function) {
  MethodId method = stack_table_find_method(table, function->id);
  return method == METHOD_UNKNOWN ? add_function(table, function) : method;
}

static StackFrame describe_frame(StackTable *table, const Frame *frame) {
  const Function *function = frame->function;
  return (StackFrame){stack_walk_find_method(table, function),
                      kind_of_function(function) == METHOD_KIND_SCRIPT ? frame_line(frame) : 0};
}

static MethodId find_allocator(StackTable *table, const Function *constructor) {
  uint64_t key = constructor->id | UINT64_C(1) << 62;
  MethodId method = stack_table_find_method(table, key);
  if (method != METHOD_UNKNOWN) return method;
  SCOPED_BUFFER(owner);
  class_append_name(constructor->owner, &owner);
  const Module *module = constructor->module;
  MethodInfo info = {.kind = module->builtin ? METHOD_KIND_BUILT_IN : METHOD_KIND_FOREIGN,
                     .class_name = owner.bytes,
                     .signature = ALLOCATOR_NAME,
                     .module = module->name->bytes};
  return owner.failed ? METHOD_UNKNOWN : stack_table_add_method(table, key, &info);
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

// Frames can be walked only from the top, and a stack may have a million. So the table remembers a
// *landing*: a frame near the bottom of the last deep stack, and a hash of all the registers below
// it. If a fiber has those same registers, it has those same frames, and the walk skips to there.

static uint64_t hash_registers(const Fiber *fiber, size_t count) {
  return hash_bytes(fiber->stack, count * sizeof(Value));
}

static void skip_to_landing(const StackTable *table, Frame *frame) {
  size_t offset = table->landing.offset;
  if (offset == 0 || (size_t)(frame->registers - frame->fiber->stack) <= offset) return;
  if (hash_registers(frame->fiber, offset) != table->landing.hash) return;
  frame->registers = frame->fiber->stack + offset;
  frame_next(frame);
}

// Returns the innermost of the last STACK_OUTER_DEPTH frames, or `frame` if there are no more.
static Frame find_outer_frames(StackTable *table, Frame frame) {
  Frame last[STACK_OUTER_DEPTH + 1];
  size_t count = 0;
  for (const Fiber *fiber = NULL; frame.function; frame_next(&frame)) {
    if (frame.fiber != fiber) {
      fiber = frame.fiber;
      Frame top = frame;
      skip_to_landing(table, &frame);
      if (!frame.function) frame = top;
      if (frame.registers != top.registers) count = 0;
    }
    last[count++ % COUNT_OF(last)] = frame;
  }
  if (count <= STACK_OUTER_DEPTH) return last[0];
  const Frame *landing = &last[count % COUNT_OF(last)];
  table->landing.offset = (size_t)(landing->registers - landing->fiber->stack);
  table->landing.hash = hash_registers(landing->fiber, table->landing.offset);
  return last[(count + 1) % COUNT_OF(last)];
}

// Pushes frames until the stack has `depth`, and returns the first that is left.
static Frame push_frames(StackTable *table, Stack *stack, Frame frame, uint32_t depth) {
  // Recursion returns to the same address again and again.
  const uint8_t *described_pc = NULL;
  StackFrame described = {0};
  for (; frame.function && stack->depth < depth; frame_next(&frame)) {
    if (frame.function->kind == FUNCTION_CALL_STUB) continue;
    if (UNLIKELY(frame_is_in_allocator(&frame))) {
      stack_push(stack, find_allocator(table, frame.function), 0);
    }
    const uint8_t *pc = frame.function->code + frame_offset(&frame);
    if (pc != described_pc) described = describe_frame(table, &frame);
    described_pc = pc;
    stack_push(stack, described.method, described.line);
  }
  return frame;
}

StackId stack_walk(StackTable *table, const Thread *thread, Activity activity) {
  Stack stack;
  stack_clear(&stack);
  if (activity.is_collecting) stack_push(&stack, METHOD_COLLECTOR, 0);
  if (activity.built_in.signature) stack_push(&stack, find_built_in(table, activity.built_in), 0);

  Frame rest = push_frames(table, &stack, innermost_frame(thread, activity),
                           STACK_MAX_DEPTH - STACK_OUTER_DEPTH - 1);
  if (rest.function) {
    Frame outer = find_outer_frames(table, rest);
    if (outer.registers != rest.registers) stack_push(&stack, METHOD_TRUNCATED, 0);
    push_frames(table, &stack, outer, UINT32_MAX);
  }
  return stack_table_add(table, &stack);
}

// The instruction that makes a cell leaves it in the variable's own register.
static const String *variable_of_new_cell(const Frame *frame) {
  const Function *function = frame->function;
  uint32_t end = (uint32_t)(frame->pc - function->code);
  Op_NEW_CELL op;
  memcpy(&op, frame->pc - sizeof op, sizeof op);
  const String *name = NULL;
  for (uint32_t i = 0; i < function->local_count && function->locals[i].start <= end; i++) {
    if (function->locals[i].reg == op.result) name = function->locals[i].name;
  }
  return name;
}

const char *stack_walk_name_allocation(const Thread *thread, const Class *class, Buffer *room) {
  if (!class || !class->name) return "[unknown]";
  class_append_name(class, room);
  if (class == thread->core.cell) {
    Frame frame = frames_of_thread(thread);
    const String *variable = variable_of_new_cell(&frame);
    if (variable) buffer_printf(room, "(%s)", variable->bytes);
  }
  return room->failed ? class->name->bytes : room->bytes;
}
