#include "runtime/references/ref_table.h"

#include "gc/heap.h"
#include "tests/unit/suite.h"

static RefTable new_table(RefKind kind, uint32_t limit) {
  ck_assert(gc_register_thread());
  RefTable table;
  ref_table_init(&table, kind, limit);
  return table;
}

static Reference add(RefTable *table, double number) {
  Reference reference;
  ck_assert_int_eq(ref_table_add(table, value_from_number(number), &reference), REF_OK);
  return reference;
}

START_TEST(a_full_table_still_fills_its_holes) {
  RefTable table = new_table(REF_GLOBAL, 2);
  Reference first = add(&table, 1);
  add(&table, 2);
  Reference refused;
  ck_assert_int_eq(ref_table_add(&table, VALUE_NULL, &refused), REF_FULL);
  ck_assert_int_eq(ref_table_remove(&table, first), REF_OK);
  ck_assert_uint_eq(ref_index(add(&table, 3)), 0);
  ref_table_destroy(&table);
}
END_TEST

START_TEST(a_reference_stays_stale_however_often_its_entry_is_reused) {
  RefTable table = new_table(REF_GLOBAL, 1);
  Reference old = add(&table, 0);
  ref_table_remove(&table, old);
  for (int i = 0; i < 70000; i++) {
    Reference young;
    if (ref_table_add(&table, VALUE_TRUE, &young) != REF_OK ||
        ref_table_remove(&table, old) != REF_STALE || ref_table_remove(&table, young) != REF_OK) {
      ck_abort_msg("wrong at reuse %d", i);
    }
  }
  ck_assert_int_eq(ref_table_check(&table, old), REF_DELETED);
}
END_TEST

START_TEST(a_table_refuses_the_references_of_others) {
  RefTable one = new_table(REF_GLOBAL, 9), other = new_table(REF_GLOBAL, 9);
  RefTable weak = new_table(REF_WEAK, 9);
  add(&one, 1);
  ck_assert_int_eq(ref_table_remove(&one, add(&other, 1)), REF_STALE);
  ck_assert_int_eq(ref_table_remove(&one, add(&weak, 1)), REF_INVALID);
  ck_assert_int_eq(ref_table_remove(&one, 0), REF_INVALID);
  ck_assert_uint_eq(ref_table_count(&one), 1);
}
END_TEST

// The model is a plain array, searched from end to end.

enum { LIMIT = 300, STEPS = 6000, MAX_DEPTH = 4 };

typedef struct {
  RefTable table;
  Reference entries[LIMIT];  // 0 where there is none.
  Reference issued[STEPS];   // Reference i was made for the number i.
  size_t issued_count;
  uint32_t bottoms[MAX_DEPTH + 1];
  RefSegment outer[MAX_DEPTH];
  int depth;
} Model;

// libcheck's assertions each cost a write, which is too slow for a million of them.
#define REQUIRE(condition) \
  if (!(condition)) ck_abort_msg("%s", #condition)

static uint32_t count_from(const Model *model, uint32_t bottom) {
  uint32_t count = 0;
  for (uint32_t i = bottom; i < LIMIT; i++) count += model->entries[i] != 0;
  return count;
}

static uint32_t model_top(const Model *model) {
  uint32_t top = LIMIT;
  while (top > model->bottoms[model->depth] && !model->entries[top - 1]) top--;
  return top;
}

static void step_add(Model *model) {
  uint32_t bottom = model->bottoms[model->depth], top = model_top(model);
  bool has_hole = count_from(model, bottom) < top - bottom;
  Reference reference;
  Value value = value_from_number((double)model->issued_count);
  RefStatus status = ref_table_add(&model->table, value, &reference);
  REQUIRE(status == (has_hole || top < LIMIT ? REF_OK : REF_FULL));
  if (status != REF_OK) return;
  uint32_t index = ref_index(reference);
  REQUIRE(has_hole ? index >= bottom && index < top && !model->entries[index] : index == top);
  model->entries[index] = model->issued[model->issued_count++] = reference;
}

static RefStatus model_status(const Model *model, Reference reference) {
  Reference present = model->entries[ref_index(reference)];
  return present == reference ? REF_OK : present ? REF_STALE : REF_DELETED;
}

static void step_remove(Model *model, Reference reference) {
  RefStatus expected = model_status(model, reference);
  if (expected == REF_OK && ref_index(reference) < model->bottoms[model->depth]) {
    expected = REF_OUTER_FRAME;
  }
  REQUIRE(ref_table_remove(&model->table, reference) == expected);
  if (expected == REF_OK) model->entries[ref_index(reference)] = 0;
}

static void step_segment(Model *model, bool is_push) {
  if (is_push && model->depth < MAX_DEPTH) {
    model->bottoms[model->depth + 1] = model_top(model);
    model->outer[model->depth++] = ref_table_push_segment(&model->table);
  } else if (model->depth > 0) {
    for (uint32_t i = model->bottoms[model->depth]; i < LIMIT; i++) model->entries[i] = 0;
    ref_table_pop_segment(&model->table, model->outer[--model->depth]);
  }
}

static void compare(const Model *model, size_t probe) {
  REQUIRE(model->table.top == model_top(model));
  REQUIRE(ref_table_count(&model->table) == count_from(model, 0));
  RefStatus status = model_status(model, model->issued[probe]);
  REQUIRE(ref_table_check(&model->table, model->issued[probe]) == status);
  REQUIRE(ref_table_get(&model->table, model->issued[probe]) ==
          (status == REF_OK ? value_from_number((double)probe) : VALUE_ABSENT));
}

START_TEST(the_table_agrees_with_the_model) {
  static Model model;
  uint64_t seed = (uint64_t)_i;
  bool has_segments = _i % 2;
  model = (Model){.table = new_table(has_segments ? REF_LOCAL : REF_GLOBAL, LIMIT)};
  step_add(&model);
  for (int step = 1; step < STEPS; step++) {
    // The table swells and drains by turns, so that it is often full and often empty.
    uint64_t additions = step / 1000 % 2 ? 10 : 70, roll = next_random(&seed) % 100;
    size_t earlier = next_random(&seed) % model.issued_count;
    Reference present = model.entries[next_random(&seed) % (model_top(&model) + 1) % LIMIT];
    if (roll < additions) {
      step_add(&model);
    } else if (has_segments && roll >= 98) {
      step_segment(&model, roll == 98);
    } else {
      step_remove(&model, present && roll % 8 ? present : model.issued[earlier]);
    }
    compare(&model, earlier);
  }
  for (size_t i = 0; i < model.issued_count; i++) compare(&model, i);
  ck_assert_uint_gt(model.issued_count, LIMIT);
  ref_table_destroy(&model.table);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_full_table_still_fills_its_holes);
  tcase_add_test(tests, a_reference_stays_stale_however_often_its_entry_is_reused);
  tcase_add_test(tests, a_table_refuses_the_references_of_others);
  tcase_add_loop_test(tests, the_table_agrees_with_the_model, 0, 20);
}
