// What the methods that make system calls for a script have in common.

#ifndef NESTBOX_RUNTIME_IO_SYSTEM_CALLS_H
#define NESTBOX_RUNTIME_IO_SYSTEM_CALLS_H

#include <errno.h>
#include <unistd.h>

#include "vm/thread.h"

// Makes a call that returns -1 on failure, in the native state, since a disk may take any time, and
// again if a signal interrupts it. Gives its result, or the negated errno value.
#define SYSTEM_CALL(thread, call)                 \
  ({                                              \
    SCOPED_STATE(thread, THREAD_NATIVE);          \
    long call_result = TEMP_FAILURE_RETRY(call);  \
    call_result < 0 ? -(long)errno : call_result; \
  })

// Raises the error for an errno value, in wren-cli's words, and returns VALUE_FAILED.
Value raise_system_error(Thread *thread, int code);

// Gives null for a SYSTEM_CALL that succeeded, and raises the error of one that did not.
Value null_or_system_error(Thread *thread, long result);

// Returns the path's bytes, or NULL after raising an error.
const char *expect_path(Thread *thread, Value value);

#endif
