#include "runtime/report/failures.h"

#include "base/json.h"
#include "vm/compiler/compiler.h"
#include "vm/describe.h"
#include "vm/module.h"
#include "vm/naming.h"
#include "vm/vm.h"

enum { MAX_MESSAGE_BYTES = 2000 };

void failures_init(Failures *failures) { mutex_init(&failures->lock, LOCK_LEAF); }

void failures_free(Failures *failures) {
  mutex_destroy(&failures->lock);
  for (size_t i = 0; i < FAILURES_KEPT; i++) buffer_free(&failures->json[i]);
}

static void append_extension(const Module *module, Buffer *out) {
  if (module && module->path) buffer_append_text(out, ".wren");
}

static void append_call(void *context, const Frame *frame, size_t omitted) {
  Buffer *out = context;
  SCOPED_BUFFER(text);
  if (frame) {
    function_append_origin(frame->function, &text);
    if (!frame->function->naming.text_hash) append_extension(frame->function->module, &text);
    buffer_printf(&text, ":%u in ", (unsigned)frame_line(frame));
    function_append_full_name(frame->function, &text);
  } else {
    buffer_printf(&text, "%s more calls", text_count(omitted).text);
  }
  json_text(out, NULL, buffer_text(&text));
  out->failed |= text.failed;
}

static void append_message(const char *message, Buffer *out) {
  json_bytes(out, "message", message, strnlen(message, MAX_MESSAGE_BYTES));
}

static void append_runtime_error(const Event *event, Buffer *out) {
  Thread *thread = event->thread;
  Value error = event->error;
  append_message(describe_error(error), out);
  if (error == value_from_object(thread->vm->out_of_memory)) json_literal(out, "isMemory", "true");
  json_open(out, "calls", '[');
  bool has_ended = event->kind == EVENT_THREAD_FAILED && thread->failed_fiber;
  describe_visit_trace(has_ended ? frames_of_fiber(thread->failed_fiber) : frames_of_thread(thread),
                       append_call, out);
  json_close(out, ']');
}

static void append_compile_error(const CompileError *error, Buffer *out) {
  append_message(error->message, out);
  SCOPED_BUFFER(place);
  buffer_append_text(&place, error->module->short_name->bytes);
  append_extension(error->module, &place);
  buffer_printf(&place, ":%u", (unsigned)error->line);
  json_open(out, "calls", '[');
  json_text(out, NULL, buffer_text(&place));
  json_close(out, ']');
  out->failed |= place.failed;
}

void failures_add(Failures *failures, const Event *event) {
  Buffer json = {0};
  json_open(&json, NULL, '{');
  json_text(&json, "thread", event->thread->name);
  if (event->kind == EVENT_COMPILE_ERROR) {
    append_compile_error(event->compile_error, &json);
  } else {
    append_runtime_error(event, &json);
  }
  json_close(&json, '}');

  SCOPED_LOCK(&failures->lock);
  Buffer *place = &failures->json[MIN(failures->count, FAILURES_KEPT - 1)];
  failures->count++;
  buffer_free(place);
  *place = json;
}

void failures_append_json(Failures *failures, Buffer *out) {
  SCOPED_LOCK(&failures->lock);
  json_count(out, "failureCount", failures->count);
  json_open(out, "failures", '[');
  for (size_t i = 0; i < MIN(failures->count, FAILURES_KEPT); i++) {
    if (!failures->json[i].failed) json_literal(out, NULL, buffer_text(&failures->json[i]));
  }
  json_close(out, ']');
}
