// The process's standard output and standard error, in one order.
//
// Standard output is buffered unless it is a terminal, and is flushed before anything goes to
// standard error. Each call writes its text whole, so the lines of two threads do not mix.

#ifndef NESTBOX_BASE_CONSOLE_H
#define NESTBOX_BASE_CONSOLE_H

#include "base/buffer.h"

// These return 0, or the errno value of the first write to that stream that failed.
int console_write(const char *bytes, size_t length, bool add_newline);
int console_flush(void);
// For a reader that is no terminal, and yet shows each line as it comes.
void console_stop_buffering(void);
// Takes no lock, so it is sure only of what this thread has written or waited for.
bool console_has_pending(void);
int console_write_error(const char *bytes, size_t length);

// Writes and flushes a command's whole answer, unless memory ran out while it was being made.
ExitStatus console_answer(const Buffer *text, Error *error);

// Prints "nestbox: ", the message made printable, and a newline on standard error.
void console_notice(const char *format, ...) PRINTF_LIKE(1, 2);

// Says that a diagnostic wrote a file, and that `command PATH` opens it.
void console_notice_wrote(const char *what, const char *path, const char *command);
// Turns those notices off or on again, for the calling thread.
void console_hide_wrote_notices(bool are_hidden);

// Tells whether `fd` is a terminal that takes colour, and NO_COLOR is not set.
bool console_has_color(int fd);

// Returns the width of the terminal on `fd`, or else $COLUMNS, or else 80.
int console_width(int fd);

// Shows how far a job has come, on standard error if that is a terminal, once a second has passed.
typedef struct {
  const char *job;
  int64_t next_update_ns;
  bool is_shown;
} Progress;

Progress progress_begin(const char *job);
// Reads the clock, so call it for a batch of work at a time. `total` is 0 if unknown.
void progress_update(Progress *progress, uint64_t done, uint64_t total);
void progress_end(Progress *progress);

#endif
