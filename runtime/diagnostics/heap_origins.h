// Takes the profiler's followed samples (profiler/sampler/origins.h) to the heap dumper
// (hprof/writer/sites.h), since those two know nothing of each other.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_HEAP_ORIGINS_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_HEAP_ORIGINS_H

#include "hprof/writer/sites.h"
#include "runtime/kernel/runtime.h"

// It gives no sites unless allocations are being followed.
HprofSiteSource heap_origins_source(Runtime *runtime);

#endif
