#include "runtime/cli/subcommand.h"

#include <stdlib.h>
#include <string.h>

bool subcommand_parse(int argc, char **argv, const struct option *options, SubcommandOption *apply,
                      void *request, Error *error) {
  optind = 0;  // Starts getopt afresh.
  for (;;) {
    const char *word = argv[MAX(optind, 1)];
    // "-" hands us other arguments in their place, and ":" leaves the messages to us.
    int option = getopt_long(argc, argv, "-:h", options, NULL);
    if (option == -1) break;
    if (option == ':') return error_set(error, "%s needs a value", word);
    if (option == '?') return error_set(error, "unknown option '%s'", word);
    if (!apply(request, option, optarg, error)) return false;
  }
  for (int i = optind; i < argc; i++) {
    if (!apply(request, SUBCOMMAND_OPERAND, argv[i], error)) return false;
  }
  return true;
}

bool subcommand_parse_top(const char *text, size_t *top, Error *error) {
  *top = strtoul(text, NULL, 10);  // Too many digits give the most there can be.
  if (*top > 0 && text[strspn(text, "0123456789")] == '\0') return true;
  return error_set(error, "--top needs a whole number above 0, not '%s'", text);
}
