#include "vm/fiber.h"

#include <sched.h>

#include "vm/errors.h"
#include "vm/frames.h"
#include "vm/list.h"
#include "vm/vm.h"
#include "vm/world.h"

// A fiber takes about as much memory as this many frames, and counts as such against the limit.
enum { FIBER_DEPTH = 8 };

// A stack may hold this many registers for each frame that the depth limit allows, so that runaway
// recursion with large frames also ends before memory does.
enum { REGISTERS_PER_FRAME = 16, MIN_STACK_LIMIT = 1 << 17 };

// Below a fiber's first frame lies one with no function and one register, which takes the result.
enum { FIRST_WINDOW = 1 + FRAME_HEADER_SIZE, FIRST_REGISTER = FRAME_HEADER_SIZE + FIRST_WINDOW };

static const struct {
  CallSite site;
  Op_END_FIBER end;
} FIRST_CALLER = {{.result = 0, .window = FIRST_WINDOW}, {OP_END_FIBER, 0}};

static void push_first_frame(Fiber *fiber, Function *function) {
  fiber->registers = fiber->stack + FIRST_REGISTER;
  frame_set_header(fiber->registers, function, (const uint8_t *)&FIRST_CALLER.end);
  fiber->pc = function->code;
  fiber->depth = FIBER_DEPTH + 1;
  fiber->id = 0;
  fiber->state = FIBER_NEW;
  fiber->is_between_instructions = true;
}

// A size is odd, so that the stack ends short of its cell. Otherwise `stack_limit` would be the
// next cell's address, and keep whatever is there.
static Value *stack_new(Thread *thread, size_t size) {
  Value *stack = allocate_storage(thread, thread->core.fiber, GC_STACK, size * sizeof(Value));
  if (stack) stack[0] = VALUE_NULL;
  return stack;
}

Fiber *fiber_new(Thread *thread, Function *function) {
  uint32_t size = (FIRST_REGISTER + function->frame_size) | 1;
  Value *stack = stack_new(thread, size);
  Fiber *fiber =
      stack ? allocate_object(thread, thread->core.fiber, GC_STACK_OWNER, sizeof *fiber) : NULL;
  if (!fiber) return NULL;
  fiber->stack = stack;
  fiber->stack_size = size;
  push_first_frame(fiber, function);
  return fiber;
}

Value fiber_pending_result(const Fiber *fiber) {
  bool has_returned = fiber->registers && fiber->pc == (const uint8_t *)&FIRST_CALLER.end;
  return has_returned ? fiber->registers[FIRST_CALLER.site.result] : VALUE_NULL;
}

uint64_t fiber_id(Fiber *fiber) {
  static uint64_t last_id;
  if (!fiber->id) fiber->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
  return fiber->id;
}

bool fiber_reserve(Thread *thread, size_t count) {
  Fiber *fiber = thread->fiber;
  size_t base = (size_t)(fiber->registers - fiber->stack);
  if (base + count <= fiber->stack_size) return true;

  size_t limit = (size_t)thread->vm->options.max_depth * REGISTERS_PER_FRAME;
  limit = MIN(MAX(limit, MIN_STACK_LIMIT), UINT32_MAX);
  if (base + count > limit) {
    raise_stack_overflow(thread);
    return false;
  }
  size_t size = MIN(MAX(base + count, (size_t)fiber->stack_size * 2), limit) | 1;
  Value *stack = stack_new(thread, size);
  if (!stack) return false;
  fiber->stack = memcpy(stack, fiber->stack, fiber->stack_size * sizeof(Value));
  fiber->stack_size = (uint32_t)size;
  fiber->registers = stack + base;
  thread->stack_limit = stack + size;
  return true;
}

Value *fiber_ensure_native_slots(Thread *thread, size_t count) {
  if (count > UINT16_MAX) {
    raise_stack_overflow(thread);
    return NULL;
  }
  if (!fiber_reserve(thread, count)) return NULL;
  Fiber *fiber = thread->fiber;
  while (fiber->native_slots < count) fiber->registers[fiber->native_slots++] = VALUE_NULL;
  return fiber->registers;
}

// Ownership

// The owner of a fiber whose frames are being read. That takes microseconds, and no script may
// notice it, so whoever wants the fiber meanwhile waits.
static Thread reader;

ALWAYS_INLINE Thread *take_if_free(Thread *thread, Fiber *fiber) {
  Thread *owner = NULL;
  __atomic_compare_exchange_n(&fiber->owner, &owner, thread, false, __ATOMIC_ACQUIRE,
                              __ATOMIC_RELAXED);
  return owner;
}

COLD static bool claim_after_reader(Thread *thread, Fiber *fiber) {
  Thread *owner;
  while ((owner = take_if_free(thread, fiber)) == &reader) sched_yield();
  return !owner;
}

static bool claim(Thread *thread, Fiber *fiber) {
  if (UNLIKELY(take_if_free(thread, fiber)) && !claim_after_reader(thread, fiber)) return false;
  world_before_resuming(fiber);
  return true;
}

static void release(Fiber *fiber) { STORE_RELEASE(fiber->owner, NULL); }

// Releases the chain from `fiber` up to, but not including, `end`.
static void release_chain(Fiber *fiber, const Fiber *end) {
  while (fiber != end) {
    Fiber *caller = fiber->caller;
    release(fiber);
    fiber = caller;
  }
}

static bool is_over(const Fiber *fiber) { return LOAD_RELAXED(fiber->state) >= FIBER_DONE; }

bool fiber_is_parked(const Fiber *fiber) {
  const Thread *owner = LOAD_RELAXED(fiber->owner);
  return !owner || owner == &reader;
}

static void let_go_of_chain(Fiber *fiber, const Fiber *end) {
  for (Fiber *caller; fiber != end; fiber = caller) {
    caller = fiber->caller;
    if (LOAD_RELAXED(fiber->owner) == &reader) release(fiber);
  }
}

bool fiber_hold(const Thread *thread, Fiber *fiber) {
  for (Fiber *link = fiber; link; link = link->caller) {
    const Thread *owner = take_if_free(&reader, link);
    if (!owner || owner == thread) continue;
    let_go_of_chain(fiber, link);
    return false;
  }
  return true;
}

void fiber_let_go(Fiber *fiber) { let_go_of_chain(fiber, NULL); }

// Switching

ALWAYS_INLINE void set_running(Thread *thread, Fiber *fiber) {
  thread->fiber = fiber;
  thread->stack_limit = fiber->stack + fiber->stack_size;
  thread->depth_left = fiber->depth_budget - fiber->depth;
}

ALWAYS_INLINE Fiber *pause_running(Thread *thread) {
  Fiber *fiber = thread->fiber;
  fiber->depth = fiber->depth_budget - thread->depth_left;
  return fiber;
}

// Hands `value` to the fiber, as its function's argument or as the result of the call it waits in.
ALWAYS_INLINE Value resume(Thread *thread, Fiber *fiber, Value value) {
  if (fiber->state == FIBER_NEW) {
    SEND_EVENT(thread->list, EVENT_FIBER_STARTS, .thread = thread, .fiber = fiber);
    if (frame_function(fiber->registers)->arity > 0) fiber->registers[1] = value;
    STORE_RELAXED(fiber->state, FIBER_STARTED);
    fiber->is_between_instructions = false;
  } else {
    fiber->registers[call_site_before(fiber->pc)->result] = value;
  }
  set_running(thread, fiber);
  return VALUE_SWITCHED;
}

// Lets go of the running fiber, and resumes its caller if it has one.
ALWAYS_INLINE Value return_to_caller(Thread *thread, Value value) {
  Fiber *fiber = pause_running(thread);
  Fiber *caller = fiber->caller;
  fiber->caller = NULL;
  fiber->is_tried = false;
  release(fiber);
  if (caller) return resume(thread, caller, value);
  thread->fiber = NULL;
  return VALUE_SWITCHED;
}

static Value raise_if_over(Thread *thread, const Fiber *fiber, const char *verb) {
  if (!is_over(fiber)) return VALUE_NULL;
  return raise_error(thread, "Cannot %s %s fiber.", verb,
                     LOAD_RELAXED(fiber->state) == FIBER_FAILED ? "an aborted" : "a finished");
}

COLD static Value refuse_call(Thread *thread, Fiber *fiber, bool is_claimed, bool is_try) {
  Thread *owner = LOAD_RELAXED(fiber->owner);
  bool has_caller = is_claimed && fiber->caller;
  if (is_claimed) release(fiber);
  if (raise_if_over(thread, fiber, is_try ? "try" : "call")) return VALUE_FAILED;
  if (fiber->is_root) return raise_error(thread, "Cannot call root fiber.");
  if (owner != thread) return raise_error(thread, "Fiber is running on another thread.");
  if (has_caller || !is_claimed) return raise_error(thread, "Fiber has already been called.");
  return raise_stack_overflow(thread);
}

Value fiber_call(Thread *thread, Fiber *fiber, Value argument, bool is_try) {
  bool is_claimed = claim(thread, fiber);
  if (UNLIKELY(!is_claimed || is_over(fiber) || fiber->caller || fiber->is_root ||
               fiber->depth > thread->depth_left)) {
    return refuse_call(thread, fiber, is_claimed, is_try);
  }
  fiber->caller = pause_running(thread);
  fiber->is_tried = is_try;
  fiber->depth_budget = thread->depth_left;
  return resume(thread, fiber, argument);
}

// C code is waiting for a nested run's root fiber to return, so that run cannot end any other way.
static Value raise_if_nested(Thread *thread, const char *verb) {
  if (LIKELY(!thread->run->outer_fiber)) return VALUE_NULL;
  return raise_error(thread, "Cannot %s across a native call.", verb);
}

ALWAYS_INLINE void note_parking(const Thread *thread) {
  bool *has_parked = &thread->vm->has_parked_a_fiber;
  if (UNLIKELY(!LOAD_RELAXED(*has_parked))) STORE_RELAXED(*has_parked, true);
}

Value fiber_yield(Thread *thread, Value result) {
  if (!thread->fiber->caller && raise_if_nested(thread, "yield")) return VALUE_FAILED;
  note_parking(thread);
  return return_to_caller(thread, result);
}

Value fiber_suspend(Thread *thread) {
  if (raise_if_nested(thread, "suspend")) return VALUE_FAILED;
  note_parking(thread);
  release_chain(pause_running(thread), NULL);
  thread->fiber = NULL;
  return VALUE_SWITCHED;
}

static void recompute_budgets(const Thread *thread, Fiber *first) {
  int64_t left = thread->vm->options.max_depth + FIBER_DEPTH;
  for (const Fiber *fiber = first; fiber; fiber = fiber->caller) left -= fiber->depth;
  for (Fiber *fiber = first; fiber; fiber = fiber->caller) {
    left += fiber->depth;
    fiber->depth_budget = (int32_t)MAX(left, 0);
  }
}

// Claims `target` and its callers, or none of them, as far as the first that the running chain
// shares. A caller that has ended meanwhile is cut off.
static bool claim_up_to_running_chain(Thread *thread, Fiber *target, Fiber **shared) {
  for (*shared = target; *shared; *shared = (*shared)->caller) {
    Fiber *fiber = *shared;
    if (LOAD_RELAXED(fiber->owner) == thread) break;
    if (!claim(thread, fiber)) {
      release_chain(target, fiber);
      return false;
    }
    if (fiber->caller && is_over(fiber->caller)) fiber->caller = NULL;
  }
  return true;
}

Value fiber_transfer(Thread *thread, Fiber *fiber, Value argument) {
  if (raise_if_nested(thread, "transfer")) return VALUE_FAILED;
  Fiber *shared;
  if (!claim_up_to_running_chain(thread, fiber, &shared)) {
    return raise_error(thread, "Fiber is running on another thread.");
  }
  // Only now can no other thread end any of them.
  for (Fiber *link = fiber; link != shared; link = link->caller) {
    if (!is_over(link)) continue;
    release_chain(fiber, shared);
    return raise_if_over(thread, link, "transfer to");
  }
  note_parking(thread);
  release_chain(pause_running(thread), shared);
  recompute_budgets(thread, fiber);
  return resume(thread, fiber, argument);
}

Value fiber_finish(Thread *thread, Value result) {
  Fiber *fiber = thread->fiber;
  STORE_RELEASE(fiber->state, FIBER_DONE);
  fiber->registers = NULL;
  if (fiber->is_root && !fiber->is_exposed) {
    thread->spare_fiber = fiber;
  } else {
    fiber->stack = NULL;
    fiber->stack_size = 0;
  }
  return return_to_caller(thread, result);
}

// Runs

bool fiber_enter_root(Thread *thread, Function *function, const Value *args, size_t count) {
  int32_t budget = thread->vm->options.max_depth + FIBER_DEPTH;
  if (thread->fiber) {
    pause_running(thread);
    budget = thread->depth_left;
  }
  Fiber *fiber = thread->spare_fiber;
  thread->spare_fiber = NULL;
  if (fiber && fiber->stack_size >= FIRST_REGISTER + function->frame_size) {
    push_first_frame(fiber, function);
  } else if (!(fiber = fiber_new(thread, function))) {
    return false;
  }
  for (size_t i = 0; i < count; i++) fiber->registers[i] = args[i];
  fiber->owner = thread;
  fiber->is_root = true;
  fiber->state = FIBER_STARTED;
  fiber->depth_budget = budget;
  set_running(thread, fiber);
  return true;
}

void fiber_leave_run(Thread *thread, Fiber *outer_fiber) {
  thread->fiber = NULL;
  if (outer_fiber) set_running(thread, outer_fiber);
}

static void abandon_chain(Fiber *first) {
  for (Fiber *fiber = first; fiber; fiber = fiber->caller) fiber->state = FIBER_FAILED;
  release_chain(first, NULL);
}

void fiber_abandon_runs(Thread *thread) {
  abandon_chain(thread->fiber);
  for (; thread->run; thread->run = thread->run->outer) abandon_chain(thread->run->outer_fiber);
  thread->fiber = NULL;
}

// Errors

bool fiber_will_catch(const Thread *thread) {
  const Fiber *fiber = thread->fiber;
  while (fiber->caller && !fiber->is_tried) fiber = fiber->caller;
  return fiber->caller != NULL;
}

// Keeps the frames' headers, from which a trace can still be made, and lets go of all else.
static void drop_registers(Fiber *fiber) {
  Value *end = fiber->stack + fiber->stack_size;
  for (Frame frame = frames_of_fiber(fiber); frame.function; frame_next(&frame)) {
    memset(frame.registers, 0, (size_t)(end - frame.registers) * sizeof(Value));
    end = frame.registers - FRAME_HEADER_SIZE;
  }
}

void fiber_unwind(Thread *thread, Value error, bool can_catch) {
  for (bool is_caught = false; thread->fiber && !is_caught;) {
    Fiber *fiber = thread->fiber;
    is_caught = can_catch && fiber->is_tried;
    STORE_RELEASE(fiber->error, error);
    STORE_RELEASE(fiber->state, FIBER_FAILED);
    if (fiber->has_imported) modules_end_loading_in(thread, fiber);
    SEND_EVENT(thread->list, EVENT_FIBER_FAILED, .thread = thread, .fiber = fiber);
    if (can_catch) drop_registers(fiber);
    return_to_caller(thread, error);
  }
}
