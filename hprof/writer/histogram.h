// Counting the objects that a dump would have, without writing one. All other threads must be
// suspended. Both functions return false if memory runs out.

#ifndef NESTBOX_HPROF_WRITER_HISTOGRAM_H
#define NESTBOX_HPROF_WRITER_HISTOGRAM_H

#include "vm/vm.h"

// Appends a table of classes, the most bytes first, in the layout of `jmap -histo`. An object's
// bytes include its storage.
MUST_CHECK bool histogram_append(Vm *vm, Buffer *out);

// Counts the objects of exactly this class.
MUST_CHECK bool histogram_count(Vm *vm, const Class *class, uint64_t *count);

// Adds up the bytes of all its rows.
MUST_CHECK bool histogram_total(Vm *vm, uint64_t *bytes);

#endif
