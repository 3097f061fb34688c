// Gives a dump's classes their names, superclasses, kinds and sizes.

#include <stdlib.h>

#include "hprof/reader/reader.h"

// In the order of HprofType, from HPROF_BOOLEAN.
static const struct {
  const char *array_class, *name;
} PRIMITIVES[] = {{"[Z", "boolean"}, {"[C", "char"},  {"[F", "float"}, {"[D", "double"},
                  {"[B", "byte"},    {"[S", "short"}, {"[I", "int"},   {"[J", "long"}};

static const struct {
  const char *name;
  HprofKind kind;
} KINDS[] = {
    {HPROF_CLASS_STRING, HPROF_KIND_STRING}, {HPROF_CLASS_DOUBLE, HPROF_KIND_NUMBER},
    {HPROF_CLASS_BOOLEAN, HPROF_KIND_BOOL},  {HPROF_CLASS_THREAD, HPROF_KIND_THREAD},
    {HPROF_CLASS_LIST, HPROF_KIND_LIST},     {HPROF_CLASS_MAP, HPROF_KIND_MAP},
    {HPROF_CLASS_RANGE, HPROF_KIND_RANGE},   {HPROF_CLASS_FN, HPROF_KIND_FN},
    {HPROF_CLASS_FIBER, HPROF_KIND_FIBER},   {HPROF_CLASS_UPVALUE, HPROF_KIND_UPVALUE},
};

static const char *find_module_suffix(HprofName name) {
  return memmem(name.bytes, (size_t)name.length, HPROF_MODULE_SUFFIX, strlen(HPROF_MODULE_SUFFIX));
}

static HprofKind kind_of(HprofName name) {
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
    if (hprof_name_is(name, KINDS[i].name)) return KINDS[i].kind;
  }
  return HPROF_KIND_PLAIN;
}

static bool name_fields(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  for (size_t i = 0; i < dump->fields.count; i++) {
    HprofField *field = &dump->fields.items[i];
    if (!hprof_find_name(dump, hprof_id_at(dump, field->offset), &field->name)) {
      return hprof_reject(reader, field->offset, "a field's name is not in the dump");
    }
  }
  return true;
}

// "[B" and "[Lmain/Node;" are arrays, but a script named "[draft].wren" gives "[draft]/Node".
static bool is_array_name(HprofName name) {
  if (name.length < 2 || name.bytes[0] != '[') return false;
  return name.bytes[name.length - 1] == ';' || name.bytes[name.length - 2] == '[';
}

static bool identify(HprofReader *reader, HprofClass *class) {
  HprofDump *dump = reader->dump;
  size_t offset = dump->offsets.items[class->node];
  const uint64_t *load = word_map_find(&reader->class_loads, hprof_id(dump, class->node));
  if (!load || !hprof_find_name(dump, hprof_id_at(dump, *load), &class->raw_name)) {
    return hprof_reject(reader, offset, "a class's name is not in the dump");
  }
  uint64_t super_id = hprof_id_at(dump, hprof_body(dump, class->node));
  const uint64_t *super = word_map_find(&reader->classes, super_id);
  if (super_id != 0 && !super) {
    return hprof_reject(reader, offset, "a class's superclass is not in the dump");
  }
  class->super = super ? (uint32_t)*super : GRAPH_NONE;
  class->inherited = GRAPH_NONE;
  class->kind = kind_of(class->raw_name);
  class->is_module = find_module_suffix(class->raw_name) != NULL;
  if (class->is_module) dump->is_wren = true;
  return true;
}

// The superclass must have been laid out.
static void lay_out(HprofDump *dump, HprofClass *class) {
  bool is_closure = false;
  if (class->super != GRAPH_NONE) {
    const HprofClass *super = &dump->classes.items[class->super];
    class->inherited = super->field_count > 0 ? class->super : super->inherited;
    class->value_bytes = super->value_bytes;
    class->reference_count = super->reference_count;
    is_closure = super->kind == HPROF_KIND_FN;
    if (is_closure || super->kind == HPROF_KIND_THREAD) class->kind = super->kind;
  }
  for (uint32_t i = 0; i < class->field_count; i++) {
    HprofField *field = &dump->fields.items[class->first_field + i];
    class->value_bytes += hprof_type_size(field->type, dump->id_size);
    class->reference_count += field->type == HPROF_REFERENCE;
    field->is_captured = is_closure || (class->kind == HPROF_KIND_FN &&
                                        !hprof_name_is(field->name, HPROF_FIELD_NAME));
    field->is_weak = hprof_name_is(class->raw_name, HPROF_CLASS_REFERENCE) &&
                     hprof_name_is(field->name, HPROF_FIELD_REFERENT);
  }
}

// Lays out each class after its superclasses. A climb stops at the first that is done.
static bool lay_out_all(HprofReader *reader, uint32_t *climbed, bool *is_done) {
  HprofDump *dump = reader->dump;
  HprofClass *classes = dump->classes.items;
  for (uint32_t i = 0; i < dump->classes.count; i++) {
    size_t depth = 0;
    for (uint32_t next = i; next != GRAPH_NONE && !is_done[next]; next = classes[next].super) {
      if (depth == dump->classes.count) {
        return hprof_reject(reader, dump->offsets.items[classes[next].node],
                            "a class inherits from itself");
      }
      climbed[depth++] = next;
    }
    while (depth > 0) {
      lay_out(dump, &classes[climbed[--depth]]);
      is_done[climbed[depth]] = true;
    }
  }
  return true;
}

static bool resolve_inheritance(HprofReader *reader) {
  uint32_t *climbed = calloc(reader->dump->classes.count + 1, sizeof *climbed);
  bool *is_done = calloc(reader->dump->classes.count + 1, sizeof *is_done);
  bool is_ok =
      climbed && is_done ? lay_out_all(reader, climbed, is_done) : hprof_out_of_memory(reader);
  free(climbed);
  free(is_done);
  return is_ok;
}

// HotSpot writes every reference as an id, though in its heap most take 4 bytes. The dump tells
// only through this constant of the class library.
static bool has_compressed_references(const HprofDump *dump) {
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    for (uint32_t j = 0; j < class->static_count; j++) {
      const HprofField *field = &dump->fields.items[class->first_static + j];
      if (field->type == HPROF_INT && hprof_name_is(field->name, "ARRAY_OBJECT_INDEX_SCALE")) {
        return hprof_u4_at(dump, field->offset + dump->id_size + 1) == 4;
      }
    }
  }
  return false;
}

// Our classes declare their true size, and so Object's is not 0. HotSpot's declare only the bytes
// that their fields take in the file.
static void resolve_sizes(HprofDump *dump) {
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    if (class->instance_size == 0 || !hprof_name_is(class->raw_name, HPROF_CLASS_OBJECT)) continue;
    dump->header_size = (uint32_t) class->instance_size;
    dump->reference_size = dump->header_size < HPROF_OBJECT_SIZE ? 4 : dump->id_size;
    return;
  }
  dump->reference_size = has_compressed_references(dump) ? 4 : dump->id_size;
  dump->header_size = dump->id_size + dump->reference_size;
  for (size_t i = 0; i < dump->classes.count; i++) {
    HprofClass *class = &dump->classes.items[i];
    uint64_t saved = class->reference_count * (dump->id_size - dump->reference_size);
    class->instance_size = (dump->header_size + class->value_bytes - saved + 7) / 8 * 8;
  }
}

// These go last, in the order of their types, which is how link.c finds them.
static bool add_primitive_arrays(HprofReader *reader) {
  for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
    HprofClass class = {.raw_name = {PRIMITIVES[i].array_class, 2}};
    class.node = class.super = class.inherited = GRAPH_NONE;
    if (!ARRAY_PUSH(&reader->dump->classes, class)) return hprof_out_of_memory(reader);
  }
  return true;
}

static HprofName without_prefix(HprofName name, const char *prefix) {
  int length = (int)strlen(prefix);
  if (name.length <= length || memcmp(name.bytes, prefix, strlen(prefix)) != 0) return name;
  return (HprofName){name.bytes + length, name.length - length};
}

static void append_dotted(Buffer *out, const HprofDump *dump, HprofName name) {
  if (dump->is_wren) name = without_prefix(name, HPROF_JAVA_PACKAGE);
  for (int i = 0; i < name.length; i++) {
    buffer_append_byte(out, name.bytes[i] == '/' ? '.' : (uint8_t)name.bytes[i]);
  }
}

static void append_array_name(Buffer *out, const HprofDump *dump, HprofName name) {
  int rank = 0;
  while (rank < name.length - 1 && name.bytes[rank] == '[') rank++;
  if (name.length - rank >= 2) {
    append_dotted(out, dump, (HprofName){name.bytes + rank + 1, name.length - rank - 2});
  } else {
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
      if (PRIMITIVES[i].array_class[1] != name.bytes[rank]) continue;
      buffer_append_text(out, PRIMITIVES[i].name);
    }
  }
  for (; rank > 0; rank--) buffer_append_text(out, "[]");
}

// Spells a name as the program's author would.
static char *readable_name(const HprofDump *dump, const HprofClass *class) {
  HprofName name = class->raw_name;
  Buffer out = {0};
  buffer_append_text(&out, "");
  if (class->is_module) {
    buffer_append(&out, name.bytes, (size_t)(find_module_suffix(name) - name.bytes));
  } else if (is_array_name(name)) {
    append_array_name(&out, dump, name);
  } else if (!dump->is_wren || class->kind == HPROF_KIND_PLAIN) {
    append_dotted(&out, dump, name);
  } else if (class->kind == HPROF_KIND_NUMBER || class->kind == HPROF_KIND_BOOL) {
    buffer_append_text(&out, class->kind == HPROF_KIND_NUMBER ? "Num" : "Bool");
  } else {
    append_dotted(&out, dump, without_prefix(name, HPROF_BUILT_IN_PACKAGE));
  }
  if (out.failed) buffer_free(&out);
  return out.bytes;
}

bool hprof_resolve_classes(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  if (!name_fields(reader)) return false;
  for (size_t i = 0; i < dump->classes.count; i++) {
    if (!identify(reader, &dump->classes.items[i])) return false;
  }
  if (!resolve_inheritance(reader) || !add_primitive_arrays(reader)) return false;
  resolve_sizes(dump);
  for (size_t i = 0; i < dump->classes.count; i++) {
    HprofClass *class = &dump->classes.items[i];
    if (is_array_name(class->raw_name)) class->kind = HPROF_KIND_ARRAY;
    class->name = readable_name(dump, class);
    if (!class->name) return hprof_out_of_memory(reader);
  }
  return true;
}
