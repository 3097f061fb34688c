// The Runtime's constructor. It makes the VM, and has the kernel start each subsystem in turn.

#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "runtime/control/signals.h"
#include "runtime/daemons/daemons.h"
#include "runtime/kernel/inheritance.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/report/report.h"
#include "runtime/shutdown_stages.h"

static bool create_vm(Runtime *runtime, const RuntimeHost *host, Thread **main_thread,
                      Error *error) {
  SCOPED_SPAN(runtime->trace, "Create VM", NULL);
  const Options *options = &runtime->options;
  VmOptions settings = {
      .hooks = host->hooks,
      .owner = runtime,
      .trace = runtime->trace,
      .max_depth = (int32_t)options->max_depth,
      .is_gc_stressed = options->gc_stress,
      .frames_every_call = options->step || options->step_builtins || options->trace_methods,
      .views = {options->tokens, options->ast, options->bytecode},
  };
  settings.hooks.run_finalizers = daemons_run_finalizers;
  settings.hooks.visit_roots = subsystems_visit_roots;
  settings.hooks.after_fork = runtime_inherit;

  if (!(runtime->vm = vm_new(&settings, error))) return false;
  if (options->max_heap_bytes > 0) gc_set_heap_limit(options->max_heap_bytes);
  *main_thread = thread_attach(runtime->vm, "main", THREAD_ORDINARY, error);
  return *main_thread && vm_bootstrap(*main_thread, error);
}

static bool open_trace(Runtime *runtime, Error *error) {
  const Options *options = &runtime->options;
  return (!options->trace && !options->report) ||
         (runtime->trace = trace_open(options->trace, runtime->start_ns, error));
}

// The steps below again, in a forked child, which has the VM already.
static void restart(Runtime *runtime) {
  Error error;
  signals_install(runtime);
  if (!options_take_own_paths(&runtime->options, &error)) runtime_output_failed(runtime, &error);
  if (!open_trace(runtime, &error) || !report_listen_to_trace(runtime, &error)) {
    runtime_output_failed(runtime, &error);
  }
  runtime->vm->options.trace = runtime->trace;
  trace_release(runtime->trace);
  trace_name_thread(runtime->trace, "main");
  subsystems_restart(runtime);
}

static ExitStatus start(Runtime *runtime, const RuntimeHost *host, Thread **main_thread,
                        Error *error) {
  const Options *options = &runtime->options;
  if (!life_cycle_start(runtime, shutdown_run_stages, error)) return STATUS_RUNTIME_ERROR;
  signals_install(runtime);  // From here on a signal waits until it can be acted on in order.
  if (!options_validate(options, error) || !subsystems_validate(options, error))
    return STATUS_USAGE;
  if (!gc_choose(options->gc, host->is_embedded ? GC_CONCURRENT : GC_BOEHM, error)) {
    return STATUS_USAGE;
  }
  if (!options_fix_paths(&runtime->options, error)) return STATUS_IO_ERROR;
  if (!open_trace(runtime, error)) return STATUS_IO_ERROR;
  if (!report_listen_to_trace(runtime, error)) return STATUS_RUNTIME_ERROR;

  SCOPED_SPAN(runtime->trace, "Runtime start-up", NULL);
  if (!create_vm(runtime, host, main_thread, error)) return STATUS_RUNTIME_ERROR;
  ExitStatus status = subsystems_start(runtime, error);
  if (status == STATUS_OK) trace_release(runtime->trace);
  STORE_RELEASE(runtime->has_started, status == STATUS_OK);
  return status;
}

Runtime *runtime_create(Options *options, const RuntimeHost *host, Thread **main_thread,
                        ExitStatus *status) {
  Runtime *runtime = malloc(sizeof *runtime);
  if (!runtime) {
    options_free(options);
    console_notice("out of memory");
    *status = STATUS_RUNTIME_ERROR;
    return NULL;
  }
  *runtime = (Runtime){
      .options = *options,
      .front_end = host->front_end,
      .is_embedded = host->is_embedded,
      .argument_count = host->argument_count,
      .arguments = host->arguments,
      .script_argument = host->script_argument,
      .start_ns = clock_now_ns(),
      .inheritance = {.restart = restart},
  };
  Error error;
  *status = start(runtime, host, main_thread, &error);
  if (*status == STATUS_OK) {
    int signal_number = signals_fatal_one(runtime);
    if (signal_number != 0) runtime_exit(runtime, ENDING_SIGNAL, signals_status(signal_number));
    life_cycle_open(runtime);
    return runtime;
  }
  console_notice("%s", error.message);
  runtime_destroy(runtime, ENDING_FAILED_START, *status);
  return NULL;
}
