// The options as people read about them.
//
// One list, made from COMMAND_FLAGS and OPTION_TABLE, is behind --help, and behind the man page,
// the shells' completions and the manual's table, which packaging/describe_options.c writes.

#ifndef NESTBOX_RUNTIME_CLI_HELP_H
#define NESTBOX_RUNTIME_CLI_HELP_H

#include "runtime/kernel/options.h"

typedef struct {
  const OptionSpec *spec;
  char letter;        // Of its short form, or 0.
  bool starts_area;   // The one before it is in another area.
  const char *usage;  // Such as "--profile[=FILE]" or "-e, --eval=CODE".
  const char *text;   // What it does, and its default.
} HelpEntry;

typedef void HelpVisitor(const HelpEntry *entry, void *context);

// Returns false if memory ran out.
MUST_CHECK bool help_visit_options(HelpVisitor *visit, void *context);

// Appends what --help shows, in lines of at most `width` columns unless one word is longer.
void help_format(int width, bool has_color, Buffer *out);

#endif
