#include "runtime/shutdown_stages.h"

#include "base/console.h"
#include "base/text.h"
#include "runtime/daemons/daemons.h"
#include "runtime/io/output.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/threads/fiber_dump.h"
#include "runtime/threads/monitors.h"
#include "runtime/threads/script_threads.h"
#include "vm/describe.h"
#include "vm/safepoint.h"

bool has_started(const Runtime *runtime) { return runtime->has_started; }

bool wants_heap_dump(const Runtime *runtime) {
  return runtime->has_started && runtime->options.heap_dump &&
         runtime->options.heap_dump_at != DUMP_AT_PEAK;
}

bool checks_refs(const Runtime *runtime) { return runtime->options.check_refs.is_on; }

// A host that exits without freeing its VM expects none, and has destroyed what they would use.
bool owes_finalizers(const Runtime *runtime) { return !life_cycle_is_host_exiting(runtime); }

bool is_caller_detached(const Runtime *runtime) {
  return runtime->has_started && !life_cycle_shutdown(runtime)->thread;
}

bool did_attach_caller(const Runtime *runtime) { return life_cycle_shutdown(runtime)->did_attach; }

bool is_native_code_idle(const Runtime *runtime) {
  return !life_cycle_shutdown(runtime)->has_thread_in_native_code;
}

static void *await_threads(void *runtime) {
  life_cycle_await_threads(runtime);
  return NULL;
}

void stage_wait_for_threads(Runtime *runtime) {
  Thread *self = life_cycle_shutdown(runtime)->thread;
  if (self && life_cycle_ending(runtime) == ENDING_NORMAL) {
    // The caller's part of the script is over, and the others may be waiting for that.
    SCOPED_STATE(self, THREAD_RUNNABLE);
    output_release_line(self);
    monitors_release_all(self);
    script_threads_end_adopted(self);
    if (self->loading_modules > 0) modules_abandon_loading(self);
  }
  if (self) {
    thread_run_blocked(self, THREAD_WAITING, await_threads, runtime);
  } else {
    gc_run_blocked(await_threads, runtime);
  }
}

// If this fails, the stages do without: they accept a caller that has no Thread.
void stage_attach(Runtime *runtime) {
  Shutdown *shutdown = life_cycle_shutdown(runtime);
  Error error;
  shutdown->thread = thread_attach(runtime->vm, "Shutdown thread", THREAD_DAEMON, &error);
  shutdown->did_attach = shutdown->thread != NULL;
}

void stage_close_thread_list(Runtime *runtime) { thread_list_close(runtime->vm->threads); }

// Reads like an uncaught error of the oldest thread that was still running. That thread cannot
// report it itself, since it may be in native code. The fibers that wait follow.
static void describe_timeout(const Runtime *runtime, Buffer *out) {
  buffer_printf(out, "Timed out after %s.\n", text_duration(runtime->options.timeout_ns).text);
  size_t heading_length = out->length;
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    if (out->length == heading_length) describe_trace(frames_of_thread(thread), out);
  }
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    fiber_dump_append_waiters(thread, STACKS_AS_ERROR_TRACES, out);
  }
}

void stage_stop_script_threads(Runtime *runtime) {
  ThreadList *list = runtime->vm->threads;
  Thread *self = life_cycle_shutdown(runtime)->thread;
  SCOPED_BUFFER(report);
  {
    // All at one instant, or a thread could see another end and carry on as if it had finished.
    SCOPED_SUSPEND_ALL(list, self);
    if (life_cycle_ending(runtime) == ENDING_TIMEOUT) describe_timeout(runtime, &report);
    thread_list_request_stop(list, self, NULL);
  }
  thread_list_await_stop(list, self);
  if (report.length > 0) console_write_error(report.bytes, report.length);
}

void stage_detach(Runtime *runtime) {
  thread_detach(life_cycle_shutdown(runtime)->thread);
  life_cycle_shutdown(runtime)->thread = NULL;
}

void stage_wait_for_gc(UNUSED Runtime *runtime) { gc_wait_for_collection(); }

// The thread's native code may be working on the payload of any of its arguments.
static void note_abandoned(Thread *thread, void *context) {
  Shutdown *shutdown = context;
  shutdown->has_thread_in_native_code |= thread->run != NULL;
  for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame)) {
    if (!frame.function->native.run) continue;
    for (size_t i = 0; i <= frame.function->arity; i++) {
      if (!ARRAY_PUSH(&shutdown->values_in_use, frame.registers[i])) shutdown->lost_count = true;
    }
  }
}

void stage_delete_thread_list(Runtime *runtime) {
  Shutdown *shutdown = life_cycle_shutdown(runtime);
  // A caller that is inside a run may have been called by a library, and returns to it from exit.
  shutdown->has_thread_in_native_code =
      (shutdown->thread && shutdown->thread->run && !shutdown->will_exit) ||
      daemons_left_finalizer(runtime);
  shutdown->thread = NULL;
  Eviction eviction = {.abandons_idle_threads = shutdown->is_process_ending,
                       .on_abandon = note_abandoned,
                       .context = shutdown};
  shutdown->abandoned_count = thread_list_evict(runtime->vm->threads, eviction);
}

static bool is_in_use(const Shutdown *shutdown, const Foreign *object) {
  for (size_t i = 0; i < shutdown->values_in_use.count; i++) {
    if (shutdown->values_in_use.items[i] == value_from_object(object)) return true;
  }
  return shutdown->lost_count;
}

void stage_run_finalizers(Runtime *runtime) {
  GcFinalizers *finalizers = &runtime->vm->finalizers;
  gc_finalizers_make_all_due(finalizers);
  for (Foreign *dead; owes_finalizers(runtime) && (dead = gc_finalizers_take(finalizers));) {
    if (!is_in_use(life_cycle_shutdown(runtime), dead)) {
      dead->header.class->finalize(dead->payload);
    }
    gc_finalizers_release(finalizers, dead);
  }
}

// It stays if the process is ending or a thread was left behind, since either may still look at it.
void stage_delete_vm(Runtime *runtime) {
  SCOPED_SPAN(runtime->trace, "Delete VM", NULL);
  Vm *vm = life_cycle_take_vm(runtime);
  if (!vm) return;
  thread_list_delete(vm->threads);
  vm->threads = NULL;
  vm_free(vm);
}

void stage_close_trace(Runtime *runtime) {
  Trace *trace = runtime->trace;
  if (!trace) return;
  bool is_still_used = life_cycle_leaves_threads(runtime);
  if (!is_still_used) runtime->trace = NULL;
  Error error;
  if (!(is_still_used ? trace_finish : trace_close)(trace, &error)) {
    runtime_output_failed(runtime, &error);
  } else if (runtime->options.trace) {
    console_notice_wrote("the trace", runtime->options.trace, "npx speedscope");
  }
}
