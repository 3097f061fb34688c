// What the kernel says about who is using the processors and the network. On Linux, it is in /proc.

#ifndef NESTBOX_BASE_OS_LOAD_H
#define NESTBOX_BASE_OS_LOAD_H

#include <net/if.h>

#include "base/buffer.h"

// Tells whether a thread of this process has a processor or wants one. Without /proc, says that it
// does.
bool os_thread_is_running(int kernel_id);

// Counters that only grow. A load is the difference of two readings.
typedef struct {
  int64_t time_ns;
  int64_t user_ns;  // These two are this process's.
  int64_t system_ns;
  uint64_t busy_ticks;  // These two are the machine's, or 0 without /proc.
  uint64_t all_ticks;
} OsUsage;

OsUsage os_usage_read(void);

// Shares of all processors, from 0 to 1. NAN stands for one that could not be measured.
typedef struct {
  double user;
  double system;
  double machine;
} OsLoad;

OsLoad os_load_between(const OsUsage *earlier, const OsUsage *later);

typedef struct {
  char name[IF_NAMESIZE];
  uint64_t read_bytes, written_bytes;
} InterfaceCounts;

// Counters that only grow. The owner frees `interfaces.items`.
typedef struct {
  int64_t time_ns;
  ARRAY(InterfaceCounts) interfaces;
} NetworkCounts;

// Without /proc, these two find nothing.
NetworkCounts os_network_read(void);
// Appends each process's id and its command line, each followed by a NUL.
void os_processes_read(Buffer *out);

#endif
