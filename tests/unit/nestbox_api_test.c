// The functions of nestbox.h, but for those about threads.

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os_thread.h"
#include "gc/heap.h"
#include "tests/unit/api_fixture.h"

static bool give_up(UNUSED void *context, UNUSED const void *bytes, UNUSED size_t length) {
  return false;
}

static Buffer text;

static Buffer *fresh_text(void) {
  buffer_free(&text);
  return &text;
}

static const char *contents(const char *path) {
  Error error;
  ck_assert_msg(buffer_read_file(fresh_text(), path, &error), "%s", error.message);
  return buffer_text(&text);
}

START_TEST(bad_options_give_no_vm) {
  ck_assert_str_eq(nestboxGetVersion(), NESTBOX_VERSION);
  ck_assert_ptr_null(nestboxNewVM(NULL, "--max-heap=lots"));
  ck_assert_ptr_null(nestboxNewVM(NULL, "--native=./missing.so"));
}
END_TEST

START_TEST(modules_must_be_allowed) {
  static const char *const NAMES[] = {"debug", "thread", "os", "scheduler", "io", "timer", "ffi"};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    WrenVM *vm = fixture_vm("");
    char source[64];
    snprintf(source, sizeof source, "import \"%s\"", NAMES[i]);
    ck_assert_contains(fixture_run(vm, source), "Could not load module");
    ck_assert(nestboxAllowModule(vm, NAMES[i]));
    ck_assert_str_eq(fixture_run(vm, source), "");
    ck_assert(!nestboxAllowModule(vm, "net"));
    ck_assert_str_eq(nestboxGetLastError(vm), "there is no built-in module 'net'");
    wrenFreeVM(vm);
  }
}
END_TEST

START_TEST(timers_run_before_the_call_returns) {
  WrenVM *vm = fixture_vm("");
  ck_assert(nestboxAllowModule(vm, "timer"));
  ck_assert_str_eq(fixture_run(vm, "import \"timer\" for Timer\nTimer.sleep(1)\nSystem.print(1)"),
                   "1\n");
}
END_TEST

// Each run is a new process, whose first collection that stops a second thread is the hard one.
START_TEST(finalizers_can_have_a_daemon) {
  WrenVM *vm = fixture_vm("");
  ck_assert(nestboxUseFinalizerDaemon(vm));
  fixture_run(vm, "for (i in 1..100) Resource.new(i)");
  wrenCollectGarbage(vm);
  ck_assert_int_ge(fixture_finalized, 95);
  ck_assert(!pthread_equal(fixture_finalizer_thread, pthread_self()));
  wrenFreeVM(vm);
  ck_assert_int_eq(fixture_finalized, 100);
}
END_TEST

// Handles

static WrenType type_of(WrenVM *vm, WrenHandle *handle) {
  wrenSetSlotHandle(vm, 0, handle);
  WrenType type = wrenGetSlotType(vm, 0);
  wrenSetSlotNull(vm, 0);
  return type;
}

enum { OBJECT_COUNT = 100 };

// The collector is conservative, so a few objects may outlive their last reference.
static int count_survivors(WrenVM *vm, WrenHandle *weak[OBJECT_COUNT]) {
  wrenSetSlotNull(vm, 0);
  wrenCollectGarbage(vm);
  int count = 0;
  for (int i = 0; i < OBJECT_COUNT; i++) count += type_of(vm, weak[i]) == WREN_TYPE_MAP;
  return count;
}

START_TEST(local_handles_last_as_long_as_their_frame) {
  WrenVM *vm = fixture_vm("");
  WrenHandle *weak[OBJECT_COUNT], *local = NULL;
  wrenEnsureSlots(vm, 1);
  ck_assert(!nestboxPopLocalFrame(vm));
  ck_assert(nestboxPushLocalFrame(vm));
  for (int i = 0; i < OBJECT_COUNT; i++) {
    wrenSetSlotNewMap(vm, 0);
    weak[i] = nestboxGetSlotWeakHandle(vm, 0);
    local = nestboxGetSlotLocalHandle(vm, 0);
  }
  ck_assert_int_eq(count_survivors(vm, weak), OBJECT_COUNT);
  ck_assert_int_eq(type_of(vm, local), WREN_TYPE_MAP);
  ck_assert(nestboxPopLocalFrame(vm));
  ck_assert_int_le(count_survivors(vm, weak), 5);
  ck_assert_uint_eq(nestboxGetStats(vm).weakHandles, OBJECT_COUNT);
  ck_assert_str_eq(fixture_heard(), "");
  ck_assert_int_eq(type_of(vm, local), WREN_TYPE_NULL);
  ck_assert_str_eq(fixture_heard(), "Cannot use a local reference that has been deleted.\n");
}
END_TEST

static WrenHandle *outer_local;

static void leave_locals_behind(WrenVM *vm) {
  ck_assert(!nestboxPopLocalFrame(vm));
  wrenReleaseHandle(vm, nestboxGetSlotLocalHandle(vm, 1));
  nestboxGetSlotLocalHandle(vm, 1);
  ck_assert(nestboxPushLocalFrame(vm));
  nestboxGetSlotLocalHandle(vm, 1);
  wrenSetSlotHandle(vm, 0, outer_local);
}

START_TEST(a_foreign_method_is_a_local_frame) {
  WrenVM *vm = fixture_vm("--max-global-refs=3");
  fixture_evaluate(vm, "\"outer\"");
  outer_local = nestboxGetSlotLocalHandle(vm, 0);
  fixture_method = leave_locals_behind;
  ck_assert_str_eq(fixture_run(vm, "for (i in 1..2) System.print(Host.run(i))"), "outer\nouter\n");
  ck_assert(nestboxGetSlotLocalHandle(vm, 0) && nestboxGetSlotLocalHandle(vm, 0));
  ck_assert_ptr_null(nestboxGetSlotLocalHandle(vm, 0));
  ck_assert_str_eq(fixture_heard(), "Too many local references (the limit is 3).\n");
}
END_TEST

// Diagnostics

static bool has_bytes(const char *part) {
  return memmem(text.bytes, text.length, part, strlen(part));
}

START_TEST(dumps_hold_what_only_the_host_holds) {
  WrenVM *vm = fixture_vm("");
  wrenEnsureSlots(vm, 1);
  wrenSetSlotString(vm, 0, "in a global");
  wrenGetSlotHandle(vm, 0);
  wrenSetSlotString(vm, 0, "in a local");
  nestboxGetSlotLocalHandle(vm, 0);
  wrenSetSlotString(vm, 0, "in a weak");
  nestboxGetSlotWeakHandle(vm, 0);
  wrenSetSlotString(vm, 0, "in a slot");
  ck_assert(nestboxDumpHeapToCallback(vm, fixture_append, fresh_text()));
  ck_assert(has_bytes("in a global") && has_bytes("in a local") && has_bytes("in a slot"));
  ck_assert(!has_bytes("in a weak"));

  ck_assert(nestboxDumpHeap(vm, scratch_path("path.hprof")));
  ck_assert_str_eq(contents(scratch_path("path.hprof")), "JAVA PROFILE 1.0.2");
  int descriptor = open(scratch_path("fd.hprof"), O_WRONLY | O_CREAT, 0600);
  ck_assert(nestboxDumpHeapToDescriptor(vm, descriptor));
  ck_assert_int_eq(close(descriptor), 0);
  ck_assert_str_eq(contents(scratch_path("fd.hprof")), "JAVA PROFILE 1.0.2");

  ck_assert(!nestboxDumpHeapToDescriptor(vm, -1));
  ck_assert(!nestboxDumpHeapToCallback(vm, give_up, NULL));
  ck_assert(!nestboxDumpHeap(vm, scratch_path("missing/h.hprof")));
  ck_assert_contains(nestboxGetLastError(vm), "missing/h.hprof");
}
END_TEST

typedef struct {
  WrenVM *other;
  bool rival_forks;
  pthread_t rival;
  pid_t rival_id;  // Set once it runs.
  bool has_begun;
} Rivalry;

static void fork_and_wait(void) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  ck_assert_int_eq(waitpid(child, NULL, 0), child);
}

static void *stop_the_world(void *context) {
  Rivalry *rivalry = context;
  STORE_RELEASE(rivalry->rival_id, os_thread_id());
  rivalry->rival_forks ? fork_and_wait() : wrenCollectGarbage(rivalry->other);
  return NULL;
}

static bool is_asleep_or_gone(pid_t thread_id) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread_id);
  return !buffer_read_file(fresh_text(), path, &(Error){0}) || strstr(buffer_text(&text), ") S ");
}

static bool meddle(void *context, UNUSED const void *bytes, UNUSED size_t length) {
  Rivalry *rivalry = context;
  if (rivalry->has_begun) return true;
  rivalry->has_begun = true;
  rivalry->rival = fixture_thread(stop_the_world, rivalry);
  while (!LOAD_ACQUIRE(rivalry->rival_id) || !is_asleep_or_gone(rivalry->rival_id)) sched_yield();

  fork_and_wait();
  WrenVM *own = wrenNewVM(NULL);
  ck_assert_int_eq(wrenInterpret(own, "main", "System.gc()"), WREN_RESULT_SUCCESS);
  wrenFreeVM(own);
  return true;
}

START_TEST(a_dumps_callback_may_fork_and_collect_while_another_thread_waits_to) {
  Rivalry rivalry = {.other = wrenNewVM(NULL), .rival_forks = _i};
  WrenVM *vm = fixture_vm("");
  fixture_run(vm, "var kept = (1..1e5).map {|n| [n] }.toList");
  ck_assert(nestboxDumpHeapToCallback(vm, meddle, &rivalry));
  ck_assert_int_eq(pthread_join(rivalry.rival, NULL), 0);
  ck_assert_str_eq(fixture_run(vm, "System.print(kept[999])"), "[1000]\n");
}
END_TEST

static bool dump_the_other(void *context, UNUSED const void *bytes, UNUSED size_t length) {
  const Rivalry *rivalry = context;
  return nestboxDumpHeapToCallback(rivalry->other, fixture_append, fresh_text());
}

// The inner dump finds the world taken, as it would in another thread's pause.
START_TEST(a_dump_that_had_to_wait_holds_up_no_later_pause) {
  Rivalry rivalry = {.other = wrenNewVM(NULL), .rival_forks = _i};
  WrenVM *vm = fixture_vm("");
  fixture_run(vm, "var kept = (1..1e5).map {|n| [n] }.toList");  // More than a buffer holds.
  ck_assert(nestboxDumpHeapToCallback(vm, dump_the_other, &rivalry));
  ck_assert_int_eq(pthread_join(fixture_thread(stop_the_world, &rivalry), NULL), 0);
}
END_TEST

START_TEST(reports_go_to_a_callback) {
  WrenVM *vm = fixture_vm("");
  fixture_evaluate(vm, "Resource.new(1)");
  wrenGetSlotHandle(vm, 0);
  wrenMakeCallHandle(vm, "update(_)");
  ck_assert(nestboxWriteHeapHistogram(vm, fixture_append, fresh_text()));
  ck_assert_contains(buffer_text(&text), "Resource");
  ck_assert(nestboxWriteReferences(vm, fixture_append, fresh_text()));
  ck_assert_contains(buffer_text(&text),
                     "Global references: 2 of at most 16,777,216\n  Newest first:\n"
                     "    (call handle) update(_)\n    Resource instance\n");
  ck_assert(!nestboxWriteReferences(vm, give_up, NULL) && !nestboxWriteThreads(vm, NULL, NULL));
}
END_TEST

START_TEST(a_profile_can_start_and_stop) {
  WrenVM *vm = fixture_vm("");
  const char *path = scratch_path("p.folded");
  ck_assert(!nestboxStopProfile(vm));
  do {
    ck_assert(nestboxStartProfile(vm, path));
    fixture_run(vm, "for (i in 1..5e6) {}");
    ck_assert(nestboxStopProfile(vm));
  } while (access(path, F_OK) != 0 || !*contents(path));
  ck_assert_contains(buffer_text(&text), "main.(script)");
}
END_TEST

START_TEST(a_recording_can_be_controlled) {
  WrenVM *vm = fixture_vm("");
  char file[300];
  snprintf(file, sizeof file, "filename=%s", scratch_path("r.jfr"));
  ck_assert(nestboxControlRecording(vm, "start", (const char *[]){"name=level", NULL}, NULL, NULL));
  ck_assert(nestboxControlRecording(vm, "check", NULL, fixture_append, fresh_text()));
  ck_assert_contains(buffer_text(&text), "name=level");
  ck_assert(
      nestboxControlRecording(vm, "stop", (const char *[]){"name=level", file, NULL}, NULL, NULL));
  ck_assert_str_eq(contents(scratch_path("r.jfr")), "FLR");
  ck_assert(!nestboxControlRecording(vm, "rewind", NULL, NULL, NULL));
  wrenFreeVM(vm);
}
END_TEST

START_TEST(a_host_can_add_to_the_trace) {
  char option[300];
  snprintf(option, sizeof option, "--trace=%s", scratch_path("t.json"));
  WrenVM *vm = fixture_vm(option);
  nestboxBeginSpan(vm, "frame");
  nestboxSetCounter(vm, "sprites", 12);
  nestboxEndSpan(vm, "frame");
  wrenFreeVM(vm);
  const char *trace = contents(scratch_path("t.json"));
  ck_assert_contains(trace, "\"ph\":\"B\",\"cat\":\"host\"");
  ck_assert_contains(trace, "\"ph\":\"E\",\"cat\":\"host\"");
  ck_assert_contains(trace, "\"name\":\"sprites\",\"args\":{\"value\":12}");
}
END_TEST

START_TEST(collections_are_counted_and_timed) {
  WrenVM *vm = fixture_vm("--max-heap=64M");
  NestboxStats before = nestboxGetStats(vm);
  wrenCollectGarbage(vm);
  NestboxStats after = nestboxGetStats(vm);
  NestboxCollection last;
  ck_assert(nestboxGetLastCollection(vm, &last));
  ck_assert_uint_eq(after.limitBytes, 64 << 20);
  ck_assert_uint_eq(after.collections, before.collections + 1);
  ck_assert_uint_eq(last.id, after.collections);
  ck_assert_str_eq(last.cause, "wrenCollectGarbage");
  ck_assert_str_eq(last.phases[0].name, "GC Pause");
  ck_assert_int_eq(last.phases[0].durationNs, after.sumOfPausesNs - before.sumOfPausesNs);
}
END_TEST

START_TEST(steps_with_no_budget_still_end_a_cycle) {
  WrenVM *vm = fixture_vm("");
  fixture_run(vm, "var kept = (1..1e5).map {|n| [n] }.toList\nSystem.gc()");
  ck_assert(!nestboxStepCollector(vm, INT64_MAX));
  uint64_t before = nestboxGetStats(vm).collections;
  while (!nestboxStepCollector(vm, 0) && nestboxGetStats(vm).collections == before) {
    fixture_run(vm, "List.filled(1e4, 0)");
  }
  int steps = 0;
  while (nestboxStepCollector(vm, -1)) steps++;
  NestboxCollection last;
  ck_assert(nestboxGetLastCollection(vm, &last) && last.id == before + 1);
  ck_assert_str_eq(last.cause, gc_is_exact() ? "Spare time" : "Allocation");
  ck_assert(gc_is_exact() ? steps > 100 : steps == 0);
}
END_TEST

START_TEST(a_process_keeps_its_first_collector) {
  ck_assert(fixture_vm(gc_is_exact() ? "--gc=concurrent" : "--gc=boehm"));
  ck_assert_ptr_null(nestboxNewVM(NULL, gc_is_exact() ? "--gc=boehm" : "--gc=concurrent"));
  Error error;
  ck_assert(!gc_choose(gc_is_exact() ? GC_BOEHM : GC_CONCURRENT, GC_BOEHM, &error));
  ck_assert_contains(error.message, "this process already uses --gc=");
}
END_TEST

START_TEST(a_map_is_walked_in_the_order_of_insertion) {
  WrenVM *vm = fixture_vm("--check-refs --gc-stress");
  fixture_evaluate(vm, "{\"c\": 3, \"gone\": 0, \"a\": 1, \"b\": 2}");
  wrenSetSlotString(vm, 1, "gone");
  wrenRemoveMapValue(vm, 0, 1, 2);
  SCOPED_BUFFER(seen);
  size_t cursor = 0;
  while (nestboxNextMapEntry(vm, 0, &cursor, 1, 2)) {
    buffer_printf(&seen, "%s=%g ", wrenGetSlotString(vm, 1), wrenGetSlotDouble(vm, 2));
    wrenRemoveMapValue(vm, 0, 1, 2);
  }
  ck_assert_str_eq(buffer_text(&seen), "c=3 a=1 b=2 ");
  ck_assert(!nestboxNextMapEntry(vm, 0, &cursor, 1, 2));
  ck_assert(!nestboxNextMapEntry(vm, 0, &(size_t){SIZE_MAX}, 1, 2));
  ck_assert_str_eq(fixture_heard(), "");

  ck_assert(!nestboxNextMapEntry(vm, 0, NULL, 1, 2));
  ck_assert_contains(fixture_heard(), "nestboxNextMapEntry: the cursor is NULL.");
  ck_assert(!nestboxNextMapEntry(vm, 2, &cursor, 1, 3));
  ck_assert_contains(fixture_heard(), "slot 2 holds 2, not a map.");
  fixture_evaluate(vm, "{1: 2}");
  ck_assert(!nestboxNextMapEntry(vm, 0, &(size_t){0}, 1, 99));
  ck_assert_contains(fixture_heard(), "there is no slot 99");
}
END_TEST

static const struct {
  const char *value_and_class;
  bool is_instance;
} INSTANCES[] = {
    {"[Resource.new(1), Resource]", true},
    {"[Resource.new(1), Host]", false},
    {"[Resource, Resource]", false},
    {"[Resource, Class]", true},
    {"[[], Sequence]", true},
    {"[1, Num]", true},
    {"[null, Object]", true},
    {"[null, Resource]", false},
    {"[Liar.new(), Resource]", false},
};

START_TEST(a_slots_class_can_be_tested) {
  WrenVM *vm = fixture_vm("--check-refs");
  ck_assert_str_eq(fixture_run(vm, "class Liar {\nconstruct new() {}\nis(other) { true }\n}"), "");
  fixture_evaluate(vm, INSTANCES[_i].value_and_class);
  wrenGetListElement(vm, 0, 0, 1);
  wrenGetListElement(vm, 0, 1, 2);
  ck_assert_int_eq(nestboxIsSlotInstance(vm, 1, 2), INSTANCES[_i].is_instance);
  ck_assert_str_eq(fixture_heard(), "");
  ck_assert(!nestboxIsSlotInstance(vm, 1, 3));
  ck_assert_contains(fixture_heard(), "nestboxIsSlotInstance: slot 3 holds null, not a class.");
}
END_TEST

START_TEST(native_bytes_count_in_a_histogram) {
  WrenVM *vm = fixture_vm("");
  fixture_evaluate(vm, "Resource.new(1)");
  nestboxSetSlotNativeBytes(vm, 0, 7000000);
  nestboxSetSlotNativeBytes(vm, 0, 5000000);
  ck_assert(nestboxWriteHeapHistogram(vm, fixture_append, fresh_text()));
  ck_assert_contains(buffer_text(&text), " 5000032  main.Resource");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, native_bytes_count_in_a_histogram);
  tcase_add_test(tests, a_map_is_walked_in_the_order_of_insertion);
  tcase_add_loop_test(tests, a_slots_class_can_be_tested, 0, COUNT_OF(INSTANCES));
  tcase_add_test(tests, bad_options_give_no_vm);
  tcase_add_test(tests, modules_must_be_allowed);
  tcase_add_test(tests, timers_run_before_the_call_returns);
  tcase_add_loop_test(tests, finalizers_can_have_a_daemon, 0, 20);
  tcase_add_test(tests, local_handles_last_as_long_as_their_frame);
  tcase_add_test(tests, a_foreign_method_is_a_local_frame);
  tcase_add_test(tests, dumps_hold_what_only_the_host_holds);
  tcase_add_loop_test(tests, a_dumps_callback_may_fork_and_collect_while_another_thread_waits_to, 0,
                      2);
  tcase_add_loop_test(tests, a_dump_that_had_to_wait_holds_up_no_later_pause, 0, 2);
  tcase_add_test(tests, reports_go_to_a_callback);
  tcase_add_test(tests, a_profile_can_start_and_stop);
  tcase_add_test(tests, a_recording_can_be_controlled);
  tcase_add_test(tests, a_host_can_add_to_the_trace);
  tcase_add_test(tests, collections_are_counted_and_timed);
  tcase_add_test(tests, steps_with_no_budget_still_end_a_cycle);
  tcase_add_test(tests, a_process_keeps_its_first_collector);
}
