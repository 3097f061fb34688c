// The subsystem that gives a Runtime its compiler to machine code (jit/jit.h).
//
// `runtime->jit` stays NULL with --jit=off, in a build with JIT=no, on a processor that lacks an
// instruction, and under the tools that watch every call, which need the interpreter.
//
// The other files here are tools that look inside it, each through jit/observer.h.

#ifndef NESTBOX_RUNTIME_JIT_JIT_SUBSYSTEM_H
#define NESTBOX_RUNTIME_JIT_JIT_SUBSYSTEM_H

#include "runtime/kernel/runtime.h"

// Completes "The compiler is off, because...", or returns NULL.
const char *jit_why_off(const Runtime *runtime);

// The stage "Delete jit".
void stage_delete_jit(Runtime *runtime);

#endif
