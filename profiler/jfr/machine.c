#include "profiler/jfr/machine.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

enum { MAX_COMMAND_LINE_BYTES = 4096 };

// After two lines of headings, each is "  eth0:", eight counters of what was received, and eight of
// what was sent. Bytes come first in both.
NetworkCounts machine_read_network(void) {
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

// A counter falls when its interface is made anew.
static double bits_per_second(uint64_t earlier, uint64_t later, int64_t time_ns) {
  return later > earlier ? (double)(later - earlier) * 8 * NS_PER_SECOND / (double)time_ns : 0;
}

void machine_add_network(JfrChunk *chunk, const NetworkCounts *earlier,
                         const NetworkCounts *later) {
  int64_t time_ns = MAX(later->time_ns - earlier->time_ns, 1);
  for (size_t i = 0; i < later->interfaces.count; i++) {
    const InterfaceCounts *is = &later->interfaces.items[i];
    for (size_t j = 0; j < earlier->interfaces.count; j++) {
      const InterfaceCounts *was = &earlier->interfaces.items[j];
      if (strcmp(was->name, is->name) != 0) continue;
      double read = bits_per_second(was->read_bytes, is->read_bytes, time_ns);
      double written = bits_per_second(was->written_bytes, is->written_bytes, time_ns);
      if (read == 0 && written == 0) continue;
      JFR_ADD(chunk, JFR_NETWORK_UTILIZATION, AS_INTEGER(later->time_ns), {.text = is->name},
              AS_INTEGER(read), AS_INTEGER(written));
    }
  }
}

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

void machine_read_processes(Buffer *out) {
  DIR *folder = opendir("/proc");
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (isdigit((unsigned char)entry->d_name[0])) read_process(entry->d_name, out);
  }
  closedir(folder);
}

void machine_add_processes(JfrChunk *chunk, const Buffer *processes, int64_t now_ns) {
  for (size_t at = 0; at < processes->length && !processes->failed;) {
    const char *id = processes->bytes + at, *command_line = id + strlen(id) + 1;
    JFR_ADD(chunk, JFR_SYSTEM_PROCESS, AS_INTEGER(now_ns), {.text = id}, {.text = command_line});
    at += strlen(id) + 1 + strlen(command_line) + 1;
  }
}
