// The modules that are built in.

#ifndef NESTBOX_RUNTIME_KERNEL_BUILTIN_H
#define NESTBOX_RUNTIME_KERNEL_BUILTIN_H

#include "vm/native.h"

extern const BuiltinModule IO_MODULE, OS_MODULE, TIMER_MODULE, SCHEDULER_MODULE, THREAD_MODULE,
    DEBUG_MODULE, FFI_MODULE;

// The `debug` module's GlobalRef and WeakRef, which live with the reference tables.
extern const NativeMethod GLOBAL_REF_METHODS[], WEAK_REF_METHODS[];
NativeFn global_ref_allocate, weak_ref_allocate;
void weak_ref_finalize(void *payload);

// All of them, and then NULL.
extern const BuiltinModule *const BUILTIN_MODULES[];

// Returns NULL if there is none of that name.
const BuiltinModule *builtin_module_find(const char *name);

#endif
