#include "runtime/io/error_report.h"

#include <unistd.h>

#include "base/console.h"
#include "base/style.h"
#include "base/text.h"
#include "vm/describe.h"

void error_report_append_harmless(Buffer *out, const char *text, size_t length) {
  size_t start = 0;
  for (size_t i = 0; i < length; i++) {
    if (text[i] != '\n' && text[i] != '\t') continue;
    text_append_printable(out, text + start, i - start);
    buffer_append(out, text + i, 1);
    start = i + 1;
  }
  text_append_printable(out, text + start, length - start);
}

// The first `message_length` bytes of the report are its message, and the rest are details.
static void show(Thread *thread, const Buffer *report, size_t message_length) {
  // A pipe's reader may be slow, and a runnable thread would hold up every dump and sample.
  SCOPED_STATE(thread, THREAD_NATIVE);
  SCOPED_BUFFER(dressed);
  if (isatty(STDERR_FILENO) && !report->failed) {
    bool has_color = console_has_color(STDERR_FILENO);
    if (has_color) buffer_append_text(&dressed, STYLE_ERROR);
    error_report_append_harmless(&dressed, report->bytes, message_length);
    if (has_color) buffer_append_text(&dressed, STYLE_RESET);
    error_report_append_harmless(&dressed, report->bytes + message_length,
                                 report->length - message_length);
    report = &dressed;
  }
  if (report->failed) {
    console_notice("out of memory while reporting an error");
  } else {
    console_write_error(report->bytes, report->length);
  }
}

void error_report_compile(Thread *thread, const CompileError *error) {
  SCOPED_BUFFER(report);
  compile_error_format(error, &report);
  show(thread, &report, strcspn(buffer_text(&report), "\n"));
}

void error_report_uncaught(Thread *thread, const char *thread_name, Value error,
                           const Buffer *details) {
  SCOPED_BUFFER(report);
  if (thread_name) {
    buffer_append_text(&report, "Error in thread \"");
    text_append_printable_text(&report, thread_name);
    buffer_append_text(&report, "\": ");
  }
  const char *message = describe_error(error);
  buffer_append(&report, message,
                has_kind(error, KIND_STRING) ? as_string(error)->length : strlen(message));
  size_t message_length = report.length;
  buffer_printf(&report, "\n%s", buffer_text(details));
  report.failed |= details->failed;
  show(thread, &report, message_length);
}
