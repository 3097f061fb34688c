#include "runtime/ffi/convert.h"

#include <inttypes.h>

#include "runtime/ffi/call.h"
#include "runtime/ffi/callback.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/string.h"

// Errors.

static void append_subject(Buffer *out, const Subject *subject) {
  if (subject->outer) append_subject(out, subject->outer);
  switch (subject->kind) {
    case SUBJECT_NAMED: buffer_append_text(out, subject->name); return;
    case SUBJECT_FIELD: buffer_printf(out, ", field '%s'", subject->name); return;
    case SUBJECT_ELEMENT: buffer_printf(out, ", element %zu", subject->index); return;
    case SUBJECT_ARGUMENT: buffer_printf(out, "Argument %zu", subject->index + 1); break;
    case SUBJECT_RESULT: buffer_append_text(out, "The result"); break;
  }
  if (subject->name) {
    buffer_printf(out, " of '%s'", subject->name);
  } else {
    buffer_append_text(out, " of a callback");
  }
}

// Raises the subject, the complaint, and then the culprit unless that is VALUE_ABSENT.
PRINTF_LIKE(4, 5)
COLD static bool refuse(Thread *thread, const Subject *subject, Value culprit, const char *format,
                        ...) {
  SCOPED_BUFFER(message);
  append_subject(&message, subject);
  buffer_append_text(&message, subject->outer ? ", " : " ");
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&message, format, arguments);
  va_end(arguments);
  if (culprit != VALUE_ABSENT) describe_value(culprit, &message);
  if (message.failed) {
    raise_out_of_memory(thread);
  } else {
    raise_error(thread, "%s.", message.bytes);
  }
  return false;
}

// Integers, as 64 bits with the sign extended.

// With its size known to the compiler, the copy is one instruction.
#define LOAD_UNALIGNED(Type, bytes) (*(Type *)memcpy(&(Type){0}, bytes, sizeof(Type)))

ALWAYS_INLINE uint64_t load_integer(const CType *type, const char *bytes) {
  bool is_signed = type->kind == C_SIGNED;
  switch (type->size) {
    case 1: return is_signed ? (uint64_t)(int8_t)*bytes : (uint8_t)*bytes;
    case 2:
      return is_signed ? (uint64_t)LOAD_UNALIGNED(int16_t, bytes) : LOAD_UNALIGNED(uint16_t, bytes);
    case 4:
      return is_signed ? (uint64_t)LOAD_UNALIGNED(int32_t, bytes) : LOAD_UNALIGNED(uint32_t, bytes);
    default: return LOAD_UNALIGNED(uint64_t, bytes);
  }
}

static void store_integer(const CType *type, uint64_t bits, char *bytes) {
  switch (type->size) {
    case 1: memcpy(bytes, &(uint8_t){(uint8_t)bits}, 1); break;
    case 2: memcpy(bytes, &(uint16_t){(uint16_t)bits}, 2); break;
    case 4: memcpy(bytes, &(uint32_t){(uint32_t)bits}, 4); break;
    default: memcpy(bytes, &bits, 8); break;
  }
}

static bool is_narrow_integer(const CType *type) {
  bool is_integer = type->kind == C_BOOL || type->kind == C_SIGNED || type->kind == C_UNSIGNED;
  return is_integer && type->size < sizeof(ffi_arg);
}

void convert_narrow(const CType *type, char *bytes) {
  if (is_narrow_integer(type)) store_integer(type, *(ffi_arg *)bytes, bytes);
}

void convert_widen(const CType *type, char *bytes) {
  if (is_narrow_integer(type)) *(ffi_arg *)bytes = (ffi_arg)load_integer(type, bytes);
}

// To C.

static bool integer_to_c(Thread *thread, const CType *type, Value value, char *bytes,
                         const Subject *subject) {
  bool is_signed = type->kind == C_SIGNED;
  uint64_t most = UINT64_MAX >> (64 - 8 * type->size + is_signed);
  int64_t least = is_signed ? -(int64_t)most - 1 : 0;
  double limit =
      2 * (double)((most >> 1) + 1);  // A power of two, and so exact where `most` is not.
  double number = as_number(value);
  if (!is_number(value) || number != trunc(number) || number < (double)least || number >= limit) {
    return refuse(thread, subject, value,
                  "must be an integer from %" PRId64 " to %" PRIu64 ", not ", least, most);
  }
  store_integer(type, number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number, bytes);
  return true;
}

static bool float_to_c(Thread *thread, const CType *type, Value value, char *bytes,
                       const Subject *subject) {
  if (!is_number(value)) return refuse(thread, subject, value, "must be a number, not ");
  double number = as_number(value);
  if (type->size == sizeof(double)) {
    memcpy(bytes, &number, sizeof number);
    return true;
  }
  float narrow = (float)number;
  if (isinf(narrow) && !isinf(number)) {
    return refuse(thread, subject, value, "is too large for a float: ");
  }
  memcpy(bytes, &narrow, sizeof narrow);
  return true;
}

static bool add_target(Conversion *conversion, const char *bytes, Value target) {
  if (!conversion->home.buffer) return true;
  Thread *thread = conversion->thread;
  if (!conversion->targets && !(conversion->targets = list_new(thread, 0))) return false;
  Value pair[] = {value_from_number((double)(bytes - conversion->start)), target};
  return list_add_all(thread, conversion->targets, pair, COUNT_OF(pair));
}

bool convert_keep_targets(const Conversion *conversion) {
  const List *targets = conversion->targets;
  for (size_t i = 0; targets && i < list_count(targets); i += 2) {
    Location place = conversion->home;
    place.address += (size_t)as_number(list_at(targets, i));
    if (!memory_keep(conversion->thread, place, list_at(targets, i + 1))) return false;
  }
  return true;
}

// Returns why C cannot be given the string's own bytes, or NULL.
static const char *string_objection(const Conversion *conversion, const CType *type,
                                    const String *string) {
  if (type->kind == C_POINTER) {
    return "cannot be a string, since C might change it; declare it const, or use a Buffer";
  }
  if (type->kind == C_STRING && strlen(string->bytes) != string->length) {
    return "has a NUL byte, where C would stop; declare it const void* to pass bytes";
  }
  if (!conversion->is_for_call && !conversion->home.buffer) {
    return "cannot be a string, which nothing would keep alive; use a Buffer, and keep it";
  }
  return NULL;
}

NOINLINE static bool pointer_to_c(Conversion *conversion, const CType *type, Value value,
                                  char *bytes, const Subject *subject) {
  Thread *thread = conversion->thread;
  Location location = {0};
  if (has_kind(value, KIND_STRING)) {
    const char *objection = string_objection(conversion, type, as_string(value));
    if (objection) return refuse(thread, subject, VALUE_ABSENT, "%s", objection);
    location.address = as_string(value)->bytes;
  } else if (callback_address(thread, value, &location.address)) {
    if (!location.address) {
      return refuse(thread, subject, VALUE_ABSENT, "is a callback that has been freed");
    }
  } else if (value != VALUE_NULL && !memory_locate(thread, value, &location) &&
             !call_function_address(thread, value, &location.address)) {
    return refuse(thread, subject, value, "must be %sa Buffer, a Pointer, a Callback or null, not ",
                  type->kind == C_POINTER ? "" : "a string, ");
  }
  memcpy(bytes, &location.address, sizeof location.address);
  return add_target(conversion, bytes, value);
}

static Subject member_subject(const CField *member, size_t index, const Subject *outer) {
  return (Subject){member->name ? SUBJECT_FIELD : SUBJECT_ELEMENT, member->name, index, outer};
}

static bool has_names(const CType *type) { return type->kind == C_STRUCT && type->fields[0].name; }

static bool member_to_c(Conversion *conversion, const CField *member, size_t index, Value value,
                        char *bytes, const Subject *outer) {
  Subject subject = member_subject(member, index, outer);
  return convert_to_c(conversion, member->type, value, bytes + member->offset, &subject);
}

// As with C's designated initializers, the fields that are left out are zero.
static bool map_to_c(Conversion *conversion, const CType *type, const Map *map, char *bytes,
                     const Subject *subject) {
  MapEntry entry;
  for (size_t position = 0; map_next(map, &position, &entry);) {
    const String *name = has_kind(entry.key, KIND_STRING) ? as_string(entry.key) : NULL;
    const CField *field = name ? c_type_find_field(type, name->bytes) : NULL;
    if (!field) return refuse(conversion->thread, subject, entry.key, "has no field ");
    if (!member_to_c(conversion, field, 0, entry.value, bytes, subject)) return false;
  }
  return true;
}

NOINLINE static bool aggregate_to_c(Conversion *conversion, const CType *type, Value value,
                                    char *bytes, const Subject *subject) {
  memset(bytes, 0, type->size);
  if (has_kind(value, KIND_MAP) && has_names(type)) {
    return map_to_c(conversion, type, as_map(value), bytes, subject);
  }
  const ListStore *store = has_kind(value, KIND_LIST) ? list_store(as_list(value)) : NULL;
  if (!store || store_count(store) != type->count) {
    return refuse(conversion->thread, subject, value, "must be %sa list of %zu, not ",
                  has_names(type) ? "a map or " : "", type->count);
  }
  for (size_t i = 0; i < type->count; i++) {
    CField member = c_type_member(type, i);
    if (!member_to_c(conversion, &member, i, LOAD_RELAXED(store->values[i]), bytes, subject)) {
      return false;
    }
  }
  return true;
}

bool convert_to_c(Conversion *conversion, const CType *type, Value value, char *bytes,
                  const Subject *subject) {
  Thread *thread = conversion->thread;
  switch (type->kind) {
    case C_VOID: return true;
    case C_BOOL:
      store_integer(type, value == VALUE_TRUE, bytes);
      return is_bool(value) || refuse(thread, subject, value, "must be true or false, not ");
    case C_SIGNED:
    case C_UNSIGNED: return integer_to_c(thread, type, value, bytes, subject);
    case C_FLOAT: return float_to_c(thread, type, value, bytes, subject);
    case C_STRUCT:
    case C_ARRAY: return aggregate_to_c(conversion, type, value, bytes, subject);
    default: return pointer_to_c(conversion, type, value, bytes, subject);
  }
}

// From C.

Value convert_from_integer(Thread *thread, uint64_t bits, bool is_signed, const Subject *subject) {
  bool is_negative = is_signed && (int64_t)bits < 0;
  uint64_t magnitude = is_negative ? -bits : bits;
  double number = (double)magnitude;
  if (number < 0x1p64 && (uint64_t)number == magnitude) {
    return value_from_number(is_negative ? -number : number);
  }
  refuse(thread, subject, VALUE_ABSENT, "is %s%" PRIu64 ", which a Num cannot hold exactly",
         is_negative ? "-" : "", magnitude);
  return VALUE_FAILED;
}

static Value float_from_c(const CType *type, const char *bytes) {
  return value_from_foreign_number(type->size == sizeof(float) ? LOAD_UNALIGNED(float, bytes)
                                                               : LOAD_UNALIGNED(double, bytes));
}

static Value pointer_from_c(Thread *thread, const CType *type, const char *bytes) {
  char *address;
  memcpy(&address, bytes, sizeof address);
  if (address && type->kind == C_STRING) return value_or_failure(string_from_text(thread, address));
  return memory_new_pointer(thread, (Location){address, NULL});
}

static bool add_member(Thread *thread, Value collection, const CField *member, Value value) {
  if (!member->name) return list_add(thread, as_list(collection), value);
  String *name = string_from_text(thread, member->name);
  return name && map_set(thread, as_map(collection), value_from_object(name), value);
}

NOINLINE static Value aggregate_from_c(Thread *thread, const CType *type, const char *bytes,
                                       const Subject *outer) {
  Value collection =
      has_names(type) ? value_or_failure(map_new(thread)) : value_or_failure(list_new(thread, 0));
  for (size_t i = 0; i < type->count && collection != VALUE_FAILED; i++) {
    CField member = c_type_member(type, i);
    Subject subject = member_subject(&member, i, outer);
    Value value = convert_from_c(thread, member.type, bytes + member.offset, &subject);
    if (value == VALUE_FAILED || !add_member(thread, collection, &member, value)) {
      return VALUE_FAILED;
    }
  }
  return collection;
}

Value convert_from_c(Thread *thread, const CType *type, const char *bytes, const Subject *subject) {
  switch (type->kind) {
    case C_VOID: return VALUE_NULL;
    case C_BOOL: return value_from_bool(load_integer(type, bytes) != 0);
    case C_SIGNED:
    case C_UNSIGNED:
      return convert_from_integer(thread, load_integer(type, bytes), type->kind == C_SIGNED,
                                  subject);
    case C_FLOAT: return float_from_c(type, bytes);
    case C_STRUCT:
    case C_ARRAY: return aggregate_from_c(thread, type, bytes, subject);
    default: return pointer_from_c(thread, type, bytes);
  }
}
