// Modules, and importing them.
//
// A module's body runs as an ordinary call in the fiber that first imports it. Another thread that
// imports it meanwhile waits for the body to end, unless the two would then wait for each other;
// that is a cyclic import, and like any other it sees the module as far as it has got.

#ifndef NESTBOX_VM_MODULE_H
#define NESTBOX_VM_MODULE_H

#include "vm/thread.h"

struct Module {
  Object header;
  String *name;
  String *short_name;  // With no folder or extension: "main" for "./src/main".
  String *path;        // Of its file, or NULL.
  String *source;      // The first text compiled into it, which is its body's, or NULL.
  Map *variables;      // From name to Variable, the core classes first.
  const BuiltinModule *builtin;
  NameClaim *claim;       // On its short name, once it has been compiled. See naming.h.
  const char *long_name;  // For when that is contested.
  // Until its body has ended: the thread that began it, and the fiber that it runs in.
  Thread *loader;
  Fiber *fiber;
};

// What the runtime finds for a name: either `text` or `builtin`.
typedef struct {
  String *text;
  String *path;  // Optional.
  const BuiltinModule *builtin;
  bool is_final;  // The runtime must not be asked for this name again, even if `text` is faulty.
} ModuleSource;

// All of these take the compiler's lock themselves. Those that return a pointer return NULL after
// raising an error, but for the two that only find.

Module *module_find(Thread *thread, const char *name);
// Returns the module of that name, which is made if there is none yet. `path` may be NULL.
Module *module_open(Thread *thread, const char *name, const char *path);

Variable *module_find_variable(Thread *thread, const Module *module, const char *name);
List *module_variable_names(Thread *thread, const Module *module);

// Resolves, loads and compiles. If the module is new, `*body` is the function for the caller to
// run, and module_end_loading must follow; otherwise it is NULL.
Module *module_import(Thread *thread, const Module *importer, String *name, Function **body);
void module_end_loading(Thread *thread, Module *module);

// These end the loading of the modules whose bodies will never finish: those in a failed fiber, and
// those of a thread that is leaving.
void modules_end_loading_in(Thread *thread, const Fiber *fiber);
void modules_abandon_loading(Thread *thread);

// For the core library: a module that is not registered, with the core module's variables if there
// is one yet.
Module *module_new(Thread *thread, String *name);

#endif
