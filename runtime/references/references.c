#include "runtime/references/references.h"

#include <stdlib.h>

#include "base/console.h"
#include "base/text.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/references/reference_report.h"
#include "vm/errors.h"

// A counter track gets the live count at every 17th addition or deletion, from the first on. Every
// one would swamp the trace, and a prime does not fall in step with a program's own rhythm: with
// 16, a loop that adds and deletes would seem to hold its reference for ever.
enum { COUNTER_INTERVAL = 17 };

static void init_table(GlobalTable *globals, RefKind kind, uint64_t limit, const char *track) {
  mutex_init(&globals->lock, LOCK_REFERENCES);
  ref_table_init(&globals->table, kind, (uint32_t)limit);
  globals->track = track;
}

static void destroy_table(GlobalTable *globals) {
  ref_table_destroy(&globals->table);
  interner_free(&globals->places.texts);
  free(globals->places.by_index.items);
  mutex_destroy(&globals->lock);
}

static size_t sweep_weak_references(void *table, size_t left) {
  return ref_table_sweep(table, left);
}

static bool start(Runtime *runtime, UNUSED Error *error) {
  References *references = runtime->references;
  uint64_t limit = runtime->options.max_global_refs;
  // The tracks have ART's names, so that queries written for Android's traces work on ours.
  init_table(&references->strong, REF_GLOBAL, limit, "JNI Global Refs");
  init_table(&references->weak, REF_WEAK, limit, "JNI Weak Global Refs");
  init_table(&references->pinned, REF_PINNED, REF_MAX_ENTRIES, NULL);
  references->sweeper = (GcListener){.context = &references->weak.table,
                                     .sweep_weak_references = sweep_weak_references};
  gc_add_listener(&references->sweeper);
  return true;
}

static void stop_counting(GlobalTable *globals) {
  SCOPED_LOCK(&globals->lock);
  globals->track = NULL;
}

static bool destroy(Runtime *runtime) {
  References *references = runtime->references;
  // Releasing a handle needs no Thread, so nothing stops one that shutdown has left behind. The
  // tables stay for it, but the trace is about to close.
  if (life_cycle_leaves_threads(runtime)) {
    stop_counting(&references->strong);
    stop_counting(&references->weak);
    return false;
  }
  gc_remove_listener(&references->sweeper);
  destroy_table(&references->strong);
  destroy_table(&references->weak);
  destroy_table(&references->pinned);
  interner_free(&references->warned);
  return true;
}

// Adding, reading and removing

// Returns NULL unless the kind is one of the three.
static GlobalTable *table_for(const Runtime *runtime, RefKind kind) {
  References *references = runtime->references;
  if (LIKELY(kind == REF_GLOBAL)) return &references->strong;
  return kind == REF_WEAK ? &references->weak : kind == REF_PINNED ? &references->pinned : NULL;
}

static void count_operation(const Runtime *runtime, GlobalTable *globals) {
  if (!globals->track || !runtime->trace) return;
  bool is_due = globals->operations++ % COUNTER_INTERVAL == 0;
  // The report folds what it is told, so it can have every value.
  if (!is_due && !runtime->options.report) return;
  trace_add(runtime->trace, (TraceEvent){.kind = TRACE_COUNTER,
                                         .name = globals->track,
                                         .value = ref_table_count(&globals->table),
                                         .is_unwritten = !is_due});
}

static void note_place(RefPlaces *places, uint32_t index, const Buffer *place) {
  if (!ARRAY_RESERVE(&places->by_index, index + 1)) return;
  while (places->by_index.count <= index) {
    places->by_index.items[places->by_index.count++] = INTERNER_FAILED;
  }
  places->by_index.items[index] = interner_add(&places->texts, buffer_text(place), place->length);
}

// A script may catch the error and try again, so only the first overflow gets the long report.
static void report_overflow(const Runtime *runtime, GlobalTable *globals) {
  if (globals->has_overflowed) return;
  globals->has_overflowed = true;
  SCOPED_BUFFER(text);
  buffer_printf(&text, "nestbox: the %s reference table is full (--max-global-refs=%u)\n",
                ref_kind_name(globals->table.kind), globals->table.limit);
  reference_report_table(runtime->vm, globals, true, &text);
  console_write_error(buffer_text(&text), text.length);
}

static RefStatus add(const Runtime *runtime, GlobalTable *globals, Value value, const Buffer *place,
                     Reference *reference) {
  SCOPED_LOCK(&globals->lock);
  RefStatus status = ref_table_add(&globals->table, value, reference);
  count_operation(runtime, globals);
  if (status == REF_OK && place) note_place(&globals->places, ref_index(*reference), place);
  if (status == REF_FULL) report_overflow(runtime, globals);
  return status;
}

COLD static RefStatus add_with_place(const Thread *thread, GlobalTable *globals, Value value,
                                     const void *caller, Reference *reference) {
  SCOPED_BUFFER(place);
  reference_report_place(thread, caller, &place);
  return add(runtime_of(thread), globals, value, &place, reference);
}

Reference references_add(Thread *thread, RefKind kind, Value value, const void *caller) {
  const Runtime *runtime = runtime_of(thread);
  GlobalTable *globals = table_for(runtime, kind);
  Reference reference = 0;
  RefStatus status = runtime->options.check_refs.is_on && kind != REF_PINNED
                         ? add_with_place(thread, globals, value, caller, &reference)
                         : add(runtime, globals, value, NULL, &reference);
  if (status == REF_NO_MEMORY) raise_out_of_memory(thread);
  if (status == REF_FULL) {
    raise_error(thread, "Too many %s references (the limit is %s).", ref_kind_name(kind),
                text_count(globals->table.limit).text);
  }
  return reference;
}

Value references_get(Thread *thread, Reference reference) {
  const GlobalTable *globals = table_for(runtime_of(thread), ref_kind(reference));
  if (UNLIKELY(!globals)) return references_raise_bad_use(thread, reference, REF_INVALID);
  Value value = ref_table_get(&globals->table, reference);
  if (LIKELY(value != VALUE_ABSENT)) return value;
  return references_raise_bad_use(thread, reference, ref_table_check(&globals->table, reference));
}

void references_remove(Runtime *runtime, Reference reference, const void *caller) {
  if (!reference) return;
  GlobalTable *globals = table_for(runtime, ref_kind(reference));
  RefStatus status = REF_INVALID;
  if (globals) {
    SCOPED_LOCK(&globals->lock);
    status = ref_table_remove(&globals->table, reference);
    count_operation(runtime, globals);
  }
  if (status != REF_OK) references_warn_bad_delete(runtime, reference, status, caller);
}

Reference references_pin(Thread *thread, Value value) {
  return references_add(thread, REF_PINNED, value, NULL);
}

Value references_pinned_value(Runtime *runtime, Reference reference) {
  Value value = ref_table_get(&runtime->references->pinned.table, reference);
  return value != VALUE_ABSENT ? value : VALUE_NULL;
}

void references_unpin(Runtime *runtime, Reference reference) {
  references_remove(runtime, reference, NULL);
}

// Mistakes

static void describe_mistake(Reference reference, RefStatus status, Buffer *out) {
  const char *kind = ref_kind_name(ref_kind(reference));
  if (status == REF_INVALID) {
    buffer_append_text(out, reference ? "something that is not a reference" : "a null reference");
  } else if (status == REF_DELETED) {
    buffer_printf(out, "a %s reference that has been deleted", kind);
  } else if (status == REF_OUTER_FRAME) {
    buffer_append_text(out, "a local reference of an outer frame");
  } else {
    buffer_printf(out, "a stale %s reference: it has been deleted, or belongs to another %s", kind,
                  ref_kind(reference) == REF_LOCAL ? "thread" : "VM");
  }
}

Value references_raise_bad_use(Thread *thread, Reference reference, RefStatus status) {
  SCOPED_BUFFER(mistake);
  describe_mistake(reference, status, &mistake);
  return raise_error(thread, "Cannot use %s.", buffer_text(&mistake));
}

void references_warn_bad_delete(Runtime *runtime, Reference reference, RefStatus status,
                                const void *caller) {
  SCOPED_BUFFER(mistake);
  buffer_append_text(&mistake, "cannot delete ");
  describe_mistake(reference, status, &mistake);
  if (caller && references_only_warn(runtime)) {
    buffer_append_byte(&mistake, '.');
    references_warn_once(runtime, NULL, caller, "wrenReleaseHandle", buffer_text(&mistake));
  } else {
    console_notice("warning: %s", buffer_text(&mistake));
  }
}

// A misuse may come in every frame of a game, so its key leaves out the slow search for C's name.
static bool is_first_warning(References *references, const Thread *thread, const void *caller,
                             const char *function) {
  SCOPED_BUFFER(key);
  buffer_printf(&key, "%s %p ", function, caller);
  reference_report_place(thread, NULL, &key);
  SCOPED_LOCK(&references->strong.lock);
  uint32_t count = interner_count(&references->warned);
  return interner_add(&references->warned, buffer_text(&key), key.length) >= count;
}

void references_warn_once(Runtime *runtime, const Thread *thread, const void *caller,
                          const char *function, const char *message) {
  if (!is_first_warning(runtime->references, thread, caller, function)) return;
  SCOPED_BUFFER(text);
  buffer_printf(&text, "nestbox: warning: %s: ", function);
  text_append_printable_text(&text, message);
  buffer_append_text(&text, "\n  at ");
  reference_report_place(thread, caller, &text);
  buffer_append_byte(&text, '\n');
  console_write_error(buffer_text(&text), text.length);
}

// Looking at the tables

// This takes no lock, since a dump may run in a forked child, where none would ever be released.
void references_visit_table(const RefTable *table, Root root, RootVisitor *visit, void *context) {
  for (uint32_t i = 0; i < ref_table_top(table); i++) {
    Value value = LOAD_ACQUIRE(ref_table_entry(table, i)->value);
    if (is_object(value)) visit(context, value, root);
  }
}

static void name_roots(Runtime *runtime, RootVisitor *visit, void *context) {
  const References *references = runtime->references;
  references_visit_table(&references->strong.table, (Root){.kind = ROOT_GLOBAL_REFERENCE}, visit,
                         context);
  references_visit_table(&references->pinned.table,
                         (Root){.kind = ROOT_GLOBAL_REFERENCE, .name = "pinned"}, visit, context);
}

static size_t live_count(GlobalTable *globals) {
  SCOPED_LOCK(&globals->lock);
  return ref_table_count(&globals->table);
}

void references_count(Runtime *runtime, size_t *globals, size_t *weak_globals) {
  *globals = live_count(&runtime->references->strong);
  *weak_globals = live_count(&runtime->references->weak);
}

static void describe_table(const Runtime *runtime, GlobalTable *globals, const char *title,
                           Buffer *out) {
  SCOPED_LOCK(&globals->lock);
  buffer_printf(out, "%s references: %s of at most %s\n", title,
                text_count(ref_table_count(&globals->table)).text,
                text_count(globals->table.limit).text);
  if (ref_table_count(&globals->table) == 0) return;
  reference_report_table(runtime->vm, globals, true, out);
}

void references_describe(Runtime *runtime, UNUSED Thread *self, Buffer *out) {
  if (!gc_register_thread()) return;
  describe_table(runtime, &runtime->references->strong, "Global", out);
  describe_table(runtime, &runtime->references->weak, "Weak global", out);
}

static void report_leaks(const Runtime *runtime, GlobalTable *globals) {
  SCOPED_LOCK(&globals->lock);
  uint32_t count = ref_table_count(&globals->table);
  if (count == 0) return;
  SCOPED_BUFFER(text);
  buffer_printf(&text, "nestbox: %s %s %s never deleted\n", text_count(count).text,
                ref_kind_name(globals->table.kind),
                count == 1 ? "reference was" : "references were");
  reference_report_table(runtime->vm, globals, false, &text);
  console_write_error(buffer_text(&text), text.length);
}

void references_report_leaks(Runtime *runtime) {
  if (!gc_register_thread()) return;
  report_leaks(runtime, &runtime->references->strong);
  report_leaks(runtime, &runtime->references->weak);
}

static bool print_references(const CommandCall *call, UNUSED Error *error) {
  references_describe(call->runtime, NULL, call->reply);
  return true;
}

static const Command COMMANDS[] = {
    {"Refs.print", print_references, .summary = "Show the references that native code holds."},
    {0},
};

const Subsystem references_subsystem = {
    .name = "references",
    .survives_fork = true,
    .size = sizeof(References),
    .start = start,
    .destroy = destroy,
    .visit_roots = name_roots,
    .commands = COMMANDS,
};
