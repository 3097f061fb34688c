#include "runtime/debugger/console.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/control/signals.h"
#include "runtime/debugger/dialogue.h"
#include "runtime/debugger/inspect.h"

enum { PAGE_LENGTH = 20, LISTED_LINES = 11, LISTED_FIBERS = 200, TREE_DEPTH = 3 };

typedef struct {
  uint32_t number;
  uint32_t line;  // That was asked for; 0 for a method.
  char *description;
} ListedBreakpoint;

typedef struct {
  Dialogue dialogue;
  ARRAY(ListedBreakpoint) breakpoints;
  bool has_greeted;
  bool is_stepping;  // When it goes on, as `step` says.
  StepKind step;

  // The frame that commands refer to. Its handle is 0 if the thread has none.
  uint64_t thread;
  size_t frame_number;
  DebugHandle frame;
  Buffer source;
  Buffer path;  // Of its file, if it has one.
  uint32_t line;
  uint32_t next_listed_line;  // 0 to list around `line`.

  ARRAY(uint64_t) threads;  // As they were last listed.
  DebugVariable paged;      // What `more` goes on with,
  size_t paged_count;       // and from where.
} Console;

static Console *console_of(Dialogue *dialogue) { return (Console *)dialogue; }

static bool say_error(Dialogue *dialogue, const Error *error) {
  return dialogue_say(dialogue, "%s", error->message);
}

// Source

// Returns the number of the line after the last that it showed.
static uint32_t show_lines(Console *console, const char *source, uint32_t first, uint32_t count) {
  Dialogue *dialogue = &console->dialogue;
  SCOPED_BUFFER(text);
  if (!debugger_read_source(dialogue->debugger, source, &text)) {
    return dialogue_say(dialogue, "No module that is loaded is named '%s'.", source);
  }
  bool is_current = strcmp(source, buffer_text(&console->source)) == 0;
  const char *start = buffer_text(&text), *end = start + text.length;
  uint32_t line = 1;
  for (; start < end && (line < first || line - first < count); line++) {
    const char *stop = memchr(start, '\n', (size_t)(end - start)) ?: end;
    if (line >= first) {
      buffer_printf(&dialogue->reply, "%s%4u | ", is_current && line == console->line ? "->" : "  ",
                    line);
      for (const char *tab; (tab = memchr(start, '\t', (size_t)(stop - start))); start = tab + 1) {
        text_append_printable(&dialogue->reply, start, (size_t)(tab - start));
        buffer_append_text(&dialogue->reply, "  ");
      }
      text_append_printable(&dialogue->reply, start,
                            (size_t)(stop - start) - (stop > start && stop[-1] == '\r'));
      buffer_append_byte(&dialogue->reply, '\n');
    }
    start = stop + 1;
  }
  if (line <= first) dialogue_say(dialogue, "%s has %u lines.", source, line - 1);
  return line;
}

// Takes "12" or "util:12". The result's line is 0 if it is neither.
static BreakpointRequest parse_line(const Console *console, char *text) {
  char *colon = strrchr(text, ':');
  uint32_t line = dialogue_parse_count(colon ? colon + 1 : text);
  if (colon && line > 0) *colon = '\0';
  return (BreakpointRequest){colon ? text : buffer_text(&console->source), .line = line};
}

static bool list(Dialogue *dialogue, char *where) {
  Console *console = console_of(dialogue);
  BreakpointRequest middle = {buffer_text(&console->source), .line = console->line};
  if (*where) middle = parse_line(console, where);
  if (middle.line == 0 || !*middle.source) {
    return dialogue_say(dialogue, "Give a line, such as 12 or main:12.");
  }
  uint32_t first = middle.line - MIN(middle.line - 1, LISTED_LINES / 2);
  if (!*where && console->next_listed_line) first = console->next_listed_line;
  uint32_t next = show_lines(console, middle.source, first, LISTED_LINES);
  console->next_listed_line = middle.source == where ? 0 : next;
  return false;
}

// Frames and threads

static void note_frame(void *context, const DebugFrame *frame) {
  Console *console = context;
  console->frame = frame->handle;
  console->line = frame->line;
  buffer_truncate(&console->source, 0);
  buffer_append_text(&console->source, frame->source);
  buffer_truncate(&console->path, 0);
  buffer_append_text(&console->path, frame->path ?: "");
  dialogue_say(&console->dialogue, "%s at %s:%u", frame->name, frame->source, frame->line);
}

// Ends the reply's line with the frame's place, and shows its source line.
static void select_frame(Console *console, uint64_t thread, size_t number) {
  console->thread = thread;
  console->frame_number = number;
  console->frame = console->next_listed_line = 0;
  debugger_visit_frames(console->dialogue.debugger, thread, (DebugPage){number, 1}, note_frame,
                        console);
  if (console->frame) {
    show_lines(console, buffer_text(&console->source), console->line, 1);
  } else {
    dialogue_say(&console->dialogue, "outside any script");
  }
}

static size_t count_frames(const Console *console) {
  return debugger_visit_frames(console->dialogue.debugger, console->thread, (DebugPage){0}, NULL,
                               NULL);
}

static bool go_to_frame(Dialogue *dialogue, size_t number) {
  Console *console = console_of(dialogue);
  if (number >= count_frames(console)) return dialogue_say(dialogue, "There is no such frame.");
  buffer_printf(&dialogue->reply, "#%-2zu ", number);
  select_frame(console, console->thread, number);
  return false;
}

static bool choose_frame(Dialogue *dialogue, char *number) {
  if (!*number) return go_to_frame(dialogue, console_of(dialogue)->frame_number);
  return go_to_frame(dialogue, strcmp(number, "0") == 0 ? 0 : dialogue_parse_count(number) ?: SIZE_MAX);
}

static bool go_up(Dialogue *dialogue, UNUSED char *none) {
  return go_to_frame(dialogue, console_of(dialogue)->frame_number + 1);
}

static bool go_down(Dialogue *dialogue, UNUSED char *none) {
  return go_to_frame(dialogue, console_of(dialogue)->frame_number - 1);
}

typedef struct {
  Console *console;
  size_t number;
} Listing;

static void list_frame(void *context, const DebugFrame *frame) {
  Listing *listing = context;
  Dialogue *dialogue = &listing->console->dialogue;
  if (frame->is_in_calling_fiber) dialogue_say(dialogue, "    called from another fiber:");
  dialogue_say(dialogue, "#%-2zu %s at %s:%u", listing->number++, frame->name, frame->source,
               frame->line);
}

static bool show_stack(Dialogue *dialogue, char *count) {
  Console *console = console_of(dialogue);
  DebugPage page = {0, dialogue_parse_count(count) ?: 2 * PAGE_LENGTH};
  size_t total = debugger_visit_frames(dialogue->debugger, console->thread, page, list_frame,
                                       &(Listing){console, 0});
  if (total == 0) dialogue_say(dialogue, "The thread is outside any script.");
  if (total > page.count)
    dialogue_say(dialogue, "... %s more frames", text_count(total - page.count).text);
  return false;
}

static void list_thread(void *context, const DebugThread *thread) {
  Console *console = context;
  console->dialogue.reply.failed |= !ARRAY_PUSH(&console->threads, thread->id);
  dialogue_say(&console->dialogue, "%s %-2zu %s", thread->id == console->thread ? "*" : " ",
               console->threads.count, thread->name);
}

static bool show_threads(Dialogue *dialogue, UNUSED char *none) {
  Console *console = console_of(dialogue);
  console->threads.count = 0;
  size_t more = debugger_visit_threads(dialogue->debugger, LISTED_FIBERS, list_thread, console);
  if (more > 0) dialogue_say(dialogue, "... %s more fibers", text_count(more).text);
  return false;
}

static bool choose_thread(Dialogue *dialogue, char *text) {
  Console *console = console_of(dialogue);
  if (console->threads.count == 0) {
    show_threads(dialogue, NULL);
    buffer_truncate(&dialogue->reply, 0);
  }
  size_t index = (size_t)dialogue_parse_count(text) - 1;
  if (index >= console->threads.count)
    return dialogue_say(dialogue, "'threads' lists no '%s'.", text);
  select_frame(console, console->threads.items[index], 0);
  return false;
}

// Values

// Visitors may not call the engine, so a page is gathered first and then followed further.
typedef struct {
  Buffer lines[PAGE_LENGTH];
  DebugVariable variables[PAGE_LENGTH];  // Without their strings.
  size_t count;
} Page;

static void gather(void *context, const DebugVariable *variable) {
  Page *page = context;
  buffer_printf(&page->lines[page->count], "%s%s%s", variable->name,
                *variable->name && *variable->text ? " = " : "", variable->text);
  page->variables[page->count++] = *variable;
}

static void show_children(Console *console, DebugHandle parent, size_t first, size_t total,
                          int indent, int depth);

static void show_page(Console *console, Page *page, int indent, int depth) {
  for (size_t i = 0; i < page->count; i++) {
    const DebugVariable *variable = &page->variables[i];
    dialogue_say(&console->dialogue, "%*s%s", indent, "", buffer_text(&page->lines[i]));
    buffer_free(&page->lines[i]);
    if (depth > 0 && variable->child_count > 0) {
      show_children(console, variable->handle, 0, variable->child_count, indent + 2, depth - 1);
    }
  }
}

static void show_children(Console *console, DebugHandle parent, size_t first, size_t total,
                          int indent, int depth) {
  Dialogue *dialogue = &console->dialogue;
  Page page = {0};
  Error error;
  if (!debugger_visit_children(dialogue->debugger, parent, (DebugPage){first, PAGE_LENGTH}, gather,
                               &page, &error)) {
    say_error(dialogue, &error);
  }
  show_page(console, &page, indent, depth);
  if (page.count < PAGE_LENGTH || first + PAGE_LENGTH >= total) return;
  dialogue_say(dialogue, "%*s... %s more", indent, "",
               text_count(total - first - PAGE_LENGTH).text);
  console->paged = (DebugVariable){.handle = parent, .child_count = total};
  console->paged_count = first + PAGE_LENGTH;
}

static bool show_more(Dialogue *dialogue, UNUSED char *none) {
  Console *console = console_of(dialogue);
  DebugVariable paged = console->paged;
  if (!paged.handle) return dialogue_say(dialogue, "There is no more.");
  console->paged.handle = 0;
  show_children(console, paged.handle, console->paged_count, paged.child_count, 2, 0);
  return false;
}

// Returns the value's handle.
static DebugHandle show_value(Dialogue *dialogue, const char *expression, int depth,
                              bool *is_valid) {
  Page page = {0};
  Error error;
  *is_valid = debugger_evaluate(dialogue->debugger, console_of(dialogue)->frame, expression, gather,
                                &page, &error) ||
              say_error(dialogue, &error);
  show_page(console_of(dialogue), &page, 0, depth);
  return page.variables[0].handle;
}

static bool print(Dialogue *dialogue, char *expression) {
  show_value(dialogue, expression, 1, &(bool){false});
  return false;
}

static bool print_tree(Dialogue *dialogue, char *expression) {
  show_value(dialogue, expression, TREE_DEPTH, &(bool){false});
  return false;
}

static bool show_why(Dialogue *dialogue, char *expression) {
  bool is_valid;
  DebugHandle object = show_value(dialogue, expression, 0, &is_valid);
  if (is_valid) debugger_explain_alive(dialogue->debugger, object, expression, &dialogue->reply);
  return false;
}

static bool show_scopes(Dialogue *dialogue, bool wants_module) {
  Console *console = console_of(dialogue);
  Page scopes = {0};
  Error error;
  if (!console->frame) return dialogue_say(dialogue, "The thread is outside any script.");
  if (!debugger_visit_children(dialogue->debugger, console->frame, WHOLE_PAGE, gather, &scopes,
                               &error)) {
    return say_error(dialogue, &error);
  }
  for (size_t i = 0; i < scopes.count; i++) {
    const DebugVariable *scope = &scopes.variables[i];
    const char *name = buffer_text(&scopes.lines[i]);
    if ((strcmp(name, "Module") == 0) == wants_module && scope->child_count > 0) {
      dialogue_say(dialogue, "%s:", name);
      show_children(console, scope->handle, 0, scope->child_count, 2, 0);
    }
    buffer_free(&scopes.lines[i]);
  }
  if (dialogue->reply.length == 0) dialogue_say(dialogue, "There are none here.");
  return false;
}

static bool show_locals(Dialogue *dialogue, UNUSED char *none) {
  return show_scopes(dialogue, false);
}
static bool show_globals(Dialogue *dialogue, UNUSED char *none) {
  return show_scopes(dialogue, true);
}

// Breakpoints

static void say_breakpoint(Dialogue *dialogue, const ListedBreakpoint *listed) {
  BreakpointStatus status = debugger_breakpoint_status(dialogue->debugger, listed->number);
  SCOPED_BUFFER(notes);
  if (status.state == BREAKPOINT_PENDING) buffer_append_text(&notes, " (not loaded yet)");
  if (status.state == BREAKPOINT_NO_CODE)
    buffer_append_text(&notes, " (no code is there or after)");
  if (listed->line && status.line != listed->line)
    buffer_printf(&notes, " (moved to line %u)", status.line);
  if (status.hit_count > 0) buffer_printf(&notes, " (hits: %" PRIu64 ")", status.hit_count);
  dialogue_say(dialogue, "Breakpoint %u at %s%s", listed->number, listed->description,
               buffer_text(&notes));
}

// The name of the frame's own source may also be the end of another's, as "util" is of "lib/util".
static uint32_t add_exactly(const Console *console, BreakpointRequest request, Error *error) {
  if (request.source == console->source.bytes && console->path.length > 0) {
    request.source = console->path.bytes;
  }
  return debugger_add_breakpoint(console->dialogue.debugger, &request, error);
}

static bool set_breakpoint(Dialogue *dialogue, const BreakpointRequest *request) {
  SCOPED_BUFFER(text);
  buffer_append_text(&text, request->method ?: request->source);
  if (!request->method) buffer_printf(&text, ":%u", request->line);
  if (request->hits) buffer_printf(&text, " hits %s", request->hits);
  if (request->condition) buffer_printf(&text, " if %s", request->condition);
  if (request->message) buffer_printf(&text, " logs %s", request->message);

  Error error;
  ListedBreakpoint listed = {add_exactly(console_of(dialogue), *request, &error), request->line,
                             strdup(buffer_text(&text))};
  if (listed.number && debugger_apply_breakpoints(dialogue->debugger, &error)) {
    if (debugger_breakpoint_status(dialogue->debugger, listed.number).state == BREAKPOINT_NO_CODE) {
      error_set(&error, "No code can run at %s:%u or after it.", request->source, request->line);
    } else if (listed.description && ARRAY_PUSH(&console_of(dialogue)->breakpoints, listed)) {
      say_breakpoint(dialogue, &listed);
      return false;
    } else {
      error_out_of_memory(&error);
    }
  }
  debugger_remove_breakpoint(dialogue->debugger, listed.number);
  free(listed.description);
  return say_error(dialogue, &error);
}

// Ends `text` before the word, and returns what follows that, or NULL.
static char *cut_at(char *text, const char *word) {
  char *found = strstr(text, word);
  if (!found) return NULL;
  *found = '\0';
  return found + strlen(word);
}

static bool set_breakpoint_at(Dialogue *dialogue, char *where, BreakpointRequest request) {
  BreakpointRequest line = parse_line(console_of(dialogue), where);
  bool is_method =
      !strpbrk(where, ": ") && !strchr("0123456789", *where) && !text_ends_with(where, ".wren");
  if (line.line == 0 && !is_method) {
    return dialogue_say(dialogue, "'%s' is not a place, such as 12, main:12 or World.update.",
                        where);
  }
  request.source = line.source;
  request.line = line.line;
  request.method = line.line == 0 ? where : NULL;
  return set_breakpoint(dialogue, &request);
}

static bool add_breakpoint(Dialogue *dialogue, char *text) {
  const Console *console = console_of(dialogue);
  if (*text) {
    BreakpointRequest request = {.condition = cut_at(text, " if ")};
    request.hits = cut_at(text, " hits ");
    return set_breakpoint_at(dialogue, text, request);
  }
  if (console->breakpoints.count == 0) dialogue_say(dialogue, "There are no breakpoints.");
  for (size_t i = 0; i < console->breakpoints.count; i++) {
    say_breakpoint(dialogue, &console->breakpoints.items[i]);
  }
  return false;
}

static bool add_log(Dialogue *dialogue, char *text) {
  const char *message = cut_at(text, " ");
  if (!message) return dialogue_say(dialogue, "Give a message, as in: log 12 count is {count}");
  return set_breakpoint_at(dialogue, text, (BreakpointRequest){.message = message});
}

static bool delete_breakpoint(Dialogue *dialogue, char *text) {
  Console *console = console_of(dialogue);
  size_t kept = 0;
  for (size_t i = 0; i < console->breakpoints.count; i++) {
    ListedBreakpoint listed = console->breakpoints.items[i];
    if (*text && listed.number != dialogue_parse_count(text)) {
      console->breakpoints.items[kept++] = listed;
      continue;
    }
    debugger_remove_breakpoint(dialogue->debugger, listed.number);
    dialogue_say(dialogue, "Deleted breakpoint %u at %s", listed.number, listed.description);
    free(listed.description);
  }
  if (kept == console->breakpoints.count)
    return dialogue_say(dialogue, "There is no such breakpoint.");
  console->breakpoints.count = kept;
  Error error;
  return !debugger_apply_breakpoints(dialogue->debugger, &error) && say_error(dialogue, &error);
}

static bool choose_errors(Dialogue *dialogue, char *which) {
  static const char *const NAMES[] = {
      [ERRORS_NONE] = "none", [ERRORS_UNCAUGHT] = "uncaught", [ERRORS_ALL] = "all"};
  for (ErrorStops stops = 0; stops < COUNT_OF(NAMES); stops++) {
    if (strcmp(which, NAMES[stops]) != 0) continue;
    debugger_stop_on_errors(dialogue->debugger, stops);
    return dialogue_say(dialogue, "Will stop on %s errors.", stops == ERRORS_NONE ? "no" : which);
  }
  return dialogue_say(dialogue, "Errors to stop on are 'all', 'uncaught' or 'none'.");
}

// Running

static bool plan(Dialogue *dialogue, bool is_stepping, StepKind step) {
  console_of(dialogue)->is_stepping = is_stepping;
  console_of(dialogue)->step = step;
  return true;
}

static bool run_on(Dialogue *dialogue, UNUSED char *none) { return plan(dialogue, false, 0); }
static bool step_in(Dialogue *dialogue, UNUSED char *none) { return plan(dialogue, true, STEP_IN); }
static bool step_over(Dialogue *dialogue, UNUSED char *none) {
  return plan(dialogue, true, STEP_OVER);
}
static bool step_out(Dialogue *dialogue, UNUSED char *none) {
  return plan(dialogue, true, STEP_OUT);
}

static bool detach(Dialogue *dialogue, UNUSED char *none) {
  dialogue->is_over = true;
  return false;
}

static void go_on(Dialogue *dialogue) {
  Console *console = console_of(dialogue);
  console->threads.count = console->paged.handle = 0;
  if (!console->is_stepping) return debugger_continue(dialogue->debugger);
  debugger_step(dialogue->debugger, console->step, console->thread, console->frame);
}

static bool show_help(Dialogue *dialogue, UNUSED char *none) {
  dialogue_list_commands(dialogue, 12);
  dialogue_say(
      dialogue,
      "A PLACE is 12, util:12 or World.update; 'hits >= 3' and 'if EXPRESSION' may follow.");
  return dialogue_say(
      dialogue, "An empty line repeats the last command that ran the program. Ctrl-C pauses it.");
}

static const DialogueCommand COMMANDS[] = {
    {"continue", "c", "", run_on, "Run to a breakpoint, an error or the end."},
    {"step", "s", "", step_in, "Run to the next line, going into calls and fibers."},
    {"next", "n", "", step_over, "Run to this frame's next line."},
    {"finish", "", "", step_out, "Run until this frame returns."},
    {"break", "b", "[PLACE]", add_breakpoint, "Stop there; or list the breakpoints."},
    {"log", "", "PLACE TEXT", add_log, "Print that there, with the value of each {EXPRESSION}."},
    {"delete", "d", "[N]", delete_breakpoint, "Remove that breakpoint, or all."},
    {"catch", "", "WHICH", choose_errors, "Stop on 'all' errors, 'uncaught' ones or 'none'."},
    {"list", "l", "[LINE]", list, "Show the source, or more of it."},
    {"stack", "bt", "[N]", show_stack, "Show the calls in progress, or N of them."},
    {"frame", "f", "[N]", choose_frame, "Choose one of those."},
    {"up", "", "", go_up, "Choose its caller."},
    {"down", "", "", go_down, "Choose its callee."},
    {"threads", "", "", show_threads, "List the threads and the parked fibers."},
    {"thread", "t", "N", choose_thread, "Choose one of those."},
    {"locals", "v", "", show_locals, "Show locals, captures, fields and statics."},
    {"globals", "g", "", show_globals, "Show the module's variables."},
    {"print", "p", "EXPRESSION", print, "Show a value and what is in it. 'p x = 1' assigns."},
    {"tree", "", "EXPRESSION", print_tree, "The same, three levels deep."},
    {"more", "m", "", show_more, "Go on with the last value that was cut short."},
    {"why", "w", "EXPRESSION", show_why, "Show what keeps it, or a class's instances, alive."},
    {"detach", "", "", detach, "Let the program run on without the debugger."},
    {"help", "h", "", show_help, "Show this."},
    {"quit", "q", "", dialogue_quit, "End the program; but detach from a host, or after 'ctl'."},
    {0},
};

// Events

static void name_thread(void *context, const DebugThread *thread) {
  Console *console = context;
  if (thread->id == console->thread) buffer_printf(&console->dialogue.reply, "[%s] ", thread->name);
}

static void tell_of_stop(Console *console, const DebugEvent *event) {
  Dialogue *dialogue = &console->dialogue;
  if (!console->has_greeted) dialogue_say(dialogue, "'help' lists the commands.");
  console->has_greeted = true;
  static const char *const BEFORE_TEXT[] = {[STOP_STEP] = "Returned ",
                                            [STOP_CAUGHT_ERROR] = "Error: ",
                                            [STOP_UNCAUGHT_ERROR] = "Uncaught error: "};
  bool is_error = event->reason == STOP_CAUGHT_ERROR || event->reason == STOP_UNCAUGHT_ERROR;
  if (*event->text || is_error)
    dialogue_say(dialogue, "%s%s", BEFORE_TEXT[event->reason] ?: "", event->text);
  console->thread = event->thread;
  if (event->thread != 1) debugger_visit_threads(dialogue->debugger, 0, name_thread, console);
  if (event->reason == STOP_BREAKPOINT)
    buffer_printf(&dialogue->reply, "Breakpoint %u, ", event->breakpoint);
  if (event->reason == STOP_PAUSE) buffer_append_text(&dialogue->reply, "Paused, ");
  select_frame(console, event->thread, 0);
}

static void tell(Dialogue *dialogue, const DebugEvent *event) {
  Console *console = console_of(dialogue);
  if (event->kind == DEBUG_STOPPED) tell_of_stop(console, event);
  if (event->kind == DEBUG_LOGGED) dialogue_say(dialogue, "%s", event->text);
  if (event->kind == DEBUG_ENDED)
    dialogue_say(dialogue, "The program ended with status %d.", event->status);
  for (size_t i = 0; event->kind == DEBUG_RESOLVED && i < console->breakpoints.count; i++) {
    const ListedBreakpoint *listed = &console->breakpoints.items[i];
    if (listed->number == event->breakpoint) say_breakpoint(dialogue, listed);
  }
}

static void serve(Debugger *debugger, int fd, bool is_remote) {
  Console console = {.dialogue = {debugger, fd, is_remote, .edits_lines = !is_remote,
                                  .prompt = DEBUG_PROMPT, .commands = COMMANDS,
                                  .first_motion = "next", .tell = tell, .go_on = go_on}};
  if (debugger_is_stopped(debugger)) {
    debugger_step(debugger, STEP_ENTRY, 0, 0);
  } else {
    debugger_pause(debugger);
  }
  dialogue_run(&console.dialogue);
  for (size_t i = 0; i < console.breakpoints.count; i++)
    free(console.breakpoints.items[i].description);
  free(console.breakpoints.items);
  free(console.threads.items);
  buffer_free(&console.source);
  buffer_free(&console.path);
}

static void on_interrupt(void *debugger) { debugger_pause(debugger); }

void console_serve_terminal(Debugger *debugger, int fd) {
  signals_set_interrupt_handler(debugger_runtime(debugger), on_interrupt, debugger);
  serve(debugger, fd, false);
  signals_set_interrupt_handler(debugger_runtime(debugger), NULL, NULL);
}

void console_serve_client(Debugger *debugger, int fd) { serve(debugger, fd, true); }
