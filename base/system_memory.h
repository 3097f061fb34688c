// How much memory this process may use.

#ifndef NESTBOX_BASE_SYSTEM_MEMORY_H
#define NESTBOX_BASE_SYSTEM_MEMORY_H

#include <stddef.h>

// Returns the machine's memory, or the lowest limit on the process's cgroups if that is less.
size_t system_memory_bytes(void);

// Returns the lowest limit that applies to a process, or SIZE_MAX. `membership_path` leads to its
// /proc/PID/cgroup, and `mount` is where the cgroup file systems are.
size_t system_memory_cgroup_limit(const char *membership_path, const char *mount);

// This is only advice, and counts only for memory that has not been touched yet.
void system_memory_prefer_huge_pages(void *start, size_t size);

#endif
