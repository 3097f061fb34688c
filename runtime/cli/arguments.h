// What a command line asks for.
//
// Options come first. The first word that is not one names the script, as do `-e CODE` and `-`, and
// all that follows belongs to the script, dashes or not. Parsing reads no file and prints nothing.

#ifndef NESTBOX_RUNTIME_CLI_ARGUMENTS_H
#define NESTBOX_RUNTIME_CLI_ARGUMENTS_H

#include "runtime/kernel/options.h"

typedef enum { ACTION_RUN, ACTION_HELP, ACTION_VERSION } Action;
typedef enum { SCRIPT_NONE, SCRIPT_FILE, SCRIPT_CODE, SCRIPT_STDIN } ScriptKind;

typedef struct {
  Action action;
  ScriptKind script_kind;
  const char *script;   // The file's path, or the code.
  int script_argument;  // Where the script's own arguments start.
  bool wants_prompt;
} Invocation;

MUST_CHECK bool arguments_parse(int count, char *const *arguments, Options *options,
                                Invocation *invocation, Error *error);

// The flags that make sense only on a command line, and so are not in OPTION_TABLE.
extern const OptionSpec COMMAND_FLAGS[];
// Returns its short form, which is its first letter if people type it, and otherwise NUL.
char command_flag_letter(const OptionSpec *flag);

#endif
