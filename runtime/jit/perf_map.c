// --perf-map: names compiled code for Linux's perf.
//
// For an address in anonymous memory, perf looks in /tmp/perf-PID.map, where each line is a start,
// a size and a name. It reads that afterwards, and a line cannot be taken back. So under this
// option the compiler never uses an address twice (JitOptions).

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/console.h"
#include "base/output_file.h"
#include "runtime/jit/jit_places.h"
#include "runtime/kernel/subsystem.h"

typedef struct PerfMap {
  JitObserver observer;
  char path[32];
  int fd;
  int failure;  // An errno value.
} PerfMap;

// All threads and all runtimes append to the one file, each write whole.
static void write_lines(PerfMap *map, const Buffer *lines) {
  int failure = lines->failed ? ENOMEM : write_fully(map->fd, buffer_text(lines), lines->length);
  if (failure) STORE_RELAXED(map->failure, failure);
}

static void begin_line(const uint8_t *start, const uint8_t *end, Buffer *out) {
  buffer_printf(out, "%" PRIxPTR " %tx ", (uintptr_t)start, end - start);
}

static void on_opened(void *context, UNUSED Thread *thread, const uint8_t *start, size_t size) {
  SCOPED_BUFFER(line);
  begin_line(start, start + size, &line);
  buffer_append_text(&line, "[entering and leaving compiled code]\n");
  write_lines(context, &line);
}

static bool is_same_line(JitPlace a, JitPlace b) {
  return a.function == b.function && jit_place_line(a) == jit_place_line(b);
}

static void on_compiled(void *context, UNUSED Thread *thread, const JitBlock *block) {
  SCOPED_BUFFER(lines);
  const JitMark *end = block->marks + block->mark_count;
  for (const JitMark *first = block->marks, *next = first; first < end; first = next) {
    while (next < end && is_same_line(next->place, first->place)) next++;
    const uint8_t *code_end = next < end ? next->code : block->code + block->size;
    if (code_end == first->code) continue;
    begin_line(first->code, code_end, &lines);
    jit_place_append(first->place, &lines);
    buffer_append_byte(&lines, '\n');
  }
  write_lines(context, &lines);
}

static bool is_wanted(const Runtime *runtime) { return runtime->options.perf_map; }

// An earlier process with our id may have left a map. The folder is everyone's, so no link is
// followed.
static bool start(Runtime *runtime, Error *error) {
  static pid_t emptied_for;
  PerfMap *map = runtime->perf_map;
  pid_t process = getpid();
  bool is_first = __atomic_exchange_n(&emptied_for, process, __ATOMIC_RELAXED) != process;
  snprintf(map->path, sizeof map->path, "/tmp/perf-%d.map", process);
  int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  map->fd = open(map->path, flags | (is_first ? O_TRUNC : 0), 0600);
  if (map->fd < 0) return error_set_errno(error, errno, "cannot write %s", map->path);
  map->observer = (JitObserver){map, on_compiled, .opened = on_opened};
  if (runtime->jit) jit_observe(runtime->jit, &map->observer);
  return true;
}

static bool destroy(Runtime *runtime) {
  PerfMap *map = runtime->perf_map;
  if (map->fd < 0) return true;
  if (close(map->fd) != 0 && !map->failure) map->failure = errno;
  if (map->failure) {
    Error error;
    error_set_errno(&error, map->failure, "cannot write %s", map->path);
    runtime_output_failed(runtime, &error);
  } else if (runtime->has_started) {
    console_notice("wrote %s, which perf report finds by itself", map->path);
  }
  return true;
}

const Subsystem perf_map_subsystem = {
    .name = "perf map",
    .is_wanted = is_wanted,
    .size = sizeof(PerfMap),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .destroy = destroy,
};
