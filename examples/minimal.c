// The smallest nestbox: the collector, the compiler and the interpreter, and no runtime around
// them.
//
//   make build/minimal && build/minimal script.wren
//
// A Vm knows nothing of files or terminals. Whoever makes one gives it five hooks: one to print,
// two to report errors and two to find modules. Start at `main`, and follow `run_source` into vm/.

#include <limits.h>
#include <stdlib.h>

#include "base/console.h"
#include "vm/core/core.h"
#include "vm/describe.h"
#include "vm/run.h"
#include "vm/string.h"
#include "vm/vm.h"

static bool write_text(Thread *thread, const char *bytes, size_t length, bool add_newline) {
  if (console_write(bytes, length, add_newline) == 0) return true;
  raise_error(thread, "Cannot write to standard output.");
  return false;
}

static void report_compile_error(UNUSED Thread *thread, const CompileError *error) {
  SCOPED_BUFFER(report);
  compile_error_format(error, &report);
  console_write_error(buffer_text(&report), report.length);
}

static void report_runtime_error(Thread *thread, Value error) {
  SCOPED_BUFFER(report);
  buffer_printf(&report, "%s\n", describe_error(error));
  describe_trace(frames_of_thread(thread), &report);
  console_write_error(buffer_text(&report), report.length);
}

// A file's module is named by its real path, so it runs once however its importers spell it.
static String *resolve_module(Thread *thread, const Module *importer, String *name) {
  if (name->bytes[0] != '.') return name;
  const char *from = importer->name->bytes;
  SCOPED_BUFFER(path);
  buffer_printf(&path, "%.*s%s.wren", (int)(basename(from) - from), from, name->bytes);
  char real_path[PATH_MAX];
  if (realpath(buffer_text(&path), real_path)) return string_from_text(thread, real_path);
  raise_error(thread, "Could not load module '%s'.", name->bytes);
  return NULL;
}

static bool load_module(Thread *thread, String *name, ModuleSource *source) {
  if (strcmp(name->bytes, "meta") == 0) source->builtin = &META_MODULE;
  if (strcmp(name->bytes, "random") == 0) source->builtin = &RANDOM_MODULE;
  if (source->builtin) return true;

  SCOPED_BUFFER(text);
  Error error;
  if (name->bytes[0] != '/' || !buffer_read_file(&text, name->bytes, &error)) {
    raise_error(thread, "Could not load module '%s'.", name->bytes);
    return false;
  }
  source->text = string_from_buffer(thread, &text);
  return source->text != NULL;
}

static const VmOptions OPTIONS = {
    .hooks = {.write = write_text,
              .report_compile_error = report_compile_error,
              .report_runtime_error = report_runtime_error,
              .resolve_module = resolve_module,
              .load_module = load_module},
    .max_depth = 100000,
};

static ExitStatus run(Thread *thread, const char *path, const Buffer *source) {
  SCOPED_STATE(thread, THREAD_RUNNABLE);  // Only a runnable thread may touch the heap.
  switch (run_source(thread, path, path, buffer_text(source), source->length).status) {
    case RUN_FINISHED:
    case RUN_SUSPENDED: return STATUS_OK;
    case RUN_COMPILE_ERROR: return STATUS_BAD_DATA;
    default: return STATUS_RUNTIME_ERROR;
  }
}

static int fail(ExitStatus status, const char *message) {
  console_notice("%s", message);
  return (int)status;
}

int main(int argc, char **argv) {
  if (argc != 2) return fail(STATUS_USAGE, "usage: minimal SCRIPT");
  Error error;
  SCOPED_BUFFER(source);
  if (!buffer_read_file(&source, argv[1], &error)) return fail(STATUS_NO_INPUT, error.message);
  char real_path[PATH_MAX];
  const char *path = realpath(argv[1], real_path) ? real_path : argv[1];  // A pipe has none.

  Vm *vm = vm_new(&OPTIONS, &error);
  Thread *thread = vm ? thread_attach(vm, "main", THREAD_ORDINARY, &error) : NULL;
  if (!thread || !vm_bootstrap(thread, &error)) return fail(STATUS_RUNTIME_ERROR, error.message);

  // The VM ends with the process. Taking one down while the process goes on is runtime/'s work.
  ExitStatus status = run(thread, path, &source);
  if (console_flush() != 0) return fail(STATUS_IO_ERROR, "cannot write to standard output");
  return (int)status;
}
