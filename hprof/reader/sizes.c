// Works out how large objects were in the heap that was dumped, which the format does not record.
//
// Our classes and Android's declare their true sizes. A JVM's declare only the bytes that their
// fields take in the file, where every reference is an id. In its heap a reference takes 4 or 8
// bytes and a header 8, 12 or 16, and the dump tells which only through constants of the class
// library.

#include "hprof/reader/reader.h"

enum { LEAST_ALIGNMENT = 8, GREATEST_ALIGNMENT = 256, ARRAY_LENGTH_SIZE = 4 };

// Returns a small static number of any class, or 0.
static uint32_t find_constant(const HprofDump *dump, const char *name) {
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    for (uint32_t j = 0; j < class->static_count; j++) {
      const HprofField *field = &dump->fields.items[class->first_static + j];
      if (field->type < HPROF_INT || !hprof_name_is(field->name, name)) continue;
      uint64_t value = hprof_number_at(dump, field->offset + dump->id_size + 1,
                                       hprof_type_size(field->type, dump->id_size));
      if (value > 0 && value <= UINT8_MAX) return (uint32_t)value;
    }
  }
  return 0;
}

// HotSpot's ids are addresses.
static uint32_t find_alignment(const HprofReader *reader) {
  uint64_t bits = GREATEST_ALIGNMENT;
  for (size_t i = 0; i < reader->ids.count; i++) bits |= reader->ids.items[i];
  return (uint32_t)MAX(bits & -bits, LEAST_ALIGNMENT);
}

static HprofLayout jvm_layout(const HprofReader *reader) {
  const HprofDump *dump = reader->dump;
  uint32_t scale = find_constant(dump, "ARRAY_OBJECT_INDEX_SCALE");
  uint32_t base = find_constant(dump, "ARRAY_BYTE_BASE_OFFSET");
  HprofLayout layout = {.reference = scale == 4 ? 4 : dump->id_size,
                        .alignment = find_alignment(reader),
                        .is_guess = scale == 0 || base <= ARRAY_LENGTH_SIZE};
  layout.array_header =
      layout.is_guess ? dump->id_size + layout.reference + ARRAY_LENGTH_SIZE : base;
  // After a header of 16 bytes, some JVMs pad the length.
  layout.header = MIN(layout.array_header - ARRAY_LENGTH_SIZE, HPROF_OBJECT_SIZE);
  return layout;
}

// Android's Object has its header for fields. The old agent, which has no slashes in its names,
// declares the sizes of only some classes.
static const HprofClass *find_sized_object(const HprofDump *dump) {
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    if (class->instance_size == 0 || !hprof_class_is(class, HPROF_CLASS_OBJECT)) continue;
    if (class->field_count > 0 || hprof_name_is(class->raw_name, HPROF_CLASS_OBJECT)) return class;
  }
  return NULL;
}

void hprof_size_classes(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  const HprofClass *object = find_sized_object(dump);
  if (object) {
    uint32_t header = (uint32_t)object->instance_size;
    dump->layout =
        (HprofLayout){header, header + ARRAY_LENGTH_SIZE,
                      header < HPROF_OBJECT_SIZE ? 4 : dump->id_size, LEAST_ALIGNMENT, false};
    return;
  }
  dump->layout = jvm_layout(reader);
  for (size_t i = 0; i < dump->classes.count; i++) {
    HprofClass *class = &dump->classes.items[i];
    uint64_t saved = class->reference_count * (dump->id_size - dump->layout.reference);
    class->instance_size = hprof_align(dump, dump->layout.header + class->value_bytes - saved);
  }
}
