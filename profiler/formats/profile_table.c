// The table that a person reads first: which methods are heavy, and which lines.

#include "profiler/formats/profile_table.h"

#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"

enum { DEFAULT_METHODS = 20, DEFAULT_LINES = 10, MAX_PADDED_WIDTH = 40, MAX_SOURCE_WIDTH = 72 };
enum { MAX_LIVE_FRAMES = 5 };

static void add_by_name(Tally *tally, const char *name, const ProfileRow *row) {
  SCOPED_BUFFER(key);
  text_append_printable_text(&key, name);
  TallyEntry *entry = tally_entry(tally, &key);
  entry->count += row->count;
  entry->weight += row->weight;
}

static int compare_sums(const void *left, const void *right) {
  const Sum *a = left, *b = right;
  if (a->self != b->self) return a->self > b->self ? -1 : 1;
  if (a->total != b->total) return a->total > b->total ? -1 : 1;
  if (a->frame.method != b->frame.method) return a->frame.method < b->frame.method ? -1 : 1;
  return a->frame.line < b->frame.line ? -1 : 1;
}

// Puts the heaviest first, and returns how many have any weight to show.
static size_t rank(Sum *sums, size_t count) {
  if (count > 0) qsort(sums, count, sizeof *sums, compare_sums);
  while (count > 0 && sums[count - 1].total == 0) count--;
  return count;
}

static MethodInfo method_of(const Table *table, const Sum *sum) {
  return stack_table_method(&table->profile->stacks, sum->frame.method);
}

static bool is_allocation(const Table *table) { return table->profile->kind == PROFILE_ALLOCATION; }

ShortText table_weight_text(const Table *table, double weight) {
  if (table->options.is_count) return text_count((uint64_t)llround(weight));
  return is_allocation(table) ? text_size((uint64_t)llround(weight))
                              : text_duration(llround(weight));
}

const char *table_weight_noun(const Table *table) {
  return table->options.is_count ? "count" : is_allocation(table) ? "bytes" : "time";
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

void table_append_weight(const Table *table, double weight) {
  double percent = table->sums.weight > 0 ? 100 * weight / table->sums.weight : 0;
  buffer_printf(table->out, "%10s %5s%%  ", table_weight_text(table, weight).text,
                text_fixed(percent, 1).text);
}

void table_append_title(const Table *table) {
  static const char *const TITLES[] = {
      [PROFILE_CPU] = "CPU", [PROFILE_WALL] = "Wall-clock", [PROFILE_ALLOCATION] = "Allocation"};
  text_append_printable_text(table->out, table->options.title ?: TITLES[table->profile->kind]);
  buffer_append_text(table->out, " profile: ");
}

static void append_summary(Table *table) {
  const Profile *profile = table->profile;
  Buffer *out = table->out;
  table_append_title(table);
  if (profile->samples == 0) {
    // Not every file says how many it rests on.
    buffer_append_text(out, table->sums.weight > 0
                                ? table_weight_text(table, table->sums.weight).text
                                : "no samples");
  } else if (is_allocation(table) && !table->options.is_count) {
    uint64_t objects = (uint64_t)llround(table->sums.count);
    buffer_printf(out, "about %s in %s object%s, from ",
                  table_weight_text(table, table->sums.weight).text, text_count(objects).text,
                  plural(objects));
  } else {
    buffer_printf(out, "%s in ", table_weight_text(table, table->sums.weight).text);
  }
  if (profile->samples > 0) {
    buffer_printf(out, "%s sample%s", text_count(profile->samples).text, plural(profile->samples));
  }
  if (profile->rounds > 1) buffer_printf(out, ", %s rounds", text_count(profile->rounds).text);
  if (profile->misses > 0) buffer_printf(out, ", %s missed", text_count(profile->misses).text);
  buffer_append_byte(out, '\n');
}

void table_append_more(const Table *table, size_t shown, size_t count) {
  if (count > shown) {
    buffer_printf(table->out, "%10s and %s more\n", "...", text_count(count - shown).text);
  }
}

// Returns how many columns the text takes, supposing one for each character.
static size_t width_from(const Buffer *text, size_t start) {
  size_t width = 0;
  for (size_t i = start; i < text->length; i++) width += !utf8_is_continuation(text->bytes[i]);
  return width;
}

// Ends a cell that began at `start`.
static void pad(Buffer *out, size_t start, size_t width) {
  size_t used = width_from(out, start);
  buffer_printf(out, "%*s  ", (int)(width > used ? width - used : 0), "");
}

static size_t widen(size_t width, const Buffer *cell) {
  size_t wanted = width_from(cell, 0);
  return wanted <= MAX_PADDED_WIDTH ? MAX(width, wanted) : width;
}

void table_append_place(const Table *table, StackFrame frame, Buffer *out) {
  uint32_t file = table->sums.methods.items[frame.method].file;
  text_append_printable_text(out, profile_sums_file_name(&table->sums, file));
  if (frame.line != 0) buffer_printf(out, ":%u", frame.line);
}

static void append_method(Table *table, const Sum *sum, size_t name_width) {
  Buffer *out = table->out;
  MethodInfo method = method_of(table, sum);
  table_append_weight(table, sum->self);
  table_append_weight(table, sum->total);
  size_t start = out->length;
  text_append_printable_text(out, method.name);
  if (method.kind != METHOD_KIND_PSEUDO) pad(out, start, name_width);
  if (method.kind == METHOD_KIND_SCRIPT)
    table_append_place(table, (StackFrame){sum->frame.method, method.start_line}, out);
  if (method.kind == METHOD_KIND_BUILT_IN) buffer_append_text(out, "built-in");
  if (method.kind == METHOD_KIND_FOREIGN) buffer_append_text(out, "foreign");
  buffer_append_byte(out, '\n');
}

static void append_methods(Table *table) {
  // A copy, since the sums are looked up by MethodId.
  Sum *methods = calloc(table->sums.methods.count, sizeof *methods);
  table->out->failed |= !methods;
  if (!methods) return;
  memcpy(methods, table->sums.methods.items, table->sums.methods.count * sizeof *methods);
  size_t count = rank(methods, table->sums.methods.count);
  size_t shown = MIN(count, table->options.max_methods);
  size_t width = 0;
  for (size_t i = 0; i < shown; i++) {
    SCOPED_BUFFER(name);
    text_append_printable_text(&name, method_of(table, &methods[i]).name);
    width = widen(width, &name);
  }
  if (shown > 0) buffer_printf(table->out, "\n%17s  %17s  method\n", "self", "total");
  for (size_t i = 0; i < shown; i++) append_method(table, &methods[i], width);
  table_append_more(table, shown, count);
  free(methods);
}

// Leaves out the indentation, and the end of a very long line.
static void append_source(Buffer *out, const Buffer *source) {
  const char *text = buffer_text(source);
  size_t start = strspn(text, " \t");
  size_t end = source->length;
  while (end > start && strchr(" \t\r\n", text[end - 1])) end--;
  size_t cut = MIN(end, start + MAX_SOURCE_WIDTH);
  while (cut > start && cut < end && utf8_is_continuation(text[cut])) cut--;
  text_append_printable(out, text + start, cut - start);
  if (cut < end) buffer_append_text(out, "...");
}

static void append_line(Table *table, const Sum *line, size_t place_width) {
  MethodInfo method = method_of(table, line);
  table_append_weight(table, line->self);
  table_append_weight(table, line->total);
  size_t start = table->out->length;
  table_append_place(table, line->frame, table->out);

  SCOPED_BUFFER(source);
  if (table->options.read_line) {
    table->options.read_line(table->options.context, &method, line->frame.line, &source);
  }
  if (source.length > 0) {
    pad(table->out, start, place_width);
    append_source(table->out, &source);
  }
  buffer_append_byte(table->out, '\n');
}

void table_append_line_heading(const Table *table) {
  const char *noun = table_weight_noun(table);
  int width = 16 - (int)strlen(noun);
  buffer_printf(table->out, "%*s %s  %*s %s  line\n", width, "own", noun, width, "total", noun);
}

static void append_lines(Table *table) {
  Sum *lines = table->sums.lines.items;
  size_t count = rank(lines, table->sums.lines.count);
  size_t shown = MIN(count, table->options.max_lines);
  if (shown == 0) return;
  size_t width = 0;
  for (size_t i = 0; i < shown; i++) {
    SCOPED_BUFFER(place);
    table_append_place(table, lines[i].frame, &place);
    width = widen(width, &place);
  }
  buffer_append_byte(table->out, '\n');
  table_append_line_heading(table);
  for (size_t i = 0; i < shown; i++) append_line(table, &lines[i], width);
  table_append_more(table, shown, count);
}

static void append_names(Table *table, const Tally *names, const char *heading) {
  size_t shown = MIN(names->entries.count, table->options.max_lines);
  if (shown == 0) return;
  buffer_printf(table->out, "\n%17s  %17s  %s\n", table_weight_noun(table),
                is_allocation(table) ? "objects" : "samples", heading);
  for (size_t i = 0; i < shown; i++) {
    const TallyEntry *entry = &names->entries.items[i];
    table_append_weight(table, entry->weight);
    buffer_printf(table->out, "%17s  %s\n",
                  table->sums.count > 0 ? text_count((uint64_t)llround(entry->count)).text : "-",
                  entry->key);
  }
  table_append_more(table, shown, names->entries.count);
}

static void append_labels(Table *table) {
  const Profile *profile = table->profile;
  SCOPED_TALLY(classes);
  SCOPED_TALLY(threads);
  for (size_t i = 0; i < profile->rows.count; i++) {
    const ProfileRow *row = &profile->rows.items[i];
    add_by_name(&classes, interner_text(&profile->class_names, row->key.class_name), row);
    add_by_name(&threads, interner_text(&profile->thread_names, row->key.thread), row);
  }
  tally_sort(&classes);
  tally_sort(&threads);
  if (is_allocation(table)) append_names(table, &classes, "class");
  if (threads.entries.count > 1) append_names(table, &threads, "thread");
  table->out->failed |= classes.failed || threads.failed;
}

// "Node at tree.wren:4, from main.wren:20". Stacks that begin alike are taken together.
static void append_live_key(const Table *table, const ProfileRow *row, Buffer *key) {
  const Profile *profile = table->profile;
  text_append_printable_text(key, interner_text(&profile->class_names, row->key.class_name));
  Stack stack;
  stack_table_get(&profile->stacks, row->key.stack, &stack);
  int shown = 0;
  for (uint32_t i = 0; i < stack.depth && shown < MAX_LIVE_FRAMES; i++) {
    bool is_repeat =
        i > 0 && memcmp(&stack.frames[i], &stack.frames[i - 1], sizeof(StackFrame)) == 0;
    if (stack.frames[i].line == 0 || is_repeat) continue;
    buffer_append_text(key, shown++ == 0 ? " at " : ", from ");
    table_append_place(table, stack.frames[i], key);
  }
  if (shown > 0) return;
  buffer_append_text(key, " in ");
  text_append_printable_text(key,
                             stack_table_method(&profile->stacks, stack.frames[0].method).name);
}

static void append_live(const Table *table) {
  const Profile *profile = table->profile;
  Table live = {.profile = profile, .options = table->options, .out = table->out};
  SCOPED_TALLY(stacks);
  for (size_t i = 0; i < profile->rows.count; i++) {
    const ProfileRow *row = &profile->rows.items[i];
    if (row->live_weight == 0) continue;
    SCOPED_BUFFER(key);
    append_live_key(table, row, &key);
    TallyEntry *entry = tally_entry(&stacks, &key);
    entry->count += row->live_count;
    entry->weight += row->live_weight;
    live.sums.count += row->live_count;
    live.sums.weight += row->live_weight;
  }
  tally_sort(&stacks);
  if (stacks.entries.count == 0) {
    buffer_append_text(table->out, "\nStill live: none of the samples\n");
  } else {
    buffer_printf(table->out, "\nStill live: about %s\n",
                  table_weight_text(table, live.sums.weight).text);
  }
  append_names(&live, &stacks, "made");
  table->out->failed |= stacks.failed;
}

bool table_open(Table *table, const Profile *profile, const ProfileTableOptions *options,
                Buffer *out) {
  *table = (Table){.profile = profile, .options = *options, .out = out};
  if (options->max_methods == 0) table->options.max_methods = DEFAULT_METHODS;
  if (options->max_lines == 0) table->options.max_lines = DEFAULT_LINES;
  out->failed |= !profile_sums_add_up(&table->sums, profile);
  return !out->failed;
}

void profile_append_table(const Profile *profile, const ProfileTableOptions *options, Buffer *out) {
  Table table;
  if (table_open(&table, profile, options, out)) {
    append_summary(&table);
    append_methods(&table);
    append_lines(&table);
    append_labels(&table);
    if (profile->knows_live && profile->samples > 0) append_live(&table);
  }
  profile_sums_free(&table.sums);
}
