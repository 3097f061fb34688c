// The C halves of the `io` module's classes, whose other halves are in io.wren.

#ifndef NESTBOX_RUNTIME_IO_IO_CLASSES_H
#define NESTBOX_RUNTIME_IO_IO_CLASSES_H

#include "vm/native.h"

// io_file.c
extern const NativeMethod FILE_METHODS[];
NativeFn file_allocate;
void file_finalize(void *payload);
// Returns the descriptor of an open File, or -1 after raising an error.
int file_expect_open(Thread *thread, Value file);

// io_file_system.c
extern const NativeMethod FILE_SYSTEM_METHODS[];

// io_streams.c
extern const NativeMethod STDIN_METHODS[], STDOUT_METHODS[], STDERR_METHODS[];
// Leaves raw mode, and gives back to a file the input that was read ahead.
void stdin_restore(void);

#endif
