// What changed between two profiles, method by method. See profile_queries.h.

#include <math.h>
#include <stdlib.h>

#include "profiler/formats/profile_queries.h"
#include "profiler/formats/profile_table.h"

enum { BEFORE, AFTER };

typedef struct {
  uint32_t name;
  double self[2], total[2];
} Change;

typedef struct {
  Interner names;
  ARRAY(Change) changes;  // By name.
} Diff;

static bool add_side(Diff *diff, const Table *table, int side) {
  for (MethodId id = 0; id < table->sums.methods.count; id++) {
    const Sum *sum = &table->sums.methods.items[id];
    if (sum->total == 0) continue;
    const char *text = stack_table_method(&table->profile->stacks, id).name;
    uint32_t name = interner_add(&diff->names, text, strlen(text));
    if (name == INTERNER_FAILED) return false;
    if (name == diff->changes.count && !ARRAY_PUSH(&diff->changes, (Change){.name = name}))
      return false;
    diff->changes.items[name].self[side] += sum->self;
    diff->changes.items[name].total[side] += sum->total;
  }
  return true;
}

// Totals count too, since the method that was edited has often spent its time in another.
static double size_of(const Change *change) {
  return fabs(change->self[AFTER] - change->self[BEFORE]) +
         fabs(change->total[AFTER] - change->total[BEFORE]);
}

static int by_size(const void *left, const void *right) {
  const Change *a = left, *b = right;
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? -1 : 1;
  return a->name < b->name ? -1 : 1;
}

static void append_change(const Table *table, const double weights[2]) {
  double change = weights[AFTER] - weights[BEFORE];
  ShortText size = table_weight_text(table, fabs(change));
  buffer_printf(table->out, "%*s%s  ", MAX(11 - (int)strlen(size.text), 1),
                change < 0   ? "-"
                : change > 0 ? "+"
                             : "",
                size.text);
}

static void append_diff(Diff *diff, const Table *before, const Table *after) {
  Buffer *out = after->out;
  double was = before->sums.weight, is = after->sums.weight;
  table_append_title(after);
  buffer_printf(out, "%s before, %s after", table_weight_text(after, was).text,
                table_weight_text(after, is).text);
  if (was > 0) {
    buffer_printf(out, " (%s%s%%)", is < was ? "-" : "+",
                  text_fixed(100 * fabs(is - was) / was, 1).text);
  }
  buffer_append_byte(out, '\n');

  Change *changes = diff->changes.items;
  size_t count = diff->changes.count, shown = MIN(count, after->options.max_methods);
  if (count == 0) return;
  qsort(changes, count, sizeof *changes, by_size);
  buffer_printf(out, "\n%12s  %11s  %11s  %11s  method\n", "total before", "after", "change",
                "self change");
  for (const Change *change = changes; change < changes + shown; change++) {
    buffer_printf(out, "%12s  %11s  ", table_weight_text(after, change->total[BEFORE]).text,
                  table_weight_text(after, change->total[AFTER]).text);
    append_change(after, change->total);
    append_change(after, change->self);
    text_append_printable_text(out, interner_text(&diff->names, change->name));
    buffer_append_byte(out, '\n');
  }
  table_append_more(after, shown, count);
}

void profile_append_diff(const Profile *before, const Profile *after,
                         const ProfileTableOptions *options, Buffer *out) {
  Table tables[2] = {0};
  Diff diff = {0};
  if (table_open(&tables[BEFORE], before, options, out) &&
      table_open(&tables[AFTER], after, options, out) && add_side(&diff, &tables[BEFORE], BEFORE) &&
      add_side(&diff, &tables[AFTER], AFTER)) {
    append_diff(&diff, &tables[BEFORE], &tables[AFTER]);
  } else {
    out->failed = true;
  }
  profile_sums_free(&tables[BEFORE].sums);
  profile_sums_free(&tables[AFTER].sums);
  interner_free(&diff.names);
  free(diff.changes.items);
}
