// The API for the diagnostics. Each function is a thin door to the code that also serves the
// command-line flag, the `debug` module and the attach command.

#include <errno.h>

#include "runtime/diagnostics/flight_recorder.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/embed/host.h"
#include "runtime/kernel/inheritance.h"
#include "runtime/threads/thread_dump.h"

typedef struct {
  NestboxOutputFn write;
  void *context;
} HostOutput;

static bool has_output(HostThread *host, NestboxOutputFn output) {
  return host && (output || error_set(&host->last_error, "the output function is NULL"));
}

static bool send_text(HostThread *host, const Buffer *text, NestboxOutputFn output, void *context) {
  if (text->failed) return error_out_of_memory(&host->last_error);
  return output(context, buffer_text(text), text->length) ||
         error_set(&host->last_error, "the output function gave up");
}

// Profiles and recordings

// A child that was forked while another thread shut the VM down starts no diagnostic again.
static bool has_subsystem(HostThread *host, const void *state) {
  return state || error_set(&host->last_error, "the runtime is shutting down");
}

bool nestboxStartProfile(WrenVM *vm, const char *path) {
  HostThread *host = host_thread(vm);
  return host && has_subsystem(host, vm->runtime->profiling) &&
         profiling_begin(vm->runtime, path, &host->last_error);
}

bool nestboxStopProfile(WrenVM *vm) {
  HostThread *host = host_thread(vm);
  return host && has_subsystem(host, vm->runtime->profiling) &&
         profiling_end(vm->runtime, &host->last_error);
}

bool nestboxControlRecording(WrenVM *vm, const char *verb, const char *const *arguments,
                             NestboxOutputFn reply, void *context) {
  HostThread *host = host_thread(vm);
  if (!host || !has_subsystem(host, vm->runtime->flight_recorder)) return false;
  if (!verb) return error_set(&host->last_error, "the verb is NULL");
  int count = 0;
  while (arguments && arguments[count]) count++;
  SCOPED_BUFFER(text);
  return flight_recorder_command(vm->runtime, verb, count, (char *const *)arguments, &text,
                                 &host->last_error) &&
         (!reply || send_text(host, &text, reply, context));
}

// Heap dumps

static bool dump(HostThread *host, HeapDumpTarget target) {
  return heap_dump(host->vm->runtime, host->thread, target, NULL, &host->last_error);
}

bool nestboxDumpHeap(WrenVM *vm, const char *path) {
  HostThread *host = host_thread(vm);
  if (host && !path) return error_set(&host->last_error, "the path is NULL");
  return host && dump(host, (HeapDumpTarget){.path = path, .fd = -1});
}

bool nestboxDumpHeapToDescriptor(WrenVM *vm, int descriptor) {
  HostThread *host = host_thread(vm);
  return host && dump(host, (HeapDumpTarget){.fd = descriptor});
}

static int pass_to_host(void *context, const void *bytes, size_t length) {
  const HostOutput *output = context;
  return output->write(output->context, bytes, length) ? 0 : ECANCELED;
}

bool nestboxDumpHeapToCallback(WrenVM *vm, NestboxOutputFn output, void *context) {
  HostThread *host = host_thread(vm);
  HostOutput sink = {output, context};
  return has_output(host, output) &&
         dump(host, (HeapDumpTarget){.sink = pass_to_host, .sink_context = &sink, .fd = -1});
}

// Text

bool nestboxWriteHeapHistogram(WrenVM *vm, NestboxOutputFn output, void *context) {
  HostThread *host = host_thread(vm);
  SCOPED_BUFFER(text);
  return has_output(host, output) &&
         heap_histogram(vm->runtime, host->thread, &text, &host->last_error) &&
         send_text(host, &text, output, context);
}

static bool write_description(WrenVM *vm, void (*describe)(Runtime *, Thread *, Buffer *),
                              NestboxOutputFn output, void *context) {
  HostThread *host = host_thread(vm);
  if (!has_output(host, output)) return false;
  SCOPED_BUFFER(text);
  describe(vm->runtime, host->thread, &text);
  return send_text(host, &text, output, context);
}

bool nestboxWriteThreads(WrenVM *vm, NestboxOutputFn output, void *context) {
  return write_description(vm, thread_dump_append, output, context);
}

bool nestboxWriteReferences(WrenVM *vm, NestboxOutputFn output, void *context) {
  return write_description(vm, references_describe, output, context);
}

// The trace

static void add_to_trace(const WrenVM *vm, TraceEvent event) {
  runtime_wake(vm->runtime);
  event.category = "host";
  if (event.name) trace_add(vm->runtime->trace, event);
}

void nestboxBeginSpan(WrenVM *vm, const char *name) {
  add_to_trace(vm, (TraceEvent){.kind = TRACE_BEGIN, .name = name});
}

void nestboxEndSpan(WrenVM *vm, const char *name) {
  add_to_trace(vm, (TraceEvent){.kind = TRACE_END, .name = name});
}

void nestboxSetCounter(WrenVM *vm, const char *name, double value) {
  add_to_trace(vm, (TraceEvent){.kind = TRACE_COUNTER, .name = name, .value = value});
}

// The collector

bool nestboxStepCollector(UNUSED WrenVM *vm, int64_t budgetNs) {
  return gc_use_spare_time(clock_deadline_after(MAX(budgetNs, 0)));
}

NestboxStats nestboxGetStats(WrenVM *vm) {
  GcHeapSizes sizes = gc_heap_sizes();
  GcTotals totals = gc_totals();
  size_t globals, weak_globals;
  references_count(vm->runtime, &globals, &weak_globals);
  return (NestboxStats){.heapBytes = sizes.heap_bytes,
                        .usedBytes = sizes.used_bytes,
                        .limitBytes = gc_heap_limit(),
                        .allocatedBytes = sizes.allocated_bytes,
                        .collections = totals.count,
                        .sumOfPausesNs = totals.sum_of_pauses_ns,
                        .longestPauseNs = totals.longest_pause_ns,
                        .globalHandles = globals,
                        .weakHandles = weak_globals};
}

_Static_assert(GC_TIMER_MAX_PHASES <= NESTBOX_MAX_PHASES, "a collection's phases must fit");

bool nestboxGetLastCollection(WrenVM *vm, NestboxCollection *collection) {
  HostThread *host = host_thread(vm);
  if (!host) return false;
  GcRecord record;
  if (!gc_last_collection(&record)) {
    return error_set(&host->last_error, "there has been no collection yet");
  }
  const GcTimer *timer = &record.timer;
  *collection = (NestboxCollection){.id = record.id,
                                    .cause = record.cause,
                                    .sumOfPausesNs = timer->sum_of_pauses_ns,
                                    .longestPauseNs = timer->longest_pause_ns,
                                    .usedBeforeBytes = record.used_before_bytes,
                                    .usedAfterBytes = record.used_after_bytes,
                                    .phaseCount = timer->phase_count};
  for (int i = 0; i < timer->phase_count; i++) {
    const GcPhase *phase = &timer->phases[i];
    collection->phases[i] =
        (NestboxPhase){phase->name, phase->level, phase->end_ns - phase->start_ns};
  }
  return true;
}
