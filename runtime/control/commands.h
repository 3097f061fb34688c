// Finds the command of live control that a client names (kernel/command.h), checks its arguments,
// and runs it. The few that belong to no other subsystem are here too.

#ifndef NESTBOX_RUNTIME_CONTROL_COMMANDS_H
#define NESTBOX_RUNTIME_CONTROL_COMMANDS_H

#include "runtime/kernel/command.h"

// Runs the command that `words[0]` names, and appends what it prints to `reply`. The caller must be
// registered with the collector, and have no Thread in this runtime.
MUST_CHECK bool attach_run_command(Runtime *runtime, char *const *words, int word_count,
                                   int *socket, Buffer *reply, Error *error);

// Appends a line for each command: its name, and what it does.
void attach_list_commands(Buffer *out);

// If `argument` of that command names a file, returns where in it the path starts; otherwise NULL.
const char *attach_path_in_argument(const char *command, const char *argument);

#endif
