// Marks, with a listener that counts the instructions at which it is called.

#include "vm/marks.h"

#include "runtime/embed/host.h"
#include "tests/unit/api_fixture.h"
#include "vm/place.h"
#include "vm/safepoint.h"

static const char *marked_name;
static Mark heard_marks;
static int hits;
static bool clears_when_hit;

static void mark_start(void *mark, Function *function) {
  if (strcmp(function->name->bytes, marked_name) == 0) mark_set(function, 0, *(Mark *)mark);
}

static void on_compiled(UNUSED void *context, const Event *event) {
  function_visit_nested(event->function, mark_start, &(Mark){MARK_COVERAGE});
}

static void on_mark(UNUSED void *context, const Event *event) {
  Place place = place_of(event->thread);
  ck_assert_str_eq(place.function->name->bytes, marked_name);
  heard_marks = marks_at(event->thread->fiber->pc);
  hits++;
  if (clears_when_hit) marks_clear_all(place.function, MARK_COVERAGE);
}

static Listener listener = {.handlers = (EventHandler *const[EVENT_COUNT]){
                                [EVENT_MARK] = on_mark, [EVENT_COMPILED] = on_compiled}};

static void mark_all_named(WrenVM *vm, const char *name, Mark mark) {
  ThreadList *threads = vm->runtime->vm->threads;
  marked_name = name;
  events_listen(threads, &listener, ALL_EVENTS);
  SCOPED_SUSPEND_ALL(threads, thread_list_find_current(threads));
  ck_assert(marks_update(vm->runtime->vm, mark_start, &mark));
}

static const char CLASSES[] =
    "var make = Fn.new {\n"
    "  class Base {\n"
    "    construct new() { _size = 7 }\n"
    "    size { _size }\n"
    "  }\n"
    "  class Heir is Base {\n"
    "    construct new() { super() }\n"
    "  }\n"
    "  return Heir.new()\n"
    "}\n"
    "var early = make.call()";

START_TEST(a_mark_reaches_an_inherited_getter_in_earlier_and_later_copies) {
  WrenVM *vm = fixture_vm("");
  fixture_run(vm, CLASSES);
  mark_all_named(vm, "size", MARK_DEBUGGER);
  ck_assert_str_eq(fixture_run(vm, "System.print(early.size + make.call().size)"), "14\n");
  ck_assert_int_eq(hits, 2);
}
END_TEST

START_TEST(one_tools_mark_outlasts_anothers) {
  WrenVM *vm = fixture_vm("");
  fixture_run(vm, CLASSES);
  mark_all_named(vm, "size", MARK_DEBUGGER);
  mark_all_named(vm, "size", MARK_COVERAGE);
  clears_when_hit = true;
  fixture_run(vm, "early.size");
  ck_assert_int_eq(heard_marks, MARK_DEBUGGER | MARK_COVERAGE);
  fixture_run(vm, "early.size");
  ck_assert_int_eq(heard_marks, MARK_DEBUGGER);
}
END_TEST

START_TEST(code_compiled_later_stops_once_at_its_first_instruction) {
  WrenVM *vm = fixture_vm("");
  mark_all_named(vm, "(script)", MARK_COVERAGE);
  ck_assert_str_eq(fixture_run(vm, "System.print(1)"), "1\n");
  ck_assert_int_eq(hits, 1);
}
END_TEST

START_TEST(a_getter_does_without_a_frame_again_once_its_mark_has_gone) {
  WrenVM *vm = fixture_vm("");
  fixture_run(vm, CLASSES);
  mark_all_named(vm, "size", MARK_COVERAGE);
  clears_when_hit = true;
  ck_assert_str_eq(fixture_run(vm, "System.print(early.size + early.size + early.size)"), "21\n");
  ck_assert_int_eq(hits, 1);
  fixture_evaluate(vm, "early");
  const Class *class = as_object(host_thread(vm)->scope.slots[0])->class;
  int getters = 0;
  for (size_t i = 0; i < class_slot_count(class); i++) {
    getters += class->methods[i].kind == METHOD_GETTER;
  }
  ck_assert_int_eq(getters, 1);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_mark_reaches_an_inherited_getter_in_earlier_and_later_copies);
  tcase_add_test(tests, one_tools_mark_outlasts_anothers);
  tcase_add_test(tests, code_compiled_later_stops_once_at_its_first_instruction);
  tcase_add_test(tests, a_getter_does_without_a_frame_again_once_its_mark_has_gone);
}
