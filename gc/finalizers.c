#include "gc/finalizers.h"

#include <stdlib.h>

#include "gc/collector.h"

static uintptr_t hide(void *object) { return ~(uintptr_t)object; }

static void *reveal(uintptr_t hidden) { return (void *)~hidden; }

// Between two slices, an entry can only move from the end to a lower place, and so is never missed.
static size_t sweep(void *context, size_t left) {
  GcFinalizers *table = context;
  uintptr_t *objects = table->objects.items;
  left = MIN(left, table->objects.count);
  for (int step = 0; step < GC_SWEEP_SLICE && left > 0; step++) {
    uintptr_t object = objects[left - 1];
    if (left <= table->due_count) {
      gc_collector->keep(reveal(objects[--left]));
    } else if (gc_is_marked(reveal(object))) {
      left--;
    } else {
      objects[left - 1] = objects[table->due_count];
      objects[table->due_count] = object;
      STORE_RELAXED(table->due_count, table->due_count + 1);
    }
  }
  for (size_t i = 0; i < table->taken.count; i++) gc_collector->keep(table->taken.items[i]);
  return left;
}

void gc_finalizers_init(GcFinalizers *table) {
  *table = (GcFinalizers){.listener = {.context = table, .sweep_finalizers = sweep}};
  gc_add_listener(&table->listener);
}

void gc_finalizers_destroy(GcFinalizers *table) {
  gc_remove_listener(&table->listener);
  free(table->objects.items);
  free(table->taken.items);
}

typedef struct {
  GcFinalizers *table;
  void *object;
} Entry;

static void *add(void *context) {
  Entry *entry = context;
  GcFinalizers *table = entry->table;
  // With that much room, one thread at a time can take objects even when memory has run out.
  return ARRAY_RESERVE(&table->taken, 1) && ARRAY_PUSH(&table->objects, hide(entry->object)) ? entry
                                                                                             : NULL;
}

bool gc_finalizers_watch(GcFinalizers *table, void *object) {
  return gc_run_exclusively(add, &(Entry){table, object});
}

static void *take(void *context) {
  GcFinalizers *table = context;
  if (table->due_count == 0 || !ARRAY_RESERVE(&table->taken, table->taken.count + 1)) return NULL;
  STORE_RELAXED(table->due_count, table->due_count - 1);
  uintptr_t *last_due = &table->objects.items[table->due_count];
  void *object = reveal(*last_due);
  *last_due = table->objects.items[--table->objects.count];
  return table->taken.items[table->taken.count++] = object;
}

void *gc_finalizers_take(GcFinalizers *table) { return gc_run_exclusively(take, table); }

static void *release(void *context) {
  Entry *entry = context;
  GcFinalizers *table = entry->table;
  void **place = table->taken.items;
  while (*place != entry->object) place++;
  return *place = table->taken.items[--table->taken.count];
}

void gc_finalizers_release(GcFinalizers *table, void *object) {
  gc_run_exclusively(release, &(Entry){table, object});
}

static void *make_all_due(void *context) {
  GcFinalizers *table = context;
  STORE_RELAXED(table->due_count, table->objects.count);
  return NULL;
}

void gc_finalizers_make_all_due(GcFinalizers *table) { gc_run_exclusively(make_all_due, table); }
