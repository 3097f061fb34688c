// The JDK reads recordings in tests/interop. These tests hold the rules that its tools do not
// complain about, but silently misread.

#include <endian.h>

#include "profiler/jfr/chunk.h"
#include "profiler/jfr/encoding.h"
#include "tests/unit/suite.h"

static const JfrThread MAIN = {.id = 1, .os_id = 100, .name = "main"};

// Each test runs in a process of its own.
static JfrChunk chunk, other_chunk;
static Buffer out;

static uint64_t take_integer(const char **next) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    uint8_t byte = (uint8_t) * (*next)++;
    value |= (uint64_t)(shift == 56 ? byte : byte & 0x7f) << shift;
    if (shift == 56 || byte < 0x80) return value;
  }
}

static uint64_t header_field(size_t offset) {
  uint64_t value;
  memcpy(&value, out.bytes + offset, sizeof value);
  return be64toh(value);
}

// Reads the type ids of the records from `next` to `end`, which they must fill exactly.
static size_t read_types(const char *next, const char *end, uint64_t *types) {
  size_t count = 0;
  while (next < end) {
    const char *field = next;
    next += take_integer(&field);
    types[count++] = take_integer(&field);
  }
  ck_assert_ptr_eq(next, end);
  return count;
}

static bool pool_has(JfrTypeId type, const char *text) {
  SCOPED_BUFFER(encoded);
  jfr_put_string(&encoded, text);
  const Buffer *entries = &chunk.pools[type].entries;
  return memmem(buffer_text(entries), entries->length, encoded.bytes, encoded.length);
}

static StackId add_stack(JfrChunk *into, const char *signature, int depth) {
  MethodInfo info = {.class_name = "Grid", .signature = signature};
  MethodId method = stack_table_add_method(&into->stacks, 0, &info);
  Stack stack;
  stack_clear(&stack);
  while (depth-- > 0) stack_push(&stack, method, 3);
  return stack_table_add(&into->stacks, &stack);
}

static void add_sample(JfrChunk *into, int64_t now_ns, StackId stack) {
  JFR_ADD(into, JFR_EXECUTION_SAMPLE, AS_INTEGER(now_ns), {.thread = &MAIN}, {.stack = stack},
          {.text = "STATE_RUNNABLE"});
}

// A structure takes a value for each of its members.
static size_t count_values(JfrTypeId id) {
  size_t count = 0;
  for (const JfrField *field = jfr_type(id)->fields; field->name; field++) {
    const JfrType *type = jfr_type(field->type);
    count += type->form == JFR_FORM_INLINE && type->fields && type->fields->name
                 ? count_values(field->type)
                 : 1;
  }
  return count;
}

START_TEST(a_ninth_byte_has_eight_bits) {
  jfr_put_integer(&out, 127);
  jfr_put_integer(&out, 128);
  jfr_put_integer(&out, (uint64_t)-5);
  ck_assert_uint_eq(out.length, 12);
  ck_assert_mem_eq(out.bytes, "\x7f\x80\x01\xfb\xff\xff\xff\xff\xff\xff\xff\xff", 12);
}
END_TEST

START_TEST(a_record_size_counts_itself) {
  SCOPED_BUFFER(body);
  while (body.length < 16500) {
    buffer_append_byte(&body, 1);
    buffer_truncate(&out, 0);
    jfr_put_record(&out, &body);
    const char *next = out.bytes;
    if (take_integer(&next) != out.length) ck_abort_msg("wrong for %zu bytes", body.length);
  }
}
END_TEST

START_TEST(every_event_fills_its_row_of_the_table) {
  static const JfrValue NOTHING[16];
  for (JfrTypeId type = JFR_EXECUTION_SAMPLE; type < JFR_TYPE_COUNT; type++) {
    jfr_chunk_add(&chunk, type, NOTHING, count_values(type));
  }
  uint64_t types[64];
  size_t count = read_types(chunk.events.bytes, chunk.events.bytes + chunk.events.length, types);
  ck_assert_uint_eq(count, JFR_TYPE_COUNT - JFR_EXECUTION_SAMPLE);
  for (size_t i = 0; i < count; i++) ck_assert_uint_eq(types[i], JFR_EXECUTION_SAMPLE + i);
}
END_TEST

START_TEST(times_stand_where_readers_look) {
  for (JfrTypeId id = JFR_BOOLEAN; id < JFR_TYPE_COUNT; id++) {
    const JfrType *type = jfr_type(id);
    ck_assert_ptr_nonnull(type->name);
    if (type->form != JFR_FORM_EVENT) continue;
    for (size_t i = 0; type->fields[i].name; i++) {
      ck_assert_int_eq(strcmp(type->fields[i].name, "startTime") == 0, i == 0);
      if (strcmp(type->fields[i].name, "duration") == 0) ck_assert_uint_eq(i, 1);
    }
  }
}
END_TEST

START_TEST(the_header_finds_the_records) {
  add_sample(&chunk, 150, add_stack(&chunk, "fill()", 1));
  jfr_chunk_encode(&chunk, 100, 300, 5000, &out);
  ck_assert_mem_eq(out.bytes, "FLR\0\0\2\0\1", 8);
  ck_assert_uint_eq(header_field(8), out.length);
  ck_assert_uint_eq(header_field(32), 5000);
  ck_assert_uint_eq(header_field(40), 200);
  ck_assert_uint_eq(header_field(48), 100);
  uint64_t types[8] = {0};
  ck_assert_uint_eq(read_types(out.bytes + header_field(24), out.bytes + out.length, types), 3);
  ck_assert(types[0] == JFR_METADATA && types[1] == JFR_EXECUTION_SAMPLE);
  ck_assert_uint_eq(read_types(out.bytes + header_field(16), out.bytes + out.length, types), 1);
  ck_assert_uint_eq(types[0], JFR_CHECKPOINT);
}
END_TEST

START_TEST(a_key_means_the_same_in_every_chunk) {
  StackId first = add_stack(&chunk, "first", 1);
  StackId second = add_stack(&chunk, "second", 1);
  add_sample(&chunk, 1, second);
  size_t size = chunk.events.length;
  add_sample(&chunk, 1, first);

  StackId second_again = add_stack(&other_chunk, "second", 1);
  ck_assert_uint_eq(second_again, first);
  add_sample(&other_chunk, 1, second_again);
  ck_assert_mem_eq(other_chunk.events.bytes, chunk.events.bytes, size);
  ck_assert_mem_ne(other_chunk.events.bytes, chunk.events.bytes + size, size);
}
END_TEST

START_TEST(an_entry_is_pooled_once) {
  for (int i = 0; i < 100; i++) add_sample(&chunk, i, add_stack(&chunk, "a", 9));
  ck_assert_uint_eq(chunk.pools[JFR_STACK_TRACE].keys.count, 1);
  ck_assert_uint_eq(chunk.pools[JFR_METHOD].keys.count, 1);
  ck_assert_uint_eq(chunk.pools[JFR_THREAD].keys.count, 1);
}
END_TEST

START_TEST(signatures_become_names_and_descriptors) {
  static const char *const CASES[][3] = {{"put(_,_)", "put", "(L_;L_;)V"},
                                         {"[_,_]=(_)", "[_,_]=", "(L_;)V"},
                                         {"[_]", "[_]", "()V"},
                                         {"to_s", "to_s", "()V"},
                                         {"(script)", "(script)", "()V"},
                                         {"each(_) block", "each(_) block", "()V"}};
  for (size_t i = 0; i < COUNT_OF(CASES); i++) {
    add_sample(&chunk, 1, add_stack(&chunk, CASES[i][0], 1));
    ck_assert_msg(pool_has(JFR_SYMBOL, CASES[i][1]) && pool_has(JFR_SYMBOL, CASES[i][2]), "%s",
                  CASES[i][0]);
    jfr_chunk_free(&chunk);
  }
}
END_TEST

START_TEST(a_cut_stack_is_flagged) {
  add_sample(&chunk, 1, add_stack(&chunk, "dive", STACK_MAX_DEPTH + 1));
  const char *next = chunk.pools[JFR_STACK_TRACE].entries.bytes;
  take_integer(&next);
  ck_assert_uint_eq(take_integer(&next), true);
  ck_assert_uint_eq(take_integer(&next), STACK_MAX_DEPTH - 1);
  ck_assert(!pool_has(JFR_SYMBOL, "[truncated]"));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_ninth_byte_has_eight_bits);
  tcase_add_test(tests, a_record_size_counts_itself);
  tcase_add_test(tests, every_event_fills_its_row_of_the_table);
  tcase_add_test(tests, times_stand_where_readers_look);
  tcase_add_test(tests, the_header_finds_the_records);
  tcase_add_test(tests, a_key_means_the_same_in_every_chunk);
  tcase_add_test(tests, an_entry_is_pooled_once);
  tcase_add_test(tests, signatures_become_names_and_descriptors);
  tcase_add_test(tests, a_cut_stack_is_flagged);
}
