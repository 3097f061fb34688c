#include "profiler/jfr/feed.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "gc/events.h"
#include "profiler/os_load.h"
#include "profiler/sampler/stack_walk.h"
#include "vm/vm.h"

#define SAMPLE_PERIOD_NS (10 * NS_PER_MS)
// Shorter waits come in such numbers that recording them would lengthen the others.
#define SHORTEST_RECORDED_WAIT_NS NS_PER_MS
enum { ALLOCATION_PERIOD_BYTES = 1 << 20 };

struct Feed {
  Recorder *recorder;
  Vm *vm;
  Sampler *sampler;
  Daemon *keeper;

  bool is_open;
  OsUsage usage;
  SampleSink time_sink, allocation_sink;
  int64_t uncounted_ns;  // For the time sink.
  Listener listener;

  // The collector's listener may not take the thread list's lock, so we keep a list of our own.
  Mutex lock;  // Guards these two.
  ARRAY(JfrThread) threads;
  bool reports_threads;  // Not while the list tells us of those that were already there, or stay.
};

static void unlock_chunk(Feed *feed) {
  if (recorder_unlock(feed->recorder)) daemon_wake(feed->keeper, NULL);
}

static JfrThread describe_thread(const Thread *thread) {
  return (JfrThread){thread->id, thread->kernel_id, thread->name};
}

// These two need the feed's lock, for as long as the result is used. They may return NULL.

static JfrThread *thread_by_id(Feed *feed, uint64_t id) {
  for (size_t i = 0; i < feed->threads.count; i++) {
    if (feed->threads.items[i].id == id) return &feed->threads.items[i];
  }
  return NULL;
}

static const JfrThread *thread_by_kernel_id(const Feed *feed, int kernel_id) {
  for (size_t i = 0; i < feed->threads.count; i++) {
    if (feed->threads.items[i].os_id == kernel_id) return &feed->threads.items[i];
  }
  return NULL;
}

// Samples.

// An event has no weight, so a sample becomes one for each period of CPU time that it stands for.
static void take_time(SampleSink *sink, const Sample *sample) {
  Feed *feed = sink->context;
  feed->uncounted_ns += sample->weight;
  int64_t count = (feed->uncounted_ns + SAMPLE_PERIOD_NS / 2) / SAMPLE_PERIOD_NS;
  feed->uncounted_ns -= count * SAMPLE_PERIOD_NS;
  JfrChunk *chunk = count > 0 ? recorder_lock(feed->recorder) : NULL;
  if (!chunk) return;
  JfrThread thread = describe_thread(sample->thread);
  StackId stack = stack_walk(&chunk->stacks, sample->thread, sample->activity);
  int64_t now_ns = clock_now_ns();
  for (int64_t i = 0; i < count; i++) {
    jfr_execution_sample(chunk, now_ns - i * SAMPLE_PERIOD_NS, &thread, stack);
  }
  unlock_chunk(feed);
}

static void take_allocation(SampleSink *sink, const Sample *sample) {
  Feed *feed = sink->context;
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  JfrThread thread = describe_thread(sample->thread);
  StackId stack = stack_walk(&chunk->stacks, sample->thread, sample->activity);
  jfr_allocation_sample(chunk, clock_now_ns(), &thread, stack, sample->class_name,
                        (uint64_t)sample->weight);
  unlock_chunk(feed);
}

// Collections.

static void add_phases(JfrChunk *chunk, const JfrCollection *collection, const GcTimer *timer) {
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(timer, phase));) {
    JfrPhase event = {.name = phase->name,
                      .time = {phase->start_ns, phase->end_ns},
                      .level = phase->level,
                      .is_concurrent = phase->type == GC_PHASE_CONCURRENT};
    jfr_collection_phase(chunk, collection, &event);
  }
}

static void on_collection(void *context, const Event *event) {
  Feed *feed = context;
  const GcRecord *record = event->collection;
  size_t limit = gc_heap_limit();
  SCOPED_LOCK(&feed->lock);
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  JfrCollection collection = {.id = (uint32_t)record->id,
                              .time = {record->timer.start_ns, record->timer.end_ns},
                              .thread = thread_by_kernel_id(feed, record->thread_id),
                              .collector = "Boehm",
                              .cause = record->cause,
                              .sum_of_pauses_ns = record->timer.sum_of_pauses_ns,
                              .longest_pause_ns = record->timer.longest_pause_ns};
  jfr_collection(chunk, &collection);
  add_phases(chunk, &collection, &record->timer);
  // The heap's size is read only afterwards, when it may have given blocks back.
  JfrHeap before = {record->used_before_bytes, MAX(record->heap_bytes, record->used_before_bytes),
                    limit};
  jfr_collection_heap(chunk, &collection, before,
                      (JfrHeap){record->used_after_bytes, record->heap_bytes, limit});
  unlock_chunk(feed);
}

// Threads. One that cannot be listed is merely nameless in others' events.

static void on_attach(void *context, const Event *event) {
  Feed *feed = context;
  const Thread *thread = event->thread;
  JfrThread described = describe_thread(thread);
  SCOPED_LOCK(&feed->lock);
  (void)ARRAY_PUSH(&feed->threads, described);
  JfrChunk *chunk = feed->reports_threads ? recorder_lock(feed->recorder) : NULL;
  if (!chunk) return;
  jfr_thread_start(chunk, thread->start_ns, &described, NULL, STACK_NONE);
  unlock_chunk(feed);
}

static void on_detach(void *context, const Event *event) {
  Feed *feed = context;
  const Thread *thread = event->thread;
  JfrThread described = describe_thread(thread);
  SCOPED_LOCK(&feed->lock);
  JfrThread *listed = thread_by_id(feed, thread->id);
  if (listed) *listed = feed->threads.items[--feed->threads.count];
  JfrChunk *chunk = feed->reports_threads ? recorder_lock(feed->recorder) : NULL;
  if (!chunk) return;
  jfr_thread_end(chunk, clock_now_ns(), &described);
  unlock_chunk(feed);
}

static void set_reports_threads(Feed *feed, bool reports_threads) {
  SCOPED_LOCK(&feed->lock);
  feed->reports_threads = reports_threads;
}

// What the runtime tells of.

static void on_contention(void *context, const Event *event) {
  Feed *feed = context;
  JfrInterval wait = {event->start_ns, clock_now_ns()};
  if (wait.end_ns - wait.start_ns < SHORTEST_RECORDED_WAIT_NS) return;
  JfrThread waiter = describe_thread(event->thread);
  SCOPED_LOCK(&feed->lock);
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  jfr_monitor_enter(chunk, wait, &waiter, stack_walk(&chunk->stacks, event->thread, (Activity){0}),
                    thread_by_id(feed, event->contention.previous_owner_id),
                    (uintptr_t)event->contention.monitor);
  unlock_chunk(feed);
}

static void on_span(void *context, const Event *event) {
  Feed *feed = context;
  const Thread *thread = event->thread;
  JfrInterval time = {event->start_ns, clock_now_ns()};
  SCOPED_LOCK(&feed->lock);
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  jfr_span(chunk, time, thread_by_id(feed, thread ? thread->id : event->span.thread_id),
           thread ? stack_walk(&chunk->stacks, thread, (Activity){0}) : STACK_NONE,
           event->span.name);
  unlock_chunk(feed);
}

static void on_heap_dump(void *context, const Event *event) {
  Feed *feed = context;
  SCOPED_LOCK(&feed->lock);
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  JfrHeapDump dump = {.time = {event->start_ns, clock_now_ns()},
                      .thread = thread_by_kernel_id(feed, gettid()),
                      .destination = event->heap_dump.destination,
                      .bytes = event->heap_dump.size};
  jfr_heap_dump(chunk, &dump);
  unlock_chunk(feed);
}

static EventHandler *const HANDLERS[EVENT_COUNT] = {
    [EVENT_THREAD_ATTACH] = on_attach,
    [EVENT_THREAD_DETACH] = on_detach,
    [EVENT_COLLECTION] = on_collection,
    [EVENT_MONITOR_CONTENDED] = on_contention,
    [EVENT_SPAN] = on_span,
    [EVENT_HEAP_DUMP] = on_heap_dump,
};

// Opening and closing.

Feed *feed_new(Recorder *recorder, Vm *vm, Sampler *sampler, Daemon *keeper) {
  Feed *feed = malloc(sizeof *feed);
  if (!feed) return NULL;
  *feed = (Feed){
      .recorder = recorder,
      .vm = vm,
      .sampler = sampler,
      .keeper = keeper,
      .time_sink = {PROFILE_CPU, SAMPLE_PERIOD_NS, take_time, feed},
      .allocation_sink = {PROFILE_ALLOCATION, ALLOCATION_PERIOD_BYTES, take_allocation, feed},
      .listener = {HANDLERS, .context = feed},
  };
  mutex_init(&feed->lock, LOCK_DAEMON);
  return feed;
}

void feed_free(Feed *feed) {
  if (!feed) return;
  CHECK(!feed->is_open, "a feed was freed while it was open");
  free(feed->threads.items);
  mutex_destroy(&feed->lock);
  free(feed);
}

bool feed_open(Feed *feed, Error *error) {
  if (feed->is_open) return true;
  if (!sampler_add_sink(feed->sampler, &feed->time_sink, error)) return false;
  if (!sampler_add_sink(feed->sampler, &feed->allocation_sink, error)) {
    sampler_remove_sink(feed->sampler, &feed->time_sink);
    return false;
  }
  events_listen(feed->vm->threads, &feed->listener, ALL_EVENTS);
  set_reports_threads(feed, true);
  feed->usage = os_usage_read();
  return feed->is_open = true;
}

void feed_close(Feed *feed) {
  if (!feed->is_open) return;
  sampler_remove_sink(feed->sampler, &feed->time_sink);
  sampler_remove_sink(feed->sampler, &feed->allocation_sink);
  set_reports_threads(feed, false);
  events_listen(feed->vm->threads, &feed->listener, NO_EVENTS);
  feed->is_open = false;
}

// The events that the owner adds.

void feed_cpu_load(Feed *feed) {
  if (!feed->is_open) return;
  OsUsage usage = os_usage_read();
  OsLoad load = os_load_between(&feed->usage, &usage);
  feed->usage = usage;
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  jfr_cpu_load(chunk, usage.time_ns, load.user, load.system, load.machine);
  unlock_chunk(feed);
}

void feed_reference_counts(Feed *feed, size_t globals, size_t weak_globals) {
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  jfr_reference_counts(chunk, clock_now_ns(), globals, weak_globals);
  unlock_chunk(feed);
}

void feed_shutdown(Feed *feed, const char *reason) {
  SCOPED_LOCK(&feed->lock);
  JfrChunk *chunk = recorder_lock(feed->recorder);
  if (!chunk) return;
  jfr_shutdown(chunk, clock_now_ns(), thread_by_kernel_id(feed, gettid()), STACK_NONE, reason);
  unlock_chunk(feed);
}
