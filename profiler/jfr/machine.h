// Events about the machine rather than the VM: its network's traffic, and its other processes.
// Both come from /proc, and without that there are none.

#ifndef NESTBOX_PROFILER_JFR_MACHINE_H
#define NESTBOX_PROFILER_JFR_MACHINE_H

#include <net/if.h>

#include "profiler/jfr/chunk.h"

typedef struct {
  char name[IF_NAMESIZE];
  uint64_t read_bytes, written_bytes;
} InterfaceCounts;

// Counters that only grow. The owner frees `interfaces.items`.
typedef struct {
  int64_t time_ns;
  ARRAY(InterfaceCounts) interfaces;
} NetworkCounts;

// Reading is apart from adding, so that no chunk is locked while we wait for the kernel.

NetworkCounts machine_read_network(void);
// Adds an event for each interface that had traffic between the two.
void machine_add_network(JfrChunk *chunk, const NetworkCounts *earlier, const NetworkCounts *later);

// Appends each process's id and its command line, each followed by a NUL.
void machine_read_processes(Buffer *out);
void machine_add_processes(JfrChunk *chunk, const Buffer *processes, int64_t now_ns);

#endif
