// Gives a dump's classes their superclasses, kinds and fields.

#include <stdlib.h>

#include "hprof/reader/reader.h"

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

bool hprof_class_is(const HprofClass *class, const char *name) {
  HprofName raw = class->raw_name;
  if ((size_t)raw.length != strlen(name)) return false;
  for (int i = 0; i < raw.length; i++) {
    if (raw.bytes[i] != (name[i] == '/' ? '.' : name[i])) return hprof_name_is(raw, name);
  }
  return true;
}

static HprofKind kind_of(const HprofClass *class) {
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
    if (hprof_class_is(class, KINDS[i].name)) return KINDS[i].kind;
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

static bool identify(HprofReader *reader, HprofClass *class) {
  HprofDump *dump = reader->dump;
  size_t offset = dump->offsets.items[class->node];
  const uint64_t *load = word_map_find(&reader->class_loads, hprof_id(dump, class->node));
  if (!load || !hprof_find_name(dump, hprof_id_at(dump, *load), &class->raw_name)) {
    return hprof_reject(reader, offset, "a class's name is not in the dump");
  }
  uint64_t super_id = hprof_id_at(dump, hprof_body(dump, class->node));
  const uint64_t *super = word_map_find(&reader->classes, super_id);
  if (super_id != 0 && !super && !dump->is_cut) {
    return hprof_reject(reader, offset, "a class's superclass is not in the dump");
  }
  class->super = super ? (uint32_t)*super : GRAPH_NONE;
  class->inherited = GRAPH_NONE;
  class->kind = kind_of(class);
  class->is_module = memmem(class->raw_name.bytes, (size_t) class->raw_name.length,
                            HPROF_MODULE_SUFFIX, strlen(HPROF_MODULE_SUFFIX));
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
    class->has_native_bytes |= dump->is_wren && i == 0 && field->type == HPROF_LONG &&
                               hprof_name_is(field->name, HPROF_FIELD_NATIVE_BYTES);
    field->is_weak = hprof_class_is(class, HPROF_CLASS_REFERENCE) &&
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

bool hprof_resolve_classes(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  if (!name_fields(reader)) return false;
  for (size_t i = 0; i < dump->classes.count; i++) {
    if (!identify(reader, &dump->classes.items[i])) return false;
  }
  if (!resolve_inheritance(reader) || !hprof_name_classes(reader)) return false;
  hprof_size_classes(reader);
  return true;
}
