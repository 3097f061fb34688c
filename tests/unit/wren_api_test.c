// Every function of wren.h. Loop tests run plain, under --check-refs, and under --gc-stress.

#include <stdlib.h>

#include "tests/unit/api_fixture.h"

static const char *const MODES[] = {"", "--check-refs", "--gc-stress"};

static WrenInterpretResult send(WrenVM *vm, const char *signature) {
  WrenHandle *method = wrenMakeCallHandle(vm, signature);
  WrenInterpretResult result = wrenCall(vm, method);
  wrenReleaseHandle(vm, method);
  return result;
}

static const char *slot_0_as_text(WrenVM *vm) {
  ck_assert_int_eq(send(vm, "toString"), WREN_RESULT_SUCCESS);
  return wrenGetSlotString(vm, 0);
}

START_TEST(a_vm_needs_no_configuration) {
  ck_assert_int_eq(wrenGetVersionNumber(), 4000);
  WrenVM *vm = wrenNewVM(NULL);
  ck_assert_int_eq(wrenInterpret(vm, "m", "System.print(1)"), WREN_RESULT_SUCCESS);
  ck_assert_int_eq(wrenInterpret(vm, "m", "1 +"), WREN_RESULT_COMPILE_ERROR);
  ck_assert_int_eq(wrenInterpret(vm, "m", "import \"a\""), WREN_RESULT_RUNTIME_ERROR);
  ck_assert_int_eq(wrenInterpret(vm, "m", "class A {\nforeign a\n}"), WREN_RESULT_RUNTIME_ERROR);
  ck_assert_ptr_null(wrenGetUserData(vm));
  wrenSetUserData(vm, vm);
  ck_assert_ptr_eq(wrenGetUserData(vm), vm);
  wrenFreeVM(vm);
}
END_TEST

START_TEST(values_pass_through_slots) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  ck_assert_int_eq(wrenGetSlotCount(vm), 0);
  wrenEnsureSlots(vm, 5);
  wrenSetSlotBool(vm, 0, true);
  wrenSetSlotDouble(vm, 1, -2.5);
  wrenSetSlotString(vm, 2, "text");
  wrenSetSlotBytes(vm, 3, "a\0b", 3);
  wrenEnsureSlots(vm, 5000);
  wrenEnsureSlots(vm, 1);
  wrenCollectGarbage(vm);
  ck_assert_int_eq(wrenGetSlotCount(vm), 5000);
  ck_assert(wrenGetSlotBool(vm, 0));
  ck_assert_double_eq(wrenGetSlotDouble(vm, 1), -2.5);
  ck_assert_str_eq(wrenGetSlotString(vm, 2), "text");
  int length;
  ck_assert_mem_eq(wrenGetSlotBytes(vm, 3, &length), "a\0b", 4);
  ck_assert_int_eq(length, 3);
  wrenSetSlotNull(vm, 2);
  ck_assert_int_eq(wrenGetSlotType(vm, 2), WREN_TYPE_NULL);
  ck_assert_int_eq(wrenGetSlotType(vm, 4999), WREN_TYPE_NULL);
  ck_assert_str_eq(fixture_heard(), "");
  wrenFreeVM(vm);
}
END_TEST

START_TEST(no_nan_can_forge_a_value) {
  WrenVM *vm = fixture_vm("");
  double nan;
  memcpy(&nan, &(uint64_t){UINT64_C(0xfffe000000001000)}, sizeof nan);
  wrenEnsureSlots(vm, 1);
  wrenSetSlotDouble(vm, 0, nan);
  ck_assert_int_eq(wrenGetSlotType(vm, 0), WREN_TYPE_NUM);
  ck_assert_str_eq(slot_0_as_text(vm), "nan");
}
END_TEST

START_TEST(lists) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  wrenEnsureSlots(vm, 2);
  wrenSetSlotNewList(vm, 0);
  const int indexes[] = {-1, 0, 2, -2};
  for (int i = 0; i < 4; i++) {
    wrenSetSlotDouble(vm, 1, i);
    wrenInsertInList(vm, 0, indexes[i], 1);
  }
  ck_assert_int_eq(wrenGetListCount(vm, 0), 4);
  wrenGetListElement(vm, 0, -2, 1);
  wrenSetListElement(vm, 0, 1, 1);
  wrenInsertInList(vm, 0, 5, 1);
  wrenSetListElement(vm, 0, 4, 1);
  wrenGetListElement(vm, 0, -5, 1);
  ck_assert_str_eq(fixture_heard(),
                   "wrenInsertInList: index 5 is out of bounds for a list of 4.\n"
                   "wrenSetListElement: index 4 is out of bounds for a list of 4.\n"
                   "wrenGetListElement: index -5 is out of bounds for a list of 4.\n");
  ck_assert_str_eq(slot_0_as_text(vm), "[1, 3, 3, 2]");
}
END_TEST

START_TEST(maps) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  wrenEnsureSlots(vm, 4);
  wrenSetSlotNewMap(vm, 0);
  wrenSetSlotString(vm, 1, "key");
  wrenSetSlotDouble(vm, 2, 7);
  ck_assert(!wrenGetMapContainsKey(vm, 0, 1));
  wrenSetMapValue(vm, 0, 1, 2);
  wrenSetMapValue(vm, 0, 2, 1);
  ck_assert(wrenGetMapContainsKey(vm, 0, 1));
  ck_assert_int_eq(wrenGetMapCount(vm, 0), 2);
  wrenGetMapValue(vm, 0, 1, 3);
  ck_assert_double_eq(wrenGetSlotDouble(vm, 3), 7);
  wrenRemoveMapValue(vm, 0, 2, 3);
  ck_assert_str_eq(wrenGetSlotString(vm, 3), "key");
  wrenGetMapValue(vm, 0, 2, 3);
  ck_assert_int_eq(wrenGetSlotType(vm, 3), WREN_TYPE_NULL);
  wrenSetMapValue(vm, 0, 0, 1);
  ck_assert_str_eq(fixture_heard(), "Key must be a value type.\n");
  ck_assert_str_eq(slot_0_as_text(vm), "{key: 7}");
}
END_TEST

START_TEST(modules_and_variables) {
  WrenVM *vm = fixture_vm("");
  ck_assert(wrenHasModule(vm, "main") && !wrenHasModule(vm, "other"));
  ck_assert(wrenHasVariable(vm, "main", "Host") && !wrenHasVariable(vm, "main", "Guest"));
  ck_assert(!wrenHasVariable(vm, "other", "Host"));
  wrenGetVariable(vm, "main", "Guest", 0);
  wrenGetVariable(vm, "other", "Host", 0);
  ck_assert_str_eq(fixture_heard(),
                   "wrenGetVariable: there is no variable 'Guest' in module 'main'.\n"
                   "wrenGetVariable: there is no module 'other'.\n");
  ck_assert_int_eq(wrenInterpret(vm, NULL, "class Everywhere {}"), WREN_RESULT_SUCCESS);
  wrenInterpret(vm, "other", "System.print(Everywhere)");
  ck_assert_str_eq(fixture_heard(), "Everywhere\n");
}
END_TEST

START_TEST(a_call_leaves_its_result_or_its_error) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  fixture_evaluate(vm, "Fn.new {|a, b| a - b }");
  WrenHandle *function = wrenGetSlotHandle(vm, 0);
  wrenSetSlotDouble(vm, 1, 5);
  wrenSetSlotDouble(vm, 2, 3);
  ck_assert_int_eq(send(vm, "call(_,_)"), WREN_RESULT_SUCCESS);
  ck_assert_int_eq(wrenGetSlotCount(vm), 1);
  ck_assert_double_eq(wrenGetSlotDouble(vm, 0), 2);

  wrenEnsureSlots(vm, 3);
  wrenSetSlotHandle(vm, 0, function);
  ck_assert_int_eq(send(vm, "call(_,_)"), WREN_RESULT_RUNTIME_ERROR);
  ck_assert_str_eq(wrenGetSlotString(vm, 0), "Null does not implement '-(_)'.");
  ck_assert_str_eq(fixture_heard(),
                   "Null does not implement '-(_)'.\n[main 1] new(_) block argument\n");
  wrenReleaseHandle(vm, function);
}
END_TEST

START_TEST(a_host_can_drive_a_fiber) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  fixture_evaluate(vm, "Fiber.new { (1..2).each {|i| Fiber.yield(i) } }");
  WrenHandle *fiber = wrenGetSlotHandle(vm, 0);
  for (int i = 1; i <= 2; i++) {
    wrenSetSlotHandle(vm, 0, fiber);
    ck_assert_int_eq(send(vm, "call()"), WREN_RESULT_SUCCESS);
    ck_assert_double_eq(wrenGetSlotDouble(vm, 0), i);
  }
  wrenReleaseHandle(vm, fiber);
}
END_TEST

START_TEST(bad_handles_are_errors) {
  WrenVM *vm = fixture_vm(""), *other = fixture_vm("");
  WrenHandle *method = wrenMakeCallHandle(vm, "abs");
  WrenHandle *stranger = wrenMakeCallHandle(other, "abs");
  WrenHandle *value = wrenGetSlotHandle(vm, 0);
  ck_assert_int_eq(wrenCall(vm, value), WREN_RESULT_RUNTIME_ERROR);
  ck_assert_contains(fixture_heard(), "not made by wrenMakeCallHandle");
  ck_assert_int_eq(wrenCall(vm, stranger), WREN_RESULT_RUNTIME_ERROR);
  ck_assert_contains(fixture_heard(), "belongs to another VM");
  wrenSetSlotHandle(vm, 0, method);
  ck_assert_contains(fixture_heard(), "a call handle has no value");
  wrenSetSlotHandle(vm, 0, NULL);
  ck_assert_str_eq(fixture_heard(), "Cannot use a null reference.\n");
  wrenSetSlotHandle(vm, 0, (WrenHandle *)vm);
  ck_assert_str_eq(fixture_heard(), "Cannot use something that is not a reference.\n");
  wrenReleaseHandle(vm, method);
  ck_assert_int_eq(wrenCall(vm, method), WREN_RESULT_RUNTIME_ERROR);
  ck_assert_str_eq(fixture_heard(), "Cannot use a global reference that has been deleted.\n");
  ck_assert_ptr_null(wrenMakeCallHandle(vm, "f(_,_,_,_,_,_,_,_,_,_,_,_,_,_,_,_,_)"));
}
END_TEST

// Foreign methods

static void abort_with_argument(WrenVM *vm) { wrenAbortFiber(vm, 1); }

START_TEST(a_foreign_method_can_abort) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  fixture_method = abort_with_argument;
  ck_assert_str_eq(fixture_run(vm, "System.print(Fiber.new { Host.run([1]) }.try())"), "[1]\n");
  ck_assert_str_eq(fixture_run(vm, "System.print(Host.run(null))"), "Host\n");
  wrenEnsureSlots(vm, 1);
  wrenAbortFiber(vm, 0);
  ck_assert_contains(fixture_heard(), "only a foreign method has a fiber to abort");
}
END_TEST

static void read_number(WrenVM *vm) { wrenSetSlotDouble(vm, 0, wrenGetSlotDouble(vm, 1)); }
static void read_bool(WrenVM *vm) { wrenSetSlotBool(vm, 0, wrenGetSlotBool(vm, 1)); }
static void write_past_end(WrenVM *vm) { wrenSetSlotDouble(vm, 2, 1); }
static void read_before_start(WrenVM *vm) { wrenGetSlotType(vm, -1); }
static void read_string(WrenVM *vm) { ck_assert_str_eq(wrenGetSlotString(vm, 1), ""); }
static void read_foreign(WrenVM *vm) { ck_assert_ptr_null(wrenGetSlotForeign(vm, 1)); }
static void count_map(WrenVM *vm) { ck_assert_int_eq(wrenGetMapCount(vm, 1), 0); }
static void make_from_class(WrenVM *vm) { ck_assert_ptr_null(wrenSetSlotNewForeign(vm, 0, 0, 1)); }
static void write_no_text(WrenVM *vm) { wrenSetSlotString(vm, 0, NULL); }
static void want_too_many(WrenVM *vm) { wrenEnsureSlots(vm, 1 << 20); }

static const struct {
  WrenForeignMethodFn method;
  const char *error;
  const char *unchecked_result;  // NULL if it is an error in any case.
} MISUSES[] = {
    {read_number, "wrenGetSlotDouble: slot 1 holds List(0), not a number.", "nan"},
    {read_bool, "wrenGetSlotBool: slot 1 holds List(0), not a bool.", "false"},
    {write_past_end, "wrenSetSlotDouble: there is no slot 2; the slot count is 2.", "Host"},
    {read_before_start, "wrenGetSlotType: there is no slot -1; the slot count is 2.", NULL},
    {read_string, "wrenGetSlotString: slot 1 holds List(0), not a string.", NULL},
    {read_foreign, "wrenGetSlotForeign: slot 1 holds List(0), not a foreign object.", NULL},
    {count_map, "wrenGetMapCount: slot 1 holds List(0), not a map.", NULL},
    {make_from_class, "wrenSetSlotNewForeign: slot 0 holds Host, not a foreign class of the host.",
     NULL},
    {write_no_text, "wrenSetSlotString: the text is NULL.", NULL},
    {want_too_many, "Cannot have more than 65535 slots.", NULL},
};

START_TEST(misuse_aborts_the_fiber) {
  const char *source = "System.write(Fiber.new { Host.run([]) }.try())";
  const char *unchecked = MISUSES[_i].unchecked_result;
  fixture_method = MISUSES[_i].method;
  WrenVM *checked = fixture_vm("--check-refs"), *plain = fixture_vm("");
  ck_assert_str_eq(fixture_run(checked, source), MISUSES[_i].error);
  ck_assert_str_eq(fixture_run(plain, source), unchecked ? unchecked : MISUSES[_i].error);
  ck_assert_str_eq(fixture_run(fixture_vm("--check-refs=warn"), source),
                   unchecked ? unchecked : MISUSES[_i].error);
}
END_TEST

// Calls its first argument, and then checks that its own slots are as they were.
static void call_back(WrenVM *vm) {
  wrenEnsureSlots(vm, 300);
  wrenSetSlotString(vm, 299, "kept");
  WrenHandle *function = wrenGetSlotHandle(vm, 1);
  wrenSetSlotHandle(vm, 0, function);
  wrenReleaseHandle(vm, function);
  if (send(vm, "call()") == WREN_RESULT_SUCCESS) {
    ck_assert_int_eq(wrenInterpret(vm, "inner", "[1, 2].count"), WREN_RESULT_SUCCESS);
  } else {
    wrenAbortFiber(vm, 0);
  }
  ck_assert_str_eq(wrenGetSlotString(vm, 299), "kept");
}

START_TEST(calls_nest) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  fixture_method = call_back;
  ck_assert_str_eq(fixture_run(vm, "System.print(Host.run { Host.run { 20 } + 1 } * 2)"), "42\n");
  ck_assert_str_eq(
      fixture_run(vm, "System.print(Host.run { Fiber.new { Fiber.yield(1) }.call() })"), "1\n");
  ck_assert_contains(fixture_run(vm, "Fiber.new { Host.run { Fiber.yield() } }.call()"),
                     "Cannot yield across a native call.");
  ck_assert_contains(fixture_run(vm, "Host.run { Fiber.new {}.transfer() }"),
                     "Cannot transfer across a native call.");
}
END_TEST

static void make_huge_foreign(WrenVM *vm) {
  wrenGetVariable(vm, "main", "Resource", 1);
  ck_assert_ptr_null(wrenSetSlotNewForeign(vm, 0, 1, SIZE_MAX));
}

START_TEST(running_out_is_an_error) {
  WrenVM *vm = fixture_vm("--max-heap=32M");
  fixture_method = call_back;
  ck_assert_contains(fixture_run(vm, "var F = Fn.new { Host.run(F) }\nF.call()"),
                     "Stack overflow.");
  ck_assert_contains(fixture_run(vm, "var G = Fn.new { G.call() + 1 }\nG.call()"),
                     " more frames\n");
  ck_assert_contains(fixture_run(vm, "List.filled(1e8, 0)"), "Out of memory.");
  fixture_method = make_huge_foreign;
  ck_assert_contains(fixture_run(vm, "Host.run(0)"), "Out of memory.");
  ck_assert_str_eq(fixture_run(vm, "System.print(1)"), "1\n");
}
END_TEST

START_TEST(a_vm_cannot_free_itself) {
  WrenVM *vm = fixture_vm("");
  fixture_method = wrenFreeVM;
  ck_assert_str_eq(fixture_run(vm, "System.print(Host.run(0))"), "Host\n");
}
END_TEST

static void run_in_other_vm(WrenVM *vm) {
  WrenVM *other = wrenNewVM(NULL);
  wrenEnsureSlots(other, 1);
  wrenSetSlotDouble(other, 0, wrenGetSlotDouble(vm, 1));
  send(other, "sqrt");
  wrenCollectGarbage(other);
  wrenSetSlotDouble(vm, 0, wrenGetSlotDouble(other, 0));
  wrenFreeVM(other);
}

START_TEST(a_thread_can_nest_vms_that_come_and_go) {
  WrenVM *vm = fixture_vm("");
  fixture_method = run_in_other_vm;
  ck_assert_str_eq(fixture_run(vm, "System.print((1..20).all {|i| Host.run(i * i) == i })"),
                   "true\n");
}
END_TEST

// Foreign classes

START_TEST(finalizers_run_on_time_and_on_the_calling_thread) {
  WrenVM *vm = fixture_vm(MODES[_i]);
  fixture_evaluate(vm, "Resource.new(1.5)");
  ck_assert_int_eq(wrenGetSlotType(vm, 0), WREN_TYPE_FOREIGN);
  ck_assert_double_eq(*(double *)wrenGetSlotForeign(vm, 0), 1.5);
  fixture_run(vm, "for (i in 1..100) Resource.new(i)\nSystem.gc()");
  ck_assert_int_ge(fixture_finalized, 95);  // The collector is conservative.
  fixture_run(vm, "for (i in 1..100) Resource.new(i)");
  wrenCollectGarbage(vm);
  ck_assert_int_ge(fixture_finalized, 195);
  ck_assert_int_le(fixture_finalized, 200);
  ck_assert(pthread_equal(fixture_finalizer_thread, pthread_self()));
  wrenFreeVM(vm);
  ck_assert_int_eq(fixture_finalized, 201);
}
END_TEST

START_TEST(an_allocator_must_make_an_instance) {
  WrenVM *vm = fixture_vm("");
  fixture_method = read_number;
  ck_assert_contains(fixture_run(vm, "foreign class Bad {\nconstruct new(a) {}\n}\nBad.new(1)"),
                     "The allocator of foreign class 'Bad' left no instance in slot 0.");
}
END_TEST

// Imports

static int names_freed;

static void *count_frees(void *memory, size_t size, void *user_data) {
  ck_assert_ptr_eq(user_data, &names_freed);
  ck_assert_uint_eq(size, 0);
  names_freed++;
  free(memory);
  return NULL;
}

static const char *resolve(UNUSED WrenVM *vm, UNUSED const char *importer, const char *name) {
  return name[0] == '@' ? strdup(name + 1) : name;
}

// A callback may use slots and run code, without disturbing what called it.
static WrenLoadModuleResult load(WrenVM *vm, const char *name) {
  ck_assert_int_eq(wrenGetSlotCount(vm), 0);
  wrenInterpret(vm, "loader", "System.write(\"loading \")");
  wrenEnsureSlots(vm, 1);
  wrenSetSlotString(vm, 0, name);
  return (WrenLoadModuleResult){.source = strcmp(name, "random") ? NULL : "var Random = 4"};
}

START_TEST(the_hosts_loader_comes_first) {
  WrenConfiguration defaults, configuration = fixture_configuration();
  wrenInitConfiguration(&defaults);
  ck_assert(defaults.reallocateFn && !defaults.loadModuleFn && defaults.heapGrowthPercent == 50);
  configuration.reallocateFn = count_frees;
  configuration.userData = &names_freed;
  configuration.resolveModuleFn = resolve;
  configuration.loadModuleFn = load;
  WrenVM *vm = fixture_start(configuration, MODES[_i]);
  ck_assert_str_eq(fixture_run(vm, "import \"@random\" for Random\nSystem.print(Random)"),
                   "loading 4\n");
  ck_assert_str_eq(fixture_run(vm, "import \"meta\" for Meta\nSystem.print(Meta)"),
                   "loading Meta\n");
  ck_assert_int_eq(names_freed, 1);
}
END_TEST

static int loads;

static WrenLoadModuleResult load_faulty(UNUSED WrenVM *vm, UNUSED const char *name) {
  loads++;
  return (WrenLoadModuleResult){.source = "var x = )"};
}

START_TEST(a_module_that_does_not_compile_is_loaded_once) {
  WrenConfiguration configuration = fixture_configuration();
  configuration.loadModuleFn = load_faulty;
  WrenVM *vm = fixture_start(configuration, MODES[_i]);
  for (int i = 0; i < 3; i++) {
    ck_assert_contains(fixture_run(vm, "import \"faulty\""), "Could not compile module 'faulty'.");
  }
  ck_assert_int_eq(loads, 1);
}
END_TEST

void add_tests(TCase *tests) {
  const TTest *const in_each_mode[] = {
      values_pass_through_slots,
      lists,
      maps,
      a_call_leaves_its_result_or_its_error,
      a_host_can_drive_a_fiber,
      a_foreign_method_can_abort,
      calls_nest,
      finalizers_run_on_time_and_on_the_calling_thread,
      the_hosts_loader_comes_first,
      a_module_that_does_not_compile_is_loaded_once,
  };
  for (size_t i = 0; i < COUNT_OF(in_each_mode); i++) {
    tcase_add_loop_test(tests, in_each_mode[i], 0, COUNT_OF(MODES));
  }
  tcase_add_test(tests, a_vm_needs_no_configuration);
  tcase_add_test(tests, no_nan_can_forge_a_value);
  tcase_add_test(tests, modules_and_variables);
  tcase_add_test(tests, bad_handles_are_errors);
  tcase_add_loop_test(tests, misuse_aborts_the_fiber, 0, COUNT_OF(MISUSES));
  tcase_add_test(tests, running_out_is_an_error);
  tcase_add_test(tests, a_vm_cannot_free_itself);
  tcase_add_test(tests, a_thread_can_nest_vms_that_come_and_go);
  tcase_add_test(tests, an_allocator_must_make_an_instance);
}
