#include "runtime/diagnostics/spans.h"

#include "runtime/diagnostics/open_spans.h"
#include "vm/errors.h"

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

const NativeMethod TRACE_METHODS[] = {
    PRIMITIVE("static begin_(_,_)", begin_span),
    PRIMITIVE("static end_()", end_span),
    PRIMITIVE("static counter(_,_)", counter),
    END_OF_METHODS,
};
