// Collections, as --gc-log and the trace show them.
//
// Both are views of the GcRecord that the collector publishes after each collection, so neither
// adds to the pause that it reports, and their figures agree with each other and with the flight
// recorder's. The log is written as it goes, and only a histogram of the pauses is kept for the
// summary. The heap is the process's, so a runtime also sees the collections that others set off.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_GC_LOG_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_GC_LOG_H

#include "runtime/kernel/runtime.h"

// The shutdown stage: writes the summary.
void gc_log_stop(Runtime *runtime);

// Appends a collection's headline and its tree of phases. Its time counts from `origin_ns`.
void gc_log_append_record(const GcRecord *record, int64_t origin_ns, Buffer *out);

#endif
