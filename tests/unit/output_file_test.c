#include "base/output_file.h"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/unit/suite.h"

static Error error;

static bool save(const char *path, OutputFlags flags, const char *text) {
  SCOPED_BUFFER(content);
  buffer_append_text(&content, text);
  return output_file_save(path, flags, &content, &error);
}

static void check_content(const char *path, const char *expected) {
  SCOPED_BUFFER(content);
  ck_assert(buffer_read_file(&content, path, &error));
  ck_assert_str_eq(buffer_text(&content), expected);
}

static int count_entries(const char *path) {
  DIR *folder = opendir(path);
  int count = -2;
  while (folder && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count;
}

START_TEST(a_failed_write_leaves_the_earlier_file) {
  ck_assert_int_eq(mkdir(scratch_path("full"), 0700), 0);
  const char *path = scratch_path("full/file");
  ck_assert(save(path, OUTPUT_PLAIN, "earlier"));

  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
  bool saved = save(path, OUTPUT_PLAIN, "too long to fit");
  setrlimit(RLIMIT_FSIZE, &usual);

  ck_assert(!saved);
  ck_assert_ptr_nonnull(strstr(error.message, "full/file: File too large"));
  check_content(path, "earlier");
  ck_assert_int_eq(count_entries(scratch_path("full")), 1);
}
END_TEST

START_TEST(a_link_stays_a_link) {
  const char *link = scratch_path("link"), *target = scratch_path("target");
  ck_assert(save(target, OUTPUT_PLAIN, "old"));
  ck_assert_int_eq(symlink(target, link), 0);
  ck_assert(save(link, OUTPUT_PRIVATE, "new"));
  check_content(target, "new");
}
END_TEST

START_TEST(zlib_reads_what_is_compressed) {
  const char *path = scratch_path("packed.gz");
  ck_assert(save(path, OUTPUT_GZIP, "squeezed"));
  char text[16] = "";
  gzFile file = gzopen(path, "rb");
  ck_assert_int_eq(gzread(file, text, sizeof text), 8);
  ck_assert(!gzdirect(file));
  ck_assert_int_eq(gzclose(file), Z_OK);
  ck_assert_str_eq(text, "squeezed");
}
END_TEST

START_TEST(a_closed_pipe_is_an_error_and_no_signal) {
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  close(ends[0]);
  OutputFile *file = output_file_to_descriptor(ends[1], OUTPUT_PLAIN, &error);
  output_file_write(file, "x", 1);
  ck_assert(!output_file_commit(file, &error));
  ck_assert_ptr_nonnull(strstr(error.message, "Broken pipe"));
}
END_TEST

START_TEST(paths_are_checked_without_being_made) {
  ck_assert(output_path_check(scratch_path("later"), &error));
  ck_assert_int_ne(access(scratch_path("later"), F_OK), 0);
  ck_assert(!output_path_check(scratch_path("no/such/folder"), &error));
  ck_assert(!output_path_check(scratch_path("."), &error));
  ck_assert_ptr_nonnull(strstr(error.message, "Is a directory"));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_failed_write_leaves_the_earlier_file);
  tcase_add_test(tests, a_link_stays_a_link);
  tcase_add_test(tests, zlib_reads_what_is_compressed);
  tcase_add_test(tests, a_closed_pipe_is_an_error_and_no_signal);
  tcase_add_test(tests, paths_are_checked_without_being_made);
}
