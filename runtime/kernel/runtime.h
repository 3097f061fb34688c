// The Runtime owns a VM and every subsystem around it.
//
// It starts them in runtime.c and stops them in shutdown.c, each from one table. A front end, which
// is the command line or the embedding API, supplies the hooks for output, errors and imports.

#ifndef NESTBOX_RUNTIME_KERNEL_RUNTIME_H
#define NESTBOX_RUNTIME_KERNEL_RUNTIME_H

#include "runtime/kernel/options.h"
#include "vm/vm.h"

typedef struct Runtime {
  Options options;
  void *front_end;
  bool is_embedded;  // In a host's process, which we must not end.
  int argument_count;
  char **arguments;     // The whole command line, for the `os` module.
  int script_argument;  // Where the script's own arguments start.

  int64_t start_ns;
  Trace *trace;  // NULL if off.
  Vm *vm;
  bool has_started;
  bool has_failed_output;

  // Each is NULL until its subsystem starts, and may stay so if no option asks for it.
  struct LifeCycle *life_cycle;
  struct Output *output;
  struct Monitors *monitors;
  struct ScriptThreads *script_threads;
  struct Daemons *daemons;
  struct SignalCatcher *signal_catcher;
  struct References *references;
  struct NativeLibraries *native_libraries;
  struct Ffi *ffi;
  struct Io *io;
  struct GcLog *gc_log;
  struct Profiling *profiling;
  struct Recording *recording;
  struct MethodTrace *method_trace;
  struct OpenSpans *open_spans;
  struct Stepper *stepper;
  struct HeapDumps *heap_dumps;
  struct Report *report;
  struct AttachListener *attach_listener;
} Runtime;

typedef struct {
  VmHooks hooks;  // Those up to bind_foreign_method; the runtime sets the rest.
  void *front_end;
  bool is_embedded;
  int argument_count;
  char **arguments;
  int script_argument;
} RuntimeHost;

// Takes over the options, even if it fails. On success the calling thread is attached, as "main",
// and in the native state. On failure the cause has been printed, and `*status` is set.
Runtime *runtime_create(Options *options, const RuntimeHost *host, Thread **main_thread,
                        ExitStatus *status);

static inline Runtime *runtime_of(const Thread *thread) { return thread->vm->options.owner; }

// Prints why a diagnostic's file could not be written, so that a script that succeeds gives 74.
void runtime_output_failed(Runtime *runtime, const Error *error);

#endif
