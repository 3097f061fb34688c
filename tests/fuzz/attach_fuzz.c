// Any bytes must be waited on, refused with a reason, or parsed into words that a client could
// send again. How they were split among reads must make no difference.

#include <string.h>

#include "runtime/control/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

static void check_same_words(const AttachRequest *first, const AttachRequest *second) {
  CHECK(first->word_count == second->word_count, "the count of words changed");
  for (int i = 0; i < first->word_count; i++) {
    CHECK(strcmp(first->words[i], second->words[i]) == 0, "a word changed");
  }
}

static void check_round_trip(const AttachRequest *request) {
  CHECK(request->word_count > 0 && request->word_count <= ATTACH_MAX_WORDS, "a bad count of words");
  SCOPED_BUFFER(bytes);
  attach_append_request(&bytes, request->words, request->word_count);
  if (bytes.length > ATTACH_MAX_REQUEST_BYTES) return;
  AttachRequest again;
  Error error;
  CHECK(attach_parse_request(bytes.bytes, bytes.length, &again, &error) == ATTACH_COMMAND,
        "our own request was refused");
  check_same_words(request, &again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
  const char *bytes = (const char *)data;
  AttachRequest request, early;
  Error error = {""};
  AttachRequestKind kind = attach_parse_request(bytes, length, &request, &error);
  CHECK(kind != ATTACH_INVALID || error.message[0], "a refusal has no reason");
  CHECK(kind != ATTACH_INCOMPLETE || length < ATTACH_MAX_REQUEST_BYTES, "a request has no bound");
  if (kind == ATTACH_COMMAND) check_round_trip(&request);

  AttachRequestKind early_kind = attach_parse_request(bytes, length / 2, &early, &error);
  CHECK(early_kind == ATTACH_INCOMPLETE || early_kind == kind, "later bytes changed the answer");
  if (early_kind == ATTACH_COMMAND) check_same_words(&request, &early);
  return 0;
}
