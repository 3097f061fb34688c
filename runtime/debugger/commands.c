// The commands at the stepper's prompt. One table gives the parser and the help.

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/debugger/inspect.h"
#include "runtime/debugger/step_session.h"

static const char BLANKS[] = " \t\r";

// Each command returns true if the thread is to go on. This one is for those that only answer.
static bool say(Stop *stop, const char *before, const char *typed, const char *after) {
  buffer_append_text(&stop->reply, before);
  text_append_printable_text(&stop->reply, typed);
  buffer_printf(&stop->reply, "%s\n", after);
  return false;
}

// Returns 0 unless the text is a whole number from 1 up.
static uint32_t parse_count(const char *text) {
  if (text[strspn(text, "0123456789")] != '\0') return 0;
  unsigned long long count = strtoull(text, NULL, 10);
  return count <= UINT32_MAX ? (uint32_t)count : 0;
}

// Moving

static bool set_course(Stop *stop, CourseKind kind, const char *count_text) {
  uint32_t count = *count_text ? parse_count(count_text) : 1;
  if (count == 0) return say(stop, "'", count_text, "' is not a count from 1 up.");
  *stop->course = (Course){.kind = kind, .stops_to_pass = count - 1, .origin = *stop->place};
  return true;
}

static bool step(Stop *stop, char *count) { return set_course(stop, COURSE_INSTRUCTION, count); }
static bool step_line(Stop *stop, char *count) { return set_course(stop, COURSE_LINE, count); }
static bool step_over(Stop *stop, char *count) { return set_course(stop, COURSE_LINE_HERE, count); }
static bool run_on(Stop *stop, UNUSED char *none) { return set_course(stop, COURSE_CONTINUE, ""); }

static bool quit(Stop *stop, char *none) {
  STORE_RELAXED(stop->session->has_quit, true);
  return run_on(stop, none);
}

// Breakpoints

// The result's module points into `text` or the VM's heap. Its line is 0 if `text` is not valid.
static Breakpoint parse_breakpoint(Stop *stop, char *text) {
  char *colon = strrchr(text, ':');
  Breakpoint breakpoint = {.module = stop->place->function->module->short_name->bytes,
                           .line = parse_count(colon ? colon + 1 : text)};
  if (breakpoint.line == 0) {
    say(stop, "'", text, "' is not a line, such as 12 or main:12.");
  } else if (colon) {
    *colon = '\0';
    if (text_ends_with(text, ".wren")) *strrchr(text, '.') = '\0';
    breakpoint.module = text;
  }
  return breakpoint;
}

static bool say_breakpoint(Stop *stop, const char *before, Breakpoint breakpoint) {
  char line[16];
  snprintf(line, sizeof line, ":%u", breakpoint.line);
  return say(stop, before, breakpoint.module, line);
}

// The caller holds the lock.
static Breakpoint *find_breakpoint(StepSession *session, Breakpoint wanted) {
  for (size_t i = 0; i < session->breakpoints.count; i++) {
    Breakpoint *found = &session->breakpoints.items[i];
    if (found->line == wanted.line && strcmp(found->module, wanted.module) == 0) return found;
  }
  return NULL;
}

static bool list_breakpoints(Stop *stop) {
  StepSession *session = stop->session;
  SCOPED_LOCK(&session->lock);
  if (session->breakpoints.count == 0) return say(stop, "There are no breakpoints.", "", "");
  for (size_t i = 0; i < session->breakpoints.count; i++) {
    say_breakpoint(stop, "Will stop at ", session->breakpoints.items[i]);
  }
  return false;
}

static bool is_blank_here(const Stop *stop, Breakpoint breakpoint) {
  const Function *function = stop->place->function;
  if (!function->module->path) return false;  // More of it may come, as at the prompt.
  if (strcmp(breakpoint.module, function->module->short_name->bytes) != 0) return false;
  SCOPED_BUFFER(text);
  source_lines_append(&(SourceLines){.source = function->source}, breakpoint.line, &text);
  return text.length == 0 || text_starts_with(text.bytes, "//");
}

static bool add_breakpoint(Stop *stop, char *text) {
  if (!*text) return list_breakpoints(stop);
  Breakpoint breakpoint = parse_breakpoint(stop, text);
  if (breakpoint.line == 0) return false;
  if (is_blank_here(stop, breakpoint)) return say_breakpoint(stop, "No code is at ", breakpoint);
  StepSession *session = stop->session;
  SCOPED_LOCK(&session->lock);
  if (!find_breakpoint(session, breakpoint)) {
    Breakpoint copy = {strdup(breakpoint.module), breakpoint.line};
    if (!copy.module || !ARRAY_PUSH(&session->breakpoints, copy)) {
      free(copy.module);
      return say(stop, "Out of memory.", "", "");
    }
  }
  return say_breakpoint(stop, "Will stop at ", breakpoint);
}

static bool delete_breakpoint(Stop *stop, char *text) {
  Breakpoint breakpoint = parse_breakpoint(stop, text);
  if (breakpoint.line == 0) return false;
  StepSession *session = stop->session;
  SCOPED_LOCK(&session->lock);
  Breakpoint *found = find_breakpoint(session, breakpoint);
  if (!found) return say_breakpoint(stop, "No breakpoint is at ", breakpoint);
  free(found->module);
  *found = session->breakpoints.items[--session->breakpoints.count];
  return say_breakpoint(stop, "Will no longer stop at ", breakpoint);
}

// Looking

static bool show_stack(Stop *stop, UNUSED char *none) {
  inspect_stack(stop->thread, &stop->reply);
  return false;
}

static bool show_locals(Stop *stop, UNUSED char *none) {
  inspect_locals(stop->thread, &stop->reply);
  return false;
}

static bool show_value(Stop *stop, char *name) {
  inspect_value(stop->thread, name, &stop->reply);
  return false;
}

static bool show_why(Stop *stop, char *name) {
  inspect_why_alive(stop->thread, name, &stop->reply);
  return false;
}

static bool toggle_builtins(Stop *stop, UNUSED char *none) {
  bool shows = !LOAD_RELAXED(stop->session->shows_builtins);
  STORE_RELAXED(stop->session->shows_builtins, shows);
  return say(stop, "Built-in code is now stepped ", shows ? "through" : "over", ".");
}

static bool show_help(Stop *stop, char *none);

typedef struct {
  const char *name;
  const char *short_name;
  const char *argument;  // In brackets if it may be left out.
  bool (*run)(Stop *stop, char *argument);
  const char *help;
} Command;

static const Command COMMANDS[] = {
    {"step", "s", "[N]", step, "Run one instruction, or N."},
    {"line", "l", "[N]", step_line, "Run to the next line, going into calls."},
    {"next", "n", "[N]", step_over, "Run to the next line, passing over calls."},
    {"continue", "c", "", run_on, "Run silently, to a breakpoint or the end."},
    {"break", "b", "[LINE]", add_breakpoint,
     "Stop at a line, such as 12 or main:12; or list them."},
    {"delete", "d", "LINE", delete_breakpoint, "Remove a breakpoint."},
    {"stack", "bt", "", show_stack, "Show the calls in progress."},
    {"locals", "v", "", show_locals, "Show this frame's variables."},
    {"print", "p", "NAME", show_value, "Show a variable, and what is in it."},
    {"why", "w", "NAME", show_why, "Show what keeps its object, or a class's instances, alive."},
    {"builtins", "", "", toggle_builtins, "Step through built-in code, or over it again."},
    {"help", "h", "", show_help, "Show this."},
    {"quit", "q", "", quit, "End the program."},
};

static bool show_help(Stop *stop, UNUSED char *none) {
  for (const Command *command = COMMANDS; command < COMMANDS + COUNT_OF(COMMANDS); command++) {
    buffer_printf(&stop->reply, "  %-2s %-8s %-6s  %s\n", command->short_name, command->name,
                  command->argument, command->help);
  }
  return say(stop, "An empty line repeats the last step, line, next or continue.", "", "");
}

static bool run_command(Stop *stop, const char *word, char *argument) {
  TextSuggestion suggestion = {.typed = word, .length = strlen(word)};
  for (const Command *command = COMMANDS; command < COMMANDS + COUNT_OF(COMMANDS); command++) {
    text_consider(&suggestion, command->name);
    if (strcmp(word, command->name) != 0 && strcmp(word, command->short_name) != 0) continue;
    bool is_optional = command->argument[0] == '[';
    if (is_optional || !*argument == !*command->argument) return command->run(stop, argument);
    buffer_printf(&stop->reply, "Usage: %s%s", command->name, *command->argument ? " " : "");
    return say(stop, command->argument, "", "");
  }
  say(stop, "There is no command '", word, "'.");
  if (suggestion.best) return say(stop, "Did you mean '", suggestion.best, "'?");
  return say(stop, "Type 'help' for a list.", "", "");
}

bool commands_run(Stop *stop, const char *line) {
  Buffer *last = &stop->session->last_motion;
  line += strspn(line, BLANKS);
  bool is_repeat = !*line;
  SCOPED_BUFFER(words);
  buffer_append_text(&words, !is_repeat ? line : last->length > 0 ? last->bytes : "step");
  if (words.failed) return say(stop, "Out of memory.", "", "");
  while (strchr(BLANKS, words.bytes[words.length - 1])) buffer_truncate(&words, words.length - 1);

  char *end_of_word = words.bytes + strcspn(words.bytes, BLANKS);
  char *argument = end_of_word + strspn(end_of_word, BLANKS);
  *end_of_word = '\0';
  bool goes_on = run_command(stop, words.bytes, argument);
  if (goes_on && !is_repeat) {
    buffer_truncate(last, 0);
    buffer_append_text(last, line);
  }
  return goes_on;
}
