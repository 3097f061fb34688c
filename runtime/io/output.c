#include "runtime/io/output.h"

#include <stdlib.h>

#include "base/console.h"
#include "runtime/io/stalled_streams.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "vm/errors.h"

// A longer line is written in pieces, so that memory stays bounded.
enum { MAX_HELD_BYTES = 1 << 20 };

typedef struct Output {
  // Both change under the thread list's lock.
  size_t thread_count;
  Buffer orphaned;  // The unfinished lines of threads that left without releasing them.
} Output;

static void on_attach(void *context, UNUSED const Event *event) {
  Output *output = context;
  STORE_RELAXED(output->thread_count, output->thread_count + 1);
}

static void free_line(Buffer *line) {
  buffer_free(line);
  free(line);
}

// Whoever writes a line owns it meanwhile, since shutdown may abandon the thread in mid-write.
static Buffer *take_line(Thread *thread) {
  Buffer *line = thread->data[THREAD_DATA_OUTPUT];
  thread->data[THREAD_DATA_OUTPUT] = NULL;
  return line;
}

static void on_detach(void *context, const Event *event) {
  Output *output = context;
  STORE_RELAXED(output->thread_count, output->thread_count - 1);
  Buffer *line = take_line(event->thread);
  if (!line) return;
  buffer_append(&output->orphaned, buffer_text(line), line->length);
  free_line(line);
}

ALWAYS_INLINE int write_natively(Thread *thread, const char *bytes, size_t length,
                                 bool add_newline) {
  SCOPED_STATE(thread, THREAD_NATIVE);
  return console_write(bytes, length, add_newline);
}

// The console remembers a failure, so the next write or the end of the run reports it.
void output_release_line(Thread *thread) {
  Buffer *line = take_line(thread);
  if (!line) return;
  write_natively(thread, line->bytes, line->length, false);
  free_line(line);
}

static bool hold(Thread *thread, const char *bytes, size_t length) {
  void **slot = &thread->data[THREAD_DATA_OUTPUT];
  if (length == 0) return true;
  if (!*slot && !(*slot = calloc(1, sizeof(Buffer)))) return false;
  Buffer *line = *slot;
  buffer_append(line, bytes, length);
  bool was_held = !line->failed;
  line->failed = false;
  return was_held;
}

// Writes the held line and `bytes` as one.
static int write_after_held(Thread *thread, const char *bytes, size_t length, bool add_newline) {
  if (!thread->data[THREAD_DATA_OUTPUT] || length > MAX_HELD_BYTES ||
      !hold(thread, bytes, length)) {
    output_release_line(thread);
    return write_natively(thread, bytes, length, add_newline);
  }
  Buffer *line = take_line(thread);
  int failure = write_natively(thread, line->bytes, line->length, add_newline);
  free_line(line);
  return failure;
}

// Writes up to the last newline, and holds the rest. If there is no room, a line may be split.
static int write_whole_lines(Thread *thread, const char *bytes, size_t length) {
  const char *newline = memrchr(bytes, '\n', length);
  size_t whole = newline ? (size_t)(newline - bytes) + 1 : 0;
  int failure = whole > 0 ? write_after_held(thread, bytes, whole, false) : 0;
  const Buffer *line = thread->data[THREAD_DATA_OUTPUT];
  bool fits = (line ? line->length : 0) + length - whole <= MAX_HELD_BYTES;
  if (failure || (fits && hold(thread, bytes + whole, length - whole))) return failure;
  return write_after_held(thread, bytes + whole, length - whole, false);
}

// An error that a script could catch would let a loop print into the void for ever.
COLD static bool fail(Thread *thread, int failure) {
  Runtime *runtime = runtime_of(thread);
  if (!runtime->is_embedded) runtime_exit(runtime, ENDING_ERROR, STATUS_IO_ERROR);
  raise_error(thread, "Cannot write standard output: %s.", strerror(failure));
  return false;
}

bool output_write(Thread *thread, const char *bytes, size_t length, bool add_newline) {
  const Output *output = runtime_of(thread)->output;
  int failure;
  if (!add_newline && output && LOAD_RELAXED(output->thread_count) > 1) {
    failure = write_whole_lines(thread, bytes, length);
  } else if (UNLIKELY(thread->data[THREAD_DATA_OUTPUT])) {
    failure = write_after_held(thread, bytes, length, add_newline);
  } else {
    failure = write_natively(thread, bytes, length, add_newline);
  }
  return LIKELY(failure == 0) || fail(thread, failure);
}

void output_flush_all(Runtime *runtime) {
  Thread *self = thread_list_find_current(runtime->vm->threads);
  if (self) {
    SCOPED_STATE(self, THREAD_RUNNABLE);
    output_release_line(self);
  }
  console_flush();
}

void output_finish(Runtime *runtime) {
  int failure = console_flush();
  if (runtime->is_embedded || (failure == 0 && !stalled_streams_lost_output())) return;
  Error error;
  error_set(&error, "cannot write standard output: %s",
            failure ? strerror(failure) : "nothing is reading it");
  runtime_output_failed(runtime, &error);
}

static bool is_wanted(const Runtime *runtime) { return !runtime->is_embedded; }

static bool destroy(Runtime *runtime) {
  Buffer *orphaned = &runtime->output->orphaned;
  console_write(orphaned->bytes, orphaned->length, false);
  buffer_free(orphaned);
  return true;
}

static void leave_lines_to_parent(Runtime *runtime, UNUSED Thread *survivor) {
  buffer_truncate(&runtime->output->orphaned, 0);
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    Buffer *line = take_line(thread);
    if (line) free_line(line);
  }
}

const Subsystem output_subsystem = {
    .name = "output",
    .survives_fork = true,
    .after_fork = leave_lines_to_parent,
    .is_wanted = is_wanted,
    .size = sizeof(Output),
    .destroy = destroy,
    .handlers = {[EVENT_THREAD_ATTACH] = on_attach, [EVENT_THREAD_DETACH] = on_detach},
};
