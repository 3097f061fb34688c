// The requests that look at a program. Frames and variables go by the engine's own handles.

#include "runtime/dap/requests.h"

// An editor that does not ask for pages gets this many, and a row that says so.
enum { MAX_PARKED_FIBERS = 100, MAX_FRAMES = 10000, MAX_CHILDREN = 10000 };

// Nothing in Wren begins with a colon.
static const char WHY[] = ":why ";

static DebugPage page_of(const DapSession *session, const char *first, const char *count,
                         size_t most) {
  size_t wanted = dap_number(session->request, count, 0) ?: most;
  return (DebugPage){dap_number(session->request, first, 0), MIN(wanted, most)};
}

// Threads and frames

static void add_thread(void *out, const DebugThread *thread) {
  json_open(out, NULL, '{');
  json_count(out, "id", thread->id);
  json_text(out, "name", thread->name);
  json_close(out, '}');
}

bool dap_threads(DapSession *session, UNUSED Error *error) {
  Buffer *out = &session->reply;
  json_open(out, "threads", '[');
  size_t left_out = debugger_visit_threads(session->debugger, MAX_PARKED_FIBERS, add_thread, out);
  if (left_out > 0) {
    SCOPED_BUFFER(name);
    buffer_printf(&name, "(%s more parked fibers)", text_count(left_out).text);
    add_thread(out, &(DebugThread){INT32_MAX, buffer_text(&name)});
  }
  json_close(out, ']');
  return true;
}

static void add_frame(void *context, const DebugFrame *frame) {
  DapSession *session = context;
  Buffer *out = &session->reply;
  SCOPED_BUFFER(name);
  buffer_printf(&name, "%s%s", frame->name, frame->is_in_calling_fiber ? " [calling fiber]" : "");
  json_open(out, NULL, '{');
  json_count(out, "id", frame->handle);
  json_text(out, "name", buffer_text(&name));
  json_count(out, "line", frame->line - 1 + session->first_line);
  json_count(out, "column", session->first_column);
  json_open(out, "source", '{');
  if (frame->path) {
    json_text(out, "name", basename(frame->path));
    json_text(out, "path", frame->path);
  } else {
    json_text(out, "name", frame->source);
    uint32_t id = interner_add(&session->sources, frame->source, strlen(frame->source));
    json_count(out, "sourceReference", id + 1);
    out->failed |= id == INTERNER_FAILED;
  }
  json_close(out, '}');
  json_close(out, '}');
}

bool dap_stack_trace(DapSession *session, UNUSED Error *error) {
  json_open(&session->reply, "stackFrames", '[');
  size_t total = debugger_visit_frames(
      session->debugger, dap_number(session->request, "threadId", 0),
      page_of(session, "startFrame", "levels", MAX_FRAMES), add_frame, session);
  json_close(&session->reply, ']');
  json_count(&session->reply, "totalFrames", total);
  return true;
}

const char *dap_source_name(const DapSession *session) {
  uint32_t reference = dap_number(session->request, "sourceReference", 0);
  if (reference > 0 && reference <= interner_count(&session->sources)) {
    return interner_text(&session->sources, reference - 1);
  }
  return dap_text(session->request, "path") ?: dap_text(session->request, "name");
}

bool dap_source(DapSession *session, Error *error) {
  const char *name = dap_source_name(session);
  SCOPED_BUFFER(text);
  if (!name || !debugger_read_source(session->debugger, name, &text)) {
    return error_set(error, "the program has no such source");
  }
  json_bytes(&session->reply, "content", buffer_text(&text), text.length);
  json_text(&session->reply, "mimeType", "text/x-wren");
  return !text.failed || error_out_of_memory(error);
}

// Values

static void add_children(DapSession *session, const DebugVariable *variable) {
  Buffer *out = &session->reply;
  json_count(out, "variablesReference", variable->child_count > 0 ? variable->handle : 0);
  if (!variable->is_indexed || variable->child_count == 0) return;
  json_count(out, "indexedVariables", variable->child_count);
  uint64_t *count = word_map_insert(&session->indexed, variable->handle);
  if (count) *count = variable->child_count;
  out->failed |= !count;
}

static void add_value(DapSession *session, const char *key, const DebugVariable *variable) {
  json_text(&session->reply, key, variable->text);
  json_text(&session->reply, "type", variable->type);
  add_children(session, variable);
}

static void add_scope(void *context, const DebugVariable *scope) {
  Buffer *out = &((DapSession *)context)->reply;
  json_open(out, NULL, '{');
  json_text(out, "name", scope->name);
  if (strcmp(scope->name, "Locals") == 0) json_text(out, "presentationHint", "locals");
  json_count(out, "variablesReference", scope->handle);
  json_literal(out, "expensive", "false");
  json_close(out, '}');
}

static void add_variable(void *session, const DebugVariable *variable) {
  Buffer *out = &((DapSession *)session)->reply;
  json_open(out, NULL, '{');
  json_text(out, "name", variable->name);
  add_value(session, "value", variable);
  json_close(out, '}');
}

bool dap_scopes(DapSession *session, Error *error) {
  DebugHandle frame = dap_number(session->request, "frameId", 0);
  json_open(&session->reply, "scopes", '[');
  bool succeeded =
      debugger_visit_children(session->debugger, frame, WHOLE_PAGE, add_scope, session, error);
  json_close(&session->reply, ']');
  return succeeded;
}

// An object's children are all of one kind, so a filter asks for all of them or for none.
bool dap_variables(DapSession *session, Error *error) {
  DebugHandle parent = dap_number(session->request, "variablesReference", 0);
  const uint64_t *count = parent ? word_map_find(&session->indexed, parent) : NULL;
  const char *filter = dap_text(session->request, "filter");
  DebugPage page = page_of(session, "start", "count", count ? MAX_CHILDREN : SIZE_MAX / 2);
  if (filter && strcmp(filter, count ? "named" : "indexed") == 0) page.count = 0;
  bool is_cut = count && page.count == MAX_CHILDREN && page.first + page.count < *count &&
                dap_number(session->request, "count", 0) != MAX_CHILDREN;
  json_open(&session->reply, "variables", '[');
  if (!debugger_visit_children(session->debugger, parent, page, add_variable, session, error))
    return false;
  if (is_cut) add_variable(session, &(DebugVariable){"...", "more items follow", .type = ""});
  json_close(&session->reply, ']');
  return true;
}

static void add_new_value(void *session, const DebugVariable *variable) {
  add_value(session, "value", variable);
}

bool dap_set_variable(DapSession *session, Error *error) {
  DapFields request = session->request;
  return debugger_set_child(session->debugger, dap_number(request, "variablesReference", 0),
                            dap_text(request, "name") ?: "", dap_text(request, "value") ?: "",
                            add_new_value, session, error);
}

// Why is this alive?

typedef struct {
  const char *name;  // NULL for any.
  DebugHandle handle;
} Search;

static void find_handle(void *context, const DebugVariable *variable) {
  Search *search = context;
  if (!search->name || strcmp(search->name, variable->name) == 0) search->handle = variable->handle;
}

static bool explain(DapSession *session, DebugHandle object, const char *name, Error *error) {
  if (!object) return error_set(error, "%s is not an object on the heap", name);
  SCOPED_BUFFER(text);
  debugger_explain_alive(session->debugger, object, name, &text);
  json_bytes(&session->reply, "result", buffer_text(&text), text.length);
  json_count(&session->reply, "variablesReference", 0);
  return !text.failed || error_out_of_memory(error);
}

// Our own request. An object with no children has no reference, and is found in its container.
bool dap_why_alive(DapSession *session, Error *error) {
  Search search = {dap_text(session->request, "name") ?: "",
                   dap_number(session->request, "variablesReference", 0)};
  DebugHandle parent = search.handle ?: dap_number(session->request, "containerReference", 0);
  DebugPage page = search.handle ? (DebugPage){0} : WHOLE_PAGE;  // An empty one checks the handle.
  return debugger_visit_children(session->debugger, parent, page, find_handle, &search, error) &&
         explain(session, search.handle, search.name, error);
}

static void add_result(void *session, const DebugVariable *variable) {
  add_value(session, "result", variable);
}

bool dap_evaluate(DapSession *session, Error *error) {
  const char *expression = dap_text(session->request, "expression") ?: "";
  DebugHandle frame = dap_number(session->request, "frameId", 0);
  if (!text_starts_with(expression, WHY)) {
    return debugger_evaluate(session->debugger, frame, expression, add_result, session, error);
  }
  expression += strlen(WHY);
  Search search = {0};
  return debugger_evaluate(session->debugger, frame, expression, find_handle, &search, error) &&
         explain(session, search.handle, expression, error);
}
