#include "runtime/diagnostics/gc_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/output_file.h"
#include "base/text.h"
#include "gc/pause_histogram.h"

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
  GcListener listener;
  ARRAY(Lane) lanes;

  OutputFile *file;        // NULL for standard error.
  PauseHistogram *pauses;  // NULL if only the trace is on.
  int64_t sum_of_pauses_ns;
} GcLog;

// The log

// One unit throughout, so that columns can be compared by eye and added up by a script.
static ShortText milliseconds(int64_t time_ns) {
  return text_fixed((double)time_ns / NS_PER_MS, 3);
}

static ShortText seconds(int64_t time_ns) { return text_fixed((double)time_ns / NS_PER_SECOND, 3); }

static void append_headline(const GcRecord *record, int64_t origin_ns, Buffer *out) {
  buffer_printf(out, "[%ss] GC(%" PRIu64 ") %s: %s -> %s of %s",
                seconds(record->timer.start_ns - origin_ns).text, record->id, record->cause,
                text_size(record->used_before_bytes).text, text_size(record->used_after_bytes).text,
                text_size(record->heap_bytes).text);
  if (record->live_bytes > 0) buffer_printf(out, " (%s live)", text_size(record->live_bytes).text);
  buffer_printf(out, ", pause %s ms, world stopped %s ms\n",
                milliseconds(record->timer.sum_of_pauses_ns).text,
                milliseconds(record->world_stopped_ns).text);
}

void gc_log_append_record(const GcRecord *record, int64_t origin_ns, Buffer *out) {
  append_headline(record, origin_ns, out);
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(&record->timer, phase));) {
    int indent = INDENT * (phase->level + 1);
    buffer_printf(out, "%*s%-*s %9s ms%s\n", indent, "", PHASE_COLUMN_WIDTH - indent, phase->name,
                  milliseconds(phase->end_ns - phase->start_ns).text,
                  phase->type == GC_PHASE_CONCURRENT ? " (concurrent)" : "");
  }
}

static void append_summary(const GcLog *log, Buffer *out) {
  const PauseHistogram *pauses = log->pauses;
  int64_t run_ns = MAX(clock_now_ns() - log->runtime->start_ns, 1);
  buffer_printf(out, "GC summary: %" PRIu64 " collection%s in %s s", pauses->count,
                pauses->count == 1 ? "" : "s", seconds(run_ns).text);
  if (pauses->count > 0) {
    buffer_printf(out, ", paused %s ms (%s%%), p50 %s ms, p99 %s ms, longest %s ms",
                  milliseconds(log->sum_of_pauses_ns).text,
                  text_fixed(100.0 * (double)log->sum_of_pauses_ns / (double)run_ns, 1).text,
                  milliseconds(pause_histogram_percentile(pauses, 50)).text,
                  milliseconds(pause_histogram_percentile(pauses, 99)).text,
                  milliseconds(pause_histogram_percentile(pauses, 100)).text);
  }
  buffer_append_byte(out, '\n');
}

static void write_entry(const GcLog *log, const Buffer *text) {
  if (log->file) {
    output_file_write_buffer(log->file, text);
    output_file_flush(log->file);
  } else if (text->failed) {
    console_notice("out of memory for the GC log");
  } else {
    console_write_error(text->bytes, text->length);
  }
}

static void log_collection(GcLog *log, const GcRecord *record) {
  pause_histogram_add(log->pauses, record->timer.sum_of_pauses_ns);
  log->sum_of_pauses_ns += record->timer.sum_of_pauses_ns;
  SCOPED_BUFFER(text);
  gc_log_append_record(record, log->runtime->start_ns, &text);
  write_entry(log, &text);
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
  char detail[128];
  snprintf(detail, sizeof detail, "GC(%" PRIu64 ") %s", record->id, record->cause);
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(&record->timer, phase));) {
    trace_add_batched(log->runtime->trace,
                      (TraceEvent){.kind = TRACE_COMPLETE,
                                   .category = "gc",
                                   .name = phase->name,
                                   .detail = phase->level == 0 ? detail : NULL,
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

static void on_collection(void *context, const GcRecord *record) {
  GcLog *log = context;
  if (record->timer.start_ns < log->runtime->start_ns) return;  // An earlier runtime's.
  if (log->pauses) log_collection(log, record);
  if (log->runtime->trace) trace_collection(log, record);
}

static void free_log(GcLog *log) {
  free(log->lanes.items);
  free(log->pauses);
  free(log);
}

static bool open_log(GcLog *log, const char *path, Error *error) {
  if (!(log->pauses = calloc(1, sizeof *log->pauses))) return error_out_of_memory(error);
  if (!path) return true;
  log->file = output_file_open(path, OUTPUT_STREAMED, error);
  return log->file != NULL;
}

bool gc_log_start(Runtime *runtime, Error *error) {
  const OptionalFile *option = &runtime->options.gc_log;
  if (!option->is_on && !runtime->trace) return true;
  GcLog *log = malloc(sizeof *log);
  if (!log) return error_out_of_memory(error);
  *log = (GcLog){.runtime = runtime, .listener = {.context = log, .on_collection = on_collection}};
  if (option->is_on && !open_log(log, option->path, error)) {
    free_log(log);
    return false;
  }
  gc_add_listener(&log->listener);
  runtime->gc_log = log;
  return true;
}

static void close_log(GcLog *log) {
  SCOPED_BUFFER(text);
  append_summary(log, &text);
  write_entry(log, &text);
  if (!log->file) return;
  Error error;
  if (output_file_commit(log->file, &error)) {
    console_notice_wrote("the GC log", log->runtime->options.gc_log.path, "less");
  } else {
    runtime_output_failed(log->runtime, &error);
  }
}

void gc_log_stop(Runtime *runtime) {
  GcLog *log = runtime->gc_log;
  if (!log) return;
  runtime->gc_log = NULL;
  gc_remove_listener(&log->listener);
  if (log->pauses) close_log(log);
  free_log(log);
}
