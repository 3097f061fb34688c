#include "runtime/cli/dap_request.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef enum { TEXT, NUMBER, BOOLEAN, SOURCE, TEXTS, OBJECTS, ENVIRONMENT } Type;

static const char *const TYPE_NAMES[] = {
    [TEXT] = "a string with no NUL",
    [NUMBER] = "a whole number from 0 to 2147483647",
    [BOOLEAN] = "true or false",
    [SOURCE] = "an object",
    [TEXTS] = "an array of strings",
    [OBJECTS] = "an array of objects",
    [ENVIRONMENT] = "an object of strings",
};

typedef struct {
  const char *name;
  Type type;
} Member;

// A name has one type in all the requests that have it.
// clang-format off
static const Member ENVELOPE[] = {{"seq", NUMBER}, {"command", TEXT}, {0}};
static const Member SCALARS[] = {
    {"linesStartAt1", BOOLEAN}, {"columnsStartAt1", BOOLEAN}, {"pathFormat", TEXT},
    {"program", TEXT}, {"cwd", TEXT}, {"pid", NUMBER}, {"stopOnEntry", BOOLEAN},
    {"noDebug", BOOLEAN}, {"terminateDebuggee", BOOLEAN},
    {"threadId", NUMBER}, {"startFrame", NUMBER}, {"levels", NUMBER}, {"frameId", NUMBER},
    {"variablesReference", NUMBER}, {"containerReference", NUMBER}, {"filter", TEXT},
    {"start", NUMBER}, {"count", NUMBER}, {"name", TEXT}, {"value", TEXT}, {"expression", TEXT},
    {"sourceReference", NUMBER}, {"source", SOURCE}, {0}};
static const Member LISTS[] = {
    {"args", TEXTS}, {"runtimeArgs", TEXTS}, {"env", ENVIRONMENT}, {"filters", TEXTS},
    {"breakpoints", OBJECTS}, {0}};
static const Member IN_SOURCE[] = {{"path", TEXT}, {"name", TEXT}, {"sourceReference", NUMBER}, {0}};
static const Member IN_BREAKPOINT[] = {
    {"line", NUMBER}, {"name", TEXT}, {"condition", TEXT}, {"hitCondition", TEXT},
    {"logMessage", TEXT}, {0}};
// clang-format on

static bool add_members(Buffer *out, const json_t *object, const Member *members, Error *error);

static bool add_text(Buffer *out, const char *name, const json_t *value) {
  const char *text = json_string_value(value);
  if (!text || strlen(text) != json_string_length(value)) return false;
  dap_add_field(out, name, text);
  return true;
}

// A process id that an editor has asked its user for comes as a string.
static bool add_number(Buffer *out, const char *name, const json_t *value) {
  const char *text = json_string_value(value);
  bool is_digits = text && *text && strspn(text, "0123456789") == json_string_length(value);
  json_int_t number = is_digits ? strtoll(text, NULL, 10) : json_integer_value(value);
  if (!(is_digits || json_is_integer(value)) || number < 0 || number > INT32_MAX) return false;
  dap_add_field(out, name, text_fixed((double)number, 0).text);
  return true;
}

// Each item is a group, which ends the one before it.
static bool add_items(Buffer *out, const Member *list, const json_t *array, Error *error) {
  for (size_t i = 0; i < json_array_size(array); i++) {
    const json_t *item = json_array_get(array, i);
    buffer_append_byte(out, '\0');
    if (list->type == OBJECTS) dap_add_field(out, list->name, "");
    if (list->type == TEXTS
            ? !add_text(out, list->name, item)
            : !json_is_object(item) || !add_members(out, item, IN_BREAKPOINT, error)) {
      return false;
    }
  }
  return json_is_array(array);
}

// A null takes the variable away.
static bool add_environment(Buffer *out, json_t *object) {
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
    const json_t *value = json_object_iter_value(at);
    buffer_append_byte(out, '\0');
    dap_add_field(out, "env", json_object_iter_key(at));
    if (!json_is_null(value) && !add_text(out, "value", value)) return false;
  }
  return json_is_object(object);
}

static bool add_member(Buffer *out, const Member *member, json_t *value, Error *error) {
  switch (member->type) {
    case TEXT: return add_text(out, member->name, value);
    case NUMBER: return add_number(out, member->name, value);
    case BOOLEAN:
      dap_add_field(out, member->name, json_is_true(value) ? "1" : "0");
      return json_is_boolean(value);
    case SOURCE: return json_is_object(value) && add_members(out, value, IN_SOURCE, error);
    case ENVIRONMENT: return add_environment(out, value);
    default: return add_items(out, member, value, error);
  }
}

// The innermost member that is wrong gets the blame.
static bool add_members(Buffer *out, const json_t *object, const Member *members, Error *error) {
  for (const Member *member = members; member->name; member++) {
    json_t *value = json_object_get(object, member->name);
    if (!value || json_is_null(value) || add_member(out, member, value, error)) continue;
    if (error->message[0]) return false;
    return error_set(error, "'%s' must be %s", member->name, TYPE_NAMES[member->type]);
  }
  return true;
}

static bool add_request(Buffer *out, const json_t *request, Error *error) {
  error->message[0] = '\0';
  if (!add_members(out, request, ENVELOPE, error)) return false;
  const char *type = json_string_value(json_object_get(request, "type"));
  if (!type || strcmp(type, "request") != 0 ||
      !json_is_string(json_object_get(request, "command"))) {
    return error_set(error, "the message is not a request");
  }
  const json_t *arguments = json_object_get(request, "arguments");
  if (arguments && !json_is_null(arguments) && !json_is_object(arguments)) {
    return error_set(error, "'arguments' must be an object");
  }
  return add_members(out, arguments, SCALARS, error) && add_members(out, arguments, LISTS, error);
}

bool dap_parse_request(const Buffer *json, Buffer *fields, Error *error) {
  json_error_t cause;
  json_t *request = json_loadb(buffer_text(json), json->length, JSON_ALLOW_NUL, &cause);
  if (!request) return error_set(error, "the message is not JSON: %s", cause.text);
  bool succeeded = add_request(fields, request, error);
  json_decref(request);
  return succeeded && (!fields->failed || error_out_of_memory(error));
}
