// Any bytes from an editor must be waited on, refused with a reason, or made into fields that fit
// their bound. The VM's half must also survive any bytes in place of those fields.

#include <string.h>

#include "runtime/cli/dap_request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

static void walk(Buffer *bytes) {
  DapFields request = dap_seal_fields(bytes);
  SCOPED_BUFFER(response);
  dap_begin_response(&response, request, dap_text(request, "expression"));
  CHECK(dap_is_response(&response), "a response is not taken for one");
  FOR_EACH_DAP_ITEM(item, request, "breakpoints") {
    CHECK(dap_text(item, "breakpoints"), "an item does not begin with its list's name");
    dap_number(item, "line", 0);
  }
}

static void parse(const Buffer *json) {
  SCOPED_BUFFER(fields);
  Error error = {""};
  bool is_valid = dap_parse_request(json, &fields, &error);
  CHECK(is_valid || error.message[0], "a refusal has no reason");
  CHECK(fields.length <= 5 * json->length, "the fields outgrew their bound");
  walk(&fields);
  CHECK(!is_valid || dap_text(fields.bytes, "command"), "a request has no command");
}

// Returns all the contents, framed anew. How the bytes are split among reads must not matter.
static void take_all(const uint8_t *data, size_t length, size_t step, Buffer *taken) {
  enum { MOST_BYTES = 2000, MOST_WAITING = MOST_BYTES + 1024 };
  SCOPED_BUFFER(input);
  SCOPED_BUFFER(content);
  for (size_t at = 0; at < length; at += step) {
    buffer_append(&input, data + at, MIN(step, length - at));
    Error error = {""};
    DapFraming framing;
    while ((framing = dap_take_message(&input, MOST_BYTES, &content, &error)) == DAP_WHOLE) {
      dap_append_message(taken, &content);
      if (step == length) parse(&content);
    }
    CHECK(framing != DAP_INVALID || error.message[0], "a refusal has no reason");
    if (framing == DAP_INVALID) return;
    CHECK(input.length < MOST_WAITING, "a message has no bound");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
  SCOPED_BUFFER(at_once);
  SCOPED_BUFFER(in_pieces);
  take_all(data, length, length, &at_once);
  take_all(data, length, 7, &in_pieces);
  CHECK(at_once.length == in_pieces.length &&
            memcmp(buffer_text(&at_once), buffer_text(&in_pieces), at_once.length) == 0,
        "the reads changed the messages");

  // Most mutations would break the frame, so the bytes are also tried without one.
  SCOPED_BUFFER(bare);
  buffer_append(&bare, data, length);
  parse(&bare);
  walk(&bare);
  return 0;
}
