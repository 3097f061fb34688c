#include "profiler/jfr/machine.h"

#include "base/clock.h"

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

void machine_add_processes(JfrChunk *chunk, const Buffer *processes, int64_t now_ns) {
  for (size_t at = 0; at < processes->length && !processes->failed;) {
    const char *id = processes->bytes + at, *command_line = id + strlen(id) + 1;
    JFR_ADD(chunk, JFR_SYSTEM_PROCESS, AS_INTEGER(now_ns), {.text = id}, {.text = command_line});
    at += strlen(id) + 1 + strlen(command_line) + 1;
  }
}
