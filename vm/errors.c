#include "vm/errors.h"

#include "vm/string.h"
#include "vm/vm.h"

Value raise_value(Thread *thread, Value error) {
  thread->error = error;
  return VALUE_FAILED;
}

Value raise_error(Thread *thread, const char *format, ...) {
  SCOPED_BUFFER(text);
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  String *message = string_from_buffer(thread, &text);
  return message ? raise_value(thread, value_from_object(message)) : VALUE_FAILED;
}

Value raise_failure(Thread *thread, const Error *error) {
  const char *text = error->message;
  bool is_lowercase = *text >= 'a' && *text <= 'z';
  return raise_error(thread, "%c%s.", is_lowercase ? *text - 'a' + 'A' : *text, text + 1);
}

Value raise_out_of_memory(Thread *thread) {
  return raise_value(thread, value_from_object(thread->vm->out_of_memory));
}

Value raise_stack_overflow(Thread *thread) { return raise_error(thread, "Stack overflow."); }

Value raise_missing_method(Thread *thread, const Class *class, Symbol symbol) {
  return raise_error(thread, "%s does not implement '%s'.", class->name->bytes,
                     symbol_signature(thread->vm, symbol)->bytes);
}

static bool is_whole(double number) { return number_floor(number) == number; }

bool expect_integer(Thread *thread, Value value, const char *what) {
  if (!expect_number(thread, value, what)) return false;
  if (is_whole(as_number(value))) return true;
  raise_error(thread, "%s must be an integer.", what);
  return false;
}

const char *expect_text(Thread *thread, Value value, const char *what) {
  if (!expect_string(thread, value, what)) return NULL;
  if (strlen(as_string(value)->bytes) == as_string(value)->length) return as_string(value)->bytes;
  raise_error(thread, "%s cannot contain a NUL byte.", what);
  return NULL;
}

bool expect_slice(Thread *thread, const Range *range, size_t length, Slice *slice) {
  *slice = (Slice){0};
  // An empty range is allowed just past the end, so that `list[0..-1]` copies even an empty list.
  double size = (double)length;
  if (range->from == size && range->to == (range->is_inclusive ? -1 : size)) return true;

  if (!expect_index(thread, value_from_number(range->from), length, "Range start", &slice->start)) {
    return false;
  }
  int64_t last;
  if (!value_to_integer(value_from_number(range->to), &last)) {
    if (!expect_integer(thread, value_from_number(range->to), "Range end")) return false;
    last = INT64_MAX;
  }
  if (last < 0) last += (int64_t)length;
  int64_t first = (int64_t)slice->start;
  if (!range->is_inclusive) {
    if (last == first) return true;
    last += last > first ? -1 : 1;
  }
  if (last < 0 || last >= (int64_t)length) {
    raise_error(thread, "Range end out of bounds.");
    return false;
  }
  slice->is_backwards = last < first;
  slice->count = (size_t)(last < first ? first - last : last - first) + 1;
  return true;
}

bool expect_repeat_count(Thread *thread, Value value, size_t *count) {
  double number = as_number(value);
  if (!isfinite(number) || number < 0 || !is_whole(number)) {
    raise_error(thread, "Count must be a non-negative integer.");
    return false;
  }
  *count = (size_t)MIN(number, UINT32_MAX);
  return true;
}
