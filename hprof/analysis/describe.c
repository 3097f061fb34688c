#include "hprof/analysis/describe.h"

#include <inttypes.h>

#include "base/number_text.h"
#include "base/text.h"
#include "base/utf8.h"

enum { MAX_STRING_CHARACTERS = 40, MAX_NAME_CHARACTERS = 200 };

const char *hprof_short_name(const HprofClass *class) {
  const char *dot = strrchr(class->name, '.');
  return dot && !class->is_module ? dot + 1 : class->name;
}

// A subclass may reuse a built-in field's name, so the last of that name is the one meant.
static bool find_field(const HprofDump *dump, uint32_t node, const char *name,
                       HprofFieldWalk *found) {
  bool is_found = false;
  for (HprofFieldWalk walk = hprof_fields(dump, node); hprof_next_field(dump, &walk);) {
    if (!hprof_name_is(dump->fields.items[walk.slot].name, name)) continue;
    *found = walk;
    is_found = true;
  }
  return is_found;
}

static uint32_t field_node(const HprofDump *dump, uint32_t node, const char *name) {
  HprofFieldWalk field;
  return find_field(dump, node, name, &field) ? hprof_follow(dump, node, field.slot) : GRAPH_NONE;
}

static uint64_t field_bits(const HprofDump *dump, uint32_t node, const char *name) {
  HprofFieldWalk field;
  return find_field(dump, node, name, &field) ? hprof_number_at(dump, field.offset, field.size) : 0;
}

bool hprof_may_be_running_fiber(const HprofDump *dump, uint32_t node) {
  return hprof_kind(dump, node) == HPROF_KIND_FIBER &&
         field_node(dump, node, HPROF_FIELD_PARKED_AT) == GRAPH_NONE;
}

static void append_number(Buffer *out, double number) {
  char text[NUMBER_TEXT_SIZE];
  buffer_append(out, text, number_format(number, text));
}

static void append_primitive(Buffer *out, HprofType type, uint64_t bits) {
  union {
    uint64_t bits;
    double number;
  } wide = {bits};
  union {
    uint32_t bits;
    float number;
  } narrow = {(uint32_t)bits};
  switch (type) {
    case HPROF_BOOLEAN: buffer_append_text(out, bits ? "true" : "false"); break;
    case HPROF_DOUBLE: append_number(out, wide.number); break;
    case HPROF_FLOAT: append_number(out, narrow.number); break;
    case HPROF_BYTE: buffer_printf(out, "%d", (int8_t)bits); break;
    case HPROF_SHORT: buffer_printf(out, "%d", (int16_t)bits); break;
    case HPROF_INT: buffer_printf(out, "%" PRId32, (int32_t)bits); break;
    default: buffer_printf(out, "%" PRId64, (int64_t)bits); break;
  }
}

static void append_double_field(Buffer *out, const HprofDump *dump, uint32_t node,
                                const char *name) {
  append_primitive(out, HPROF_DOUBLE, field_bits(dump, node, name));
}

uint32_t hprof_text_unit(const HprofText *units, size_t index) {
  if (units->size == 1) return units->bytes[index];
  const uint8_t *pair = units->bytes + 2 * index;
  return units->is_big_endian ? pair[0] << 8 | pair[1] : pair[1] << 8 | pair[0];
}

bool hprof_find_text(const HprofDump *dump, uint32_t string, HprofText *units) {
  if (string == GRAPH_NONE || hprof_kind(dump, string) != HPROF_KIND_STRING) return false;
  uint32_t array = field_node(dump, string, HPROF_FIELD_VALUE);
  if (array == GRAPH_NONE || hprof_tag(dump, array) != HPROF_PRIMITIVE_ARRAY) return false;
  *units = (HprofText){dump->bytes + hprof_values(dump, array), hprof_array_length(dump, array), 1,
                       false};
  if (hprof_element_type(dump, array) == HPROF_CHAR) {
    units->size = 2;
    units->is_big_endian = true;
  } else if (field_bits(dump, string, HPROF_FIELD_CODER) == HPROF_CODER_UTF16) {
    units->size = 2;
    units->count /= 2;
  }
  // Up to Java 6, a string may be a part of its array.
  HprofFieldWalk field;
  if (units->is_big_endian && find_field(dump, string, "offset", &field)) {
    uint32_t offset = (uint32_t)MIN(field_bits(dump, string, "offset"), units->count);
    units->bytes += (size_t)offset * units->size;
    units->count =
        (uint32_t)MIN(field_bits(dump, string, HPROF_FIELD_COUNT), units->count - offset);
  }
  return true;
}

// Returns whether that was all of them.
static bool append_characters(Buffer *out, const HprofText *units, int limit) {
  uint32_t next = 0;
  for (int shown = 0; next < units->count && shown < limit; shown++) {
    uint32_t c = hprof_text_unit(units, next++);
    if (c >> 10 == 0x36 && next < units->count && hprof_text_unit(units, next) >> 10 == 0x37) {
      c = 0x10000 + ((c & 0x3ff) << 10 | (hprof_text_unit(units, next++) & 0x3ff));
    } else if (c >> 11 == 0x1b) {
      c = UTF8_REPLACEMENT;  // Half a surrogate pair.
    }
    if (c == '"' || c == '\\') buffer_append_byte(out, '\\');
    char bytes[UTF8_MAX_BYTES];
    text_append_printable(out, bytes, (size_t)utf8_write(c, bytes));
  }
  return next == units->count;
}

static void append_literal(Buffer *out, const HprofText *units) {
  buffer_append_byte(out, '"');
  buffer_append_text(out, append_characters(out, units, MAX_STRING_CHARACTERS) ? "\"" : "\"...");
}

static void append_text_field(Buffer *out, const HprofDump *dump, uint32_t node, const char *name,
                              const char *before) {
  HprofText units;
  if (!hprof_find_text(dump, field_node(dump, node, name), &units)) return;
  buffer_append_text(out, before);
  if (!append_characters(out, &units, MAX_NAME_CHARACTERS)) buffer_append_text(out, "...");
}

static void append_fiber(Buffer *out, const HprofDump *dump, uint32_t node) {
  buffer_append_text(out, hprof_class(dump, node)->name);
  append_text_field(out, dump, node, HPROF_FIELD_FUNCTION, " of ");
  append_text_field(out, dump, node, HPROF_FIELD_PARKED_AT, ", parked in ");
}

// Appends a space and the object's name, if it has one.
static void append_name_field(Buffer *out, const HprofDump *dump, uint32_t node) {
  HprofText units;
  if (node == GRAPH_NONE ||
      !hprof_find_text(dump, field_node(dump, node, HPROF_FIELD_NAME), &units)) {
    return;
  }
  buffer_append_byte(out, ' ');
  append_literal(out, &units);
}

static void append_range(Buffer *out, const HprofDump *dump, uint32_t node) {
  uint32_t box = field_node(dump, node, HPROF_FIELD_IS_INCLUSIVE);
  bool is_inclusive = box == GRAPH_NONE ? field_bits(dump, node, HPROF_FIELD_IS_INCLUSIVE)
                                        : field_bits(dump, box, HPROF_FIELD_VALUE);
  append_double_field(out, dump, node, HPROF_FIELD_FROM);
  buffer_append_text(out, is_inclusive ? ".." : "...");
  append_double_field(out, dump, node, HPROF_FIELD_TO);
}

void hprof_describe_object(Buffer *out, const HprofDump *dump, uint32_t node) {
  const HprofClass *class = hprof_class(dump, node);
  if (hprof_is_class(dump, node)) {
    buffer_printf(out, "%s %s", class->is_module ? "module" : "class", class->name);
    return;
  }
  HprofText units;
  switch (class->kind) {
    case HPROF_KIND_NUMBER: append_double_field(out, dump, node, HPROF_FIELD_VALUE); break;
    case HPROF_KIND_BOOL:
      append_primitive(out, HPROF_BOOLEAN, field_bits(dump, node, HPROF_FIELD_VALUE));
      break;
    case HPROF_KIND_FIBER: append_fiber(out, dump, node); break;
    case HPROF_KIND_RANGE: append_range(out, dump, node); break;
    case HPROF_KIND_ARRAY:
      buffer_printf(out, "%s of %s", class->name, text_count(hprof_array_length(dump, node)).text);
      break;
    case HPROF_KIND_LIST:
    case HPROF_KIND_MAP:
      buffer_printf(out, "%s of %s", class->name,
                    text_count(field_bits(dump, node, HPROF_FIELD_COUNT)).text);
      break;
    case HPROF_KIND_FN:
    case HPROF_KIND_THREAD:
      buffer_append_text(out, class->name);
      append_name_field(out, dump, node);
      break;
    default:
      if (hprof_find_text(dump, node, &units)) {
        append_literal(out, &units);
      } else {
        buffer_append_text(out, class->name);
      }
  }
}

void hprof_describe_value(Buffer *out, const HprofDump *dump, uint32_t holder, uint32_t slot,
                          HprofType type, size_t offset) {
  uint64_t bits = hprof_number_at(dump, offset, hprof_type_size(type, dump->id_size));
  if (type != HPROF_REFERENCE) {
    append_primitive(out, type, bits);
    return;
  }
  uint32_t node = hprof_follow(dump, holder, slot);
  if (node != GRAPH_NONE) {
    hprof_describe_object(out, dump, node);
  } else if (bits == 0) {
    buffer_append_text(out, "null");
  } else {
    buffer_printf(out, "object 0x%" PRIx64, bits);  // Weakly held, or left out of the dump.
  }
}

static HprofName name_at(const HprofDump *dump, size_t id_offset) {
  HprofName name = {"", 0};
  hprof_find_name(dump, hprof_id_at(dump, id_offset), &name);
  return name;
}

// Appends "Class.", unless the code is at the top level of a module.
static void append_frame_class(Buffer *out, const HprofDump *dump, uint64_t serial) {
  const uint64_t *load = word_map_find(&dump->class_serials, serial + 1);
  if (!load) return;
  HprofName name = name_at(dump, *load + 4 + dump->id_size + 4);
  size_t length = (size_t)name.length;
  if (memmem(name.bytes, length, HPROF_MODULE_SUFFIX, strlen(HPROF_MODULE_SUFFIX))) return;
  const char *slash = memrchr(name.bytes, '/', length);
  const char *start = slash ? slash + 1 : name.bytes;
  buffer_printf(out, "%.*s.", (int)(name.bytes + length - start), start);
}

static const uint64_t *find_frame(const HprofDump *dump, uint64_t trace_serial, size_t index) {
  const uint64_t *trace = word_map_find(&dump->traces, trace_serial + 1);
  if (!trace || index >= hprof_u4_at(dump, *trace + 8)) return NULL;
  return word_map_find(&dump->frames, hprof_id_at(dump, *trace + 12 + index * dump->id_size));
}

static bool is_in_core(const HprofDump *dump, const uint64_t *frame) {
  return frame && dump->is_wren &&
         hprof_name_is(name_at(dump, *frame + 3 * (size_t)dump->id_size), HPROF_CORE_MODULE);
}

static void append_frame(Buffer *out, const HprofDump *dump, const char *lead,
                         const uint64_t *frame) {
  if (!frame) return;
  size_t id_size = dump->id_size;
  HprofName method = name_at(dump, *frame + id_size), file = name_at(dump, *frame + 3 * id_size);
  int32_t line = (int32_t)hprof_u4_at(dump, *frame + 4 * id_size + 4);
  buffer_append_text(out, lead);
  append_frame_class(out, dump, hprof_u4_at(dump, *frame + 4 * id_size));
  buffer_append(out, method.bytes, (size_t)method.length);
  if (line > 0) buffer_printf(out, " (%.*s:%" PRId32 ")", file.length, file.bytes, line);
}

// Says where on which thread's stack a root is.
static void append_place(Buffer *out, const HprofDump *dump, HprofRoot root) {
  size_t serial_offset = root.offset + dump->id_size;
  uint64_t serial = hprof_u4_at(dump, serial_offset);
  const uint64_t *thread = word_map_find(&dump->threads, serial + 1);
  if (!thread) return;
  if (root.tag == HPROF_ROOT_FRAME || root.tag == HPROF_ROOT_JNI_LOCAL) {
    uint32_t trace = hprof_u4_at(dump, dump->roots.items[*thread].offset + dump->id_size + 4);
    size_t index = hprof_u4_at(dump, serial_offset + 4), caller = index;
    append_frame(out, dump, " in ", find_frame(dump, trace, index));
    // A list that `toList` is still filling belongs to whoever called that.
    while (is_in_core(dump, find_frame(dump, trace, caller))) caller++;
    if (caller > index) append_frame(out, dump, " from ", find_frame(dump, trace, caller));
  }
  buffer_append_text(out, " on thread");
  append_name_field(out, dump, hprof_follow(dump, GRAPH_ROOT, (uint32_t)*thread));
}

bool hprof_root_names_thread(const HprofDump *dump, uint32_t root_index) {
  int tag = dump->roots.items[root_index].tag;
  return tag == HPROF_ROOT_THREAD || tag == HPROF_ROOT_FRAME || tag == HPROF_ROOT_JNI_LOCAL ||
         tag == HPROF_ROOT_NATIVE_STACK || tag == HPROF_ROOT_THREAD_BLOCK;
}

void hprof_describe_root(Buffer *out, const HprofDump *dump, uint32_t root_index) {
  HprofRoot root = dump->roots.items[root_index];
  switch (root.tag) {
    case HPROF_ROOT_THREAD:
      buffer_append_text(out, "thread");
      append_name_field(out, dump, hprof_follow(dump, GRAPH_ROOT, root_index));
      break;
    case HPROF_ROOT_FRAME:
      buffer_append_text(out, "local");
      append_place(out, dump, root);
      break;
    case HPROF_ROOT_JNI_LOCAL:
    case HPROF_ROOT_NATIVE_STACK:
      buffer_append_text(out, dump->is_wren ? "foreign slot" : "native local");
      append_place(out, dump, root);
      break;
    case HPROF_ROOT_THREAD_BLOCK:
      buffer_append_text(out, dump->is_wren ? "fiber or error" : "native local");
      append_place(out, dump, root);
      break;
    case HPROF_ROOT_JNI_GLOBAL:
      buffer_append_text(out, dump->is_wren ? "host handle" : "JNI global");
      break;
    case HPROF_ROOT_JNI_MONITOR:
    case HPROF_ROOT_MONITOR: buffer_append_text(out, "held lock"); break;
    case HPROF_ROOT_INTERNED_STRING: buffer_append_text(out, "interned string"); break;
    case HPROF_ROOT_CUT_OFF: buffer_append_text(out, "(cut off)"); break;
    default: buffer_append_text(out, "VM root"); break;
  }
}
