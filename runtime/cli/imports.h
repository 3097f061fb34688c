// How the command-line VM finds modules.
//
// The VM knows a module by its name, which is what error traces show, and we know a file by its
// real path. Resolving ties the two together: the first import that reaches a file names it, and
// every later one gets that name, however it spells the path. docs/imports.md has the rules.

#ifndef NESTBOX_RUNTIME_CLI_IMPORTS_H
#define NESTBOX_RUNTIME_CLI_IMPORTS_H

#include "runtime/kernel/runtime.h"

// Appends the name of the module in a script's file: "./src/main" for "src/main.wren". That
// module's `path` must be the file's real path; one with no path imports from the working
// directory.
void imports_name_script(const char *path, Buffer *name);

// The VM's hooks.
String *imports_resolve(Thread *thread, const Module *importer, String *name);
bool imports_load(Thread *thread, String *name, ModuleSource *source);

// Appends where an import looked, if `error` is that of one that failed.
void imports_explain_failure(Thread *thread, Value error, Buffer *out);

#endif
