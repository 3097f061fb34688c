#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "profiler/formats/profile_output.h"
#include "tests/unit/suite.h"

// Each test runs in a process of its own.
static Profile profile;
static Buffer text;
static Error error;

static MethodId method(const char *class_name, const char *signature, uint32_t line) {
  return stack_table_add_method(&profile.stacks, 0,
                                &(MethodInfo){.class_name = class_name,
                                              .signature = signature,
                                              .file = "/src/app.wren",
                                              .start_line = line,
                                              .bytecode_size = 10 * line});
}

static StackId stack_of(const StackFrame *frames, size_t depth) {
  Stack stack;
  stack_clear(&stack);
  for (size_t i = 0; i < depth; i++) stack_push(&stack, frames[i].method, frames[i].line);
  return stack_table_add(&profile.stacks, &stack);
}

#define STACK(...) \
  stack_of((StackFrame[]){__VA_ARGS__}, sizeof((StackFrame[]){__VA_ARGS__}) / sizeof(StackFrame))

static void add_milliseconds(StackId stack, const char *thread, int count) {
  while (count-- > 0) profile_add_samples(&profile, stack, thread, 1, NS_PER_MS);
}

// 100 ms: 60 in a recursive method, 30 in an operator and 10 in the collector beneath that.
static void make_cpu_profile(void) {
  profile_init(&profile, PROFILE_CPU, NS_PER_MS, 0);
  MethodId script = method(NULL, "(script)", 1);
  MethodId check = method("Tree", "check", 3);
  MethodId divide = method("Vector", "/(_)", 7);
  add_milliseconds(STACK({check, 4}, {check, 5}, {check, 5}, {script, 20}), "main", 45);
  add_milliseconds(STACK({check, 5}, {check, 5}, {check, 5}, {script, 20}), "main", 15);
  add_milliseconds(STACK({divide, 8}, {script, 21}), "main", 30);
  add_milliseconds(STACK({METHOD_COLLECTOR, 0}, {divide, 8}, {script, 21}), "main", 10);
}

static const char CPU_ROWS[] = "90/0/10\nTree.check/60/30\nVector./(_)/30/70\n";

static void make_allocation_profile(void) {
  profile_init(&profile, PROFILE_ALLOCATION, 512, 0);
  StackId stack = STACK({method("Tree", "grow()", 3), 4});
  for (int i = 0; i < 4; i++) profile_add_allocation(&profile, stack, "main", "Node", 12.25, 768);
  profile_add_allocation(&profile, stack, "main", "List", 1, 1024);
}

static const char *table(ProfileTableOptions options) {
  profile_append_table(&profile, &options, &text);
  return buffer_text(&text);
}

static const char *folded(void) {
  profile_append_folded(&profile, &text);
  return buffer_text(&text);
}

static const char *content_of(const char *path) {
  buffer_truncate(&text, 0);
  ck_assert_msg(buffer_read_file(&text, path, &error), "%s", error.message);
  return buffer_text(&text);
}

static void write_file(const char *path, const char *content) {
  SCOPED_BUFFER(bytes);
  buffer_append_text(&bytes, content);
  ck_assert(output_file_save(path, OUTPUT_PLAIN, &bytes, &error));
}

static void save(const char *path) {
  ck_assert_msg(profile_output_save(&profile, path, &error), "%s", error.message);
}

static void read_line(void *context, const MethodInfo *info, uint32_t line, Buffer *out) {
  ck_assert_str_eq(info->file, "/src/app.wren");
  if (line != 5) buffer_printf(out, "\t  %s %u\r\n", (const char *)context, line);
}

START_TEST(rows_follow_distinct_stacks_and_threads) {
  make_cpu_profile();
  ck_assert_uint_eq(profile.samples, 100);
  ck_assert_uint_eq(profile.rows.count, 4);
  add_milliseconds(profile.rows.items[0].key.stack, "worker", 1000);
  ck_assert_uint_eq(profile.rows.count, 5);
}
END_TEST

START_TEST(the_table_counts_recursion_once_and_charges_lines) {
  make_cpu_profile();
  profile_add_misses(&profile, 3);
  profile_end_round(&profile, NS_PER_SECOND);
  profile_end_round(&profile, NS_PER_SECOND);
  ck_assert_str_eq(table((ProfileTableOptions){.read_line = read_line, .context = "code\x1b"}),
                   "CPU profile: 100.00 ms in 100 samples, 2 rounds, 3 missed\n"
                   "\n"
                   "             self              total  method\n"
                   "  60.00 ms  60.0%    60.00 ms  60.0%  Tree.check   app.wren:3\n"
                   "  30.00 ms  30.0%    40.00 ms  40.0%  Vector./(_)  app.wren:7\n"
                   "  10.00 ms  10.0%    10.00 ms  10.0%  [collector]\n"
                   "      0 us   0.0%   100.00 ms 100.0%  (script)     app.wren:1\n"
                   "\n"
                   "         own time         total time  line\n"
                   "  45.00 ms  45.0%    45.00 ms  45.0%  app.wren:4   code\\x1b 4\n"
                   "  40.00 ms  40.0%    40.00 ms  40.0%  app.wren:8   code\\x1b 8\n"
                   "  15.00 ms  15.0%    60.00 ms  60.0%  app.wren:5\n"
                   "      0 us   0.0%    60.00 ms  60.0%  app.wren:20  code\\x1b 20\n"
                   "      0 us   0.0%    40.00 ms  40.0%  app.wren:21  code\\x1b 21\n");
}
END_TEST

START_TEST(the_table_says_what_it_left_out_and_lists_threads) {
  make_cpu_profile();
  add_milliseconds(STACK_NONE, "line\nbreak", 25);
  const char *shown = table((ProfileTableOptions){.max_methods = 1, .max_lines = 2});
  ck_assert_ptr_nonnull(strstr(shown, "app.wren:3\n       ... and 4 more\n"));
  ck_assert_ptr_nonnull(strstr(shown, "app.wren:8\n       ... and 3 more\n"));
  ck_assert_ptr_nonnull(strstr(shown, "  25.00 ms  20.0%                 25  line\\nbreak\n"));
}
END_TEST

START_TEST(allocations_are_shown_by_class) {
  make_allocation_profile();
  const char *shown = table((ProfileTableOptions){0});
  ck_assert_ptr_nonnull(strstr(shown, "about 4.0 KB in 50 objects, from 5 samples\n"));
  ck_assert_ptr_nonnull(strstr(shown, "    3.0 KB  75.0%                 49  Node\n"));
  buffer_truncate(&text, 0);
  ck_assert_str_eq(folded(), "Tree.grow();[new Node] 3072\nTree.grow();[new List] 1024\n");
}
END_TEST

START_TEST(an_empty_profile_is_still_written) {
  profile_init(&profile, PROFILE_WALL, NS_PER_MS, 0);
  ck_assert_str_eq(table((ProfileTableOptions){0}), "Wall-clock profile: no samples\n");
  save(scratch_path("empty.folded"));
  ck_assert_str_eq(content_of(scratch_path("empty.folded")), "");
  save(scratch_path("empty.prof"));
  ck_assert_str_eq(content_of(scratch_path("empty.prof")), "0/0/0\n");
}
END_TEST

START_TEST(folded_stacks_merge_lines_and_weigh_microseconds) {
  make_cpu_profile();
  ck_assert_str_eq(folded(),
                   "(script);Tree.check;Tree.check;Tree.check 60000\n"
                   "(script);Vector./(_) 30000\n"
                   "(script);Vector./(_);[collector] 10000\n");
}
END_TEST

START_TEST(folded_names_stay_text) {
  profile_init(&profile, PROFILE_WALL, NS_PER_MS, 0);
  add_milliseconds(STACK({method(NULL, "fn at line 12", 1), 1}), "a;b\n", 2);
  add_milliseconds(STACK_NONE, "main", 1);
  ck_assert_str_eq(folded(),
                   "[thread a\\x3bb\\n];fn at line\\x2012 2000\n"
                   "[thread main];[unknown] 1000\n");
}
END_TEST

static uint64_t take_varint(const uint8_t **next) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= (uint64_t)(**next & 0x7f) << shift;
    if (*(*next)++ < 0x80) return value;
  }
}

// The real pprof reads these files in tests/interop. This checks the outline.
START_TEST(pprof_has_each_thing_once) {
  enum { SAMPLE = 2, LOCATION = 4, STRING = 6, PERIOD = 12 };
  make_cpu_profile();
  const char *path = scratch_path("cpu.pb.gz");
  save(path);
  uint8_t bytes[4096];
  gzFile file = gzopen(path, "rb");
  const uint8_t *end = bytes + gzread(file, bytes, sizeof bytes);
  ck_assert(!gzdirect(file));
  ck_assert_int_eq(gzclose(file), Z_OK);

  int counts[16] = {0};
  const uint8_t *next = bytes;
  while (next < end) {
    uint64_t tag = take_varint(&next), value = take_varint(&next), field = tag >> 3;
    ck_assert_uint_lt(field, COUNT_OF(counts));
    if (field == STRING && counts[STRING] == 0) ck_assert_uint_eq(value, 0);
    if (field == PERIOD) ck_assert_uint_eq(value, NS_PER_MS);
    if (tag & 2) next += value;
    counts[field]++;
  }
  ck_assert_ptr_eq(next, end);
  ck_assert_int_eq(counts[SAMPLE], 4);
  ck_assert_int_eq(counts[LOCATION], 6);
  ck_assert_int_eq(counts[PERIOD], 1);
}
END_TEST

START_TEST(paths_are_checked_up_front) {
  ck_assert(profile_output_check(scratch_path("a.pb.gz"), PROFILE_ALLOCATION, &error));
  ck_assert(profile_output_check(scratch_path("a.prof"), PROFILE_WALL, &error));
  ck_assert_int_ne(access(scratch_path("a.prof"), F_OK), 0);
  ck_assert(!profile_output_check("a.gz", PROFILE_CPU, &error));
  ck_assert_ptr_nonnull(
      strstr(error.message, "a.gz: the name must end in .pb.gz (pprof), .folded"));
  ck_assert(!profile_output_check("a.prof", PROFILE_ALLOCATION, &error));
  ck_assert_ptr_nonnull(strstr(error.message, "an allocation profile"));
  ck_assert(!profile_output_check(scratch_path("missing/a.folded"), PROFILE_CPU, &error));
  ck_assert_ptr_nonnull(strstr(error.message, "No such file"));
  ck_assert_str_eq(profile_output_viewer("a.pb.gz"), "nestbox profile");
}
END_TEST

START_TEST(each_round_adds_only_its_own_samples) {
  const char *path = scratch_path("rounds.prof");
  make_cpu_profile();
  save(path);
  save(path);
  ck_assert_str_eq(content_of(path), CPU_ROWS);
  add_milliseconds(profile.rows.items[2].key.stack, "main", 40);
  add_milliseconds(STACK_NONE, "main", 2);
  save(path);
  ck_assert_str_eq(content_of(path), "130/2/10\nVector./(_)/70/70\nTree.check/60/30\n");
}
END_TEST

START_TEST(earlier_runs_are_kept) {
  const char *path = scratch_path("runs.prof");
  write_file(path, "12/1/2\nOld.only/7/5\nVector./(_)/5/1\n");
  make_cpu_profile();
  save(path);
  ck_assert_str_eq(content_of(path),
                   "102/1/12\nTree.check/60/30\nVector./(_)/35/70\nOld.only/7/5\n");
}
END_TEST

START_TEST(runs_at_the_same_time_add_up) {
  enum { RUNS = 4, ROUNDS = 50 };
  const char *path = scratch_path("shared.prof");
  profile_init(&profile, PROFILE_CPU, NS_PER_MS, 0);
  StackId stack = STACK({method("A", "b", 1), 1});
  for (int run = 0; run < RUNS; run++) {
    if (fork() != 0) continue;
    for (int round = 0; round < ROUNDS; round++) {
      add_milliseconds(stack, "main", 1);
      if (!profile_output_save(&profile, path, &error)) _exit(1);
    }
    _exit(0);
  }
  for (int run = 0, status; run < RUNS; run++) ck_assert(wait(&status) > 0 && status == 0);
  ck_assert_str_eq(content_of(path), "200/0/0\nA.b/200/10\n");
}
END_TEST

START_TEST(a_damaged_file_is_set_aside) {
  static const char *const DAMAGED[] = {
      "my notes\n",        "1/2\n",         "5/0/0\nA.b/5/1",   "5/0/0\nA.b/5\n",
      "5/0/0\nA.b/-5/1\n", "5/0/0\n/5/1\n", "9/0/0\nA.b/5/1\n", "0/99999999999999999999/0\n",
  };
  const char *path = scratch_path("damaged.prof");
  const char *log = scratch_path("damaged.log");
  ck_assert(freopen(log, "w", stderr));
  for (size_t i = 0; i < COUNT_OF(DAMAGED); i++) {
    write_file(path, DAMAGED[i]);
    make_cpu_profile();
    save(path);
    profile_free(&profile);
    ck_assert_str_eq(content_of(path), CPU_ROWS);
    SCOPED_BUFFER(aside);
    buffer_printf(&aside, "%s.damaged", path);
    if (i > 0) buffer_printf(&aside, ".%zu", i + 1);
    ck_assert_str_eq(content_of(aside.bytes), DAMAGED[i]);
  }
  fflush(stderr);
  ck_assert_ptr_nonnull(strstr(content_of(log), "is damaged (line 2 is cut short); kept it as"));
}
END_TEST

// Check's own messages go through a file, so nothing is asserted while the limit holds.
static bool save_to_full_disk(const char *path) {
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, limit.rlim_max});
  bool is_saved = profile_output_save(&profile, path, &error);
  setrlimit(RLIMIT_FSIZE, &limit);
  return is_saved;
}

START_TEST(a_failed_write_loses_nothing) {
  const char *paths[] = {scratch_path("full.pb.gz"), scratch_path("full.folded"),
                         scratch_path("full.prof")};
  make_cpu_profile();
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    write_file(paths[i], "0/0/0\n");
    ck_assert(!save_to_full_disk(paths[i]));
    ck_assert_ptr_nonnull(strstr(error.message, "File too large"));
    ck_assert_str_eq(content_of(paths[i]), "0/0/0\n");
    save(paths[i]);
  }
  ck_assert_str_eq(content_of(paths[2]), CPU_ROWS);
}
END_TEST

START_TEST(batches_add_up_though_their_ids_differ) {
  make_cpu_profile();
  Profile batch = profile;
  profile_add_misses(&batch, 3);
  profile_init(&profile, PROFILE_CPU, NS_PER_MS, 0);
  profile_add_samples(&profile, STACK({method("Early", "bird", 2), 2}), "main", 5, 7 * NS_PER_MS);
  profile_add_all(&profile, &batch);
  profile_add_all(&profile, &batch);
  profile_free(&batch);
  ck_assert_uint_eq(profile.samples, 205);
  ck_assert_uint_eq(profile.misses, 6);
  ck_assert_uint_eq(profile.rows.count, 5);
  ck_assert_ptr_nonnull(strstr(folded(), "(script);Vector./(_);[collector] 20000\n"));
  ck_assert_ptr_nonnull(strstr(text.bytes, "Early.bird 7000\n"));
}
END_TEST

START_TEST(a_method_quotes_only_its_own_lines) {
  MethodInfo info = {.source = "ten\n\ntwelve\n", .start_line = 10};
  for (uint32_t line = 9; line <= 14; line++) {
    profile_read_kept_line(NULL, &info, line, &text);
    buffer_append_byte(&text, '|');
  }
  ck_assert_str_eq(text.bytes, "|ten||twelve|||");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, batches_add_up_though_their_ids_differ);
  tcase_add_test(tests, a_method_quotes_only_its_own_lines);
  tcase_add_test(tests, rows_follow_distinct_stacks_and_threads);
  tcase_add_test(tests, the_table_counts_recursion_once_and_charges_lines);
  tcase_add_test(tests, the_table_says_what_it_left_out_and_lists_threads);
  tcase_add_test(tests, allocations_are_shown_by_class);
  tcase_add_test(tests, an_empty_profile_is_still_written);
  tcase_add_test(tests, folded_stacks_merge_lines_and_weigh_microseconds);
  tcase_add_test(tests, folded_names_stay_text);
  tcase_add_test(tests, pprof_has_each_thing_once);
  tcase_add_test(tests, paths_are_checked_up_front);
  tcase_add_test(tests, each_round_adds_only_its_own_samples);
  tcase_add_test(tests, earlier_runs_are_kept);
  tcase_add_test(tests, runs_at_the_same_time_add_up);
  tcase_add_test(tests, a_damaged_file_is_set_aside);
  tcase_add_test(tests, a_failed_write_loses_nothing);
}
