#include "runtime/control/commands.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "runtime/kernel/subsystem.h"

static const char FILE_OPTION[] = "filename=";

// The VM

static bool print_version(const CommandCall *call, UNUSED Error *error) {
  buffer_append_text(call->reply, "nestbox version " NESTBOX_VERSION "\nWren 0.4\n");
  return true;
}

static bool print_uptime(const CommandCall *call, UNUSED Error *error) {
  if (command_switch(call, "-date")) {
    struct tm time = {0};
    localtime_r(&(time_t){clock_epoch_ns() / NS_PER_SECOND}, &time);
    char date[40] = "";
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S%z: ", &time);
    buffer_append_text(call->reply, date);
  }
  buffer_printf(call->reply, "%s s\n", text_seconds(clock_now_ns() - call->runtime->start_ns).text);
  return true;
}

static bool print_flags(const CommandCall *call, UNUSED Error *error) {
  SCOPED_BUFFER(flags);
  options_describe(&call->runtime->options, &flags);
  call->reply->failed |= flags.failed;
  text_append_printable(call->reply, buffer_text(&flags), flags.length);
  buffer_append_byte(call->reply, '\n');
  return true;
}

// Help

static bool print_help(const CommandCall *call, Error *error);

static const Command OWN[] = {
    {"help", print_help, "List the commands, or explain one.", .takes = TAKES_COMMAND,
     .flags = {"-all"}},
    {"VM.version", print_version, .summary = "Show the version of nestbox."},
    {"VM.uptime", print_uptime, .summary = "Show how long the VM has run.", .flags = {"-date"}},
    {"VM.flags", print_flags, .summary = "Show the options in force.", .flags = {"-all"}},
};

// Ours come before the subsystems'. Returns NULL past the last.
static const Command *command_at(size_t number) {
  return number < COUNT_OF(OWN) ? &OWN[number] : subsystems_command(number - COUNT_OF(OWN));
}

static const Command *find_command(const char *name, Error *error) {
  TextSuggestion suggestion = {.typed = name, .length = strlen(name)};
  const Command *command;
  for (size_t i = 0; (command = command_at(i)); i++) {
    if (strcmp(command->name, name) == 0) return command;
    text_consider(&suggestion, command->name);
  }
  if (suggestion.best) {
    error_set(error, "unknown command '%s'; did you mean %s?", name, suggestion.best);
  } else {
    error_set(error, "unknown command '%s'; 'help' lists them", name);
  }
  return NULL;
}

void attach_list_commands(Buffer *out) {
  const Command *command;
  for (size_t i = 0; (command = command_at(i)); i++) {
    buffer_printf(out, "%-20s%s\n", command->name, command->summary);
  }
}

#define FOR_EACH_FLAG(flag, command)               \
  for (const char *const *flag = (command)->flags; \
       flag < (command)->flags + COMMAND_MAX_FLAGS && *flag; flag++)

// Each part has a space before it.
static void append_syntax(const Command *command, Buffer *out) {
  static const char *const OPERANDS[TAKES_SETTINGS + 1] = {
      [TAKES_COMMAND] = "[COMMAND]", [TAKES_FILE] = "FILE", [TAKES_OPTIONAL_FILE] = "[FILE]"};
  FOR_EACH_FLAG (flag, command) buffer_printf(out, " [%s]", *flag);
  if (command->settings) buffer_printf(out, " %s", command->settings);
  if (OPERANDS[command->takes]) buffer_printf(out, " %s", OPERANDS[command->takes]);
}

static void explain(const Command *command, Buffer *out) {
  buffer_printf(out, "%s\n%s\n\nSyntax : %s", command->name, command->summary, command->name);
  append_syntax(command, out);
  buffer_append_byte(out, '\n');
  if (command->details) buffer_printf(out, "\n%s\n", command->details);
}

static bool print_help(const CommandCall *call, Error *error) {
  const Command *command;
  if (call->operand) {
    if (!(command = find_command(call->operand, error))) return false;
    explain(command, call->reply);
  } else if (command_switch(call, "-all")) {
    for (size_t i = 0; (command = command_at(i)); i++) {
      if (i > 0) buffer_append_byte(call->reply, '\n');
      explain(command, call->reply);
    }
  } else {
    buffer_append_text(call->reply, "The following commands are available:\n");
    attach_list_commands(call->reply);
    buffer_append_text(call->reply, "\nFor more about one of them, use 'help COMMAND'.\n");
  }
  return true;
}

// Arguments

static bool takes_file(const Command *command) {
  return command->takes == TAKES_FILE || command->takes == TAKES_OPTIONAL_FILE;
}

static const char *path_in(const Command *command, const char *argument) {
  if (!takes_file(command) && command->takes != TAKES_SETTINGS) return NULL;
  if (text_starts_with(argument, FILE_OPTION)) return argument + strlen(FILE_OPTION);
  return takes_file(command) && argument[0] != '-' ? argument : NULL;
}

const char *attach_path_in_argument(const char *command, const char *argument) {
  const Command *found = find_command(command, &(Error){0});
  return found ? path_in(found, argument) : NULL;
}

// Opening a pipe waits for a reader, and would hold up later commands and shutdown until one came.
static bool check_kind_of_file(const char *path, Error *error) {
  if (!*path) return error_set(error, "the file's name is empty");
  struct stat status;
  bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
  return is_folder || !output_path_is_stream(path) ||
         error_set(error, "cannot write %s: it is not a regular file", path);
}

static bool is_use_of(const char *flag, const char *argument) {
  size_t length = strcspn(flag, "=");
  if (strncmp(flag, argument, length) != 0) return false;
  const char *rest = argument + length;
  if (flag[length] == '=') return *rest == '=';
  return !*rest || (*rest == '=' && text_parse_switch(rest + 1, &(bool){false}));
}

static bool has_flag(const Command *command, const char *argument) {
  FOR_EACH_FLAG (flag, command) {
    if (is_use_of(*flag, argument)) return true;
  }
  return false;
}

static bool take_argument(const Command *command, const char *argument, CommandCall *call,
                          Error *error) {
  const char *path = path_in(command, argument);
  if (command->takes == TAKES_SETTINGS) return !path || check_kind_of_file(path, error);
  if (has_flag(command, argument)) return true;
  const char *operand = command->takes == TAKES_COMMAND ? argument : path;
  if (!operand || call->operand) {
    SCOPED_BUFFER(syntax);
    append_syntax(command, &syntax);
    return error_set(error, "unexpected '%s'; %s takes%s", argument, command->name,
                     syntax.bytes ?: " no arguments");
  }
  call->operand = operand;
  return true;
}

static bool run_on_file(const Command *command, CommandCall call, Error *error) {
  char *path = options_expand_path(call.operand);
  if (!path) return error_out_of_memory(error);
  call.operand = path;
  bool succeeded = check_kind_of_file(path, error) && output_path_check(path, error) &&
                   command->run(&call, error);
  free(path);
  return succeeded;
}

bool attach_run_command(Runtime *runtime, char *const *words, int word_count, int *socket,
                        Buffer *reply, Error *error) {
  const Command *command = find_command(words[0], error);
  if (!command) return false;
  CommandCall call = {runtime, command->name, words + 1, word_count - 1, NULL, reply, socket};
  for (int i = 1; i < word_count; i++) {
    if (!take_argument(command, words[i], &call, error)) return false;
  }
  if (command->takes == TAKES_FILE && !call.operand) {
    return error_set(error, "%s needs a file to write", command->name);
  }
  SCOPED_SPAN(runtime->trace, command->name, call.operand);
  bool has_file = takes_file(command) && call.operand;
  return has_file ? run_on_file(command, call, error) : command->run(&call, error);
}
