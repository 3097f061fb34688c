#include <inttypes.h>

#include "base/json.h"
#include "hprof/analysis/report.h"

static void put_path(Buffer *out, const char *key, const HeapPath *path) {
  static const char *const KINDS[] = {
      [HEAP_STEP_ROOT] = "root",    [HEAP_STEP_VARIABLE] = "variable", [HEAP_STEP_CLASS] = "class",
      [HEAP_STEP_FIELD] = "field",  [HEAP_STEP_INDEX] = "index",       [HEAP_STEP_VALUE] = "value",
      [HEAP_STEP_KEY] = "key",      [HEAP_STEP_CAPTURED] = "captured", [HEAP_STEP_SLOT] = "slot",
      [HEAP_STEP_ELIDED] = "elided"};
  if (!path->text) {
    json_literal(out, key, "null");
    return;
  }
  json_open(out, key, '{');
  json_text(out, "text", path->text);
  json_open(out, "steps", '[');
  for (size_t i = 0; i < path->steps.count; i++) {
    const HeapStep *step = &path->steps.items[i];
    json_open(out, NULL, '{');
    json_text(out, "kind", KINDS[step->kind]);
    json_text(out, "text", step->text);
    json_count(out, "count", step->count);
    json_close(out, '}');
  }
  json_close(out, ']');
  json_text(out, "target", path->target);
  if (path->fiber) json_text(out, "fiber", path->fiber);
  json_close(out, '}');
}

// An id is text, since a JSON number may not hold 64 bits.
static void put_object_members(Buffer *out, const HeapObject *object) {
  json_begin(out, "id");
  buffer_printf(out, "\"0x%" PRIx64 "\"", object->id);
  json_text(out, "description", object->description);
  json_count(out, "shallow", object->shallow_bytes);
  json_count(out, "retained", object->retained_bytes);
}

static void put_classes(Buffer *out, const char *key, const HeapClass *classes, size_t count) {
  json_open(out, key, '[');
  for (size_t i = 0; i < count; i++) {
    json_open(out, NULL, '{');
    json_text(out, "name", classes[i].name);
    json_count(out, "count", classes[i].count);
    json_count(out, "shallow", classes[i].shallow_bytes);
    json_count(out, "retained", classes[i].retained_bytes);
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void put_totals(Buffer *out, const HeapAnalysis *analysis) {
  json_open(out, "totals", '{');
  json_count(out, "objects", analysis->object_count);
  json_count(out, "bytes", analysis->bytes);
  json_count(out, "classes", analysis->classes.count);
  json_count(out, "roots", analysis->root_count);
  json_count(out, "unreachable_objects", analysis->unreachable_count);
  json_count(out, "unreachable_bytes", analysis->unreachable_bytes);
  json_count(out, "dangling", analysis->dangling_count);
  json_close(out, '}');
}

static void put_origins(Buffer *out, const HeapOrigins *origins) {
  json_open(out, "origins", '[');
  for (size_t i = 0; i < origins->count; i++) {
    const HeapOrigin *origin = &origins->items[i];
    json_open(out, NULL, '{');
    json_text(out, "class", origin->class_name);
    json_count(out, "bytes", origin->bytes);
    json_count(out, "samples", origin->samples);
    json_count(out, "skipped_frames", origin->skipped_frames);
    json_open(out, "frames", '[');
    for (size_t j = 0; j < origin->frames.count; j++) {
      json_open(out, NULL, '{');
      json_text(out, "method", origin->frames.items[j].method);
      json_text(out, "file", origin->frames.items[j].file);
      json_count(out, "line", origin->frames.items[j].line);
      json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void put_ways(Buffer *out, const char *key, const HeapHolder *ways, size_t count) {
  json_open(out, key, '[');
  for (size_t i = 0; i < count; i++) {
    json_open(out, NULL, '{');
    json_count(out, "count", ways[i].count);
    if (strcmp(key, "holders") == 0) json_count(out, "shallow", ways[i].shallow_bytes);
    if (ways[i].bytes_change > 0) {
      json_integer(out, "count_change", ways[i].count_change);
      json_integer(out, "bytes_change", ways[i].bytes_change);
    }
    put_path(out, "example", &ways[i].example);
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void put_holders(Buffer *out, const char *key, const HeapHolders *paths) {
  json_open(out, key, '{');
  if (paths->class_name) json_text(out, "class", paths->class_name);
  json_count(out, "count", paths->count);
  json_count(out, "unreachable", paths->unreachable_count);
  if (paths->origins.count > 0) put_origins(out, &paths->origins);
  put_ways(out, "holders", paths->holders.items, paths->holders.count);
  put_ways(out, "sharers", paths->sharers.items, paths->sharers.count);
  json_count(out, "unlisted_sharers", paths->unlisted_sharer_count);
  json_close(out, '}');
}

static void put_duplicates(Buffer *out, const HeapAnalysis *analysis) {
  json_open(out, "duplicate_strings", '{');
  json_count(out, "spare", analysis->duplicates.spare_count);
  json_count(out, "wasted", analysis->duplicates.wasted_bytes);
  json_open(out, "worst", '[');
  for (size_t i = 0; i < analysis->duplicates.worst.count; i++) {
    const HeapDuplicate *duplicate = &analysis->duplicates.worst.items[i];
    json_open(out, NULL, '{');
    json_text(out, "text", duplicate->text);
    json_count(out, "count", duplicate->count);
    json_count(out, "wasted", duplicate->wasted_bytes);
    put_path(out, "example", &duplicate->example);
    json_close(out, '}');
  }
  json_close(out, ']');
  json_close(out, '}');
}

static void put_suspects(Buffer *out, const HeapAnalysis *analysis) {
  json_open(out, "suspects", '[');
  for (size_t i = 0; i < analysis->suspects.count; i++) {
    const HeapSuspect *suspect = &analysis->suspects.items[i];
    json_open(out, NULL, '{');
    put_object_members(out, &suspect->point);
    json_count(out, "bytes", suspect->bytes);
    put_path(out, "path", &suspect->path);
    put_classes(out, "piles", suspect->piles.items, suspect->piles.count);
    put_path(out, "example", &suspect->example);
    put_origins(out, &suspect->origins);
    if (suspect->point_holders.sharers.count > 0)
      put_holders(out, "shared", &suspect->point_holders);
    if (suspect->pile_holders.sharers.count > 0)
      put_holders(out, "shared_pile", &suspect->pile_holders);
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void put_instance(Buffer *out, const HeapInstance *instance) {
  json_open(out, NULL, '{');
  put_object_members(out, &instance->object);
  put_path(out, "path", &instance->path);
  json_open(out, "fields", '[');
  for (size_t i = 0; i < instance->fields.count; i++) {
    json_open(out, NULL, '{');
    json_text(out, "name", instance->fields.items[i].name);
    json_text(out, "value", instance->fields.items[i].value);
    json_close(out, '}');
  }
  json_close(out, ']');
  json_close(out, '}');
}

static void put_instances(Buffer *out, const HeapAnalysis *analysis) {
  __auto_type instances = &analysis->instances;
  json_open(out, "instances", '{');
  json_text(out, "class", instances->class_name);
  put_classes(out, "classes", instances->classes.items, instances->classes.count);
  json_open(out, "largest", '[');
  for (size_t i = 0; i < instances->largest.count; i++) {
    put_instance(out, &instances->largest.items[i]);
  }
  json_close(out, ']');
  json_close(out, '}');
}

static void put_dominators(Buffer *out, const HeapAnalysis *analysis) {
  json_open(out, "dominators", '[');
  for (size_t i = 0; i < analysis->dominators.branches.count; i++) {
    const HeapBranch *branch = &analysis->dominators.branches.items[i];
    json_open(out, NULL, '{');
    json_count(out, "depth", branch->depth);
    if (branch->rest_count > 0) {
      json_count(out, "rest", branch->rest_count);
      json_count(out, "retained", branch->object.retained_bytes);
    } else {
      json_text(out, "via", branch->via);
      put_object_members(out, &branch->object);
    }
    json_close(out, '}');
  }
  json_close(out, ']');
}

static void put_diff(Buffer *out, const HeapAnalysis *analysis, size_t max_classes) {
  __auto_type diff = &analysis->diff;
  json_open(out, "diff", '{');
  json_integer(out, "objects_change", diff->count_change);
  json_integer(out, "bytes_change", diff->bytes_change);
  json_open(out, "classes", '[');
  for (size_t i = 0; i < MIN(diff->classes.count, max_classes); i++) {
    const HeapChange *change = &diff->classes.items[i];
    json_open(out, NULL, '{');
    json_text(out, "name", change->name);
    json_count(out, "count", change->count);
    json_integer(out, "count_change", change->count_change);
    json_integer(out, "shallow_change", change->shallow_change);
    json_integer(out, "retained_change", change->retained_change);
    put_origins(out, &change->origins);
    json_close(out, '}');
  }
  json_close(out, ']');
  if (diff->baseline_cut) json_text(out, "cut", diff->baseline_cut);
  json_open(out, "growers", '[');
  for (size_t i = 0; i < diff->growers.count; i++) put_holders(out, NULL, &diff->growers.items[i]);
  json_close(out, ']');
  if (diff->growers.count > 0) {
    put_holders(out, "grower", &diff->growers.items[0]);
  } else {
    json_literal(out, "grower", "null");
  }
  json_close(out, '}');
}

void heap_report_json(Buffer *out, const HeapAnalysis *analysis, size_t max_classes) {
  buffer_append_byte(out, '{');
  json_text(out, "source", analysis->is_wren ? "wren" : "jvm");
  json_count(out, "time_ms", analysis->time_ms);
  if (analysis->cut) json_text(out, "cut", analysis->cut);
  if (analysis->are_sizes_guessed) json_literal(out, "estimated_sizes", "true");
  put_totals(out, analysis);
  put_classes(out, "classes", analysis->classes.items, MIN(analysis->classes.count, max_classes));
  put_suspects(out, analysis);
  put_duplicates(out, analysis);
  if (analysis->instances.class_name) put_instances(out, analysis);
  if (analysis->paths.class_name) put_holders(out, "paths", &analysis->paths);
  if (analysis->dominators.is_present) put_dominators(out, analysis);
  if (analysis->diff.is_present) put_diff(out, analysis, max_classes);
  json_close(out, '}');
}
