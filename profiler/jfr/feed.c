#include "profiler/jfr/feed.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os_load.h"
#include "base/os_thread.h"
#include "gc/events.h"
#include "profiler/jfr/machine.h"
#include "profiler/sampler/origins.h"
#include "profiler/sampler/stack_walk.h"
#include "vm/vm.h"

#define SAMPLE_PERIOD_NS (10 * NS_PER_MS)
// Shorter waits come in such numbers that recording them would lengthen the others.
#define SHORTEST_RECORDED_WAIT_NS NS_PER_MS
enum { ALLOCATION_PERIOD_BYTES = 1 << 20, MAX_LAUNCH_STACK_BYTES = 1 << 20 };
enum { MAX_OLD_OBJECTS = 256, NOT_AN_ARRAY = INT32_MIN };  // As in the JDK.

// A thread that has been started, and has not yet said so itself.
typedef struct {
  const void *token;
  JfrThread parent;  // With a copy of its name, since it may end first.
  StackId stack;
} Launch;

struct Feed {
  Recorder *recorder;
  Vm *vm;
  Sampler *sampler;
  Daemon *keeper;

  bool is_open;
  OsUsage usage;
  NetworkCounts network;
  SampleSink time_sink, allocation_sink;
  bool follows;
  Origins origins;        // While it is open, if it follows.
  int64_t uncounted_ns;   // For the time sink.
  uint32_t compilations;  // Under the chunk's lock.
  Listener listener;

  // The collector's listener may not take the thread list's lock, so we keep a list of our own.
  Mutex lock;  // Guards the rest.
  ARRAY(JfrThread) threads;
  bool reports_threads;  // Not while the list tells us of those that were already there, or stay.
  ARRAY(Launch) launches;
  StackTable launch_stacks;  // The open chunk may be another by the time that they are wanted.
};

static void unlock_chunk(Feed **feed) {
  if (recorder_unlock((*feed)->recorder)) daemon_wake((*feed)->keeper, NULL);
}

// Declares `chunk`, locked until the end of the block, or returns if nothing is being recorded.
#define CHUNK_OR_RETURN(chunk, feed)                 \
  JfrChunk *chunk = recorder_lock((feed)->recorder); \
  if (!chunk) return;                                \
  SCOPED(Feed *, unlock_chunk) = feed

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
  if (count <= 0) return;
  CHUNK_OR_RETURN(chunk, feed);
  JfrThread thread = describe_thread(sample->thread);
  StackId stack = stack_walk(&chunk->stacks, sample->thread, sample->activity);
  if (sample->activity.is_compiled) stack |= JFR_STACK_IS_COMPILED;
  int64_t now_ns = clock_now_ns();
  for (int64_t i = 0; i < count; i++) {
    JFR_ADD(chunk, JFR_EXECUTION_SAMPLE, AS_INTEGER(now_ns - i * SAMPLE_PERIOD_NS),
            {.thread = &thread}, {.stack = stack}, {.text = "STATE_RUNNABLE"});
  }
}

static void take_allocation(SampleSink *sink, const Sample *sample) {
  Feed *feed = sink->context;
  CHUNK_OR_RETURN(chunk, feed);
  JfrThread thread = describe_thread(sample->thread);
  StackId stack = stack_walk(&chunk->stacks, sample->thread, sample->activity);
  JFR_ADD(chunk, JFR_ALLOCATION_SAMPLE, AS_INTEGER(clock_now_ns()), {.thread = &thread},
          {.stack = stack}, {.text = sample->class_name}, AS_INTEGER(sample->weight));
}

// Collections.

// JFR has no event for a pause below level 4, or a concurrent phase below level 2.
static void add_phases(JfrChunk *chunk, const GcRecord *record, const JfrThread *thread) {
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(&record->timer, phase));) {
    bool is_concurrent = phase->type == GC_PHASE_CONCURRENT;
    JfrTypeId type = (is_concurrent ? JFR_CONCURRENT : JFR_PAUSE) + phase->level;
    if (type > (is_concurrent ? JFR_CONCURRENT_LEVEL_2 : JFR_PAUSE_LEVEL_4)) continue;
    JFR_ADD(chunk, type, AS_INTERVAL(phase->start_ns, phase->end_ns), {.thread = thread},
            AS_INTEGER(record->id), {.text = phase->name});
  }
}

// JFR takes a heap for one range of addresses. Ours is scattered, so it is shown as starting at 0.
// Its size is read only afterwards, when it may have given blocks back.
static void add_heap(JfrChunk *chunk, const GcRecord *record, bool is_after, size_t limit) {
  size_t used = is_after ? record->used_after_bytes : record->used_before_bytes;
  size_t committed = MAX(record->heap_bytes, used), reserved = MAX(limit, committed);
  JFR_ADD(chunk, JFR_HEAP_SUMMARY,
          AS_INTEGER(is_after ? record->timer.end_ns : record->timer.start_ns),
          AS_INTEGER(record->id), {.text = is_after ? "After GC" : "Before GC"}, AS_INTEGER(0),
          AS_INTEGER(committed), AS_INTEGER(committed), AS_INTEGER(reserved), AS_INTEGER(reserved),
          AS_INTEGER(used));
}

static void on_collection(void *context, const Event *event) {
  Feed *feed = context;
  const GcRecord *record = event->collection;
  const GcTimer *timer = &record->timer;
  size_t limit = gc_heap_limit();
  const char *name = strcmp(gc_name(), "boehm") == 0 ? "Boehm" : gc_name();
  SCOPED_LOCK(&feed->lock);
  CHUNK_OR_RETURN(chunk, feed);
  const JfrThread *thread = thread_by_kernel_id(feed, record->thread_id);
  JFR_ADD(chunk, JFR_COLLECTION, AS_INTERVAL(timer->start_ns, timer->end_ns), {.thread = thread},
          AS_INTEGER(record->id), {.text = name}, {.text = record->cause},
          AS_INTEGER(timer->sum_of_pauses_ns), AS_INTEGER(timer->longest_pause_ns));
  add_phases(chunk, record, thread);
  if (record->assists.count > 0) {
    JFR_ADD(chunk, JFR_ASSISTS, AS_INTERVAL(timer->start_ns, timer->end_ns), AS_INTEGER(record->id),
            AS_INTEGER(record->assists.count), AS_INTEGER(record->assists.sum_ns),
            AS_INTEGER(record->assists.longest_ns));
  }
  add_heap(chunk, record, false, limit);
  add_heap(chunk, record, true, limit);
}

// Threads. One that cannot be listed is merely nameless in others' events.

// As in the JDK, the stack is the parent's. Of a host's thread we know neither.
static void add_thread_start(Feed *feed, const Thread *thread, const Launch *launch) {
  JfrThread described = describe_thread(thread);
  CHUNK_OR_RETURN(chunk, feed);
  StackId stack = launch
                      ? stack_table_copy(&chunk->stacks, &feed->launch_stacks, launch->stack, NULL)
                      : STACK_NONE;
  JFR_ADD(chunk, JFR_THREAD_START, AS_INTEGER(thread->start_ns), {.thread = &described},
          {.stack = stack}, {.thread = &described}, {.thread = launch ? &launch->parent : NULL});
}

static void on_attach(void *context, const Event *event) {
  Feed *feed = context;
  const Thread *thread = event->thread;
  JfrThread described = describe_thread(thread);
  SCOPED_LOCK(&feed->lock);
  (void)ARRAY_PUSH(&feed->threads, described);
  if (feed->reports_threads && !thread->was_launched) add_thread_start(feed, thread, NULL);
}

static Launch *find_launch(const Feed *feed, const void *token) {
  for (size_t i = 0; i < feed->launches.count; i++) {
    if (feed->launches.items[i].token == token) return &feed->launches.items[i];
  }
  return NULL;
}

static void forget_launch(Feed *feed, Launch *launch) {
  if (!launch) return;
  free((char *)launch->parent.name);
  *launch = feed->launches.items[--feed->launches.count];
  if (feed->launches.count == 0 &&
      stack_table_size(&feed->launch_stacks) > MAX_LAUNCH_STACK_BYTES) {
    stack_table_free(&feed->launch_stacks);
    feed->launch_stacks = (StackTable){0};
  }
}

static void on_launch(void *context, const Event *event) {
  Feed *feed = context;
  SCOPED_LOCK(&feed->lock);
  forget_launch(feed, find_launch(feed, event->launch));  // One that failed has left its token.
  Launch launch = {event->launch, describe_thread(event->thread),
                   stack_walk(&feed->launch_stacks, event->thread, (Activity){0})};
  char *name = strdup(launch.parent.name);
  launch.parent.name = name;
  if (!name || !ARRAY_PUSH(&feed->launches, launch)) free(name);
}

static void on_launched(void *context, const Event *event) {
  Feed *feed = context;
  SCOPED_LOCK(&feed->lock);
  Launch *launch = find_launch(feed, event->launch);
  add_thread_start(feed, event->thread, launch);
  forget_launch(feed, launch);
}

static void on_detach(void *context, const Event *event) {
  Feed *feed = context;
  const Thread *thread = event->thread;
  JfrThread described = describe_thread(thread);
  SCOPED_LOCK(&feed->lock);
  JfrThread *listed = thread_by_id(feed, thread->id);
  if (listed) *listed = feed->threads.items[--feed->threads.count];
  if (!feed->reports_threads) return;
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_THREAD_END, AS_INTEGER(clock_now_ns()), {.thread = &described},
          {.thread = &described});
}

static void set_reports_threads(Feed *feed, bool reports_threads) {
  SCOPED_LOCK(&feed->lock);
  feed->reports_threads = reports_threads;
  if (reports_threads) return;
  for (size_t i = 0; i < feed->launches.count; i++)
    free((char *)feed->launches.items[i].parent.name);
  feed->launches.count = 0;
}

// What the runtime tells of.

static void on_contention(void *context, const Event *event) {
  Feed *feed = context;
  int64_t end_ns = clock_now_ns();
  if (end_ns - event->start_ns < SHORTEST_RECORDED_WAIT_NS) return;
  JfrThread waiter = describe_thread(event->thread);
  SCOPED_LOCK(&feed->lock);
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_MONITOR_ENTER, AS_INTERVAL(event->start_ns, end_ns), {.thread = &waiter},
          {.stack = stack_walk(&chunk->stacks, event->thread, (Activity){0})}, {.text = "Monitor"},
          {.thread = thread_by_id(feed, event->contention.previous_owner_id)},
          AS_INTEGER((uintptr_t)event->contention.monitor));
}

static void on_span(void *context, const Event *event) {
  Feed *feed = context;
  const Thread *thread = event->thread;
  int64_t end_ns = clock_now_ns();
  SCOPED_LOCK(&feed->lock);
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_SPAN, AS_INTERVAL(event->start_ns, end_ns),
          {.thread = thread_by_id(feed, thread ? thread->id : event->span.thread_id)},
          {.stack = thread ? stack_walk(&chunk->stacks, thread, (Activity){0}) : STACK_NONE},
          {.text = event->span.name});
}

static void on_heap_dump(void *context, const Event *event) {
  Feed *feed = context;
  SCOPED_LOCK(&feed->lock);
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_HEAP_DUMP, AS_INTERVAL(event->start_ns, clock_now_ns()),
          {.thread = thread_by_kernel_id(feed, os_thread_id())},
          {.text = event->heap_dump.destination}, AS_INTEGER(event->heap_dump.size));
}

static void on_machine_code(void *context, const Event *event) {
  Feed *feed = context;
  JfrThread thread = describe_thread(event->thread);
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_COMPILATION, AS_INTEGER(event->start_ns),
          AS_INTEGER(event->machine_code.duration_ns), {.thread = &thread},
          AS_INTEGER(++feed->compilations),
          {.method = stack_walk_find_method(&chunk->stacks, event->machine_code.function)},
          AS_INTEGER(event->machine_code.line ?: UINT32_MAX), AS_INTEGER(1), AS_INTEGER(true),
          AS_INTEGER(event->machine_code.size), {.text = event->machine_code.reason});
}

static void on_machine_code_dropped(void *context, const Event *event) {
  Feed *feed = context;
  JfrThread thread = describe_thread(event->thread);
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_INVALIDATION, AS_INTEGER(clock_now_ns()), {.thread = &thread},
          AS_INTEGER(event->machine_code.size), {.text = event->machine_code.reason});
}

static EventHandler *const HANDLERS[EVENT_COUNT] = {
    [EVENT_THREAD_ATTACH] = on_attach,
    [EVENT_THREAD_DETACH] = on_detach,
    [EVENT_THREAD_LAUNCH] = on_launch,
    [EVENT_THREAD_LAUNCHED] = on_launched,
    [EVENT_COLLECTION] = on_collection,
    [EVENT_MONITOR_CONTENDED] = on_contention,
    [EVENT_SPAN] = on_span,
    [EVENT_HEAP_DUMP] = on_heap_dump,
    [EVENT_MACHINE_CODE] = on_machine_code,
    [EVENT_MACHINE_CODE_DROPPED] = on_machine_code_dropped,
};

// Opening and closing.

Feed *feed_new(Recorder *recorder, Vm *vm, Sampler *sampler, Daemon *keeper, bool follows) {
  Feed *feed = malloc(sizeof *feed);
  if (!feed) return NULL;
  *feed = (Feed){
      .recorder = recorder,
      .vm = vm,
      .sampler = sampler,
      .keeper = keeper,
      .follows = follows,
      .time_sink = {PROFILE_CPU, SAMPLE_PERIOD_NS, take_time, .context = feed},
      .allocation_sink = {PROFILE_ALLOCATION, ALLOCATION_PERIOD_BYTES, take_allocation,
                          .context = feed},
      .listener = {HANDLERS, .context = feed},
  };
  mutex_init(&feed->lock, LOCK_DAEMON);
  return feed;
}

void feed_free(Feed *feed) {
  if (!feed) return;
  CHECK(!feed->is_open, "a feed was freed while it was open");
  set_reports_threads(feed, false);  // A launch may have come just after the closing.
  free(feed->launches.items);
  stack_table_free(&feed->launch_stacks);
  free(feed->network.interfaces.items);
  free(feed->threads.items);
  mutex_destroy(&feed->lock);
  free(feed);
}

static void keep_network(Feed *feed, NetworkCounts counts) {
  free(feed->network.interfaces.items);
  feed->network = counts;
}

bool feed_open(Feed *feed, Error *error) {
  if (feed->is_open) return true;
  if (!sampler_add_sink(feed->sampler, &feed->time_sink, error)) return false;
  if (!sampler_add_sink(feed->sampler, &feed->allocation_sink, error)) {
    sampler_remove_sink(feed->sampler, &feed->time_sink);
    return false;
  }
  if (feed->follows) {
    origins_init(&feed->origins, ORIGINS_COARSE_INTERVAL, true);
    feed->origins.forgets = true;  // A recording may run for ever.
    CHECK(sampler_add_sink(feed->sampler, &feed->origins.sink, error), "it needs no thread");
  }
  events_listen(feed->vm->threads, &feed->listener, ALL_EVENTS);
  set_reports_threads(feed, true);
  feed->usage = os_usage_read();
  keep_network(feed, os_network_read());
  return feed->is_open = true;
}

void feed_close(Feed *feed) {
  if (!feed->is_open) return;
  sampler_remove_sink(feed->sampler, &feed->time_sink);
  sampler_remove_sink(feed->sampler, &feed->allocation_sink);
  if (feed->follows) {
    sampler_remove_sink(feed->sampler, &feed->origins.sink);
    origins_destroy(&feed->origins);
  }
  set_reports_threads(feed, false);
  events_listen(feed->vm->threads, &feed->listener, NO_EVENTS);
  feed->is_open = false;
}

// The events that the owner adds.

static void add_cpu_load(Feed *feed) {
  OsUsage usage = os_usage_read();
  OsLoad load = os_load_between(&feed->usage, &usage);
  feed->usage = usage;
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_CPU_LOAD, AS_INTEGER(usage.time_ns), {.real = (float)load.user},
          {.real = (float)load.system}, {.real = (float)load.machine});
}

static void add_network_load(Feed *feed, const NetworkCounts *counts) {
  CHUNK_OR_RETURN(chunk, feed);
  machine_add_network(chunk, &feed->network, counts);
}

void feed_load(Feed *feed) {
  if (!feed->is_open) return;
  add_cpu_load(feed);
  NetworkCounts counts = os_network_read();
  add_network_load(feed, &counts);
  keep_network(feed, counts);
}

void feed_processes(Feed *feed) {
  SCOPED_BUFFER(processes);
  os_processes_read(&processes);
  CHUNK_OR_RETURN(chunk, feed);
  machine_add_processes(chunk, &processes, clock_now_ns());
}

static void add_old_object(Feed *feed, const Profile *profile, const FollowedCell *cell,
                           int64_t now_ns) {
  ProfileKey key = profile->rows.items[cell->row].key;
  JfrThread thread = {cell->thread_id, cell->kernel_id,
                      interner_text(&profile->thread_names, key.thread)};
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_OLD_OBJECT_SAMPLE, AS_INTERVAL(now_ns, now_ns), {.thread = &thread},
          {.stack = stack_table_copy(&chunk->stacks, &profile->stacks, key.stack, NULL)},
          AS_INTEGER(cell->time_ns), AS_INTEGER(cell->size), AS_INTEGER(now_ns - cell->time_ns),
          AS_INTEGER(cell->heap_used_bytes), AS_INTEGER((uintptr_t)gc_weak_note_cell(&cell->note)),
          {.text = interner_text(&profile->class_names, key.class_name)}, {.text = NULL},
          AS_INTEGER(0), AS_INTEGER(NOT_AN_ARRAY), AS_INTEGER(0));
}

// An event has no weight, so those that are written lie evenly along the live bytes.
void feed_old_objects(Feed *feed) {
  if (!feed->is_open || !feed->follows) return;
  SCOPED_LOCK(sampler_lock(feed->sampler));
  Origins *origins = sampler_best_origins(feed->sampler);
  FollowedCells cells = {0};
  if (!origins_list(origins, &cells)) cells.count = 0;
  uint64_t live_bytes = 0, passed_bytes = 0;
  for (size_t i = 0; i < cells.count; i++) {
    if (!origins_is_known_live(origins, &cells.items[i])) cells.items[i].note.bytes = 0;
    live_bytes += cells.items[i].note.bytes;
  }
  uint64_t gap_bytes = MAX((live_bytes + MAX_OLD_OBJECTS - 1) / MAX_OLD_OBJECTS, 1);
  int64_t now_ns = clock_now_ns();
  for (size_t i = 0; i < cells.count; i++) {
    if ((passed_bytes += cells.items[i].note.bytes) < gap_bytes) continue;
    passed_bytes %= gap_bytes;
    add_old_object(feed, &origins->profile, &cells.items[i], now_ns);
  }
  free(cells.items);
}

void feed_reference_counts(Feed *feed, size_t globals, size_t weak_globals) {
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_REFERENCE_COUNTS, AS_INTEGER(clock_now_ns()), AS_INTEGER(globals),
          AS_INTEGER(weak_globals));
}

void feed_shutdown(Feed *feed, const char *reason) {
  SCOPED_LOCK(&feed->lock);
  CHUNK_OR_RETURN(chunk, feed);
  JFR_ADD(chunk, JFR_SHUTDOWN, AS_INTEGER(clock_now_ns()),
          {.thread = thread_by_kernel_id(feed, os_thread_id())}, {.stack = STACK_NONE},
          {.text = reason});
}

// The event gets a chunk of its own, since growing the open one might need the crashed thread's
// part of malloc. Only in native code has a thread stored its place, so that its frames are safe.
void feed_crash(Feed *feed, const Thread *thread, const char *reason) {
  JfrChunk last = {0};
  JfrThread described = thread ? describe_thread(thread) : (JfrThread){0};
  bool has_frames = thread && LOAD_RELAXED(thread->state) == THREAD_NATIVE;
  int64_t now_ns = clock_now_ns();
  JFR_ADD(&last, JFR_SHUTDOWN, AS_INTEGER(now_ns), {.thread = thread ? &described : NULL},
          {.stack = has_frames ? stack_walk(&last.stacks, thread, (Activity){0}) : STACK_NONE},
          {.text = reason});
  recorder_save_after_crash(feed->recorder, &last, now_ns);
  jfr_chunk_free(&last);
}
