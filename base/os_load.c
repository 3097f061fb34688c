#include "base/os_load.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

// Reads the start of a file as text, which is empty if that fails.
static void read_start(const char *path, char *text, size_t size) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = fd >= 0 ? read(fd, text, size - 1) : 0;
  text[MAX(length, 0)] = '\0';
  if (fd >= 0) close(fd);
}

// The file starts "1234 (name) R", and the name may hold anything.
bool os_thread_is_running(int kernel_id) {
  char path[64], text[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", kernel_id);
  read_start(path, text, sizeof text);
  const char *name_end = strrchr(text, ')');
  return !name_end || strncmp(name_end, ") R", 3) == 0;
}

// The file starts "cpu", then ticks by what they were spent on.
static void read_machine_ticks(OsUsage *usage) {
  enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPT, SOFT_INTERRUPT, STOLEN, COLUMNS };
  char text[256];
  read_start("/proc/stat", text, sizeof text);
  char *next = text + strcspn(text, " ");
  for (int column = 0; column < COLUMNS; column++) {
    uint64_t ticks = strtoull(next, &next, 10);
    usage->all_ticks += ticks;
    if (column != IDLE && column != IO_WAIT) usage->busy_ticks += ticks;
  }
}

static int64_t timeval_ns(struct timeval time) {
  return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

OsUsage os_usage_read(void) {
  struct rusage own = {0};
  getrusage(RUSAGE_SELF, &own);
  OsUsage usage = {.time_ns = clock_now_ns(),
                   .user_ns = timeval_ns(own.ru_utime),
                   .system_ns = timeval_ns(own.ru_stime)};
  read_machine_ticks(&usage);
  return usage;
}

// The counters move in steps, so over a short time a part can seem larger than the whole.
static double share(double part, double whole) { return whole > 0 ? fmin(part / whole, 1) : NAN; }

OsLoad os_load_between(const OsUsage *earlier, const OsUsage *later) {
  double capacity_ns =
      (double)(later->time_ns - earlier->time_ns) * (double)sysconf(_SC_NPROCESSORS_ONLN);
  return (OsLoad){
      .user = share((double)(later->user_ns - earlier->user_ns), capacity_ns),
      .system = share((double)(later->system_ns - earlier->system_ns), capacity_ns),
      .machine = share((double)later->busy_ticks - (double)earlier->busy_ticks,
                       (double)later->all_ticks - (double)earlier->all_ticks),
  };
}

// After two lines of headings, each is "  eth0:", eight counters of what was received, and eight of
// what was sent. Bytes come first in both.
NetworkCounts os_network_read(void) {
  enum { COUNTERS_EACH_WAY = 8 };
  NetworkCounts counts = {.time_ns = clock_now_ns()};
  SCOPED_BUFFER(text);
  Error ignored;
  if (!buffer_read_file(&text, "/proc/net/dev", &ignored) || !text.bytes) return counts;
  char *rest;
  for (char *line = strtok_r(text.bytes, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    char *next = strrchr(line, ':');
    if (!next) continue;
    *next++ = '\0';
    InterfaceCounts interface = {.read_bytes = strtoull(next, &next, 10)};
    for (int i = 0; i < COUNTERS_EACH_WAY; i++) interface.written_bytes = strtoull(next, &next, 10);
    (void)snprintf(interface.name, sizeof interface.name, "%s", line + strspn(line, " "));
    if (!ARRAY_PUSH(&counts.interfaces, interface)) break;
  }
  return counts;
}

enum { MAX_COMMAND_LINE_BYTES = 4096 };

// The kernel's own threads have no command line, and nor has a process that has just ended.
static void read_process(const char *id, Buffer *out) {
  SCOPED_BUFFER(path);
  SCOPED_BUFFER(words);
  Error ignored;
  buffer_printf(&path, "/proc/%s/cmdline", id);
  if (!buffer_read_file(&words, buffer_text(&path), &ignored) || words.length == 0) return;
  size_t length =
      MIN(words.length - (words.bytes[words.length - 1] == '\0'), MAX_COMMAND_LINE_BYTES);
  buffer_append(out, id, strlen(id) + 1);
  for (size_t i = 0; i < length; i++) buffer_append_byte(out, (uint8_t)words.bytes[i] ?: ' ');
  buffer_append_byte(out, '\0');
}

void os_processes_read(Buffer *out) {
  DIR *folder = opendir("/proc");
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (isdigit((unsigned char)entry->d_name[0])) read_process(entry->d_name, out);
  }
  closedir(folder);
}
