// Who ends the runtime, and how.
//
// Any thread may ask at any time, and several may at once: the script ends just as a signal comes,
// or two threads call Process.exit. The first to ask runs the stages. One that asks while the first
// is still waiting for the script's threads hands over its ending and status, which ends that wait.
// Any later than that changes nothing.
//
//   STARTING -> RUNNING -> WAITING_FOR_THREADS -> STOPPING -> ENDED

#ifndef NESTBOX_RUNTIME_KERNEL_LIFE_CYCLE_H
#define NESTBOX_RUNTIME_KERNEL_LIFE_CYCLE_H

#include "base/clock.h"
#include "runtime/kernel/runtime.h"

typedef enum {
  ENDING_NORMAL,  // The only one that waits for the script's other threads.
  ENDING_ERROR,
  ENDING_EXIT,  // Process.exit, or a host's exit.
  ENDING_SIGNAL,
  ENDING_TIMEOUT,
  ENDING_FAILED_START,
} Ending;

// How long a finalizer may hold up any end but a normal one.
#define HURRIED_PATIENCE_NS NS_PER_SECOND

// What one stage leaves for another. Only the thread that runs them uses it.
typedef struct {
  Thread *thread;  // That thread's own, if it has one.
  bool did_attach;
  bool will_exit;          // It ends the process itself, and so never returns to its caller.
  bool is_process_ending;  // Other threads read this one too. Atomic.
  size_t abandoned_count;
  bool has_thread_in_native_code;  // Under a call from a script, or in a finalizer.
  ARRAY(Value) values_in_use;      // The arguments of such calls, which must not be finalized.
  bool lost_count;                 // Memory ran out while listing them.
} Shutdown;

// The first step of start-up. `run_stages` is the table in runtime/shutdown.c.
MUST_CHECK bool life_cycle_start(Runtime *runtime, void (*run_stages)(Runtime *runtime),
                                 Error *error);
// The last step of a start-up that has succeeded. Until then, an end from outside waits.
void life_cycle_open(Runtime *runtime);

// In a forked child, where only the calling thread is left. Returns false if the runtime is of no
// use there, because it was stopping or another thread was starting it.
bool life_cycle_inherit(Runtime *runtime);

// Runs the stages and frees the runtime. Returns `status`, or 74 if that was 0 and some output
// could not be written. The caller need not be attached, and may be inside a foreign method if it
// never goes back to the script. If another thread is already running the stages, this waits.
//
// ENDING_EXIT means that the process is about to end, so the Runtime and the other threads' Threads
// stay allocated for whoever still holds them.
int runtime_destroy(Runtime *runtime, Ending ending, int status);
// Its two halves. The second frees nothing if another thread may still use the runtime.
int runtime_shut_down(Runtime *runtime, Ending ending, int status);
void runtime_free(Runtime *runtime);

// For a caller that knows that the process's exit runs the stages. On that thread it does not wait.
int life_cycle_await_end(const Runtime *runtime);

// As runtime_destroy, from any thread, even inside a FRAMED method, and then ends the process.
_Noreturn void runtime_exit(Runtime *runtime, Ending ending, int status);

// A normal end waits until there has been a release for every hold. A thread that is not a daemon
// has one from before it is born. A forked child starts with none.
void life_cycle_hold(Runtime *runtime);
void life_cycle_release(Runtime *runtime);

// For the signal catcher and the timeout, which are not attached. If no other thread is ending the
// runtime, this does, and then ends the process. Otherwise it returns at once.
void life_cycle_end_from_outside(Runtime *runtime, Ending ending, int status);

// Tells whether shutdown is past its wait for the script's threads.
bool life_cycle_is_stopping(const Runtime *runtime);

// Tells whether the runtime is ending with its process.
bool life_cycle_is_process_ending(const Runtime *runtime);
// Tells whether a host's process is, even if another thread was already freeing the runtime.
bool life_cycle_is_host_exiting(const Runtime *runtime);
// While this is set, that `exit` waits only so long.
void life_cycle_set_waiting_for_host(Runtime *runtime, bool waits_for_host);
// Once shutdown has begun, tells whether its stages are for another thread of this process.
bool life_cycle_is_ended_elsewhere(const Runtime *runtime);

// The rest is for the stages.
Shutdown *life_cycle_shutdown(const Runtime *runtime);
// Tells whether threads that shutdown has not waited for may still be running.
bool life_cycle_leaves_threads(const Runtime *runtime);
// Says in a few words why the runtime is ending.
const char *life_cycle_reason(const Runtime *runtime);
Ending life_cycle_ending(const Runtime *runtime);
int life_cycle_status(const Runtime *runtime);
void life_cycle_await_threads(Runtime *runtime);
// Takes the VM out of the runtime, or returns NULL if another thread may still reach it.
Vm *life_cycle_take_vm(Runtime *runtime);

#endif
