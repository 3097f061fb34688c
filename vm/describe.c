#include "vm/describe.h"

#include "base/number_text.h"
#include "base/text.h"
#include "base/utf8.h"
#include "vm/class_definition.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/module.h"

enum { MAX_QUOTED_BYTES = 40, INNER_FRAMES_SHOWN = 30, OUTER_FRAMES_SHOWN = 10 };

static void describe_number(double number, Buffer *out) {
  char text[NUMBER_TEXT_SIZE];
  buffer_append(out, text, number_format(number, text));
}

static void describe_string(const String *string, Buffer *out) {
  size_t length = MIN(string->length, MAX_QUOTED_BYTES);
  while (length > 0 && utf8_is_continuation(string->bytes[length])) length--;
  buffer_append_byte(out, '"');
  text_append_printable(out, string->bytes, length);
  buffer_append_text(out, length < string->length ? "\"..." : "\"");
}

static void describe_function(const char *what, const Function *function, Buffer *out) {
  SCOPED_BUFFER(name);
  function_append_full_name(function, &name);
  buffer_printf(out, "<%s ", what);
  text_append_printable(out, name.bytes, name.length);
  buffer_append_byte(out, '>');
}

static void describe_object(Value value, Buffer *out) {
  const Object *object = as_object(value);
  switch (kind_of(object)) {
    case KIND_STRING: describe_string(as_string(value), out); break;
    case KIND_CLASS: buffer_append_text(out, as_class(value)->name->bytes); break;
    case KIND_LIST: buffer_printf(out, "List(%zu)", list_count(as_list(value))); break;
    case KIND_MAP: buffer_printf(out, "Map(%zu)", map_count(as_map(value))); break;
    case KIND_RANGE:
      describe_number(as_range(value)->from, out);
      buffer_append_text(out, as_range(value)->is_inclusive ? ".." : "...");
      describe_number(as_range(value)->to, out);
      break;
    case KIND_CLOSURE: describe_function("fn", as_closure(value)->function, out); break;
    case KIND_FUNCTION: describe_function("code", as_function(value), out); break;
    case KIND_CELL:
      buffer_append_text(out, "cell of ");
      describe_value(as_cell(value)->value, out);
      break;
    case KIND_VARIABLE: buffer_append_text(out, as_variable(value)->name->bytes); break;
    case KIND_MODULE:
      buffer_append_text(out, "module ");
      describe_string(as_module(value)->name, out);
      break;
    case KIND_CLASS_TEMPLATE:
      buffer_printf(out, "<class %s>", ((const ClassTemplate *)object)->name->bytes);
      break;
    default: buffer_printf(out, "%s instance", object->class->name->bytes); break;
  }
}

void describe_value(Value value, Buffer *out) {
  if (is_number(value)) {
    describe_number(as_number(value), out);
  } else if (is_object(value)) {
    describe_object(value, out);
  } else {
    buffer_append_text(out, value == VALUE_NULL ? "null" : value == VALUE_TRUE ? "true" : "false");
  }
}

const char *describe_error(Value error) {
  return has_kind(error, KIND_STRING) ? as_string(error)->bytes : "[error object]";
}

void describe_frame(const Frame *frame, FrameStyle style, Buffer *out) {
  const Function *function = frame->function;
  if (style == FRAME_AS_WREN) {
    buffer_append_byte(out, '[');
    text_append_printable(out, function->module->name->bytes, function->module->name->length);
    buffer_printf(out, " line %u] in %s", frame_line(frame), function->name->bytes);
    return;
  }
  SCOPED_BUFFER(text);
  function_append_full_name(function, &text);
  if (function->line_count > 0) {
    bool is_java = style == FRAME_AS_JAVA;
    buffer_append_text(&text, is_java ? "(" : " at ");
    (is_java ? function_append_file_name : function_append_origin)(function, &text);
    buffer_printf(&text, is_java ? ":%u)" : ":%u", frame_line(frame));
  } else if (style == FRAME_AS_JAVA) {
    buffer_append_text(&text, "(Native Method)");
  }
  text_append_printable(out, text.bytes, text.length);
  out->failed |= text.failed;
}

void describe_allocator(const Frame *frame, Buffer *out) {
  SCOPED_BUFFER(owner);
  class_append_name(frame->function->owner, &owner);
  text_append_printable(out, owner.bytes, owner.length);
  buffer_append_text(out, "." ALLOCATOR_NAME "(Native Method)");
  out->failed |= owner.failed;
}

bool describe_is_users(const Function *function) {
  return function->line_count > 0 && !function->module->builtin;
}

void describe_visit_trace(Frame first, TraceLineVisitor *visit, void *context) {
  size_t count = 0;
  for (Frame frame = first; frame.function; frame_next(&frame))
    count += describe_is_users(frame.function);
  size_t most = INNER_FRAMES_SHOWN + OUTER_FRAMES_SHOWN;
  size_t omitted = count > most + 1 ? count - most : 0;

  size_t index = 0;
  for (Frame frame = first; frame.function; frame_next(&frame)) {
    if (!describe_is_users(frame.function)) continue;
    if (index < INNER_FRAMES_SHOWN || index >= INNER_FRAMES_SHOWN + omitted) {
      visit(context, &frame, 0);
    } else if (index == INNER_FRAMES_SHOWN) {
      visit(context, NULL, omitted);
    }
    index++;
  }
}

static void append_trace_line(void *out, const Frame *frame, size_t omitted) {
  if (!frame) {
    buffer_printf(out, "... %s more frames ...\n", text_count(omitted).text);
    return;
  }
  describe_frame(frame, FRAME_AS_WREN, out);
  buffer_append_byte(out, '\n');
}

void describe_trace(Frame first, Buffer *out) {
  describe_visit_trace(first, append_trace_line, out);
}
