// Where a diagnostic writes text as the script runs: to its option's file, or else to standard
// error. It starts out zeroed, and has no lock.

#ifndef NESTBOX_RUNTIME_KERNEL_LOG_FILE_H
#define NESTBOX_RUNTIME_KERNEL_LOG_FILE_H

#include "base/output_file.h"
#include "runtime/kernel/runtime.h"

typedef struct {
  const char *title;  // Such as "the GC log". NULL unless it is open.
  const char *path;
  OutputFile *file;  // NULL for standard error.
} LogFile;

// Leaves it closed if the option is off.
MUST_CHECK bool log_file_open(LogFile *log, const char *title, const OptionalFile *option,
                              Error *error);

// The rest do nothing to one that is closed.

// An earlier run's file is spared until this, which is for `after_start_up`.
void log_file_release(const LogFile *log);
void log_file_write(const LogFile *log, const Buffer *text);
// Says what was written, or why it could not be.
void log_file_close(LogFile *log, Runtime *runtime);

#endif
