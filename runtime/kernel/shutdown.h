// Every way in which a runtime ends.
//
// They all lead to the one table of stages in shutdown.c. Whoever asks first runs it, on whatever
// thread that is; life_cycle.c settles who that is, and what becomes of those who ask later.

#ifndef NESTBOX_RUNTIME_KERNEL_SHUTDOWN_H
#define NESTBOX_RUNTIME_KERNEL_SHUTDOWN_H

#include "runtime/kernel/runtime.h"

typedef enum {
  ENDING_NORMAL,  // The only one that waits for the script's other threads.
  ENDING_ERROR,
  ENDING_EXIT,  // Process.exit, or a host's exit.
  ENDING_SIGNAL,
  ENDING_TIMEOUT,
  ENDING_FAILED_START,
} Ending;

// The first step of start-up. From here on a signal waits until it can be acted on in order.
MUST_CHECK bool life_cycle_start(Runtime *runtime, Error *error);
// The last step of a start-up that has succeeded. It does not return if such a signal has come.
void life_cycle_open(Runtime *runtime);

// Runs the stages and frees the runtime. Returns `status`, or 74 if that was 0 and some output
// could not be written. The caller need not be attached, and may be inside a foreign method if it
// never goes back to the script. If another thread is already running the stages, this waits.
//
// ENDING_EXIT means that the process is about to end, so the Runtime and the other threads' Threads
// stay allocated for whoever still holds them.
int runtime_destroy(Runtime *runtime, Ending ending, int status);

// The same from any thread, even inside a FRAMED method, and then ends the process.
_Noreturn void runtime_exit(Runtime *runtime, Ending ending, int status);

// For life_cycle.c.
void shutdown_run_stages(Runtime *runtime);

#endif
