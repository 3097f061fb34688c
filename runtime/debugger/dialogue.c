#include "runtime/debugger/dialogue.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/console.h"

enum { MAX_LINE_BYTES = 1 << 16 };

static const char BLANKS[] = " \t\r";

bool dialogue_say(Dialogue *dialogue, const char *format, ...) {
  SCOPED_BUFFER(line);
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&line, format, arguments);
  va_end(arguments);
  text_append_printable(&dialogue->reply, buffer_text(&line), line.length);
  buffer_append_byte(&dialogue->reply, '\n');
  return false;
}

uint32_t dialogue_parse_count(const char *text) {
  if (text[strspn(text, "0123456789")] != '\0') return 0;
  unsigned long long count = strtoull(text, NULL, 10);
  return count <= UINT32_MAX ? (uint32_t)count : 0;
}

// Commands

void dialogue_list_commands(Dialogue *dialogue, int argument_width) {
  for (const DialogueCommand *command = dialogue->commands; command->name; command++) {
    dialogue_say(dialogue, "  %-2s %-8s %-*s  %s", command->short_name, command->name,
                 argument_width, command->argument, command->help);
  }
}

bool dialogue_quit(Dialogue *dialogue, UNUSED char *none) {
  if (!dialogue->is_remote) debugger_end_program(dialogue->debugger, STATUS_OK);
  dialogue->is_over = true;
  return false;
}

static bool run_command(Dialogue *dialogue, const char *word, char *argument) {
  TextSuggestion suggestion = {.typed = word, .length = strlen(word)};
  for (const DialogueCommand *command = dialogue->commands; command->name; command++) {
    text_consider(&suggestion, command->name);
    if (strcmp(word, command->name) != 0 && strcmp(word, command->short_name) != 0) continue;
    bool is_optional = command->argument[0] == '[';
    if (is_optional || !*argument == !*command->argument) return command->run(dialogue, argument);
    return dialogue_say(dialogue, "Usage: %s%s%s", command->name, *command->argument ? " " : "",
                        command->argument);
  }
  dialogue_say(dialogue, "There is no command '%s'.", word);
  if (suggestion.best) return dialogue_say(dialogue, "Did you mean '%s'?", suggestion.best);
  return dialogue_say(dialogue, "Type 'help' for a list.");
}

static bool run_line(Dialogue *dialogue, const char *line) {
  Buffer *last = &dialogue->last_motion;
  line += strspn(line, BLANKS);
  bool is_repeat = !*line;
  SCOPED_BUFFER(words);
  buffer_append_text(&words, !is_repeat         ? line
                             : last->length > 0 ? last->bytes
                                                : dialogue->first_motion);
  if (words.failed) return dialogue_say(dialogue, "Out of memory.");
  while (strchr(BLANKS, words.bytes[words.length - 1])) buffer_truncate(&words, words.length - 1);

  char *end_of_word = words.bytes + strcspn(words.bytes, BLANKS);
  char *argument = end_of_word + strspn(end_of_word, BLANKS);
  *end_of_word = '\0';
  bool goes_on = run_command(dialogue, words.bytes, argument);
  if (goes_on && !is_repeat) {
    buffer_truncate(last, 0);
    buffer_append_text(last, line);
  }
  return goes_on;
}

// Output and input

static void print(Dialogue *dialogue, const char *bytes, size_t length) {
  if (!dialogue->is_remote) console_write_error(bytes, length);
  for (ssize_t sent; dialogue->is_remote && length > 0; bytes += sent, length -= (size_t)sent) {
    if ((sent = send(dialogue->fd, bytes, length, MSG_NOSIGNAL)) >= 0) continue;
    sent = 0;
    if (errno == EINTR) continue;
    dialogue->is_over = true;
    return;
  }
}

static void print_reply(Dialogue *dialogue) {
  static const char NO_MEMORY[] = "Out of memory.\n";
  if (dialogue->reply.length > 0) print(dialogue, dialogue->reply.bytes, dialogue->reply.length);
  if (dialogue->reply.failed) print(dialogue, NO_MEMORY, strlen(NO_MEMORY));
  buffer_free(&dialogue->reply);
  dialogue->reply = (Buffer){0};
}

// Tells of it, unless it is DEBUG_READABLE.
static DebugEventKind await_event(Dialogue *dialogue, int fd) {
  DebugEvent event = debugger_wait(dialogue->debugger, fd);
  if (event.kind != DEBUG_READABLE) dialogue->tell(dialogue, &event);
  dialogue->is_over |= event.kind == DEBUG_ENDED;
  return event.kind;
}

// What is told meanwhile is printed after the line.
static bool await_input(void *context, int fd) {
  Dialogue *dialogue = context;
  while (!dialogue->is_over && await_event(dialogue, fd) != DEBUG_READABLE) continue;
  return !dialogue->is_over;
}

static char receive_byte(Dialogue *dialogue) {
  char byte = '\0';
  dialogue->is_over |= recv(dialogue->fd, &byte, 1, 0) <= 0;
  return byte;
}

static bool ask_client(Dialogue *dialogue, Buffer *line) {
  print(dialogue, "", 1);
  for (char byte; await_input(dialogue, dialogue->fd) && line->length < MAX_LINE_BYTES;) {
    if ((byte = receive_byte(dialogue)) == '\n') return true;
    if (byte != DIALOGUE_PAUSE && byte != '\0') buffer_append(line, &byte, 1);
  }
  return false;
}

// The loop

static void take_commands(Dialogue *dialogue) {
  for (bool goes_on = false; !goes_on && !dialogue->is_over; print_reply(dialogue)) {
    SCOPED_BUFFER(line);
    bool was_read = dialogue->is_remote
                        ? ask_client(dialogue, &line)
                        : terminal_ask(&dialogue->terminal, dialogue->prompt, &line);
    if (was_read) goes_on = run_line(dialogue, buffer_text(&line));
    while (debugger_has_event(dialogue->debugger)) await_event(dialogue, -1);
    if (!was_read && !dialogue->is_over) dialogue_quit(dialogue, NULL);
  }
  if (!dialogue->is_over) dialogue->go_on(dialogue);
}

void dialogue_run(Dialogue *dialogue) {
  dialogue->terminal = (Terminal){dialogue->fd, await_input, .context = dialogue};
  if (dialogue->edits_lines) terminal_start_editing(&dialogue->terminal);
  while (print_reply(dialogue), !dialogue->is_over) {
    DebugEventKind kind = await_event(dialogue, dialogue->is_remote ? dialogue->fd : -1);
    if (kind == DEBUG_READABLE && receive_byte(dialogue) == DIALOGUE_PAUSE) {
      debugger_pause(dialogue->debugger);
    }
    if (kind != DEBUG_STOPPED) continue;
    print_reply(dialogue);
    take_commands(dialogue);
  }
  terminal_end(&dialogue->terminal);
  buffer_free(&dialogue->last_motion);
}
