// `nestbox profile FILE...`: prints stored profiles, and answers questions about them.

#ifndef NESTBOX_RUNTIME_CLI_PROFILE_COMMAND_H
#define NESTBOX_RUNTIME_CLI_PROFILE_COMMAND_H

#include "base/error.h"

// The command is younger than scripts named `profile`, so such a script has the first say.
bool profile_command_is_meant(const char *word);

// `argv[0]` is "profile".
ExitStatus profile_command_main(int argc, char **argv);

#endif
