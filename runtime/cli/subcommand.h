// Reading the arguments of `nestbox heap` and `nestbox profile`, where options and files may mix.

#ifndef NESTBOX_RUNTIME_CLI_SUBCOMMAND_H
#define NESTBOX_RUNTIME_CLI_SUBCOMMAND_H

#include <getopt.h>

#include "base/error.h"

// `option` is one from the table, 'h', or this for an argument that is no option.
enum { SUBCOMMAND_OPERAND = 1 };
typedef bool SubcommandOption(void *request, int option, const char *value, Error *error);

MUST_CHECK bool subcommand_parse(int argc, char **argv, const struct option *options,
                                 SubcommandOption *apply, void *request, Error *error);
MUST_CHECK bool subcommand_parse_top(const char *text, size_t *top, Error *error);

#endif
