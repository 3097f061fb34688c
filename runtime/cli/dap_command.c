#include "runtime/cli/dap_command.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/console.h"
#include "base/json.h"
#include "base/os_file.h"
#include "base/output_file.h"
#include "base/utf8.h"
#include "runtime/cli/dap_request.h"

static const char CAPABILITIES[] =
    "\"supportsConfigurationDoneRequest\":true,\"supportsFunctionBreakpoints\":true,"
    "\"supportsConditionalBreakpoints\":true,\"supportsHitConditionalBreakpoints\":true,"
    "\"supportsLogPoints\":true,\"supportsSetVariable\":true,\"supportsTerminateRequest\":true,"
    "\"supportTerminateDebuggee\":true,\"supportsDelayedStackTraceLoading\":true,"
    "\"exceptionBreakpointFilters\":["
    "{\"filter\":\"uncaught\",\"label\":\"Uncaught errors\",\"default\":true},"
    "{\"filter\":\"all\",\"label\":\"All errors\",\"default\":false}]";

enum { MAX_COMPLAINT_BYTES = 4096 };

typedef struct {
  DapChildMain *child_main;
  DapProgram program;
  bool has_program;
  Buffer from_editor, from_vm, to_vm;
  Buffer output[2];  // The start of a character whose end has not come yet.
  Buffer complaint;  // What the child wrote on standard error while it started.
  Buffer settings;   // Fields from `initialize`, which the VM gets with its first request.

  Buffer request_bytes;
  DapFields request;  // NULL once it has been answered.
  Buffer reply;
  uint64_t sent_count;
  bool has_editor;  // Not once it has disconnected or gone.
  ExitStatus status;
} Adapter;

// To the editor

static void relay(Adapter *adapter, const Buffer *reply) {
  if (dap_is_response(reply)) adapter->request = NULL;
  if (!adapter->has_editor) return;
  SCOPED_BUFFER(numbered);
  SCOPED_BUFFER(message);
  buffer_printf(&numbered, "{\"seq\":%" PRIu64 ",%s", ++adapter->sent_count,
                buffer_text(reply) + (reply->length > 0));
  dap_append_message(&message, &numbered);
  int failure = reply->failed || message.failed
                    ? ENOMEM
                    : write_fully(STDOUT_FILENO, message.bytes, message.length);
  if (!failure) return;
  console_notice("cannot write to the editor: %s", strerror(failure));
  adapter->has_editor = false;
  adapter->status = STATUS_IO_ERROR;
}

static void send_reply(Adapter *adapter) {
  dap_end_reply(&adapter->reply);
  relay(adapter, &adapter->reply);
}

static void respond(Adapter *adapter, const char *failure) {
  dap_begin_response(&adapter->reply, adapter->request, failure);
  send_reply(adapter);
  adapter->request = NULL;
}

static bool is_asked(const Adapter *adapter, const char *command) {
  return adapter->request && strcmp(dap_text(adapter->request, "command") ?: "", command) == 0;
}

// From the program

static void close_stream(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

static size_t without_unfinished_character(const Buffer *text) {
  for (size_t tail = 1; tail < UTF8_MAX_BYTES && tail <= text->length; tail++) {
    uint8_t byte = (uint8_t)text->bytes[text->length - tail];
    if (utf8_is_continuation((char)byte)) continue;
    size_t size = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return text->length - (size > tail ? tail : 0);
  }
  return text->length;
}

static void relay_output(Adapter *adapter, int stream) {
  Buffer *text = &adapter->output[stream];
  int *fd = &adapter->program.output[stream];
  if (*fd >= 0 && !dap_receive(*fd, text)) close_stream(fd);
  size_t length = *fd >= 0 ? without_unfinished_character(text) : text->length;
  if (length == 0) return;
  if (stream == 1 && is_asked(adapter, "launch") &&
      adapter->complaint.length < MAX_COMPLAINT_BYTES) {
    buffer_append(&adapter->complaint, text->bytes, length);
  }
  dap_begin_output(&adapter->reply, stream == 0 ? "stdout" : "stderr", text->bytes, length);
  send_reply(adapter);
  memmove(text->bytes, text->bytes + length, text->length - length);
  buffer_truncate(text, text->length - length);
}

// What was printed before a stop must reach the editor before it. More may keep coming.
static void relay_earlier_output(Adapter *adapter) {
  for (int stream = 0; stream < 2; stream++) {
    int waiting = 0;
    if (ioctl(adapter->program.output[stream], FIONREAD, &waiting) != 0) continue;
    for (; waiting > 0; waiting -= DAP_READ_BYTES) relay_output(adapter, stream);
  }
}

static void relay_from_vm(Adapter *adapter) {
  bool is_open = dap_receive(adapter->program.socket, &adapter->from_vm);
  relay_earlier_output(adapter);
  SCOPED_BUFFER(reply);
  Error error;
  DapFraming framing;
  while ((framing = dap_take_message(&adapter->from_vm, INT32_MAX, &reply, &error)) == DAP_WHOLE) {
    relay(adapter, &reply);
  }
  if (framing == DAP_INVALID) console_notice("cannot understand the VM: %s", error.message);
  if (!is_open || framing == DAP_INVALID) close_stream(&adapter->program.socket);
}

static void send_to_vm(Adapter *adapter) {
  Buffer *bytes = &adapter->to_vm;
  if (!bytes->bytes) return;
  ssize_t sent =
      send(adapter->program.socket, bytes->bytes, bytes->length, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent < 0 && (errno == EAGAIN || errno == EINTR)) return;
  size_t left = sent < 0 ? 0 : bytes->length - (size_t)sent;
  memmove(bytes->bytes, bytes->bytes + bytes->length - left, left);
  buffer_truncate(bytes, left);
}

static bool is_readable(int fd) { return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0; }

// Programs that it started may keep its pipes open, so we do not wait for those to end.
static void notice_childs_end(Adapter *adapter) {
  DapProgram *program = &adapter->program;
  int status;
  if (!program->child || waitpid(program->child, &status, WNOHANG) <= 0) return;
  program->child = 0;
  while (is_readable(program->socket)) relay_from_vm(adapter);
  close_stream(&program->socket);
  relay_earlier_output(adapter);
  for (int stream = 0; stream < 2; stream++) {
    close_stream(&program->output[stream]);
    relay_output(adapter, stream);
  }
  dap_begin_event(&adapter->reply, "exited");
  json_integer(&adapter->reply, "exitCode",
               WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  send_reply(adapter);
}

static bool wants_end(const Adapter *adapter) {
  return is_asked(adapter, "disconnect") && dap_number(adapter->request, "terminateDebuggee", true);
}

// Answers what the VM never will.
static void notice_sessions_end(Adapter *adapter) {
  bool is_left_running = is_asked(adapter, "disconnect") && !wants_end(adapter);
  if (!adapter->has_program || adapter->program.socket >= 0) return;
  if (adapter->program.child && !is_left_running) return;
  adapter->has_program = false;
  bool has_disconnected = is_asked(adapter, "disconnect");
  if (is_asked(adapter, "launch") && adapter->complaint.length > 0) {
    respond(adapter, adapter->complaint.bytes);
  } else if (adapter->request) {
    respond(adapter,
            has_disconnected || is_asked(adapter, "terminate") ? NULL : "the program has ended");
  }
  dap_begin_event(&adapter->reply, "terminated");
  send_reply(adapter);
  adapter->has_editor &= !has_disconnected;
}

// From the editor

static void initialize(Adapter *adapter) {
  if (strcmp(dap_text(adapter->request, "pathFormat") ?: "path", "path") != 0) {
    respond(adapter, "nestbox takes paths, and not URIs");
    return;
  }
  buffer_truncate(&adapter->settings, 0);
  const char *names[] = {"linesStartAt1", "columnsStartAt1"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    dap_add_field(&adapter->settings, names[i], dap_text(adapter->request, names[i]) ?: "1");
  }
  dap_begin_response(&adapter->reply, adapter->request, NULL);
  buffer_append_text(&adapter->reply, CAPABILITIES);
  send_reply(adapter);
}

static void forward(Adapter *adapter) {
  SCOPED_BUFFER(fields);
  buffer_append(&fields, adapter->settings.bytes, adapter->settings.length);
  buffer_append(&fields, adapter->request_bytes.bytes, adapter->request_bytes.length);
  dap_append_message(&adapter->to_vm, &fields);
  if (!adapter->to_vm.failed) return;
  buffer_free(&adapter->to_vm);
  respond(adapter, "out of memory");
}

static void begin(Adapter *adapter) {
  Error error = {"a program is being debugged already"};
  if (!adapter->has_program &&
      (is_asked(adapter, "attach")
           ? dap_attach(&adapter->program, adapter->request, &error)
           : dap_launch(&adapter->program, adapter->request, adapter->child_main, &error))) {
    adapter->has_program = true;
    buffer_free(&adapter->complaint);
    buffer_free(&adapter->from_vm);
    buffer_free(&adapter->to_vm);
    forward(adapter);
  } else {
    respond(adapter, error.message);
  }
}

// The first SIGTERM shuts a VM down in order, and a second cuts that short.
static void tell_to_end(DapProgram *program) {
  kill(program->child, SIGTERM);
  program->was_told_to_end = true;
}

static void handle(Adapter *adapter) {
  pid_t child = adapter->program.child;
  if (is_asked(adapter, "initialize")) {
    initialize(adapter);
  } else if (is_asked(adapter, "launch") || is_asked(adapter, "attach")) {
    begin(adapter);
  } else if (!adapter->has_program) {
    bool has_disconnected = is_asked(adapter, "disconnect");
    bool is_moot = has_disconnected || is_asked(adapter, "terminate");
    respond(adapter, is_moot ? NULL : "there is no program: it has ended, or was never started");
    adapter->has_editor &= !has_disconnected;
  } else if (child && is_asked(adapter, "terminate")) {
    tell_to_end(&adapter->program);
    respond(adapter, NULL);
  } else if (child && wants_end(adapter)) {
    tell_to_end(&adapter->program);
  } else {
    forward(adapter);
  }
}

static void give_up_on_editor(Adapter *adapter, const char *cause) {
  console_notice("%s", cause);
  dap_begin_output(&adapter->reply, "important", cause, strlen(cause));
  send_reply(adapter);
  adapter->has_editor = false;
  adapter->status = STATUS_BAD_DATA;
}

static void take_requests(Adapter *adapter) {
  SCOPED_BUFFER(json);
  Error error;
  while (adapter->has_editor && !adapter->request) {
    DapFraming framing = dap_take_message(&adapter->from_editor, DAP_MAX_JSON_BYTES, &json, &error);
    if (framing == DAP_INVALID) give_up_on_editor(adapter, error.message);
    if (framing != DAP_WHOLE) return;
    buffer_free(&adapter->request_bytes);
    bool is_valid = dap_parse_request(&json, &adapter->request_bytes, &error);
    adapter->request = dap_seal_fields(&adapter->request_bytes);
    if (is_valid) {
      handle(adapter);
    } else {
      respond(adapter, error.message);
    }
  }
}

static void read_from_editor(Adapter *adapter) {
  if (dap_receive(STDIN_FILENO, &adapter->from_editor)) return;
  if (adapter->from_editor.length > 0) give_up_on_editor(adapter, "the last message is cut short");
  adapter->has_editor = false;
}

// The loop

static void wait_for_work(Adapter *adapter) {
  const DapProgram *program = &adapter->program;
  enum { EDITOR, VM, BELL, OUTPUT };
  struct pollfd fds[] = {
      [EDITOR] = {adapter->has_editor && !adapter->request ? STDIN_FILENO : -1, POLLIN, 0},
      [VM] = {program->socket, adapter->to_vm.length > 0 ? POLLIN | POLLOUT : POLLIN, 0},
      [BELL] = {program->bell, POLLIN, 0},
      [OUTPUT] = {program->output[0], POLLIN, 0},
      [OUTPUT + 1] = {program->output[1], POLLIN, 0},
  };
  if (poll(fds, COUNT_OF(fds), -1) <= 0) return;
  for (int stream = 0; stream < 2; stream++) {
    if (fds[OUTPUT + stream].revents) relay_output(adapter, stream);
  }
  if (fds[VM].revents & POLLOUT) send_to_vm(adapter);
  if (fds[VM].revents & ~POLLOUT) relay_from_vm(adapter);
  if (fds[BELL].revents) os_bell_silence(program->bell);
  if (fds[EDITOR].revents) read_from_editor(adapter);
}

int dap_command_main(DapChildMain *child_main) {
  Adapter adapter = {
      child_main, {.socket = -1, .output = {-1, -1}, .bell = -1}, .has_editor = true};
  // A child that is left running needs a reader for its output, so we stay for as long as it does.
  while (adapter.has_editor || adapter.program.child) {
    wait_for_work(&adapter);
    notice_childs_end(&adapter);
    notice_sessions_end(&adapter);
    take_requests(&adapter);
    if (!adapter.has_editor && adapter.has_program) {
      if (adapter.program.child && !adapter.program.was_told_to_end) tell_to_end(&adapter.program);
      adapter.has_program = false;
    }
  }
  return (int)adapter.status;
}
