#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "hprof/analysis/report.h"
#include "tests/unit/dump_builder.h"
#include "tests/unit/suite.h"

// Reads a copy of exactly that size, so that ASan sees a read past the end, and uses all of it.
static ExitStatus read_copy(const void *bytes, size_t length, Error *error) {
  void *copy = memcpy(malloc(MAX(length, 1)), bytes, length);
  HprofDump dump;
  ExitStatus status = hprof_dump_from_memory(&dump, copy, length, NULL, error);
  if (status == STATUS_OK) {
    HeapQuery query = {100, "Target", "Target", true, NULL, false};
    HeapAnalysis analysis;
    if (heap_analyze(&analysis, &dump, &query, NULL, error) == STATUS_OK) {
      heap_analysis_free(&analysis);
    }
    hprof_dump_free(&dump);
  }
  free(copy);
  return status;
}

// Returns how many objects the first `length` bytes have, all of which must be held.
static uint64_t read_part(const Buffer *file, size_t length) {
  void *copy = memcpy(malloc(length), file->bytes, length);
  HprofDump dump;
  HeapAnalysis analysis;
  Error error;
  if (hprof_dump_from_part(&dump, copy, length, &error) != STATUS_OK ||
      heap_analyze(&analysis, &dump, &(HeapQuery){.top = 3}, NULL, &error) != STATUS_OK) {
    ck_abort_msg("after %zu bytes: %s", length, error.message);
  }
  if (!analysis.cut || analysis.unreachable_count > 0) ck_abort_msg("after %zu bytes", length);
  uint64_t count = analysis.object_count;
  heap_analysis_free(&analysis);
  hprof_dump_free(&dump);
  free(copy);
  return count;
}

static void check_refused(Buffer file, const char *message) {
  Error error;
  ck_assert_int_eq(read_copy(buffer_text(&file), file.length, &error), STATUS_BAD_DATA);
  ck_assert_msg(strstr(error.message, message), "'%s' lacks '%s'", error.message, message);
  buffer_free(&file);
}

static void check_every_cut(const Buffer *file) {
  Error error;
  for (size_t length = 0; length < file->length; length++) {
    if (read_copy(file->bytes, length, &error) != STATUS_BAD_DATA) {
      ck_abort_msg("the first %zu bytes were accepted", length);
    }
    const char *offset = strstr(error.message, "at offset ");
    if (!offset) ck_abort_msg("no offset in '%s'", error.message);
  }
  ck_assert_int_eq(read_copy(file->bytes, file->length, &error), STATUS_OK);
}

// As HotSpot does, in several streams.
static Buffer gzip_in_halves(const Buffer *plain) {
  const char *path = scratch_path("halves.gz");
  size_t cuts[] = {0, plain->length / 2, plain->length};
  for (int i = 0; i < 2; i++) {
    gzFile file = gzopen(path, i == 0 ? "wb" : "ab");
    ck_assert_int_gt(gzwrite(file, plain->bytes + cuts[i], (unsigned)(cuts[i + 1] - cuts[i])), 0);
    ck_assert_int_eq(gzclose(file), Z_OK);
  }
  Buffer packed = {0};
  Error error;
  ck_assert(buffer_read_file(&packed, path, &error));
  return packed;
}

START_TEST(a_cut_at_any_offset_is_refused) {
  SCOPED_BUFFER(file);
  file = build_sample(_i ? 8 : 4, 3);
  check_every_cut(&file);
  SCOPED_BUFFER(packed);
  packed = gzip_in_halves(&file);
  check_every_cut(&packed);
}
END_TEST

START_TEST(a_cut_at_any_offset_past_the_header_is_read_in_part) {
  SCOPED_BUFFER(file);
  file = build_sample(8, 3);
  uint64_t count = 0;
  for (size_t length = sizeof HPROF_MAGIC + 12; length < file.length; length++) {
    count = read_part(&file, length);
  }
  ck_assert_uint_ge(count, 30);
}
END_TEST

START_TEST(damage_at_any_offset_is_read_or_refused) {
  SCOPED_BUFFER(file);
  file = build_sample(_i ? 8 : 4, 1);
  size_t refused = 0;
  for (size_t i = 0; i < 2 * file.length; i++) {
    char *byte = &file.bytes[i / 2], original = *byte;
    *byte = (char)(i % 2 ? 0xff : original ^ 0x18);
    Error error;
    ExitStatus status = read_copy(file.bytes, file.length, &error);
    if (status != STATUS_OK && status != STATUS_BAD_DATA) ck_abort_msg("%s", error.message);
    refused += status == STATUS_BAD_DATA;
    *byte = original;
  }
  ck_assert_uint_gt(refused, file.length / 2);
}
END_TEST

START_TEST(gzip_gives_the_same_bytes) {
  SCOPED_BUFFER(plain);
  plain = build_sample(8, 5000);
  Buffer packed = gzip_in_halves(&plain);
  HprofDump dump;
  Error error;
  ck_assert_int_eq(hprof_dump_from_memory(&dump, packed.bytes, packed.length, NULL, &error), 0);
  ck_assert_uint_eq(dump.length, plain.length);
  ck_assert(memcmp(dump.bytes, plain.bytes, plain.length) == 0);
  hprof_dump_free(&dump);
  packed.bytes[packed.length - 6] ^= 1;  // In the checksum.
  check_refused(packed, "the gzip data is damaged");
}
END_TEST

START_TEST(other_files_are_refused) {
  Buffer text = {0};
  check_refused(text, "at offset 0, the file is empty");
  buffer_append_text(&text, "System.print(1)\n");
  check_refused(gzip_in_halves(&text), "at offset 0 of the inflated data, this is not a heap dump");
  check_refused(text, "at offset 0, this is not a heap dump");
  Buffer file = build_sample(8, 0);
  file.bytes[22] = 3;
  check_refused(file, "at offset 19, ids take 3 bytes");
}
END_TEST

START_TEST(a_huge_length_is_refused_at_its_record) {
  DumpBuilder b;
  build_begin(&b, 8);
  build_array(&b, NULL, 0);
  Buffer file = build_end(&b);
  size_t array = file.length - 9 - 25;  // Before the end record.
  memset(file.bytes + array + 13, 0xff, 4);
  char message[100];
  snprintf(message, sizeof message, "at offset %zu, a heap record runs past the end", array);
  check_refused(file, message);
}
END_TEST

START_TEST(records_that_contradict_each_other_are_refused) {
  DumpBuilder b;
  build_begin(&b, 8);
  build_instance(&b, b.list, NO_MEMBERS);
  check_refused(build_end(&b), "an instance has 0 bytes of fields, but its class declares 12");
  build_begin(&b, 8);
  build_instance(&b, 5, NO_MEMBERS);
  check_refused(build_end(&b), "an object's class is not in the dump");
  build_begin(&b, 8);
  build_instance(&b, b.array, NO_MEMBERS);
  check_refused(build_end(&b), "only one is an array");
  build_begin(&b, 8);
  build_instance_at(&b, b.list, b.object, NO_MEMBERS);
  check_refused(build_end(&b), "a second object has the id");
  build_begin(&b, 8);
  build_class(&b, "main/Orphan", 5, 16, NO_MEMBERS, NO_MEMBERS);
  check_refused(build_end(&b), "superclass is not in the dump");
  build_begin(&b, 8);
  Id own_id = b.last_id + 48;  // The name takes the next.
  ck_assert_uint_eq(build_class(&b, "main/Loop", own_id, 16, NO_MEMBERS, NO_MEMBERS), own_id);
  check_refused(build_end(&b), "a class inherits from itself");
}
END_TEST

START_TEST(dangling_references_are_counted) {
  DumpBuilder b;
  build_begin(&b, 8);
  build_handle(&b, build_array(&b, IDS(5, 0, 7)));
  build_handle(&b, 9);
  SCOPED_BUFFER(file);
  file = build_end(&b);
  HprofDump dump;
  Error error;
  ck_assert_int_eq(hprof_dump_from_memory(&dump, file.bytes, file.length, NULL, &error), 0);
  ck_assert_uint_eq(dump.dangling_count, 3);
  hprof_dump_free(&dump);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_cut_at_any_offset_past_the_header_is_read_in_part);
  tcase_add_loop_test(tests, a_cut_at_any_offset_is_refused, 0, 2);
  tcase_add_loop_test(tests, damage_at_any_offset_is_read_or_refused, 0, 2);
  tcase_add_test(tests, gzip_gives_the_same_bytes);
  tcase_add_test(tests, other_files_are_refused);
  tcase_add_test(tests, a_huge_length_is_refused_at_its_record);
  tcase_add_test(tests, records_that_contradict_each_other_are_refused);
  tcase_add_test(tests, dangling_references_are_counted);
}
