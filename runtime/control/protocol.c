#include "runtime/control/protocol.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

enum { FIELD_VERSION, FIELD_OPERATION, FIELD_FIRST_ARGUMENT, FIELD_COUNT = 5, ARGUMENT_COUNT = 3 };

static const char WHITE_SPACE[] = " \t\r\n";

// Words

static void store(AttachRequest *request, const char *bytes, size_t length) {
  CHECK(length <= sizeof request->storage - request->used, "a request outgrew its storage");
  memcpy(request->storage + request->used, bytes, length);
  request->used += length;
}

static bool begin_word(AttachRequest *request, Error *error) {
  if (request->word_count == ATTACH_MAX_WORDS) {
    return error_set(error, "the command has more than %d words", ATTACH_MAX_WORDS);
  }
  request->words[request->word_count++] = request->storage + request->used;
  return true;
}

// Adds `prefix` and `text` as one word, unless `text` is empty.
static bool add_word(AttachRequest *request, const char *prefix, const char *text, Error *error) {
  if (!*text) return true;
  if (!begin_word(request, error)) return false;
  store(request, prefix, strlen(prefix));
  store(request, text, strlen(text) + 1);
  return true;
}

// Returns the rest of the line, or NULL if a quote is left open.
static const char *store_unquoted_word(AttachRequest *request, const char *line) {
  char quote = '\0';
  for (; *line && (quote || !strchr(WHITE_SPACE, *line)); line++) {
    if (*line == quote) {
      quote = '\0';
    } else if (!quote && (*line == '"' || *line == '\'')) {
      quote = *line;
    } else {
      store(request, line, 1);
    }
  }
  store(request, "", 1);
  return quote ? NULL : line;
}

static bool add_words(AttachRequest *request, const char *line, Error *error) {
  while (*(line += strspn(line, WHITE_SPACE))) {
    if (!begin_word(request, error)) return false;
    line = store_unquoted_word(request, line);
    if (!line) return error_set(error, "the command has a quote that is not closed");
  }
  return true;
}

// Operations

// jcmd puts the whole line in the first argument, but jattach spreads it over all three.
static bool add_line(AttachRequest *request, const char *const *arguments, Error *error) {
  for (int i = 0; i < ARGUMENT_COUNT; i++) {
    if (!add_words(request, arguments[i], error)) return false;
  }
  return true;
}

// Our dumps and histograms have only what is live, whichever is asked for.
static bool add_scope(AttachRequest *request, const char *scope, Error *error) {
  return strcmp(scope, "-live") == 0 || add_word(request, "", scope, error);
}

static bool translate(AttachRequest *request, const char *operation, const char *const *arguments,
                      Error *error) {
  if (strcmp(operation, "jcmd") == 0) {
    return add_line(request, arguments, error) &&
           (request->word_count > 0 || add_word(request, "", "help", error));
  }
  if (strcmp(operation, "threaddump") == 0) {
    return add_word(request, "", "Thread.print", error) && add_line(request, arguments, error);
  }
  if (strcmp(operation, "inspectheap") == 0) {
    return add_word(request, "", "GC.class_histogram", error) &&
           add_scope(request, arguments[0], error) &&
           add_word(request, "filename=", arguments[1], error) &&
           add_word(request, "-parallel=", arguments[2], error);
  }
  if (strcmp(operation, "dumpheap") == 0) {
    return add_word(request, "", "GC.heap_dump", error) &&
           add_word(request, "filename=", arguments[0], error) &&
           add_scope(request, arguments[1], error) &&
           add_word(request, "-gz=", arguments[2], error);
  }
  return error_set(error,
                   "nestbox has no operation '%s'; it has jcmd, threaddump, inspectheap and "
                   "dumpheap",
                   operation);
}

// Framing

// Returns how many fields have ended.
static int split_fields(const char *bytes, size_t length, const char *fields[FIELD_COUNT]) {
  int count = 0;
  for (size_t start = 0; count < FIELD_COUNT && start < length;) {
    const char *end = memchr(bytes + start, '\0', length - start);
    if (!end) break;
    fields[count++] = bytes + start;
    start = (size_t)(end - bytes) + 1;
  }
  return count;
}

AttachRequestKind attach_parse_request(const char *bytes, size_t length, AttachRequest *request,
                                       Error *error) {
  const char *fields[FIELD_COUNT];
  int count = split_fields(bytes, MIN(length, ATTACH_MAX_REQUEST_BYTES), fields);
  if (count > FIELD_VERSION && strcmp(fields[FIELD_VERSION], "1") != 0) {
    error_set(error, "the request is not in version 1 of the attach protocol");
    return ATTACH_INVALID;
  }
  if (count < FIELD_COUNT) {
    if (length < ATTACH_MAX_REQUEST_BYTES) return ATTACH_INCOMPLETE;
    error_set(error, "the request is longer than %d bytes", ATTACH_MAX_REQUEST_BYTES);
    return ATTACH_INVALID;
  }
  if (strcmp(fields[FIELD_OPERATION], "getversion") == 0) return ATTACH_VERSION_QUERY;
  request->word_count = 0;
  request->used = 0;
  return translate(request, fields[FIELD_OPERATION], fields + FIELD_FIRST_ARGUMENT, error)
             ? ATTACH_COMMAND
             : ATTACH_INVALID;
}

// There are no escapes, so a double quote goes between single ones.
static void append_quoted(Buffer *out, const char *word) {
  buffer_append_byte(out, '"');
  for (; *word; word++) {
    if (*word == '"') {
      buffer_append_text(out, "\"'\"'\"");
    } else {
      buffer_append(out, word, 1);
    }
  }
  buffer_append_byte(out, '"');
}

void attach_append_request(Buffer *out, char *const *words, int word_count) {
  static const char HEAD[] = "1\0jcmd";
  buffer_append(out, HEAD, sizeof HEAD);
  for (int i = 0; i < word_count; i++) {
    if (i > 0) buffer_append_byte(out, ' ');
    append_quoted(out, words[i]);
  }
  for (int i = 0; i < ARGUMENT_COUNT; i++) buffer_append_byte(out, '\0');
}

// Names

struct sockaddr_un attach_socket_address(int pid) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d", pid);
  return address;
}

ShortText attach_trigger_name(int pid) {
  ShortText name;
  snprintf(name.text, sizeof name.text, ".attach_pid%d", pid);
  return name;
}

ShortText attach_marker_name(int pid) {
  ShortText name;
  snprintf(name.text, sizeof name.text, "nestbox-%d-attach", pid);
  return name;
}
