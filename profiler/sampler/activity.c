#include "profiler/sampler/activity.h"

#include "base/clock.h"
#include "base/text.h"
#include "vm/core/core.h"
#include "vm/frames.h"
#include "vm/vm.h"

// The method that an instruction stands for when it is slow.
static const BuiltInName SLOW_PATHS[OPCODE_COUNT] = {
    [OP_INTERPOLATE] = {"String", "(interpolation)"},
    [OP_COUNT] = {"String", "count"},
    [OP_EQUAL] = {"String", "==(_)"},
    [OP_NOT_EQUAL] = {"String", "!=(_)"},
    [OP_LIST_ADD] = {"List", "add(_)"},
    [OP_GET_INDEX] = {"Map", "[_]"},
    [OP_SET_INDEX] = {"Map", "[_]=(_)"},
};

static const BuiltInName COMPILER = {NULL, "[compiler]"};
static const BuiltInName OUTSIDE_SCRIPTS = {NULL, "[outside scripts]"};

void activity_finder_free(ActivityFinder *finder) {
  word_map_free(&finder->owners);
  word_map_free(&finder->landmarks);
}

// Primitives. One knows its signature, but its class is known only by the table that it is in.

static const char *find_among(const NativeClass *classes, const NativeMethod *primitive) {
  for (const NativeClass *class = classes; class && class->name; class ++) {
    for (const NativeMethod *method = class->methods; method && method->signature; method++) {
      if (method == primitive) return class->name;
    }
  }
  return NULL;
}

static const char *find_owner(const ActivityFinder *finder, const Vm *vm,
                              const NativeMethod *primitive) {
  static const NativeClass ROOTS[] = {{.name = "Object", .methods = OBJECT_METHODS},
                                      {.name = "Object", .methods = OBJECT_STATIC_METHODS},
                                      {.name = "Class", .methods = CLASS_METHODS},
                                      {0}};
  const char *owner = find_among(vm->core_module->builtin->classes, primitive);
  for (const BuiltinModule *const *module = finder->modules; !owner && *module; module++) {
    owner = find_among((*module)->classes, primitive);
  }
  return owner ? owner : find_among(ROOTS, primitive);
}

static BuiltInName name_primitive(ActivityFinder *finder, const Vm *vm,
                                  const NativeMethod *primitive) {
  if (!primitive) return (BuiltInName){0};
  uint64_t *known = word_map_insert(&finder->owners, (uintptr_t)primitive);
  if (!known) return (BuiltInName){0};
  if (!*known) *known = (uintptr_t)find_owner(finder, vm, primitive);
  const char *signature = primitive->signature;
  if (text_starts_with(signature, "static ")) signature += strlen("static ");
  return (BuiltInName){(const char *)(uintptr_t)*known, signature};
}

BuiltInName activity_name_allocator(ActivityFinder *finder, const Thread *thread) {
  if (thread->is_compiling) return COMPILER;
  if (thread->primitive) return name_primitive(finder, thread->vm, thread->primitive);
  Frame frame = frames_of_thread(thread);
  if (frame.function && frame.function->kind == FUNCTION_CALL_STUB) frame_next(&frame);
  return frame.function ? (BuiltInName){0} : OUTSIDE_SCRIPTS;
}

// Landmarks. Only the offsets that matter have one. It holds the opcode before only if that has a
// slow path.

enum {
  LANDMARK_OPCODE = 0xffff,
  LANDMARK_LOOP_BODY = 1 << 16,
  LANDMARK_JOIN = 1 << 17,  // Of a jump forwards.
  LANDMARK_JUMP_TARGET = LANDMARK_LOOP_BODY | LANDMARK_JOIN,
  MAX_LANDMARKS = 1 << 18,
};
#define FUNCTION_IS_SURVEYED UINT32_MAX

static uint64_t landmark_key(const Function *function, uint32_t offset) {
  return function->id << 32 | offset;
}

static void mark(WordMap *landmarks, const Function *function, uint32_t offset, uint32_t bits) {
  uint64_t *landmark = word_map_insert(landmarks, landmark_key(function, offset));
  if (landmark) *landmark |= bits;
}

static uint32_t known_landmark(const WordMap *landmarks, const Function *function,
                               uint32_t offset) {
  const uint64_t *landmark = word_map_find(landmarks, landmark_key(function, offset));
  return landmark ? (uint32_t)*landmark : 0;
}

// A loop has its test at the bottom, and starts with a jump there. That jump is taken once, while
// the body's last instruction leads there every time round, so we disregard it.
static bool starts_loop(const WordMap *landmarks, const Function *function, Opcode opcode,
                        uint32_t end) {
  if (opcode == OP_FOR_START || opcode == OP_FOR_RANGE_START) return true;
  return opcode == OP_JUMP && (known_landmark(landmarks, function, end) & LANDMARK_LOOP_BODY);
}

// Marks the targets of one direction, which is LANDMARK_LOOP_BODY or LANDMARK_JOIN.
static void survey_jumps(WordMap *landmarks, const Function *function, uint32_t direction) {
  for (uint32_t offset = 0, end; offset < function->code_size; offset = end) {
    Instruction instruction = instruction_decode(function->code + offset);
    end = offset + instruction.size;
    if (SLOW_PATHS[instruction.opcode].signature) {
      mark(landmarks, function, end, instruction.opcode);
    }
    if (starts_loop(landmarks, function, instruction.opcode, end)) continue;
    for (int i = 0; i < instruction.operand_count; i++) {
      const Operand *jump = &instruction.operands[i];
      if (jump->kind != OPERAND_JUMP || (jump->value > 0) != (direction == LANDMARK_JOIN)) continue;
      mark(landmarks, function, (uint32_t)(offset + jump->value), direction);
    }
  }
}

static uint32_t landmark_at(WordMap *landmarks, const Function *function, uint32_t offset) {
  if (!word_map_find(landmarks, landmark_key(function, FUNCTION_IS_SURVEYED))) {
    if (landmarks->count > MAX_LANDMARKS) {
      word_map_free(landmarks);
      *landmarks = (WordMap){0};
    }
    survey_jumps(landmarks, function, LANDMARK_LOOP_BODY);
    survey_jumps(landmarks, function, LANDMARK_JOIN);
    mark(landmarks, function, FUNCTION_IS_SURVEYED, 0);
  }
  return known_landmark(landmarks, function, offset);
}

// A late answer may only mean that the thread had no processor, so its CPU clock decides. That is a
// system call, which a prompt answer avoids.
static bool was_slow(const Thread *thread, const Sighting *sighting) {
  return clock_now_ns() - sighting->asked_ns > SLOW_INSTRUCTION_NS &&
         clock_read_ns(thread->cpu_clock) - sighting->cpu_when_asked_ns > SLOW_INSTRUCTION_NS;
}

// The call may have allocated an instance, grown the stack or compiled a module.
static Activity at_entry(const Thread *thread, Frame frame, const Sighting *sighting,
                         Activity activity) {
  activity.place = PLACE_CALLER;
  // Only compiled code gets from a primitive to here without answering.
  if (!activity.is_compiled) activity.built_in = (BuiltInName){0};
  if (frame.function->kind == FUNCTION_SCRIPT && was_slow(thread, sighting)) {
    activity.built_in = COMPILER;
    return activity;
  }
  frame_next(&frame);
  if (!frame.function || frame.function->kind == FUNCTION_CALL_STUB) {
    activity.place = PLACE_AS_FOUND;
    activity.built_in = (BuiltInName){0};
  }
  return activity;
}

Activity activity_find(ActivityFinder *finder, const Thread *thread, const Sighting *sighting) {
  Activity activity = {.is_collecting = sighting->is_collecting,
                       .is_compiled = thread->left_compiled_code};
  Frame frame = frames_of_thread(thread);
  if (!frame.function || !frame.is_between_instructions) return activity;
  uint32_t offset = frame_offset(&frame);
  activity.built_in = name_primitive(finder, thread->vm, sighting->primitive);
  // Compiled code knows which line it was on.
  if (thread->left_compiled_code == LEFT_BEFORE_INSTRUCTION) return activity;
  // After a switch of fibers, these are not the frames that called it.
  const char *owner = activity.built_in.class_name;
  if (owner && strcmp(owner, "Fiber") == 0) activity.built_in = (BuiltInName){0};
  if (offset == 0) return at_entry(thread, frame, sighting, activity);

  uint32_t landmark = landmark_at(&finder->landmarks, frame.function, offset);
  Opcode previous = landmark & LANDMARK_OPCODE;
  // Compiled code answers only at a line's end, so there a late answer says nothing of the last
  // instruction.
  if (!sighting->primitive && SLOW_PATHS[previous].signature &&
      (landmark == OP_INTERPOLATE || (!activity.is_compiled && was_slow(thread, sighting)))) {
    activity.built_in = SLOW_PATHS[previous];
  }
  // No jump calls C code.
  bool was_in_c = activity.built_in.signature || activity.is_collecting;
  if (was_in_c || thread->left_compiled_code || !(landmark & LANDMARK_JUMP_TARGET)) {
    activity.place = PLACE_PREVIOUS;
  }
  return activity;
}
