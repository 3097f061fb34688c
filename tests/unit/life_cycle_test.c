// Runtimes made and destroyed in one process, as a host does.

#include <dirent.h>
#include <malloc.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/daemons/daemons.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "tests/unit/suite.h"
#include "vm/describe.h"
#include "vm/run.h"
#include "vm/string.h"

// A module whose Resource counts its finalizers, which wait at a gate if one has been set.

static size_t allocated_count, finalized_count;
static pid_t finalizing_thread;
static sem_t *finalizer_gate;

NATIVE(allocate) {
  __atomic_fetch_add(&allocated_count, 1, __ATOMIC_RELAXED);
  return value_or_failure(foreign_new(thread, as_class(args[0]), 8));
}

static void finalize(UNUSED void *payload) {
  while (finalizer_gate && sem_wait(finalizer_gate) != 0) continue;
  STORE_RELAXED(finalizing_thread, gettid());
  __atomic_fetch_add(&finalized_count, 1, __ATOMIC_RELAXED);
}

static const BuiltinModule TEST_MODULE = {
    "test", "foreign class Resource {\n construct new() {}\n}",
    .classes = (const NativeClass[]){{"Resource", NULL, allocate, finalize}, {0}}};

// The host.

static char last_error[256];
static Mutex error_lock = MUTEX_INITIALIZER(LOCK_LEAF);

static void keep_error(UNUSED Thread *thread, Value error) {
  SCOPED_LOCK(&error_lock);
  (void)snprintf(last_error, sizeof last_error, "%s", describe_error(error));
}

static void fail_to_compile(UNUSED Thread *thread, UNUSED const CompileError *error) { abort(); }

static String *resolve(UNUSED Thread *thread, UNUSED const Module *importer, String *name) {
  return name;
}

static bool load(UNUSED Thread *thread, String *name, ModuleSource *source) {
  source->builtin = strcmp(name->bytes, "test") == 0 ? &TEST_MODULE : builtin_module_find("thread");
  return true;
}

static Thread *create(const char *flags) {
  Options options;
  options_init(&options);
  Error error;
  ck_assert(options_parse_line(&options, flags, &error));
  RuntimeHost host = {.hooks = {.report_compile_error = fail_to_compile,
                                .report_runtime_error = keep_error,
                                .resolve_module = resolve,
                                .load_module = load},
                      .is_embedded = true};
  Thread *thread;
  ExitStatus status;
  ck_assert_ptr_nonnull(runtime_create(&options, &host, &thread, &status));
  return thread;
}

static RunStatus run(Thread *thread, const char *statements) {
  SCOPED_BUFFER(source);
  buffer_printf(&source, "import \"thread\" for Channel, Thread\nimport \"test\" for Resource\n%s",
                statements);
  SCOPED_STATE(thread, THREAD_RUNNABLE);
  return run_source(thread, "main", NULL, source.bytes, source.length).status;
}

static size_t count_entries(const char *path) {
  DIR *folder = opendir(path);
  ck_assert_ptr_nonnull(folder);
  size_t count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static size_t count_os_threads(void) { return count_entries("/proc/self/task"); }

// The kernel lists a thread for a moment after it has been joined.
static void await_os_threads(size_t count) {
  while (count_os_threads() > count) sched_yield();
}

// The cycles.

static const char BUSY_AT_THE_END[] =
    "class Relay {\n"
    "  static run() { Thread.daemon { run() } }\n"
    "}\n"
    "var kept = Resource.new()\n"
    "Thread.daemon { Channel.new(1).receive() }\n"
    "Thread.start { Resource.new() }\n"
    "Relay.run()\n";

static const char COLLECTING_AT_THE_END[] =
    "var collecting = Channel.new(1)\n"
    "Thread.daemon {\n"
    "  collecting.send(true)\n"
    "  while (true) System.gc()\n"
    "}\n"
    "collecting.receive()\n";

static void run_cycles(int count) {
  for (int i = 0; i < count; i++) {
    Thread *thread = create(i % 4 == 0 ? "--signals --timeout=1h" : "");
    Runtime *runtime = runtime_of(thread);
    Error error;
    if (i % 3 == 0) ck_assert(daemons_use_finalizer_daemon(runtime, &error));
    // On a busy machine, stopping the world takes far longer than all the rest.
    bool collects = i % 7 == 0 || getenv("NESTBOX_STRESS_SECONDS");
    SCOPED_BUFFER(script);
    buffer_printf(&script, "%s%s", collects ? COLLECTING_AT_THE_END : "", BUSY_AT_THE_END);
    ck_assert_int_eq(run(thread, script.bytes), RUN_FINISHED);
    ck_assert_int_eq(runtime_destroy(runtime, i % 2 ? ENDING_NORMAL : ENDING_ERROR, 0), 0);
    ck_assert_uint_eq(finalized_count, allocated_count);
  }
}

// Sanitizers make a cycle several times slower.
#ifdef NESTBOX_DEBUG
enum { CYCLES = 150 };
#else
enum { CYCLES = 1000 };
#endif

START_TEST(a_thousand_cycles_leak_nothing) {
  mallopt(M_ARENA_MAX, 1);  // Each would count as 2 KB in use, and the load decides how many.
  run_cycles(1);
  size_t descriptors = count_entries("/proc/self/fd");
  size_t threads = count_os_threads();
  run_cycles(49);
  size_t malloc_bytes = mallinfo2().uordblks;
  run_cycles(getenv("NESTBOX_STRESS_SECONDS") ? 1000 : CYCLES - 50);
  await_os_threads(threads);
  ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
  ck_assert_uint_lt(mallinfo2().uordblks, malloc_bytes + (24 << 10));
  // Stale words on a stack may keep a few VMs. One Thread from each cycle would be more.
  gc_collect(NULL, "Test");
  ck_assert_uint_lt(gc_heap_sizes().used_bytes, 1 << 20);
}

// Threads of the runtime's own.

static const char DROP_AND_COLLECT[] = "Fn.new { Resource.new() }.call()\nSystem.gc()";

START_TEST(a_host_gets_no_thread_and_runs_its_own_finalizers) {
  size_t threads = count_os_threads();
  Thread *thread = create("");
  ck_assert_int_eq(run(thread, DROP_AND_COLLECT), RUN_FINISHED);
  ck_assert_uint_eq(finalized_count, 1);
  ck_assert_int_eq(finalizing_thread, gettid());
  ck_assert_uint_eq(count_os_threads(), threads);
  runtime_destroy(runtime_of(thread), ENDING_NORMAL, 0);
}

static void *open_gate_after_report(void *stream) {
  static char line[256];
  char *result = fgets(line, sizeof line, stream);
  sem_post(finalizer_gate);
  return result;
}

START_TEST(the_watchdog_names_a_finalizer_that_is_stuck) {
  int ends[2];
  ck_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
  static sem_t gate;
  sem_init(finalizer_gate = &gate, 0, 0);
  pthread_t reader;
  ck_assert_int_eq(pthread_create(&reader, NULL, open_gate_after_report, fdopen(ends[0], "r")), 0);

  Thread *thread = create("");
  Error error;
  daemons_set_finalizer_limit(runtime_of(thread), 20 * NS_PER_MS);
  ck_assert(daemons_use_finalizer_daemon(runtime_of(thread), &error));
  ck_assert_int_eq(run(thread, DROP_AND_COLLECT), RUN_FINISHED);
  ck_assert_uint_eq(finalized_count, 1);
  ck_assert_int_ne(finalizing_thread, gettid());
  void *line;
  pthread_join(reader, &line);
  ck_assert_str_eq(
      line,
      "nestbox: the finalizer of Resource, in module test, has not returned after 20.00 ms\n");
  runtime_destroy(runtime_of(thread), ENDING_NORMAL, 0);
}

START_TEST(a_timeout_fails_a_hosts_run_and_leaves_the_process) {
  Thread *thread = create("--timeout=50ms");
  ck_assert_int_eq(run(thread, "while (true) Fiber.new { Thread.sleep(1e9) }.try()"), RUN_FAILED);
  ck_assert_str_eq(last_error, "Timed out after 50.00 ms.");
  ck_assert_int_eq(runtime_destroy(runtime_of(thread), ENDING_NORMAL, 0), 0);
}

START_TEST(a_host_hears_of_an_error_that_nobody_joined) {
  Thread *thread = create("");
  ck_assert_int_eq(run(thread, "Thread.start { Fiber.abort(\"no fuel\") }"), RUN_FINISHED);
  runtime_destroy(runtime_of(thread), ENDING_NORMAL, 0);
  ck_assert_str_eq(last_error, "no fuel");
}

// Two ends.

static void *exit_with_3(void *runtime) {
  return (void *)(intptr_t)runtime_destroy(runtime, ENDING_EXIT, 3);
}

// Whichever comes first, the exit ends the wait, and both get its status.
START_TEST(an_exit_on_another_thread_ends_the_wait_for_threads) {
  Thread *thread = create("");
  Runtime *runtime = runtime_of(thread);
  ck_assert_int_eq(run(thread, "Thread.start { Thread.sleep(1e9) }"), RUN_FINISHED);
  pthread_t other;
  ck_assert_int_eq(pthread_create(&other, NULL, exit_with_3, runtime), 0);
  ck_assert_int_eq(runtime_destroy(runtime, ENDING_NORMAL, 0), 3);
  void *status;
  pthread_join(other, &status);
  ck_assert_int_eq((intptr_t)status, 3);
}

static int count_bytes(void *total, UNUSED const void *bytes, size_t length) {
  *(size_t *)total += length;
  return 0;
}

START_TEST(a_thread_that_exit_left_behind_is_shown_no_heap) {
  Thread *thread = create(_i ? "--heap-dump-snapshot" : "");
  Runtime *runtime = runtime_of(thread);
  // Enough to fill the dump's buffer.
  ck_assert_int_eq(run(thread, "var large = List.filled(1e6, 0)"), RUN_FINISHED);
  runtime_destroy(runtime, ENDING_EXIT, STATUS_OK);
  Error error;
  size_t total = 0;
  HeapDumpTarget target = {.sink = count_bytes, .sink_context = &total, .fd = -1};
  ck_assert(!heap_dump(runtime, NULL, target, NULL, &error));
  ck_assert_uint_eq(total, 0);
  ck_assert_str_eq(error.message, "cannot dump the heap to memory: the runtime is shutting down");
  SCOPED_BUFFER(histogram);
  ck_assert(!heap_histogram(runtime, NULL, &histogram, &error));
  ck_assert_str_eq(error.message, "the runtime is shutting down");
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_thousand_cycles_leak_nothing);
  tcase_add_test(tests, a_timeout_fails_a_hosts_run_and_leaves_the_process);
  tcase_add_test(tests, a_host_hears_of_an_error_that_nobody_joined);
  tcase_add_loop_test(tests, an_exit_on_another_thread_ends_the_wait_for_threads, 0, 10);
  tcase_add_loop_test(tests, a_thread_that_exit_left_behind_is_shown_no_heap, 0, 2);
  if (getenv("GC_DONT_GC")) return;
  tcase_add_test(tests, a_host_gets_no_thread_and_runs_its_own_finalizers);
  tcase_add_test(tests, the_watchdog_names_a_finalizer_that_is_stuck);
}
