#include "runtime/dap/message.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/json.h"

enum { MAX_HEADER_BYTES = 1024 };

static const char LENGTH_HEADER[] = "Content-Length:";

bool dap_receive(int fd, Buffer *input) {
  char bytes[DAP_READ_BYTES];
  ssize_t length;
  while ((length = read(fd, bytes, sizeof bytes)) < 0 && errno == EINTR) continue;
  if (length > 0) buffer_append(input, bytes, (size_t)length);
  return length > 0 && !input->failed;
}

// Each line up to `end` has its "\r\n".
static bool find_length(const char *line, const char *end, size_t *length) {
  for (; line < end; line = (const char *)memchr(line, '\n', (size_t)(end - line)) + 1) {
    if (strncasecmp(line, LENGTH_HEADER, strlen(LENGTH_HEADER)) != 0) continue;
    const char *digits = line + strlen(LENGTH_HEADER);
    digits += strspn(digits, " ");
    size_t count = strspn(digits, "0123456789");
    *length = strtoull(digits, NULL, 10);
    return count > 0 && digits[count] == '\r';
  }
  return false;
}

DapFraming dap_take_message(Buffer *input, size_t most_bytes, Buffer *content, Error *error) {
  const char *start = buffer_text(input);
  const char *gap = memmem(start, MIN(input->length, MAX_HEADER_BYTES), "\r\n\r\n", 4);
  if (!gap && input->length < MAX_HEADER_BYTES) return DAP_INCOMPLETE;
  size_t length;
  if (!gap || !find_length(start, gap + 2, &length)) {
    error_set(error, "a message does not begin with a Content-Length header");
    return DAP_INVALID;
  }
  if (length > most_bytes) {
    error_set(error, "a message is longer than %s", text_size(most_bytes).text);
    return DAP_INVALID;
  }
  size_t used = (size_t)(gap + 4 - start) + length;
  if (used > input->length) return DAP_INCOMPLETE;
  buffer_truncate(content, 0);
  buffer_append(content, gap + 4, length);
  memmove(input->bytes, start + used, input->length - used);
  buffer_truncate(input, input->length - used);
  return !content->failed || error_out_of_memory(error) ? DAP_WHOLE : DAP_INVALID;
}

void dap_append_message(Buffer *out, const Buffer *content) {
  buffer_printf(out, "%s %zu\r\n\r\n", LENGTH_HEADER, content->length);
  buffer_append(out, content->bytes, content->length);
  out->failed |= content->failed;
}

// Fields

static const char *after(const char *text) { return text + strlen(text) + 1; }

void dap_add_field(Buffer *out, const char *name, const char *value) {
  buffer_append(out, name, strlen(name) + 1);
  buffer_append(out, value, strlen(value) + 1);
}

// They end a name, a value, a group and the request.
DapFields dap_seal_fields(Buffer *bytes) {
  static const char ENDS[4];
  buffer_append(bytes, ENDS, sizeof ENDS);
  return bytes->failed ? ENDS : bytes->bytes;
}

const char *dap_text(DapFields group, const char *name) {
  for (; *group; group = after(after(group))) {
    if (strcmp(group, name) == 0) return after(group);
  }
  return NULL;
}

uint32_t dap_number(DapFields group, const char *name, uint32_t if_absent) {
  const char *text = dap_text(group, name);
  return text ? (uint32_t)strtoul(text, NULL, 10) : if_absent;
}

DapFields dap_next_item(DapFields group, const char *list) {
  do {
    while (*group) group = after(after(group));
    group++;
  } while (*group && strcmp(group, list) != 0);
  return *group ? group : NULL;
}

// Replies

static void begin_reply(Buffer *out, const char *type) {
  buffer_free(out);
  json_open(out, NULL, '{');
  json_text(out, "type", type);
}

void dap_begin_response(Buffer *out, DapFields request, const char *failure) {
  begin_reply(out, "response");
  json_count(out, "request_seq", dap_number(request, "seq", 0));
  json_text(out, "command", dap_text(request, "command") ?: "");
  json_literal(out, "success", failure ? "false" : "true");
  if (failure) json_text(out, "message", failure);
  json_open(out, "body", '{');
}

void dap_begin_event(Buffer *out, const char *event) {
  begin_reply(out, "event");
  json_text(out, "event", event);
  json_open(out, "body", '{');
}

void dap_begin_output(Buffer *out, const char *category, const char *bytes, size_t length) {
  dap_begin_event(out, "output");
  json_text(out, "category", category);
  json_bytes(out, "output", bytes, length);
}

void dap_end_reply(Buffer *out) { buffer_append_text(out, "}}"); }

bool dap_is_response(const Buffer *reply) {
  return text_starts_with(buffer_text(reply), "{\"type\":\"response\"");
}
