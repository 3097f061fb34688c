// What the name before the cursor could become.
//
// Completion never runs script code. After a dot it offers the methods of the receiver if that is a
// module variable or a literal, and otherwise every method name that the VM has seen.

#ifndef NESTBOX_RUNTIME_CLI_COMPLETION_H
#define NESTBOX_RUNTIME_CLI_COMPLETION_H

#include "runtime/kernel/options.h"
#include "vm/module.h"

typedef struct {
  const char *typed;  // The start of the name, within the line.
  size_t typed_length;
  TextList names;        // Sorted and distinct. A method that takes arguments ends with "(".
  size_t common_length;  // Of the start that they all share.
} Completions;

// `line` ends at the cursor, and the thread is runnable. If memory runs out, some names are
// missing.
Completions completions_find(Thread *thread, const Module *module, const char *line, size_t length);
void completions_free(Completions *completions);

// Appends the names in as many columns as fit.
void completions_format(const Completions *completions, int width, Buffer *out);

#endif
