// The VM's data structures, on a VM with no runtime around it.

#include <stdlib.h>

#include "tests/unit/suite.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/run.h"
#include "vm/string.h"
#include "vm/vm.h"

static Thread *start_vm(void) {
  Error error;
  Vm *vm = vm_new(&(VmOptions){.max_depth = 1000}, &error);
  ck_assert_ptr_nonnull(vm);
  Thread *thread = thread_attach(vm, "test", THREAD_ORDINARY, &error);
  ck_assert(thread && vm_bootstrap(thread, &error));
  thread_set_state(thread, THREAD_RUNNABLE);
  return thread;
}

START_TEST(only_numbers_decode_as_numbers) {
  const double numbers[] = {0, -0.0, 1, -1e308, 5e-324, INFINITY, -INFINITY, NAN, -NAN};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    Value value = value_from_number(numbers[i]);
    ck_assert(is_number(value) && !is_object(value) && !is_falsy(value));
    ck_assert(isnan(numbers[i]) || as_number(value) == numbers[i]);
  }
  const Value others[] = {VALUE_NULL, VALUE_FALSE, VALUE_TRUE, 16, (UINT64_C(1) << 48) - 16};
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    ck_assert(isnan(as_number(others[i])));
    ck_assert(is_object(others[i]) == (others[i] >= 16));
  }
  // A NaN whose bits would wrap around to an address.
  ck_assert(is_number(value_from_foreign_number(as_number(0x1000))));
}
END_TEST

enum { KEYS = 300 };

static Value make_key(Thread *thread, int key) {
  if (key % 3 == 0) return value_from_object(string_from_number(thread, key));
  return value_from_number(key % 3 == 1 ? key * 65536.0 : key / 8.0);
}

START_TEST(a_map_matches_a_list_of_pairs) {
  Thread *thread = start_vm();
  Map *map = map_new(thread);
  struct {
    int key, value;
  } model[KEYS];
  size_t count = 0;
  uint64_t seed = 7;
  for (int step = 0; step < 20000; step++) {
    int key = (int)(next_random(&seed) % KEYS);
    size_t at = 0;
    while (at < count && model[at].key != key) at++;
    Value expected = at < count ? value_from_number(model[at].value) : VALUE_ABSENT;
    // Runs of mostly adding and of mostly removing make it grow and shrink.
    if (next_random(&seed) % 10 < (step / 2000 % 2 ? 2U : 8U)) {
      ck_assert(map_get(map, make_key(thread, key)) == expected);
      ck_assert(map_set(thread, map, make_key(thread, key), value_from_number(step)));
      model[at].key = key;
      model[at].value = step;
      count += at == count;
    } else {
      ck_assert(map_remove(map, make_key(thread, key)) == expected);
      if (at < count) memmove(model + at, model + at + 1, (--count - at) * sizeof *model);
    }
    if (step % 100 != 0) continue;
    ck_assert_uint_eq(map_count(map), count);
    MapEntry entry;
    size_t position = 0;
    for (size_t i = 0; i < count; i++) {
      ck_assert(map_next(map, &position, &entry) &&
                entry.value == value_from_number(model[i].value));
    }
    ck_assert(!map_next(map, &position, &entry));
  }
}
END_TEST

START_TEST(a_key_that_comes_and_goes_keeps_to_one_slot) {
  Thread *thread = start_vm();
  Map *map = map_new(thread);
  for (int i = 0; i < 600; i++) ck_assert(map_set(thread, map, value_from_number(i), VALUE_TRUE));
  const MapStore *store = map_store(map);
  while (store->used < store->capacity) {
    ck_assert(map_set(thread, map, value_from_number(-1), VALUE_FALSE));
    ck_assert(map_remove(map, value_from_number(-1)) == VALUE_FALSE);
  }
  size_t taken = 0;
  for (uint32_t slot = 0; slot < store->capacity * 2; slot++) taken += store->index[slot] != 0;
  ck_assert_uint_eq(taken, 601);
}
END_TEST

START_TEST(moving_values_matches_memmove) {
  for (size_t from = 0; from < 12; from++) {
    for (size_t count = 0; count < 20; count++) {
      Value ours[32], theirs[32];
      for (size_t i = 0; i < COUNT_OF(ours); i++) ours[i] = theirs[i] = i;
      values_move(ours + 6, ours + from, count);
      memmove(theirs + 6, theirs + from, count * sizeof(Value));
      ck_assert_mem_eq(ours, theirs, sizeof ours);
    }
  }
}
END_TEST

// Boehm does not trace a list of pointer-free cells, so one that we failed to mark would be handed
// out twice.
START_TEST(strings_from_a_free_list_survive_collections) {
  Thread *thread = start_vm();
  List *kept = list_new(thread, 0);
  SCOPED_KEEP(thread, kept);
  for (int i = 0; i < 5000; i++) {
    ck_assert(list_add(thread, kept, value_from_object(string_from_number(thread, i))));
    if (i % 50 == 0) gc_collect(&thread->allocator, "Test");
  }
  for (int i = 0; i < 5000; i++) {
    ck_assert_int_eq(strtol(as_string(list_at(kept, (size_t)i))->bytes, NULL, 10), i);
  }
}
END_TEST

START_TEST(two_vms_share_nothing) {
  Thread *first = start_vm();
  Thread *second = start_vm();
  static const char DEFINE[] = "var x = 1\nreturn x";
  ck_assert(run_source(first, "main", NULL, DEFINE, strlen(DEFINE)).value == value_from_number(1));
  ck_assert_ptr_null(module_find(second, "main"));
  ck_assert_ptr_ne(first->core.list, second->core.list);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, only_numbers_decode_as_numbers);
  tcase_add_test(tests, a_map_matches_a_list_of_pairs);
  tcase_add_test(tests, a_key_that_comes_and_goes_keeps_to_one_slot);
  tcase_add_test(tests, moving_values_matches_memmove);
  tcase_add_test(tests, strings_from_a_free_list_survive_collections);
  tcase_add_test(tests, two_vms_share_nothing);
}
