// The compiler inside a host: its memory, its limits, and what may happen under a foreign method.

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "jit/cache.h"
#include "runtime/embed/host.h"
#include "tests/unit/api_fixture.h"
#include "vm/string.h"

#define LONG_SUM "{\n var sum = 0\n for (i in 1..50000) sum = sum + i\n System.print(sum)\n}\n"

static struct {
  int blocks, drops, exits;
  size_t largest_cache;
  const char *drop_reason;
  Buffer functions, versions, classes, refusals;
} told;

static void note_block(UNUSED void *context, UNUSED Thread *thread, const JitBlock *block) {
  told.blocks++;
  for (const JitMark *mark = block->marks; mark < block->marks + block->mark_count; mark++) {
    ck_assert(mark->code >= block->code && mark->code <= block->code + block->size);
    if (!mark->version) continue;
    buffer_printf(&told.functions, "%s\n", mark->place.function->name->bytes);
    jit_describe_version(mark->version, &told.versions);
    buffer_append_byte(&told.versions, '\n');
  }
}

static void note_refusal(UNUSED void *context, UNUSED Thread *thread, JitPlace place,
                         const char *reason) {
  buffer_printf(&told.refusals, "%s: %s\n", place.function->name->bytes, reason);
}

static void note_exit(UNUSED void *context, UNUSED Thread *thread, UNUSED JitPlace place,
                      UNUSED const char *reason) {
  told.exits++;
}

static void note_class(UNUSED void *context, UNUSED Thread *thread, UNUSED JitPlace place,
                       const Class *class) {
  buffer_printf(&told.classes, "%s\n", class->name->bytes);
}

static void note_drop(UNUSED void *context, UNUSED Thread *thread, size_t size,
                      const char *reason) {
  told.drops++;
  told.largest_cache = MAX(told.largest_cache, size);
  told.drop_reason = reason;
}

static WrenVM *observed_vm(const char *options) {
  static JitObserver observer = {.compiled = note_block,
                                 .gave_up = note_refusal,
                                 .left = note_exit,
                                 .saw_class = note_class,
                                 .dropped = note_drop};
  WrenVM *vm = fixture_vm(options);
  jit_observe(vm->runtime->jit, &observer);
  return vm;
}

// Counts the process's mappings whose line has the text.
static int count_mappings(const char *text) {
  FILE *maps = fopen("/proc/self/maps", "r");
  ck_assert_ptr_nonnull(maps);
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);) count += strstr(line, text) != NULL;
  ck_assert_int_eq(fclose(maps), 0);
  return count;
}

// What is compiled

START_TEST(only_hot_code_is_compiled) {
  WrenVM *vm = observed_vm("--jit=on");
  ck_assert_str_eq(fixture_run(vm, "for (i in 1..100) Result = i"), "");
  ck_assert_int_eq(told.blocks, 0);
  ck_assert_str_eq(fixture_run(vm, LONG_SUM), "1250025000\n");
  ck_assert_int_gt(told.blocks, 0);
}
END_TEST

START_TEST(observers_hear_of_types_classes_and_refusals) {
  WrenVM *vm = observed_vm("--jit=always");
  SCOPED_BUFFER(source);
  buffer_append_text(&source,
                     "class Box {\n construct new() {}\n twice(x) { x * 2 }\n static wide() {\n");
  for (int i = 0; i < CONTEXT_SLOTS; i++) buffer_printf(&source, "var v%d = %d\n", i, i);
  buffer_append_text(&source,
                     "return v7\n}\n}\nvar box = Box.new()\n"
                     "for (half in [0.5, 1.5, 2.5]) {\n for (i in 1..3) box.twice(half + i)\n}\n"
                     "System.print(Box.wide())");
  ck_assert_str_eq(fixture_run(vm, buffer_text(&source)), "7\n");
  ck_assert_contains(buffer_text(&told.versions), "half: Num");
  ck_assert_contains(buffer_text(&told.versions), "i: integer");
  ck_assert_contains(buffer_text(&told.classes), "Box\n");
  ck_assert_str_eq(buffer_text(&told.refusals), "wide(): it has too many variables\n");
}
END_TEST

START_TEST(observers_hear_why_a_thread_compiles_nothing) {
  WrenVM *vm = observed_vm("--jit=on");
  ck_assert_int_eq(fesetround(FE_UPWARD), 0);
  const char *heard = fixture_run(vm, "for (i in 1..1e5) Result = i\nSystem.print(Result)");
  ck_assert_int_eq(fesetround(FE_TONEAREST), 0);
  ck_assert_str_eq(heard, "100000\n");
  ck_assert_int_eq(told.blocks, 0);
  ck_assert_contains(buffer_text(&told.refusals), "or rounds in its own way\n");
}
END_TEST

// While there is a step, each reading of the clock is that much later than the one before.
static _Thread_local struct { int64_t now_ns, step_ns; } false_clock;

int read_clock(clockid_t clock, struct timespec *time) __asm__("clock_gettime");

int read_clock(clockid_t clock, struct timespec *time) {
  if (!false_clock.step_ns || clock != CLOCK_MONOTONIC)
    return (int)syscall(SYS_clock_gettime, clock, time);
  *time = clock_timespec(false_clock.now_ns += false_clock.step_ns);
  return 0;
}

START_TEST(a_loop_that_keeps_leaving_is_interpreted_only_if_its_stays_are_short) {
  bool are_short = _i;
  WrenVM *vm = observed_vm("--jit=on");
  false_clock.now_ns = clock_now_ns();
  false_clock.step_ns = are_short ? 1 : NS_PER_US;
  const char *heard = fixture_run(vm,
                                  "for (i in 1..1e5) Result = Fiber.new { Fiber.abort(i) }.try()\n"
                                  "System.print(Result)");
  false_clock.step_ns = 0;
  ck_assert_str_eq(heard, "100000\n");
  ck_assert_int_eq(!!strstr(buffer_text(&told.refusals), "most turns are interpreted"), are_short);
  ck_assert(are_short ? told.exits < 1000 : told.exits > 50000);
}
END_TEST

static void mark_argument_hot(WrenVM *vm) {
  Thread *thread = thread_list_find_current(vm->runtime->vm->threads);
  jit_mark_hot(thread, as_closure(thread->fiber->registers[1])->function);
}

START_TEST(a_function_marked_hot_is_compiled_at_its_first_call) {
  WrenVM *vm = observed_vm("--jit=on");
  fixture_method = mark_argument_hot;
  ck_assert_str_eq(fixture_run(vm,
                               "var f = Fn.new {|x| x * 2 + x * 3 + x * 4 - x - x }\n"
                               "Host.run(f)\nSystem.print(f.call(1))"),
                   "7\n");
  ck_assert_str_eq(buffer_text(&told.functions), "new(_) block argument\n");
}
END_TEST

// Memory

static void check_no_page_is_both(UNUSED WrenVM *vm) {
  ck_assert_int_eq(count_mappings(" rwx"), 0);
}

// With a limit on the size of files, there is no second mapping.
START_TEST(no_page_is_writable_and_executable) {
  if (_i) ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
  WrenVM *vm = observed_vm("--jit=always");
  fixture_method = check_no_page_is_both;
  ck_assert_str_eq(fixture_run(vm, LONG_SUM "Host.run(0)"), "1250025000\n");
  ck_assert_int_gt(told.blocks, 0);
  if (_i) ck_assert_int_eq(count_mappings("nestbox-jit"), 0);
}
END_TEST

START_TEST(a_full_cache_starts_again) {
  enum { LIMIT = 2000 };
  WrenVM *vm = observed_vm("--jit=always");
  vm->runtime->jit->options.code_limit = LIMIT;
  const char *heard = fixture_run(vm,
                                  "for (round in 1..20) {\n"
                                  "  Result = (1..50).map {|n| n * 7 % 11 }.toList\n"
                                  "  Result = Result.sort {|a, b| a > b }.skip(47).join()\n"
                                  "}\nSystem.print(Result)");
  ck_assert_str_eq(heard, "000\n");
  ck_assert_int_gt(told.drops, 0);
  ck_assert_str_eq(told.drop_reason, "the code cache was full");
  ck_assert_uint_lt(told.largest_cache, 2 * LIMIT);
}
END_TEST

START_TEST(compiled_code_keeps_no_garbage_alive) {
  WrenVM *vm = observed_vm("--jit=always");
  fixture_run(vm,
              "var Use = Fn.new {|thing| thing.value }\n"
              "for (i in 1..100) {\n"
              "  class Holder {\n"
              "    construct new() { __kept = Resource.new(1) }\n"
              "    value { __kept }\n"
              "  }\n"
              "  Use.call(Holder.new())\n"
              "}");
  ck_assert_str_eq(fixture_run(vm, "System.gc()"), "");
  ck_assert_int_ge(fixture_finalized, gc_is_exact() ? 100 : 98);
  ck_assert_str_eq(fixture_run(vm, LONG_SUM), "1250025000\n");
  ck_assert_str_eq(told.drop_reason, "a class or a function that it used was collected");
}
END_TEST

START_TEST(a_freed_vm_leaves_no_code_behind) {
  wrenFreeVM(fixture_vm("--jit=always"));
  int executable = count_mappings(" r-x");
  for (int i = 0; i < 20; i++) {
    WrenVM *vm = fixture_vm("--jit=always");
    ck_assert_str_eq(fixture_run(vm, LONG_SUM), "1250025000\n");
    wrenFreeVM(vm);
  }
  ck_assert_int_eq(count_mappings(" r-x"), executable);
  ck_assert_int_eq(count_mappings("nestbox-jit"), 0);
}
END_TEST

// Under a foreign method

#define CALLS_HOST                                          \
  "class Loop {\n static run() {\n var sum = 0\n"           \
  " for (i in 1..50000) sum = sum + Host.run(i) * Steady\n" \
  " return sum\n}\n}\nvar Steady = 1\nSystem.print(Loop.run())"

static double echo(WrenVM *vm) {
  double number = wrenGetSlotDouble(vm, 1);
  wrenSetSlotDouble(vm, 0, number);
  return number;
}

static void assign_and_compile_more(WrenVM *vm) {
  if (echo(vm) == 40001) wrenInterpret(vm, "main", "Steady = 0\n" LONG_SUM);
}

START_TEST(code_may_be_replaced_under_its_own_call) {
  WrenVM *vm = observed_vm("--jit=on");
  fixture_method = assign_and_compile_more;
  ck_assert_str_eq(fixture_run(vm, CALLS_HOST), "1250025000\n800020000\n");
  ck_assert_int_eq(told.drops, 1);
}
END_TEST

static void move_the_stack(WrenVM *vm) { wrenEnsureSlots(vm, (int)echo(vm) / 8 + 2); }

START_TEST(the_stack_may_move_under_compiled_code) {
  WrenVM *vm = fixture_vm("--jit=on");
  fixture_method = move_the_stack;
  ck_assert_str_eq(fixture_run(vm, CALLS_HOST), "1250025000\n");
}
END_TEST

static pid_t child = -1;

static void fork_midway(WrenVM *vm) {
  if (echo(vm) != 45000) return;
  child = fork();
  if (child == 0 && count_mappings("nestbox-jit") > 0) _exit(2);
}

START_TEST(a_forked_child_shares_no_code) {
  WrenVM *vm = fixture_vm("--jit=on");
  fixture_method = fork_midway;
  bool is_right = strcmp(fixture_run(vm, CALLS_HOST), "1250025000\n") == 0;
  if (child == 0) _exit(!is_right);
  ck_assert(is_right);
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);
}
END_TEST

// Small stacks

static void *recurse_on_thread(UNUSED void *argument) {
  const char *heard = fixture_run(fixture_vm("--jit=on"),
                                  "class Deep {\n static down(n) { n == 0 ? 0 : 1 + down(n - 1) }\n"
                                  "}\nSystem.print(Deep.down(200000))");
  ck_assert_str_eq(heard, "200000\n");
  return NULL;
}

START_TEST(deep_recursion_takes_little_machine_stack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 * 1024), 0);
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, &attributes, recurse_on_thread, NULL), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, only_hot_code_is_compiled);
  tcase_add_test(tests, observers_hear_of_types_classes_and_refusals);
  tcase_add_test(tests, observers_hear_why_a_thread_compiles_nothing);
  tcase_add_loop_test(tests, a_loop_that_keeps_leaving_is_interpreted_only_if_its_stays_are_short,
                      0, 2);
  tcase_add_test(tests, a_function_marked_hot_is_compiled_at_its_first_call);
  tcase_add_loop_test(tests, no_page_is_writable_and_executable, 0, 2);
  tcase_add_test(tests, a_full_cache_starts_again);
  tcase_add_test(tests, compiled_code_keeps_no_garbage_alive);
  tcase_add_test(tests, a_freed_vm_leaves_no_code_behind);
  tcase_add_test(tests, code_may_be_replaced_under_its_own_call);
  tcase_add_test(tests, the_stack_may_move_under_compiled_code);
  tcase_add_test(tests, a_forked_child_shares_no_code);
  tcase_add_test(tests, deep_recursion_takes_little_machine_stack);
}
