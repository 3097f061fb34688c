// The operating system's threads: starting them, telling them apart, and minding their stacks.

#ifndef NESTBOX_BASE_OS_THREAD_H
#define NESTBOX_BASE_OS_THREAD_H

#include <pthread.h>

#include "base/error.h"

// The new thread blocks signals, which are for the signal catcher or the host's own threads to
// take. `name` shows in top and in debuggers. The caller joins or detaches.
MUST_CHECK bool os_thread_start(pthread_t *handle, const char *name, void *(*run)(void *),
                                void *argument, Error *error);
// The same, but it has the caller's mask.
MUST_CHECK bool os_thread_start_unmasked(pthread_t *handle, const char *name, void *(*run)(void *),
                                         void *argument, Error *error);

// Joins a thread only if it has ended already.
bool os_thread_try_join(pthread_t handle);

// The calling thread's id and name, as top and debuggers show them. `name` is kept on failure.
enum { OS_THREAD_NAME_SIZE = 16 };
int os_thread_id(void);
void os_thread_get_name(char name[OS_THREAD_NAME_SIZE]);

// Sends a signal to each thread of the process.
void os_threads_signal(int number);
// Has the kernel send one to the process after a time. It is safe in a signal handler.
MUST_CHECK bool os_threads_signal_later(int number, int seconds);

// Makes every running thread of the process execute a memory fence, once that has been enabled.
// Either may be refused at any time, by an old kernel or by a sandbox.
MUST_CHECK bool os_threads_enable_fence(void);
MUST_CHECK bool os_threads_fence(void);

// For a thread that wakes often and works for microseconds: asks the kernel to run it on time, even
// if that means taking the processor from another. It needs no privilege, and may be ignored.
void os_thread_ask_for_prompt_wakes(void);
// The opposite: when woken, it never takes the processor from its waker.
void os_thread_ask_for_late_wakes(void);

// The processor that the calling thread is on, or -1. This makes no system call.
int os_thread_core(void);
// Keeps a caller that has asked for prompt wakes on `core`, where another thread runs. If it would
// have to wait for that thread there, it gets back the cores that it had at first.
void os_thread_share_core(int kernel_id, int core);
// Lets a thread that is about to be joined run wherever the caller may.
void os_thread_lend_cores(pthread_t handle);

// How many processors the calling thread may run on, or 0 if that is not known.
size_t os_thread_core_count(void);

// For C code that recurses as deep as its input says, on a host's thread whose stack may be small.
// Tells whether what is left is only enough for a collection and an error report.
bool os_thread_is_stack_low(void);

// Ends the calling thread's work for good, without running any more of its code.
_Noreturn void os_thread_park_forever(void);

#endif
