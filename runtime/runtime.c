#include "runtime/kernel/runtime.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "runtime/control/listener.h"
#include "runtime/control/signals.h"
#include "runtime/daemons/daemons.h"
#include "runtime/debugger/stepper.h"
#include "runtime/diagnostics/flight_recorder.h"
#include "runtime/diagnostics/gc_log.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/diagnostics/method_trace.h"
#include "runtime/diagnostics/open_spans.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/embed/libraries.h"
#include "runtime/ffi/ffi.h"
#include "runtime/io/io.h"
#include "runtime/io/output.h"
#include "runtime/kernel/shutdown.h"
#include "runtime/references/references.h"
#include "runtime/report/report.h"
#include "runtime/threads/monitors.h"
#include "runtime/threads/script_threads.h"

void runtime_output_failed(Runtime *runtime, const Error *error) {
  console_notice("%s", error->message);
  STORE_RELAXED(runtime->has_failed_output, true);
}

// The hooks that more than one subsystem listens to.

static void visit_runtime_roots(Vm *vm, RootVisitor *visit, void *context) {
  references_visit_roots(vm->options.owner, visit, context);
  monitors_visit_roots(vm->options.owner, visit, context);
  script_threads_visit_roots(vm->options.owner, visit, context);
  io_visit_roots(vm->options.owner, visit, context);
}

static void on_fiber_failed(Thread *thread, Fiber *fiber) {
  script_threads_on_fiber_failed(thread, fiber);
  monitors_on_fiber_failed(thread, fiber);
  open_spans_on_fiber_failed(thread, fiber);
  if (runtime_of(thread)->method_trace) method_trace_on_fiber_failed(thread, fiber);
}

static void on_instruction(Thread *thread) {
  if (runtime_of(thread)->method_trace) method_trace_on_instruction(thread);
  if (runtime_of(thread)->stepper) stepper_on_instruction(thread);
}

static void on_run_end(Thread *thread) {
  if (runtime_of(thread)->method_trace) method_trace_on_run_end(thread);
}

static bool create_vm(Runtime *runtime, const RuntimeHost *host, Thread **main_thread,
                      Error *error) {
  SCOPED_SPAN(runtime->trace, "Create VM", NULL);
  const Options *options = &runtime->options;
  bool watches_instructions = options->step || options->step_builtins || options->trace_methods;
  VmOptions settings = {
      .hooks = host->hooks,
      .owner = runtime,
      .trace = runtime->trace,
      .max_depth = (int32_t)options->max_depth,
      .is_gc_stressed = options->gc_stress,
      .frames_every_call = watches_instructions,
      .views = {options->tokens, options->ast, options->bytecode},
  };
  settings.hooks.run_finalizers = daemons_run_finalizers;
  settings.hooks.on_fiber_failed = on_fiber_failed;
  settings.hooks.on_out_of_memory = heap_dumps_on_out_of_memory;
  settings.hooks.on_allocation_sample = profiling_on_allocation;
  settings.hooks.on_instruction = watches_instructions ? on_instruction : NULL;
  settings.hooks.on_run_end = options->trace_methods ? on_run_end : NULL;
  settings.hooks.visit_roots = visit_runtime_roots;

  if (!(runtime->vm = vm_new(&settings, error))) return false;
  if (options->max_heap_bytes > 0) gc_set_heap_limit(options->max_heap_bytes);
  *main_thread = thread_attach(runtime->vm, "main", THREAD_ORDINARY, error);
  return *main_thread && vm_bootstrap(*main_thread, error);
}

// Each subsystem looks at the options and does nothing unless they ask for it.
static const struct {
  bool (*start)(Runtime *runtime, Error *error);
  ExitStatus failure;
} SUBSYSTEMS[] = {
    {output_start, STATUS_RUNTIME_ERROR},
    {monitors_start, STATUS_RUNTIME_ERROR},
    {script_threads_start, STATUS_RUNTIME_ERROR},
    {references_start, STATUS_RUNTIME_ERROR},
    {ffi_start, STATUS_RUNTIME_ERROR},
    {io_start, STATUS_RUNTIME_ERROR},
    {gc_log_start, STATUS_IO_ERROR},
    {heap_dumps_start, STATUS_RUNTIME_ERROR},
    {profiling_start, STATUS_IO_ERROR},
    {recording_start, STATUS_IO_ERROR},
    {method_trace_start, STATUS_RUNTIME_ERROR},
    {stepper_start, STATUS_RUNTIME_ERROR},
    {report_start, STATUS_IO_ERROR},
    {daemons_start, STATUS_RUNTIME_ERROR},
    {native_libraries_start, STATUS_NO_INPUT},
    // Last, since these let the outside world in, which may ask for any of the above.
    {attach_start, STATUS_RUNTIME_ERROR},
    {signals_start, STATUS_RUNTIME_ERROR},
};

static ExitStatus start(Runtime *runtime, const RuntimeHost *host, Thread **main_thread,
                        Error *error) {
  const Options *options = &runtime->options;
  if (!life_cycle_start(runtime, error)) return STATUS_RUNTIME_ERROR;
  if (!options_validate(options, error) || !profiling_validate(options, error)) return STATUS_USAGE;
  if (!options_check_paths(options, error)) return STATUS_IO_ERROR;
  if ((options->trace || options->report) &&
      !(runtime->trace = trace_open(options->trace, runtime->start_ns, error))) {
    return STATUS_IO_ERROR;
  }
  if (!report_listen_to_trace(runtime, error)) return STATUS_RUNTIME_ERROR;

  SCOPED_SPAN(runtime->trace, "Runtime start-up", NULL);
  if (!create_vm(runtime, host, main_thread, error)) return STATUS_RUNTIME_ERROR;
  for (size_t i = 0; i < COUNT_OF(SUBSYSTEMS); i++) {
    if (!SUBSYSTEMS[i].start(runtime, error)) return SUBSYSTEMS[i].failure;
  }
  STORE_RELEASE(runtime->has_started, true);
  return STATUS_OK;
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
  };
  Error error;
  *status = start(runtime, host, main_thread, &error);
  if (*status == STATUS_OK) {
    life_cycle_open(runtime);
    return runtime;
  }
  console_notice("%s", error.message);
  runtime_destroy(runtime, ENDING_FAILED_START, *status);
  return NULL;
}
