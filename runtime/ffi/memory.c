#include "runtime/ffi/memory.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/ffi/convert.h"
#include "runtime/ffi/ffi.h"
#include "runtime/ffi/prototype.h"
#include "vm/errors.h"
#include "vm/map.h"
#include "vm/string.h"

// In the order in which ffi.wren names them. An address is kept in halves, as a double has too few
// bits for all of one.
enum { BUFFER_BYTES, BUFFER_KEPT };
enum { POINTER_HIGH, POINTER_LOW, POINTER_BUFFER };

static Foreign *bytes_of(const Instance *buffer) {
  return as_foreign(buffer->fields[BUFFER_BYTES]);
}

// A NUL follows the last byte, so that C cannot run off the end of a buffer of text.
static size_t size_of(const Instance *buffer) { return bytes_of(buffer)->size - 1; }

static size_t offset_of(Location location) {
  return (size_t)(location.address - bytes_of(location.buffer)->payload);
}

bool memory_locate(const Thread *thread, Value value, Location *location) {
  const Ffi *ffi = ffi_of(thread);
  Instance *instance = as_instance(value);
  if (has_class(value, ffi->buffer_class)) {
    *location = (Location){bytes_of(instance)->payload, instance};
    return true;
  }
  if (!has_class(value, ffi->pointer_class)) return false;
  uint64_t high = (uint64_t)as_number(instance->fields[POINTER_HIGH]);
  uint64_t low = (uint64_t)as_number(instance->fields[POINTER_LOW]);
  *location = (Location){(char *)(uintptr_t)(high << 32 | low),
                         as_instance(instance->fields[POINTER_BUFFER])};
  return true;
}

Value memory_new_pointer(Thread *thread, Location location) {
  if (!location.address) return VALUE_NULL;
  Instance *pointer = instance_new(thread, ffi_of(thread)->pointer_class);
  if (!pointer) return VALUE_FAILED;
  uint64_t address = (uintptr_t)location.address;
  pointer->fields[POINTER_HIGH] = value_from_number((uint32_t)(address >> 32));
  pointer->fields[POINTER_LOW] = value_from_number((uint32_t)address);
  pointer->fields[POINTER_BUFFER] = value_from_object(location.buffer);
  publish();
  return value_from_object(pointer);
}

bool memory_keep(Thread *thread, Location place, Value value) {
  Map *kept = as_map(LOAD_RELAXED(place.buffer->fields[BUFFER_KEPT]));
  if (!kept) {
    if (!(kept = map_new(thread))) return false;
    STORE_RELEASE(place.buffer->fields[BUFFER_KEPT], value_from_object(kept));
  }
  return map_set(thread, kept, value_from_number((double)offset_of(place)), value);
}

// Finds `size` bytes at an offset from a Buffer or a Pointer, or raises an error.
static bool reach(Thread *thread, Value base, Value offset, uint64_t size, Location *location) {
  if (!expect_integer(thread, offset, "Offset")) return false;
  int64_t distance;
  bool fits = value_to_integer(offset, &distance);
  if (!memory_locate(thread, base, location)) {
    raise_error(thread, "Receiver must be a Buffer or a Pointer.");
    return false;
  }
  if (!fits) {
    raise_error(thread, "Offset out of bounds.");
    return false;
  }
  if (location->buffer) {
    // A start before the buffer wraps around to one far beyond it.
    uint64_t start = offset_of(*location) + (uint64_t)distance;
    size_t limit = size_of(location->buffer);
    if (start > limit || size > limit - start) {
      raise_error(thread,
                  "Out of bounds: %" PRIu64 " byte%s at offset %" PRId64 " of a buffer of %zu.",
                  size, size == 1 ? "" : "s", (int64_t)start, limit);
      return false;
    }
  }
  location->address = (char *)((uintptr_t)location->address + (uintptr_t)distance);
  return true;
}

static Value read_at(Thread *thread, Value base, Value offset, const CType *type) {
  Location place;
  if (!type || !reach(thread, base, offset, type->size, &place)) return VALUE_FAILED;
  return convert_from_c(thread, type, place.address, &(Subject){.name = "The value"});
}

// By way of a copy, so that a bad field leaves the memory as it was.
static Value write_at(Thread *thread, Value base, Value offset, const CType *type, Value value) {
  Location place;
  if (!type || !reach(thread, base, offset, type->size, &place)) return VALUE_FAILED;
  SCOPED_BUFFER(staged);
  if (!buffer_extend(&staged, type->size)) return raise_out_of_memory(thread);
  Conversion conversion = {.thread = thread, .start = staged.bytes, .home = place};
  if (!convert_to_c(&conversion, type, value, staged.bytes, &(Subject){.name = "The value"}) ||
      !convert_keep_targets(&conversion)) {
    return VALUE_FAILED;
  }
  memcpy(place.address, staged.bytes, type->size);
  return value;
}

// read_(type, offset)
NATIVE(read_value) { return read_at(thread, args[0], args[2], c_type_from_text(thread, args[1])); }

// write_(type, offset, value)
NATIVE(write_value) {
  return write_at(thread, args[0], args[2], c_type_from_text(thread, args[1]), args[3]);
}

// readField_(type, name)
NATIVE(read_field) {
  const CField *field = c_field_from_text(thread, args[1], args[2]);
  if (!field) return VALUE_FAILED;
  return read_at(thread, args[0], value_from_number((double)field->offset), field->type);
}

// writeField_(type, name, value)
NATIVE(write_field) {
  const CField *field = c_field_from_text(thread, args[1], args[2]);
  if (!field) return VALUE_FAILED;
  return write_at(thread, args[0], value_from_number((double)field->offset), field->type, args[3]);
}

NATIVE(read_bytes) {
  size_t count;
  Location place;
  if (!expect_repeat_count(thread, args[2], &count) ||
      !reach(thread, args[0], args[1], count, &place)) {
    return VALUE_FAILED;
  }
  return value_or_failure(string_new(thread, place.address, count));
}

NATIVE(write_bytes) {
  if (!expect_string(thread, args[2], "Bytes")) return VALUE_FAILED;
  const String *bytes = as_string(args[2]);
  Location place;
  if (!reach(thread, args[0], args[1], bytes->length, &place)) return VALUE_FAILED;
  memcpy(place.address, bytes->bytes, bytes->length);
  return args[2];
}

NATIVE(read_string) {
  Location place;
  if (!reach(thread, args[0], args[1], 0, &place)) return VALUE_FAILED;
  size_t length = place.buffer ? strnlen(place.address, size_of(place.buffer) - offset_of(place))
                               : strlen(place.address);
  return value_or_failure(string_new(thread, place.address, length));
}

NATIVE(add_offset) {
  Location place;
  if (!reach(thread, args[0], args[1], 0, &place)) return VALUE_FAILED;
  return memory_new_pointer(thread, place);
}

NATIVE(get_address) {
  Location place;
  if (!reach(thread, args[0], value_from_number(0), 0, &place)) return VALUE_FAILED;
  return convert_from_integer(thread, (uint64_t)(intptr_t)place.address, true,
                              &(Subject){.name = "The address"});
}

const NativeMethod MEMORY_METHODS[] = {
    PRIMITIVE("read_(_,_)", read_value),      PRIMITIVE("write_(_,_,_)", write_value),
    PRIMITIVE("readField_(_,_)", read_field), PRIMITIVE("writeField_(_,_,_)", write_field),
    PRIMITIVE("readBytes(_,_)", read_bytes),  PRIMITIVE("writeBytes(_,_)", write_bytes),
    PRIMITIVE("readString(_)", read_string),  PRIMITIVE("+(_)", add_offset),
    PRIMITIVE("address", get_address),        END_OF_METHODS,
};

NATIVE(new_buffer) {
  if (!expect_integer(thread, args[1], "Size")) return VALUE_FAILED;
  double size = as_number(args[1]);
  if (size < 0) return raise_error(thread, "Size cannot be negative.");
  if (size > (double)gc_heap_limit()) return raise_out_of_memory(thread);
  Foreign *bytes = foreign_new(thread, ffi_of(thread)->bytes_class, (size_t)size + 1);
  Instance *buffer = bytes ? instance_new(thread, ffi_of(thread)->buffer_class) : NULL;
  if (!buffer) return VALUE_FAILED;
  buffer->fields[BUFFER_BYTES] = value_from_object(bytes);
  publish();
  return value_from_object(buffer);
}

NATIVE(get_size) { return value_from_number((double)size_of(as_instance(args[0]))); }

const NativeMethod BUFFER_METHODS[] = {
    PRIMITIVE("static new(_)", new_buffer),
    PRIMITIVE("size", get_size),
    END_OF_METHODS,
};

NATIVE(new_pointer) {
  int64_t address;
  if (!value_to_integer(args[1], &address)) {
    return raise_error(thread, "Address must be an integer that fits in 64 bits.");
  }
  return memory_new_pointer(thread, (Location){(char *)(intptr_t)address, NULL});
}

static char *address_of(const Thread *thread, Value pointer) {
  Location location;
  bool is_pointer = has_class(pointer, ffi_of(thread)->pointer_class);
  return is_pointer && memory_locate(thread, pointer, &location) ? location.address : NULL;
}

NATIVE(equals) {
  return value_from_bool(address_of(thread, args[0]) == address_of(thread, args[1]));
}

NATIVE(pointer_to_string) {
  char text[32];
  snprintf(text, sizeof text, "Pointer(0x%" PRIxPTR ")", (uintptr_t)address_of(thread, args[0]));
  return value_or_failure(string_from_text(thread, text));
}

const NativeMethod POINTER_METHODS[] = {
    PRIMITIVE("static new(_)", new_pointer),
    PRIMITIVE("sameAddress_(_)", equals),
    PRIMITIVE("toString", pointer_to_string),
    END_OF_METHODS,
};
