// The VM's hooks in an embedded runtime, which pass output, errors and imports on to the functions
// of the host's WrenConfiguration.

#ifndef NESTBOX_RUNTIME_EMBED_HOST_HOOKS_H
#define NESTBOX_RUNTIME_EMBED_HOST_HOOKS_H

#include "runtime/embed/host.h"

extern const VmHooks HOST_HOOKS;

// Lets scripts import a built-in module. Returns false if there is none of that name.
MUST_CHECK bool host_allow_module(WrenVM *vm, const char *name);

#endif
