// The functions of nestbox.h that concern a host's threads.

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os_thread.h"
#include "runtime/embed/host.h"
#include "runtime/kernel/life_cycle.h"
#include "tests/unit/api_fixture.h"

static Buffer text;

static const char *threads_of(WrenVM *vm) {
  buffer_free(&text);
  ck_assert(nestboxWriteThreads(vm, fixture_append, &text));
  return buffer_text(&text);
}

static void *count_up(void *vm) {
  pthread_setname_np(pthread_self(), "counter");
  WrenHandle *plus = wrenMakeCallHandle(vm, "+(_)");
  wrenEnsureSlots(vm, 1);
  wrenSetSlotString(vm, 0, "");
  for (int i = 0; i < 3000; i++) {
    wrenEnsureSlots(vm, 2);
    wrenSetSlotString(vm, 1, "x");
    wrenCall(vm, plus);
    if (i % 1000 == 0) wrenCollectGarbage(vm);
  }
  wrenReleaseHandle(vm, plus);
  return strspn(wrenGetSlotString(vm, 0), "x") == 3000 ? vm : NULL;
}

START_TEST(a_result_outlives_a_collection_as_its_call_returns) {
  WrenVM *vm = fixture_vm("--gc-stress");
  ck_assert_ptr_eq(count_up(vm), vm);
}
END_TEST

START_TEST(threads_call_at_once_and_leave_nothing_behind) {
  WrenVM *vm = fixture_vm("--check-refs");
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++) threads[i] = fixture_thread(count_up, vm);
  ck_assert(nestboxDumpHeapToCallback(vm, fixture_append, &text));
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    void *result;
    pthread_join(threads[i], &result);
    ck_assert_ptr_eq(result, vm);
  }
  ck_assert_ptr_null(strstr(threads_of(vm), "counter"));
  wrenFreeVM(vm);
}
END_TEST

static WrenVM *shared_vm;
static sem_t has_made_vm, has_freed_vm;

static void *outlive_vm(UNUSED void *argument) {
  shared_vm = fixture_vm("");
  wrenEnsureSlots(shared_vm, 3);
  sem_post(&has_made_vm);
  wait_for(&has_freed_vm);
  ck_assert_int_eq(wrenGetSlotCount(shared_vm), 0);
  ck_assert_str_eq(fixture_run(shared_vm, "System.print(1)"), "1\n");
  return NULL;
}

START_TEST(a_thread_can_outlive_the_vm_that_it_made) {
  sem_init(&has_made_vm, 0, 0);
  sem_init(&has_freed_vm, 0, 0);
  pthread_t thread = fixture_thread(outlive_vm, NULL);
  wait_for(&has_made_vm);
  wrenFreeVM(shared_vm);
  shared_vm = fixture_vm("");  // Very likely at the same address.
  sem_post(&has_freed_vm);
  pthread_join(thread, NULL);
  wrenFreeVM(shared_vm);
}
END_TEST

static sem_t is_in_method;
static int late_slot_count = -1;

static void stay_for_good(UNUSED WrenVM *vm) {
  sem_post(&is_in_method);
  for (;;) pause();
}

static void *call_method(void *vm) {
  wrenInterpret(vm, "main", "Host.run(0)");
  return NULL;
}

static void *call_too_late(void *vm) {
  wrenEnsureSlots(vm, 1);
  late_slot_count = wrenGetSlotCount(vm);
  return NULL;
}

START_TEST(only_the_thread_that_was_left_behind_is_parked) {
  WrenVM *vm = fixture_vm("");
  fixture_method = stay_for_good;
  sem_init(&is_in_method, 0, 0);
  fixture_thread(call_method, vm);
  wait_for(&is_in_method);
  wrenFreeVM(vm);  // The VM is kept for that thread. A finalizer might wait for one like the next.
  ck_assert_int_eq(pthread_join(fixture_thread(call_too_late, vm), NULL), 0);
  ck_assert_int_eq(late_slot_count, 0);
}
END_TEST

static void allocate_byte(WrenVM *vm) { wrenSetSlotNewForeign(vm, 0, 0, 1); }

static void finalize_until_exit(UNUSED void *data) {
  fixture_finalized++;
  sem_post(&is_in_method);
  while (!life_cycle_is_host_exiting(shared_vm->runtime)) sched_yield();
}

static WrenForeignClassMethods bind_slow_class(UNUSED WrenVM *vm, UNUSED const char *module,
                                               UNUSED const char *name) {
  return (WrenForeignClassMethods){allocate_byte, finalize_until_exit};
}

static void *collect_resources(void *vm) {
  wrenInterpret(vm, "main",
                "Result = (1..100).map {|n| Resource.new(n) }.toList\nResult.clear()\nSystem.gc()");
  return NULL;
}

START_TEST(no_finalizer_begins_after_exit) {
  WrenConfiguration configuration = fixture_configuration();
  configuration.bindForeignClassFn = bind_slow_class;
  shared_vm = fixture_start(configuration, "");
  sem_init(&is_in_method, 0, 0);
  fixture_thread(collect_resources, shared_vm);
  wait_for(&is_in_method);
  runtime_destroy(shared_vm->runtime, ENDING_EXIT, STATUS_OK);
  ck_assert_int_eq(fixture_finalized, 1);
}
END_TEST

static void try_to_detach(WrenVM *vm) { wrenSetSlotBool(vm, 0, nestboxDetachThread(vm)); }

START_TEST(a_thread_can_attach_under_a_name) {
  WrenVM *vm = fixture_vm("");
  ck_assert(!nestboxAttachThread(vm, "render"));
  wrenEnsureSlots(vm, 3);
  ck_assert(nestboxDetachThread(vm));
  ck_assert(nestboxAttachThread(vm, "render"));
  ck_assert_int_eq(wrenGetSlotCount(vm), 0);
  ck_assert_contains(threads_of(vm), "\"render\"");
  fixture_method = try_to_detach;
  ck_assert_str_eq(fixture_run(vm, "System.print(Host.run(0))"), "false\n");
}
END_TEST

static sem_t is_looping;

static void announce(UNUSED WrenVM *vm) { sem_post(&is_looping); }

static void *interrupt_then_terminate(void *vm) {
  wait_for(&is_looping);
  bool was_running = nestboxInterrupt(vm);
  wait_for(&is_looping);
  return was_running && nestboxTerminate(vm) ? vm : NULL;
}

START_TEST(a_script_can_be_stopped) {
  WrenVM *vm = fixture_vm("");
  ck_assert(!nestboxInterrupt(vm) && !nestboxTerminate(vm));
  sem_init(&is_looping, 0, 0);
  fixture_method = announce;
  pthread_t watchdog = fixture_thread(interrupt_then_terminate, vm);
  ck_assert_contains(fixture_run(vm,
                                 "while (true) System.print(Fiber.new {\n"
                                 "  Host.run(0)\n"
                                 "  while (true) {}\n"
                                 "}.try())"),
                     "Interrupted.\nTerminated.\n[main ");
  void *result;
  pthread_join(watchdog, &result);
  ck_assert_ptr_eq(result, vm);
  ck_assert_str_eq(fixture_run(vm, "System.print(1)"), "1\n");
}
END_TEST

static void *terminate_when_asleep(void *vm) {
  while (!strstr(threads_of(vm), "sleeping")) sched_yield();
  return nestboxTerminate(vm) ? vm : NULL;
}

START_TEST(a_wait_for_a_timer_can_be_stopped) {
  WrenVM *vm = fixture_vm("");
  ck_assert(nestboxAllowModule(vm, "timer"));
  pthread_t watchdog = fixture_thread(terminate_when_asleep, vm);
  ck_assert_contains(fixture_run(vm, "import \"timer\" for Timer\nTimer.sleep(1e9)"),
                     "Terminated.");
  pthread_join(watchdog, NULL);
  ck_assert_str_eq(fixture_run(vm, "System.print(1)"), "1\n");
}
END_TEST

START_TEST(a_child_does_not_wait_for_its_parents_exit) {
  WrenVM *vm = fixture_vm("");
  // As another thread's `exit` leaves it, just before the stages begin.
  ck_assert(host_unregister(vm));
  vm->exiting_process = getpid();
  pid_t child = fork();
  if (child == 0) {
    wrenFreeVM(vm);
    _exit(0);
  }
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_result_outlives_a_collection_as_its_call_returns);
  tcase_add_test(tests, threads_call_at_once_and_leave_nothing_behind);
  tcase_add_test(tests, a_thread_can_outlive_the_vm_that_it_made);
  tcase_add_test(tests, only_the_thread_that_was_left_behind_is_parked);
  tcase_add_test(tests, no_finalizer_begins_after_exit);
  tcase_add_test(tests, a_child_does_not_wait_for_its_parents_exit);
  tcase_add_test(tests, a_thread_can_attach_under_a_name);
  tcase_add_test(tests, a_script_can_be_stopped);
  tcase_add_test(tests, a_wait_for_a_timer_can_be_stopped);
}
