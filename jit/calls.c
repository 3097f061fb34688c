// Sending a message: finding the method, and then inlining it, calling it, or doing it in line.
//
// A class's methods never change, so once the receiver's class is known, so is the method. Inlining
// it is only a matter of going on with its bytecode, in slots further up. A real call passes on
// what is known of the arguments too, so the callee has a version for each mix of types that it is
// given.

#include "jit/translator.h"
#include "vm/allocate.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/frames.h"

// The most bytecode that is inlined at each depth, in bytes.
static const uint32_t INLINE_LIMITS[MAX_INLINE_DEPTH] = {400, 300, 200, 100, 60};
enum { MAX_RECURSIVE_INLINE_SIZE = 200, MAX_INLINED_CLASSES = 3 };

static bool outlives_call(Translator *t, const Send *send, const Slot *slot) {
  if (slot_is_callers(t, slot) || slot_is_in(t, slot, slots_below(t->note->local_count)))
    return true;
  return slot != send->result && slot + FRAME_HEADER_SIZE < send->window &&
         slot_is_in(t, slot, t->note[1].live);
}

// Puts the receiver and the arguments in the window, and forgets what the call does not preserve.
static void place_arguments(Translator *t, const Send *send) {
  Slot values[1 + MAX_ARGUMENTS];
  Value seen[1 + MAX_ARGUMENTS];
  for (int i = 0; i <= send->count; i++) {
    if (send->values[i] != send->window + i && !send->values[i]->is_constant) {
      use(t, send->values[i]);
    }
  }
  for (int i = 0; i <= send->count; i++) {
    const Slot *value = send->values[i];
    values[i] = *value;
    values[i].is_dirty |= value != send->window + i;
    seen[i] = value == &send->operand && !value->is_constant ? UNSEEN : seen_in(t, value);
  }
  FOR_EACH_SLOT (slot, t) {
    if (!outlives_call(t, send, slot)) *slot = (Slot){0};
  }
  memcpy(send->window, values, (size_t)(send->count + 1) * sizeof *values);
  memcpy(&t->seen[slot_index(t, send->window)], seen, (size_t)(send->count + 1) * sizeof *seen);
  t->pinned = 0;
}

static void forget_window(const Send *send) {
  memset(send->window, 0, (size_t)(send->count + 1) * sizeof(Slot));
}

// Takes the result from SCRATCH. The callee may have changed anything in the heap.
static void finish_call(Translator *t, const Send *send) {
  forget_window(send);
  assign_scratch(t, send->result, UNSEEN);
  t->changed_places = UINT64_MAX;
  t->next_arrival = ARRIVES_FROM_CALL;
}

// Primitives

const Intrinsic *find_intrinsic(const Intrinsic *table, const Send *send) {
  const char *signature = send->primitive->signature;
  for (; table->signature; table++) {
    if (*table->signature == *signature && strcmp(table->signature, signature) == 0) return table;
  }
  return NULL;
}

Value predict(Translator *t, const Send *send) {
  Value args[1 + MAX_ARGUMENTS];
  for (int i = 0; i <= send->count; i++) {
    if ((args[i] = seen_in(t, send->values[i])) == UNSEEN) return UNSEEN;
  }
  return send->primitive->run(t->cache->thread, args);
}

// For the sampler.
static void name_primitive(Translator *t, const NativeMethod *primitive) {
  asm_store(t->code, BITS_64, THREAD_MEMBER(primitive), pointer(primitive));
}

void call_primitive_plainly(Translator *t, Send *send) {
  Value prediction = predict(t, send);
  place_arguments(t, send);
  for (int i = 0; i <= send->count; i++) store_slot(t, send->window + i);
  forget_window(send);
  RegSet saved = begin_plain_call(t);
  name_primitive(t, send->primitive);
  asm_move(t->code, REG_ARGUMENT_2, pass_slot(t, send->window));
  asm_move(t->code, REG_ARGUMENT, in(REG_THREAD));
  end_plain_call(t, send->primitive->run, saved);
  name_primitive(t, NULL);
  assign_scratch(t, send->result, prediction);
}

// A collection in the allocator takes the instruction's operands for live. Those that were never
// stored would have Boehm keep whatever the frame held before.
static void place_arguments_for_c(Translator *t, const Send *send) {
  SlotSet stale = 0;
  for (int i = 0; i <= send->count && !gc_is_exact(); i++) {
    const Slot *value = send->values[i];
    bool is_in_window = value >= send->window && value <= send->window + send->count;
    if (value == &send->operand || is_in_window || !value->is_dirty) continue;
    stale |= slot_bit(slot_index(t, value));
  }
  place_arguments(t, send);
  FOR_EACH_SLOT (slot, t) {
    if (slot_set_has(stale, slot_index(t, slot)) && !outlives_call(t, send, slot)) {
      assign_constant(t, slot, VALUE_NULL);
    }
  }
}

static void call_primitive(Translator *t, Send *send) {
  Assembler *a = t->code;
  place_arguments_for_c(t, send);
  save_frames(t, REGS_KEPT_BY_C);
  name_primitive(t, send->primitive);
  asm_move(a, REG_ARGUMENT_2, pass_slot(t, send->window));
  asm_move(a, REG_ARGUMENT, in(REG_THREAD));
  asm_call_c(a, pointer(send->primitive->run));
  name_primitive(t, NULL);
  after_helper(t);
  finish_call(t, send);
}

// Functions

static bool should_inline(Translator *t, const Send *send, const Function *function) {
  const InlineFrame *frame = t->context.position.frame;
  if (frame->depth == MAX_INLINE_DEPTH || function->code_size > INLINE_LIMITS[frame->depth] ||
      slot_index(t, send->window) + function->frame_size >= CONTEXT_SLOTS ||
      t->attempt.failures >= MAX_INLINED_CLASSES) {
    return false;
  }
  int times = 0;
  for (; frame; frame = frame->caller) times += frame->survey->function == function;
  return times == 0 || (times == 1 && function->code_size <= MAX_RECURSIVE_INLINE_SIZE);
}

static Value grow_stack(Thread *thread, size_t count) {
  return fiber_reserve(thread, count) ? value_from_object(thread->fiber->registers) : VALUE_FAILED;
}

// The fiber's stack may have moved. `innermost` has the address of that frame.
static void find_frame_again(Translator *t, Reg innermost) {
  asm_add(t->code, REG_FRAME, innermost, number(-slot_address(t, slot_at(t, 0)).offset));
}

static void ensure_room(Translator *t, int slots) {
  Assembler *a = t->code;
  Position *position = &t->context.position;
  if (slots <= position->room) return;
  if (had_trouble(t, TROUBLE_STACK)) {
    save_frames(t, REGS_KEPT_BY_C);
    call_helper(t, grow_stack, number(slots - position->frame->base), number(0));
    find_frame_again(t, REG_SCRATCH);
  } else {
    asm_add(a, REG_SCRATCH, REG_FRAME, number(slots * (int64_t)sizeof(Value)));
    guard_against(
        t, asm_compare_memory(a, BITS_64, THREAD_MEMBER(stack_limit), BELOW, in(REG_SCRATCH)),
        TROUBLE_STACK);
  }
  position->room = (uint8_t)slots;
}

static void ensure_depth(Translator *t) {
  Assembler *a = t->code;
  write_frames(t, t->context.position.frame->depth);
  asm_load(a, BITS_32, REG_SCRATCH, THREAD_MEMBER(depth_floor));
  Flags is_deep =
      asm_compare_memory(a, BITS_32, THREAD_MEMBER(depth_left), AT_MOST, in(REG_SCRATCH));
  stub_add(t->cache, a,
           (Stub){context_save(t->cache, &t->context), "calls are nested very deeply",
                  .kind = STUB_EXIT, .flags = is_deep});
}

static void pop_frame(Translator *t, const Send *send) {
  asm_add(t->code, REG_FRAME, REG_FRAME, number(-slot_address(t, send->window).offset));
  routines_add_depth(t->code, 1);
}

// Arguments that are in machine registers are passed in them, each in the same one at every call.
static const Snapshot *pass_arguments(Translator *t, const Send *send, Survey *survey) {
  const Function *function = survey->function;
  int first = slot_index(t, send->window), count = function->arity + 1;
  Context callee = {.position = {inline_frame_for(t->cache, survey, NULL, NULL), function->code,
                                 .room = (uint8_t)function->frame_size}};
  RegSet words = WORD_REGS, doubles = DOUBLE_REGS;
  SlotSet pending = 0;
  FOR_EACH_SLOT (slot, t) {
    int index = slot_index(t, slot);
    if (index < first || slot->is_loose) store_slot(t, slot);
    if (index < first || index >= first + count) continue;
    RegSet *vacant = slot->type == TYPE_DOUBLE ? &doubles : &words;
    if (!*vacant) store_slot(t, slot);
    callee.slots[index] = *slot;
    callee.slots[index].reg = slot->reg && *vacant ? (Reg)__builtin_ctzll(*vacant) : NO_REG;
    if (callee.slots[index].reg) pending |= slot_bit(index);
    *vacant &= *vacant - 1;
  }
  move_into_place(t, callee.slots, pending);
  memmove(callee.slots, callee.slots + first, (size_t)count * sizeof(Slot));
  memset(callee.slots + count, 0, (size_t)first * sizeof(Slot));
  forget_window(send);
  store_all_slots(t, 0);
  return context_save(t->cache, &callee);
}

static void call_compiled(Translator *t, const Send *send, Survey *survey) {
  Assembler *a = t->code;
  const Function *function = survey->function;
  const Snapshot *callee = pass_arguments(t, send, survey);
  const Slot *header = send->window - FRAME_HEADER_SIZE;
  asm_store(a, BITS_64, slot_address(t, header), pointer(function));
  asm_store(a, BITS_64, slot_address(t, header + 1), pointer(t->next));
  asm_add(a, REG_FRAME, REG_FRAME, number(slot_address(t, send->window).offset));
  routines_add_depth(a, -1);
  stub_add(t->cache, a,
           (Stub){callee, "compiled code called it", .kind = STUB_CALL,
                  .attempt.arrival = ARRIVES_WITH_OTHERS});
  pop_frame(t, send);
  finish_call(t, send);
}

// For a constructor, `class` is what to make an instance of.
static void call_function(Translator *t, Send *send, const Function *function, const Class *class) {
  Survey *survey = cache_survey(t->cache, function);
  if (survey->refusal) return leave_to_interpreter(t, "it calls a function that is not compiled");
  survey->is_called_often = true;
  bool is_inlined = should_inline(t, send, function);
  ensure_room(t, slot_index(t, send->window) + (int)function->frame_size);
  if (is_inlined || !polls_at_entry(survey)) translate_poll(t, STUB_POLL_BEFORE);
  if (!is_inlined) ensure_depth(t);
  if (class) {
    clear_window(t, send->window, send->count);
    Reg instance = allocate_in_line(t, class, instance_size(class));
    asm_publish(t->code);
    send->operand = (Slot){.type = TYPE_OBJECT, .class = class, .reg = instance};
    send->values[0] = &send->operand;
  }
  place_arguments(t, send);
  if (!is_inlined) return call_compiled(t, send, survey);

  // A block may be given more arguments than it has registers.
  for (int i = function->arity + 1; i <= send->count; i++) send->window[i] = (Slot){0};
  Position *position = &t->context.position;
  position->frame = inline_frame_for(t->cache, survey, position->frame, t->next);
  t->next = function->code;
  t->next_arrival = ARRIVES_FROM_CALL;
}

void translate_return(Translator *t, Slot *value) {
  Position *position = &t->context.position;
  InlineFrame *frame = position->frame;
  translate_poll(t, STUB_POLL_BEFORE);
  if (!frame->caller) {
    asm_move(t->code, REG_SCRATCH, boxed(t, value, REG_SCRATCH));
    asm_return(t->code);
    t->is_finished = true;
    return;
  }
  if (!value->is_constant) use(t, value);
  const Slot *receiver = slot_at(t, 0);  // It is what keeps the function alive.
  Slot result = receiver->is_constant && !receiver->is_loose ? *value : slot_loosen(*value);
  Value seen = seen_in(t, value);
  memset(slot_at(t, 0), 0, frame->survey->function->frame_size * sizeof(Slot));
  write_frames(t, MIN(position->written_frames, frame->depth - 1));
  position->frame = frame->caller;
  assign(t, slot_at(t, call_site_before(frame->return_address)->result), result, seen);
  t->next = frame->return_address;
  t->next_arrival = frame->survey->return_count > 1 ? ARRIVES_WITH_OTHERS : ARRIVES_FROM_CALL;
}

// A host may do anything to the frame's slots, and to the rest of the VM.
void translate_native_call(Translator *t) {
  Assembler *a = t->code;
  const Function *function = position_function(&t->context.position);
  save_frames(t, 0);
  asm_store(a, BITS_32, MEMBER(REG_SCRATCH_2, Fiber, native_slots), number(function->arity + 1));
  asm_move(a, REG_ARGUMENT_2, pass_slot(t, slot_at(t, 0)));
  asm_move(a, REG_SCRATCH_2, pointer(function->native.run));
  asm_call(a, t->cache->routines.run_native);
  find_frame_again(t, REG_FRAME);
  for (int i = 0; i <= function->arity; i++) t->seen[slot_index(t, slot_at(t, i))] = UNSEEN;
  finish_call(t,
              &(Send){.count = function->arity, .result = slot_at(t, 0), .window = slot_at(t, 0)});
  t->has_called_c = true;
  t->context.position.is_polled = false;
}

// Megamorphic calls

static Value push_frame(Thread *thread, const Function *function) {
  Fiber *fiber = thread->fiber;
  size_t window = call_site_before(fiber->pc)->window;
  if (thread->depth_left <= 0) return raise_stack_overflow(thread);
  if (fiber->registers + window + function->frame_size > thread->stack_limit &&
      !fiber_reserve(thread, window + function->frame_size)) {
    return VALUE_FAILED;
  }
  thread->depth_left--;
  fiber->registers += window;
  frame_set_header(fiber->registers, function, fiber->pc);
  fiber->pc = function->code;
  return VALUE_ABSENT;
}

// Does as the interpreter does. Returns VALUE_ABSENT if it has pushed a frame.
static Value look_up_and_call(Thread *thread, Value *args, Symbol symbol) {
  const Class *class = class_of(&thread->core, args[0]);
  const Method *method = class_find_method(class, symbol);
  MethodKind kind = method_kind(method);
  if (LIKELY(kind == METHOD_BYTECODE)) return push_frame(thread, method->function);
  switch (kind) {
    case METHOD_GETTER: return LOAD_RELAXED(as_instance(args[0])->fields[method->field]);
    case METHOD_SETTER:
      HEAP_STORE(as_instance(args[0])->fields[method->field], args[1]);
      return args[1];
    case METHOD_CONSTRUCTOR: {
      Value instance = value_or_failure(instance_new(thread, as_class(args[0])));
      if (instance == VALUE_FAILED) return instance;
      args[0] = instance;
      return push_frame(thread, method->function);
    }
    case METHOD_CALL_CLOSURE: {
      const Function *function = as_closure(args[0])->function;
      if (function->arity <= method->argument_count) return push_frame(thread, function);
      return raise_error(thread, "Function expects more arguments.");
    }
    case METHOD_PRIMITIVE: {
      STORE_RELAXED(thread->primitive, method->primitive);
      Value outcome = method->primitive->run(thread, args);
      STORE_RELAXED(thread->primitive, NULL);
      return outcome;
    }
    default: return raise_missing_method(thread, class, symbol);
  }
}

static void call_any_method(Translator *t, Send *send) {
  Assembler *a = t->code;
  report_giving_up(t, "this call has had too many kinds of receiver, and looks up each");
  translate_poll(t, STUB_POLL_BEFORE);
  place_arguments_for_c(t, send);
  save_frames(t, 0);
  call_helper(t, look_up_and_call, pass_slot(t, send->window), number(send->symbol));
  Skip has_result = asm_skip(a, asm_compare(a, REG_SCRATCH, UNEQUAL, number(VALUE_ABSENT)));
  asm_call(a, t->cache->routines.run_frame);
  pop_frame(t, send);
  asm_land(a, has_result);
  finish_call(t, send);
}

// Choosing

static void call_closure(Translator *t, Send *send) {
  const Function *function = learn_function(t, send->values[0]);
  if (t->is_finished) return;
  if (!function) return call_any_method(t, send);
  if (function->arity > send->count) return leave_to_interpreter(t, "it raises an error");
  call_function(t, send, function, NULL);
}

static bool translate_intrinsic(Translator *t, Send *send, const Class *class) {
  if (send->superclass) return false;
  if (translate_number_method(t, send, class)) return true;
  return t->is_finished || translate_operator(t, send, class) || t->is_finished ||
         translate_sequence_method(t, send, class) || t->is_finished;
}

void translate_send(Translator *t, Send *send) {
  Slot *receiver = send->values[0];
  if (!send->superclass && translate_operator(t, send, NULL)) return;
  learn_whole_operands(t, send);
  const Class *class = send->superclass ? send->superclass : learn_class(t, receiver);
  if (t->is_finished) return;
  if (!class) return call_any_method(t, send);

  const Method *method = class_find_method(class, send->symbol);
  if (method_kind(method) != METHOD_PRIMITIVE) {
    TELL_OBSERVERS(t->cache, saw_class, position_place(&t->context.position), class);
  }
  switch (method_kind(method)) {
    case METHOD_BYTECODE: return call_function(t, send, method->function, NULL);
    case METHOD_CONSTRUCTOR:
      return call_function(t, send, method->function, as_class(receiver->constant));
    case METHOD_CALL_CLOSURE: return call_closure(t, send);
    case METHOD_GETTER: return load_field(t, receiver, method->field, send->result);
    case METHOD_SETTER:
      store_field(t, receiver, method->field, send->values[1]);
      return assign_argument(t, send, 1);
    case METHOD_PRIMITIVE:
      send->primitive = method->primitive;
      if (!translate_intrinsic(t, send, class)) call_primitive(t, send);
      return;
    default: return leave_to_interpreter(t, "it raises an error");
  }
}
