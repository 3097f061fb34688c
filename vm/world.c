#include "vm/world.h"

#include <sched.h>

#include "base/clock.h"
#include "gc/mutators.h"
#include "vm/fiber.h"
#include "vm/frames.h"
#include "vm/heap_walk.h"
#include "vm/safepoint.h"
#include "vm/vm.h"

Mutex world_lock = MUTEX_INITIALIZER(LOCK_WORLD);
ThreadList *world_first;
uint32_t world_cycle;

// Guarded by the lock.
static struct {
  Thread *caller;  // Of the pause, or NULL.
  bool has_caller_waited;
  ThreadState state_before_waiting;
  int callbacks;  // See world_suspend_for_callback. They are all on one thread, nested.
  pthread_t callback_thread;
  Condition callback_ended;
} world = {.callback_ended = {.handle = PTHREAD_COND_INITIALIZER}};

// Stopping

static bool is_other_in_callback(void) {
  return world.callbacks > 0 && !pthread_equal(world.callback_thread, pthread_self());
}

void world_await_callbacks(void) {
  while (is_other_in_callback()) condition_wait(&world.callback_ended, &world_lock);
}

static bool try_lock(void) {
  if (!mutex_try_lock(&world_lock)) return false;
  if (world.callbacks == 0) return true;
  mutex_unlock(&world_lock);
  return false;
}

// A thread that waits for another's pause must count as stopped. It stays so for its own, since
// becoming runnable may park it for good, with the lock.
static bool begin(GcAllocator *allocator, GcPurpose purpose) {
  Thread *caller = allocator ? (Thread *)((char *)allocator - offsetof(Thread, allocator)) : NULL;
  bool must_wait = !try_lock();
  if (must_wait && purpose == GC_TRY_TO_STOP) return false;
  ThreadState state = THREAD_NATIVE;
  if (must_wait && caller) state = thread_set_state(caller, THREAD_SUSPENDED);
  if (must_wait) mutex_lock(&world_lock);
  if (purpose == GC_WAIT_TO_STOP) world_await_callbacks();
  world.caller = caller;
  world.has_caller_waited = must_wait && caller;
  world.state_before_waiting = state;
  return true;
}

static void end(void) {
  Thread *waiter = world.has_caller_waited ? world.caller : NULL;
  ThreadState state = world.state_before_waiting;
  mutex_unlock(&world_lock);
  if (waiter) thread_set_state(waiter, state);
}

static bool is_last(void) { return !world_first || !world_first->next_in_world; }

static void resume_before(const ThreadList *end_of_stopped) {
  for (ThreadList *list = world_first; list != end_of_stopped; list = list->next_in_world) {
    if (!list->is_suspended_for_callback) safepoint_resume_all(list);
  }
}

static bool stop(int64_t deadline_ns) {
  FOR_EACH_THREAD_LIST (list) {
    Thread *self = world.caller && world.caller->list == list ? world.caller : NULL;
    if (list->is_suspended_for_callback || safepoint_try_suspend_all(list, self, deadline_ns))
      continue;
    resume_before(list);
    return false;
  }
  return true;
}

static void resume(void) { resume_before(NULL); }

ThreadList *world_suspend_for_callback(ThreadList *list, Thread *self) {
  begin(self ? &self->allocator : NULL, GC_WAIT_TO_STOP);
  world.callbacks++;
  world.callback_thread = pthread_self();
  list->is_suspended_for_callback = true;
  end();
  return safepoint_suspend_all(list, self);
}

void world_resume_after_callback(ThreadList **list) {
  safepoint_resume_all(*list);
  SCOPED_LOCK(&world_lock);
  (*list)->is_suspended_for_callback = false;
  world.callbacks--;
  condition_broadcast(&world.callback_ended);
}

// Marking

typedef struct {
  GcMarker *marker;
  Frame frame;
} FiberMarking;

static void mark_register(void *context, Register reg, UNUSED const LocalEntry *local) {
  const FiberMarking *marking = context;
  gc_mark(marking->marker, marking->frame.registers[reg]);
}

// Returns false once another thread has marked the fiber.
static bool win_fiber(Fiber *fiber) {
  for (;; sched_yield()) {
    uint32_t seen = LOAD_ACQUIRE(fiber->marked_in);
    if (seen == world_cycle) return false;
    if (seen != world_cycle - 1 &&
        __atomic_compare_exchange_n(&fiber->marked_in, &seen, world_cycle - 1, false,
                                    __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      return true;
    }
  }
}

static void mark_fiber(GcMarker *marker, void *object) {
  Fiber *fiber = object;
  if (!win_fiber(fiber)) return;
  gc_mark(marker, value_from_object(fiber->header.class));
  gc_mark(marker, value_from_object(fiber->stack));
  gc_mark(marker, value_from_object(fiber->caller));
  gc_mark(marker, fiber->error);
  gc_mark(marker, fiber_pending_result(fiber));
  FiberMarking marking = {marker, frames_of_fiber(fiber)};
  for (; marking.frame.function; frame_next(&marking.frame)) {
    gc_mark(marker, value_from_object(marking.frame.function));
    frame_visit_live_registers(&marking.frame, mark_register, &marking);
  }
  STORE_RELEASE(fiber->marked_in, world_cycle);
}

static void mark_chain(GcMarker *marker, Fiber *fiber) {
  gc_mark(marker, value_from_object(fiber));
  for (; fiber; fiber = fiber->caller) mark_fiber(marker, fiber);
}

static void mark_thread(GcMarker *marker, Thread *thread) {
  thread->spare_fiber = NULL;  // It would be used again without being claimed.
  mark_chain(marker, thread->fiber);
  for (const Run *run = thread->run; run; run = run->outer) mark_chain(marker, run->outer_fiber);
  for (const Kept *kept = thread->kept; kept; kept = kept->outer) {
    gc_mark_range(marker, kept->start, kept->size);
  }
}

static void mark_threads(GcMarker *marker) {
  world_cycle += 2;
  FOR_EACH_THREAD_LIST (list) {
    FOR_EACH_THREAD (thread, list) mark_thread(marker, thread);
  }
}

// Verifying

// If a register that the program needs is taken for dead, the tests soon see it turn to null.
static void note_reached(void *context, Object *object) {
  GcSnapshot *snapshot = context;
  const void *storage = object_storage(object);
  CHECK(ARRAY_PUSH(&snapshot->cells, object) && (!storage || ARRAY_PUSH(&snapshot->cells, storage)),
        "no memory to verify the heap");
  if (kind_of(object) == KIND_FIBER) fiber_clear_dead_registers((Fiber *)object);
}

static GcSnapshot list_reachable(void) {
  GcSnapshot snapshot = {.is_free_of_races = is_last() && world.caller->list->last_id == 1};
  CHECK(heap_walk(world.caller->vm, note_reached, &snapshot), "no memory to verify the heap");
  return snapshot;
}

// Joining

void world_add(ThreadList *list) {
  static const GcMutators MUTATORS = {begin,  end,          is_last,        stop,
                                      resume, mark_threads, list_reachable, mark_fiber};
  SCOPED_LOCK(&world_lock);
  if (!gc_mutators) gc_mutators = &MUTATORS;
  list->next_in_world = world_first;
  world_first = list;
}

void world_remove(ThreadList *list) {
  SCOPED_LOCK(&world_lock);
  ThreadList **link = &world_first;
  while (*link != list) link = &(*link)->next_in_world;
  *link = list->next_in_world;
}
