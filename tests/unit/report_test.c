// The parts of the report that must stay small however long the run: here, an hour of made-up time.

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "profiler/formats/profile_json.h"
#include "runtime/report/collections.h"
#include "runtime/report/timeline.h"
#include "tests/unit/suite.h"

static const int64_t HOUR_NS = 3600 * NS_PER_SECOND;

static void add(Timeline *timeline, int kind, TraceTrack track, const char *name, int64_t time_ns,
                double value) {
  timeline_add(timeline, &(TraceEvent){.kind = kind,
                                       .track = track,
                                       .name = name,
                                       .name_length = strlen(name),
                                       .time_ns = time_ns,
                                       .value = value});
}

static void add_span(Timeline *timeline, TraceTrack track, const char *name, int64_t start_ns,
                     int64_t end_ns) {
  add(timeline, TRACE_BEGIN, track, name, start_ns, 0);
  add(timeline, TRACE_END, track, name, end_ns, 0);
}

static const char *name_of(const Timeline *timeline, const TimelineSpan *span) {
  return span->name == TIMELINE_VARIOUS ? "" : interner_text(&timeline->names, span->name);
}

START_TEST(a_short_run_keeps_every_span_and_ends_the_open_ones) {
  Timeline timeline = {0};
  add(&timeline, TRACE_END, 7, "never begun", 5, 0);
  add(&timeline, TRACE_BEGIN, 7, "outer", 10, 0);
  add_span(&timeline, 7, "inner", 10, 30);
  timeline_finish(&timeline, 100);

  SCOPED_BUFFER(json);
  timeline_append_json(&timeline, 5, &(WordMap){0}, &json);
  ck_assert_str_eq(json.bytes,
                   "{\"cell\":0,\"dropped\":0,\"tracks\":[{\"id\":7,\"name\":\"\",\"start\":0,"
                   "\"spans\":[{\"name\":\"outer\",\"start\":5,\"end\":95},"
                   "{\"name\":\"inner\",\"start\":5,\"end\":25}]}],\"counters\":[]}");
  timeline_free(&timeline);
}

START_TEST(folding_keeps_counts_times_and_long_spans) {
  Timeline timeline = {0};
  uint64_t seed = 1, count = 0;
  int64_t now_ns = 1, busy_ns = 0;
  for (int phase = 1; phase <= 6; phase++) {
    add(&timeline, TRACE_BEGIN, 1, "phase", now_ns, 0);
    for (; now_ns < phase * HOUR_NS / 6; count++) {
      int64_t duration_ns = 10 + (int64_t)(next_random(&seed) % (40 * NS_PER_MS));
      add(&timeline, TRACE_BEGIN, 1, "request", ++now_ns, 0);
      add_span(&timeline, 1, "child", now_ns + 1, now_ns + 5);
      add(&timeline, TRACE_END, 1, "request", now_ns += duration_ns, 0);
      busy_ns += duration_ns;
    }
    add(&timeline, TRACE_END, 1, "phase", now_ns, 0);
  }
  timeline_finish(&timeline, now_ns);

  ck_assert_uint_le(timeline.spans.capacity, TIMELINE_MAX_SPANS);
  ck_assert_uint_ge(timeline.spans.count, 500);
  int phases = 0;
  int64_t phase_end_ns = 0;
  for (size_t i = 0; i < timeline.spans.count; i++) {
    const TimelineSpan *span = &timeline.spans.items[i];
    if (strcmp(name_of(&timeline, span), "phase") == 0) {
      phases++;
      phase_end_ns = span->end_ns;
      continue;
    }
    ck_assert_str_eq(name_of(&timeline, span), "request");
    ck_assert_int_le(span->end_ns, phase_end_ns);
    count -= span->count;
    busy_ns -= span->busy_ns;
  }
  ck_assert_int_eq(phases, 6);
  ck_assert_uint_eq(count, 0);
  ck_assert_int_eq(busy_ns, 0);
  ck_assert_uint_eq(timeline.dropped_events, 0);
  timeline_free(&timeline);
}

START_TEST(what_finds_no_room_is_counted) {
  Timeline timeline = {0};
  char name[32];
  for (int i = 1; i <= 10000; i++) {
    snprintf(name, sizeof name, "name %d", i);
    add_span(&timeline, 1, name, i, i + 1);
    add(&timeline, TRACE_TRACK_NAME, i, name, i, 0);
    add(&timeline, TRACE_COUNTER, 1, name, i, 0);
  }
  for (int i = 0; i < 100; i++) add(&timeline, TRACE_BEGIN, 2, "name 1", 20000 + i, 0);
  ck_assert_str_eq(name_of(&timeline, &timeline.tracks.items[1].open[0]), "name 1");
  timeline_finish(&timeline, 30000);
  ck_assert_uint_eq(interner_count(&timeline.names), TIMELINE_MAX_NAMES);
  ck_assert_uint_eq(timeline.dropped_events, 10000 - TIMELINE_MAX_TRACKS + 10000 -
                                                 TIMELINE_MAX_COUNTERS + 100 - TIMELINE_MAX_DEPTH);
  timeline_free(&timeline);
}

START_TEST(a_counter_keeps_its_extremes_and_its_last_value) {
  Timeline timeline = {0};
  for (int i = 1; i <= 360000; i++) {
    double value = i == 1234 ? -50 : i == 200001 ? 900 : i % 7;
    add(&timeline, TRACE_COUNTER, 1, "queue", i * (HOUR_NS / 360000), value);
  }
  __auto_type points = &timeline.counters.items[0].points;
  ck_assert_uint_le(points->capacity, TIMELINE_MAX_POINTS);
  ck_assert_uint_ge(points->count, TIMELINE_MAX_POINTS / 4);
  double low = 0, high = 0;
  for (size_t i = 0; i < points->count; i++) {
    low = MIN(low, points->items[i].low);
    high = MAX(high, points->items[i].high);
  }
  ck_assert_double_eq(low, -50);
  ck_assert_double_eq(high, 900);
  ck_assert_double_eq(points->items[points->count - 1].last, 360000 % 7);
  timeline_free(&timeline);
}

START_TEST(each_group_of_collections_keeps_its_longest) {
  static Collections collections;
  static int64_t pauses_ns[10001];
  uint64_t seed = 2;
  int64_t sum_ns = 0;
  for (uint64_t id = 0; id < COUNT_OF(pauses_ns); id++) {
    sum_ns += pauses_ns[id] = (int64_t)(next_random(&seed) % NS_PER_SECOND);
    collections_add(
        &collections,
        &(GcRecord){.id = id, .cause = "Allocation", .timer.sum_of_pauses_ns = pauses_ns[id]}, 0);
  }
  ck_assert_int_eq(collections.totals.sum_of_pauses_ns, sum_ns);
  ck_assert_uint_eq(collections.group_count, 157);  // 156 of 64, and one of 17.
  size_t next = 0;
  for (size_t i = 0; i < collections.group_count; i++) {
    const CollectionGroup *group = &collections.groups[i];
    size_t longest = next;
    for (size_t end = next + group->count; next < end; next++) {
      if (pauses_ns[next] > pauses_ns[longest]) longest = next;
    }
    ck_assert_uint_eq(group->longest.id, longest);
  }
  ck_assert_uint_eq(next, COUNT_OF(pauses_ns));
}

static bool read_source(UNUSED void *context, UNUSED const MethodInfo *method, Buffer *out) {
  buffer_append_text(out, "text");
  return true;
}

static MethodId add_method(Profile *profile, const char *name, bool is_built_in) {
  MethodInfo method = {.name = name, .module = "main", .start_line = 1};
  if (is_built_in) method.kind = METHOD_KIND_BUILT_IN;
  return stack_table_add_method(&profile->stacks, 0, &method);
}

static void add_sample(Profile *profile, const Stack *stack, int64_t time_ns) {
  profile_add_samples(profile, stack_table_add(&profile->stacks, stack), "main", 1, time_ns);
}

START_TEST(recursion_counts_once_and_a_line_pays_for_its_built_ins) {
  Profile profile;
  profile_init(&profile, PROFILE_CPU, NS_PER_MS, 0);
  MethodId walk = add_method(&profile, "walk", false), sort = add_method(&profile, "sort", true);
  add_sample(&profile, &(Stack){3, {{walk, 2}, {walk, 3}, {walk, 3}}}, 10);
  add_sample(&profile, &(Stack){3, {{sort, 0}, {walk, 4}, {walk, 3}}}, 5);

  SCOPED_BUFFER(json);
  profile_append_json(&profile, read_source, NULL, &json);
  static const char *const EXPECTED[] = {
      ("\"walk\",\"kind\":\"script\",\"source\":0,\"onLine\":10,\"line\":2,"
       "\"self\":10,\"own\":15,\"total\":15}"),
      "\"sort\",\"kind\":\"built-in\",\"onLine\":0,\"line\":1,\"self\":5,\"own\":0,\"total\":5}",
      "\"line\":2,\"self\":10,\"total\":10}",
      "\"line\":3,\"self\":0,\"total\":15}",
      "\"line\":4,\"self\":5,\"total\":5}",
  };
  for (size_t i = 0; i < COUNT_OF(EXPECTED); i++) {
    ck_assert_msg(strstr(json.bytes, EXPECTED[i]), "no %s in %s", EXPECTED[i], json.bytes);
  }
  profile_free(&profile);
}

START_TEST(a_block_and_its_method_share_a_line_but_not_their_time) {
  Profile profile;
  profile_init(&profile, PROFILE_CPU, NS_PER_MS, 0);
  MethodId outer = add_method(&profile, "outer", false),
           block = add_method(&profile, "block", false);
  add_sample(&profile, &(Stack){1, {{outer, 7}}}, 1);
  add_sample(&profile, &(Stack){1, {{outer, 8}}}, 2);
  add_sample(&profile, &(Stack){2, {{block, 7}, {outer, 7}}}, 20);

  SCOPED_BUFFER(json);
  profile_append_json(&profile, read_source, NULL, &json);
  ck_assert_ptr_nonnull(strstr(json.bytes, "\"samples\":3,\"misses\":0,\"total\":23,"));
  ck_assert_ptr_nonnull(strstr(json.bytes, "\"line\":8,\"self\":3,\"own\":3,\"total\":23}"));
  ck_assert_ptr_nonnull(strstr(json.bytes, "\"line\":7,\"self\":20,\"own\":20,\"total\":20}"));
  ck_assert_ptr_nonnull(strstr(json.bytes, "\"line\":7,\"self\":21,\"total\":21}"));
  profile_free(&profile);
}

START_TEST(a_huge_call_tree_loses_only_its_narrow_frames) {
  Profile profile;
  profile_init(&profile, PROFILE_CPU, NS_PER_MS, 0);
  MethodId sides[] = {add_method(&profile, "left", false), add_method(&profile, "right", false)};
  for (uint32_t path = 0; path < 1 << 15; path++) {
    Stack stack;
    stack_clear(&stack);
    for (int bit = 0; bit < 15; bit++) stack_push(&stack, sides[path >> bit & 1], 1);
    add_sample(&profile, &stack, 100);
  }
  SCOPED_BUFFER(json);
  profile_append_json(&profile, read_source, NULL, &json);
  size_t frames = 0;
  for (const char *at = json.bytes; (at = strstr(at, "],[")); at++) frames++;
  ck_assert_uint_eq(frames + 1, (1 << 12) - 1);  // The next level would pass the limit.
  ck_assert_ptr_nonnull(strstr(json.bytes, "\"frames\":[[0,0,3276800],"));
  profile_free(&profile);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_short_run_keeps_every_span_and_ends_the_open_ones);
  tcase_add_test(tests, folding_keeps_counts_times_and_long_spans);
  tcase_add_test(tests, what_finds_no_room_is_counted);
  tcase_add_test(tests, a_counter_keeps_its_extremes_and_its_last_value);
  tcase_add_test(tests, each_group_of_collections_keeps_its_longest);
  tcase_add_test(tests, recursion_counts_once_and_a_line_pays_for_its_built_ins);
  tcase_add_test(tests, a_block_and_its_method_share_a_line_but_not_their_time);
  tcase_add_test(tests, a_huge_call_tree_loses_only_its_narrow_frames);
}
