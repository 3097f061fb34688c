#include "runtime/diagnostics/heap_dumps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/system_memory.h"
#include "base/text.h"
#include "hprof/writer/heap_snapshot.h"
#include "hprof/writer/histogram.h"
#include "hprof/writer/writer.h"
#include "runtime/diagnostics/heap_origins.h"
#include "runtime/kernel/subsystem.h"
#include "vm/safepoint.h"
#include "vm/world.h"

typedef struct HeapDumps {
  bool has_run_out_of_memory;  // Atomic.
  Mutex lock;
  int under_way;  // To files.
  Condition ended;
} HeapDumps;

static HeapDumps *count_dump(HeapDumps *dumps, int change) {
  if (!dumps) return NULL;
  SCOPED_LOCK(&dumps->lock);
  STORE_RELAXED(dumps->under_way, dumps->under_way + change);
  condition_broadcast(&dumps->ended);
  return dumps;
}

static void end_dump(HeapDumps **dumps) { count_dump(*dumps, -1); }

// Shutdown waits for the end of the block, if `path` is that of a file.
#define SCOPED_DUMP(runtime, path) \
  SCOPED(HeapDumps *, end_dump) =  \
      count_dump((path) && !output_path_is_stream(path) ? (runtime)->heap_dumps : NULL, 1)

bool heap_dumps_are_under_way(const Runtime *runtime) {
  return LOAD_RELAXED(runtime->heap_dumps->under_way) > 0;
}

void heap_dumps_await(Runtime *runtime) {
  HeapDumps *dumps = runtime->heap_dumps;
  SCOPED_LOCK(&dumps->lock);
  while (dumps->under_way > 0) condition_wait(&dumps->ended, &dumps->lock);
}

// A stretch in which the caller may block, and so must not hold up other threads' safepoints.
static StateScope begin_blocking(Thread *self) {
  return (StateScope){self, self ? thread_set_state(self, THREAD_NATIVE) : THREAD_NATIVE};
}

static void end_blocking(const StateScope *scope) {
  if (scope->thread) thread_leave_state(scope);
}

#define SCOPED_BLOCKING(self) SCOPED(StateScope, end_blocking) = begin_blocking(self)

static OutputFile *open_target(Thread *self, HeapDumpTarget target, Error *error) {
  SCOPED_BLOCKING(self);
  bool compress = target.compress || (target.path && text_ends_with(target.path, ".gz"));
  OutputFlags flags = OUTPUT_PRIVATE | (compress ? OUTPUT_GZIP : OUTPUT_PLAIN);
  if (!target.path && target.sink) {
    return output_file_to_sink(target.sink, target.sink_context, flags, error);
  }
  // What the script has printed belongs before the dump, not in the middle of it.
  if (target.path ? output_path_is_stream(target.path) : target.fd == STDOUT_FILENO) {
    console_flush();
  }
  return target.path ? output_file_open(target.path, flags, error)
                     : output_file_to_descriptor(target.fd, flags, error);
}

// A thread that shutdown has left behind finds few roots, and so would show a heap that is too
// small.
static bool has_all_roots(const Runtime *runtime, Error *error) {
  return !LOAD_RELAXED(runtime->vm->threads->is_evicted) ||
         error_set(error, "the runtime is shutting down");
}

static bool write_while_suspended(Runtime *runtime, OutputFile *file, Progress *progress,
                                  Error *cause) {
  if (!has_all_roots(runtime, cause)) return false;
  system_memory_release_reserve();  // Only now can no other thread take it.
  HprofHeap heap = hprof_gather_roots(runtime->vm);
  hprof_gather_sites(&heap, heap_origins_source(runtime));
  bool is_whole = hprof_write_heap(&heap, file, progress);
  hprof_free_roots(&heap);
  return is_whole || error_out_of_memory(cause);
}

// A failure to write is left in the file. Any other returns false.
static bool write_dump(Runtime *runtime, Thread *self, OutputFile *file, bool has_sink,
                       Progress *progress, Error *cause) {
  if (runtime->options.heap_dump_snapshot) {
    HeapSnapshot snapshot;
    if (heap_snapshot_take(&snapshot, runtime->vm, self, heap_origins_source(runtime), cause)) {
      SCOPED_BLOCKING(self);
      return heap_snapshot_finish(&snapshot, file, progress, cause);
    }
    if (!has_all_roots(runtime, cause)) return false;
    // A process that is short of memory may be refused a fork, just when its dump matters most.
    console_notice("%s; threads will pause for the whole heap dump", cause->message);
  }
  if (has_sink) {
    SCOPED_SUSPEND_FOR_CALLBACK(runtime->vm->threads, self);
    return write_while_suspended(runtime, file, progress, cause);
  }
  SCOPED_SUSPEND_ALL(runtime->vm->threads, self);
  return write_while_suspended(runtime, file, progress, cause);
}

static bool commit(Thread *self, OutputFile *file, Error *error) {
  SCOPED_BLOCKING(self);
  return output_file_commit(file, error);
}

static bool dump_to(Runtime *runtime, Thread *self, HeapDumpTarget target, uint64_t *size,
                    Error *error) {
  char descriptor[32];
  snprintf(descriptor, sizeof descriptor, "descriptor %d", target.fd);
  const char *destination = target.path ? target.path : target.sink ? "memory" : descriptor;
  SCOPED_SPAN(runtime->trace, "Heap dump", destination);
  int64_t start_ns = clock_now_ns();
  system_memory_release_reserve();
  OutputFile *file = open_target(self, target, error);
  if (!file) return false;

  Error cause;
  Progress progress = progress_begin("dumping the heap");
  bool is_whole = write_dump(runtime, self, file, !target.path && target.sink, &progress, &cause);
  progress_end(&progress);
  if (!is_whole) {
    output_file_discard(file);
    return error_set(error, "cannot dump the heap to %s: %s", destination, cause.message);
  }
  uint64_t written = output_file_size(file);
  if (!commit(self, file, error)) return false;
  if (size) *size = written;
  SEND_EVENT(runtime->vm->threads, EVENT_HEAP_DUMP, .start_ns = start_ns,
             .heap_dump = {destination, written});
  return true;
}

bool heap_dump(Runtime *runtime, Thread *self, HeapDumpTarget target, uint64_t *size,
               Error *error) {
  char *path = NULL;
  if (target.path && !target.is_expanded &&
      !(target.path = path = options_expand_path(target.path))) {
    return error_out_of_memory(error);
  }
  SCOPED_DUMP(runtime, target.path);
  bool succeeded = dump_to(runtime, self, target, size, error);
  system_memory_hold_reserve();
  free(path);
  return succeeded;
}

bool heap_histogram(Runtime *runtime, Thread *self, Buffer *out, Error *error) {
  SCOPED_SPAN(runtime->trace, "Heap histogram", NULL);
  SCOPED_SUSPEND_ALL(runtime->vm->threads, self);
  return has_all_roots(runtime, error) &&
         (histogram_append(runtime->vm, out) || error_out_of_memory(error));
}

bool heap_count_instances(Runtime *runtime, Thread *self, const Class *class, uint64_t *count,
                          Error *error) {
  SCOPED_SUSPEND_ALL(runtime->vm->threads, self);
  return histogram_count(runtime->vm, class, count) || error_out_of_memory(error);
}

// The flags

static void dump_for_flag(Runtime *runtime, Thread *self, const char *path, const char *what) {
  Error error;
  SCOPED_DUMP(runtime, path);
  if (heap_dump(runtime, self, (HeapDumpTarget){.path = path, .is_expanded = true}, NULL, &error)) {
    console_notice_wrote(what, path, "nestbox heap");
  } else {
    runtime_output_failed(runtime, &error);
  }
}

void heap_dumps_at_end(Runtime *runtime) {
  dump_for_flag(runtime, thread_list_find_current(runtime->vm->threads), runtime->options.heap_dump,
                "a heap dump");
}

// Only the first time counts, so that a script that catches the error and goes on is not stopped
// again and again. So a debugger's expression must not use it up.
static void on_out_of_memory(void *context, const Event *event) {
  HeapDumps *dumps = context;
  Runtime *runtime = runtime_of(event->thread);
  if (!runtime->options.heap_dump_on_oom || event->thread->data[THREAD_DATA_DEBUGGER]) return;
  if (__atomic_exchange_n(&dumps->has_run_out_of_memory, true, __ATOMIC_RELAXED)) return;
  dump_for_flag(runtime, event->thread, runtime->options.heap_dump_on_oom,
                "a dump of the full heap");
}

static bool start(Runtime *runtime, UNUSED Error *error) {
  mutex_init(&runtime->heap_dumps->lock, LOCK_LEAF);
  condition_init(&runtime->heap_dumps->ended);
  system_memory_hold_reserve();
  return true;
}

// Live control

static bool print_histogram(const CommandCall *call, Error *error) {
  if (!call->operand) return heap_histogram(call->runtime, NULL, call->reply, error);
  SCOPED_BUFFER(histogram);
  if (!heap_histogram(call->runtime, NULL, &histogram, error) ||
      !output_file_save(call->operand, OUTPUT_PLAIN, &histogram, error)) {
    return false;
  }
  command_reply_with_path(call, "Heap inspection file created: ", "\n");
  return true;
}

static bool dump_heap(const CommandCall *call, Error *error) {
  const char *level = command_argument(call, "-gz=");
  if (level && (level[0] < '1' || level[0] > '9' || level[1] != '\0')) {
    return error_set(error, "-gz must be from 1 to 9, not '%s'", level);
  }
  struct stat status;
  if (stat(call->operand, &status) == 0 && !command_switch(call, "-overwrite")) {
    return error_set(error, "%s exists; GC.heap_dump -overwrite replaces it", call->operand);
  }
  int64_t start_ns = clock_now_ns();
  uint64_t size = 0;
  HeapDumpTarget target = {.path = call->operand, .compress = level != NULL};
  if (!heap_dump(call->runtime, NULL, target, &size, error)) return false;
  if (stat(call->operand, &status) == 0) size = (uint64_t)status.st_size;  // As compressed.
  command_reply_with_path(call, "Dumping heap to ", " ...\n");
  buffer_printf(call->reply, "Heap dump file created [%" PRIu64 " bytes in %s secs]\n", size,
                text_seconds(clock_now_ns() - start_ns).text);
  return true;
}

static const Command COMMANDS[] = {
    {"GC.class_histogram", print_histogram, "Count the live objects by class.",
     "The script is paused meanwhile. -all and -parallel change nothing.", TAKES_OPTIONAL_FILE,
     .flags = {"-all", "-parallel=N"}},
    {"GC.heap_dump", dump_heap, "Write the live objects to an .hprof file.",
     "-gz, or a name that ends in .gz, compresses it. A file that exists is kept\n"
     "unless -overwrite is given. -all and -parallel change nothing.",
     TAKES_FILE, .flags = {"-all", "-gz=N", "-overwrite", "-parallel=N"}},
    {0},
};

const Subsystem heap_dumps_subsystem = {
    .name = "heap dumps",
    .size = sizeof(HeapDumps),
    .start = start,
    .outlasts_threads = true,
    .handlers = {[EVENT_OUT_OF_MEMORY] = on_out_of_memory},
    .commands = COMMANDS,
};
