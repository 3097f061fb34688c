// --coverage: which lines and methods have run.
//
// As a module is compiled, the first instruction of each line gets a mark (vm/marks.h). The thread
// that meets one notes the line and takes the mark off, so a line costs something once, and after
// that runs as if nobody were looking, in compiled code too. The price is that we learn whether a
// line ran, and not how often.

#ifndef NESTBOX_RUNTIME_COVERAGE_COVERAGE_H
#define NESTBOX_RUNTIME_COVERAGE_COVERAGE_H

#include "runtime/kernel/runtime.h"

// The shutdown stage: prints the table, or adds to the file.
void coverage_write(Runtime *runtime);

// For the report: adds an item for the module to a JSON array, if it has been measured.
void coverage_append_json(Runtime *runtime, const Module *module, bool has_text, Buffer *out);

#endif
