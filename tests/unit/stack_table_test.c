#include "profiler/stack_table.h"

#include "tests/unit/suite.h"

static const MethodInfo CHECK_METHOD = {.class_name = "Tree",
                                        .signature = "check",
                                        .module = "trees",
                                        .file = "/src/trees.wren",
                                        .start_line = 12,
                                        .bytecode_size = 40};

START_TEST(a_method_comes_back_as_described) {
  StackTable table = {0};
  MethodInfo method = stack_table_method(&table, stack_table_add_method(&table, 0, &CHECK_METHOD));
  ck_assert_str_eq(method.name, "Tree.check");
  ck_assert_str_eq(method.class_name, "Tree");
  ck_assert_str_eq(method.signature, "check");
  ck_assert_str_eq(method.module, "trees");
  ck_assert_str_eq(method.file, "/src/trees.wren");
  ck_assert_uint_eq(method.start_line, 12);
  ck_assert_uint_eq(method.bytecode_size, 40);
  stack_table_free(&table);
}
END_TEST

START_TEST(every_method_has_a_name) {
  static const struct {
    MethodInfo method;
    const char *name;
  } CASES[] = {{{.signature = "(script)"}, "(script)"},
               {{.class_name = "A", .signature = "b", .name = "static A.b"}, "static A.b"},
               {{.module = "main"}, "[anonymous]"}};
  StackTable table = {0};
  for (size_t i = 0; i < COUNT_OF(CASES); i++) {
    MethodId id = stack_table_add_method(&table, 0, &CASES[i].method);
    ck_assert_str_eq(stack_table_method(&table, id).name, CASES[i].name);
    ck_assert_str_eq(stack_table_method(&table, id).file, "");
  }
  ck_assert_str_eq(stack_table_method(&table, METHOD_COLLECTOR).name, "[collector]");
  stack_table_free(&table);
}
END_TEST

START_TEST(keys_find_methods_and_like_methods_are_one) {
  StackTable table = {0};
  ck_assert_uint_eq(stack_table_find_method(&table, 7), METHOD_UNKNOWN);
  MethodId id = stack_table_add_method(&table, 7, &CHECK_METHOD);
  ck_assert_uint_eq(stack_table_add_method(&table, 8, &CHECK_METHOD), id);
  ck_assert_uint_eq(stack_table_find_method(&table, 7), id);
  ck_assert_uint_eq(stack_table_find_method(&table, 8), id);
  ck_assert_uint_eq(stack_table_find_method(&table, 0), METHOD_UNKNOWN);
  MethodInfo elsewhere = CHECK_METHOD;
  elsewhere.module = "other";
  ck_assert_uint_ne(stack_table_add_method(&table, 9, &elsewhere), id);
  stack_table_free(&table);
}
END_TEST

START_TEST(stacks_come_back_whole_and_are_kept_once) {
  StackTable table = {0};
  StackId ids[500] = {0};
  size_t sizes[2];
  for (size_t pass = 0; pass < COUNT_OF(sizes); pass++) {
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
      Stack stack = {0}, found = {0};
      stack_clear(&stack);
      for (uint64_t depth = 1 + next_random(&seed) % 8; depth > 0; depth--) {
        stack_push(&stack, METHOD_COLLECTOR, (uint32_t)(next_random(&seed) % 3));
      }
      StackId id = stack_table_add(&table, &stack);
      if (pass == 0) ids[i] = id;
      ck_assert_uint_eq(id, ids[i]);
      stack_table_get(&table, id, &found);
      ck_assert_uint_eq(found.depth, stack.depth);
      ck_assert_mem_eq(found.frames, stack.frames, stack.depth * sizeof(StackFrame));
    }
    sizes[pass] = stack_table_size(&table);
  }
  ck_assert_uint_eq(sizes[0], sizes[1]);
  stack_table_free(&table);
}
END_TEST

START_TEST(only_a_stack_that_lost_frames_is_marked) {
  Stack stack;
  stack_clear(&stack);
  for (int i = 0; i < STACK_MAX_DEPTH; i++) ck_assert(stack_push(&stack, METHOD_FIRST_ADDED, 1));
  ck_assert_uint_eq(stack.frames[STACK_MAX_DEPTH - 1].method, METHOD_FIRST_ADDED);
  ck_assert(!stack_push(&stack, METHOD_FIRST_ADDED, 1));
  ck_assert_uint_eq(stack.depth, STACK_MAX_DEPTH);
  ck_assert_uint_eq(stack.frames[STACK_MAX_DEPTH - 1].method, METHOD_TRUNCATED);
}
END_TEST

START_TEST(an_empty_stack_reads_as_unknown) {
  StackTable table = {0};
  Stack stack;
  stack_clear(&stack);
  ck_assert_uint_eq(stack_table_add(&table, &stack), STACK_NONE);
  stack_table_get(&table, STACK_NONE, &stack);
  ck_assert_uint_eq(stack.depth, 1);
  ck_assert_uint_eq(stack.frames[0].method, METHOD_UNKNOWN);
}
END_TEST

START_TEST(a_crowded_table_cuts_its_stacks) {
  StackTable table = {0};
  Stack stack;
  stack_clear(&stack);
  for (int i = 0; i < STACK_MAX_DEPTH; i++) stack_push(&stack, METHOD_FIRST_ADDED, 1);
  stack.frames[STACK_MAX_DEPTH - 1].line = 77;
  StackId id = STACK_NONE;
  for (size_t bytes = 0; bytes < 2 * (size_t)STACK_TABLE_CROWDED_BYTES; bytes += sizeof stack) {
    stack.frames[100].line++;
    id = stack_table_add(&table, &stack);
  }
  ck_assert_uint_lt(stack_table_size(&table), STACK_TABLE_CROWDED_BYTES + 2 * sizeof stack);
  stack_table_get(&table, id, &stack);
  ck_assert_uint_eq(stack.depth, STACK_CROWDED_DEPTH);
  ck_assert_uint_eq(stack.frames[stack.depth - 1 - STACK_CROWDED_OUTER].method, METHOD_TRUNCATED);
  ck_assert_uint_eq(stack.frames[stack.depth - 1].line, 77);
  stack_table_free(&table);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_crowded_table_cuts_its_stacks);
  tcase_add_test(tests, a_method_comes_back_as_described);
  tcase_add_test(tests, every_method_has_a_name);
  tcase_add_test(tests, keys_find_methods_and_like_methods_are_one);
  tcase_add_test(tests, stacks_come_back_whole_and_are_kept_once);
  tcase_add_test(tests, only_a_stack_that_lost_frames_is_marked);
  tcase_add_test(tests, an_empty_stack_reads_as_unknown);
}
