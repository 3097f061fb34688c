#include "runtime/coverage/lcov.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/console.h"
#include "base/text.h"

#define OUR_VERSION "VER:nestbox1-"

// Part of a text.
typedef struct {
  const char *start;
  const char *end;
} Slice;

static size_t length_of(Slice slice) { return (size_t)(slice.end - slice.start); }

static Slice whole(const Buffer *text) {
  return (Slice){buffer_text(text), buffer_text(text) + text->length};
}

static bool take_line(Slice *text, Slice *line) {
  if (text->start == text->end) return false;
  const char *newline = memchr(text->start, '\n', length_of(*text));
  *line = (Slice){text->start, newline ?: text->end};
  if (line->end > line->start && line->end[-1] == '\r') line->end--;
  text->start = newline ? newline + 1 : text->end;
  return true;
}

static bool take(Slice *line, const char *prefix) {
  size_t length = strlen(prefix);
  if (length_of(*line) < length || memcmp(line->start, prefix, length) != 0) return false;
  line->start += length;
  return true;
}

static bool is(Slice line, const char *text) { return take(&line, text) && length_of(line) == 0; }

static bool has_tag(Slice line, const char *const *tags) {
  while (*tags && !take(&line, *tags)) tags++;
  return *tags;
}

#define HAS_TAG(line, ...) has_tag(line, (const char *const[]){__VA_ARGS__, NULL})

// Takes the comma after it too. With at most 18 digits, adding a run cannot overflow.
static bool take_number(Slice *line, uint64_t *number) {
  const char *first = line->start;
  for (*number = 0; length_of(*line) > 0 && *line->start >= '0' && *line->start <= '9';) {
    if (line->start - first == 18) return false;
    *number = *number * 10 + (uint64_t)(*line->start++ - '0');
  }
  return line->start > first && (length_of(*line) == 0 || take(line, ","));
}

// Reading

static bool is_what_we_write(Slice line) {
  uint64_t number, count;
  if (take(&line, "DA:")) return take_number(&line, &number) && take_number(&line, &count);
  if (take(&line, "FN:") || take(&line, "FNDA:")) {
    return take_number(&line, &number) && length_of(line) > 0;
  }
  return HAS_TAG(line, OUR_VERSION, "FNF:", "FNH:", "LF:", "LH:");
}

static bool is_what_others_write(Slice line) {
  return HAS_TAG(line, "VER:", "FNL:", "FNA:", "BRDA:", "BRF:", "BRH:", "MCDC:", "MCF:", "MCH:");
}

bool lcov_check(const Buffer *text, Error *damage) {
  bool is_in_record = false;
  size_t number = 1;
  for (Slice rest = whole(text), line; take_line(&rest, &line); number++) {
    if (is_in_record ? is(line, "end_of_record") : HAS_TAG(line, "SF:")) {
      is_in_record = !is_in_record;
    } else if (length_of(line) > 0 && !HAS_TAG(line, "TN:", "#") &&
               !(is_in_record && (is_what_we_write(line) || is_what_others_write(line)))) {
      return error_set(damage, "line %zu is not LCOV", number);
    }
  }
  return !is_in_record || error_set(damage, "its last record is cut short");
}

static void add_count(CoveredPoints *points, uint64_t index, uint64_t count) {
  const uint64_t most = UINT64_C(999999999999999998);
  if (index >= points->count) return;
  points->items[index].earlier_runs = MIN(points->items[index].earlier_runs + count, most);
}

static void add_record(CoveredFile *file, Slice record) {
  uint64_t number, count;
  for (Slice line; take_line(&record, &line);) {
    if (take(&line, "DA:") && take_number(&line, &number) && take_number(&line, &count)) {
      add_count(&file->lines, number, count);
    } else if (take(&line, "FNDA:") && take_number(&line, &count)) {
      add_count(&file->methods, interner_find(&file->method_names, line.start, length_of(line)),
                count);
    }
  }
}

static ShortText version_of(const CoveredFile *file) {
  ShortText version;
  (void)snprintf(version.text, sizeof version.text, OUR_VERSION "%08" PRIx32, file->checksum);
  return version;
}

// Returns false if the record is not for us to replace.
static bool absorb_record(CoveredFiles *files, Slice record) {
  Slice path = {0}, version = {0};
  for (Slice rest = record, line; take_line(&rest, &line);) {
    if (HAS_TAG(line, OUR_VERSION)) {
      version = line;
    } else if (take(&line, "SF:")) {
      path = line;
    } else if (!is_what_we_write(line) && !is(line, "TN:") && !is(line, "end_of_record")) {
      return false;
    }
  }
  const CoveredFile *changed = NULL;
  for (size_t i = 0; path.start && version.start && i < files->count; i++) {
    CoveredFile *file = &files->items[i];
    if (!file->is_in_lcov || !is(path, file->path)) continue;
    if (is(version, version_of(file).text)) {
      add_record(file, record);
      return true;
    }
    changed = file;
  }
  if (changed) console_notice("%s has changed, so its coverage starts again", changed->path);
  return changed;
}

// Writing

static uint64_t runs_of(const CoveredPoint *point) { return point->earlier_runs + point->has_run; }

static void append_record(const CoveredFile *file, Buffer *out) {
  buffer_printf(out, "TN:\nSF:%s\n%s\n", file->path, version_of(file).text);
  const CoveredPoint *methods = file->methods.items;
  size_t found = 0, hit = 0;
  for (uint32_t i = 0; i < file->methods.count; i++) {
    buffer_printf(out, "FN:%u,%s\n", methods[i].line, interner_text(&file->method_names, i));
  }
  for (uint32_t i = 0; i < file->methods.count; i++) {
    uint64_t runs = runs_of(&methods[i]);
    buffer_printf(out, "FNDA:%" PRIu64 ",%s\n", runs, interner_text(&file->method_names, i));
    hit += runs > 0;
  }
  buffer_printf(out, "FNF:%zu\nFNH:%zu\n", file->methods.count, hit);
  hit = 0;
  for (size_t i = 0; i < file->lines.count; i++) {
    const CoveredPoint *line = &file->lines.items[i];
    if (!line->line) continue;
    buffer_printf(out, "DA:%u,%" PRIu64 "\n", line->line, runs_of(line));
    found++;
    hit += runs_of(line) > 0;
  }
  buffer_printf(out, "LF:%zu\nLH:%zu\nend_of_record\n", found, hit);
}

bool lcov_add(void *context, const Buffer *earlier, Buffer *sum, Error *damage) {
  CoveredFiles *files = context;
  if (!lcov_check(earlier, damage)) return false;
  Slice rest = whole(earlier), record = {rest.start, rest.start};
  for (Slice line; take_line(&rest, &line);) {
    if (!is(line, "end_of_record") && length_of(rest) > 0) continue;
    record.end = rest.start;
    if (!absorb_record(files, record)) {
      buffer_append(sum, record.start, length_of(record));
      if (record.end[-1] != '\n') buffer_append_byte(sum, '\n');
    }
    record.start = record.end;
  }
  for (size_t i = 0; i < files->count; i++) {
    if (files->items[i].is_in_lcov) append_record(&files->items[i], sum);
  }
  return true;
}
