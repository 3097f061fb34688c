#include "hprof/writer/histogram.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "gc/native_bytes.h"
#include "hprof/writer/catalog.h"
#include "vm/heap_walk.h"

typedef struct {
  const Class *class;
  uint64_t count;
  uint64_t bytes;
} Row;

typedef struct {
  WordMap places;  // From a class to its row's index plus one.
  ARRAY(Row) rows;
  WordMap native_bytes;
  uint64_t total_bytes;
  bool failed;
} Histogram;

// Classes, and the VM's objects that the walk passes through, are no instances in a dump either.
static bool is_counted(ObjectKind kind) {
  return kind == KIND_CELL || (kind < KIND_IMMEDIATE && kind != KIND_CLASS);
}

static uint64_t size_of(const Histogram *histogram, const Object *object) {
  const uint64_t *native = kind_of(object) == KIND_FOREIGN
                               ? word_map_find(&histogram->native_bytes, (uintptr_t)object)
                               : NULL;
  return object_size_with_storage(object) + (native ? *native : 0);
}

static bool walk(Vm *vm, ObjectVisitor *visit, Histogram *histogram) {
  bool is_whole = gc_list_native_bytes(&vm->native_bytes, &histogram->native_bytes) &&
                  heap_walk_script(vm, visit, histogram);
  word_map_free(&histogram->native_bytes);
  return is_whole && !histogram->failed;
}

static void add_to_total(void *context, Object *object) {
  Histogram *histogram = context;
  if (is_counted(kind_of(object))) histogram->total_bytes += size_of(histogram, object);
}

bool histogram_total(Vm *vm, uint64_t *bytes) {
  Histogram histogram = {0};
  bool is_whole = walk(vm, add_to_total, &histogram);
  *bytes = histogram.total_bytes;
  return is_whole;
}

static void add_to_row(void *context, Object *object) {
  Histogram *histogram = context;
  if (!is_counted(kind_of(object))) return;
  uint64_t *place = word_map_insert(&histogram->places, value_from_object(object->class));
  if (!place || (!*place && !ARRAY_PUSH(&histogram->rows, (Row){.class = object->class}))) {
    histogram->failed = true;
    return;
  }
  if (!*place) *place = histogram->rows.count;
  Row *row = &histogram->rows.items[*place - 1];
  row->count++;
  row->bytes += size_of(histogram, object);
}

static int compare_rows(const void *left, const void *right) {
  const Row *a = left, *b = right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return strcmp(a->class->name->bytes, b->class->name->bytes);
}

static void append_table(const Vm *vm, const Histogram *histogram, Buffer *out) {
  buffer_append_text(out,
                     " num     #instances         #bytes  class name (module)\n"
                     "-------------------------------------------------------\n");
  Row total = {0};
  for (size_t i = 0; i < histogram->rows.count; i++) {
    const Row *row = &histogram->rows.items[i];
    const char *module = catalog_module_name(vm, row->class->module);
    buffer_printf(out, "%4zu: %13" PRIu64 " %14" PRIu64 "  ", i + 1, row->count, row->bytes);
    text_append_printable_text(out, module);
    buffer_printf(out, ".%s\n", row->class == vm->core.cell ? "Upvalue" : row->class->name->bytes);
    total.count += row->count;
    total.bytes += row->bytes;
  }
  buffer_printf(out, "Total %13" PRIu64 " %14" PRIu64 "\n", total.count, total.bytes);
}

bool histogram_append(Vm *vm, Buffer *out) {
  Histogram histogram = {0};
  bool is_whole = walk(vm, add_to_row, &histogram);
  if (is_whole) {
    if (histogram.rows.count > 0) {
      qsort(histogram.rows.items, histogram.rows.count, sizeof(Row), compare_rows);
    }
    append_table(vm, &histogram, out);
  }
  word_map_free(&histogram.places);
  free(histogram.rows.items);
  return is_whole && !out->failed;
}

static void count_if_of_class(void *context, Object *object) {
  Row *row = context;
  row->count += object->class == row->class;
}

bool histogram_count(Vm *vm, const Class *class, uint64_t *count) {
  Row row = {.class = class};
  bool is_whole = heap_walk_script(vm, count_if_of_class, &row);
  *count = row.count;
  return is_whole;
}
