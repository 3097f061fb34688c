// --jit-log: what was compiled, and where compiled code is left or is slower than it might be.
//
// The compiler works a few instructions at a time, thousands of times, and a loop may leave
// compiled code at every turn. So the log counts *findings*: something that happened at one line,
// for one reason. Each is written the first time, and the summary has the counts. The report shows
// the same table.

#ifndef NESTBOX_RUNTIME_JIT_JIT_LOG_H
#define NESTBOX_RUNTIME_JIT_JIT_LOG_H

#include "runtime/kernel/runtime.h"

// Appends an object with the totals, and the findings that cost time. It needs --report.
void jit_log_append_json(Runtime *runtime, Buffer *out);

#endif
