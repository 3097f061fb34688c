#include "gc/finalizers.h"

#include <stdlib.h>

#include "gc/boehm/boehm.h"
#include "gc/heap.h"

static uintptr_t hide(void *object) { return ~(uintptr_t)object; }

static void *reveal(uintptr_t hidden) { return (void *)~hidden; }

static void sweep(void *context) {
  GcFinalizers *table = context;
  uintptr_t *objects = table->objects.items;
  size_t due_count = table->due_count;
  for (size_t i = due_count; i < table->objects.count; i++) {
    uintptr_t object = objects[i];
    if (GC_is_marked(reveal(object))) continue;
    objects[i] = objects[due_count];
    objects[due_count++] = object;
  }
  for (size_t i = 0; i < due_count; i++) GC_set_mark_bit(reveal(objects[i]));
  STORE_RELAXED(table->due_count, due_count);
}

void gc_finalizers_init(GcFinalizers *table) {
  *table = (GcFinalizers){.listener = {.context = table, .sweep_finalizers = sweep}};
  gc_add_listener(&table->listener);
}

void gc_finalizers_destroy(GcFinalizers *table) {
  gc_remove_listener(&table->listener);
  free(table->objects.items);
}

typedef struct {
  GcFinalizers *table;
  void *object;
} Addition;

static void *add(void *context) {
  Addition *addition = context;
  return ARRAY_PUSH(&addition->table->objects, hide(addition->object)) ? addition : NULL;
}

bool gc_finalizers_watch(GcFinalizers *table, void *object) {
  return gc_run_exclusively(add, &(Addition){table, object});
}

static void *take(void *context) {
  GcFinalizers *table = context;
  if (table->due_count == 0) return NULL;
  STORE_RELAXED(table->due_count, table->due_count - 1);
  uintptr_t *last_due = &table->objects.items[table->due_count];
  void *object = reveal(*last_due);
  *last_due = table->objects.items[--table->objects.count];
  return object;
}

void *gc_finalizers_take(GcFinalizers *table) { return gc_run_exclusively(take, table); }

static void *make_all_due(void *context) {
  GcFinalizers *table = context;
  STORE_RELAXED(table->due_count, table->objects.count);
  return NULL;
}

void gc_finalizers_make_all_due(GcFinalizers *table) { gc_run_exclusively(make_all_due, table); }
