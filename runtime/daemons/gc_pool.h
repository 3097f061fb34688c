// The GC thread pool: the workers that mark for the concurrent collector while scripts run.
//
// Each runtime has its own, of --gc-threads workers, though all work on the one heap. A worker is a
// Daemon, so its thread starts only when a cycle first proves too long to be done on the spot.

#ifndef NESTBOX_RUNTIME_DAEMONS_GC_POOL_H
#define NESTBOX_RUNTIME_DAEMONS_GC_POOL_H

#include "runtime/kernel/runtime.h"

// The shutdown stage. It joins the workers.
void gc_pool_stop(Runtime *runtime);

#endif
