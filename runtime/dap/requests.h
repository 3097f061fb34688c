// What the handlers of requests share.

#ifndef NESTBOX_RUNTIME_DAP_REQUESTS_H
#define NESTBOX_RUNTIME_DAP_REQUESTS_H

#include "base/hash.h"
#include "base/json.h"
#include "runtime/dap/message.h"
#include "runtime/debugger/inspect.h"

// An editor sends all of a file's breakpoints whenever one changes. We know each by all that was
// asked of it, so that the others keep their counts of hits.
typedef struct {
  uint32_t source;  // An id in `sources`.
  uint32_t id;      // The engine's, or 0 while it is not set.
  bool is_wanted;
} DapBreakpoint;

typedef struct {
  Debugger *debugger;
  int fd;
  DapFields request;
  Buffer reply;  // A handler adds the members of the body.

  uint32_t first_line;  // An editor may count from 0 or from 1.
  uint32_t first_column;
  bool ends_program;  // When the session ends, as one that was launched does.
  bool is_debugging;
  bool is_held;  // Until the editor has sent its breakpoints.
  bool stops_on_entry;
  bool is_over;

  Interner sources;  // A sourceReference is an id here, plus one.
  Interner breakpoint_keys;
  ARRAY(DapBreakpoint) breakpoints;  // By the key's id.
  WordMap indexed;                   // The handles of lists and maps, since the last stop.
} DapSession;

// If one fails, what it has added to the reply is dropped.
typedef bool DapHandler(DapSession *session, Error *error);

// breakpoints.c
DapHandler dap_set_breakpoints, dap_set_function_breakpoints, dap_set_exception_breakpoints;
// Adds the members of a Breakpoint.
void dap_describe_breakpoint(DapSession *session, uint32_t id);

// inspection.c
DapHandler dap_threads, dap_stack_trace, dap_source, dap_scopes, dap_variables, dap_set_variable,
    dap_evaluate, dap_why_alive;
// Returns what the engine calls the request's source, or NULL.
const char *dap_source_name(const DapSession *session);

#endif
