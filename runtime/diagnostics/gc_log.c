#include "runtime/diagnostics/gc_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "gc/pause_histogram.h"
#include "runtime/daemons/daemons.h"
#include "runtime/kernel/log_file.h"
#include "runtime/kernel/subsystem.h"

enum { INDENT = 2, PHASE_COLUMN_WIDTH = 28 };

// Spans on one track must nest, but a snapshot dump goes on while collections come and go. So a
// record takes the first lane that was free when it began.
typedef struct {
  TraceTrack track;
  int64_t busy_until_ns;
} Lane;

// Listeners are called one at a time, so this needs no lock.
typedef struct GcLog {
  Runtime *runtime;
  ARRAY(Lane) lanes;

  LogFile file;
  PauseHistogram *pauses;  // NULL if only the trace is on.
  int64_t sum_of_pauses_ns;
  GcAssists assists;
  bool had_avoidable_pause;
} GcLog;

// The log

// One unit throughout, so that columns can be compared by eye and added up by a script.
static ShortText milliseconds(int64_t time_ns) {
  return text_fixed((double)time_ns / NS_PER_MS, 3);
}

static void append_headline(const GcRecord *record, int64_t origin_ns, Buffer *out) {
  buffer_printf(out, "[%ss] GC(%" PRIu64 ") %s: %s -> %s of %s",
                text_seconds(record->timer.start_ns - origin_ns).text, record->id, record->cause,
                text_size(record->used_before_bytes).text, text_size(record->used_after_bytes).text,
                text_size(record->heap_bytes).text);
  if (record->live_bytes > 0) buffer_printf(out, " (%s live)", text_size(record->live_bytes).text);
  if (record->is_abandoned) buffer_append_text(out, " (abandoned)");
  buffer_printf(out, ", pause %s ms", milliseconds(record->timer.sum_of_pauses_ns).text);
  if (record->pause_cpu_ns > 0) {
    buffer_printf(out, " (%s of CPU)", milliseconds(record->pause_cpu_ns).text);
  }
  buffer_printf(out, ", world stopped %s ms\n", milliseconds(record->world_stopped_ns).text);
}

static void append_assists(const GcAssists *assists, Buffer *out) {
  buffer_printf(out, "%" PRIu64 " assist%s, %s ms in all, longest %s ms", assists->count,
                assists->count == 1 ? "" : "s", milliseconds(assists->sum_ns).text,
                milliseconds(assists->longest_ns).text);
}

void gc_log_append_record(const GcRecord *record, int64_t origin_ns, Buffer *out) {
  append_headline(record, origin_ns, out);
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(&record->timer, phase));) {
    int indent = INDENT * (phase->level + 1);
    buffer_printf(out, "%*s%-*s %9s ms%s\n", indent, "", PHASE_COLUMN_WIDTH - indent, phase->name,
                  milliseconds(phase->end_ns - phase->start_ns).text,
                  phase->type == GC_PHASE_CONCURRENT ? " (concurrent)" : "");
  }
  if (record->assists.count == 0) return;
  buffer_printf(out, "%*s", INDENT, "");
  append_assists(&record->assists, out);
  buffer_append_byte(out, '\n');
}

static void append_summary(const GcLog *log, Buffer *out) {
  const PauseHistogram *pauses = log->pauses;
  int64_t run_ns = MAX(clock_now_ns() - log->runtime->start_ns, 1);
  if (log->had_avoidable_pause) {
    buffer_append_text(out, "GC hint: some pauses were longer than a frame; try --gc=concurrent\n");
  }
  buffer_printf(out, "GC summary: %" PRIu64 " collection%s in %s s", pauses->count,
                pauses->count == 1 ? "" : "s", text_seconds(run_ns).text);
  if (pauses->count > 0) {
    buffer_printf(out, ", paused %s ms (%s%%), p50 %s ms, p99 %s ms, longest %s ms",
                  milliseconds(log->sum_of_pauses_ns).text,
                  text_fixed(100.0 * (double)log->sum_of_pauses_ns / (double)run_ns, 1).text,
                  milliseconds(pause_histogram_percentile(pauses, 50)).text,
                  milliseconds(pause_histogram_percentile(pauses, 99)).text,
                  milliseconds(pause_histogram_percentile(pauses, 100)).text);
  }
  if (log->assists.count > 0) {
    buffer_append_text(out, "; ");
    append_assists(&log->assists, out);
  }
  buffer_append_byte(out, '\n');
}

static void log_collection(GcLog *log, const GcRecord *record) {
  pause_histogram_add(log->pauses, record->timer.sum_of_pauses_ns);
  log->sum_of_pauses_ns += record->timer.sum_of_pauses_ns;
  gc_assists_add(&log->assists, record->assists);
  log->had_avoidable_pause |= gc_pause_was_avoidable(record);
  SCOPED_BUFFER(text);
  gc_log_append_record(record, log->runtime->start_ns, &text);
  log_file_write(&log->file, &text);
}

// The trace

// Returns NULL if memory ran out.
static Lane *find_free_lane(GcLog *log, int64_t start_ns) {
  for (size_t i = 0; i < log->lanes.count; i++) {
    if (log->lanes.items[i].busy_until_ns <= start_ns) return &log->lanes.items[i];
  }
  if (!ARRAY_PUSH(&log->lanes, (Lane){0})) return NULL;
  Lane *lane = &log->lanes.items[log->lanes.count - 1];
  lane->track = trace_new_track(log->runtime->trace, lane == log->lanes.items ? "GC" : "GC (more)");
  return lane;
}

static void trace_phases(GcLog *log, const GcRecord *record) {
  Lane *lane = find_free_lane(log, record->timer.start_ns);
  if (!lane) return;
  lane->busy_until_ns = record->timer.end_ns;
  SCOPED_BUFFER(detail);
  buffer_printf(&detail, "GC(%" PRIu64 ") %s", record->id, record->cause);
  if (record->is_abandoned) buffer_append_text(&detail, " (abandoned)");
  if (record->assists.count > 0) {
    buffer_append_text(&detail, "; ");
    append_assists(&record->assists, &detail);
  }
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(&record->timer, phase));) {
    trace_add_batched(log->runtime->trace,
                      (TraceEvent){.kind = TRACE_COMPLETE,
                                   .category = "gc",
                                   .name = phase->name,
                                   .detail = phase->level == 0 ? buffer_text(&detail) : NULL,
                                   .track = lane->track,
                                   .time_ns = phase->start_ns,
                                   .duration_ns = phase->end_ns - phase->start_ns});
  }
}

static TraceEvent counter(const char *name, int64_t time_ns, size_t bytes) {
  return (TraceEvent){.kind = TRACE_COUNTER,
                      .category = "gc",
                      .name = name,
                      .time_ns = time_ns,
                      .value = (double)bytes};
}

static void trace_collection(GcLog *log, const GcRecord *record) {
  Trace *trace = log->runtime->trace;
  const GcTimer *timer = &record->timer;
  trace_phases(log, record);
  trace_add_batched(trace, counter("Heap used", timer->start_ns, record->used_before_bytes));
  trace_add_batched(trace, counter("Heap used", timer->end_ns, record->used_after_bytes));
  trace_add(trace, counter("Heap size", timer->end_ns, record->heap_bytes));
}

// Starting and stopping

static void on_collection(void *context, const Event *event) {
  GcLog *log = context;
  const GcRecord *record = event->collection;
  if (record->timer.start_ns < log->runtime->start_ns) return;  // An earlier runtime's.
  if (log->pauses) log_collection(log, record);
  if (log->runtime->trace) trace_collection(log, record);
}

static bool is_wanted(const Runtime *runtime) {
  return runtime->options.gc_log.is_on || runtime->trace;
}

static bool start(Runtime *runtime, Error *error) {
  GcLog *log = runtime->gc_log;
  const OptionalFile *option = &runtime->options.gc_log;
  log->runtime = runtime;
  if (!option->is_on) return true;
  runtime->listeners.gc_log.heap.wants_live_bytes = true;
  if (!log_file_open(&log->file, "the GC log", option, error)) return false;
  return (log->pauses = calloc(1, sizeof *log->pauses)) || error_out_of_memory(error);
}

static void release_file(Runtime *runtime) { log_file_release(&runtime->gc_log->file); }

void gc_log_stop(Runtime *runtime) {
  GcLog *log = runtime->gc_log;
  events_listen(runtime->vm->threads, &runtime->listeners.gc_log, NO_EVENTS);
  if (log->pauses) {
    SCOPED_BUFFER(text);
    append_summary(log, &text);
    log_file_write(&log->file, &text);
  }
  log_file_close(&log->file, runtime);
  free(log->lanes.items);
  free(log->pauses);
}

// Live control

static bool collect(const CommandCall *call, UNUSED Error *error) {
  size_t before = gc_heap_sizes().used_bytes;
  daemons_collect(call->runtime, "GC.run");
  buffer_printf(call->reply, "Collected: %s -> %s in use\n", text_size(before).text,
                text_size(gc_heap_sizes().used_bytes).text);
  return true;
}

static bool print_heap_info(const CommandCall *call, UNUSED Error *error) {
  GcHeapSizes sizes = gc_heap_sizes();
  buffer_printf(call->reply, "Heap: %s used of %s, limit %s\nAllocated: %s in all\n",
                text_size(sizes.used_bytes).text, text_size(sizes.heap_bytes).text,
                text_size(gc_heap_limit()).text, text_size(sizes.allocated_bytes).text);
  GcTotals totals = gc_totals();
  buffer_printf(call->reply, "Collections: %" PRIu64 ", paused %s in all, longest %s\n",
                totals.count, text_duration(totals.sum_of_pauses_ns).text,
                text_duration(totals.longest_pause_ns).text);
  GcRecord last;
  if (gc_last_collection(&last)) gc_log_append_record(&last, call->runtime->start_ns, call->reply);
  return true;
}

static const Command COMMANDS[] = {
    {"GC.run", collect, .summary = "Collect garbage now."},
    {"GC.heap_info", print_heap_info, .summary = "Show the heap's size, and the last collection."},
    {0},
};

const Subsystem gc_log_subsystem = {
    .name = "GC log",
    .is_wanted = is_wanted,
    .size = sizeof(GcLog),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .after_start_up = release_file,
    .handlers = {[EVENT_COLLECTION] = on_collection},
    .commands = COMMANDS,
};
