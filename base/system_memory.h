// How much memory this process may use.

#ifndef NESTBOX_BASE_SYSTEM_MEMORY_H
#define NESTBOX_BASE_SYSTEM_MEMORY_H

#include <stddef.h>

// Returns the machine's memory, or the lowest limit on the process's cgroups if that is less.
size_t system_memory_bytes(void);

// Returns the lowest limit that applies to a process, or SIZE_MAX. `membership_path` leads to its
// /proc/PID/cgroup, and `mount` is where the cgroup file systems are.
size_t system_memory_cgroup_limit(const char *membership_path, const char *mount);

// Returns the lower of `ulimit -v` and `-d`, in bytes, or SIZE_MAX.
size_t system_memory_mapping_limit(void);

// Under `ulimit -v` or `-d`, a full heap leaves malloc nothing, just when a dump is wanted. So a
// sixteenth of the limit is held back, in two parts. The first call maps whichever are missing, and
// the second gives up one. Without such a limit they do nothing.
void system_memory_hold_reserve(void);
void system_memory_release_reserve(void);

enum { HUGE_PAGE_BYTES = 2 << 20 };

// This is only advice, and counts only for memory that has not been touched yet.
void system_memory_prefer_huge_pages(void *start, size_t size);
// Takes that back. Otherwise Linux fills in a huge page of which any part is in use, in its own
// time.
void system_memory_avoid_huge_pages(void *start, size_t size);

#endif
