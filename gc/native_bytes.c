#include "gc/native_bytes.h"

#include "gc/collector.h"

enum { LEAST_ROOM_BYTES = 8 << 20 };

typedef struct {
  GcWeakTable *table;
  const void *object;
  uint64_t bytes, old_bytes;
  uint64_t total_bytes, swept_bytes;
  WordMap *map;
} Job;

static void *declare(void *context) {
  Job *job = context;
  GcWeakNote *note = gc_weak_table_insert(job->table, job->object);
  if (!note) return NULL;
  job->old_bytes = note->bytes;
  gc_weak_table_set_bytes(job->table, note, job->bytes);
  job->total_bytes = job->table->bytes;
  job->swept_bytes = MIN(job->table->swept_bytes, job->total_bytes);
  STORE_RELAXED(job->table->swept_bytes, job->swept_bytes);
  return job;
}

bool gc_declare_native_bytes(GcWeakTable *table, GcAllocator *allocator, const void *object,
                             size_t bytes, size_t *growth) {
  Job job = {table, object, .bytes = bytes};
  if (!gc_run_exclusively(declare, &job)) return false;
  *growth = bytes - MIN(job.old_bytes, bytes);
  uint64_t new_bytes = job.total_bytes - job.swept_bytes;
  if (*growth > 0 && new_bytes > LEAST_ROOM_BYTES &&
      new_bytes > (job.swept_bytes + gc_heap_sizes().used_bytes) / 2) {
    gc_collector->hurry(allocator, *growth);
  }
  return true;
}

static void *list(void *context) {
  Job *job = context;
  job->total_bytes = job->table->bytes;
  for (size_t i = 0; job->map && i < gc_weak_table_count(job->table); i++) {
    const GcWeakNote *note = gc_weak_table_at(job->table, i);
    uint64_t *bytes = word_map_insert(job->map, (uintptr_t)gc_weak_note_cell(note));
    if (!bytes) return NULL;
    *bytes = note->bytes;
  }
  return job;
}

uint64_t gc_native_bytes(GcWeakTable *table) {
  Job job = {.table = table};
  gc_run_exclusively(list, &job);
  return job.total_bytes;
}

bool gc_list_native_bytes(GcWeakTable *table, WordMap *map) {
  return gc_run_exclusively(list, &(Job){table, .map = map});
}
