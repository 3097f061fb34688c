// The text profile of Android's runtime, ART, which adds up over many runs.
//
//   950/3/47            samples in the rows below / with no method / in the VM or in foreign code
//   Tree.check/900/24   method / samples in which it was running / size of its bytecode
//   Vector./(_)/50/12   a name may hold slashes, so a row is split at its last two
//
// base/summed_file.h has the locking.

#include <inttypes.h>

#include "base/summed_file.h"
#include "base/text.h"
#include "profiler/formats/profile_output.h"
#include "profiler/tally.h"

// A double holds every number of this many digits exactly.
enum { MAX_DIGITS = 15 };

typedef struct {
  Tally methods;  // By name. The weight is the samples, and the note the size.
  uint64_t without_method;
  uint64_t outside_script;
} Counts;

static void counts_free(Counts *counts) {
  tally_free(&counts->methods);
  *counts = (Counts){0};
}

static bool parse_number(const char *start, const char *end, uint64_t *number) {
  *number = 0;
  if (start == end || end - start > MAX_DIGITS) return false;
  for (; start < end; start++) {
    if (*start < '0' || *start > '9') return false;
    *number = *number * 10 + (uint64_t)(*start - '0');
  }
  return true;
}

// Takes "/number" off the end of a line.
static bool take_last_number(const char *start, const char **end, uint64_t *number) {
  const char *slash = memrchr(start, '/', (size_t)(*end - start));
  if (!slash || !parse_number(slash + 1, *end, number)) return false;
  *end = slash;
  return true;
}

static bool parse_header(const char *start, const char *end, Counts *counts, uint64_t *total) {
  return take_last_number(start, &end, &counts->outside_script) &&
         take_last_number(start, &end, &counts->without_method) && parse_number(start, end, total);
}

static bool parse_row(const char *start, const char *end, Counts *counts, uint64_t *sum) {
  uint64_t samples, size;
  if (!take_last_number(start, &end, &size) || !take_last_number(start, &end, &samples)) {
    return false;
  }
  if (start == end || __builtin_add_overflow(*sum, samples, sum)) return false;
  SCOPED_BUFFER(name);
  text_append_printable(&name, start, (size_t)(end - start));
  TallyEntry *entry = tally_entry(&counts->methods, &name);
  entry->weight += (double)samples;
  entry->note = size;
  return true;
}

static bool parse_file(const Buffer *content, Counts *counts, Error *damage) {
  uint64_t total = 0, sum = 0;
  const char *next = buffer_text(content);
  const char *limit = next + content->length;
  for (size_t line = 1; next < limit; line++) {
    const char *end = memchr(next, '\n', (size_t)(limit - next));
    if (!end) return error_set(damage, "line %zu is cut short", line);
    if (line == 1 ? !parse_header(next, end, counts, &total)
                  : !parse_row(next, end, counts, &sum)) {
      return error_set(damage, "line %zu is not %s", line,
                       line == 1 ? "three counts" : "name/count/size");
    }
    next = end + 1;
  }
  return sum == total || error_set(damage, "the rows do not add up to the count on line 1");
}

static void add_new_samples(const Profile *profile, Counts *counts) {
  SCOPED_BUFFER(name);
  for (size_t i = 0; i < profile->rows.count; i++) {
    const ProfileRow *row = &profile->rows.items[i];
    uint64_t samples = (uint64_t)(row->count - row->merged_count);
    if (samples == 0) continue;
    Stack stack;
    stack_table_get(&profile->stacks, row->key.stack, &stack);
    MethodInfo method = stack_table_method(&profile->stacks, stack.frames[0].method);
    if (stack.frames[0].method == METHOD_UNKNOWN) {
      counts->without_method += samples;
    } else if (method.kind != METHOD_KIND_SCRIPT) {
      counts->outside_script += samples;
    } else {
      buffer_truncate(&name, 0);
      text_append_printable_text(&name, method.name);
      TallyEntry *entry = tally_entry(&counts->methods, &name);
      entry->weight += (double)samples;
      entry->note = method.bytecode_size;
    }
  }
}

static void append_sum(const Profile *profile, Counts *counts, Buffer *out) {
  add_new_samples(profile, counts);
  tally_sort(&counts->methods);
  const TallyEntry *rows = counts->methods.entries.items;
  uint64_t total = 0;
  for (size_t i = 0; i < counts->methods.entries.count; i++) total += (uint64_t)rows[i].weight;

  buffer_printf(out, "%" PRIu64 "/%" PRIu64 "/%" PRIu64 "\n", total, counts->without_method,
                counts->outside_script);
  for (size_t i = 0; i < counts->methods.entries.count; i++) {
    buffer_printf(out, "%s/%" PRIu64 "/%" PRIu64 "\n", rows[i].key, (uint64_t)rows[i].weight,
                  rows[i].note);
  }
  out->failed |= counts->methods.failed;
}

static bool add_profile(void *profile, const Buffer *earlier, Buffer *sum, Error *damage) {
  Counts counts __attribute__((cleanup(counts_free))) = {0};
  if (!parse_file(earlier, &counts, damage)) return false;
  append_sum(profile, &counts, sum);
  return true;
}

bool profile_merge_art(Profile *profile, const char *path, Error *error) {
  if (!summed_file_add(path, add_profile, profile, error)) return false;
  for (size_t i = 0; i < profile->rows.count; i++) {
    profile->rows.items[i].merged_count = profile->rows.items[i].count;
  }
  return true;
}
