// A command of live control, as its subsystem defines it. control/commands.c parses and runs them.
//
// Each is a thin wrapper on what the flags and the `debug` module also use. Names, options and
// replies follow the JDK's, so that habits and scripts carry over; but where HotSpot reports many
// failures with the status of a success, here every failure is one.

#ifndef NESTBOX_RUNTIME_KERNEL_COMMAND_H
#define NESTBOX_RUNTIME_KERNEL_COMMAND_H

#include "base/text.h"
#include "runtime/kernel/runtime.h"

// One use of a command. The caller is known to the collector, and has no Thread.
typedef struct {
  Runtime *runtime;
  const char *name;
  char *const *arguments;
  int argument_count;
  const char *operand;  // Its file, or the command that help is wanted for. NULL if not given.
  Buffer *reply;
  int *socket;  // The client's. A command that takes it over sets this to -1, and replies itself.
} CommandCall;

typedef enum {
  TAKES_NOTHING,
  TAKES_COMMAND,
  TAKES_FILE,           // Bare, or after "filename=".
  TAKES_OPTIONAL_FILE,  // The same.
  TAKES_SETTINGS,       // Any number of KEY=VALUE, which the command checks.
} CommandTakes;

enum { COMMAND_MAX_FLAGS = 8 };

typedef struct {
  const char *name;
  bool (*run)(const CommandCall *call, Error *error);
  const char *summary;
  const char *details;
  CommandTakes takes;
  // A switch such as "-all", which "=true" or "=false" may follow, or "-gz=N" for one with a value.
  const char *flags[COMMAND_MAX_FLAGS];
  const char *settings;  // For help.
} Command;

// Returns what follows `prefix` in the last argument that starts with it, or NULL.
static inline const char *command_argument(const CommandCall *call, const char *prefix) {
  for (int i = call->argument_count - 1; i >= 0; i--) {
    if (text_starts_with(call->arguments[i], prefix)) return call->arguments[i] + strlen(prefix);
  }
  return NULL;
}

static inline bool command_switch(const CommandCall *call, const char *name) {
  const char *rest = command_argument(call, name);
  bool is_on;
  return rest && (!*rest || (text_parse_switch(rest + 1, &is_on) && is_on));
}

static inline void command_reply_with_path(const CommandCall *call, const char *before,
                                           const char *after) {
  buffer_append_text(call->reply, before);
  text_append_printable_text(call->reply, call->operand);
  buffer_append_text(call->reply, after);
}

#endif
