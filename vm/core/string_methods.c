// The primitives of String, and of its views `bytes` and `codePoints`. Indexes count bytes.

#include "base/utf8.h"
#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/string.h"

static Value substring(Thread *thread, const String *string, size_t start, size_t end) {
  if (end - start == string->length) return value_from_object(string);
  return value_or_failure(string_new(thread, string->bytes + start, end - start));
}

// Returns where `needle` next occurs, or -1. memmem takes linear time.
static ptrdiff_t search(const String *string, const String *needle, size_t start) {
  const char *from = string->bytes + start;
  size_t length = string->length - start;
  const char *found = needle->length == 1 ? memchr(from, needle->bytes[0], length)
                                          : memmem(from, length, needle->bytes, needle->length);
  return found ? found - string->bytes : -1;
}

static bool expect_code(Thread *thread, Value value, const char *what, uint32_t most) {
  if (!expect_integer(thread, value, what)) return false;
  if (as_number(value) < 0) raise_error(thread, "%s cannot be negative.", what);
  if (as_number(value) > most) raise_error(thread, "%s cannot be greater than 0x%x.", what, most);
  return as_number(value) >= 0 && as_number(value) <= most;
}

NATIVE(from_code_point) {
  if (!expect_code(thread, args[1], "Code point", UTF8_MAX_CODE_POINT)) return VALUE_FAILED;
  char bytes[UTF8_MAX_BYTES];
  int size = utf8_write((uint32_t)as_number(args[1]), bytes);
  return value_or_failure(string_new(thread, bytes, (size_t)size));
}

NATIVE(from_byte) {
  if (!expect_code(thread, args[1], "Byte", UINT8_MAX)) return VALUE_FAILED;
  return value_or_failure(string_new(thread, &(char){(char)(uint8_t)as_number(args[1])}, 1));
}

NATIVE(plus) {
  if (!expect_string(thread, args[1], "Right operand")) return VALUE_FAILED;
  return value_or_failure(string_concatenate(thread, as_string(args[0]), as_string(args[1])));
}

NATIVE(repeat) {
  const String *string = as_string(args[0]);
  size_t times;
  if (!expect_repeat_count(thread, args[1], &times)) return VALUE_FAILED;
  size_t length = string->length * times;
  String *result = string_allocate(thread, length);
  if (!result) return VALUE_FAILED;
  memcpy(result->bytes, string->bytes, MIN(length, string->length));
  for (size_t done = string->length; done < length; done *= 2) {
    memcpy(result->bytes + done, result->bytes, MIN(done, length - done));
  }
  publish();
  return value_from_object(result);
}

// Takes, whole, each code point that starts in the slice. Only one of them can reach past it, which
// bounds the result.
static Value slice_code_points(Thread *thread, const String *string, Slice slice) {
  char small[256];
  size_t most = slice.count + UTF8_MAX_BYTES;
  char *text = most <= sizeof small
                   ? small
                   : allocate_storage(thread, thread->core.string, GC_POINTER_FREE, most);
  if (!text) return VALUE_FAILED;
  size_t length = 0;
  for (size_t i = 0; i < slice.count; i++) {
    size_t index = slice.is_backwards ? slice.start - i : slice.start + i;
    const char *bytes = string->bytes + index;
    int size;
    if ((uint8_t)*bytes < 0x80) {
      text[length++] = *bytes;
    } else if (!utf8_is_continuation(*bytes) &&
               utf8_decode(bytes, string->length - index, &size) >= 0) {
      for (int j = 0; j < size; j++) text[length++] = bytes[j];
    }
  }
  return value_or_failure(string_new(thread, text, length));
}

static Value slice_of(Thread *thread, const String *string, const Range *range) {
  Slice slice;
  if (!expect_slice(thread, range, string->length, &slice)) return VALUE_FAILED;
  bool is_plain = !slice.is_backwards && ((LOAD_RELAXED(string->cache) & STRING_IS_ASCII) ||
                                          utf8_is_ascii(string->bytes + slice.start, slice.count));
  if (!is_plain) return slice_code_points(thread, string, slice);
  Value part = substring(thread, string, slice.start, slice.start + slice.count);
  if (part != VALUE_FAILED) string_remember(as_string(part), STRING_IS_ASCII);
  return part;
}

static Value character_at(Thread *thread, const Value *args, const char *what) {
  size_t index;
  if (!expect_index(thread, args[1], as_string(args[0])->length, what, &index)) return VALUE_FAILED;
  return value_or_failure(string_character_at(thread, as_string(args[0]), index));
}

NATIVE(subscript) {
  if (is_number(args[1])) return character_at(thread, args, "Subscript");
  if (has_class(args[1], thread->core.range)) {
    return slice_of(thread, as_string(args[0]), as_range(args[1]));
  }
  return raise_error(thread, "Subscript must be a number or a range.");
}

NATIVE(contains) {
  if (!expect_string(thread, args[1], "Argument")) return VALUE_FAILED;
  return value_from_bool(search(as_string(args[0]), as_string(args[1]), 0) >= 0);
}

NATIVE(index_of) {
  if (!expect_string(thread, args[1], "Argument")) return VALUE_FAILED;
  return value_from_number((double)search(as_string(args[0]), as_string(args[1]), 0));
}

NATIVE(index_of_from) {
  size_t start;
  if (!expect_string(thread, args[1], "Argument") ||
      !expect_index(thread, args[2], as_string(args[0])->length, "Start", &start)) {
    return VALUE_FAILED;
  }
  return value_from_number((double)search(as_string(args[0]), as_string(args[1]), start));
}

static Value has_affix(Thread *thread, const Value *args, bool is_at_end) {
  if (!expect_string(thread, args[1], "Argument")) return VALUE_FAILED;
  const String *string = as_string(args[0]);
  const String *affix = as_string(args[1]);
  if (affix->length > string->length) return VALUE_FALSE;
  size_t start = is_at_end ? string->length - affix->length : 0;
  return value_from_bool(memcmp(string->bytes + start, affix->bytes, affix->length) == 0);
}

NATIVE(starts_with) { return has_affix(thread, args, false); }
NATIVE(ends_with) { return has_affix(thread, args, true); }

static bool expect_pattern(Thread *thread, Value value, const char *what) {
  if (has_class(value, thread->core.string) && as_string(value)->length > 0) return true;
  raise_error(thread, "%s must be a non-empty string.", what);
  return false;
}

static size_t count_matches(const String *string, const String *pattern) {
  size_t count = 0;
  for (ptrdiff_t at = 0; (at = search(string, pattern, (size_t)at)) >= 0; at += pattern->length) {
    count++;
  }
  return count;
}

NATIVE(split) {
  if (!expect_pattern(thread, args[1], "Delimiter")) return VALUE_FAILED;
  const String *string = as_string(args[0]);
  const String *delimiter = as_string(args[1]);
  List *parts = list_new(thread, 0);
  for (size_t start = 0; parts && start <= string->length;) {
    ptrdiff_t found = search(string, delimiter, start);
    size_t end = found < 0 ? string->length : (size_t)found;
    Value part = substring(thread, string, start, end);
    if (part == VALUE_FAILED || !list_add(thread, parts, part)) return VALUE_FAILED;
    start = end + delimiter->length;
  }
  return value_or_failure(parts);
}

NATIVE(replace) {
  if (!expect_pattern(thread, args[1], "From") || !expect_string(thread, args[2], "To")) {
    return VALUE_FAILED;
  }
  const String *string = as_string(args[0]);
  const String *from = as_string(args[1]);
  const String *to = as_string(args[2]);
  size_t count = count_matches(string, from);
  if (count == 0) return args[0];
  String *result =
      string_allocate(thread, string->length - count * from->length + count * to->length);
  if (!result) return VALUE_FAILED;

  char *out = result->bytes;
  size_t start = 0;
  for (; count > 0; count--) {
    size_t end = (size_t)search(string, from, start);
    out = mempcpy(mempcpy(out, string->bytes + start, end - start), to->bytes, to->length);
    start = end + from->length;
  }
  memcpy(out, string->bytes + start, string->length - start);
  publish();
  return value_from_object(result);
}

typedef enum { TRIM_START = 1, TRIM_END = 2, TRIM_BOTH = 3 } TrimSides;

static Value trim(Thread *thread, const String *string, const char *set, size_t set_length,
                  TrimSides sides) {
  const char *bytes = string->bytes;
  size_t start = 0;
  size_t end = string->length;
  while ((sides & TRIM_START) && start < end) {
    size_t next = string_next_index(string, start);
    if (!memmem(set, set_length, bytes + start, next - start)) break;
    start = next;
  }
  while ((sides & TRIM_END) && start < end) {
    size_t last = end - 1;
    while (last > start && utf8_is_continuation(bytes[last])) last--;
    if (!memmem(set, set_length, bytes + last, end - last)) break;
    end = last;
  }
  return substring(thread, string, start, end);
}

static Value trim_blanks(Thread *thread, const Value *args, TrimSides sides) {
  return trim(thread, as_string(args[0]), " \t\r\n", 4, sides);
}

static Value trim_given(Thread *thread, const Value *args, TrimSides sides) {
  if (!expect_string(thread, args[1], "Characters")) return VALUE_FAILED;
  return trim(thread, as_string(args[0]), as_string(args[1])->bytes, as_string(args[1])->length,
              sides);
}

NATIVE(trim_both) { return trim_blanks(thread, args, TRIM_BOTH); }
NATIVE(trim_start) { return trim_blanks(thread, args, TRIM_START); }
NATIVE(trim_end) { return trim_blanks(thread, args, TRIM_END); }
NATIVE(trim_both_of) { return trim_given(thread, args, TRIM_BOTH); }
NATIVE(trim_start_of) { return trim_given(thread, args, TRIM_START); }
NATIVE(trim_end_of) { return trim_given(thread, args, TRIM_END); }

static Value next_code_point(Thread *thread, const String *string, Value iterator) {
  Value next = core_iterate_indexes(thread, iterator, string->length);
  if (iterator == VALUE_NULL || !is_number(next)) return next;
  size_t index = string_next_index(string, (uint32_t)as_number(iterator));
  return index < string->length ? value_from_number((uint32_t)index) : VALUE_FALSE;
}

NATIVE(iterate) { return next_code_point(thread, as_string(args[0]), args[1]); }
NATIVE(iterator_value) { return character_at(thread, args, "Iterator"); }
NATIVE(count_code_points) { return value_from_number((uint32_t)string_count(as_string(args[0]))); }
NATIVE(is_empty) { return value_from_bool(as_string(args[0])->length == 0); }
NATIVE(to_string) { return args[0]; }

Value core_step_string(Thread *thread, Value sequence, size_t *position) {
  const String *string = as_string(sequence);
  size_t index = *position;
  if (index >= string->length) return VALUE_ABSENT;
  *position = string_next_index(string, index);
  return value_or_failure(string_character_at(thread, string, index));
}

const NativeMethod STRING_METHODS[] = {
    PRIMITIVE("static fromCodePoint(_)", from_code_point),
    PRIMITIVE("static fromByte(_)", from_byte),
    PRIMITIVE("==(_)", core_equals),
    PRIMITIVE("!=(_)", core_not_equals),
    PRIMITIVE("+(_)", plus),
    PRIMITIVE("*(_)", repeat),
    PRIMITIVE("[_]", subscript),
    PRIMITIVE("contains(_)", contains),
    PRIMITIVE("count", count_code_points),
    PRIMITIVE("endsWith(_)", ends_with),
    PRIMITIVE("indexOf(_)", index_of),
    PRIMITIVE("indexOf(_,_)", index_of_from),
    PRIMITIVE("isEmpty", is_empty),
    PRIMITIVE("iterate(_)", iterate),
    PRIMITIVE("iteratorValue(_)", iterator_value),
    PRIMITIVE("replace(_,_)", replace),
    PRIMITIVE("split(_)", split),
    PRIMITIVE("startsWith(_)", starts_with),
    PRIMITIVE("toString", to_string),
    PRIMITIVE("trim()", trim_both),
    PRIMITIVE("trim(_)", trim_both_of),
    PRIMITIVE("trimEnd()", trim_end),
    PRIMITIVE("trimEnd(_)", trim_end_of),
    PRIMITIVE("trimStart()", trim_start),
    PRIMITIVE("trimStart(_)", trim_start_of),
    END_OF_METHODS,
};

static String *viewed_string(Thread *thread, Value view) {
  return core_viewed_object(thread, view, thread->core.string);
}

NATIVE(bytes_count) {
  const String *string = viewed_string(thread, args[0]);
  return string ? value_from_number(string->length) : VALUE_FAILED;
}

NATIVE(bytes_iterate) {
  const String *string = viewed_string(thread, args[0]);
  return string ? core_iterate_indexes(thread, args[1], string->length) : VALUE_FAILED;
}

NATIVE(bytes_at) {
  const String *string = viewed_string(thread, args[0]);
  size_t index;
  if (!string || !expect_index(thread, args[1], string->length, "Index", &index)) {
    return VALUE_FAILED;
  }
  return value_from_number((uint8_t)string->bytes[index]);
}

Value core_step_bytes(Thread *thread, Value sequence, size_t *position) {
  const String *string = viewed_string(thread, sequence);
  if (!string) return VALUE_FAILED;
  if (*position >= string->length) return VALUE_ABSENT;
  return value_from_number((uint8_t)string->bytes[(*position)++]);
}

const NativeMethod STRING_BYTES_METHODS[] = {
    PRIMITIVE("[_]", bytes_at),
    PRIMITIVE("count", bytes_count),
    PRIMITIVE("iterate(_)", bytes_iterate),
    PRIMITIVE("iteratorValue(_)", bytes_at),
    END_OF_METHODS,
};

NATIVE(code_points_count) {
  String *string = viewed_string(thread, args[0]);
  return string ? value_from_number((uint32_t)string_count(string)) : VALUE_FAILED;
}

NATIVE(code_points_iterate) {
  const String *string = viewed_string(thread, args[0]);
  return string ? next_code_point(thread, string, args[1]) : VALUE_FAILED;
}

ALWAYS_INLINE Value code_point_at(const String *string, size_t index) {
  uint8_t byte = (uint8_t)string->bytes[index];
  if (LIKELY(byte < 0x80)) return value_from_number(byte);
  return value_from_number(utf8_decode(string->bytes + index, string->length - index, &(int){0}));
}

NATIVE(code_points_at) {
  const String *string = viewed_string(thread, args[0]);
  size_t index;
  if (!string || !expect_index(thread, args[1], string->length, "Index", &index)) {
    return VALUE_FAILED;
  }
  return code_point_at(string, index);
}

Value core_step_code_points(Thread *thread, Value sequence, size_t *position) {
  const String *string = viewed_string(thread, sequence);
  if (!string) return VALUE_FAILED;
  size_t index = *position;
  if (index >= string->length) return VALUE_ABSENT;
  *position = string_next_index(string, index);
  return code_point_at(string, index);
}

const NativeMethod STRING_CODE_POINTS_METHODS[] = {
    PRIMITIVE("[_]", code_points_at),
    PRIMITIVE("count", code_points_count),
    PRIMITIVE("iterate(_)", code_points_iterate),
    PRIMITIVE("iteratorValue(_)", code_points_at),
    END_OF_METHODS,
};
