// Events about the machine rather than the VM: its network's traffic, and its other processes.

#ifndef NESTBOX_PROFILER_JFR_MACHINE_H
#define NESTBOX_PROFILER_JFR_MACHINE_H

#include "base/os_load.h"
#include "profiler/jfr/chunk.h"

// Reading (base/os_load.h) is apart from adding, so that no chunk is locked while we wait for the
// kernel.

// Adds an event for each interface that had traffic between the two.
void machine_add_network(JfrChunk *chunk, const NetworkCounts *earlier, const NetworkCounts *later);

// `processes` is from os_processes_read.
void machine_add_processes(JfrChunk *chunk, const Buffer *processes, int64_t now_ns);

#endif
