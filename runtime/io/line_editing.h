// Editing a line on a terminal, with a history that outlasts the process: libedit, as both the
// prompt and the debugger use it. The caller supplies the bytes, and so decides how to wait.

#ifndef NESTBOX_RUNTIME_IO_LINE_EDITING_H
#define NESTBOX_RUNTIME_IO_LINE_EDITING_H

#include <locale.h>
#include <stdio.h>

#include "base/buffer.h"
#include "runtime/io/libedit.h"

// Set the first two, and zero the rest.
typedef struct {
  bool (*read_byte)(void *context, char *byte);  // Returns false to give the line up.
  void *context;

  const Libedit *libedit;
  EditLine *state;  // NULL unless it has started.
  History *history;
  Buffer history_path;  // Empty if history is not kept.
  locale_t utf8;        // Source is UTF-8, whatever the user's locale says.
  const char *label;
  bool has_given_up;
} LineEditing;

// Fails if the two are no terminal that can do it, or libedit is missing. `history_suffix` is added
// to the name of the history's file.
bool line_editing_start(LineEditing *editing, FILE *in, FILE *out, const char *history_suffix);
// Also for one that has not started.
void line_editing_end(LineEditing *editing);

// Appends the line without its ending, or returns false if there is none.
bool line_editing_read(LineEditing *editing, const char *label, Buffer *line);

#endif
