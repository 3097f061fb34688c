// Shared libraries of foreign methods, for --native.
//
// A library is written against wren.h as a host would be, and exports the hooks that nestbox.h
// lists. It needs a WrenVM to call. An embedded runtime has its host's; on the command line there
// is no host, so the libraries share one that is made for them.

#ifndef NESTBOX_RUNTIME_EMBED_LIBRARIES_H
#define NESTBOX_RUNTIME_EMBED_LIBRARIES_H

#include <wren.h>

#include "runtime/kernel/runtime.h"

// Runs the unload hooks in the opposite order, once no finalizer is left to run.
void native_libraries_unload(Runtime *runtime);

// The runtime must be embedded, or have libraries.
WrenVM *host_of(const Runtime *runtime);

// The VM's hooks. They ask the host, if there is one, and then each library.
void native_libraries_bind_class(Thread *thread, Class *class);
void native_libraries_bind_method(Thread *thread, const Class *class, bool is_static,
                                  const char *signature, NativeBinding *binding);

#endif
