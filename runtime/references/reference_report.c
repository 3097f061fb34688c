#include "runtime/references/reference_report.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/text.h"
#include "vm/describe.h"

enum { NEWEST_SHOWN = 10, TOTALS_SHOWN = 20 };

// Places

static void append_name(Buffer *out, const char *name) { text_append_printable_text(out, name); }

// Only exported functions have names at run time. For the rest we give what addr2line takes.
static void append_code_address(const void *return_address, Buffer *out) {
  const char *call = (const char *)return_address - 1;
  Dl_info info;
  if (!dladdr(call, &info) || !info.dli_fname) {
    buffer_printf(out, "%p", (const void *)call);
    return;
  }
  if (info.dli_sname) {
    append_name(out, info.dli_sname);
    buffer_append_byte(out, ' ');
  }
  const char *slash = strrchr(info.dli_fname, '/');
  buffer_append_byte(out, '(');
  append_name(out, slash ? slash + 1 : info.dli_fname);
  buffer_printf(out, "+%#tx)", call - (const char *)info.dli_fbase);
}

void reference_report_place(const Thread *thread, const void *caller, Buffer *out) {
  if (caller) append_code_address(caller, out);
  if (!thread) return;
  for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame)) {
    if (!describe_is_users(frame.function)) continue;
    if (caller) buffer_append_text(out, ", from ");
    describe_frame(&frame, FRAME_AS_WREN, out);
    return;
  }
}

// The newest entries

static bool is_cleared(const RefTable *table, Value value) {
  return table->kind == REF_WEAK && value == VALUE_NULL;
}

static uint32_t age_of(const RefTable *table, const RefEntry *entry) {
  return table->last_serial - ref_serial(entry->reference);
}

// Holes are reused, so the newest entries are those with the latest serials, wherever they lie.
static size_t find_newest(const RefTable *table, const RefEntry *newest[NEWEST_SHOWN + 1]) {
  size_t count = 0;
  for (uint32_t index = table->top; index-- > 0;) {
    const RefEntry *entry = ref_table_entry(table, index);
    if (ref_kind(entry->reference) == REF_HOLE) continue;
    size_t place = count;
    for (; place > 0 && age_of(table, newest[place - 1]) > age_of(table, entry); place--) {
      newest[place] = newest[place - 1];
    }
    newest[place] = entry;
    count = MIN(count + 1, NEWEST_SHOWN);
  }
  return count;
}

static void report_newest(const GlobalTable *globals, Buffer *out) {
  const RefEntry *newest[NEWEST_SHOWN + 1];
  size_t count = find_newest(&globals->table, newest);
  buffer_append_text(out, "  Newest first:\n");
  for (size_t i = 0; i < count; i++) {
    Value value = LOAD_RELAXED(newest[i]->value);
    buffer_append_text(out, "    ");
    if (is_cleared(&globals->table, value)) {
      buffer_append_text(out, "(collected)");
    } else if (has_kind(value, KIND_FUNCTION)) {
      buffer_append_text(out, "(call handle) ");
      append_name(out, as_function(value)->name->bytes);
    } else {
      describe_value(value, out);
    }
    buffer_append_byte(out, '\n');
  }
}

// Totals

typedef struct {
  uint32_t name;
  uint32_t count;
  uint32_t repeats;  // References to an object that has been counted already.
} Total;

typedef struct {
  Interner names;
  ARRAY(Total) rows;
} Totals;

static bool totals_add(Totals *totals, const char *name, bool is_repeat) {
  uint32_t id = interner_add(&totals->names, name, strlen(name));
  if (id == INTERNER_FAILED) return false;
  if (id == totals->rows.count && !ARRAY_PUSH(&totals->rows, (Total){.name = id})) return false;
  totals->rows.items[id].count++;
  totals->rows.items[id].repeats += is_repeat;
  return true;
}

static int largest_first(const void *left, const void *right) {
  const Total *a = left, *b = right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return a->name < b->name ? -1 : 1;
}

static void totals_append(Totals *totals, const char *title, Buffer *out) {
  size_t count = totals->rows.count;
  if (count == 0) return;
  qsort(totals->rows.items, count, sizeof(Total), largest_first);
  buffer_printf(out, "  %s:\n", title);
  for (size_t i = 0; i < MIN(count, TOTALS_SHOWN); i++) {
    const Total *row = &totals->rows.items[i];
    buffer_printf(out, "  %10s  %s", text_count(row->count).text,
                  interner_text(&totals->names, row->name));
    if (row->repeats > 0) {
      buffer_printf(out, " (%s distinct)", text_count(row->count - row->repeats).text);
    }
    buffer_append_byte(out, '\n');
  }
  if (count > TOTALS_SHOWN) {
    buffer_printf(out, "  %10s  and %s more\n", "", text_count(count - TOTALS_SHOWN).text);
  }
}

static void totals_free(Totals *totals) {
  interner_free(&totals->names);
  free(totals->rows.items);
}

static bool count_class(const Vm *vm, const RefTable *table, Value value, WordMap *seen,
                        Totals *classes) {
  if (is_cleared(table, value)) return totals_add(classes, "(collected)", false);
  if (has_kind(value, KIND_FUNCTION)) return totals_add(classes, "(call handle)", false);
  uint64_t *times_seen = word_map_insert(seen, value + 1);  // Null is 0, which is no key.
  return times_seen &&
         totals_add(classes, class_of(&vm->core, value)->name->bytes, (*times_seen)++ > 0);
}

static bool count_place(const RefPlaces *places, uint32_t index, Totals *totals) {
  if (index >= places->by_index.count) return true;
  uint32_t id = places->by_index.items[index];
  bool is_known = id != INTERNER_FAILED && interner_length(&places->texts, id) > 0;
  return totals_add(totals, is_known ? interner_text(&places->texts, id) : "(unknown)", false);
}

static void report_totals(const Vm *vm, const GlobalTable *globals, Buffer *out) {
  const RefTable *table = &globals->table;
  Totals classes = {0}, places = {0};
  WordMap seen = {0};
  bool is_whole = true;
  for (uint32_t index = 0; is_whole && index < table->top; index++) {
    const RefEntry *entry = ref_table_entry(table, index);
    if (ref_kind(entry->reference) == REF_HOLE) continue;
    is_whole = count_class(vm, table, LOAD_RELAXED(entry->value), &seen, &classes) &&
               count_place(&globals->places, index, &places);
  }
  totals_append(&classes, "By class", out);
  totals_append(&places, "By place", out);
  if (!is_whole) buffer_append_text(out, "  Memory ran out before all were counted.\n");
  totals_free(&classes);
  totals_free(&places);
  word_map_free(&seen);
}

// Nothing keeps a weak reference's object while we look at it, so no collection may free any.

typedef struct {
  const Vm *vm;
  const GlobalTable *globals;
  bool shows_newest;
  Buffer *out;
} TableReport;

static void *report_table(void *context) {
  const TableReport *report = context;
  if (report->shows_newest) report_newest(report->globals, report->out);
  report_totals(report->vm, report->globals, report->out);
  return NULL;
}

void reference_report_table(const Vm *vm, const GlobalTable *globals, bool shows_newest,
                            Buffer *out) {
  gc_run_exclusively(report_table, &(TableReport){vm, globals, shows_newest, out});
}
