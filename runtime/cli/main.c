// The `nestbox` program: reads the command line and the script, starts a runtime, and runs.

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/console.h"
#include "runtime/cli/arguments.h"
#include "runtime/cli/ctl_command.h"
#include "runtime/cli/dap_command.h"
#include "runtime/cli/heap_command.h"
#include "runtime/cli/help.h"
#include "runtime/cli/imports.h"
#include "runtime/cli/profile_command.h"
#include "runtime/cli/prompt.h"
#include "runtime/embed/libraries.h"
#include "runtime/io/error_report.h"
#include "runtime/io/io.h"
#include "runtime/io/output.h"
#include "runtime/kernel/life_cycle.h"
#include "vm/describe.h"

typedef struct {
  Buffer module_name;
  char *path;  // Absolute; NULL unless it came from a file.
  Buffer source;
} Script;

static void script_free(Script *script) {
  buffer_free(&script->module_name);
  buffer_free(&script->source);
  free(script->path);
}

static ExitStatus print_about(Action action) {
  SCOPED_BUFFER(text);
  if (action == ACTION_HELP) {
    help_format(console_width(STDOUT_FILENO), console_has_color(STDOUT_FILENO), &text);
  } else {
    buffer_append_text(&text, "nestbox " NESTBOX_VERSION " (Wren 0.4.0)\n");
  }
  console_write(text.bytes, text.length, false);
  int failure = console_flush();
  if (!failure && !text.failed) return STATUS_OK;
  console_notice("cannot write standard output: %s", failure ? strerror(failure) : "out of memory");
  return STATUS_IO_ERROR;
}

static bool is_bare_optional_file(const char *argument) {
  const char *value;
  const OptionSpec *spec = options_find(OPTION_TABLE, argument, &value);
  return spec && spec->kind == OPTION_OPTIONAL_FILE && !value;
}

// Knows two slips: a forgotten extension, and `--profile out.folded main.wren`.
static void report_unread_script(const Invocation *invocation, char **argv, const Error *error) {
  SCOPED_BUFFER(guess);
  if (invocation->script_kind == SCRIPT_FILE) {
    const char *before = argv[invocation->script_argument - 2];
    buffer_printf(&guess, "%s.wren", invocation->script);
    if (access(buffer_text(&guess), R_OK) != 0) buffer_truncate(&guess, 0);
    if (guess.length == 0 && argv[invocation->script_argument] && is_bare_optional_file(before) &&
        !strstr(invocation->script, ".wren")) {
      buffer_printf(&guess, "%s=%s", before, invocation->script);
    }
  }
  if (guess.length > 0) {
    console_notice("%s; did you mean %s?", error->message, guess.bytes);
  } else {
    console_notice("%s", error->message);
  }
}

// The names in parentheses cannot be mistaken for those of files or packages.
static bool read_script(const Invocation *invocation, Script *script, Error *error) {
  bool was_read = true;
  switch (invocation->script_kind) {
    case SCRIPT_NONE: buffer_append_text(&script->module_name, "(prompt)"); break;
    case SCRIPT_CODE:
      buffer_append_text(&script->module_name, "(eval)");
      buffer_append_text(&script->source, invocation->script);
      break;
    case SCRIPT_STDIN:
      buffer_append_text(&script->module_name, "(stdin)");
      was_read = buffer_read_descriptor(&script->source, STDIN_FILENO, "standard input", error);
      break;
    case SCRIPT_FILE:
      imports_name_script(invocation->script, &script->module_name);
      script->path = realpath(invocation->script, NULL);
      was_read = buffer_read_file(&script->source, invocation->script, error);
      break;
  }
  if (script->module_name.failed || script->source.failed) return error_out_of_memory(error);
  return was_read;
}

static void report_runtime_error(Thread *thread, Value error) {
  SCOPED_BUFFER(details);
  describe_trace(frames_of_thread(thread), &details);
  imports_explain_failure(thread, error, &details);
  error_report_uncaught(thread, NULL, error, &details);
}

static ExitStatus run_script(Thread *thread, const Script *script) {
  SCOPED_STATE(thread, THREAD_RUNNABLE);
  RunResult result = run_source(thread, script->module_name.bytes, script->path,
                                buffer_text(&script->source), script->source.length);
  switch (scheduler_drain(thread, result, RUN_REPORT_ERRORS).status) {
    case RUN_FINISHED:
    case RUN_SUSPENDED: return STATUS_OK;
    case RUN_COMPILE_ERROR: return STATUS_BAD_DATA;
    default: return STATUS_RUNTIME_ERROR;
  }
}

static ExitStatus run(const Invocation *invocation, const Script *script, Options *options,
                      int argc, char **argv) {
  options->signals = true;
  options->attach = !options->no_attach;
  RuntimeHost host = {.hooks = {.write = invocation->wants_prompt ? prompt_write : output_write,
                                .report_compile_error = error_report_compile,
                                .report_runtime_error = report_runtime_error,
                                .resolve_module = imports_resolve,
                                .load_module = imports_load,
                                .bind_foreign_class = native_libraries_bind_class,
                                .bind_foreign_method = native_libraries_bind_method},
                      .argument_count = argc,
                      .arguments = argv,
                      .script_argument = invocation->script_argument};
  Thread *thread;
  ExitStatus status;
  Runtime *runtime = runtime_create(options, &host, &thread, &status);
  *options = (Options){0};
  if (!runtime) return status;

  if (invocation->wants_prompt) prompt_catch_interrupts(thread);
  if (invocation->script_kind != SCRIPT_NONE) status = run_script(thread, script);
  if (invocation->wants_prompt) status = prompt_run(thread, script->module_name.bytes);
  runtime_exit(runtime, status == STATUS_OK ? ENDING_NORMAL : ENDING_ERROR, status);
}

// The first file that we open would take the number of a closed standard stream, and then receive
// what the script prints. The stand-in is open the wrong way, so using it still fails with EBADF.
static bool fill_closed_streams(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
    int wrong_way = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", wrong_way | O_CLOEXEC) != fd) return false;
  }
  return true;
}

static int run_command_line(int argc, char **argv, int adapter_fd) {
  Options options __attribute__((cleanup(options_free)));
  options_init(&options);
  options.adapter_fd = adapter_fd;
  Invocation invocation;
  Error error;
  // The environment goes first so that flags override it, but a mistake in it must not hide --help.
  bool is_environment_valid = options_parse_environment(&options, &error);
  bool is_valid = arguments_parse(argc, argv, &options, &invocation, &error);
  if (is_valid && invocation.action != ACTION_RUN) return print_about(invocation.action);
  if (!is_valid || !is_environment_valid) {
    console_notice("%s", error.message);
    return STATUS_USAGE;
  }

  if (invocation.script_kind == SCRIPT_NONE && !invocation.wants_prompt) {
    invocation.wants_prompt = isatty(STDIN_FILENO);
    if (!invocation.wants_prompt) invocation.script_kind = SCRIPT_STDIN;
  }
  Script script __attribute__((cleanup(script_free))) = {0};
  if (!read_script(&invocation, &script, &error)) {
    report_unread_script(&invocation, argv, &error);
    return STATUS_NO_INPUT;
  }
  if (script.path && !options_spare_script(&options, script.path, &error)) {
    console_notice("%s", error.message);
    return STATUS_USAGE;
  }
  return run(&invocation, &script, &options, argc, argv);
}

int main(int argc, char **argv) {
  if (!fill_closed_streams()) {
    console_notice("a standard stream is closed, and /dev/null cannot be opened in its place");
    return STATUS_IO_ERROR;
  }
  if (argc > 1 && strcmp(argv[1], "heap") == 0) return heap_command_main(argc - 1, argv + 1);
  if (argc > 1 && strcmp(argv[1], "ctl") == 0) return ctl_command_main(argc - 1, argv + 1);
  if (argc > 1 && profile_command_is_meant(argv[1]))
    return profile_command_main(argc - 1, argv + 1);
  if (argc == 2 && strcmp(argv[1], "--dap") == 0) return dap_command_main(run_command_line);
  return run_command_line(argc, argv, 0);
}
