// The requests that set breakpoints. Each replaces all of its kind, or all in its source.

#include "runtime/dap/requests.h"

void dap_describe_breakpoint(DapSession *session, uint32_t id) {
  BreakpointStatus status = debugger_breakpoint_status(session->debugger, id);
  Buffer *out = &session->reply;
  json_count(out, "id", id);
  json_literal(out, "verified", status.state == BREAKPOINT_SET ? "true" : "false");
  if (status.state == BREAKPOINT_SET) {
    if (status.line) json_count(out, "line", status.line - 1 + session->first_line);
    return;
  }
  bool is_pending = status.state == BREAKPOINT_PENDING;
  json_text(out, "reason", is_pending ? "pending" : "failed");
  json_text(out, "message", is_pending ? "not loaded yet" : "no code at this line or after it");
}

// Returns NULL, with the cause, unless the breakpoint is set. Methods have a source with no name.
static DapBreakpoint *want(DapSession *session, uint32_t source, DapFields item, Error *error) {
  const char *name = interner_text(&session->sources, source);
  BreakpointRequest request = {.condition = dap_text(item, "condition") ?: "",
                               .hits = dap_text(item, "hitCondition") ?: "",
                               .message = dap_text(item, "logMessage") ?: "",
                               .method = *name ? "" : dap_text(item, "name") ?: ""};
  if (*name) {
    request.source = name;
    request.line = dap_number(item, "line", 0) + 1 - session->first_line;
  }
  SCOPED_BUFFER(key);
  buffer_printf(&key, "%u:%u:", source, request.line);
  dap_add_field(&key, request.method, request.condition);
  dap_add_field(&key, request.hits, request.message);
  uint32_t index = INTERNER_FAILED;
  if (!key.failed && ARRAY_RESERVE(&session->breakpoints, session->breakpoints.count + 1)) {
    index = interner_add(&session->breakpoint_keys, key.bytes, key.length);
  }
  if (index == INTERNER_FAILED || !session->is_debugging) {
    error_set(error, session->is_debugging ? "out of memory" : "running without debugging");
    return NULL;
  }
  DapBreakpoint *breakpoint = &session->breakpoints.items[index];
  if (index == session->breakpoints.count) {
    *breakpoint = (DapBreakpoint){.source = source};
    session->breakpoints.count++;
  }
  if (!breakpoint->id) breakpoint->id = debugger_add_breakpoint(session->debugger, &request, error);
  breakpoint->is_wanted = true;
  return breakpoint->id ? breakpoint : NULL;
}

// A status is known only once all have been applied, so there are two passes.
static bool replace_all(DapSession *session, const char *name, Error *error) {
  uint32_t source = interner_add(&session->sources, name, strlen(name));
  if (source == INTERNER_FAILED) return error_out_of_memory(error);
  for (size_t i = 0; i < session->breakpoints.count; i++)
    session->breakpoints.items[i].is_wanted = false;
  FOR_EACH_DAP_ITEM(item, session->request, "breakpoints") want(session, source, item, error);
  for (size_t i = 0; i < session->breakpoints.count; i++) {
    DapBreakpoint *breakpoint = &session->breakpoints.items[i];
    if (breakpoint->source != source || breakpoint->is_wanted || !breakpoint->id) continue;
    debugger_remove_breakpoint(session->debugger, breakpoint->id);
    breakpoint->id = 0;
  }
  if (!debugger_apply_breakpoints(session->debugger, error)) return false;

  Buffer *out = &session->reply;
  json_open(out, "breakpoints", '[');
  FOR_EACH_DAP_ITEM(item, session->request, "breakpoints") {
    json_open(out, NULL, '{');
    const DapBreakpoint *breakpoint = want(session, source, item, error);
    if (breakpoint) {
      dap_describe_breakpoint(session, breakpoint->id);
    } else {
      json_literal(out, "verified", "false");
      json_text(out, "reason", "failed");
      json_text(out, "message", error->message);
    }
    json_close(out, '}');
  }
  json_close(out, ']');
  return true;
}

bool dap_set_breakpoints(DapSession *session, Error *error) {
  const char *name = dap_source_name(session);
  if (!name || !*name) return error_set(error, "the breakpoints have no source");
  return replace_all(session, name, error);
}

bool dap_set_function_breakpoints(DapSession *session, Error *error) {
  return replace_all(session, "", error);
}

bool dap_set_exception_breakpoints(DapSession *session, Error *error) {
  ErrorStops stops = ERRORS_NONE;
  FOR_EACH_DAP_ITEM(item, session->request, "filters") {
    const char *filter = dap_text(item, "filters");
    if (strcmp(filter, "all") == 0) {
      stops = ERRORS_ALL;
    } else if (strcmp(filter, "uncaught") == 0) {
      stops = MAX(stops, ERRORS_UNCAUGHT);
    } else {
      return error_set(error, "there is no exception filter '%s', only uncaught and all", filter);
    }
  }
  if (session->is_debugging) debugger_stop_on_errors(session->debugger, stops);
  return true;
}
