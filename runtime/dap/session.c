#include "runtime/dap/session.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "runtime/dap/requests.h"

// What a shell reports for SIGTERM.
enum { STATUS_TERMINATED = 128 + SIGTERM };

// The socket has a timeout, so that an adapter which has stopped reading cannot hold the program.
static void send_reply(DapSession *session) {
  dap_end_reply(&session->reply);
  SCOPED_BUFFER(message);
  dap_append_message(&message, &session->reply);
  session->is_over |= message.failed;
  for (size_t sent = 0; sent < message.length && !session->is_over;) {
    ssize_t length = send(session->fd, message.bytes + sent, message.length - sent, MSG_NOSIGNAL);
    if (length > 0) sent += (size_t)length;
    session->is_over = length < 0 && errno != EINTR;
  }
}

// Requests

static bool begin(DapSession *session, UNUSED Error *error) {
  DapFields request = session->request;
  session->first_line = dap_number(request, "linesStartAt1", 1);
  session->first_column = dap_number(request, "columnsStartAt1", 1);
  session->ends_program = strcmp(dap_text(request, "command"), "launch") == 0;
  session->is_debugging = !dap_number(request, "noDebug", false);
  session->stops_on_entry = session->is_debugging && dap_number(request, "stopOnEntry", false);
  if (!session->is_debugging) debugger_stop_on_errors(session->debugger, ERRORS_NONE);
  return true;
}

static bool finish_configuration(DapSession *session, UNUSED Error *error) {
  if (session->is_held && session->stops_on_entry) {
    debugger_step(session->debugger, STEP_ENTRY, 0, 0);
  } else if (session->is_held) {
    debugger_continue(session->debugger);
  } else if (session->stops_on_entry) {
    debugger_pause(session->debugger);
  }
  session->is_held = session->stops_on_entry = false;
  return true;
}

static bool resume(DapSession *session, UNUSED Error *error) {
  debugger_continue(session->debugger);
  json_literal(&session->reply, "allThreadsContinued", "true");
  return true;
}

static bool step(DapSession *session, StepKind kind) {
  debugger_step(session->debugger, kind, dap_number(session->request, "threadId", 0), 0);
  return true;
}

static bool step_over(DapSession *session, UNUSED Error *error) { return step(session, STEP_OVER); }
static bool step_in(DapSession *session, UNUSED Error *error) { return step(session, STEP_IN); }
static bool step_out(DapSession *session, UNUSED Error *error) { return step(session, STEP_OUT); }

static bool interrupt(DapSession *session, UNUSED Error *error) {
  debugger_pause(session->debugger);
  return true;
}

// The adapter answers these two, once the socket has closed and so no breakpoint is left.
static bool disconnect(DapSession *session, UNUSED Error *error) {
  session->ends_program = dap_number(session->request, "terminateDebuggee", false);
  session->is_over = true;
  return true;
}

static bool terminate(DapSession *session, Error *error) {
  if (debugger_runtime(session->debugger)->is_embedded) {
    return error_set(error, "a debugger does not end a host; disconnect instead");
  }
  session->ends_program = session->is_over = true;
  return true;
}

static const struct {
  const char *command;
  DapHandler *handle;
  bool needs_stop;
} REQUESTS[] = {
    {"launch", begin, false},
    {"attach", begin, false},
    {"setBreakpoints", dap_set_breakpoints, false},
    {"setFunctionBreakpoints", dap_set_function_breakpoints, false},
    {"setExceptionBreakpoints", dap_set_exception_breakpoints, false},
    {"configurationDone", finish_configuration, false},
    {"pause", interrupt, false},
    {"continue", resume, true},
    {"next", step_over, true},
    {"stepIn", step_in, true},
    {"stepOut", step_out, true},
    {"threads", dap_threads, false},
    {"source", dap_source, false},
    {"stackTrace", dap_stack_trace, true},
    {"scopes", dap_scopes, true},
    {"variables", dap_variables, true},
    {"setVariable", dap_set_variable, true},
    {"evaluate", dap_evaluate, true},
    {"whyAlive", dap_why_alive, true},
    {"terminate", terminate, false},
    {"disconnect", disconnect, false},
};

static void answer(DapSession *session) {
  const char *command = dap_text(session->request, "command") ?: "";
  size_t i = 0;
  while (i < COUNT_OF(REQUESTS) && strcmp(REQUESTS[i].command, command) != 0) i++;
  Error error;
  bool succeeded = false;
  dap_begin_response(&session->reply, session->request, NULL);
  if (i == COUNT_OF(REQUESTS)) {
    error_set(&error, "nestbox does not support the request '%s'", command);
  } else if (REQUESTS[i].needs_stop && !debugger_is_stopped(session->debugger)) {
    error_set(&error, "the program is running");
  } else if (REQUESTS[i].handle(session, &error)) {
    succeeded = !session->reply.failed || error_out_of_memory(&error);
  }
  if (!succeeded) dap_begin_response(&session->reply, session->request, error.message);
  send_reply(session);
  if (succeeded && REQUESTS[i].handle == begin) {
    dap_begin_event(&session->reply, "initialized");
    send_reply(session);
  }
}

static void answer_all(DapSession *session, Buffer *input) {
  session->is_over = !dap_receive(session->fd, input);
  SCOPED_BUFFER(request);
  Error error;
  while (!session->is_over) {
    DapFraming framing = dap_take_message(input, DAP_MAX_FIELDS_BYTES, &request, &error);
    session->is_over = framing == DAP_INVALID;
    if (framing != DAP_WHOLE) break;
    session->request = dap_seal_fields(&request);
    answer(session);
  }
  session->request = NULL;
}

// Events

static void tell(DapSession *session, const char *lead, const char *text) {
  SCOPED_BUFFER(line);
  buffer_printf(&line, "%s%s\n", lead, text);
  dap_begin_output(&session->reply, "console", buffer_text(&line), line.length);
  send_reply(session);
}

static void tell_of_stop(DapSession *session, const DebugEvent *event) {
  static const struct {
    const char *reason;
    const char *description;
  } STOPS[] = {
      [STOP_ENTRY] = {"entry", NULL},
      [STOP_STEP] = {"step", NULL},
      [STOP_BREAKPOINT] = {"breakpoint", NULL},
      [STOP_PAUSE] = {"pause", NULL},
      [STOP_CAUGHT_ERROR] = {"exception", "Paused on an error that will be caught"},
      [STOP_UNCAUGHT_ERROR] = {"exception", "Paused on an uncaught error"},
  };
  const char *description = STOPS[event->reason].description;
  if (*event->text && !description) {
    tell(session, event->reason == STOP_STEP ? "Returned " : "", event->text);
  }
  word_map_free(&session->indexed);
  Buffer *out = &session->reply;
  dap_begin_event(out, "stopped");
  json_text(out, "reason", STOPS[event->reason].reason);
  json_count(out, "threadId", event->thread);
  json_literal(out, "allThreadsStopped", "true");
  if (description) {
    json_text(out, "description", description);
    json_text(out, "text", event->text);
  }
  if (event->reason == STOP_BREAKPOINT) {
    json_open(out, "hitBreakpointIds", '[');
    json_count(out, NULL, event->breakpoint);
    json_close(out, ']');
  }
  send_reply(session);
}

static void tell_of_breakpoint(DapSession *session, uint32_t id) {
  dap_begin_event(&session->reply, "breakpoint");
  json_text(&session->reply, "reason", "changed");
  json_open(&session->reply, "breakpoint", '{');
  dap_describe_breakpoint(session, id);
  json_close(&session->reply, '}');
  send_reply(session);
}

// The adapter has the last word on a program that it launched. A host outlives its VM.
static void tell_of_end(DapSession *session, int status) {
  if (debugger_runtime(session->debugger)->is_embedded) {
    tell(session, "The host has shut its VM down.", "");
  } else if (!session->ends_program) {
    dap_begin_event(&session->reply, "exited");
    json_integer(&session->reply, "exitCode", status);
    send_reply(session);
  }
  session->ends_program = false;
  session->is_over = true;
}

void dap_serve(Debugger *debugger, int fd) {
  DapSession session = {.debugger = debugger, .fd = fd, .is_held = debugger_is_stopped(debugger)};
  SCOPED_BUFFER(input);
  while (!session.is_over) {
    DebugEvent event = debugger_wait(debugger, fd);
    switch (event.kind) {
      case DEBUG_READABLE: answer_all(&session, &input); break;
      case DEBUG_STOPPED: tell_of_stop(&session, &event); break;
      case DEBUG_LOGGED: tell(&session, "", event.text); break;
      case DEBUG_RESOLVED: tell_of_breakpoint(&session, event.breakpoint); break;
      case DEBUG_ENDED: tell_of_end(&session, event.status); break;
    }
  }
  if (session.ends_program) debugger_end_program(debugger, STATUS_TERMINATED);
  buffer_free(&session.reply);
  interner_free(&session.sources);
  interner_free(&session.breakpoint_keys);
  free(session.breakpoints.items);
  word_map_free(&session.indexed);
}
