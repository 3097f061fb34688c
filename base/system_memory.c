#include "base/system_memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/buffer.h"

// Returns SIZE_MAX if there is no such file, or it says "max".
static size_t read_limit(const char *path) {
  SCOPED_BUFFER(text);
  size_t limit = buffer_read_file(&text, path, &(Error){0}) ? strtoull(text.bytes, NULL, 10) : 0;
  return limit > 0 ? limit : SIZE_MAX;
}

// A group is bound by its ancestors' limits too.
static size_t lowest_limit(const char *mount, const char *controllers, char *group,
                           const char *file) {
  size_t lowest = SIZE_MAX;
  for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
    *end = '\0';
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s/%s", mount, controllers, group, file);
    size_t limit = read_limit(path);
    lowest = MIN(lowest, limit);
  }
  return lowest;
}

static bool includes_memory(const char *controllers) {
  const char *found = strstr(controllers, "memory");
  return found && (found == controllers || found[-1] == ',') &&
         strchr(",", found[strlen("memory")]);
}

// Each line is "NUMBER:CONTROLLERS:GROUP". Version 2 has one line, which names no controllers.
size_t system_memory_cgroup_limit(const char *membership_path, const char *mount) {
  SCOPED_BUFFER(membership);
  size_t lowest = SIZE_MAX;
  if (!buffer_read_file(&membership, membership_path, &(Error){0})) return lowest;
  for (char *rest = membership.bytes, *line; (line = strsep(&rest, "\n"));) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || (*controllers && !includes_memory(controllers))) continue;
    const char *file = *controllers ? "memory.limit_in_bytes" : "memory.max";
    size_t limit = lowest_limit(mount, controllers, line, file);
    lowest = MIN(lowest, limit);
  }
  return lowest;
}

size_t system_memory_bytes(void) {
  size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  size_t limit = system_memory_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup");
  return MIN(machine, limit);
}

// Each starts with its size. Only that page is ever touched.
static size_t *reserve_parts[2];

static rlim_t limit_on(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

size_t system_memory_mapping_limit(void) {
  rlim_t limit = MIN(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA));
  return limit == RLIM_INFINITY ? SIZE_MAX : limit;
}

void system_memory_hold_reserve(void) {
  size_t limit = system_memory_mapping_limit();
  for (size_t i = 0; limit != SIZE_MAX && i < COUNT_OF(reserve_parts); i++) {
    if (LOAD_RELAXED(reserve_parts[i])) continue;
    size_t size = i == 0 ? limit / 64 : limit / 64 * 3, *none = NULL;
    size_t *part = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (part == MAP_FAILED) continue;
    *part = size;
    if (!__atomic_compare_exchange_n(&reserve_parts[i], &none, part, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED)) {
      munmap(part, size);
    }
  }
}

void system_memory_release_reserve(void) {
  size_t *part = NULL;
  for (size_t i = 0; !part && i < COUNT_OF(reserve_parts); i++) {
    part = __atomic_exchange_n(&reserve_parts[i], NULL, __ATOMIC_ACQUIRE);
  }
  if (part) munmap(part, *part);
}

void system_memory_prefer_huge_pages(void *start, size_t size) {
  madvise(start, size, MADV_HUGEPAGE);
}

void system_memory_avoid_huge_pages(void *start, size_t size) {
  madvise(start, size, MADV_NOHUGEPAGE);
}
