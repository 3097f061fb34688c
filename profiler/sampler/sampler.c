#include "profiler/sampler/sampler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "gc/events.h"
#include "profiler/os_load.h"
#include "vm/frames.h"
#include "vm/safepoint.h"
#include "vm/vm.h"

// The time profile, the allocation profile, the report's, and the recorder's two.
enum { MAX_SINKS = 5 };

// How long a sink that is leaving waits for the last answers.
#define BARRIER_NS (100 * NS_PER_MS)

typedef struct {
  uint32_t count;
  int64_t time_ns;
} Debt;

// What one thread owes one sink.
typedef struct {
  int64_t charged_ns;  // How far its clock has been turned into debt.
  Debt running;
  Debt collecting;
} Account;

// Under the sampler's lock, but for what is marked.
typedef struct {
  Account accounts[MAX_SINKS];
  Sighting sighting;
  bool owes;
  int64_t collection_ns;  // gc_thread_collection_ns at its last answer.

  const NativeMethod *primitive;  // Atomic, since the thread may be answering as it is noted.
  int64_t cpu_at_tick_ns;         // These two are under the list's lock.
  bool is_to_be_asked;
} SampledThread;

typedef struct {
  SampleSink *sink;  // NULL in a free slot.
  int64_t due_ns;
  uint64_t unanswered;
  int64_t unclaimed;  // Time or bytes that no sample has stood for yet.
} Slot;

struct Sampler {
  Vm *vm;
  Listener listener;
  Daemon *daemon;  // While there is a sink for time. Under the list's lock.

  // Guards the rest. A slot gains or loses its sink only under the list's lock as well.
  Mutex lock;
  Condition answered;
  Slot slots[MAX_SINKS];
  ActivityFinder finder;
  uint64_t ticks;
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
  return slot->sink->kind == PROFILE_CPU ? clock_read_ns(thread->cpu_clock) : clock_now_ns();
}

// Answering.

// Time outside any script is the host's or the runtime's own, and is let off.
static void pay(Slot *slot, Debt *debt, const Thread *thread, Activity activity) {
  Sample sample = {.thread = thread, .activity = activity, .weight = debt->time_ns};
  bool is_miss = activity.place == PLACE_UNKNOWN;
  *(is_miss ? &sample.misses : &sample.count) = debt->count;
  if (is_miss || frames_of_thread(thread).function) slot->sink->take(slot->sink, &sample);
  slot->unanswered -= debt->count;
  *debt = (Debt){0};
}

static void pay_account(Sampler *sampler, Slot *slot, const Thread *thread, bool has_collected) {
  SampledThread *sampled = sampled_of(thread);
  Account *account = &sampled->accounts[slot - sampler->slots];
  Sighting sighting = sampled->sighting;
  sighting.primitive = LOAD_RELAXED(sampled->primitive);
  if (account->running.count > 0) {
    pay(slot, &account->running, thread, activity_find(&sampler->finder, thread, &sighting));
  }
  if (account->collecting.count > 0) {
    // Another thread's collection costs this one no CPU time, but may keep it waiting.
    bool has_waited = clock_now_ns() - sighting.asked_ns > SLOW_INSTRUCTION_NS;
    sighting.is_collecting = has_collected || (slot->sink->kind == PROFILE_WALL && has_waited);
    pay(slot, &account->collecting, thread, activity_find(&sampler->finder, thread, &sighting));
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
  condition_broadcast(&sampler->answered);
}

// For a thread that will not answer. Its time is kept, though we cannot say where it went.
static void write_off(Sampler *sampler, Slot *slot, const Thread *thread) {
  Account *account = &sampled_of(thread)->accounts[slot - sampler->slots];
  Activity activity = {.place = PLACE_UNKNOWN};
  if (account->running.count > 0) pay(slot, &account->running, thread, activity);
  activity.is_collecting = true;
  if (account->collecting.count > 0) pay(slot, &account->collecting, thread, activity);
}

// Ticks. These run under the list's lock.

typedef struct {
  int64_t now_ns;
  int64_t cpu_ns;
  bool is_running;
  bool is_collecting;
} Reading;

// A native thread may be computing or blocked in a system call, and only the kernel knows which.
static Reading read_thread(const Thread *thread) {
  SampledThread *sampled = sampled_of(thread);
  Reading reading = {.cpu_ns = clock_read_ns(thread->cpu_clock)};
  ThreadState state = LOAD_ACQUIRE(thread->state);
  if (reading.cpu_ns > sampled->cpu_at_tick_ns) {
    reading.is_running = state == THREAD_RUNNABLE ||
                         (state == THREAD_NATIVE && os_thread_is_running(thread->kernel_id));
  }
  sampled->cpu_at_tick_ns = reading.cpu_ns;
  reading.is_collecting = state == THREAD_RUNNABLE && gc_is_collecting();
  reading.now_ns = clock_now_ns();
  return reading;
}

// The CPU time that a thread used before it went to sleep was not used by sleeping. It stays on the
// clock until a tick finds the thread running.
static bool charge_account(Slot *slot, Account *account, const Reading *reading) {
  bool is_cpu = slot->sink->kind == PROFILE_CPU;
  int64_t clock_ns = is_cpu ? reading->cpu_ns : reading->now_ns;
  if ((is_cpu && !reading->is_running) || clock_ns <= account->charged_ns) return false;
  Debt *debt = reading->is_collecting ? &account->collecting : &account->running;
  debt->count++;
  debt->time_ns += clock_ns - account->charged_ns;
  account->charged_ns = clock_ns;
  slot->unanswered++;
  return true;
}

// Returns whether the thread owes anything.
static bool charge_thread(Sampler *sampler, const Thread *thread, int64_t tick_ns) {
  Reading reading = read_thread(thread);
  SampledThread *sampled = sampled_of(thread);
  SCOPED_LOCK(&sampler->lock);
  if (!sampled->owes) {
    sampled->sighting = (Sighting){.asked_ns = reading.now_ns, .cpu_when_asked_ns = reading.cpu_ns};
    STORE_RELAXED(sampled->primitive, NULL);
  }
  for (size_t i = 0; i < MAX_SINKS; i++) {
    Slot *slot = &sampler->slots[i];
    if (!is_for_time(slot) || slot->due_ns > tick_ns) continue;
    sampled->owes |= charge_account(slot, &sampled->accounts[i], &reading);
  }
  return sampled->owes;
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
  uint64_t random = hash_word(hash_word(++sampler->ticks));
  return period_ns - period_ns / 4 + (int64_t)(random % (uint64_t)(period_ns / 2 + 1));
}

// Moves on the sinks that were due at `tick_ns`, and returns when the next is. Ticks that we slept
// through are not made up for, since each sample carries its own time.
static int64_t schedule(Sampler *sampler, int64_t tick_ns) {
  SCOPED_LOCK(&sampler->lock);
  int64_t deadline_ns = NO_DEADLINE;
  for (Slot *slot = sampler->slots; slot < sampler->slots + MAX_SINKS; slot++) {
    if (!is_for_time(slot)) continue;
    if (slot->due_ns <= tick_ns) {
      int64_t gap_ns = next_gap(sampler, slot->sink->period);
      slot->due_ns = MAX(slot->due_ns + gap_ns, clock_deadline_after(gap_ns / 2));
    }
    deadline_ns = MIN(deadline_ns, slot->due_ns);
  }
  return deadline_ns;
}

// Running threads are asked last, so that they find our lock free and need not sleep on it.
static int64_t tick(void *context, int64_t now_ns) {
  Sampler *sampler = context;
  ThreadList *list = sampler->vm->threads;
  SCOPED_LOCK(&list->lock);
  FOR_EACH_THREAD (thread, list) {
    SampledThread *sampled = sampled_of(thread);
    if (sampled) sampled->is_to_be_asked = charge_thread(sampler, thread, now_ns);
  }
  answer_for_stopped_threads(list);
  int64_t deadline_ns = schedule(sampler, now_ns);
  FOR_EACH_THREAD (thread, list) {
    if (sampled_of(thread) && sampled_of(thread)->is_to_be_asked) ask(thread);
  }
  return deadline_ns;
}

// Threads. One for which there is no memory goes unsampled.

static void open_account(Sampler *sampler, const Slot *slot, const Thread *thread) {
  if (!is_for_time(slot) || !sampled_of(thread)) return;
  sampled_of(thread)->accounts[slot - sampler->slots] =
      (Account){.charged_ns = read_clock(slot, thread)};
}

// Threads that live for less than a period are seldom sampled, but their time adds up. It is passed
// on, with no stack, a period at a time.
static void close_account(Sampler *sampler, Slot *slot, const Thread *thread) {
  if (!is_for_time(slot) || !sampled_of(thread)) return;
  write_off(sampler, slot, thread);
  const Account *account = &sampled_of(thread)->accounts[slot - sampler->slots];
  int64_t rest_ns = read_clock(slot, thread) - account->charged_ns;
  slot->unclaimed += MAX(rest_ns, 0);
  if (slot->unclaimed < 2 * slot->sink->period) return;
  Sample sample = {.thread = thread,
                   .activity = {.place = PLACE_UNKNOWN},
                   .weight = slot->unclaimed,
                   .count = 1};
  slot->sink->take(slot->sink, &sample);
  slot->unclaimed = 0;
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
  SCOPED_LOCK(&sampler->lock);
  Sample sample = {
      .thread = thread,
      .activity.built_in = activity_name_primitive(&sampler->finder, thread->vm, thread->primitive),
      .class_name = class && class->name ? class->name->bytes : "[unknown]",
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
  *daemon = (Daemon){"sampler", tick, .context = sampler};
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
  *slot = (Slot){.sink = sink, .due_ns = clock_deadline_after(sink->period)};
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

// Starting and stopping.

static EventHandler *const HANDLERS[EVENT_COUNT] = {
    [EVENT_THREAD_ATTACH] = on_attach,
    [EVENT_THREAD_DETACH] = on_detach,
    [EVENT_SAMPLE] = answer,
    [EVENT_ALLOCATION] = on_allocation,
};

Sampler *sampler_new(Vm *vm, const BuiltinModule *const *modules) {
  Sampler *sampler = malloc(sizeof *sampler);
  if (!sampler) return NULL;
  *sampler = (Sampler){
      .vm = vm, .listener = {HANDLERS, .context = sampler}, .finder = {.modules = modules}};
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
