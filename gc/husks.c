#include "gc/husks.h"

#include <stdlib.h>

#include "gc/collector.h"

// It runs with the finalizers' sweep, so that weak references to the dead have been cleared.
static size_t sweep(void *context, size_t left) {
  GcHusks *set = context;
  left = MIN(left, set->objects.count);
  for (int step = 0; step < GC_SWEEP_SLICE && left > 0; step++) {
    const void *object = set->objects.items[--left];
    if (gc_is_marked(object)) continue;
    gc_collector->keep(object);
    STORE_RELAXED(set->has_any, true);
  }
  return left;
}

typedef struct {
  GcHusks *set;
  const void *object;
} Entry;

static void *add(void *context) {
  Entry *entry = context;
  return ARRAY_PUSH(&entry->set->objects, entry->object) ? entry : NULL;
}

bool gc_husks_watch(GcHusks *set, const void *object) {
  if (word_map_find(&set->known, (uintptr_t)object)) return true;
  if (!set->listener.context) {
    set->listener = (GcListener){.context = set, .sweep_finalizers = sweep};
    gc_add_listener(&set->listener);
  }
  return gc_run_exclusively(add, &(Entry){set, object}) &&
         word_map_insert(&set->known, (uintptr_t)object);
}

void gc_husks_clear(GcHusks *set) {
  if (set->listener.context) gc_remove_listener(&set->listener);
  word_map_free(&set->known);
  free(set->objects.items);
  *set = (GcHusks){0};
}
