// Real collections, and what the listeners and the log make of them.

#include <unistd.h>

#include "base/clock.h"
#include "gc/allocator.h"
#include "gc/heap.h"
#include "runtime/diagnostics/gc_log.h"
#include "tests/unit/suite.h"

enum { MEGABYTE = 1 << 20 };

static GcRecord last;
static uint64_t heard;
static int64_t weak_sweep_ns, finalizer_sweep_ns;
static bool was_collecting;

static void on_collection(UNUSED void *context, const GcRecord *record) {
  last = *record;
  heard++;
}

static size_t sweep_weak_references(UNUSED void *context, UNUSED size_t left) {
  weak_sweep_ns = clock_now_ns();
  was_collecting = gc_is_collecting();
  return 0;
}

static size_t sweep_finalizers(UNUSED void *context, UNUSED size_t left) {
  finalizer_sweep_ns = clock_now_ns();
  return 0;
}

static GcListener listener = {.on_collection = on_collection,
                              .sweep_weak_references = sweep_weak_references,
                              .sweep_finalizers = sweep_finalizers};
static GcAllocator *allocator;

static void start_listening(void) {
  ck_assert(gc_register_thread());
  ck_assert_ptr_nonnull(allocator = gc_allocate_root(sizeof *allocator));
  gc_allocator_init(allocator);
  gc_add_listener(&listener);
}

static void *allocate(size_t size) {
  void *memory = gc_allocate_slowly(allocator, GC_POINTER_FREE, size).memory;
  ck_assert_ptr_nonnull(memory);
  return memory;
}

static const GcPhase *find_phase(const char *name) {
  const GcPhase *phase = gc_timer_next_phase(&last.timer, NULL);
  while (phase && strcmp(phase->name, name) != 0) phase = gc_timer_next_phase(&last.timer, phase);
  ck_assert_msg(phase, "there is no phase %s", name);
  return phase;
}

START_TEST(a_collection_has_the_whole_tree) {
  start_listening();
  gc_collect(NULL, "Test");
  SCOPED_BUFFER(tree);
  const GcPhase *latest[GC_TIMER_MAX_LEVELS] = {0};  // At each level.
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(&last.timer, phase));) {
    buffer_printf(&tree, "%d %s, ", phase->level, phase->name);
    ck_assert_int_eq(phase->type, GC_PHASE_PAUSE);
    ck_assert_int_le(phase->start_ns, phase->end_ns);
    if (latest[phase->level]) ck_assert_int_le(latest[phase->level]->end_ns, phase->start_ns);
    latest[phase->level] = phase;
    const GcPhase *parent = phase->level > 0 ? latest[phase->level - 1] : phase;
    ck_assert(parent && parent->start_ns <= phase->start_ns && phase->end_ns <= parent->end_ns);
  }
  ck_assert_str_eq(buffer_text(&tree),
                   "0 GC Pause, 1 Prepare, 1 World stopped, 2 Stop threads, 2 Mark, 3 Roots, "
                   "3 Tracing, 3 Weak references, 3 Finalizers, 2 Restart threads, 1 Reclaim, ");
  ck_assert_str_eq(last.cause, "Test");
  ck_assert_int_eq(last.thread_id, gettid());
  ck_assert_int_eq(last.timer.sum_of_pauses_ns, last.timer.end_ns - last.timer.start_ns);
  const GcPhase *stopped = find_phase("World stopped");
  ck_assert_int_eq(last.world_stopped_ns, stopped->end_ns - stopped->start_ns);
}

START_TEST(sweeps_run_inside_their_phases) {
  start_listening();
  gc_collect(NULL, "Test");
  const GcPhase *weak = find_phase("Weak references"), *finalizers = find_phase("Finalizers");
  ck_assert(weak->start_ns <= weak_sweep_ns && weak_sweep_ns <= weak->end_ns);
  ck_assert(finalizers->start_ns <= finalizer_sweep_ns && finalizer_sweep_ns <= finalizers->end_ns);
  ck_assert(was_collecting && !gc_is_collecting());
}

START_TEST(allocation_sets_off_a_collection_that_frees_the_garbage) {
  start_listening();
  gc_collect(NULL, "Test");
  for (int i = 0; i < 100000 && heard < 2; i++) allocate(8192);
  ck_assert_str_eq(last.cause, "Allocation");
  ck_assert_uint_lt(last.used_after_bytes, last.used_before_bytes / 2);
  ck_assert_uint_le(last.used_before_bytes, last.heap_bytes);
}

START_TEST(live_bytes_are_counted_only_when_wanted) {
  start_listening();
  void **kept = gc_allocate_root(3 * sizeof *kept);
  for (int i = 0; i < 3; i++) kept[i] = allocate(MEGABYTE);
  gc_collect(NULL, "Test");
  ck_assert_uint_eq(last.live_bytes, 0);
  listener.wants_live_bytes = true;
  gc_collect(NULL, "Test");
  ck_assert_uint_eq(last.live_bytes / MEGABYTE, 3);
  ck_assert_int_eq(find_phase("Count live bytes")->level, 1);
}

START_TEST(totals_add_up_and_a_removed_listener_hears_no_more) {
  start_listening();
  GcTotals before = gc_totals();
  int64_t sum_ns = 0;
  for (uint64_t i = 1; i <= 40; i++) {
    gc_collect(NULL, "Test");
    ck_assert_uint_eq(last.id, before.count + i);
    ck_assert_int_ge(gc_totals().longest_pause_ns, last.timer.longest_pause_ns);
    sum_ns += last.timer.sum_of_pauses_ns;
  }
  ck_assert_int_eq(gc_totals().sum_of_pauses_ns, before.sum_of_pauses_ns + sum_ns);
  gc_remove_listener(&listener);
  gc_collect(NULL, "Unheard");
  ck_assert_uint_eq(heard, 40);
  ck_assert(gc_last_collection(&last));
  ck_assert_str_eq(last.cause, "Unheard");
}

START_TEST(a_reported_pause_is_logged_with_its_concurrent_phase) {
  start_listening();
  GcRecord record = {.cause = "Heap dump",
                     .world_stopped_ns = 2 * NS_PER_MS,
                     .used_before_bytes = 2048,
                     .used_after_bytes = 1024,
                     .heap_bytes = MEGABYTE};
  gc_timer_start(&record.timer, 1500 * NS_PER_MS);
  gc_timer_begin_pause(&record.timer, "Fork", 1500 * NS_PER_MS);
  gc_timer_end_phase(&record.timer, 1503 * NS_PER_MS);
  gc_timer_begin_concurrent(&record.timer, "Write", 1503 * NS_PER_MS);
  gc_timer_end_phase(&record.timer, 1600 * NS_PER_MS);
  gc_timer_end(&record.timer, 1600 * NS_PER_MS);
  gc_report_pause(&record);
  ck_assert_uint_eq(last.id, gc_totals().count);

  last.id = 7;
  SCOPED_BUFFER(text);
  gc_log_append_record(&last, NS_PER_SECOND, &text);
  ck_assert_str_eq(buffer_text(&text),
                   "[0.500s] GC(7) Heap dump: 2.0 KB -> 1.0 KB of 1.0 MB, pause 3.000 ms, "
                   "world stopped 2.000 ms\n"
                   "  Fork                           3.000 ms\n"
                   "  Write                         97.000 ms (concurrent)\n");
}

void add_tests(TCase *tests) {
  Error error;
  CHECK(gc_choose(GC_BOEHM, GC_BOEHM, &error), error.message);
  tcase_add_test(tests, a_collection_has_the_whole_tree);
  tcase_add_test(tests, sweeps_run_inside_their_phases);
  tcase_add_test(tests, allocation_sets_off_a_collection_that_frees_the_garbage);
  tcase_add_test(tests, live_bytes_are_counted_only_when_wanted);
  tcase_add_test(tests, totals_add_up_and_a_removed_listener_hears_no_more);
  tcase_add_test(tests, a_reported_pause_is_logged_with_its_concurrent_phase);
}
