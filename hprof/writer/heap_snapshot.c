#include "hprof/writer/heap_snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/os_file.h"
#include "base/os_thread.h"
#include "base/system_memory.h"
#include "hprof/writer/writer.h"
#include "vm/safepoint.h"

enum { CHILD_UNFINISHED, CHILD_FINISHED, CHILD_OUT_OF_MEMORY };

enum { PIPE_SIZE = 1 << 20 };

// No handler of the parent's may run here, neither for a signal nor at exit. If the parent goes
// away, the next write fails and the child ends.
static _Noreturn void run_child(const HprofHeap *heap, int pipe, int *outcome) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  os_close_all_but(
      pipe);  // A socket that the parent closes would stay open for as long as we live.

  Error error;
  OutputFile *file = output_file_to_descriptor(pipe, OUTPUT_PLAIN, &error);
  if (!file || !hprof_write_heap(heap, file, NULL)) {
    *outcome = CHILD_OUT_OF_MEMORY;
  } else if (output_file_commit(file, &error)) {
    *outcome = CHILD_FINISHED;
  }
  _exit(0);
}

// Returns 0, or an errno value.
static int fork_child(HeapSnapshot *snapshot, Vm *vm, Thread *self, HprofSiteSource sites) {
  GcTimer *timer = &snapshot->record.timer;
  gc_timer_begin_phase(timer, "Suspend threads", clock_now_ns());
  SCOPED_SUSPEND_ALL(vm->threads, self);
  gc_timer_end_phase(timer, clock_now_ns());
  if (LOAD_RELAXED(vm->threads->is_evicted)) return ECANCELED;  // The threads' roots are gone.

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return errno;
  os_pipe_widen(ends[0], PIPE_SIZE);
  int64_t stopped_ns = clock_now_ns();
  gc_timer_begin_phase(timer, "Gather roots", stopped_ns);
  system_memory_release_reserve();
  HprofHeap heap = hprof_gather_roots(vm);
  hprof_gather_sites(&heap, sites);
  gc_timer_end_phase(timer, clock_now_ns());

  gc_timer_begin_phase(timer, "Fork", clock_now_ns());
  snapshot->child = fork_to_read_heap();
  if (snapshot->child == 0) run_child(&heap, ends[1], snapshot->outcome);
  int failure = snapshot->child < 0 ? errno : 0;
  gc_timer_end_phase(timer, clock_now_ns());

  hprof_free_roots(&heap);
  close(ends[1]);
  if (failure) close(ends[0]);
  snapshot->pipe = ends[0];
  snapshot->record.world_stopped_ns = clock_now_ns() - stopped_ns;
  return failure;
}

bool heap_snapshot_take(HeapSnapshot *snapshot, Vm *vm, Thread *self, HprofSiteSource sites,
                        Error *error) {
  GcHeapSizes sizes = gc_heap_sizes();
  *snapshot = (HeapSnapshot){
      .outcome = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
      .record = {.cause = "Heap dump",
                 .thread_id = os_thread_id(),
                 .heap_bytes = sizes.heap_bytes,
                 .used_before_bytes = sizes.used_bytes,
                 .used_after_bytes = sizes.used_bytes},
  };
  if (snapshot->outcome == MAP_FAILED) return error_set_errno(error, errno, "cannot fork");

  GcTimer *timer = &snapshot->record.timer;
  gc_timer_start(timer, clock_now_ns());
  gc_timer_begin_pause(timer, "Snapshot", timer->start_ns);
  int failure = fork_child(snapshot, vm, self, sites);
  gc_timer_end_phase(timer, clock_now_ns());
  gc_timer_begin_concurrent(timer, "Write heap dump", clock_now_ns());
  if (!failure) return true;
  munmap(snapshot->outcome, sizeof(int));
  return error_set_errno(error, failure, "cannot fork");
}

// Returns 0 when the pipe has ended or the file has failed, and otherwise an errno value.
static int copy_from_child(int pipe, OutputFile *file, Progress *progress) {
  char *bytes = malloc(PIPE_SIZE);
  int failure = bytes ? 0 : ENOMEM;
  while (!failure && !output_file_has_failed(file)) {
    ssize_t count = read(pipe, bytes, PIPE_SIZE);
    if (count == 0) break;
    if (count > 0) output_file_write(file, bytes, (size_t)count);
    if (count < 0 && errno != EINTR) failure = errno;
    progress_update(progress, output_file_size(file), 0);
  }
  free(bytes);
  return failure;
}

bool heap_snapshot_finish(HeapSnapshot *snapshot, OutputFile *file, Progress *progress,
                          Error *error) {
  int failure = copy_from_child(snapshot->pipe, file, progress);
  close(snapshot->pipe);
  int status = 0;
  while (waitpid(snapshot->child, &status, 0) < 0 && errno == EINTR) continue;
  int outcome = *snapshot->outcome;
  munmap(snapshot->outcome, sizeof(int));

  gc_timer_end_phase(&snapshot->record.timer, clock_now_ns());
  gc_timer_end(&snapshot->record.timer, clock_now_ns());
  gc_report_pause(&snapshot->record);

  if (failure) return error_set_errno(error, failure, "cannot read from the snapshot's process");
  if (outcome == CHILD_FINISHED || output_file_has_failed(file)) return true;
  if (outcome == CHILD_OUT_OF_MEMORY) return error_out_of_memory(error);
  return error_set(error, "the snapshot's process ended early (%s)",
                   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "cause unknown");
}
