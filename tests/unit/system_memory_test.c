// The limits of cgroups, read from a made-up tree of them.

#include "base/system_memory.h"

#include <sys/stat.h>

#include "base/output_file.h"
#include "tests/unit/suite.h"

static void make_folder(const char *name) { ck_assert_int_eq(mkdir(scratch_path(name), 0700), 0); }

static const char *make_file(const char *name, const char *text) {
  SCOPED_BUFFER(content);
  buffer_append_text(&content, text);
  const char *path = scratch_path(name);
  ck_assert(output_file_save(path, OUTPUT_PLAIN, &content, &(Error){0}));
  return path;
}

static size_t limit_for(const char *membership) {
  return system_memory_cgroup_limit(make_file("cgroup", membership), scratch_path("."));
}

START_TEST(the_lowest_limit_of_a_group_and_its_ancestors_applies) {
  make_folder("outer");
  make_folder("outer/inner");
  make_file("outer/memory.max", "4096\n");
  make_file("outer/inner/memory.max", "max\n");
  ck_assert_uint_eq(limit_for("0::/outer/inner\n"), 4096);
  ck_assert_uint_eq(limit_for("0::/\n"), SIZE_MAX);
  ck_assert_uint_eq(limit_for("1:cpu:/outer\n"), SIZE_MAX);
  ck_assert_uint_eq(limit_for(""), SIZE_MAX);
}
END_TEST

START_TEST(version_1_is_found_at_the_end_of_a_long_file) {
  make_folder("memory");
  make_folder("memory/pod:7");
  make_file("memory/pod:7/memory.limit_in_bytes", "268435456\n");
  SCOPED_BUFFER(membership);
  for (int i = 60; i > 1; i--) buffer_printf(&membership, "%d:pids:/kubepods/%0200d\n", i, i);
  buffer_append_text(&membership, "1:memory:/pod:7\n0::/\n");
  ck_assert_uint_eq(limit_for(membership.bytes), 256 << 20);
}
END_TEST

// A container is shown its own group at the top of the mount, but under the host's name for it.
START_TEST(controllers_can_share_a_mount) {
  make_folder("cpu,memory");
  make_file("cpu,memory/memory.limit_in_bytes", "8192\n");
  ck_assert_uint_eq(limit_for("3:cpu,memory:/docker/abc\n"), 8192);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, the_lowest_limit_of_a_group_and_its_ancestors_applies);
  tcase_add_test(tests, version_1_is_found_at_the_end_of_a_long_file);
  tcase_add_test(tests, controllers_can_share_a_mount);
}
