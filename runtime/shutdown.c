// The Runtime's destructor. The rule is: let the script finish, write what was asked for while the
// VM still works, stop every thread, and only then free what they used.
//
// Each row is a span in the trace. A row whose subsystem never started is skipped, and that is all
// it takes for a failed start-up to unwind through the same table.

#include "base/console.h"
#include "runtime/control/listener.h"
#include "runtime/control/signals.h"
#include "runtime/coverage/coverage.h"
#include "runtime/daemons/daemons.h"
#include "runtime/daemons/gc_pool.h"
#include "runtime/debugger/engine.h"
#include "runtime/diagnostics/fault_handler.h"
#include "runtime/diagnostics/flight_recorder.h"
#include "runtime/diagnostics/gc_log.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/diagnostics/heap_peak.h"
#include "runtime/diagnostics/method_trace.h"
#include "runtime/diagnostics/open_spans.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/embed/libraries.h"
#include "runtime/ffi/callback.h"
#include "runtime/io/output.h"
#include "runtime/jit/jit_subsystem.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/references/references.h"
#include "runtime/report/report.h"
#include "runtime/shutdown_stages.h"

typedef struct {
  const char *name;
  void (*run)(Runtime *runtime);
  size_t subsystem;                      // The row is skipped if this pointer in Runtime is NULL,
  bool (*when)(const Runtime *runtime);  // or if this is set and returns false.
  bool waits_for_host;  // It calls the host's code, or waits for a thread that may be in that.
} Stage;

#define OF(member) .subsystem = offsetof(Runtime, member)

// With its roots gone, the next collection frees every object of the VM's.
static void delete_state(Runtime *runtime) {
  subsystems_delete(runtime);
  if (runtime->vm) stage_delete_vm(runtime);
}

static const Stage STAGES[] = {
    // Threads that are not daemons may still start others. Only a normal end waits, and any other
    // that comes meanwhile cuts the wait short, so that no thread can hold up the files below.
    {"Wait for threads", stage_wait_for_threads, OF(vm)},
    // A signal arrives on a thread that the VM does not know, and what follows looks at the heap.
    // It must come before the list is closed.
    {"Attach shutdown thread", stage_attach, OF(vm), .when = is_caller_detached},
    // While the remaining threads still have their stacks, which may be what holds a leak.
    {"Finish heap peak", heap_peak_finish, OF(heap_peak), .when = has_started},
    {"Dump heap", heap_dumps_at_end, OF(vm), .when = wants_heap_dump},
    {"Capture heap for report", report_capture_heap, OF(report), .when = has_started},
    {"Find live samples", profiling_take_census, OF(profiling), .when = profiling_wants_census},
    // A client could otherwise start a diagnostic that we have already stopped.
    {"Stop attach listener", attach_stop, OF(attach_listener)},
    // A thread that is half born is not in the list yet. From here on, starting one is an error.
    {"Wait for shutdown cond", stage_close_thread_list, OF(vm)},
    // They unwind and exit, and so leak nothing. Only those in native code are left.
    {"Stop script threads", stage_stop_script_threads, OF(vm), .waits_for_host = true},
    // One of those may be passing on a snapshot, which would be lost with the process.
    {"Wait for heap dumps", heap_dumps_await, OF(heap_dumps), .when = heap_dumps_are_under_way},
    // C's own threads attach themselves to run a callback, which must end before the list does.
    {"Stop callbacks", callbacks_close, OF(ffi)},
    // Those of fibers that will never run again. The recording must still be there to take them.
    {"End open spans", open_spans_end_all, OF(open_spans)},
    // A reader may keep this waiting, so it comes while a signal or the timeout can still end that.
    {"Flush output", output_flush_all, OF(output), .waits_for_host = true},
    // No script is left to give them work, and they need a working VM to finish what they have.
    {"Waiting for Daemons", daemons_stop, OF(daemons), .waits_for_host = true},
    // These write their last batch, which names functions and threads that must still exist.
    {"Stop profiler", profiling_stop, OF(profiling)},
    {"Capture profile for report", report_capture_profile, OF(report), .when = has_started},
    {"Stop method trace", method_trace_stop, OF(method_trace)},
    {"Stop recording", flight_recorder_stop, OF(flight_recorder)},
    {"Write coverage", coverage_write, OF(coverage), .when = has_started},
    // No stage needs a Thread from here on.
    {"Detach shutdown thread", stage_detach, OF(vm), .when = did_attach_caller},
    // A collection that a host's thread or another runtime began may be sweeping our tables. A
    // concurrent cycle is abandoned, unless another runtime is there to finish it.
    {"Wait for GC", stage_wait_for_gc, OF(vm)},
    // The cycle may have been using its workers.
    {"Delete GC thread pool", gc_pool_stop, OF(gc_pool)},
    // After that, so that the log has every collection.
    {"Stop GC log", gc_log_stop, OF(gc_log)},
    // Its client learns the status. It reads the thread list, and has a handler for SIGINT.
    {"Stop debugger", debugger_stop, OF(debugger)},
    // As late as it can be, so that SIGQUIT can show a shutdown that hangs. It reads the list.
    {"Stop signal catcher", signals_stop, OF(signal_catcher)},
    // Its code is freed with the rest of the state, since a thread in native code may return to it.
    {"Delete jit", stage_delete_jit, OF(jit)},
    // A thread that ever returns from native code is now parked before it touches anything.
    {"Delete thread list", stage_delete_thread_list, OF(vm)},
    // Every foreign object gets its last call, now that no script can use one.
    {"Run finalizers", stage_run_finalizers, OF(vm), .when = owes_finalizers,
     .waits_for_host = true},
    // Finalizers were the last code of theirs to run, unless a thread was left inside a library.
    {"Unload native libraries", native_libraries_unload, OF(native_libraries),
     .when = is_native_code_idle, .waits_for_host = true},
    // Those two were native code's last chance to let go. The tables still keep their objects.
    {"Report leaked references", references_report_leaks, OF(references), .when = checks_refs},
    // Finalizers and the libraries' destructors could still crash.
    {"Remove fault handler", fault_handler_remove, OF(vm), .when = fault_handler_is_installed},
    // Each subsystem, in the opposite order of its start, and then the VM.
    {"Delete state", delete_state, OF(life_cycle)},
};

void shutdown_run_stages(Runtime *runtime) {
  console_hide_wrote_notices(runtime->options.vm_number > MAX_ANNOUNCED_VMS);
  open_spans_end_callers(runtime);
  {
    SCOPED_SPAN(runtime->trace, "Runtime shutdown", life_cycle_reason(runtime));
    for (const Stage *stage = STAGES; stage < STAGES + COUNT_OF(STAGES); stage++) {
      void **subsystem = (void **)((char *)runtime + stage->subsystem);
      if (!LOAD_ACQUIRE(*subsystem) || (stage->when && !stage->when(runtime))) continue;
      SCOPED_SPAN(runtime->trace, stage->name, NULL);
      life_cycle_set_waiting_for_host(runtime, stage->waits_for_host);
      stage->run(runtime);
    }
  }
  // These two show the shutdown, and so come after it.
  if (runtime->report) report_finish(runtime);
  stage_close_trace(runtime);
  output_finish(runtime);
  signals_uninstall(runtime);
  console_hide_wrote_notices(false);
}
