#include "runtime/kernel/log_file.h"

#include "base/console.h"

bool log_file_open(LogFile *log, const char *title, const OptionalFile *option, Error *error) {
  if (!option->is_on) return true;
  OutputFlags flags = OUTPUT_STREAMED | OUTPUT_HELD;
  if (option->path && !(log->file = output_file_open(option->path, flags, error))) return false;
  log->title = title;
  log->path = option->path;
  return true;
}

void log_file_release(const LogFile *log) {
  if (log->file) output_file_release(log->file);
}

void log_file_write(const LogFile *log, const Buffer *text) {
  if (log->file) {
    output_file_write_buffer(log->file, text);
    output_file_flush(log->file);
  } else if (log->title && text->failed) {
    console_notice("out of memory for %s", log->title);
  } else if (log->title) {
    console_write_error(buffer_text(text), text->length);
  }
}

void log_file_close(LogFile *log, Runtime *runtime) {
  Error error;
  if (log->file && output_file_commit(log->file, &error)) {
    console_notice_wrote(log->title, log->path, "less");
  } else if (log->file) {
    runtime_output_failed(runtime, &error);
  }
  *log = (LogFile){0};
}
