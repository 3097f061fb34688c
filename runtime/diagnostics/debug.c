// The `debug` module. Each method is a thin wrapper on what the flags also use.

#include <limits.h>

#include "base/clock.h"
#include "base/embed.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/diagnostics/open_spans.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/references/references.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/safepoint.h"
#include "vm/string.h"

EMBED_FILE(debug_source, "runtime/diagnostics/debug.wren");

NATIVE(dump_heap) {
  HeapDumpTarget target = {0};
  int64_t fd;
  if (value_to_integer(args[1], &fd) && fd >= 0 && fd <= INT_MAX) {
    target.fd = (int)fd;
  } else if (!has_class(args[1], thread->core.string)) {
    return raise_error(thread, "Destination must be a path or a file descriptor.");
  } else if (!(target.path = expect_text(thread, args[1], "Path"))) {
    return VALUE_FAILED;
  }
  Error error;
  uint64_t size;
  bool succeeded = heap_dump(runtime_of(thread), thread, target, &size, &error);
  return succeeded ? value_from_number((double)size) : raise_failure(thread, &error);
}

NATIVE(count_instances) {
  if (!has_kind(args[1], KIND_CLASS)) return raise_error(thread, "Argument must be a class.");
  Error error;
  uint64_t count;
  bool succeeded =
      heap_count_instances(runtime_of(thread), thread, as_class(args[1]), &count, &error);
  return succeeded ? value_from_number((double)count) : raise_failure(thread, &error);
}

static bool switch_profile(Thread *thread, bool is_on, const char *path, Error *error) {
  SCOPED_STATE(thread, THREAD_WAITING);
  return is_on ? profiling_begin(runtime_of(thread), path, error)
               : profiling_end(runtime_of(thread), error);
}

NATIVE(start_profile) {
  const char *path = NULL;
  if (args[1] != VALUE_NULL && !(path = expect_text(thread, args[1], "Path"))) return VALUE_FAILED;
  Error error;
  return switch_profile(thread, true, path, &error) ? VALUE_NULL : raise_failure(thread, &error);
}

NATIVE(stop_profile) {
  Error error;
  return switch_profile(thread, false, NULL, &error) ? VALUE_NULL : raise_failure(thread, &error);
}

static Value trace_to_string(Thread *thread, Buffer *trace) {
  if (trace->length > 0) buffer_truncate(trace, trace->length - 1);
  return value_or_failure(string_from_buffer(thread, trace));
}

NATIVE(stack_trace) {
  SCOPED_BUFFER(trace);
  describe_trace(frames_of_thread(thread), &trace);
  return trace_to_string(thread, &trace);
}

NATIVE(stack_trace_of) {
  if (!has_class(args[1], thread->core.fiber)) {
    return raise_error(thread, "Argument must be a fiber.");
  }
  SCOPED_BUFFER(trace);
  {
    SCOPED_SUSPEND_ALL(thread->list, thread);  // Another thread may be running it.
    describe_trace(frames_of_fiber(as_fiber(args[1])), &trace);
  }
  return trace_to_string(thread, &trace);
}

typedef struct {
  const char *key;
  Value value;
} Figure;

// Any value may be VALUE_FAILED, and then so is the result.
static Value map_of_figures(Thread *thread, const Figure *figures, size_t count) {
  Map *map = map_new(thread);
  for (size_t i = 0; map && i < count; i++) {
    const String *key =
        figures[i].value == VALUE_FAILED ? NULL : string_from_text(thread, figures[i].key);
    if (!key || !map_set(thread, map, value_from_object(key), figures[i].value)) {
      return VALUE_FAILED;
    }
  }
  return value_or_failure(map);
}

static Value amount(uint64_t count) { return value_from_number((double)count); }

static Value milliseconds(int64_t duration_ns) {
  return value_from_number((double)duration_ns / NS_PER_MS);
}

static Value text(Thread *thread, const char *bytes) {
  return value_or_failure(string_from_text(thread, bytes));
}

NATIVE(heap_stats) {
  GcHeapSizes sizes = gc_heap_sizes();
  GcTotals totals = gc_totals();
  const Figure figures[] = {
      {"heapBytes", amount(sizes.heap_bytes)},
      {"usedBytes", amount(sizes.used_bytes)},
      {"allocatedBytes", amount(sizes.allocated_bytes)},
      {"limitBytes", amount(gc_heap_limit())},
      {"collections", amount(totals.count)},
      {"totalPauseMs", milliseconds(totals.sum_of_pauses_ns)},
      {"longestPauseMs", milliseconds(totals.longest_pause_ns)},
  };
  return map_of_figures(thread, figures, COUNT_OF(figures));
}

static Value list_of_phases(Thread *thread, const GcTimer *timer) {
  List *phases = list_new(thread, 0);
  for (const GcPhase *phase = NULL; phases && (phase = gc_timer_next_phase(timer, phase));) {
    const Figure figures[] = {
        {"name", text(thread, phase->name)},
        {"level", amount((uint64_t)phase->level)},
        {"isPause", value_from_bool(phase->type == GC_PHASE_PAUSE)},
        {"ms", milliseconds(phase->end_ns - phase->start_ns)},
    };
    Value map = map_of_figures(thread, figures, COUNT_OF(figures));
    if (map == VALUE_FAILED || !list_add(thread, phases, map)) return VALUE_FAILED;
  }
  return value_or_failure(phases);
}

NATIVE(last_collection) {
  GcRecord record;
  if (!gc_last_collection(&record)) return VALUE_NULL;
  const Figure figures[] = {
      {"id", amount(record.id)},
      {"cause", text(thread, record.cause)},
      {"pauseMs", milliseconds(record.timer.sum_of_pauses_ns)},
      {"collector", text(thread, gc_name())},
      {"isAbandoned", value_from_bool(record.is_abandoned)},
      {"pauseCpuMs", record.pause_cpu_ns ? milliseconds(record.pause_cpu_ns) : VALUE_NULL},
      {"assists", amount(record.assists.count)},
      {"assistMs", milliseconds(record.assists.sum_ns)},
      {"longestAssistMs", milliseconds(record.assists.longest_ns)},
      {"worldStoppedMs", milliseconds(record.world_stopped_ns)},
      {"usedBeforeBytes", amount(record.used_before_bytes)},
      {"usedAfterBytes", amount(record.used_after_bytes)},
      {"liveBytes", record.live_bytes ? amount(record.live_bytes) : VALUE_NULL},
      {"heapBytes", amount(record.heap_bytes)},
      {"phases", list_of_phases(thread, &record.timer)},
  };
  return map_of_figures(thread, figures, COUNT_OF(figures));
}

static const NativeMethod DEBUG_METHODS[] = {
    FRAMED("static dumpHeap(_)", dump_heap),
    FRAMED("static countInstances(_)", count_instances),
    FRAMED("static startProfile(_)", start_profile),
    FRAMED("static stopProfile()", stop_profile),
    FRAMED("static stackTrace(_)", stack_trace_of),
    PRIMITIVE("static stackTrace", stack_trace),
    PRIMITIVE("static heapStats", heap_stats),
    PRIMITIVE("static lastCollection", last_collection),
    END_OF_METHODS,
};

// Trace. open_spans.h explains how a span follows its fiber.

// Returns whether there is a span to end.
NATIVE(begin_span) {
  if (!expect_string(thread, args[1], "Name") || !expect_function(thread, args[2], "Body")) {
    return VALUE_FAILED;
  }
  if (!open_spans_are_wanted(runtime_of(thread))) return value_from_bool(false);
  return open_spans_begin(thread, as_string(args[1])) ? value_from_bool(true)
                                                      : raise_out_of_memory(thread);
}

NATIVE(end_span) {
  open_spans_end(thread);
  return VALUE_NULL;
}

NATIVE(counter) {
  if (!expect_string(thread, args[1], "Name") || !expect_number(thread, args[2], "Value")) {
    return VALUE_FAILED;
  }
  if (!isfinite(as_number(args[2]))) return raise_error(thread, "Value must be finite.");
  const String *name = as_string(args[1]);
  trace_add(runtime_of(thread)->trace, (TraceEvent){.kind = TRACE_COUNTER,
                                                    .category = "script",
                                                    .name = name->bytes,
                                                    .name_length = name->length,
                                                    .value = as_number(args[2])});
  return args[2];
}

static const NativeMethod TRACE_METHODS[] = {
    PRIMITIVE("static begin_(_,_)", begin_span),
    PRIMITIVE("static end_()", end_span),
    PRIMITIVE("static counter(_,_)", counter),
    END_OF_METHODS,
};

static const NativeClass DEBUG_CLASSES[] = {
    {.name = "Debug", .methods = DEBUG_METHODS},
    {.name = "Trace", .methods = TRACE_METHODS},
    {.name = "GlobalRef", .methods = GLOBAL_REF_METHODS, .allocate = global_ref_allocate},
    {"WeakRef", WEAK_REF_METHODS, weak_ref_allocate, weak_ref_finalize},
    {0},
};

const BuiltinModule DEBUG_MODULE = {"debug", debug_source, .classes = DEBUG_CLASSES};
