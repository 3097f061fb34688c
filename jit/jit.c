// The compiler's dealings with the VM: deciding what is hot, going in, and dropping code.

#include "jit/jit.h"

#include <stdlib.h>

#include "base/clock.h"
#include "jit/cache.h"
#include "vm/fiber.h"
#include "vm/frames.h"
#include "vm/safepoint.h"

// Compiling an instruction takes as long as interpreting it some hundreds of times. The interpreter
// has counted up to 256 visits by the time it asks, but roughly, since places share its counters.
// These are counted on top. Each time that the cache fills, it takes twice as many.
enum { HOT_VISITS = 300, MAX_DOUBLINGS = 10 };

// Setting up a cache takes as long as this many times 256 visits, so a short script never does.
enum { WARM_UP = 128, MAX_SPARE_CACHES = 4 };

// Going in and out takes about 70 ns. A stay that is shorter than this may not make up for that.
enum { SHORT_STAY_NS = 250, TOLERATED_SHORT_STAYS = 16 };

// In `places`, which holds counts below it, and addresses above.
enum { REFUSED = 1 << 20 };

bool jit_is_supported(void) {
#ifdef __SANITIZE_THREAD__
  return false;  // It would not see the ordering that compiled code keeps.
#else
  return asm_is_supported();
#endif
}

// Caches

static CodeCache *take_cache(Jit *jit, Thread *thread) {
  SCOPED_LOCK(&thread->list->lock);
  CodeCache *cache = jit->caches;
  while (cache && cache->thread) cache = cache->next;
  if (!cache) {
    if (!(cache = calloc(1, sizeof *cache))) return NULL;
    *cache = (CodeCache){.jit = jit, .next = jit->caches};
    jit->caches = cache;
  }
  cache->thread = thread;
  return thread->data[THREAD_DATA_JIT] = cache;
}

static CodeCache *cache_of(Thread *thread) {
  CodeCache *cache = thread->data[THREAD_DATA_JIT];
  return LIKELY(cache) ? cache : take_cache(thread->vm->jit.context, thread);
}

static void on_attach(void *context, const Event *event) {
  const Jit *jit = context;
  if (jit->options.is_eager) memset(event->thread->heat, HEAT_HOT, sizeof event->thread->heat);
}

// A few caches are kept for threads to come, which are likely to run the same code, and may be too
// short to compile it again. At shutdown all wait for jit_free.
static void on_detach(void *context, const Event *event) {
  Jit *jit = context;
  CodeCache *cache = event->thread->data[THREAD_DATA_JIT];
  if (!cache) return;
  event->thread->data[THREAD_DATA_JIT] = cache->thread = NULL;
  int spares = 0;
  for (const CodeCache *each = jit->caches; each; each = each->next) spares += !each->thread;
  if (spares <= MAX_SPARE_CACHES || LOAD_RELAXED(jit->is_stopped)) return;
  CodeCache **link = &jit->caches;
  while (*link != cache) link = &(*link)->next;
  *link = cache->next;
  cache_free(cache);
}

void jit_drop_code(Jit *jit, const char *reason) {
  SCOPED_LOCK(&jit->vm->threads->lock);
  for (CodeCache *cache = jit->caches; cache; cache = cache->next) {
    cache_drop(cache, reason);
    if (cache->thread) thread_request(cache->thread, 0);
  }
}

static void do_nothing(UNUSED Thread *thread, UNUSED void *context) {}

// A thread that has answered the checkpoint has left the code, which has the old value in it.
static void forget_variable(Thread *thread) {
  Jit *jit = thread->vm->jit.context;
  __atomic_add_fetch(&jit->broken_assumptions, 1, __ATOMIC_RELAXED);
  jit_drop_code(jit, "a variable that had kept its first value was assigned to");
  safepoint_run_checkpoint(thread->list, thread, do_nothing, NULL, NO_DEADLINE);
}

// Going in

void jit_mark_hot(Thread *thread, Function *function) {
  function->is_known_hot = true;
  *thread_heat_at(thread, function->code) = HEAT_HOT;
}

static bool is_known_hot(const Fiber *fiber) {
  const Function *function = frame_function(fiber->registers);
  return function && function->is_known_hot;
}

static uint64_t compile_entry(CodeCache *cache, const Function *function) {
  const char *refusal = cache->refusal;
  if (!refusal) {
    if (!cache_prepare(cache)) return cache_is_dropped(cache) ? 0 : REFUSED;
    Survey *survey = cache_survey(cache, function);
    if (!(refusal = survey->refusal)) return (uintptr_t)stub_compile_entry(cache, survey);
  }
  TELL_OBSERVERS(cache, gave_up, (JitPlace){function, 0, 0, function}, refusal);
  return REFUSED;
}

// Counts a visit to the fiber's next instruction. Tells whether the dispatcher will find code
// there.
static bool find_entry(CodeCache *cache, const Fiber *fiber) {
  if (UNLIKELY(cache_is_dropped(cache))) cache_empty(cache);
  size_t index = code_entry_index(fiber->pc);
  if (LIKELY(cache->records && cache->entries[index].pc == fiber->pc)) return true;

  uint64_t *place = word_map_insert(&cache->places, (uintptr_t)fiber->pc);
  if (!place) return false;
  bool is_eager = cache->jit->options.is_eager;
  bool is_due = is_eager || (is_known_hot(fiber) && cache->times_full == 0);
  if (*place < (is_due ? 0 : (uint64_t)HOT_VISITS << MIN(cache->times_full, MAX_DOUBLINGS))) {
    ++*place;
    return false;
  }
  if (*place < REFUSED) *place = compile_entry(cache, frame_function(fiber->registers));
  if (*place == REFUSED && !is_eager) *thread_heat_at(cache->thread, fiber->pc) = 0;
  if (*place <= REFUSED) return false;
  cache->entries[index] = (CodeEntry){fiber->pc, (const uint8_t *)(uintptr_t)*place};
  return true;
}

// A native method may start a run of its own, and so come here again.
static Value enter(CodeCache *cache, Thread *thread) {
  void *outer_base = cache->stack_base;
  int32_t outer_floor = thread->depth_floor;
  Value outcome = cache->routines.enter(thread);
  cache->stack_base = outer_base;
  thread->depth_floor = outer_floor;
  return outcome;
}

// Going in and out costs as much as interpreting a few instructions.
static bool is_worth_entering(CodeCache *cache, const Fiber *fiber) {
  enum { SHORT_FUNCTION_SIZE = 80 };
  if (cache->jit->options.is_eager) return true;
  if (UNLIKELY(cache->warm_up < WARM_UP) && !is_known_hot(fiber)) {
    return ++cache->warm_up == WARM_UP;
  }
  const Function *function = frame_function(fiber->registers);
  return !function || fiber->pc != function->code || function->code_size > SHORT_FUNCTION_SIZE;
}

typedef enum { STAY_NEVER_BEGAN, STAY_ENDED, STAY_LEFT, STAY_FAILED } Stay;

static Stay stay(CodeCache *cache, Thread *thread) {
  Stay how = STAY_NEVER_BEGAN;
  for (Fiber *fiber; (fiber = thread->fiber) && !LOAD_RELAXED(thread->must_leave);) {
    if (!frame_function(fiber->registers)) {
      if (!fiber->caller) break;  // The run ends.
      fiber_finish(thread, fiber->registers[0]);
      continue;
    }
    if (!find_entry(cache, fiber)) break;
    Value outcome = enter(cache, thread);
    if (outcome == VALUE_FAILED) return STAY_FAILED;
    if (outcome == VALUE_ABSENT) return STAY_LEFT;
    how = STAY_ENDED;
    if (outcome != VALUE_SWITCHED) thread->fiber->registers[0] = outcome;
  }
  return how;
}

static void tell_of_error(CodeCache *cache, const Thread *thread) {
  Frame frame = frames_of_thread(thread);
  if (frame.function && frame.function->kind == FUNCTION_NATIVE) frame_next(&frame);
  if (!frame.function) return;
  JitPlace place = {frame.function, frame_offset(&frame), 0, frame.function};
  TELL_OBSERVERS(cache, left, place, "it raises an error");
}

// A loop that leaves at every turn is better interpreted. With its heat at 0, the interpreter asks
// again only after 256 visits. A duration of 0 is not known.
static void weigh_stay(CodeCache *cache, const Function *function, const uint8_t *pc,
                       int64_t duration_ns) {
  bool is_short = duration_ns > 0 && duration_ns < SHORT_STAY_NS;
  cache->short_stays = is_short ? cache->short_stays + 1 : 0;
  if (cache->short_stays <= TOLERATED_SHORT_STAYS || !function) return;
  *thread_heat_at(cache->thread, pc) = 0;
  if (pc == function->code) return;  // It may have returned, and its caller have left.
  TELL_OBSERVERS(cache, gave_up, (JitPlace){function, (uint32_t)(pc - function->code), 0, function},
                 "a later line leaves compiled code so soon that most turns are interpreted");
}

static bool run_hot_code(Thread *thread) {
  CodeCache *cache = cache_of(thread);
  if (!cache || !is_worth_entering(cache, thread->fiber)) return true;
  const Function *function = frame_function(thread->fiber->registers);
  const uint8_t *pc = thread->fiber->pc;
  *thread_heat_at(thread, pc) = HEAT_HOT;
  int64_t start_ns = cache->has_left ? clock_now_ns() : 0;
  Stay how = stay(cache, thread);
  if (how == STAY_NEVER_BEGAN) return true;
  cache->has_left = how != STAY_ENDED && !cache->jit->options.is_eager;
  weigh_stay(cache, function, pc, cache->has_left && start_ns ? clock_now_ns() - start_ns : 0);
  if (how == STAY_FAILED && LOAD_RELAXED(cache->jit->observers)) tell_of_error(cache, thread);
  return how != STAY_FAILED;
}

// Life cycle

Jit *jit_new(Vm *vm, JitOptions options) {
  static EventHandler *const HANDLERS[EVENT_COUNT] = {
      [EVENT_THREAD_ATTACH] = on_attach, [EVENT_THREAD_DETACH] = on_detach};
  Jit *jit = malloc(sizeof *jit);
  if (!jit) return NULL;
  *jit = (Jit){vm, options, .listener = {HANDLERS, jit, .survives_fork = true}};
  events_listen(vm->threads, &jit->listener, ALL_EVENTS);
  vm->jit = (JitHooks){jit, run_hot_code, forget_variable};
  return jit;
}

void jit_stop(Jit *jit) {
  STORE_RELAXED(jit->is_stopped, true);
  STORE_RELEASE(jit->observers, NULL);
  jit_drop_code(jit, "the VM is shutting down");
}

void jit_free(Jit *jit) {
  for (CodeCache *next; jit->caches; jit->caches = next) {
    next = jit->caches->next;
    cache_free(jit->caches);
  }
  free(jit);
}

void jit_after_fork(Jit *jit) {
  jit->observers = NULL;
  for (CodeCache *cache = jit->caches; cache; cache = cache->next) {
    cache_drop(cache, "the process forked");
    code_memory_discard(&cache->memory);
  }
}

void jit_observe(Jit *jit, JitObserver *observer) {
  SCOPED_LOCK(&jit->vm->threads->lock);
  observer->next = jit->observers;
  STORE_RELEASE(jit->observers, observer);
}
