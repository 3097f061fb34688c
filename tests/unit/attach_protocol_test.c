#include "runtime/control/protocol.h"
#include "tests/unit/suite.h"

static AttachRequest request;
static Error error;

// In these requests, | stands for NUL.
static AttachRequestKind parse(const char *text, size_t length) {
  SCOPED_BUFFER(bytes);
  for (size_t i = 0; i < length; i++) buffer_append_byte(&bytes, text[i] == '|' ? 0 : text[i]);
  return attach_parse_request(buffer_text(&bytes), length, &request, &error);
}

// What the JDK's tools and jattach send.
static const struct {
  const char *request;
  const char *words;
} COMMANDS[] = {
    {"1|jcmd|Thread.print -l|||", "<Thread.print><-l>"},
    {"1|jcmd||||", "<help>"},
    {"1|jcmd|JFR.start|a=1|b=2|", "<JFR.start><a=1><b=2>"},
    {"1|jcmd| x\ta=\"b 'c\" '\"' \"\"\n|||", "<x><a=b 'c><\"><>"},
    {"1|threaddump|-e -l|||", "<Thread.print><-e><-l>"},
    {"1|inspectheap|-all|||", "<GC.class_histogram><-all>"},
    {"1|inspectheap|-live|/a b|2|", "<GC.class_histogram><filename=/a b><-parallel=2>"},
    {"1|dumpheap|/it's|-all||", "<GC.heap_dump><filename=/it's><-all>"},
    {"1|dumpheap|-f|-live|1|", "<GC.heap_dump><filename=-f><-gz=1>"},
};

START_TEST(each_operation_becomes_a_command_once_it_is_whole) {
  const char *text = COMMANDS[_i].request;
  for (size_t i = 0; i < strlen(text); i++) ck_assert_int_eq(parse(text, i), ATTACH_INCOMPLETE);
  ck_assert_int_eq(parse(text, strlen(text)), ATTACH_COMMAND);
  SCOPED_BUFFER(words);
  for (int i = 0; i < request.word_count; i++) buffer_printf(&words, "<%s>", request.words[i]);
  ck_assert_str_eq(buffer_text(&words), COMMANDS[_i].words);
}

static const struct {
  const char *request;
  const char *reason;
} REFUSALS[] = {
    {"2|", "not in version 1"},
    {"1|load|agent.so|||", "no operation 'load'"},
    {"1|jcmd|help \"x|||", "not closed"},
    {"1|jcmd|0 1 2 3 4 5 6 7 8 9 a b c d e f 0 1 2 3 4 5 6 7 8 9 a b c d e f|g||", "32 words"},
};

START_TEST(a_refusal_says_why) {
  ck_assert_int_eq(parse(REFUSALS[_i].request, strlen(REFUSALS[_i].request)), ATTACH_INVALID);
  ck_assert_msg(strstr(error.message, REFUSALS[_i].reason), "it said %s", error.message);
}

START_TEST(the_version_query_is_no_command) {
  const char *text = "1|getversion|options|||";
  ck_assert_int_eq(parse(text, strlen(text)), ATTACH_VERSION_QUERY);
}

START_TEST(the_size_limit_is_exact) {
  int room = ATTACH_MAX_REQUEST_BYTES - (int)strlen("1|inspectheap|a||b|");
  SCOPED_BUFFER(text);
  buffer_printf(&text, "1|inspectheap|a|%*s|b|", room, "");
  ck_assert_int_eq(parse(text.bytes, text.length), ATTACH_COMMAND);
  buffer_truncate(&text, 0);
  buffer_printf(&text, "1|inspectheap|a|%*s|b|", room + 1, "");
  ck_assert_int_eq(parse(text.bytes, text.length), ATTACH_INVALID);
  ck_assert_str_eq(error.message, "the request is longer than 8192 bytes");
}

START_TEST(any_words_survive_the_trip) {
  char *words[] = {"GC.heap_dump", "", "a b", "\"'\"", "\\\n\xff"};
  SCOPED_BUFFER(bytes);
  attach_append_request(&bytes, words, COUNT_OF(words));
  ck_assert_int_eq(attach_parse_request(bytes.bytes, bytes.length, &request, &error),
                   ATTACH_COMMAND);
  ck_assert_int_eq(request.word_count, COUNT_OF(words));
  for (size_t i = 0; i < COUNT_OF(words); i++) ck_assert_str_eq(request.words[i], words[i]);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, each_operation_becomes_a_command_once_it_is_whole, 0,
                      COUNT_OF(COMMANDS));
  tcase_add_loop_test(tests, a_refusal_says_why, 0, COUNT_OF(REFUSALS));
  tcase_add_test(tests, the_version_query_is_no_command);
  tcase_add_test(tests, the_size_limit_is_exact);
  tcase_add_test(tests, any_words_survive_the_trip);
}
