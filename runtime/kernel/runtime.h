// The Runtime owns a VM and every subsystem around it.
//
// This kernel knows the subsystems only by their rows in subsystems.def, and they all know it. A
// front end, which is the command line or the embedding API, supplies the hooks for output, errors
// and imports. runtime/runtime.c is the constructor, and runtime/shutdown.c the destructor.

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

  struct LifeCycle *life_cycle;
  size_t started_subsystems;

  // For the fault handler, which all the runtimes of a process share.
  struct Runtime *next_watched;
  Listener fault_listener;

  // See inheritance.h.
  struct {
    void (*restart)(struct Runtime *runtime);
    bool is_dormant;
    size_t inherited_subsystems;  // Fewer than all, if the fork came during start-up.
    Listener first_use;
  } inheritance;

  // Each subsystem's state. It is NULL until that starts, and may stay so if no option asks for it.
#define SUBSYSTEM(Type, name) struct Type *name;
#include "runtime/kernel/subsystems.def"
#undef SUBSYSTEM

  // What each hears of. One that wants less for a while passes its own to events_listen.
  struct {
#define SUBSYSTEM(Type, name) Listener name;
#include "runtime/kernel/subsystems.def"
#undef SUBSYSTEM
  } listeners;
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
