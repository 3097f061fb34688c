// --report: one HTML page that says where a run's time and memory went.
//
// The report measures nothing itself. It listens to the trace and the collector while the script
// runs, and takes the heap and the profile during shutdown. Each source becomes one member of a
// JSON object, whose shape page/data.js declares:
//
//   the trace      timeline.c      "timeline" and "shutdown"
//   the collector  collections.c   "gc"
//   the threads    thread_watch.c  "activity"
//   errors         failures.c      "failures"
//   the profiler   profile_json.c  "profile", with the source text
//   a heap dump    hprof/          "heap"
//
// page.c sets that object in the files under page/, and the browser does the drawing. Every part
// has a fixed greatest size and grows coarser to stay within it, so an hour's page is as quick as a
// second's.

#ifndef NESTBOX_RUNTIME_REPORT_REPORT_H
#define NESTBOX_RUNTIME_REPORT_REPORT_H

#include "runtime/kernel/runtime.h"

// Before the VM exists, so that the report sees the whole trace.
MUST_CHECK bool report_listen_to_trace(Runtime *runtime, Error *error);

// Two shutdown stages: one right after the heap dump's, and one right after the profiler has
// stopped.
void report_capture_heap(Runtime *runtime);
void report_capture_profile(Runtime *runtime);

// Writes the page and frees the subsystem, after the shutdown span has ended.
void report_finish(Runtime *runtime);

#endif
