// The `debug` module's Trace class: spans and counters that scripts add to the trace.
// runtime/diagnostics/open_spans.h explains how a span follows its fiber.

#ifndef NESTBOX_RUNTIME_DIAGNOSTICS_SPANS_H
#define NESTBOX_RUNTIME_DIAGNOSTICS_SPANS_H

#include "vm/native.h"

extern const NativeMethod TRACE_METHODS[];

#endif
