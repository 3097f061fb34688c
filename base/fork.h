// Surviving a fork, which copies all of memory but only the thread that calls it.
//
// Whatever the other threads were in the middle of stays so for ever in the child: a lock is held,
// a table is half grown, a daemon never wakes. There are two remedies, and most code needs neither.
//
// What can simply begin again notes the *generation* in which it was made, which is one higher in
// each child. So a Mutex is free there, a Condition has no waiters, a Daemon starts a new thread at
// its next wake, and an OutputFile writes nothing. The fork itself waits for none of them, since a
// lock may be held by a thread that is blocked on a full pipe.
//
// What the child needs whole is brought to rest by a hook. The threads of every VM are suspended
// (vm/fork.c), so that covers all that only runnable threads change. runtime/kernel/inheritance.h
// says what becomes of the subsystems.

#ifndef NESTBOX_BASE_FORK_H
#define NESTBOX_BASE_FORK_H

#include <sys/types.h>

#include "base/macros.h"

// Changes only while the process has one thread.
extern uint32_t fork_generation __attribute__((visibility("hidden")));

// Hooks prepare in this order, and finish in the opposite one.
typedef enum {
  FORK_PROCESS,  // What the runtimes share.
  FORK_THREADS,
  FORK_HEAP,  // Whatever a runnable thread may wait for, and so must not be held any earlier.
  FORK_LOCKS,
  FORK_STAGE_COUNT
} ForkStage;

// Any function may be left out. `in_child` should start no thread and open no file, since the child
// may be about to call exec, to close its descriptors, or to enter a namespace.
typedef struct ForkHook {
  ForkStage stage;
  void (*prepare)(void);
  void (*in_parent)(void);
  void (*in_child)(void);
  struct ForkHook *next;
} ForkHook;

// Defines a file's hook, from the members of a ForkHook. It is added before the host's code runs,
// so a host's own handlers come outside ours, and may wait for a thread that is calling a VM.
#define FORK_HOOK(...)                                                                             \
  static ForkHook fork_hook;                                                                       \
  __attribute__((constructor(101))) static void add_fork_hook(void) { fork_add_hook(&fork_hook); } \
  static ForkHook fork_hook = {.stage = __VA_ARGS__}

void fork_add_hook(ForkHook *hook);

// For a caller that has suspended the threads itself, and whose child only reads the heap and then
// calls _exit. It runs only the hooks from FORK_HEAP on.
pid_t fork_to_read_heap(void);

// Forks run no hook from now on. A plug-in that has linked the static library may be unloaded.
void fork_stop_watching(void);

#endif
