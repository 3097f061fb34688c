// The trace: named threads, spans and counters on one timeline, as Trace Event JSON.
//
// The file is a bare array that is written in whole events, which viewers load even if a kill
// leaves it without its closing bracket. Memory is bounded by the file's buffer. Every function
// takes NULL for a trace that is off, and any thread may call it.

#ifndef NESTBOX_BASE_TRACE_H
#define NESTBOX_BASE_TRACE_H

#include "base/error.h"

typedef struct Trace Trace;

// A row of the timeline, on which spans must nest. A thread's track is its kernel thread id.
typedef int64_t TraceTrack;

typedef struct {
  // Trace Event's letters.
  enum {
    TRACE_BEGIN = 'B',
    TRACE_END = 'E',
    TRACE_COMPLETE = 'X',
    TRACE_INSTANT = 'i',
    TRACE_COUNTER = 'C',
    TRACE_TRACK_NAME = 'M',
  } kind;
  const char *category;
  const char *name;
  size_t name_length;  // 0 to take the name up to its NUL.
  const char *detail;  // Optional; viewers show it beside the name.
  TraceTrack track;    // 0 for the calling thread's.
  int64_t time_ns;     // 0 for now.
  int64_t duration_ns;
  double value;
  bool is_unwritten;  // It is for the listener alone.
} TraceEvent;

// Sees every event with its defaults filled in, under the trace's lock.
typedef void TraceListener(void *context, const TraceEvent *event);

// With no path, events go to the listener alone. Times in the file count from `origin_ns`.
Trace *trace_open(const char *path, int64_t origin_ns, Error *error);
// An earlier file at the path is spared until this is called.
void trace_release(Trace *trace);
// Ends the file but frees nothing, for when other threads may still add events. Those are dropped.
MUST_CHECK bool trace_finish(Trace *trace, Error *error);
MUST_CHECK bool trace_close(Trace *trace, Error *error);
void trace_set_listener(Trace *trace, TraceListener *listener, void *context);

// Holds events in the buffer for later ones to join, for callers that add a great many.
void trace_add_batched(Trace *trace, TraceEvent event);
// Adds the event and writes out all that is buffered.
void trace_add(Trace *trace, TraceEvent event);

void trace_counter(Trace *trace, const char *name, double value);
void trace_name_thread(Trace *trace, const char *name);
// Returns a track that belongs to no thread.
TraceTrack trace_new_track(Trace *trace, const char *name);

typedef struct {
  Trace *trace;
  const char *name;
} TraceSpan;

TraceSpan trace_begin(Trace *trace, const char *name, const char *detail);
void trace_end(TraceSpan *span);

// A span of the runtime's own work that lasts to the end of the block.
#define SCOPED_SPAN(trace, name, detail) \
  SCOPED(TraceSpan, trace_end) = trace_begin(trace, name, detail)

#endif
