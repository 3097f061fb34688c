// Breakpoints: from a line or a method to marked instructions, and what a hit comes to.
//
// A breakpoint knows its *sites* by function id and offset. So it keeps no code alive, and one site
// serves every copy of a method, since copies share their id.

#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "runtime/debugger/state.h"
#include "vm/describe.h"
#include "vm/marks.h"
#include "vm/safepoint.h"

// A `for` stops as it starts and before each further turn, and those are different instructions.
// The second also runs straight after the first, which must not count again.
typedef enum { SITE_PLAIN, SITE_ENTERS_LOOP, SITE_TURNS_LOOP } SiteKind;

typedef struct {
  uint64_t function_id;
  uint32_t offset;
  SiteKind kind;
} Site;

typedef struct Breakpoint {
  uint32_t number;
  uint32_t line;
  char *source, *method, *condition, *message;  // Each is NULL if it was not given.
  char hit_test;                                // '=', '>' or '%', and then the number.
  uint64_t hit_number;
  bool is_literal;
  bool is_new;  // The code that exists has not been searched yet.
  BreakpointStatus status;
  ARRAY(Site) sites;
} Breakpoint;

#define FOR_EACH_BREAKPOINT(each, debugger)                                            \
  for (Breakpoint **link = (debugger)->breakpoints.items, *each;                       \
       link && link < (debugger)->breakpoints.items + (debugger)->breakpoints.count && \
       ((each) = *link);                                                               \
       link++)

static Breakpoint *find(const Debugger *debugger, uint32_t number) {
  FOR_EACH_BREAKPOINT(each, debugger) {
    if (each->number == number) return each;
  }
  return NULL;
}

static Breakpoint *find_again(const Debugger *debugger, BreakpointId id) {
  return id.era == debugger->breakpoint_era ? find(debugger, id.number) : NULL;
}

bool breakpoint_exists(const Debugger *debugger, BreakpointId id) {
  return find_again(debugger, id);
}

// Adding and removing

static void free_breakpoint(Breakpoint *breakpoint) {
  free(breakpoint->source);
  free(breakpoint->method);
  free(breakpoint->condition);
  free(breakpoint->message);
  free(breakpoint->sites.items);
  free(breakpoint);
}

static bool parse_hits(const char *text, Breakpoint *breakpoint) {
  breakpoint->hit_test = '>';
  if (!text || !*text) return true;
  text += strspn(text, " ");
  bool is_inclusive = text_starts_with(text, ">=");
  breakpoint->hit_test = '=';
  if (*text == '>' || *text == '%') breakpoint->hit_test = *text;
  text += is_inclusive || text_starts_with(text, "==") ? 2 : *text && strchr(">%=", *text);
  text += strspn(text, " ");
  size_t digits = strspn(text, "0123456789");
  uint64_t number = strtoull(text, NULL, 10);
  breakpoint->hit_number = number - is_inclusive;
  return digits > 0 && !text[digits + strspn(text + digits, " ")] &&
         (number > 0 || (breakpoint->hit_test == '>' && !is_inclusive));
}

static bool copy_text(char **copy, const char *text) {
  return !text || !*text || (*copy = strdup(text));
}

static bool fill_in(Breakpoint *breakpoint, const BreakpointRequest *request, Error *error) {
  if (!parse_hits(request->hits, breakpoint)) {
    return error_set(error, "'%s' is not a count of hits, such as 3, >= 3 or %% 3", request->hits);
  }
  if (!copy_text(&breakpoint->source, request->source) ||
      !copy_text(&breakpoint->method, request->method) ||
      !copy_text(&breakpoint->condition, request->condition) ||
      !copy_text(&breakpoint->message, request->message)) {
    return error_out_of_memory(error);
  }
  // Modules have their real paths, and an editor's may go through a link.
  char *real =
      breakpoint->source && *breakpoint->source == '/' ? realpath(request->source, NULL) : NULL;
  if (real) {
    free(breakpoint->source);
    breakpoint->source = real;
  }
  breakpoint->line = breakpoint->status.line = request->line;
  breakpoint->is_literal = request->is_literal;
  breakpoint->is_new = true;
  return breakpoint->method || (breakpoint->source && breakpoint->line > 0) ||
         error_set(error, "a breakpoint needs a method, or a source and a line");
}

uint32_t debugger_add_breakpoint(Debugger *debugger, const BreakpointRequest *request,
                                 Error *error) {
  Breakpoint *breakpoint = calloc(1, sizeof *breakpoint);
  if (!breakpoint) return error_out_of_memory(error);
  if (fill_in(breakpoint, request, error)) {
    SCOPED_LOCK(&debugger->lock);
    if (ARRAY_PUSH(&debugger->breakpoints, breakpoint)) {
      return breakpoint->number = ++debugger->last_breakpoint;
    }
    error_out_of_memory(error);
  }
  free_breakpoint(breakpoint);
  return 0;
}

void debugger_remove_breakpoint(Debugger *debugger, uint32_t breakpoint) {
  SCOPED_LOCK(&debugger->lock);
  size_t kept = 0;
  FOR_EACH_BREAKPOINT(each, debugger) {
    if (each->number == breakpoint) {
      free_breakpoint(each);
    } else {
      debugger->breakpoints.items[kept++] = each;
    }
  }
  debugger->breakpoints.count = kept;
}

void breakpoints_free(Debugger *debugger) {
  FOR_EACH_BREAKPOINT(each, debugger) free_breakpoint(each);
  free(debugger->breakpoints.items);
  memset(&debugger->breakpoints, 0, sizeof debugger->breakpoints);
  debugger->last_breakpoint = 0;
  debugger->breakpoint_era++;
}

BreakpointStatus debugger_breakpoint_status(Debugger *debugger, uint32_t breakpoint) {
  SCOPED_LOCK(&debugger->lock);
  const Breakpoint *found = find(debugger, breakpoint);
  return found ? found->status : (BreakpointStatus){0};
}

// Finding the sites

typedef struct {
  ARRAY(Function *) functions;
  bool failed;
} Code;

static void add_function(void *context, Function *function) {
  Code *code = context;
  if (function->line_count > 0) code->failed |= !ARRAY_PUSH(&code->functions, function);
}

static void add_if_function(void *code, Object *object) {
  if (kind_of(object) == KIND_FUNCTION) add_function(code, (Function *)object);
}

static const Site *site_at(const Breakpoint *breakpoint, const Function *function,
                           uint32_t offset) {
  for (size_t i = 0; i < breakpoint->sites.count; i++) {
    const Site *site = &breakpoint->sites.items[i];
    if (site->function_id == function->id && site->offset == offset) return site;
  }
  return NULL;
}

static void add_site(Breakpoint *breakpoint, Code *code, const Function *function, uint32_t offset,
                     SiteKind kind) {
  if (site_at(breakpoint, function, offset)) return;
  code->failed |= !ARRAY_PUSH(&breakpoint->sites, (Site){function->id, offset, kind});
}

// The line's first instruction stands for it, except in a loop, whose test comes after its body.
static void add_line_sites(Breakpoint *breakpoint, Code *code, const Function *function,
                           uint32_t line) {
  bool is_first = true, has_entered_loop = false;
  Instruction instruction;
  for (uint32_t offset = 0; offset < function->code_size; offset += instruction.size) {
    instruction = instruction_decode(function->code + offset);
    if (function_line_at(function, offset) != line) continue;
    if (breakpoint->is_literal) {
      add_site(breakpoint, code, function, offset, SITE_PLAIN);
      continue;
    }
    Opcode opcode = instruction.opcode;
    uint32_t target = offset + (opcode == OP_JUMP ? (uint32_t)instruction.operands[0].value : 0);
    if (is_first) {
      add_site(breakpoint, code, function,
               function_line_at(function, target) == line ? target : offset, SITE_PLAIN);
    }
    is_first = false;
    if (opcode == OP_FOR_RANGE_START || opcode == OP_FOR_START) {
      code->failed |=
          !ARRAY_PUSH(&breakpoint->sites, (Site){function->id, offset, SITE_ENTERS_LOOP});
      has_entered_loop = true;
    } else if ((opcode == OP_FOR_NEXT || opcode == OP_FOR_RANGE_NEXT) && has_entered_loop) {
      add_site(breakpoint, code, function, offset, SITE_TURNS_LOOP);
    }
  }
}

// Returns 0 if it has no code from that line on.
static uint32_t first_line_from(const Function *function, uint32_t wanted) {
  uint32_t first = 0;
  for (const LineEntry *entry = function->lines; entry < function->lines + function->line_count;
       entry++) {
    if (entry->line >= wanted && (first == 0 || entry->line < first)) first = entry->line;
  }
  return first;
}

// A short name may fit several texts, and the line moves in each by itself.
static void find_line(Breakpoint *breakpoint, Code *code) {
  WordMap lines_by_text = {0};
  for (size_t i = 0; i < code->functions.count; i++) {
    const Function *function = code->functions.items[i];
    if (!source_is_named(function, breakpoint->source)) continue;
    uint64_t *line = word_map_insert(&lines_by_text, (uintptr_t)function->source);
    uint32_t own = first_line_from(function, breakpoint->line);
    code->failed |= !line;
    if (line && own > 0 && (*line == 0 || own < *line)) *line = own;
    if (breakpoint->status.state == BREAKPOINT_PENDING)
      breakpoint->status.state = BREAKPOINT_NO_CODE;
  }
  for (size_t i = 0; i < code->functions.count; i++) {
    const Function *function = code->functions.items[i];
    const uint64_t *line = word_map_find(&lines_by_text, (uintptr_t)function->source);
    if (!line || *line == 0 || first_line_from(function, breakpoint->line) != *line) continue;
    add_line_sites(breakpoint, code, function, (uint32_t)*line);
    breakpoint->status.state = BREAKPOINT_SET;
    breakpoint->status.line = (uint32_t)*line;
  }
  word_map_free(&lines_by_text);
}

static bool is_method_named(const Function *function, const char *wanted) {
  if (function->kind != FUNCTION_METHOD && function->kind != FUNCTION_CONSTRUCTOR) return false;
  const String *class = function->class_name;
  bool has_class = text_starts_with(wanted, class->bytes) && wanted[class->length] == '.';
  if (!describe_is_users(function)) return false;
  if (has_class) wanted += class->length + 1;
  const char *signature = function->name->bytes;
  if (function->kind == FUNCTION_CONSTRUCTOR) signature += strlen("init ");
  return text_starts_with(signature, wanted) && strchr("(", signature[strlen(wanted)]);
}

static bool is_in_module(const Function *function, const char *name) {
  const Module *module = function->module;
  return strcmp(name, module->short_name->bytes) == 0 || strcmp(name, module->name->bytes) == 0;
}

static void find_sites(Breakpoint *breakpoint, Code *code) {
  if (!breakpoint->method && !breakpoint->is_literal) return find_line(breakpoint, code);
  for (size_t i = 0; i < code->functions.count; i++) {
    const Function *function = code->functions.items[i];
    if (!breakpoint->method && is_in_module(function, breakpoint->source)) {
      add_line_sites(breakpoint, code, function, breakpoint->line);
    } else if (breakpoint->method && is_method_named(function, breakpoint->method)) {
      add_site(breakpoint, code, function, 0, SITE_PLAIN);
      breakpoint->status.state = BREAKPOINT_SET;
      breakpoint->status.line = function_line_at(function, 0);
    }
  }
}

// Marking

static bool has_site(const Debugger *debugger, const Function *function, uint32_t offset) {
  FOR_EACH_BREAKPOINT(each, debugger) {
    if (site_at(each, function, offset)) return true;
  }
  return false;
}

// A mark that stays is never off in between, when another thread could pass it.
void breakpoints_mark(void *context, Function *function) {
  const Debugger *debugger = context;
  for (uint32_t offset = 0; offset < function->code_size;
       offset += instruction_decode(function->code + offset).size) {
    if (step_wants_mark(&debugger->step, function, offset)) {
      mark_set(function, offset, MARK_DEBUGGER);
    } else if ((marks_at(function->code + offset) & MARK_DEBUGGER) &&
               !has_site(debugger, function, offset)) {
      mark_clear(function, offset, MARK_DEBUGGER);
    }
  }
  FOR_EACH_BREAKPOINT(each, debugger) {
    for (size_t i = 0; i < each->sites.count; i++) {
      const Site *site = &each->sites.items[i];
      if (site->function_id == function->id) mark_set(function, site->offset, MARK_DEBUGGER);
    }
  }
}

void breakpoints_add_code(Debugger *debugger, Function *compiled) {
  if (debugger->breakpoints.count == 0) return;
  Code code = {0};
  function_visit_nested(compiled, add_function, &code);
  FOR_EACH_BREAKPOINT(each, debugger) {
    BreakpointState before = each->status.state;
    find_sites(each, &code);
    if (each->status.state != before && !each->is_new) {
      session_post(debugger, (DebugEvent){DEBUG_RESOLVED, .breakpoint = each->number});
    }
  }
  function_visit_nested(compiled, breakpoints_mark, debugger);
  free(code.functions.items);
  if (code.failed) session_log(debugger, "Out of memory for a breakpoint.");
}

bool debugger_apply_breakpoints(Debugger *debugger, Error *error) {
  Vm *vm = debugger->runtime->vm;
  SCOPED_SUSPEND_ALL(vm->threads, NULL);
  SCOPED_LOCK(&debugger->lock);
  Code code = {0};
  bool has_added = false;
  FOR_EACH_BREAKPOINT(each, debugger) {
    if (!each->is_new) continue;
    if (!has_added) code.failed |= !heap_walk(vm, add_if_function, &code);
    has_added = true;
    each->is_new = false;
    find_sites(each, &code);
  }
  free(code.functions.items);
  code.failed |= !marks_update(vm, breakpoints_mark, debugger);
  if (has_added) debugger_drop_compiled_code(debugger, "a breakpoint was set");
  return !code.failed || error_out_of_memory(error);
}

// Hits

// What a hit needs of a breakpoint, which may be removed while its expressions run.
typedef struct {
  BreakpointId id;
  Buffer condition, message;
} Hit;

static bool counts_at(Debugger *debugger, const Breakpoint *breakpoint, const Place *place) {
  const Site *site = site_at(breakpoint, place->function, place->offset);
  if (!site || site->kind == SITE_PLAIN) return site;
  return site->kind == SITE_TURNS_LOOP && debugger->fiber_entering_loop != place->fiber_id;
}

// Moves on to the next breakpoint that is at the place.
static bool next_hit(Debugger *debugger, const Place *place, Hit *hit) {
  SCOPED_LOCK(&debugger->lock);
  FOR_EACH_BREAKPOINT(each, debugger) {
    if (each->number <= hit->id.number || !counts_at(debugger, each, place)) continue;
    hit->id = (BreakpointId){debugger->breakpoint_era, each->number};
    buffer_truncate(&hit->condition, 0);
    buffer_truncate(&hit->message, 0);
    buffer_append_text(&hit->condition, each->condition ?: "");
    buffer_append_text(&hit->message, each->message ?: "");
    return true;
  }
  Opcode opcode = opcode_at(place->function->code + place->offset);
  bool enters_loop = opcode == OP_FOR_RANGE_START || opcode == OP_FOR_START;
  if (enters_loop) {
    debugger->fiber_entering_loop = place->fiber_id;
  } else if (debugger->fiber_entering_loop == place->fiber_id) {
    debugger->fiber_entering_loop = 0;
  }
  return false;
}

static bool count_hit(Debugger *debugger, BreakpointId id) {
  SCOPED_LOCK(&debugger->lock);
  Breakpoint *breakpoint = find_again(debugger, id);
  if (!breakpoint) return false;
  uint64_t count = ++breakpoint->status.hit_count;
  if (breakpoint->hit_test == '%') return count % breakpoint->hit_number == 0;
  return breakpoint->hit_test == '>' ? count > breakpoint->hit_number
                                     : count == breakpoint->hit_number;
}

static Value evaluate_here(Debugger *debugger, Thread *thread, const Place *place,
                           const char *expression, Error *error) {
  Evaluation evaluation = {expression, *place, place->function->module, .error = error};
  SCOPED_KEEP(thread, evaluation);
  evaluate_on(debugger, thread, &evaluation);
  return evaluation.result;
}

// Returns the brace that closes the one at `open`, or NULL.
static char *closing_brace(char *open) {
  for (int depth = 0; *open; open++) {
    depth += (*open == '{') - (*open == '}');
    if (depth == 0) return open;
  }
  return NULL;
}

// It cuts the message up as it goes.
static void log_message(Debugger *debugger, Thread *thread, const Place *place, Hit *hit) {
  SCOPED_BUFFER(text);
  char *message = hit->message.bytes;
  for (char *open, *close; (open = strchr(message, '{')) && (close = closing_brace(open));
       message = close + 1) {
    text_append_printable(&text, message, (size_t)(open - message));
    *close = '\0';
    Error error;
    Value value = evaluate_here(debugger, thread, place, open + 1, &error);
    if (value == VALUE_FAILED) {
      buffer_printf(&text, "<%s>", error.message);
    } else if (has_kind(value, KIND_STRING)) {
      text_append_printable(&text, as_string(value)->bytes, as_string(value)->length);
    } else {
      describe_value(value, &text);
    }
  }
  text_append_printable_text(&text, message);
  SCOPED_LOCK(&debugger->lock);
  if (hit->id.era == debugger->breakpoint_era) session_log(debugger, text.bytes);
}

BreakpointId breakpoints_hit(Debugger *debugger, Thread *thread, const Place *place,
                             Buffer *problem) {
  BreakpointId stops_for = {0};
  Hit hit = {0};
  while (next_hit(debugger, place, &hit)) {
    Error error;
    Value is_met = hit.condition.length > 0
                       ? evaluate_here(debugger, thread, place, hit.condition.bytes, &error)
                       : VALUE_TRUE;
    if (is_met == VALUE_FAILED) {
      if (problem->length == 0) buffer_printf(problem, "Its condition failed: %s", error.message);
      stops_for = hit.id;
    } else if (!is_falsy(is_met) && count_hit(debugger, hit.id)) {
      if (hit.message.length > 0) log_message(debugger, thread, place, &hit);
      if (hit.message.length == 0 && !stops_for.number) stops_for = hit.id;
    }
  }
  buffer_free(&hit.condition);
  buffer_free(&hit.message);
  return stops_for;
}
