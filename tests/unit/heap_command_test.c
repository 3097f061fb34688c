#include "runtime/cli/heap_command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/output_file.h"
#include "tests/unit/dump_builder.h"
#include "tests/unit/suite.h"

static Buffer out, err;

static void write_sample(const char *path, size_t sessions, size_t bytes_missing) {
  Buffer file = build_sample(HPROF_ID_SIZE, sessions);
  int fd = creat(path, 0600);
  ck_assert_int_eq(write_fully(fd, file.bytes, file.length - bytes_missing), 0);
  close(fd);
  buffer_free(&file);
}

static void set_up(void) {
  ck_assert_int_eq(chdir(scratch_path(".")), 0);
  write_sample("new.hprof", 1000, 0);
  write_sample("old.hprof", 400, 0);
  write_sample("cut.hprof", 1, 9);
}

static void tear_down(void) {
  buffer_free(&out);
  buffer_free(&err);
}

// Runs in a child, whose standard output goes to `out_path` and whose errors go to `err`.
static int run_to(const char *out_path, char **argv) {
  int argc = 0, status;
  while (argv[argc]) argc++;
  pid_t child = fork();
  if (child == 0) {
    dup2(creat(out_path, 0600), STDOUT_FILENO);
    dup2(creat("err", 0600), STDERR_FILENO);
    _exit((int)heap_command_main(argc, argv));
  }
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert(WIFEXITED(status));
  Error error;
  tear_down();
  ck_assert(buffer_read_file(&err, "err", &error));
  return WEXITSTATUS(status);
}

static int run(char **argv) {
  int status = run_to("out", argv);
  Error error;
  ck_assert(buffer_read_file(&out, "out", &error));
  return status;
}

#define HEAP(...) ((char *[]){"heap", __VA_ARGS__, NULL})

static void check_has(const Buffer *text, const char *part) {
  ck_assert_msg(strstr(buffer_text(text), part), "no '%s' in:\n%s", part, buffer_text(text));
}

START_TEST(the_overview_names_the_leak) {
  ck_assert_int_eq(run(HEAP("new.hprof", "--top", "3")), STATUS_OK);
  ck_assert_str_eq(
      buffer_text(&out),
      "149.3 KB in 3,024 objects of 10 classes, held by 22 roots\n"
      "Of that, 16 B in 1 object is unreachable or only weakly held.\n"
      "\n"
      "Classes by retained size\n"
      "       Count    Shallow   Retained   Share  Class\n"
      "           3    15.8 KB   148.8 KB   99.6%  Map\n"
      "       2,003   101.7 KB   101.7 KB   68.1%  String\n"
      "       1,000    31.2 KB    78.1 KB   52.3%  main.Session\n"
      "  ... and 7 more; see --top\n"
      "\n"
      "Duplicate strings\n"
      "  Keeping one of each would save 46.8 KB (31.4%), in 999 strings.\n"
      "      Copies     Wasted  Text\n"
      "       1,000    46.8 KB  \"Ada\"\n"
      "                         main.Cache -> __entries -> [\"user:999\"] -> _user -> String\n"
      "\n"
      "Leak suspects\n"
      "  1. 148.5 KB (99.5%) is kept alive by Map of 1,000\n"
      "     held by   main.Cache -> __entries -> Map\n"
      "     piled up  1,000 x main.Session, retaining 78.1 KB\n"
      "               2,000 x String, retaining 101.6 KB\n"
      "     such as   main.Cache -> __entries -> [\"user:499\"] -> Session\n"
      "\n"
      "To see where these were made, run with --heap-origins=on.\n");
  ck_assert_str_eq(buffer_text(&err), "");
}
END_TEST

START_TEST(a_diff_says_what_grew_and_who_holds_it) {
  ck_assert_int_eq(run(HEAP("--diff=old.hprof", "--", "new.hprof")), STATUS_OK);
  check_has(&out, "        +600   +18.8 KB   +46.9 KB        1,000  main.Session\n");
  check_has(&out, "Who holds main.Session\n");
  check_has(&out, "main.Cache -> __entries -> [\"user:0\"] -> Session\n");
  ck_assert_int_eq(run(HEAP("--diff", "new.hprof", "old.hprof", "--json")), STATUS_OK);
  check_has(&out, "{\"name\":\"main.Session\",\"count\":400,\"count_change\":-600,");
  check_has(&out, "\"grower\":null");
  ck_assert_int_eq(run(HEAP("--diff", "new.hprof", "new.hprof")), STATUS_OK);
  check_has(&out, "None: every class has the same count and size.");
}
END_TEST

START_TEST(views_can_be_combined) {
  ck_assert_int_eq(run(HEAP("--class", "Derived", "--path", "Fiber", "--dominators", "new.hprof")),
                   0);
  check_has(&out, "     fields    _own = main.Target\n");
  check_has(&out, "           1      104 B  main.fiber -> Fiber\n");
  check_has(&out, "    148.5 KB   99.5%    __entries: Map of 1,000\n");
  check_has(&out, "    132.6 KB   88.8%      ... and 1,997 more\n");
}
END_TEST

START_TEST(failures_have_a_status_and_a_cause) {
  const struct {
    char **argv;
    ExitStatus status;
    const char *message;
  } CASES[] = {
      {HEAP("--json"), STATUS_USAGE, "no heap dump was named; see 'nestbox heap --help'"},
      {HEAP("new.hprof", "--colour"), STATUS_USAGE, "unknown option '--colour'"},
      {HEAP("-xy", "new.hprof"), STATUS_USAGE, "unknown option '-xy'"},
      {HEAP("new.hprof", "--class"), STATUS_USAGE, "--class needs a value"},
      {HEAP("new.hprof", "--top=-1"), STATUS_USAGE, "a whole number above 0, not '-1'"},
      {HEAP("new.hprof", "--top", "0"), STATUS_USAGE, "a whole number above 0, not '0'"},
      {HEAP("old.hprof", "new.hprof"), STATUS_USAGE, "compare with --diff"},
      {HEAP("new.hprof", "--path", "sess"), STATUS_USAGE, "did you mean 'main.Session'?"},
      {HEAP("cut.hprof"), STATUS_BAD_DATA, "cannot read cut.hprof: at offset "},
      {HEAP("new.hprof", "--diff", "cut.hprof"), STATUS_BAD_DATA, "it has no end record"},
      {HEAP("none.hprof"), STATUS_NO_INPUT, "cannot read none.hprof: No such file"},
      {HEAP("."), STATUS_NO_INPUT, "it is not a file or a pipe"},
  };
  for (size_t i = 0; i < COUNT_OF(CASES); i++) {
    ck_assert_int_eq(run(CASES[i].argv), CASES[i].status);
    check_has(&err, CASES[i].message);
    ck_assert_uint_eq(out.length, 0);
  }
  ck_assert_int_eq(run_to("/dev/full", HEAP("new.hprof")), STATUS_IO_ERROR);
  check_has(&err, "cannot write to standard output: No space left");
}
END_TEST

START_TEST(help_needs_no_dump) {
  ck_assert_int_eq(run(HEAP("--help")), STATUS_OK);
  check_has(&out, "Usage: nestbox heap [options] FILE\n");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, the_overview_names_the_leak);
  tcase_add_test(tests, a_diff_says_what_grew_and_who_holds_it);
  tcase_add_test(tests, views_can_be_combined);
  tcase_add_test(tests, failures_have_a_status_and_a_cause);
  tcase_add_test(tests, help_needs_no_dump);
}
