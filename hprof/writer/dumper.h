// What the writer's files share while a dump is under way.

#ifndef NESTBOX_HPROF_WRITER_DUMPER_H
#define NESTBOX_HPROF_WRITER_DUMPER_H

#include "hprof/writer/catalog.h"
#include "hprof/writer/stream.h"
#include "hprof/writer/writer.h"
#include "vm/heap_walk.h"

typedef struct {
  const HprofHeap *heap;
  ObjectSet objects;
  Catalog catalog;
  Interner frames;         // The distinct stack frames; see threads.c.
  ARRAY(Value) registers;  // Scratch, for one fiber's stack.
  uint64_t bool_ids[2];
  Interner shared_texts;  // Strings that many fibers name, and their ids.
  ARRAY(uint64_t) shared_text_ids;
  struct LiveSite *live_sites;  // For each of the heap's sites, or NULL if it has no samples.
  uint32_t first_site_trace;
  HprofStream stream;
} Dumper;

// The size that Eclipse MAT gives a small instance, such as a box.
enum { SMALL_INSTANCE_SIZE = 24 };

// sites.c
void dumper_note_sites(Dumper *dumper);
void dumper_write_sites(Dumper *dumper);
uint32_t dumper_trace_of(const Dumper *dumper, const Object *object);

// The caller goes on to put `size` bytes of fields.
ALWAYS_INLINE void dumper_begin_instance(Dumper *dumper, uint64_t id, uint64_t class_id,
                                         uint32_t size) {
  HprofStream *stream = &dumper->stream;
  hprof_begin_sub_record(stream, HPROF_INSTANCE, id, 4 + HPROF_ID_SIZE + 4 + (uint64_t)size);
  bool may_be_sampled = dumper->live_sites && id < FIRST_MADE_UP_ID;
  hprof_put_u4(stream, may_be_sampled ? dumper_trace_of(dumper, as_object(id)) : HPROF_EMPTY_TRACE);
  hprof_put_u8(stream, class_id);
  hprof_put_u4(stream, size);
}

// A register or a root may hold one of the VM's own objects, for which the dump has no record.
static inline bool dumper_has_record(Value value) {
  return !has_kind(value, KIND_VARIABLE) && !has_kind(value, KIND_FUNCTION) &&
         !has_kind(value, KIND_CLASS_TEMPLATE);
}

// Puts the id for a value. A number is promised a box, which cannot be written in the middle of its
// holder. So the caller notes `next_id` beforehand, and afterwards passes the same values in the
// same order to dumper_write_box.
ALWAYS_INLINE void dumper_put_reference(Dumper *dumper, Value value) {
  uint64_t id = is_object(value) ? value : 0;
  if (is_number(value)) id = catalog_new_id(&dumper->catalog, SMALL_INSTANCE_SIZE);
  if (is_bool(value)) id = dumper->bool_ids[value == VALUE_TRUE];
  hprof_put_u8(&dumper->stream, id);
}

ALWAYS_INLINE void dumper_write_box(Dumper *dumper, Value value, uint64_t *next_box_id) {
  if (!is_number(value)) return;
  dumper_begin_instance(dumper, *next_box_id, dumper->catalog.fixed_ids[FIXED_DOUBLE], 8);
  hprof_put_u8(&dumper->stream, value - NUMBER_OFFSET);
  *next_box_id += SMALL_INSTANCE_SIZE;
}

// arrays.c. Each returns the id of the array that it wrote, which has `count` values and then nulls
// or zeros up to `capacity`.
uint64_t dumper_write_references(Dumper *dumper, const Value *values, size_t count,
                                 size_t capacity);
uint64_t dumper_write_numbers(Dumper *dumper, const Value *values, size_t count, size_t capacity);
uint64_t dumper_write_entries(Dumper *dumper, const MapEntry *entries, size_t count,
                              size_t capacity);
// NULL stands for zeros.
uint64_t dumper_write_bytes(Dumper *dumper, const void *bytes, size_t count);
uint64_t dumper_write_utf16(Dumper *dumper, const char *utf8, size_t length);

// objects.c
void dumper_write_bools(Dumper *dumper);
void dumper_write_object(Dumper *dumper, Object *object);
// Writes a string that is not on the heap, and returns its id.
uint64_t dumper_write_text(Dumper *dumper, const char *text);

// threads.c
// `method` and `file` are the ids of names. Equal frames get one id.
uint64_t dumper_frame_id(Dumper *dumper, uint64_t method, uint64_t file, uint32_t class_serial,
                         uint32_t line);
// The caller goes on to put the ids of `depth` frames.
void dumper_begin_trace(Dumper *dumper, uint32_t serial, uint32_t thread_id, uint32_t depth);
void dumper_append_file_name(const Vm *vm, const Function *function, Buffer *out);
void dumper_note_frames(Dumper *dumper);
void dumper_write_traces(Dumper *dumper);
void dumper_write_roots(Dumper *dumper);

#endif
