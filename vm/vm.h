// A Vm is the language's state: core classes, symbols, modules and threads.
//
// It knows nothing of files, terminals, hosts or diagnostics. The runtime above it supplies those
// through VmHooks, for what the VM needs done, and listens to its events (events.h).

#ifndef NESTBOX_VM_VM_H
#define NESTBOX_VM_VM_H

#include "base/trace.h"
#include "gc/finalizers.h"
#include "gc/weak_table.h"
#include "vm/compiler/compiler.h"
#include "vm/module.h"
#include "vm/symbols.h"
#include "vm/thread_list.h"
#include "vm/visitor.h"

// Each hook runs on a runnable thread, and may change its state unless it says otherwise. A hook
// that returns false or NULL has raised an error.
typedef struct {
  // System.print and its like.
  bool (*write)(Thread *thread, const char *bytes, size_t length, bool add_newline);
  void (*report_compile_error)(Thread *thread, const CompileError *error);
  // Nothing has caught `error`. The thread's stack is still as it was when that was raised.
  void (*report_runtime_error)(Thread *thread, Value error);

  // Turns the text of an import into the name that identifies the module.
  String *(*resolve_module)(Thread *thread, const Module *importer, String *name);
  bool (*load_module)(Thread *thread, String *name, ModuleSource *source);

  // The rest may be NULL. These two leave their result alone if the host has nothing to bind.
  void (*bind_foreign_class)(Thread *thread, Class *class);
  void (*bind_foreign_method)(Thread *thread, const Class *class, bool is_static,
                              const char *signature, NativeBinding *binding);

  // Runs the finalizers that are due. `after_request` tells that the script asked for the
  // collection, and must not go on until they have all run.
  void (*run_finalizers)(Thread *thread, bool after_request);
  // Names the roots that the runtime holds. All threads are suspended.
  void (*visit_roots)(Vm *vm, RootVisitor *visit, void *context);
  // Runs in a forked child, with nobody runnable, before all threads but `survivor` are detached.
  // That is NULL if the thread that forked is not attached.
  void (*after_fork)(Vm *vm, Thread *survivor);
} VmHooks;

typedef struct {
  VmHooks hooks;
  void *owner;  // For the hooks.
  Trace *trace;
  int32_t max_depth;
  bool is_gc_stressed;
  bool frames_every_call;  // Give getters and setters frames too, for tools that watch calls.
  CompilerViews views;
} VmOptions;

// All that the VM knows of a compiler to machine code. Without one, these are NULL.
typedef struct {
  void *context;
  // The thread's fiber has come to a place whose heat has run over (thread.h), and has been saved.
  // This may run it, and others, for any time. Returns false if an error has been raised.
  bool (*run_hot_code)(Thread *thread);
  // Returns once no thread is running code that takes a variable for a constant (variable.h).
  void (*forget_variable)(Thread *thread);
} JitHooks;

// A root block.
struct Vm {
  VmOptions options;
  JitHooks jit;
  ThreadList *threads;
  CoreClasses core;
  SymbolTable symbols;

  Mutex compiler_lock;  // Guards the two maps, and what is in the modules.
  Map *modules;         // By name.
  Map *faulty_sources;  // By name: those that did not compile, and cannot be asked for again.
  Module *core_module;
  NameClaims name_claims;

  List *foreign_classes;  // Their instances are pointer-free, and cannot keep them alive.
  GcFinalizers finalizers;
  GcWeakTable native_bytes;  // See gc/native_bytes.h.
  uint64_t declared_bytes;   // Atomic. The sum of all its growth.

  String *byte_strings[256];  // Each string of one byte, once it has been needed.
  String *out_of_memory;      // Made in advance.
  uint64_t last_function_id;
  bool is_stressed;         // From the end of start-up on.
  bool has_parked_a_fiber;  // Until then, every fiber that has run is some thread's.
  int64_t start_ns;
};

// Returns a VM with no threads and no core library yet, or NULL.
Vm *vm_new(const VmOptions *options, Error *error);
// Builds the core library, on the VM's first thread.
MUST_CHECK bool vm_bootstrap(Thread *thread, Error *error);
// The thread list must have been deleted, and `threads` set to NULL.
void vm_free(Vm *vm);

#endif
