// A Subsystem describes one part of the Runtime to the kernel, which then starts it, connects it
// and deletes it without knowing what it does.
//
// To add one, define its descriptor beside its code and give it a row in subsystems.def. If it has
// work to do at shutdown, give that a row in the table of stages in runtime/shutdown.c.

#ifndef NESTBOX_RUNTIME_KERNEL_SUBSYSTEM_H
#define NESTBOX_RUNTIME_KERNEL_SUBSYSTEM_H

#include "runtime/kernel/command.h"

// Any member but the name may be left out.
typedef struct {
  const char *name;

  // Checks its options, before anything has started.
  bool (*validate)(const Options *options, Error *error);
  // If this says no, its state stays NULL and only its commands and modules exist.
  bool (*is_wanted)(const Runtime *runtime);
  // Of its state, which the kernel zeroes, puts in the Runtime, and frees at the end. With 0, the
  // subsystem minds that member itself.
  size_t size;
  // Runs on the first thread, which is native. Its stages and `destroy` follow even if it fails.
  bool (*start)(Runtime *runtime, Error *error);
  ExitStatus failure;  // The status if it does; 70 by default.
  // Runs if it has a state, once all have started. Until then no earlier run's file may be harmed.
  void (*after_start_up)(Runtime *runtime);
  // Runs once the VM has no threads. Returns false if one that was left behind may use the state.
  bool (*destroy)(Runtime *runtime);
  // Any thread may use the state. If one is left behind, it is not destroyed, and so not freed.
  bool outlasts_threads;

  // A forked child forgets the state, and calls `start` again: see inheritance.h. One that scripts
  // depend on survives instead, and must be changed only by runnable threads, or under the thread
  // list's lock. It hears of the lost threads as detached, after `after_fork`.
  bool survives_fork;
  void (*after_fork)(Runtime *runtime, Thread *survivor);

  // These get its state as their context, from the moment that `start` has succeeded.
  EventHandler *handlers[EVENT_COUNT];
  // Names the objects that it holds. All threads are suspended.
  void (*visit_roots)(Runtime *runtime, RootVisitor *visit, void *context);
  const Command *commands;              // For live control. Ended by one with no name.
  const BuiltinModule *const *modules;  // Ended by NULL.
} Subsystem;

#define MODULES(...) ((const BuiltinModule *const[]){__VA_ARGS__, NULL})

#define SUBSYSTEM(Type, name) extern const Subsystem name##_subsystem;
#include "runtime/kernel/subsystems.def"
#undef SUBSYSTEM

MUST_CHECK bool subsystems_validate(const Options *options, Error *error);
ExitStatus subsystems_start(Runtime *runtime, Error *error);
// For a forked child: forgets those that do not survive, and later starts them again.
void subsystems_inherit(Runtime *runtime, Thread *survivor);
void subsystems_restart(Runtime *runtime);
// Each is a span in the trace.
void subsystems_delete(Runtime *runtime);
// The VM's hook.
void subsystems_visit_roots(Vm *vm, RootVisitor *visit, void *context);

// Returns the command of that number, counting through all subsystems, or NULL past the last.
const Command *subsystems_command(size_t number);

// The VM's own modules and every subsystem's, and then NULL.
enum { MAX_BUILTIN_MODULES = 32 };
const BuiltinModule *const *builtin_modules(void);
// Returns NULL if there is none of that name.
const BuiltinModule *builtin_module_find(const char *name);

#endif
