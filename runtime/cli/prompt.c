#include "runtime/cli/prompt.h"

#include <unistd.h>

#include "base/console.h"
#include "base/embed.h"
#include "base/style.h"
#include "base/text.h"
#include "runtime/cli/line_editor.h"
#include "runtime/control/signals.h"
#include "runtime/io/error_report.h"
#include "runtime/io/io.h"
#include "runtime/io/output.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/string.h"

EMBED_FILE(prompt_source, "runtime/cli/prompt.wren");

typedef struct {
  Thread *thread;
  Module *module;
  Value printer;  // The class in prompt.wren.
  LineEditor *editor;
} Prompt;

// Ctrl-C.

// Its address tells our stop requests from those of --timeout and of shutdown.
static const char INTERRUPTED[] = "Interrupted.";

static void interrupt(void *thread) { thread_request_stop(thread, INTERRUPTED); }

void prompt_catch_interrupts(Thread *thread) {
  signals_set_interrupt_handler(runtime_of(thread), interrupt, thread);
}

// Returns false if the thread has been stopped for good.
static bool recover_from_interrupt(Thread *thread) {
  if (!(LOAD_ACQUIRE(thread->requests) & REQUEST_STOP)) return true;
  if (LOAD_RELAXED(thread->stop_message) != INTERRUPTED) return false;
  thread_clear_stop(thread);
  return true;
}

// Printing.

static bool is_line_open;

bool prompt_write(Thread *thread, const char *bytes, size_t length, bool add_newline) {
  if (add_newline || length > 0) {
    STORE_RELAXED(is_line_open, !add_newline && bytes[length - 1] != '\n');
  }
  return output_write(thread, bytes, length, add_newline);
}

static bool end_open_line(Thread *thread) {
  return !LOAD_RELAXED(is_line_open) || prompt_write(thread, "", 0, true);
}

// As a literal, so that "1" and 1 look different.
static void append_quoted(Buffer *out, const String *string) {
  buffer_append_byte(out, '"');
  size_t start = 0;
  for (size_t i = 0; i < string->length; i++) {
    char c = string->bytes[i];
    if (c != '"' && c != '\\' && c != '%') continue;
    text_append_printable(out, string->bytes + start, i - start);
    buffer_printf(out, "\\%c", c);
    start = i + 1;
  }
  text_append_printable(out, string->bytes + start, string->length - start);
  buffer_append_byte(out, '"');
}

// print_(value, text)
NATIVE(print_result) {
  SCOPED_BUFFER(line);
  bool has_color = console_has_color(STDOUT_FILENO);
  if (has_color) buffer_append_text(&line, STYLE_RESULT);
  if (has_kind(args[1], KIND_STRING)) {
    append_quoted(&line, as_string(args[1]));
  } else if (has_kind(args[2], KIND_STRING)) {
    error_report_append_harmless(&line, as_string(args[2])->bytes, as_string(args[2])->length);
  } else {
    describe_value(args[1], &line);
  }
  if (has_color) buffer_append_text(&line, STYLE_RESET);
  if (line.failed) return raise_out_of_memory(thread);
  bool was_written =
      end_open_line(thread) && prompt_write(thread, buffer_text(&line), line.length, true);
  return was_written ? VALUE_NULL : VALUE_FAILED;
}

static const NativeMethod PROMPT_METHODS[] = {FRAMED("static print_(_,_)", print_result),
                                              END_OF_METHODS};

static const BuiltinModule PROMPT_MODULE = {
    "prompt", prompt_source,
    .classes = (const NativeClass[]){{.name = "Prompt", .methods = PROMPT_METHODS}, {0}}};

// The module is not registered, so no script can import it. Returns false after raising an error.
static bool load_printer(Prompt *prompt) {
  Thread *thread = prompt->thread;
  String *name = string_from_text(thread, PROMPT_MODULE.name);
  String *source = name ? string_from_text(thread, PROMPT_MODULE.source) : NULL;
  Module *module = source ? module_new(thread, name) : NULL;
  if (!module) return false;
  SCOPED_KEEP(thread, module);
  module->builtin = &PROMPT_MODULE;
  Function *body = compile(thread, module, source, COMPILE_STATEMENTS);
  if (!body) return false;
  RunResult result = run_function(thread, body, &(Value){VALUE_NULL}, RUN_KEEP_ERRORS);
  if (result.status != RUN_FINISHED) {
    raise_error(thread, "%s", describe_error(result.value));
    return false;
  }
  prompt->printer = module_find_variable(thread, module, "Prompt")->value;
  return true;
}

// Running.

// System.print returns what it printed, which nobody wants to read twice.
static bool is_print_call(const String *entry) {
  const char *text = entry->bytes + strspn(entry->bytes, " \t\n");
  return text_starts_with(text, "System.print") || text_starts_with(text, "System.write");
}

static RunResult run_entry(const Prompt *prompt, String *entry) {
  Thread *thread = prompt->thread;
  Function *code = is_print_call(entry) ? NULL
                                        : compile(thread, prompt->module, entry,
                                                  COMPILE_EXPRESSION | COMPILE_SILENTLY);
  Closure *expression = code ? closure_new(thread, code) : NULL;
  if (expression) {
    Value args[] = {prompt->printer, value_from_object(expression)};
    return run_method(thread, "show(_)", args, RUN_REPORT_ERRORS);
  }
  if (!thread->error && (code = compile(thread, prompt->module, entry, COMPILE_REDEFINING))) {
    return run_function(thread, code, &(Value){VALUE_NULL}, RUN_REPORT_ERRORS);
  }
  return thread->error ? run_fail(thread, RUN_REPORT_ERRORS)
                       : (RunResult){RUN_COMPILE_ERROR, VALUE_NULL};
}

// Reads lines until they make a whole entry. Input that ends inside one gives what there is, so
// that the compiler can say what is missing.
static LineStatus read_entry(const Prompt *prompt, String **entry) {
  SCOPED_BUFFER(text);
  *entry = NULL;
  do {
    if (*entry) buffer_append_byte(&text, '\n');
    LineStatus status = line_editor_read(prompt->editor, *entry ? "| " : "> ", &text);
    if (status != LINE_READ) return status;
    *entry = string_from_buffer(prompt->thread, &text);
  } while (*entry && compile_needs_more(prompt->thread, *entry));
  return LINE_READ;
}

static ExitStatus run_entries(Prompt *prompt) {
  Thread *thread = prompt->thread;
  for (LineStatus status = LINE_READ; status != LINE_END;) {
    if (!recover_from_interrupt(thread)) return STATUS_RUNTIME_ERROR;
    if (!end_open_line(thread)) {
      run_fail(thread, RUN_REPORT_ERRORS);
      return STATUS_IO_ERROR;
    }
    String *entry = NULL;
    SCOPED_KEEP(thread, entry);
    status = read_entry(prompt, &entry);
    if (status == LINE_CANCELLED) {
      bool is_ours = LOAD_RELAXED(thread->stop_message) == INTERRUPTED;
      if (is_ours) thread->error = VALUE_NULL;
    }
    if (thread->error) {
      run_fail(thread, RUN_REPORT_ERRORS);
    } else if (entry && status != LINE_CANCELLED) {
      scheduler_drain(thread, run_entry(prompt, entry), RUN_REPORT_ERRORS);
    }
  }
  return STATUS_OK;
}

static ExitStatus run_session(Thread *thread, const char *module_name) {
  SCOPED_STATE(thread, THREAD_RUNNABLE);
  if (!recover_from_interrupt(thread)) return STATUS_RUNTIME_ERROR;
  Prompt prompt = {.thread = thread, .module = module_open(thread, module_name, NULL)};
  SCOPED_KEEP(thread, prompt);
  if (!prompt.module || !load_printer(&prompt) ||
      !(prompt.editor = line_editor_new(thread, prompt.module))) {
    run_fail(thread, RUN_REPORT_ERRORS);
    return STATUS_RUNTIME_ERROR;
  }
  ExitStatus status = run_entries(&prompt);
  line_editor_free(prompt.editor);
  return status;
}

ExitStatus prompt_run(Thread *thread, const char *module_name) {
  static const char GREETING[] =
      "nestbox " NESTBOX_VERSION ". Tab completes, Ctrl-C stops, Ctrl-D leaves.\n";
  if (isatty(STDIN_FILENO)) console_write_error(GREETING, sizeof GREETING - 1);
  ExitStatus status = run_session(thread, module_name);
  signals_set_interrupt_handler(runtime_of(thread), NULL, NULL);
  return status;
}
