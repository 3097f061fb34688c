#include "profiler/formats/profile_queries.h"

#include <stdlib.h>

#include "profiler/formats/profile_table.h"

static MethodInfo method_of(const Table *table, MethodId id) {
  return stack_table_method(&table->profile->stacks, id);
}

// Finding methods.

static bool fits_exactly(const char *name, const char *wanted) { return strcmp(name, wanted) == 0; }

// "scan" and "Reader.scan" fit "xml.Reader.scan(_)", and not the blocks in it.
static bool fits_loosely(const char *name, const char *wanted) {
  for (const char *at = name; wanted[0] && (at = strstr(at, wanted)); at++) {
    const char *rest = at + strlen(wanted);
    bool ends_there = !rest[0] || (strchr("(=", rest[0]) && !strstr(rest, ".{"));
    if (ends_there && (at == name || at[-1] == '.' || at[-1] == '/')) return true;
  }
  return false;
}

typedef void Answer(const Table *table, MethodId method);

static void append_heading(const Table *table, MethodId id) {
  MethodInfo method = method_of(table, id);
  const Sum *sum = &table->sums.methods.items[id];
  Buffer *out = table->out;
  if (out->length > 0) buffer_append_byte(out, '\n');
  text_append_printable_text(out, method.name);
  if (method.kind == METHOD_KIND_SCRIPT) {
    buffer_append_text(out, " at ");
    table_append_place(table, (StackFrame){id, method.start_line}, out);
  }
  buffer_printf(out, ": %s self, %s total, of %s\n\n", table_weight_text(table, sum->self).text,
                table_weight_text(table, sum->total).text,
                table_weight_text(table, table->sums.weight).text);
}

static bool answer_those_that(bool (*fit)(const char *, const char *), const Table *table,
                              const char *wanted, Answer *answer) {
  bool has_answered = false;
  for (MethodId id = 0; id < table->sums.methods.count; id++) {
    if (table->sums.methods.items[id].total == 0) continue;
    if (!fit(method_of(table, id).name, wanted)) continue;
    append_heading(table, id);
    answer(table, id);
    has_answered = true;
  }
  return has_answered;
}

static bool explain_absence(const Table *table, const char *wanted, Error *error) {
  TextSuggestion suggestion = {.typed = wanted, .length = strlen(wanted)};
  for (MethodId id = 0; id < table->sums.methods.count; id++) {
    if (table->sums.methods.items[id].total > 0)
      text_consider(&suggestion, method_of(table, id).name);
  }
  SCOPED_BUFFER(hint);
  if (suggestion.best) {
    buffer_append_text(&hint, "; did you mean ");
    text_append_printable_text(&hint, suggestion.best);
    buffer_append_byte(&hint, '?');
  }
  return error_set(error, "no sample has a method called '%s'%s", wanted, buffer_text(&hint));
}

static bool ask(const Profile *profile, const char *wanted, const ProfileTableOptions *options,
                Answer *answer, Buffer *out, Error *error) {
  Table table;
  bool succeeded = !table_open(&table, profile, options, out) ||
                   answer_those_that(fits_exactly, &table, wanted, answer) ||
                   answer_those_that(fits_loosely, &table, wanted, answer) ||
                   explain_absence(&table, wanted, error);
  profile_sums_free(&table.sums);
  return succeeded;
}

// Both answers are sums by frame.

typedef struct {
  ARRAY(Sum) sums;
  WordMap indexes;
  Sum spare;  // Stands in for one that could not be made.
} FrameSums;

static void frame_sums_free(FrameSums *frames) {
  free(frames->sums.items);
  word_map_free(&frames->indexes);
}

// Adds a row's weight to the frame's total, unless recursion has already done so.
static Sum *add_row(const Table *table, FrameSums *frames, StackFrame frame, size_t row) {
  uint64_t *index = word_map_insert(&frames->indexes, word_map_pair(frame.method, frame.line));
  if (index && *index == 0 && ARRAY_PUSH(&frames->sums, (Sum){.frame = frame})) {
    *index = frames->sums.count;
  }
  table->out->failed |= !index || *index == 0;
  Sum *sum = index && *index ? &frames->sums.items[*index - 1] : &frames->spare;
  sum_add_to_total(sum, row, table->profile->rows.items[row].weight);
  return sum;
}

static void sort(FrameSums *frames, int (*compare)(const void *, const void *)) {
  if (frames->sums.count > 0) qsort(frames->sums.items, frames->sums.count, sizeof(Sum), compare);
}

static int by_line(const void *left, const void *right) {
  const Sum *a = left, *b = right;
  if (a->frame.line != b->frame.line) return a->frame.line < b->frame.line ? -1 : 1;
  return a->frame.method < b->frame.method ? -1 : 1;
}

static int by_total(const void *left, const void *right) {
  const Sum *a = left, *b = right;
  return a->total == b->total ? by_line(a, b) : a->total > b->total ? -1 : 1;
}

// Callers.

static void answer_callers(const Table *table, MethodId method) {
  FrameSums callers __attribute__((cleanup(frame_sums_free))) = {0};
  for (size_t row = 0; row < table->profile->rows.count; row++) {
    Stack stack;
    stack_table_get(&table->profile->stacks, table->profile->rows.items[row].key.stack, &stack);
    for (uint32_t i = 0; i + 1 < stack.depth; i++) {
      if (stack.frames[i].method == method) add_row(table, &callers, stack.frames[i + 1], row);
    }
  }
  sort(&callers, by_total);
  Buffer *out = table->out;
  if (callers.sums.count == 0) {
    buffer_append_text(out, "No sample shows a caller.\n");
    return;
  }
  buffer_printf(out, "%17s  caller\n", table_weight_noun(table));
  size_t shown = MIN(callers.sums.count, table->options.max_methods);
  for (const Sum *caller = callers.sums.items; caller < callers.sums.items + shown; caller++) {
    table_append_weight(table, caller->total);
    text_append_printable_text(out, method_of(table, caller->frame.method).name);
    if (caller->frame.line != 0) {
      buffer_append_text(out, "  ");
      table_append_place(table, caller->frame, out);
    }
    buffer_append_byte(out, '\n');
  }
  table_append_more(table, shown, callers.sums.count);
}

// Listings.

// A method's lines are also those of the blocks in it.
static bool is_within(const MethodInfo *inner, const MethodInfo *method) {
  return text_starts_with(inner->name, method->name) &&
         text_starts_with(inner->name + strlen(method->name), ".{") &&
         strcmp(method_path(inner), method_path(method)) == 0;
}

static void sum_lines(const Table *table, MethodId id, FrameSums *lines) {
  MethodInfo method = method_of(table, id);
  for (size_t row = 0; row < table->profile->rows.count; row++) {
    Stack stack;
    stack_table_get(&table->profile->stacks, table->profile->rows.items[row].key.stack, &stack);
    bool is_innermost = true;
    for (const StackFrame *frame = stack.frames; frame < stack.frames + stack.depth; frame++) {
      if (frame->line == 0) continue;
      MethodInfo running = method_of(table, frame->method);
      if (frame->method == id || is_within(&running, &method)) {
        Sum *line = add_row(table, lines, (StackFrame){id, frame->line}, row);
        if (is_innermost) line->self += table->profile->rows.items[row].weight;
      }
      is_innermost = false;
    }
  }
  sort(lines, by_line);
}

static void append_listed_line(const Table *table, const Sum *sum, uint64_t number,
                               const char *text) {
  if (sum) {
    table_append_weight(table, sum->self);
    table_append_weight(table, sum->total);
  } else {
    buffer_printf(table->out, "%38s", "");
  }
  buffer_printf(table->out, "%4llu", (unsigned long long)number);
  size_t length = strcspn(text, "\r\n"), tabs = strspn(text, "\t");
  if (length > 0) buffer_printf(table->out, "  %*s", (int)MIN(2 * tabs, 80), "");
  text_append_printable(table->out, text + tabs, length - tabs);
  buffer_append_byte(table->out, '\n');
}

static void answer_listing(const Table *table, MethodId id) {
  FrameSums lines __attribute__((cleanup(frame_sums_free))) = {0};
  sum_lines(table, id, &lines);
  if (lines.sums.count == 0) {
    buffer_append_text(table->out, "It has no lines. --callers shows the lines that call it.\n");
    return;
  }
  table_append_line_heading(table);
  MethodInfo method = method_of(table, id);
  const Sum *next = lines.sums.items, *end = next + lines.sums.count;
  uint64_t number = method_first_kept_line(&method);
  // Where the text is a whole file's, we cannot tell how far the method goes past its samples.
  for (const char *text = method.source; *text && (next < end || !method.has_whole_source);
       number++) {
    for (; next < end && next->frame.line < number; next++) {
      append_listed_line(table, next, next->frame.line, "");
    }
    const Sum *sum = next < end && next->frame.line == number ? next++ : NULL;
    if (sum || number >= method.start_line) append_listed_line(table, sum, number, text);
    text = strchrnul(text, '\n');
    text += *text == '\n';
  }
  for (; next < end; next++) append_listed_line(table, next, next->frame.line, "");
  if (!method.source[0]) {
    buffer_append_text(table->out,
                       "The profile holds no source, and the script is gone or newer.\n");
  }
}

bool profile_append_callers(const Profile *profile, const char *method,
                            const ProfileTableOptions *options, Buffer *out, Error *error) {
  return ask(profile, method, options, answer_callers, out, error);
}

bool profile_append_listing(const Profile *profile, const char *method,
                            const ProfileTableOptions *options, Buffer *out, Error *error) {
  return ask(profile, method, options, answer_listing, out, error);
}
