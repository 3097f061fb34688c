// What is in a reference table, and where it came from, as text for whoever is hunting a leak.
//
//   Newest:
//     Enemy instance
//   By class:
//       1,200  Enemy (40 distinct)
//   By place:
//       1,200  spawn (game+0x122c), from [main line 12] in update(_)

#ifndef NESTBOX_RUNTIME_REFERENCES_REFERENCE_REPORT_H
#define NESTBOX_RUNTIME_REFERENCES_REFERENCE_REPORT_H

#include "runtime/references/references.h"

// Appends the C function that holds the address `caller`, and the thread's line of script. Either
// may be NULL.
void reference_report_place(const Thread *thread, const void *caller, Buffer *out);

// Appends the totals, and the newest entries too if asked. The caller holds the table's lock.
// Places are given if the table has recorded them.
void reference_report_table(const Vm *vm, const GlobalTable *globals, bool shows_newest,
                            Buffer *out);

#endif
