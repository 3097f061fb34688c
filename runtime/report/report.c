#include "runtime/report/report.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/json.h"
#include "gc/heap.h"
#include "gc/native_bytes.h"
#include "hprof/analysis/report.h"
#include "profiler/formats/profile_json.h"
#include "runtime/coverage/coverage.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/diagnostics/heap_peak.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/jit/jit_log.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/report/collections.h"
#include "runtime/report/failures.h"
#include "runtime/report/page.h"
#include "runtime/report/thread_watch.h"
#include "runtime/report/timeline.h"
#include "vm/map.h"

enum { MAX_CLASSES = 200, MAX_DUPLICATES = 3, MAX_THREAD_ENDS = 4 * TIMELINE_MAX_TRACKS };

typedef struct Report {
  int64_t start_epoch_ns;
  const GcWeakTable *native_bytes;

  // Guarded by the trace's lock. The shutdown has a timeline to itself, which nothing crowds.
  Timeline timeline;
  Timeline shutdown;
  TraceTrack shutdown_track;  // 0 until it begins.

  WordMap thread_ends;      // From track to time. Guarded by the thread list's lock.
  Collections collections;  // Guarded by the lock under which listeners run.
  ThreadWatch watch;
  Failures failures;

  // Shutdown fills in the rest.
  Buffer heap_dump;
  Error heap_error;  // Why there is no heap to show, or "".
  uint64_t end_bytes;
  PeakDump peak;
  Buffer title;
  Buffer jit_json;
  Buffer allocations_json;
  Buffer profile_json;
  Buffer coverage_json;
} Report;

// While the script runs

static void on_trace_event(void *context, const TraceEvent *event) {
  Report *report = context;
  // The collector's listener and the JIT log tell more than their spans and counters do.
  if (strcmp(event->category, "gc") == 0 || strcmp(event->category, "jit") == 0) return;
  timeline_add(&report->timeline, event);

  if (strcmp(event->category, "runtime") != 0) return;
  if (event->kind == TRACE_BEGIN && strcmp(event->name, "Runtime shutdown") == 0) {
    report->shutdown_track = event->track;
  }
  if (event->track == report->shutdown_track) timeline_add(&report->shutdown, event);
}

static void on_collection(void *context, const Event *event) {
  Report *report = context;
  collections_add(&report->collections, event->collection,
                  gc_surviving_native_bytes(report->native_bytes));
}

static void on_error(void *context, const Event *event) {
  failures_add(&((Report *)context)->failures, event);
}

static void on_thread_start(void *context, const Event *event) {
  thread_watch_add_thread(&((Report *)context)->watch, event->thread);
  WordMap *ends = &((Report *)context)->thread_ends;
  if (ends->count == MAX_THREAD_ENDS) return;
  uint64_t *end_ns = word_map_insert(ends, (uint64_t)event->thread->kernel_id);
  if (end_ns) *end_ns = NO_DEADLINE;
}

static void on_thread_end(void *context, const Event *event) {
  thread_watch_remove_thread(&((Report *)context)->watch, event->thread);
  uint64_t *end_ns =
      word_map_find(&((Report *)context)->thread_ends, (uint64_t)event->thread->kernel_id);
  if (end_ns) *end_ns = (uint64_t)clock_now_ns();
}

bool report_listen_to_trace(Runtime *runtime, Error *error) {
  if (!runtime->options.report) return true;
  Report *report = runtime->report = calloc(1, sizeof *report);
  if (!report) return error_out_of_memory(error);
  thread_watch_init(&report->watch);
  failures_init(&report->failures);
  report->start_epoch_ns = clock_epoch_ns();
  error_set(&report->heap_error, "the shutdown did not get as far as the heap");
  trace_set_listener(runtime->trace, on_trace_event, report);
  return true;
}

static bool is_wanted(const Runtime *runtime) { return runtime->report; }

static bool start(Runtime *runtime, Error *error) {
  runtime->report->native_bytes = &runtime->vm->native_bytes;
  runtime->listeners.report.heap.wants_live_bytes = true;
  return daemon_wake(&runtime->report->watch.daemon, error);
}

static void after_start_up(Runtime *runtime) {
  thread_watch_forget_idle_time(&runtime->report->watch);
}

// During shutdown

static int keep_bytes(void *buffer, const void *bytes, size_t length) {
  buffer_append(buffer, bytes, length);
  return ((Buffer *)buffer)->failed ? ENOMEM : 0;
}

// The analysis waits for report_finish, so that it does not hold up the other diagnostics' files.
void report_capture_heap(Runtime *runtime) {
  Report *report = runtime->report;
  Collections *collections = &report->collections;
  thread_watch_stop(&report->watch);
  events_listen(runtime->vm->threads, &runtime->listeners.report,
                ALL_EVENTS & ~(1U << EVENT_COLLECTION));
  collections->peak_heap_bytes = MAX(collections->peak_heap_bytes, gc_heap_sizes().heap_bytes);

  Thread *self = thread_list_find_current(runtime->vm->threads);
  HeapDumpTarget target = {.sink = keep_bytes, .sink_context = &report->heap_dump};
  if (heap_dump(runtime, self, target, NULL, &report->heap_error)) {
    report->heap_error.message[0] = '\0';
  } else {
    if (report->heap_dump.failed) error_out_of_memory(&report->heap_error);
    buffer_free(&report->heap_dump);
  }
  report->end_bytes = heap_peak_end_bytes(runtime);
  heap_peak_take(runtime, !report->heap_error.message[0], &report->peak);
}

// Steps through the modules that the user wrote. The caller holds the compiler's lock.
static const Module *next_users_module(const Vm *vm, size_t *position) {
  for (MapEntry entry; map_next(vm->modules, position, &entry);) {
    const Module *module = (const Module *)as_object(entry.value);
    if (!module->builtin && module->source) return module;
  }
  return NULL;
}

// The text comes from the VM and not from the file, which may have been edited since it was run.
static bool read_source(void *vm, const MethodInfo *method, Buffer *out) {
  size_t position = 0;
  for (const Module *module; (module = next_users_module(vm, &position));) {
    if (strcmp(module->name->bytes, method->module) != 0) continue;
    buffer_append(out, module->source->bytes, module->source->length);
    return true;
  }
  return false;
}

static void capture_coverage(Runtime *runtime, Buffer *out) {
  size_t position = 0, room = PROFILE_JSON_MAX_SOURCE_BYTES;
  json_open(out, NULL, '[');
  for (const Module *module; (module = next_users_module(runtime->vm, &position));) {
    bool has_room = module->source->length <= room;
    if (has_room) room -= module->source->length;
    coverage_append_json(runtime, module, has_room, out);
  }
  json_close(out, ']');
}

void report_capture_profile(Runtime *runtime) {
  Report *report = runtime->report;
  if (runtime->jit_log) jit_log_append_json(runtime, &report->jit_json);
  const Profile *profile = profiling_report_profile(runtime);
  SCOPED_LOCK(&runtime->vm->compiler_lock);
  if (profile) profile_append_json(profile, read_source, runtime->vm, &report->profile_json);
  const Profile *allocations = profiling_allocation_profile(runtime);
  if (allocations) {
    profile_append_json(allocations, read_source, runtime->vm, &report->allocations_json);
  }
  if (runtime->coverage) capture_coverage(runtime, &report->coverage_json);

  size_t position = 0;
  const Module *first = next_users_module(runtime->vm, &position);
  if (!first) return;
  buffer_append_text(&report->title, basename((first->path ?: first->name)->bytes));
}

// Afterwards

static bool append_heap_analysis(const Buffer *bytes, Buffer *out, Error *error) {
  Progress progress = progress_begin("analysing the heap for the report");
  HprofDump dump;
  HeapAnalysis analysis;
  ExitStatus status = hprof_dump_from_memory(&dump, bytes->bytes, bytes->length, &progress, error);
  if (status == STATUS_OK) {
    status = heap_analyze(&analysis, &dump, &(HeapQuery){.top = MAX_DUPLICATES}, &progress, error);
    hprof_dump_free(&dump);
  }
  progress_end(&progress);
  if (status != STATUS_OK) return false;
  json_begin(out, "heap");
  heap_report_json(out, &analysis, MAX_CLASSES);
  heap_analysis_free(&analysis);
  return true;
}

// A page without the heap is still worth having, and says why it has none.
static void append_heap(Report *report, Buffer *out) {
  Error *error = &report->heap_error;
  if (!error->message[0] && append_heap_analysis(&report->heap_dump, out, error)) return;
  json_text(out, "heapError", error->message);
  console_notice("the report has no summary of the heap at the end: %s", error->message);
}

static void append_peak(const Runtime *runtime, Buffer *out) {
  const PeakDump *peak = &runtime->report->peak;
  if (peak->dump.length == 0) return;
  json_open(out, "peak", '{');
  json_count(out, "bytes", peak->live_bytes);
  json_count(out, "most", peak->most_bytes);
  json_integer(out, "time", peak->time_ns - runtime->start_ns);
  Error error;
  if (!append_heap_analysis(&peak->dump, out, &error)) json_text(out, "heapError", error.message);
  json_close(out, '}');
}

static void append_command(const Runtime *runtime, Buffer *out) {
  SCOPED_BUFFER(command);
  for (int i = 0; i < runtime->argument_count; i++) {
    if (i > 0) buffer_append_byte(&command, ' ');
    text_append_shell_word(&command, runtime->arguments[i]);
  }
  json_text(out, "command", buffer_text(&command));
  out->failed |= command.failed;
}

static void append_timeline(Runtime *runtime, const char *key, Timeline *timeline, int64_t end_ns,
                            Buffer *out) {
  timeline_finish(timeline, end_ns);
  json_begin(out, key);
  timeline_append_json(timeline, runtime->start_ns, &runtime->report->thread_ends, out);
}

static void append_data(Runtime *runtime, Buffer *out) {
  Report *report = runtime->report;
  int64_t end_ns = clock_now_ns();
  json_open(out, NULL, '{');
  json_text(out, "version", NESTBOX_VERSION);
  json_text(out, "title", buffer_text(&report->title));
  if (life_cycle_ending(runtime) != ENDING_NORMAL) {
    json_text(out, "earlyEnd", life_cycle_reason(runtime));
  }
  append_command(runtime, out);
  json_integer(out, "startedMs", report->start_epoch_ns / NS_PER_MS);
  json_integer(out, "duration", end_ns - runtime->start_ns);
  append_timeline(runtime, "timeline", &report->timeline, end_ns, out);
  append_timeline(runtime, "shutdown", &report->shutdown, end_ns, out);
  thread_watch_append_json(&report->watch, runtime->start_ns, out);
  failures_append_json(&report->failures, out);
  if (report->jit_json.bytes) json_literal(out, "jit", report->jit_json.bytes);
  out->failed |= report->jit_json.failed;
  json_begin(out, "gc");
  collections_append_json(&report->collections, runtime->start_ns, out);
  if (report->profile_json.bytes) json_literal(out, "profile", report->profile_json.bytes);
  if (report->coverage_json.bytes) json_literal(out, "coverage", report->coverage_json.bytes);
  out->failed |= report->profile_json.failed || report->coverage_json.failed;
  if (report->allocations_json.bytes)
    json_literal(out, "allocations", report->allocations_json.bytes);
  out->failed |= report->allocations_json.failed;
  json_count(out, "liveAtEnd", report->end_bytes);
  append_heap(report, out);
  append_peak(runtime, out);
  json_close(out, '}');
}

static void write_page(Runtime *runtime) {
  SCOPED_BUFFER(data);
  append_data(runtime, &data);
  Error error;
  if (report_page_save(runtime->options.report, &data, &error)) {
    console_notice_wrote("the report", runtime->options.report, "xdg-open");
  } else {
    runtime_output_failed(runtime, &error);
  }
}

void report_finish(Runtime *runtime) {
  Report *report = runtime->report;
  trace_set_listener(runtime->trace, NULL, NULL);
  if (runtime->has_started) write_page(runtime);

  thread_watch_free(&report->watch);
  failures_free(&report->failures);
  timeline_free(&report->timeline);
  timeline_free(&report->shutdown);
  word_map_free(&report->thread_ends);
  buffer_free(&report->heap_dump);
  buffer_free(&report->peak.dump);
  buffer_free(&report->allocations_json);
  buffer_free(&report->title);
  buffer_free(&report->jit_json);
  buffer_free(&report->profile_json);
  buffer_free(&report->coverage_json);
  free(report);
  runtime->report = NULL;
}

// Its state comes before the VM and goes after it, so the kernel is given no size.
const Subsystem report_subsystem = {
    .name = "report",
    .is_wanted = is_wanted,
    .start = start,
    .after_start_up = after_start_up,
    .handlers = {[EVENT_THREAD_ATTACH] = on_thread_start,
                 [EVENT_THREAD_DETACH] = on_thread_end,
                 [EVENT_UNCAUGHT_ERROR] = on_error,
                 [EVENT_COMPILE_ERROR] = on_error,
                 [EVENT_THREAD_FAILED] = on_error,
                 [EVENT_COLLECTION] = on_collection},
};
