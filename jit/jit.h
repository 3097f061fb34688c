// The compiler from bytecode to machine code. Start reading here; docs/jit.md has the whole story.
//
// It works by *lazy basic-block versioning*. It compiles a path only when the program is about to
// take it, and so can look at the real values. It emits a *guard* that they are of the same types
// next time, and from there on knows those types. A guard that fails leads to another *version* of
// the code, for other types. There is no profile and no intermediate form: all that the compiler
// knows is in one Context, which is also what it takes to go back to the interpreter.
//
//   context.h     what is known, and where values are      translate.c   the main loop
//   survey.h      what a function's code ahead will need   registers.c   boxing and spilling
//   cache.h       a thread's code, and its limits          guards.c      learning types
//   stubs.h       paths that are not compiled yet          versions.c    where paths meet
//   routines.h    entering, returning, switching fibers    calls.c       sends and inlining
//   observer.h    what tools are told                      helpers.c     calling C
//   machine/      the assemblers, and executable memory    numbers.c, objects.c, sequences.c,
//   loops.c
//
// Frames are the interpreter's, and hold no machine addresses. They may be out of date while
// compiled code runs, but are whole by the time that anything else can look at them. So errors,
// fibers, the collector and the diagnostics know nothing of the compiler.
//
// Each thread has a cache of its own, so that nobody patches code which another is running.

#ifndef NESTBOX_JIT_JIT_H
#define NESTBOX_JIT_JIT_H

#include "jit/observer.h"
#include "vm/vm.h"

typedef struct Jit Jit;

typedef struct {
  bool is_eager;      // Compile everything the first time that it runs.
  size_t code_limit;  // For each thread, in bytes. 0 gives the most, which is 4 MB.
  // For Linux's perf, which names only anonymous memory, and each address only once.
  bool keeps_addresses;
  bool is_unpadded;  // For a listing, which is then the same on each processor of a family.
} JitOptions;

// Tells whether this processor and this build can run compiled code.
bool jit_is_supported(void);

// Sets the VM's hooks, before it has a second thread. It takes no more memory until some code is
// hot. Returns NULL if memory ran out.
Jit *jit_new(Vm *vm, JitOptions options);
// From here on nothing is compiled, and threads leave compiled code at their next chance.
void jit_stop(Jit *jit);
// The VM's thread list must have been deleted.
void jit_free(Jit *jit);
// For a forked child, which must not share its parent's code. It drops the observers too.
void jit_after_fork(Jit *jit);

// Drops all compiled code, as a tool must after it has changed an instruction or a frame. Any
// function may be inlined in any other, so none is spared. A thread that is held or in native code
// runs no more of it, and any other at most the rest of its line. The caller must not hold the
// thread list's lock.
void jit_drop_code(Jit *jit, const char *reason);

// Has the calling thread compile the function at its next call, and other threads within 256,
// unless it is so short that it is compiled only as part of its callers. That holds for the copies
// that a class statement makes later. No other thread may be running it yet.
void jit_mark_hot(Thread *thread, Function *function);

// The observer stays until jit_stop, and must stay allocated until the threads have been evicted.
void jit_observe(Jit *jit, JitObserver *observer);

#endif
