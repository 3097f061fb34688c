// What a forked child makes of a runtime that it has inherited.
//
// The subsystems that the language stands on survive, since only runnable threads change them, and
// those were suspended. The rest, which is every diagnostic, may have been caught in mid-step by
// the fork, and hold what the parent has measured. The child forgets them without looking at them.
//
// The runtime is then *dormant*. Most children call exec or never touch the VM, and they get no
// thread, no file and no signal handler. The first use wakes it, which starts the forgotten
// subsystems afresh, with the output paths that have %p in them.

#ifndef NESTBOX_RUNTIME_KERNEL_INHERITANCE_H
#define NESTBOX_RUNTIME_KERNEL_INHERITANCE_H

#include "runtime/kernel/runtime.h"

// The VM's hook.
void runtime_inherit(Vm *vm, Thread *survivor);

static inline bool runtime_is_dormant(const Runtime *runtime) {
  return LOAD_ACQUIRE(runtime->inheritance.is_dormant);
}

// Does nothing unless it is dormant. The next instruction of any script does this by itself. The
// caller must not be runnable.
void runtime_wake(Runtime *runtime);

#endif
