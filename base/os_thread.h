// The operating system's threads: starting them, and minding their stacks.

#ifndef NESTBOX_BASE_OS_THREAD_H
#define NESTBOX_BASE_OS_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "base/error.h"

// The new thread blocks signals, which are for the signal catcher or the host's own threads to
// take. `name` shows in top and in debuggers. The caller joins or detaches.
MUST_CHECK bool os_thread_start(pthread_t *handle, const char *name, void *(*run)(void *),
                                void *argument, Error *error);
// The same, but it has the caller's mask, and so has any program that it starts.
MUST_CHECK bool os_thread_start_unmasked(pthread_t *handle, const char *name, void *(*run)(void *),
                                         void *argument, Error *error);
// Blocks all but those that are aimed at one thread. `before` may be NULL.
void os_thread_block_signals(sigset_t *before);

// For a thread that wakes often and works for microseconds: asks the kernel to run it on time, even
// if that means taking the processor from another. It needs no privilege, and may be ignored.
void os_thread_ask_for_prompt_wakes(void);

// For C code that recurses as deep as its input says, on a host's thread whose stack may be small.
// Tells whether what is left is only enough for a collection and an error report.
bool os_thread_is_stack_low(void);

// Ends the calling thread's work for good, without running any more of its code.
_Noreturn void os_thread_park_forever(void);

#endif
