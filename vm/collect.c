#include "vm/collect.h"

#include <stdlib.h>

#include "base/clock.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/heap_walk.h"
#include "vm/safepoint.h"
#include "vm/vm.h"

// `skipped` is the running fiber, to leave that out, or NULL.
static void clear_dead_registers(Thread *thread, const Fiber *skipped) {
  const Fiber *cleared = skipped;
  for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame)) {
    if (frame.fiber != cleared) fiber_clear_dead_registers(frame.fiber);
    cleared = frame.fiber;
  }
  thread->spare_fiber = NULL;
}

void collect_clear_own_registers(Thread *thread) {
  if (thread->fiber) fiber_clear_dead_registers_while_running(thread->fiber);
  clear_dead_registers(thread, thread->fiber);
}

static void clear_if_parked(UNUSED void *context, Object *object) {
  Fiber *fiber = (Fiber *)object;
  if (kind_of(object) == KIND_FIBER && fiber_is_parked(fiber)) fiber_clear_dead_registers(fiber);
}

static void let_go_of_garbage(Thread *thread, UNUSED void *context) {
  clear_dead_registers(thread, NULL);
  gc_allocator_empty(&thread->allocator);
}

// A conservative collector takes any stale word for a reference.
static void clear_stale_words(Vm *vm, Thread *self) {
  gc_begin_preparing();
  safepoint_run_checkpoint(vm->threads, self, let_go_of_garbage, NULL, NO_DEADLINE);
  // Only a walk finds parked fibers. If it has no memory to finish, less is freed.
  if (LOAD_RELAXED(vm->has_parked_a_fiber)) {
    SCOPED_SUSPEND_ALL(vm->threads, self);
    UNUSED bool is_whole = heap_walk_script(vm, clear_if_parked, NULL);
  }
}

void collect_garbage(Vm *vm, Thread *self, const char *cause) {
  if (!gc_is_exact()) clear_stale_words(vm, self);
  gc_collect(self ? &self->allocator : NULL, cause);
}

void collect_as_needed(Thread *thread) {
  __atomic_fetch_and(&thread->requests, ~REQUEST_GC_NEEDS, __ATOMIC_RELAXED);
  if (!gc_meet_needs(&thread->allocator)) raise_out_of_memory(thread);
  if (thread->allocator.needs) thread_request(thread, REQUEST_GC_NEEDS);
  if (gc_finalizers_are_due(&thread->vm->finalizers)) thread_request(thread, REQUEST_FINALIZE);
}

// The first round takes a snapshot without the C locals, and its encore frees what only they held.
void thread_stress_collector(Thread *thread) {
  while (thread->allocator.needs && thread->state == THREAD_RUNNABLE) {
    CHECK(gc_meet_needs(&thread->allocator), "stress took the heap past its limit");
  }
}

typedef ARRAY(Object *) Objects;

// If a register that the program needs is taken for dead, the tests soon see it turn to null.
static void note_reached(void *reached, Object *object) {
  CHECK(ARRAY_PUSH((Objects *)reached, object), "no memory to verify the heap");
  if (kind_of(object) == KIND_FIBER) fiber_clear_dead_registers((Fiber *)object);
}

static void *check_all_marked(void *context) {
  const Objects *reached = context;
  for (size_t i = 0; i < reached->count; i++) {
    CHECK(gc_is_marked(reached->items[i]), "a reachable object was not marked");
    const void *storage = object_storage(reached->items[i]);
    CHECK(!storage || gc_is_marked(storage), "a reachable object's storage was not marked");
  }
  return NULL;
}

void collect_and_verify(Thread *thread) {
  Objects reached = {0};
  SCOPED_SUSPEND_ALL(thread->list, thread);
  CHECK(heap_walk(thread->vm, note_reached, &reached), "no memory to verify the heap");
  gc_collect(&thread->allocator, "Stress");
  gc_run_exclusively(check_all_marked, &reached);
  free(reached.items);
}
