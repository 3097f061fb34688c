// The commands at the prompt of --step.

#include <stdio.h>
#include <stdlib.h>

#include "runtime/debugger/step_session.h"
#include "runtime/debugger/step_views.h"
#include "vm/safepoint.h"

static Stop *stop_of(Dialogue *dialogue) { return (Stop *)dialogue; }

// Moving

static bool set_course(Dialogue *dialogue, CourseKind kind, const char *count_text) {
  Stop *stop = stop_of(dialogue);
  uint32_t count = *count_text ? dialogue_parse_count(count_text) : 1;
  if (count == 0) return dialogue_say(dialogue, "'%s' is not a count from 1 up.", count_text);
  stop->course = (Course){.kind = kind, .stops_to_pass = count - 1, .origin = stop->place};
  return true;
}

static bool step(Dialogue *dialogue, char *count) {
  return set_course(dialogue, COURSE_INSTRUCTION, count);
}
static bool step_line(Dialogue *dialogue, char *count) {
  return set_course(dialogue, COURSE_LINE, count);
}
static bool step_over(Dialogue *dialogue, char *count) {
  return set_course(dialogue, COURSE_LINE_HERE, count);
}
static bool run_on(Dialogue *dialogue, UNUSED char *none) {
  return set_course(dialogue, COURSE_CONTINUE, "");
}

// Breakpoints

// The result's module points into `text` or the VM's heap. Its line is 0 if `text` is not valid.
static StepBreakpoint parse_breakpoint(Stop *stop, char *text) {
  char *colon = strrchr(text, ':');
  StepBreakpoint breakpoint = {.module = stop->place.function->module->short_name->bytes,
                               .line = dialogue_parse_count(colon ? colon + 1 : text)};
  if (breakpoint.line == 0) {
    dialogue_say(&stop->dialogue, "'%s' is not a line, such as 12 or main:12.", text);
  } else if (colon) {
    *colon = '\0';
    if (text_ends_with(text, ".wren")) *strrchr(text, '.') = '\0';
    breakpoint.module = text;
  }
  return breakpoint;
}

static bool say_breakpoint(Stop *stop, const char *before, StepBreakpoint breakpoint) {
  return dialogue_say(&stop->dialogue, "%s %s:%u", before, breakpoint.module, breakpoint.line);
}

static StepBreakpoint *find_breakpoint(Stop *stop, StepBreakpoint wanted) {
  for (size_t i = 0; i < stop->breakpoints.count; i++) {
    StepBreakpoint *found = &stop->breakpoints.items[i];
    if (found->line == wanted.line && strcmp(found->module, wanted.module) == 0) return found;
  }
  return NULL;
}

static bool list_breakpoints(Stop *stop) {
  if (stop->breakpoints.count == 0) dialogue_say(&stop->dialogue, "There are no breakpoints.");
  for (size_t i = 0; i < stop->breakpoints.count; i++) {
    say_breakpoint(stop, "Will stop at", stop->breakpoints.items[i]);
  }
  return false;
}

static bool is_blank_here(const Stop *stop, StepBreakpoint breakpoint) {
  const Function *function = stop->place.function;
  if (!function->module->path) return false;  // More of it may come, as at the prompt.
  if (strcmp(breakpoint.module, function->module->short_name->bytes) != 0) return false;
  SCOPED_BUFFER(text);
  source_lines_append(&(SourceLines){.source = function->source}, breakpoint.line, &text);
  return text.length == 0 || text_starts_with(text.bytes, "//");
}

static bool add_breakpoint(Dialogue *dialogue, char *text) {
  Stop *stop = stop_of(dialogue);
  if (!*text) return list_breakpoints(stop);
  StepBreakpoint wanted = parse_breakpoint(stop, text);
  if (wanted.line == 0) return false;
  if (is_blank_here(stop, wanted)) return say_breakpoint(stop, "No code is at", wanted);
  if (find_breakpoint(stop, wanted)) return say_breakpoint(stop, "Will stop at", wanted);

  Error error;
  BreakpointRequest request = {wanted.module, wanted.line, .is_literal = true};
  wanted.number = debugger_add_breakpoint(dialogue->debugger, &request, &error);
  wanted.module = wanted.number ? strdup(wanted.module) : NULL;
  if (wanted.module && debugger_apply_breakpoints(dialogue->debugger, &error) &&
      ARRAY_PUSH(&stop->breakpoints, wanted)) {
    return say_breakpoint(stop, "Will stop at", wanted);
  }
  debugger_remove_breakpoint(dialogue->debugger, wanted.number);
  free(wanted.module);
  return dialogue_say(dialogue, "Out of memory.");
}

static bool delete_breakpoint(Dialogue *dialogue, char *text) {
  Stop *stop = stop_of(dialogue);
  StepBreakpoint wanted = parse_breakpoint(stop, text);
  if (wanted.line == 0) return false;
  StepBreakpoint *found = find_breakpoint(stop, wanted);
  if (!found) return say_breakpoint(stop, "No breakpoint is at", wanted);
  debugger_remove_breakpoint(dialogue->debugger, found->number);
  free(found->module);
  *found = stop->breakpoints.items[--stop->breakpoints.count];
  (void)!debugger_apply_breakpoints(dialogue->debugger,
                                    &(Error){0});  // A stale mark stops nothing.
  return say_breakpoint(stop, "Will no longer stop at", wanted);
}

// Looking

static bool show(Dialogue *dialogue, StepView *view, const char *name) {
  SCOPED_SUSPEND_ALL(debugger_runtime(dialogue->debugger)->vm->threads, NULL);
  Thread *thread = stop_held_thread(stop_of(dialogue));
  if (thread) view(thread, name, &dialogue->reply);
  return false;
}

static bool show_stack(Dialogue *dialogue, char *none) {
  return show(dialogue, step_view_stack, none);
}
static bool show_locals(Dialogue *dialogue, char *none) {
  return show(dialogue, step_view_locals, none);
}
static bool show_value(Dialogue *dialogue, char *name) {
  return show(dialogue, step_view_value, name);
}
static bool show_why(Dialogue *dialogue, char *name) { return show(dialogue, step_view_why, name); }

static bool toggle_builtins(Dialogue *dialogue, UNUSED char *none) {
  Stepper *stepper = debugger_runtime(dialogue->debugger)->stepper;
  bool shows = !LOAD_RELAXED(stepper->shows_builtins);
  STORE_RELAXED(stepper->shows_builtins, shows);
  return dialogue_say(dialogue, "Built-in code is now stepped %s.", shows ? "through" : "over");
}

static bool show_help(Dialogue *dialogue, UNUSED char *none) {
  dialogue_list_commands(dialogue, 6);
  return dialogue_say(dialogue, "An empty line repeats the last step, line, next or continue.");
}

const DialogueCommand STEP_COMMANDS[] = {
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
    {"quit", "q", "", dialogue_quit, "End the program."},
    {0},
};
