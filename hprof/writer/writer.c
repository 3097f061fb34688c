#include "hprof/writer/writer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "gc/native_bytes.h"
#include "hprof/writer/dumper.h"

// The format allows 4 GB, but some readers overflow at 2.
enum { MAX_ARRAY_BYTES = 2000 << 20 };

enum { OBJECTS_BETWEEN_CHECKS = 4096 };

static void save_root(void *context, Value target, Root root) {
  HprofHeap *heap = context;
  HprofSavedRoot saved = {target, root.kind, root.thread ? root.thread->id : 0, root.frame_index};
  if (is_object(target) && !ARRAY_PUSH(&heap->roots, saved)) heap->failed = true;
}

HprofHeap hprof_gather_roots(Vm *vm) {
  HprofHeap heap = {.vm = vm, .max_array_bytes = MAX_ARRAY_BYTES};
  visit_script_roots(vm, save_root, &heap);
  heap.failed |= !gc_list_native_bytes(&vm->native_bytes, &heap.native_bytes);
  return heap;
}

void hprof_gather_sites(HprofHeap *heap, HprofSiteSource source) {
  if (!source.fill(source.context, &heap->sites)) hprof_sites_free(&heap->sites);
}

void hprof_free_roots(HprofHeap *heap) {
  free(heap->roots.items);
  word_map_free(&heap->native_bytes);
  hprof_sites_free(&heap->sites);
}

static bool take_census(Dumper *dumper) {
  const HprofHeap *heap = dumper->heap;
  Catalog *catalog = &dumper->catalog;
  catalog_init(catalog, heap->vm);
  catalog->has_native_bytes = heap->native_bytes.count > 0;
  for (size_t i = 0; i < heap->roots.count; i++) {
    object_set_add(&dumper->objects, heap->roots.items[i].object);
  }
  if (!object_set_close(&dumper->objects, visit_script_references, catalog_note_object, catalog) ||
      catalog->failed) {
    return false;
  }
  dumper_note_frames(dumper);
  dumper_note_sites(dumper);
  return !catalog->failed;
}

static void write_header(HprofStream *stream) {
  hprof_put_bytes(stream, HPROF_MAGIC, sizeof HPROF_MAGIC);
  hprof_put_u4(stream, HPROF_ID_SIZE);
  hprof_put_u8(stream, (uint64_t)(clock_epoch_ns() / NS_PER_MS));
}

static void write_name(HprofStream *stream, uint64_t id, const Interner *names, uint32_t number) {
  hprof_begin_record(stream, HPROF_NAME, HPROF_ID_SIZE + interner_length(names, number));
  hprof_put_u8(stream, id);
  hprof_put_bytes(stream, interner_text(names, number), interner_length(names, number));
}

static void write_names(HprofStream *stream, const Catalog *catalog) {
  const Interner *names = &catalog->names;
  for (uint32_t i = 0; i < interner_count(names); i++) write_name(stream, i + 1, names, i);
  for (size_t i = 0; i < catalog->classes.count; i++) {
    const CatalogClass *class = catalog->classes.items[i];
    if (class->module_path) write_name(stream, class->id, names, (uint32_t) class->module_path - 1);
  }
}

static void write_class_load(HprofStream *stream, const CatalogClass *class) {
  hprof_begin_record(stream, HPROF_LOAD_CLASS, 4 + HPROF_ID_SIZE + 4 + HPROF_ID_SIZE);
  hprof_put_u4(stream, class->serial);
  hprof_put_u8(stream, class->id);
  hprof_put_u4(stream, HPROF_EMPTY_TRACE);
  hprof_put_u8(stream, class->name);
}

static void put_static(HprofStream *stream, const CatalogStatic *field) {
  hprof_put_u8(stream, field->name);
  hprof_put_u1(stream, field->type);
  switch (field->type) {
    case HPROF_BOOLEAN: hprof_put_u1(stream, (uint8_t)field->bits); break;
    case HPROF_INT: hprof_put_u4(stream, (uint32_t)field->bits); break;
    default: hprof_put_u8(stream, field->bits); break;
  }
}

static void write_class(HprofStream *stream, const Catalog *catalog, const CatalogClass *class) {
  enum { UNUSED_IDS_SIZE = 5 * HPROF_ID_SIZE, DECLARATION_SIZE = HPROF_ID_SIZE + 1 };
  const CatalogStatic *statics = catalog->statics.items + class->first_static;
  uint64_t size = 4 + HPROF_ID_SIZE + UNUSED_IDS_SIZE + 4 + 2 + 2 + 2;
  size += ((uint64_t) class->static_count + class->field_count) * DECLARATION_SIZE;
  for (uint32_t i = 0; i < class->static_count; i++) {
    size += hprof_type_size(statics[i].type, HPROF_ID_SIZE);
  }

  hprof_begin_sub_record(stream, HPROF_CLASS, class->id, size);
  hprof_put_u4(stream, HPROF_EMPTY_TRACE);
  hprof_put_u8(stream, class->super ? class->super->id : 0);
  hprof_put_bytes(stream, NULL, UNUSED_IDS_SIZE);
  hprof_put_u4(stream, class->instance_size);
  hprof_put_u2(stream, 0);
  hprof_put_u2(stream, (uint16_t) class->static_count);
  for (uint32_t i = 0; i < class->static_count; i++) put_static(stream, &statics[i]);
  hprof_put_u2(stream, (uint16_t) class->field_count);
  for (uint32_t i = 0; i < class->field_count; i++) {
    hprof_put_u8(stream, class->fields[i].name);
    hprof_put_u1(stream, class->fields[i].type ? class->fields[i].type : HPROF_REFERENCE);
  }
  // Readers follow the statics only of a class that is a root.
  hprof_begin_sub_record(stream, HPROF_ROOT_STICKY_CLASS, class->id, 0);
}

static void write_objects(Dumper *dumper, Progress *progress) {
  ObjectCursor cursor = {0};
  uint64_t done = 0;
  for (Object *object; (object = object_set_next(&dumper->objects, &cursor));) {
    dumper_write_object(dumper, object);
    if (++done % OBJECTS_BETWEEN_CHECKS != 0) continue;
    if (output_file_has_failed(dumper->stream.file)) return;
    if (progress) progress_update(progress, done, dumper->objects.count);
  }
}

static void write_records(Dumper *dumper, Progress *progress) {
  HprofStream *stream = &dumper->stream;
  const Catalog *catalog = &dumper->catalog;
  write_header(stream);
  write_names(stream, catalog);
  for (size_t i = 0; i < catalog->classes.count; i++) {
    write_class_load(stream, catalog->classes.items[i]);
  }
  dumper_write_traces(dumper);
  dumper_write_sites(dumper);

  for (size_t i = 0; i < catalog->classes.count; i++) {
    write_class(stream, catalog, catalog->classes.items[i]);
  }
  dumper_write_bools(dumper);
  dumper_write_roots(dumper);
  write_objects(dumper, progress);
  // Without its last record, a dump that went wrong cannot be mistaken for a whole one.
  if (!catalog->failed) hprof_begin_record(stream, HPROF_END, 0);
  hprof_flush(stream);
}

bool hprof_write_heap(const HprofHeap *heap, OutputFile *file, Progress *progress) {
  Dumper *dumper = heap->failed ? NULL : calloc(1, sizeof *dumper);
  if (!dumper) return false;
  dumper->heap = heap;
  dumper->stream.file = file;
  bool has_census = take_census(dumper);
  if (has_census) write_records(dumper, progress);
  bool is_whole = has_census && !dumper->catalog.failed;

  object_set_free(&dumper->objects);
  catalog_free(&dumper->catalog);
  interner_free(&dumper->frames);
  free(dumper->live_sites);
  interner_free(&dumper->shared_texts);
  free(dumper->shared_text_ids.items);
  free(dumper->registers.items);
  free(dumper);
  return is_whole;
}
