#include "profiler/sampler/sampler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "base/os_load.h"
#include "base/os_thread.h"
#include "gc/events.h"
#include "profiler/sampler/meter.h"
#include "profiler/sampler/origins.h"
#include "profiler/sampler/stack_walk.h"
#include "vm/fiber.h"
#include "vm/frames.h"
#include "vm/safepoint.h"
#include "vm/vm.h"

// The time profile, the allocation profile, the report's two, and the recorder's three.
enum { MAX_SINKS = 7 };

// Of the fibers that wait on one thread, a sample walks only so many, and they stand for the rest.
enum { MAX_SAMPLED_WAITERS = 8 };

// How long a sink that is leaving waits for the last answers.
#define BARRIER_NS (100 * NS_PER_MS)

// Among hundreds of threads, ticks come less often, so that they hold the list's lock for only a
// few percent of the time. These are what a thread adds to the shortest period.
enum { IDLE_THREAD_NS = 2000, CHARGED_THREAD_NS = 30000 };

// Of each thread's script clock, from one tick to the next. Each takes about half a microsecond.
enum { PAUSES_PER_TICK = 4 };

typedef struct {
  uint32_t count;
  int64_t time_ns;
} Debt;

// What one thread owes one sink.
typedef struct {
  Meter meter;  // Turns its clock into debt.
  bool has_samples;
  Debt running;
  Debt collecting;
} Account;

// Under the sampler's lock, but for what is marked.
typedef struct {
  Account accounts[MAX_SINKS];
  Sighting sighting;
  bool owes;
  int asking_core;        // The sampler's.
  bool was_in_script;     // When it began to owe.
  int64_t collection_ns;  // gc_thread_collection_ns at its last answer.

  const NativeMethod *primitive;  // Atomic, since the thread may be answering as it is noted.
  bool is_to_be_asked;            // Under the list's lock.
} SampledThread;

typedef struct {
  SampleSink *sink;  // NULL in a free slot.
  int64_t due_ns;
  int64_t period_ns;  // The sink's, or longer.
  int64_t last_tick_ns;
  uint64_t unanswered;
  int64_t unclaimed;  // Time or bytes that no sample has stood for yet.
} Slot;

typedef struct {
  int kernel_id;  // 0 for nobody.
  int core;
} Whereabouts;

struct Sampler {
  Vm *vm;
  SampledScheduler scheduler;
  Listener listener;
  Daemon *daemon;  // While there is a sink for time. Under the list's lock.

  // Guards the rest. A slot gains or loses its sink only under the list's lock as well.
  Mutex lock;
  Condition answered;
  Slot slots[MAX_SINKS];
  ActivityFinder finder;
  uint64_t draws;
  Whereabouts running;  // Of the last thread to answer for itself since the last tick.
};

static SampledThread *sampled_of(const Thread *thread) {
  return thread->data[THREAD_DATA_PROFILER];
}

static bool is_for_time(const Slot *slot) {
  return slot->sink && slot->sink->kind != PROFILE_ALLOCATION;
}

static bool is_runnable(const Thread *thread) {
  return LOAD_ACQUIRE(thread->state) == THREAD_RUNNABLE;
}

static int64_t read_clock(const Slot *slot, const Thread *thread) {
  if (slot->sink->kind == PROFILE_WALL) return clock_now_ns();
  return script_clock_read_ns(&thread->script_clock, thread->cpu_clock);
}

static Account *account_of(const Sampler *sampler, const Slot *slot, const Thread *thread) {
  return &sampled_of(thread)->accounts[slot - sampler->slots];
}

static uint64_t draw_random(Sampler *sampler) { return hash_word(hash_word(++sampler->draws)); }

// Answering.

// Each fiber that waits in the scheduler is charged its whole wait, as a thread is.
static void pay_for_waiters(Sampler *sampler, SampleSink *sink, Sample sample) {
  const Thread *thread = sample.thread;
  size_t count = sampler->scheduler.count_waiters(thread);
  if (count == 0) return;
  size_t stride = (count + MAX_SAMPLED_WAITERS - 1) / MAX_SAMPLED_WAITERS;
  sample.weight *= (int64_t)stride;
  for (size_t i = draw_random(sampler) % stride; i < count; i += stride) {
    Fiber *fiber = sampler->scheduler.waiter_at(thread, i);
    if (!fiber_hold(thread, fiber)) continue;
    sample.activity = (Activity){.waiter = fiber};
    if (fiber->state == FIBER_STARTED) sink->take(sink, &sample);
    fiber_let_go(fiber);
  }
}

// Time outside any script is the host's or the runtime's own, and is let off.
static void pay(Sampler *sampler, Slot *slot, Debt *debt, const Thread *thread, Activity activity) {
  Sample sample = {.thread = thread, .activity = activity, .weight = debt->time_ns};
  bool is_miss = activity.place == PLACE_UNKNOWN;
  *(is_miss ? &sample.misses : &sample.count) = debt->count;
  bool is_wall = !is_miss && slot->sink->kind == PROFILE_WALL;
  if (is_wall) pay_for_waiters(sampler, slot->sink, sample);
  bool is_paid = is_wall && sampler->scheduler.is_idle(thread);
  if (is_miss || (!is_paid && frames_of_thread(thread).function)) {
    slot->sink->take(slot->sink, &sample);
  }
  // After one tick, it may have run ahead. After more, it was in C code.
  if (activity.is_compiled && sample.count == 1 && !activity.built_in.signature &&
      sampled_of(thread)->asking_core != os_thread_core()) {
    slot->sink->distant_samples++;
  }
  slot->unanswered -= debt->count;
  *debt = (Debt){0};
}

// The CPU time of a burst that has ended before the answer was not used by sleeping, nor by the
// host. So it goes back on the meter.
static void cancel_late_sample(Slot *slot, Account *account) {
  account->meter.charged_ns -= account->running.time_ns;
  account->meter.was_running = false;
  slot->unanswered -= account->running.count;
  account->running = (Debt){0};
}

// Tells, without a system call, that the thread is using no CPU time for a script.
static bool is_idle(const Thread *thread) {
  ThreadState state = LOAD_ACQUIRE(thread->state);
  return script_clock_is_paused(&thread->script_clock) ||
         (state != THREAD_RUNNABLE && (state != THREAD_NATIVE || LOAD_RELAXED(thread->is_parked)));
}

static bool has_burst_ended(const Thread *thread) {
  if (is_idle(thread)) return true;
  Frame frame = frames_of_thread(thread);
  if (!frame.function) return sampled_of(thread)->was_in_script;
  // The stub by which a host calls has no place in a profile, unless it has called a primitive.
  if (frame.function->kind == FUNCTION_CALL_STUB) frame_next(&frame);
  return !frame.function && !LOAD_RELAXED(sampled_of(thread)->primitive);
}

static void pay_account(Sampler *sampler, Slot *slot, const Thread *thread, bool has_collected) {
  SampledThread *sampled = sampled_of(thread);
  Account *account = account_of(sampler, slot, thread);
  // If several ticks went unanswered, the thread really was busy here, in C code.
  if (slot->sink->kind == PROFILE_CPU && account->running.count == 1 && has_burst_ended(thread)) {
    cancel_late_sample(slot, account);
  }
  Sighting sighting = sampled->sighting;
  sighting.primitive = LOAD_RELAXED(sampled->primitive);
  if (account->running.count > 0) {
    pay(sampler, slot, &account->running, thread,
        activity_find(&sampler->finder, thread, &sighting));
  }
  if (account->collecting.count > 0) {
    // Another thread's collection costs this one no CPU time, but may keep it waiting.
    bool has_waited = clock_now_ns() - sighting.asked_ns > SLOW_INSTRUCTION_NS;
    sighting.is_collecting = has_collected || (slot->sink->kind == PROFILE_WALL && has_waited);
    pay(sampler, slot, &account->collecting, thread,
        activity_find(&sampler->finder, thread, &sighting));
  }
}

static void answer(void *context, const Event *event) {
  Sampler *sampler = context;
  const Thread *thread = event->thread;
  SCOPED_LOCK(&sampler->lock);
  SampledThread *sampled = sampled_of(thread);
  if (!sampled) return;
  // On the sampler's own thread, which never collects, this reads 0.
  int64_t collection_ns = gc_thread_collection_ns();
  bool has_collected = collection_ns > sampled->collection_ns;
  if (has_collected) sampled->collection_ns = collection_ns;

  for (Slot *slot = sampler->slots; slot < sampler->slots + MAX_SINKS; slot++) {
    if (is_for_time(slot)) pay_account(sampler, slot, thread, has_collected);
  }
  sampled->owes = false;
  if (is_runnable(thread)) sampler->running = (Whereabouts){thread->kernel_id, os_thread_core()};
  condition_broadcast(&sampler->answered);
}

// For a thread that will not answer. Its time is kept, though we cannot say where it went.
static void write_off(Sampler *sampler, Slot *slot, const Thread *thread) {
  Account *account = account_of(sampler, slot, thread);
  Activity activity = {.place = PLACE_UNKNOWN};
  if (account->running.count > 0) pay(sampler, slot, &account->running, thread, activity);
  activity.is_collecting = true;
  if (account->collecting.count > 0) pay(sampler, slot, &account->collecting, thread, activity);
}

// Ticks. These run under the list's lock.

// Returns the CPU time that a sample would stand for, or 0 if the thread is not running.
static int64_t weigh_cpu(const Slot *slot, Meter *meter, const Thread *thread, int64_t gap_ns) {
  // A paused clock can be read with no system call.
  if (script_clock_is_paused(&thread->script_clock)) {
    return meter_pass(meter, read_clock(slot, thread));
  }
  if (is_idle(thread)) return meter_pass(meter, meter->read_ns);
  int64_t clock_ns = read_clock(slot, thread);
  // A native thread may be computing or blocked in a system call, and only the kernel knows which.
  bool may_be_running = meter->was_running || clock_ns > meter->read_ns;
  if (is_runnable(thread) || (may_be_running && os_thread_is_running(thread->kernel_id))) {
    return meter_charge(meter, clock_ns, slot->period_ns, gap_ns);
  }
  return meter_pass(meter, clock_ns);
}

// Threads that live for less than a period are seldom sampled. One that is stands for the others
// too, so it takes over the balance that they have left behind.
static int64_t weigh(Slot *slot, Account *account, const Thread *thread, int64_t tick_ns) {
  Meter meter = account->meter;
  int64_t inherited_ns = account->has_samples ? 0 : slot->unclaimed;
  int64_t gap_ns = tick_ns - slot->last_tick_ns;
  meter.charged_ns -= inherited_ns;
  int64_t weight_ns = slot->sink->kind == PROFILE_CPU
                          ? weigh_cpu(slot, &meter, thread, gap_ns)
                          : meter_charge(&meter, tick_ns, slot->period_ns, gap_ns);
  if (weight_ns > 0) {
    slot->unclaimed -= inherited_ns;
    account->has_samples = true;
  } else {
    meter.charged_ns += inherited_ns;
  }
  account->meter = meter;
  return weight_ns;
}

static void begin_sighting(const Thread *thread) {
  SampledThread *sampled = sampled_of(thread);
  sampled->sighting =
      (Sighting){.asked_ns = clock_now_ns(), .cpu_when_asked_ns = clock_read_ns(thread->cpu_clock)};
  STORE_RELAXED(sampled->primitive, NULL);
  sampled->was_in_script = LOAD_RELAXED(thread->run);
  sampled->asking_core = os_thread_core();
  sampled->owes = true;
}

// Returns whether the thread owes anything.
static bool charge_thread(Sampler *sampler, Thread *thread, int64_t tick_ns) {
  script_clock_allow_pauses(&thread->script_clock, PAUSES_PER_TICK);
  for (Slot *slot = sampler->slots; slot < sampler->slots + MAX_SINKS; slot++) {
    if (!is_for_time(slot) || slot->due_ns > tick_ns) continue;
    Account *account = account_of(sampler, slot, thread);
    int64_t weight_ns = weigh(slot, account, thread, tick_ns);
    if (weight_ns == 0) continue;
    bool is_collecting =
        is_runnable(thread) && (gc_is_collecting() || LOAD_RELAXED(thread->allocator.is_assisting));
    Debt *debt = is_collecting ? &account->collecting : &account->running;
    debt->count++;
    debt->time_ns += weight_ns;
    slot->unanswered++;
    if (!sampled_of(thread)->owes) begin_sighting(thread);
  }
  return sampled_of(thread)->owes;
}

// Returns the shortest period that so many threads allow.
static int64_t charge_threads(Sampler *sampler, int64_t tick_ns) {
  int64_t shortest_ns = 0;
  SCOPED_LOCK(&sampler->lock);
  FOR_EACH_THREAD (thread, sampler->vm->threads) {
    SampledThread *sampled = sampled_of(thread);
    if (!sampled) continue;
    sampled->is_to_be_asked = charge_thread(sampler, thread, tick_ns);
    shortest_ns += sampled->is_to_be_asked ? CHARGED_THREAD_NS : IDLE_THREAD_NS;
  }
  return shortest_ns;
}

// The primitive is read after the request, when the thread can no longer start another.
static void ask(Thread *thread) {
  thread_request(thread, REQUEST_SAMPLE);
  const NativeMethod *primitive = LOAD_RELAXED(thread->primitive);
  if (primitive) STORE_RELAXED(sampled_of(thread)->primitive, primitive);
  sampled_of(thread)->is_to_be_asked = false;
}

// Only this needs the fence, which interrupts every running thread. A thread that stops being
// runnable just as it is asked may overlook the request, but the next tick finds it here.
static void answer_for_stopped_threads(ThreadList *list) {
  bool has_asked = false;
  FOR_EACH_THREAD (thread, list) {
    if (!sampled_of(thread) || !sampled_of(thread)->is_to_be_asked || is_runnable(thread)) continue;
    ask(thread);
    has_asked = true;
  }
  if (!has_asked) return;
  safepoint_fence(list);
  FOR_EACH_THREAD (thread, list) {
    bool is_asked = LOAD_RELAXED(thread->requests) & REQUEST_SAMPLE;
    if (is_asked && !sampled_of(thread)->is_to_be_asked && !is_runnable(thread)) {
      safepoint_answer_sample(thread);
    }
  }
}

// Gaps vary by a quarter either way, so that ticks never fall in step with a script's own timer.
static int64_t next_gap(Sampler *sampler, int64_t period_ns) {
  uint64_t random = draw_random(sampler);
  return period_ns - period_ns / 4 + (int64_t)(random % (uint64_t)(period_ns / 2 + 1));
}

// Moves on the sinks that were due at `tick_ns`, and returns when the next is. Ticks that we slept
// through are not made up for, since each sample carries its own time.
static int64_t schedule(Sampler *sampler, int64_t tick_ns, int64_t shortest_ns) {
  SCOPED_LOCK(&sampler->lock);
  int64_t deadline_ns = NO_DEADLINE;
  for (Slot *slot = sampler->slots; slot < sampler->slots + MAX_SINKS; slot++) {
    if (!is_for_time(slot)) continue;
    if (slot->due_ns <= tick_ns) {
      slot->last_tick_ns = tick_ns;
      slot->period_ns = MAX(slot->sink->period, shortest_ns);
      int64_t gap_ns = next_gap(sampler, slot->period_ns);
      slot->due_ns = MAX(slot->due_ns + gap_ns, clock_deadline_after(gap_ns / 2));
    }
    deadline_ns = MIN(deadline_ns, slot->due_ns);
  }
  return deadline_ns;
}

// Running threads are asked last, so that they find our lock free and need not sleep on it.
static int64_t sample_threads(Sampler *sampler, int64_t now_ns) {
  ThreadList *list = sampler->vm->threads;
  SCOPED_LOCK(&list->lock);
  int64_t shortest_ns = charge_threads(sampler, now_ns);
  answer_for_stopped_threads(list);
  int64_t deadline_ns = schedule(sampler, now_ns, shortest_ns);
  FOR_EACH_THREAD (thread, list) {
    if (sampled_of(thread) && sampled_of(thread)->is_to_be_asked) ask(thread);
  }
  return deadline_ns;
}

// Holds no lock while it moves, since it may have to wait for the new core.
static void follow_running_thread(Sampler *sampler) {
  mutex_lock(&sampler->lock);
  Whereabouts running = sampler->running;
  sampler->running = (Whereabouts){0};
  mutex_unlock(&sampler->lock);
  if (running.kernel_id) os_thread_share_core(running.kernel_id, running.core);
}

static int64_t tick(void *sampler, int64_t now_ns) {
  int64_t deadline_ns = sample_threads(sampler, now_ns);
  follow_running_thread(sampler);
  return deadline_ns;
}

// Threads. One for which there is no memory goes unsampled.

static void open_account(Sampler *sampler, const Slot *slot, Thread *thread) {
  if (!is_for_time(slot) || !sampled_of(thread)) return;
  *account_of(sampler, slot, thread) = (Account){.meter = meter_start(read_clock(slot, thread))};
  script_clock_allow_pauses(&thread->script_clock, PAUSES_PER_TICK);
}

static void close_account(Sampler *sampler, Slot *slot, const Thread *thread) {
  if (!is_for_time(slot) || !sampled_of(thread)) return;
  write_off(sampler, slot, thread);
  const Meter *meter = &account_of(sampler, slot, thread)->meter;
  // The clock of a thread that has ended without detaching is gone.
  slot->unclaimed += meter_balance(meter, MAX(read_clock(slot, thread), meter->read_ns));
}

static void on_attach(void *context, const Event *event) {
  Sampler *sampler = context;
  Thread *thread = event->thread;
  SCOPED_LOCK(&sampler->lock);
  thread->data[THREAD_DATA_PROFILER] = calloc(1, sizeof(SampledThread));
  for (size_t i = 0; i < MAX_SINKS; i++) open_account(sampler, &sampler->slots[i], thread);
}

static void on_detach(void *context, const Event *event) {
  Sampler *sampler = context;
  Thread *thread = event->thread;
  SCOPED_LOCK(&sampler->lock);
  for (size_t i = 0; i < MAX_SINKS; i++) close_account(sampler, &sampler->slots[i], thread);
  free(sampled_of(thread));
  thread->data[THREAD_DATA_PROFILER] = NULL;
  condition_broadcast(&sampler->answered);
}

// Allocations.

// Threads sample as often as the keenest sink wants. Returns 0 if there is none.
static size_t allocation_interval(const Sampler *sampler) {
  int64_t interval = 0;
  for (const Slot *slot = sampler->slots; slot < sampler->slots + MAX_SINKS; slot++) {
    if (!slot->sink || is_for_time(slot)) continue;
    if (interval == 0 || slot->sink->period < interval) interval = slot->sink->period;
  }
  return (size_t)interval;
}

static void update_allocation_interval(Sampler *sampler) {
  mutex_lock(&sampler->lock);
  size_t interval = allocation_interval(sampler);
  mutex_unlock(&sampler->lock);
  thread_list_sample_allocations(sampler->vm->threads, interval);
}

static void on_allocation(void *context, const Event *event) {
  Sampler *sampler = context;
  Thread *thread = event->thread;
  const Class *class = event->allocation.class;
  SCOPED_BUFFER(name);
  SCOPED_LOCK(&sampler->lock);
  Sample sample = {
      .thread = thread,
      .activity.built_in = activity_name_allocator(&sampler->finder, thread),
      .class_name = stack_walk_name_allocation(thread, class, &name),
      .cell = event->allocation.cell,
      .size = event->allocation.size,
  };
  int64_t interval = (int64_t)allocation_interval(sampler);
  for (Slot *slot = sampler->slots; slot < sampler->slots + MAX_SINKS; slot++) {
    if (!slot->sink || is_for_time(slot)) continue;
    // A sink that wants fewer samples gets the one that fills its period, with the weight of all.
    slot->unclaimed += (int64_t)event->allocation.weight_bytes;
    if (slot->sink->period > interval && slot->unclaimed < slot->sink->period) continue;
    sample.weight = slot->unclaimed;
    slot->unclaimed = 0;
    slot->sink->take(slot->sink, &sample);
  }
  STORE_RELAXED(thread->allocator.sample_interval_bytes, allocation_interval(sampler));
}

// Sinks.

static Slot *find_slot(Sampler *sampler, const SampleSink *sink) {
  Slot *slot = sampler->slots;
  while (slot->sink != sink) CHECK(++slot < sampler->slots + MAX_SINKS, "the sink has no slot");
  return slot;
}

static void free_daemon(Daemon *daemon) {
  if (daemon) daemon_destroy(daemon);
  free(daemon);
}

// A daemon that has been stopped stays so, and profiles come and go.
static bool wake_daemon(Sampler *sampler, Error *error) {
  if (sampler->daemon) return daemon_wake(sampler->daemon, error);
  Daemon *daemon = malloc(sizeof *daemon);
  if (!daemon) return error_out_of_memory(error);
  *daemon = (Daemon){"sampler", tick, .context = sampler, .is_punctual = true};
  daemon_init(daemon);
  if (daemon_wake(daemon, error)) {
    sampler->daemon = daemon;
  } else {
    free_daemon(daemon);
  }
  return sampler->daemon;
}

static bool fill_slot(Sampler *sampler, SampleSink *sink, Error *error) {
  ThreadList *list = sampler->vm->threads;
  SCOPED_LOCK(&list->lock);
  if (sink->kind != PROFILE_ALLOCATION && !wake_daemon(sampler, error)) return false;
  SCOPED_LOCK(&sampler->lock);
  Slot *slot = find_slot(sampler, NULL);
  *slot = (Slot){.sink = sink,
                 .due_ns = clock_deadline_after(sink->period),
                 .period_ns = sink->period,
                 .last_tick_ns = clock_now_ns()};
  FOR_EACH_THREAD (thread, list) open_account(sampler, slot, thread);
  return true;
}

bool sampler_add_sink(Sampler *sampler, SampleSink *sink, Error *error) {
  if (!fill_slot(sampler, sink, error)) return false;
  update_allocation_interval(sampler);
  return true;
}

static void await_answers(Sampler *sampler, const SampleSink *sink) {
  int64_t deadline_ns = clock_deadline_after(BARRIER_NS);
  SCOPED_LOCK(&sampler->lock);
  Slot *slot = find_slot(sampler, sink);
  slot->due_ns = NO_DEADLINE;
  while (slot->unanswered > 0) {
    if (!condition_wait_until(&sampler->answered, &sampler->lock, deadline_ns)) break;
  }
}

// Returns the sampler's thread if nothing is left for it to do.
static Daemon *empty_slot(Sampler *sampler, const SampleSink *sink) {
  ThreadList *list = sampler->vm->threads;
  SCOPED_LOCK(&list->lock);
  SCOPED_LOCK(&sampler->lock);
  Slot *slot = find_slot(sampler, sink);
  FOR_EACH_THREAD (thread, list) close_account(sampler, slot, thread);
  if (slot->sink->kind == PROFILE_CPU) slot->sink->unseen_ns += slot->unclaimed;
  slot->sink = NULL;
  for (size_t i = 0; i < MAX_SINKS; i++) {
    if (is_for_time(&sampler->slots[i])) return NULL;
  }
  Daemon *idle = sampler->daemon;
  sampler->daemon = NULL;
  return idle;
}

void sampler_remove_sink(Sampler *sampler, SampleSink *sink) {
  await_answers(sampler, sink);
  free_daemon(empty_slot(sampler, sink));
  update_allocation_interval(sampler);
}

Mutex *sampler_lock(Sampler *sampler) { return &sampler->lock; }

Origins *sampler_next_origins(Sampler *sampler, const Origins *previous) {
  const Slot *slot = previous ? find_slot(sampler, &previous->sink) + 1 : sampler->slots;
  for (; slot < sampler->slots + MAX_SINKS; slot++) {
    if (slot->sink && slot->sink->origins) return slot->sink->origins;
  }
  return NULL;
}

Origins *sampler_best_origins(Sampler *sampler) {
  Origins *best = NULL;
  for (Origins *each = NULL; (each = sampler_next_origins(sampler, each));) {
    if (!best || each->profile.samples > best->profile.samples) best = each;
  }
  return best;
}

// Starting and stopping.

static EventHandler *const HANDLERS[EVENT_COUNT] = {
    [EVENT_THREAD_ATTACH] = on_attach,
    [EVENT_THREAD_DETACH] = on_detach,
    [EVENT_SAMPLE] = answer,
    [EVENT_ALLOCATION] = on_allocation,
};

Sampler *sampler_new(Vm *vm, const BuiltinModule *const *modules, SampledScheduler scheduler) {
  Sampler *sampler = malloc(sizeof *sampler);
  if (!sampler) return NULL;
  *sampler = (Sampler){.vm = vm,
                       .scheduler = scheduler,
                       .listener = {HANDLERS, .context = sampler},
                       .finder = {.modules = modules}};
  mutex_init(&sampler->lock, LOCK_DAEMON);
  condition_init(&sampler->answered);
  events_listen(vm->threads, &sampler->listener, ALL_EVENTS);
  return sampler;
}

void sampler_free(Sampler *sampler) {
  if (!sampler) return;
  CHECK(!sampler->daemon, "a sampler was freed while it had a sink");
  activity_finder_free(&sampler->finder);
  condition_destroy(&sampler->answered);
  mutex_destroy(&sampler->lock);
  free(sampler);
}
