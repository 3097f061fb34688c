#include "runtime/cli/arguments.h"

#include <string.h>

const OptionSpec COMMAND_FLAGS[] = {
    {"General", "eval", .value_name = "CODE", .help = "Run CODE in place of a script."},
    {"General", "interactive", .help = "Open the prompt, after the script if there is one."},
    {"General", "dap", .help = "Serve an editor's debugger on standard input and output."},
    {"General", "help", .help = "Show the options."},
    {"General", "version", .help = "Show the version."},
    {0},
};

char command_flag_letter(const OptionSpec *flag) {
  return (char)(strcmp(flag->name, "dap") == 0 ? '\0' : flag->name[0]);
}

static const OptionSpec *find_flag(const char *argument, const char **value) {
  *value = NULL;
  for (const OptionSpec *flag = COMMAND_FLAGS; flag->name; flag++) {
    if (argument[1] == command_flag_letter(flag) && argument[2] == '\0') return flag;
  }
  return options_find(COMMAND_FLAGS, argument, value);
}

static bool set_flag(Invocation *invocation, const OptionSpec *flag, const char *value,
                     Error *error) {
  if (value && !flag->value_name) return error_set(error, "--%s takes no value", flag->name);
  switch (flag->name[0]) {
    case 'e':
      invocation->script_kind = SCRIPT_CODE;
      invocation->script = value;
      return value || error_set(error, "-e needs code to run: -e 'System.print(6 * 7)'");
    case 'i': invocation->wants_prompt = true; return true;
    case 'd':
      return error_set(error, "--dap stands alone; the editor names the script and options");
    case 'h': invocation->action = ACTION_HELP; return true;
    default: invocation->action = ACTION_VERSION; return true;
  }
}

static bool is_option(const char *argument) {
  return argument[0] == '-' && argument[1] != '\0' && strcmp(argument, "--") != 0;
}

bool arguments_parse(int count, char *const *arguments, Options *options, Invocation *invocation,
                     Error *error) {
  *invocation = (Invocation){0};
  int next = MIN(1, count);
  while (next < count && is_option(arguments[next]) && invocation->script_kind == SCRIPT_NONE) {
    const char *argument = arguments[next++];
    const char *value;
    const OptionSpec *flag = find_flag(argument, &value);
    if (flag && flag->value_name && !value && next < count) value = arguments[next++];
    if (flag && !set_flag(invocation, flag, value, error)) return false;
    if (!flag && !options_parse(options, argument, error)) return false;
    if (invocation->action != ACTION_RUN) return true;
  }
  if (next < count && strcmp(arguments[next], "--") == 0) next++;
  if (next < count && invocation->script_kind == SCRIPT_NONE) {
    invocation->script = arguments[next++];
    invocation->script_kind = strcmp(invocation->script, "-") == 0 ? SCRIPT_STDIN : SCRIPT_FILE;
  }
  invocation->script_argument = next;
  return true;
}
