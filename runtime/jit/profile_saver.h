// --jit-profile: remembers what was hot, so that the next run need not find out again.
//
// At start-up the file is read, and each function that it names is marked as it is compiled to
// bytecode. Meanwhile the compiler tells us what this run compiles. A daemon merges that into the
// file, soon at first and then ever less often, since a host may be killed rather than shut down.
// A run that has learned nothing new starts no thread and writes nothing.

#ifndef NESTBOX_RUNTIME_JIT_PROFILE_SAVER_H
#define NESTBOX_RUNTIME_JIT_PROFILE_SAVER_H

#include "runtime/kernel/runtime.h"

// Joins the daemon, and saves for the last time. It does nothing if there is no saver.
void profile_saver_stop(Runtime *runtime);

#endif
