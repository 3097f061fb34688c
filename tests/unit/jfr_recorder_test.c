#include <endian.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "profiler/jfr/recorder.h"
#include "tests/unit/suite.h"

#define SECONDS(count) ((count)*NS_PER_SECOND)
#define EPOCH_NS SECONDS(1900000000)

// Each test runs in a process of its own, and in a folder of its own.
static Recorder *recorder;
static int64_t now_ns;
static Buffer reply, file;
static Error error;

static void set_up(void) {
  char name[32];
  snprintf(name, sizeof name, "recorder-%d", getpid());
  const char *folder = scratch_path(name);
  ck_assert(mkdir(folder, 0700) == 0 && chdir(folder) == 0 && freopen("stderr", "w", stderr));
  recorder = recorder_new(0, EPOCH_NS);
}

static void tear_down(void) { recorder_free(recorder); }

#define TRY(command, ...)      \
  (buffer_truncate(&reply, 0), \
   recorder_##command(recorder, &(RecorderOptions){__VA_ARGS__}, now_ns, &reply, &error))
#define DO(...) ck_assert_msg(TRY(__VA_ARGS__), "%s", error.message)
#define REFUSED(reason, ...)       \
  do {                             \
    ck_assert(!TRY(__VA_ARGS__));  \
    expect(error.message, reason); \
  } while (0)

static void expect(const char *text, const char *part) {
  ck_assert_msg(strstr(text, part), "no '%s' in '%s'", part, text);
}

// Returns what recorder_unlock does, or false if the event was not wanted.
static bool add_span(const char *name) {
  JfrChunk *chunk = recorder_lock(recorder);
  if (!chunk) return false;
  JFR_ADD(chunk, JFR_SPAN, AS_INTERVAL(0, 1), {.thread = NULL}, {.stack = STACK_NONE},
          {.text = name});
  return recorder_unlock(recorder);
}

// Adds a span whose name can be found again among the file's bytes.
static void mark(char letter) { add_span((char[]){'<', '<', letter, '>', '>', '\0'}); }

static void pass_time(int64_t duration_ns) {
  int64_t end_ns = now_ns + duration_ns;
  for (int64_t due_ns; (due_ns = recorder_deadline(recorder)) <= end_ns;) {
    now_ns = MAX(now_ns, due_ns);
    ck_assert_msg(recorder_tick(recorder, now_ns, &error), "%s", error.message);
  }
  now_ns = end_ns;
}

// Gives each letter five seconds, which is one chunk.
static void record(const char *letters) {
  for (; *letters; letters++) {
    mark(*letters);
    pass_time(SECONDS(5));
  }
}

// Checks that the file is whole chunks, and counts them.
static size_t read_chunks(const char *path) {
  buffer_truncate(&file, 0);
  ck_assert_msg(buffer_read_file(&file, path, &error), "%s", error.message);
  size_t count = 0, offset = 0;
  for (uint64_t size; offset < file.length; offset += be64toh(size), count++) {
    ck_assert_str_eq(file.bytes + offset, "FLR");
    memcpy(&size, file.bytes + offset + 8, sizeof size);
  }
  ck_assert(count > 0 && offset == file.length);
  return count;
}

static const char *marks_in(const char *path) {
  static Buffer letters;
  buffer_truncate(&letters, 0);
  read_chunks(path);
  for (size_t i = 0; i + 5 <= file.length; i++) {
    if (memcmp(file.bytes + i, "<<", 2) == 0 && memcmp(file.bytes + i + 3, ">>", 2) == 0) {
      buffer_append(&letters, file.bytes + i + 2, 1);
    }
  }
  return buffer_text(&letters);
}

static Moment at_second(int64_t second) {
  return (Moment){MOMENT_SINCE_1970, EPOCH_NS + SECONDS(second)};
}

START_TEST(nothing_is_kept_without_a_recording) {
  ck_assert_ptr_null(recorder_lock(recorder));
  ck_assert_int_eq(recorder_deadline(recorder), NO_DEADLINE);
  DO(check, 0);
  ck_assert_str_eq(reply.bytes, "No available recordings.\n");
  REFUSED("no recording to dump", dump, 0);

  DO(start, 0);
  mark('a');
  DO(stop, .name = "1");
  ck_assert_str_eq(reply.bytes, "Stopped recording \"1\".\n");
  ck_assert(!recorder_is_running(recorder));
  DO(start, 0);
  mark('b');
  DO(dump, .filename = "out.jfr");
  ck_assert_str_eq(marks_in("out.jfr"), "b");
}
END_TEST

START_TEST(ids_rise_by_exactly_one) {
  DO(start, 0);
  expect(reply.bytes, "Started recording 1.");
  DO(dump, .filename = "out.jfr");
  REFUSED("numbers are ids", start, .name = "7");
  REFUSED("at least 1s", start, .duration_ns = NS_PER_MS);
  REFUSED("No such file", start, .filename = "missing/a.jfr");
  DO(start, .name = "boot\n", .max_bytes = 250 << 20, .max_age_ns = SECONDS(90));
  REFUSED("already a recording named", start, .name = "boot\n");
  DO(start, .duration_ns = SECONDS(60));
  DO(check, 0);
  ck_assert_str_eq(reply.bytes,
                   "Recording 1: name=1 (running)\n"
                   "Recording 2: name=boot\\n maxsize=250.0MB maxage=90s (running)\n"
                   "Recording 3: name=3 duration=1m (running)\n");
  REFUSED("name is required", stop, 0);
  DO(stop, .name = "2");
  REFUSED("no recording named '2'", stop, .name = "2");
  DO(start, 0);
  DO(check, .name = "4");
  ck_assert_str_eq(reply.bytes, "Recording 4: name=4 (running)\n");
}
END_TEST

START_TEST(each_recording_has_its_own_stretch) {
  DO(start, .name = "outer", .filename = "outer.jfr");
  mark('a');
  DO(start, .name = "inner");
  mark('b');
  REFUSED("is the file of recording 1", stop, .name = "inner", .filename = "outer.jfr");
  DO(stop, .name = "inner", .filename = "inner.jfr");
  expect(reply.bytes, " written to:\n\n/");
  mark('c');
  ck_assert(recorder_finish(recorder, now_ns, &error));
  ck_assert_str_eq(marks_in("inner.jfr"), "b");
  ck_assert_str_eq(marks_in("outer.jfr"), "abc");
  ck_assert(!recorder_is_running(recorder));
}
END_TEST

START_TEST(a_delay_and_a_duration_run_out) {
  DO(start, .delay_ns = SECONDS(5), .duration_ns = SECONDS(10), .filename = "out.jfr");
  DO(check, 0);
  ck_assert_str_eq(reply.bytes, "Recording 1: name=1 duration=10s (delayed)\n");
  REFUSED("no recorded data", dump, .name = "1");
  record("abcd");
  ck_assert_str_eq(marks_in("out.jfr"), "bc");
  DO(check, 0);
  ck_assert_str_eq(reply.bytes, "No available recordings.\n");
}
END_TEST

START_TEST(limits_drop_the_oldest_chunks) {
  DO(start, .filename = "age.jfr", .max_age_ns = SECONDS(22));
  record("a");
  read_chunks("age.jfr");
  DO(start, .filename = "size.jfr", .max_bytes = file.length * 5 / 2);
  record("bcdefgh");
  ck_assert_str_eq(marks_in("age.jfr"), "defgh");
  ck_assert_str_eq(marks_in("size.jfr"), "gh");
  // With no name, a dump shows all that is still in memory.
  DO(dump, .filename = "all.jfr");
  ck_assert_str_eq(marks_in("all.jfr"), "defgh");
}
END_TEST

START_TEST(a_dump_picks_whole_chunks) {
  DO(start, 0);
  record("abcdef");
  DO(dump, .filename = "out.jfr", .begin = at_second(7), .end = at_second(16));
  ck_assert_str_eq(marks_in("out.jfr"), "bcd");
  uint64_t two_chunks = file.length * 5 / 6;
  DO(dump, .filename = "out.jfr", .max_age_ns = SECONDS(7));
  ck_assert_str_eq(marks_in("out.jfr"), "ef");
  DO(dump, .filename = "out.jfr", .end = {MOMENT_BEFORE_NOW, SECONDS(12)}, .max_bytes = two_chunks);
  ck_assert_str_eq(marks_in("out.jfr"), "cd");
  DO(dump, .filename = "out.jfr", .begin = at_second(7), .max_bytes = two_chunks);
  ck_assert_str_eq(marks_in("out.jfr"), "bc");
  mark('g');
  DO(dump, .filename = "out.jfr", .max_bytes = 1);
  ck_assert_str_eq(marks_in("out.jfr"), "g");

  REFUSED("cannot be combined", dump, .max_age_ns = 1, .end = at_second(1));
  REFUSED("end is before begin", dump, .begin = at_second(2), .end = at_second(1));
  REFUSED("no recorded data", dump, .filename = "out.jfr", .begin = at_second(99));
  ck_assert_str_eq(marks_in("out.jfr"), "g");
  DO(stop, .name = "1", .filename = "out.jfr");
  ck_assert_str_eq(marks_in("out.jfr"), "abcdefg");
}
END_TEST

START_TEST(made_up_file_names_differ) {
  DO(start, 0);
  DO(dump, .name = "1");
  expect(reply.bytes, "Dumped recording \"1\", ");
  expect(reply.bytes, "-id-1-2030_03_");
  DO(dump, .name = "1");
  expect(reply.bytes, "-2.jfr\n");
}
END_TEST

START_TEST(a_crash_is_recorded_though_the_open_chunk_stays_locked) {
  DO(start, .filename = "out.jfr");
  record("a");
  mark('b');
  JfrChunk last = {0};
  JFR_ADD(&last, JFR_SPAN, AS_INTERVAL(0, 1), {.thread = NULL}, {.stack = STACK_NONE},
          {.text = "<<z>>"});
  ck_assert_ptr_nonnull(recorder_lock(recorder));
  recorder_save_after_crash(recorder, &last, now_ns);
  recorder_unlock(recorder);
  ck_assert_str_eq(marks_in("out.jfr"), "az");
  recorder_refuse_events(recorder, true);
  mark('c');
  recorder_save_after_crash(recorder, &last, now_ns);
  ck_assert_str_eq(marks_in("out.jfr"), "abz");
}
END_TEST

START_TEST(a_recording_outlives_a_failing_file) {
  ck_assert_int_eq(mkdir("gone", 0700), 0);
  DO(start, .filename = "gone/out.jfr", .duration_ns = SECONDS(15));
  ck_assert_int_eq(rmdir("gone"), 0);
  mark('a');
  ck_assert(!recorder_tick(recorder, SECONDS(5), &error));
  expect(error.message, "gone/out.jfr: No such file");
  ck_assert(recorder_tick(recorder, SECONDS(10), &error));
  ck_assert(!recorder_tick(recorder, now_ns = SECONDS(15), &error));
  ck_assert_int_eq(recorder_deadline(recorder), NO_DEADLINE);
  REFUSED("No such file", stop, .name = "1");
  DO(check, 0);
  expect(reply.bytes, "(stopped)");
  DO(stop, .name = "1", .filename = "out.jfr");
  ck_assert_str_eq(marks_in("out.jfr"), "a");
}
END_TEST

START_TEST(a_flood_rotates_early_and_is_bounded) {
  static char name[1 << 16];
  memset(name, 'x', sizeof name - 1);
  DO(start, .max_bytes = 1 << 20);
  int wake_ups = 0;
  for (int i = 0; i < 400; i++) wake_ups += add_span(name);
  ck_assert_int_eq(wake_ups, 1);
  ck_assert_int_le(recorder_deadline(recorder), now_ns);
  ck_assert_ptr_null(recorder_lock(recorder));
  pass_time(0);
  for (int i = 0; i < 100; i++) {
    if (add_span(name)) pass_time(0);
  }
  DO(dump, .filename = "out.jfr");
  ck_assert_uint_ge(read_chunks("out.jfr"), 3);
  ck_assert_uint_le(file.length, 1 << 20);
}
END_TEST

static _Noreturn void record_until_killed(int ready_fd) {
  for (int round = 1;; round++) {
    mark('a');
    if (!recorder_tick(recorder, now_ns += SECONDS(100), &error)) _exit(1);
    if (round == 20 && write(ready_fd, "", 1) != 1) _exit(1);
  }
}

START_TEST(the_file_is_whole_after_a_kill) {
  int ready[2];
  ck_assert_int_eq(pipe(ready), 0);
  DO(start, .filename = "out.jfr");
  pid_t child = fork();
  ck_assert_int_ge(child, 0);
  if (child == 0) record_until_killed(ready[1]);
  close(ready[1]);
  char byte;
  ck_assert_int_eq(read(ready[0], &byte, 1), 1);
  ck_assert(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
  ck_assert_uint_ge(strlen(marks_in("out.jfr")), 20);
}
END_TEST

enum { MARKS_PER_THREAD = 5000 };

static void *add_marks(UNUSED void *unused) {
  for (int i = 0; i < MARKS_PER_THREAD; i++) {
    mark('a');
    if (i % 500 == 0) sched_yield();
  }
  return NULL;
}

START_TEST(rotation_loses_no_event_of_another_thread) {
  DO(start, 0);
  pthread_t threads[3];
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    ck_assert_int_eq(pthread_create(&threads[i], NULL, add_marks, NULL), 0);
  }
  pass_time(SECONDS(500));
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
  DO(stop, .name = "1", .filename = "out.jfr");
  ck_assert_uint_eq(strlen(marks_in("out.jfr")), COUNT_OF(threads) * MARKS_PER_THREAD);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, nothing_is_kept_without_a_recording);
  tcase_add_test(tests, ids_rise_by_exactly_one);
  tcase_add_test(tests, each_recording_has_its_own_stretch);
  tcase_add_test(tests, a_delay_and_a_duration_run_out);
  tcase_add_test(tests, limits_drop_the_oldest_chunks);
  tcase_add_test(tests, a_dump_picks_whole_chunks);
  tcase_add_test(tests, made_up_file_names_differ);
  tcase_add_test(tests, a_crash_is_recorded_though_the_open_chunk_stays_locked);
  tcase_add_test(tests, a_recording_outlives_a_failing_file);
  tcase_add_test(tests, a_flood_rotates_early_and_is_bounded);
  tcase_add_test(tests, the_file_is_whole_after_a_kill);
  tcase_add_test(tests, rotation_loses_no_event_of_another_thread);
}
