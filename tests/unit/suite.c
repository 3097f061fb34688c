#include "tests/unit/suite.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gc/heap.h"

static char scratch_folder[] = "/tmp/nestbox-test-XXXXXX";

const char *scratch_path(const char *name) {
  static char paths[32][256];
  static size_t used;
  ck_assert_uint_lt(used, COUNT_OF(paths));
  snprintf(paths[used], sizeof paths[used], "%s/%s", scratch_folder, name);
  return paths[used++];
}

uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

void wait_for(sem_t *event) {
  while (sem_wait(event) != 0) continue;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *walk) {
  return remove(path);
}

// As the command line does, unless `make suite GC=...` says otherwise. A suite that is about one
// collector has chosen it already.
static void choose_collector(void) {
  const char *name = getenv("NESTBOX_TEST_GC");
  bool is_concurrent = name && strcmp(name, "concurrent") == 0;
  Error error;
  CHECK(gc_choose(GC_ANY_COLLECTOR, is_concurrent ? GC_CONCURRENT : GC_BOEHM, &error),
        error.message);
}

int main(void) {
  if (!mkdtemp(scratch_folder)) {
    perror(scratch_folder);
    return EXIT_FAILURE;
  }
  TCase *tests = tcase_create("tests");
  tcase_set_timeout(tests, 120);  // Only a hang should reach this, however busy the machine.
  add_tests(tests);
  choose_collector();
  Suite *suite = suite_create(program_invocation_short_name);
  suite_add_tcase(suite, tests);

  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
