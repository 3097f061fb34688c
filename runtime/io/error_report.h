// How the command-line VM shows a script's errors.
//
// In a file or a pipe a message is written byte for byte, since editors and tests parse it. On a
// terminal it gets colour, and its control characters are escaped: a message often quotes a
// program's input, which must not be able to drive the terminal.

#ifndef NESTBOX_RUNTIME_IO_ERROR_REPORT_H
#define NESTBOX_RUNTIME_IO_ERROR_REPORT_H

#include "vm/compiler/compiler.h"

// The VM's hook.
void error_report_compile(Thread *thread, const CompileError *error);
// Shows the error, and then `details`, which begin with its trace. `thread_name` is NULL for the
// main script's.
void error_report_uncaught(Thread *thread, const char *thread_name, Value error,
                           const Buffer *details);

// Appends text with all control characters escaped but newlines and tabs.
void error_report_append_harmless(Buffer *out, const char *text, size_t length);

#endif
