#include "runtime/report/collections.h"

#include "base/json.h"

static void join(CollectionGroup *group, const CollectionGroup *next) {
  uint64_t count = group->count + next->count;
  if (next->longest.timer.sum_of_pauses_ns > group->longest.timer.sum_of_pauses_ns) *group = *next;
  group->count = count;
}

static void pair_up(Collections *collections) {
  CollectionGroup *groups = collections->groups;
  collections->group_count /= 2;
  for (size_t i = 0; i < collections->group_count; i++) {
    if (i > 0) groups[i] = groups[2 * i];
    join(&groups[i], &groups[2 * i + 1]);
  }
  collections->pairings++;
}

void collections_add(Collections *collections, const GcRecord *record, uint64_t native_bytes) {
  GcTotals *totals = &collections->totals;
  totals->count++;
  totals->sum_of_pauses_ns += record->timer.sum_of_pauses_ns;
  totals->longest_pause_ns = MAX(totals->longest_pause_ns, record->timer.longest_pause_ns);
  collections->peak_heap_bytes = MAX(collections->peak_heap_bytes, record->heap_bytes);
  gc_assists_add(&collections->assists, record->assists);
  collections->had_avoidable_pause |= gc_pause_was_avoidable(record);

  CollectionGroup single = {*record, native_bytes, 1};
  size_t count = collections->group_count;
  if (count > 0 && collections->groups[count - 1].count < UINT64_C(1) << collections->pairings) {
    join(&collections->groups[count - 1], &single);
    return;
  }
  if (count == COLLECTIONS_MAX_GROUPS) pair_up(collections);
  collections->groups[collections->group_count++] = single;
}

static void append_phases(const GcTimer *timer, Buffer *out) {
  json_open(out, "phases", '[');
  for (const GcPhase *phase = NULL; (phase = gc_timer_next_phase(timer, phase));) {
    json_open(out, NULL, '{');
    json_text(out, "name", phase->name);
    json_integer(out, "level", phase->level);
    json_integer(out, "start", phase->start_ns - timer->start_ns);
    json_integer(out, "end", phase->end_ns - timer->start_ns);
    if (phase->type == GC_PHASE_CONCURRENT) json_literal(out, "concurrent", "true");
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void append_assists(const GcAssists *assists, Buffer *out) {
  json_open(out, "assists", '{');
  json_integer(out, "count", (int64_t)assists->count);
  json_integer(out, "sum", assists->sum_ns);
  json_integer(out, "longest", assists->longest_ns);
  json_close(out, '}');
}

static void append_group(const CollectionGroup *group, int64_t origin_ns, Buffer *out) {
  const GcRecord *record = &group->longest;
  json_open(out, NULL, '{');
  json_integer(out, "id", (int64_t)record->id);
  json_integer(out, "count", (int64_t)group->count);
  json_text(out, "cause", record->cause);
  json_integer(out, "thread", record->thread_id);
  json_integer(out, "start", record->timer.start_ns - origin_ns);
  json_integer(out, "pause", record->timer.sum_of_pauses_ns);
  json_integer(out, "heap", (int64_t)record->heap_bytes);
  json_integer(out, "before", (int64_t)record->used_before_bytes);
  json_integer(out, "after", (int64_t)record->used_after_bytes);
  json_integer(out, "live", (int64_t)record->live_bytes);
  json_count(out, "native", group->native_bytes);
  if (record->is_abandoned) json_literal(out, "abandoned", "true");
  append_assists(&record->assists, out);
  append_phases(&record->timer, out);
  json_close(out, '}');
}

void collections_append_json(const Collections *collections, int64_t origin_ns, Buffer *out) {
  buffer_append_byte(out, '{');
  json_integer(out, "count", (int64_t)collections->totals.count);
  json_integer(out, "paused", collections->totals.sum_of_pauses_ns);
  json_integer(out, "longest", collections->totals.longest_pause_ns);
  json_integer(out, "peak", (int64_t)collections->peak_heap_bytes);
  if (collections->had_avoidable_pause) json_literal(out, "avoidable", "true");
  append_assists(&collections->assists, out);
  json_open(out, "collections", '[');
  for (size_t i = 0; i < collections->group_count; i++) {
    append_group(&collections->groups[i], origin_ns, out);
  }
  json_close(out, ']');
  json_close(out, '}');
}
