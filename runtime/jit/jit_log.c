#include "runtime/jit/jit_log.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "runtime/jit/jit_places.h"
#include "runtime/jit/jit_subsystem.h"
#include "runtime/kernel/log_file.h"
#include "runtime/kernel/subsystem.h"
#include "vm/describe.h"

// A host may go on compiling new text for ever.
enum { MAX_FINDINGS = 20000, MAX_FINDINGS_IN_SUMMARY = 20, MAX_FINDINGS_IN_REPORT = 200 };

// Those from RECOMPILED on are worth a script author's attention.
typedef enum { COMPILED, INLINED, RECOMPILED, GAVE_UP, LEFT } Outcome;

static const char *const VERBS[] = {
    [COMPILED] = "compiled", [INLINED] = "inlined",         [RECOMPILED] = "compiled again",
    [GAVE_UP] = "gave up",   [LEFT] = "left compiled code",
};

typedef struct {
  Outcome outcome;
  const char *reason;
  uint32_t label, method, file;  // In `texts`. A built-in function's file is "".
  uint32_t line;
  uint64_t count;
} Finding;

typedef struct {
  uint64_t blocks, bytes, functions, exits, drops;
  int64_t time_ns, longest_ns;
} Totals;

typedef struct JitLog {
  Runtime *runtime;
  JitObserver observer;
  const char *why_off;

  Mutex lock;  // Guards the rest.
  LogFile file;
  ARRAY(Finding) findings;
  WordMap numbers;  // Of the findings, from 1, by a hash of what tells them apart.
  Interner texts;
  bool is_incomplete;
  Totals totals;
} JitLog;

// Findings

static void begin_entry(const JitLog *log, Buffer *out) {
  buffer_printf(out, "[%ss] ", text_seconds(clock_now_ns() - log->runtime->start_ns).text);
}

static uint32_t intern(JitLog *log, const Buffer *text) {
  return text->failed ? INTERNER_FAILED
                      : interner_add(&log->texts, buffer_text(text), text->length);
}

// The function may be collected, so its names are copied.
static bool add_finding(JitLog *log, Outcome outcome, JitPlace place, const char *reason) {
  SCOPED_BUFFER(label);
  SCOPED_BUFFER(method);
  SCOPED_BUFFER(file);
  jit_place_append(place, &label);
  function_append_full_name(place.function, &method);
  if (describe_is_users(place.function)) function_append_file_name(place.function, &file);
  Finding finding = {outcome,
                     reason,
                     intern(log, &label),
                     intern(log, &method),
                     intern(log, &file),
                     .line = jit_place_line(place)};
  if (MAX(finding.label, MAX(finding.method, finding.file)) == INTERNER_FAILED ||
      !ARRAY_PUSH(&log->findings, finding)) {
    return false;
  }

  SCOPED_BUFFER(entry);
  begin_entry(log, &entry);
  buffer_printf(&entry, "%s: %s", buffer_text(&label), VERBS[outcome]);
  if (outcome == INLINED) {
    buffer_append_text(&entry, " in ");
    jit_function_append(place.outermost, &entry);
  } else {
    buffer_printf(&entry, ", because %s", reason);
  }
  buffer_append_byte(&entry, '\n');
  log_file_write(&log->file, &entry);
  log->totals.functions += outcome == COMPILED;
  return true;
}

// A function is compiled once, and inlined once in each other, wherever in it that begins.
static void count(JitLog *log, Outcome outcome, JitPlace place, const char *reason) {
  uint64_t identity[] = {outcome, place.function->id, outcome == INLINED ? place.outermost->id : 0,
                         outcome > INLINED ? jit_place_line(place) : 0,
                         outcome > INLINED ? (uintptr_t)reason : 0};
  uint64_t key = hash_bytes(identity, sizeof identity) | 1;
  uint64_t *number = log->numbers.count < MAX_FINDINGS ? word_map_insert(&log->numbers, key)
                                                       : word_map_find(&log->numbers, key);
  if (number && !*number && add_finding(log, outcome, place, reason)) *number = log->findings.count;
  if (number && *number) {
    log->findings.items[*number - 1].count++;
  } else {
    log->is_incomplete = true;
  }
}

// What the compiler tells

static void on_compiled(void *context, UNUSED Thread *thread, const JitBlock *block) {
  JitLog *log = context;
  SCOPED_LOCK(&log->lock);
  log->totals.blocks++;
  log->totals.bytes += block->size;
  log->totals.time_ns += block->duration_ns;
  log->totals.longest_ns = MAX(log->totals.longest_ns, block->duration_ns);
  if (block->is_surprise) count(log, RECOMPILED, block->marks[0].place, block->reason);
  const Function *previous = NULL;
  for (const JitMark *mark = block->marks; mark < block->marks + block->mark_count; mark++) {
    if (mark->place.function == previous) continue;
    previous = mark->place.function;
    count(log, mark->place.depth > 0 ? INLINED : COMPILED, mark->place, block->reason);
  }
}

static void on_left(void *context, UNUSED Thread *thread, JitPlace place, const char *reason) {
  JitLog *log = context;
  SCOPED_LOCK(&log->lock);
  log->totals.exits++;
  count(log, LEFT, place, reason);
}

static void on_gave_up(void *context, UNUSED Thread *thread, JitPlace place, const char *reason) {
  JitLog *log = context;
  SCOPED_LOCK(&log->lock);
  count(log, GAVE_UP, place, reason);
}

static void on_dropped(void *context, Thread *thread, size_t size, const char *reason) {
  JitLog *log = context;
  SCOPED_BUFFER(entry);
  begin_entry(log, &entry);
  buffer_append_text(&entry, "Thread ");
  text_append_printable_text(&entry, thread->name);
  buffer_printf(&entry, " dropped its %s of code, because %s\n", text_size(size).text, reason);
  SCOPED_LOCK(&log->lock);
  log->totals.drops++;
  log_file_write(&log->file, &entry);
}

// Summing up

// Giving up costs time at every visit, though it is counted only as it is compiled.
static int compare_findings(const void *first, const void *second) {
  const Finding *a = first, *b = second;
  if (a->outcome != b->outcome && (a->outcome == GAVE_UP || b->outcome == GAVE_UP)) {
    return a->outcome == GAVE_UP ? -1 : 1;
  }
  if (a->outcome != b->outcome) return a->outcome == LEFT ? -1 : 1;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return (a->label > b->label) - (a->label < b->label);
}

typedef ARRAY(Finding) Findings;

// Returns the findings from `least` on, the costliest first. The caller frees the items.
static Findings rank(const JitLog *log, Outcome least, Buffer *out) {
  Findings ranked = {0};
  for (size_t i = 0; i < log->findings.count; i++) {
    const Finding *finding = &log->findings.items[i];
    if (finding->outcome >= least) out->failed |= !ARRAY_PUSH(&ranked, *finding);
  }
  if (ranked.items) qsort(ranked.items, ranked.count, sizeof(Finding), compare_findings);
  return ranked;
}

static void append_exits(const JitLog *log, Buffer *out) {
  Findings exits = rank(log, LEFT, out);
  if (exits.count > 0) buffer_append_text(out, "Times that compiled code was left:\n");
  for (size_t i = 0; i < MIN(exits.count, MAX_FINDINGS_IN_SUMMARY); i++) {
    const Finding *exit = &exits.items[i];
    buffer_printf(out, "%11s  %s: %s\n", text_count(exit->count).text,
                  interner_text(&log->texts, exit->label), exit->reason);
  }
  if (exits.count > MAX_FINDINGS_IN_SUMMARY) {
    buffer_printf(out, "%11s  and at %zu more places\n", "", exits.count - MAX_FINDINGS_IN_SUMMARY);
  }
  free(exits.items);
}

static void append_counted(const char *before, uint64_t count, const char *noun, Buffer *out) {
  buffer_printf(out, "%s%s %s%s", before, text_count(count).text, noun, count == 1 ? "" : "s");
}

static void append_summary(const JitLog *log, Buffer *out) {
  if (log->why_off) return buffer_printf(out, "JIT summary: off, because %s\n", log->why_off);
  const Totals *totals = &log->totals;
  append_exits(log, out);
  if (log->is_incomplete) buffer_append_text(out, "There were too many places to list them all.\n");
  append_counted("JIT summary: ", totals->functions, "function", out);
  append_counted(" in ", totals->blocks, "piece", out);
  buffer_printf(out, ", %s, took %s ms, longest %s ms", text_size(totals->bytes).text,
                text_fixed((double)totals->time_ns / NS_PER_MS, 3).text,
                text_fixed((double)totals->longest_ns / NS_PER_MS, 3).text);
  append_counted("; left ", totals->exits, "time", out);
  append_counted(", dropped ", totals->drops, "time", out);
  buffer_append_byte(out, '\n');
}

void jit_log_append_json(Runtime *runtime, Buffer *out) {
  JitLog *log = runtime->jit_log;
  SCOPED_LOCK(&log->lock);
  Findings ranked = rank(log, RECOMPILED, out);
  json_open(out, NULL, '{');
  if (log->why_off) json_text(out, "off", log->why_off);
  json_count(out, "functions", log->totals.functions);
  json_count(out, "bytes", log->totals.bytes);
  json_integer(out, "time", log->totals.time_ns);
  json_count(out, "drops", log->totals.drops);
  json_literal(out, "isCut",
               log->is_incomplete || ranked.count > MAX_FINDINGS_IN_REPORT ? "true" : "false");
  json_open(out, "places", '[');
  for (size_t i = 0; i < MIN(ranked.count, MAX_FINDINGS_IN_REPORT); i++) {
    const Finding *finding = &ranked.items[i];
    json_open(out, NULL, '{');
    json_text(out, "method", interner_text(&log->texts, finding->method));
    json_text(out, "file", interner_text(&log->texts, finding->file));
    json_count(out, "line", finding->line);
    json_text(out, "outcome", VERBS[finding->outcome]);
    json_text(out, "reason", finding->reason);
    json_count(out, "count", finding->count);
    json_close(out, '}');
  }
  json_close(out, ']');
  json_close(out, '}');
  free(ranked.items);
}

// Starting and stopping

static bool is_wanted(const Runtime *runtime) {
  return runtime->options.jit_log.is_on || runtime->options.report;
}

static bool start(Runtime *runtime, Error *error) {
  JitLog *log = runtime->jit_log;
  *log = (JitLog){runtime,
                  {log, on_compiled, on_left, on_gave_up, .dropped = on_dropped},
                  .why_off = jit_why_off(runtime)};
  mutex_init(&log->lock, LOCK_DIAGNOSTIC);
  if (!log_file_open(&log->file, "the JIT log", &runtime->options.jit_log, error)) return false;
  if (runtime->jit) jit_observe(runtime->jit, &log->observer);
  return true;
}

static void release_file(Runtime *runtime) { log_file_release(&runtime->jit_log->file); }

static bool destroy(Runtime *runtime) {
  JitLog *log = runtime->jit_log;
  SCOPED_BUFFER(summary);
  append_summary(log, &summary);
  log_file_write(&log->file, &summary);
  log_file_close(&log->file, runtime);
  free(log->findings.items);
  word_map_free(&log->numbers);
  interner_free(&log->texts);
  mutex_destroy(&log->lock);
  return true;
}

const Subsystem jit_log_subsystem = {
    .name = "JIT log",
    .is_wanted = is_wanted,
    .size = sizeof(JitLog),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .after_start_up = release_file,
    .destroy = destroy,
};
