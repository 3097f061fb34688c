#include "base/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/mutex.h"
#include "base/os_thread.h"
#include "base/output_file.h"
#include "base/text.h"

// Above every thread id that Linux can give.
enum { FIRST_OWN_TRACK = 5000000 };

struct Trace {
  Mutex lock;  // Guards the rest.
  OutputFile *file;
  Buffer line;
  int64_t origin_ns;
  pid_t pid;
  uint32_t generation;
  TraceTrack next_track;
  TraceListener *listener;
  void *listener_context;
};

Trace *trace_open(const char *path, int64_t origin_ns, Error *error) {
  Trace *trace = malloc(sizeof *trace);
  if (!trace) {
    error_out_of_memory(error);
    return NULL;
  }
  *trace = (Trace){.origin_ns = origin_ns, .pid = getpid(), .next_track = FIRST_OWN_TRACK};
  trace->generation = fork_generation;
  mutex_init(&trace->lock, LOCK_TRACE);
  if (!path) return trace;

  trace->file = output_file_open(path, OUTPUT_STREAMED | OUTPUT_HELD, error);
  if (!trace->file) {
    free(trace);
    return NULL;
  }
  buffer_printf(&trace->line,
                "[\n{\"ph\":\"M\",\"name\":\"process_name\",\"cat\":\"__metadata\",\"pid\":%d,"
                "\"tid\":%d,\"ts\":0,\"args\":{\"name\":\"nestbox\"}}",
                trace->pid, trace->pid);
  output_file_write_buffer(trace->file, &trace->line);
  return trace;
}

void trace_release(Trace *trace) {
  if (trace && trace->file) output_file_release(trace->file);
}

bool trace_finish(Trace *trace, Error *error) {
  mutex_lock(&trace->lock);
  OutputFile *file = trace->file;
  trace->file = NULL;
  trace->listener = NULL;
  mutex_unlock(&trace->lock);
  if (!file) return true;
  output_file_write(file, "\n]\n", 3);
  return output_file_commit(file, error);
}

bool trace_close(Trace *trace, Error *error) {
  if (!trace) return true;
  bool succeeded = trace_finish(trace, error);
  buffer_free(&trace->line);
  mutex_destroy(&trace->lock);
  free(trace);
  return succeeded;
}

void trace_set_listener(Trace *trace, TraceListener *listener, void *context) {
  if (!trace) return;
  SCOPED_LOCK(&trace->lock);
  trace->listener = listener;
  trace->listener_context = context;
}

// Older versions of Perfetto multiply the double by 1,000 and cut off the rest. That takes a
// nanosecond off one time in a hundred, and they drop the spans which then overlap. For those times
// we write the next double up, which every reader takes for the right nanosecond.
static void append_microseconds(Buffer *line, const char *key, int64_t time_ns) {
  time_ns = MAX(time_ns, 0);
  double time_us = (double)time_ns / NS_PER_US;
  if ((int64_t)(time_us * NS_PER_US) < time_ns) {
    buffer_printf(line, ",\"%s\":", key);
    text_append_json_number(line, nextafter(time_us, INFINITY));
  } else {
    buffer_printf(line, ",\"%s\":%" PRId64 ".%03d", key, time_ns / NS_PER_US,
                  (int)(time_ns % NS_PER_US));
  }
}

static void append_event(const Trace *trace, const TraceEvent *event, Buffer *line) {
  buffer_printf(line, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%" PRId64, event->kind,
                event->category, trace->pid, event->track);
  append_microseconds(line, "ts", event->time_ns - trace->origin_ns);
  if (event->kind == TRACE_COMPLETE) append_microseconds(line, "dur", event->duration_ns);
  if (event->kind == TRACE_INSTANT) buffer_append_text(line, ",\"s\":\"t\"");

  bool names_track = event->kind == TRACE_TRACK_NAME;
  buffer_append_text(line,
                     names_track ? ",\"name\":\"thread_name\",\"args\":{\"name\":" : ",\"name\":");
  text_append_json(line, event->name, event->name_length);
  if (event->kind == TRACE_COUNTER) {
    buffer_append_text(line, ",\"args\":{\"value\":");
    text_append_json_number(line, event->value);
  } else if (event->detail) {
    buffer_append_text(line, ",\"args\":{\"detail\":");
    text_append_json(line, event->detail, strlen(event->detail));
  }
  bool has_arguments = names_track || event->kind == TRACE_COUNTER || event->detail;
  buffer_append_text(line, has_arguments ? "}}" : "}");
}

static void add_event(Trace *trace, TraceEvent *event, bool flush) {
  if (trace->generation != fork_generation) return;  // The end of a span that the parent began.
  if (event->name_length == 0) event->name_length = strlen(event->name);
  if (event->track == 0) event->track = os_thread_id();
  if (event->time_ns == 0) event->time_ns = clock_now_ns();
  if (!event->category) event->category = "runtime";

  SCOPED_LOCK(&trace->lock);
  if (trace->listener) trace->listener(trace->listener_context, event);
  if (!trace->file || event->is_unwritten) return;
  buffer_truncate(&trace->line, 0);
  append_event(trace, event, &trace->line);
  output_file_write_buffer(trace->file, &trace->line);
  if (flush) output_file_flush(trace->file);
}

void trace_add_batched(Trace *trace, TraceEvent event) {
  if (trace) add_event(trace, &event, false);
}

void trace_add(Trace *trace, TraceEvent event) {
  if (trace) add_event(trace, &event, true);
}

void trace_counter(Trace *trace, const char *name, double value) {
  trace_add(trace, (TraceEvent){.kind = TRACE_COUNTER, .name = name, .value = value});
}

static void name_track(Trace *trace, TraceTrack track, const char *name) {
  trace_add(trace,
            (TraceEvent){
                .kind = TRACE_TRACK_NAME, .category = "__metadata", .name = name, .track = track});
}

void trace_name_thread(Trace *trace, const char *name) { name_track(trace, 0, name); }

TraceTrack trace_new_track(Trace *trace, const char *name) {
  if (!trace) return 0;
  TraceTrack track = __atomic_fetch_add(&trace->next_track, 1, __ATOMIC_RELAXED);
  name_track(trace, track, name);
  return track;
}

TraceSpan trace_begin(Trace *trace, const char *name, const char *detail) {
  trace_add(trace, (TraceEvent){.kind = TRACE_BEGIN, .name = name, .detail = detail});
  return (TraceSpan){trace, name};
}

// The end repeats the name, without which some viewers cannot match it to its beginning.
void trace_end(TraceSpan *span) {
  trace_add(span->trace, (TraceEvent){.kind = TRACE_END, .name = span->name});
}
