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

#include "runtime/kernel/shutdown.h"

typedef enum {
  PHASE_STARTING,
  PHASE_RUNNING,
  PHASE_WAITING_FOR_THREADS,
  PHASE_STOPPING,
  PHASE_ENDED,
} Phase;

// What one stage leaves for another. Only the thread that runs them uses it.
typedef struct {
  Thread *thread;  // That thread's own, if it has one.
  bool did_attach;
  bool will_exit;  // It ends the process itself, and so never returns to its caller.
  bool is_process_ending;
  size_t abandoned_count;
  bool has_thread_in_run;      // Some thread is still under a call from a script to native code.
  ARRAY(Value) values_in_use;  // The arguments of such calls, which must not be finalized.
  bool lost_count;             // Memory ran out while listing them.
} Shutdown;

typedef struct LifeCycle {
  Mutex lock;  // Guards all but `shutdown`.
  Condition changed;
  Phase phase;
  Ending ending;
  int status;
  size_t holds;
  pthread_t ender;
  bool has_latecomer;  // Another thread asked too, and may still be looking at the Runtime.
  Shutdown shutdown;
} LifeCycle;

// A normal end waits until there has been a release for every hold. A thread that is not a daemon
// has one from before it is born.
void life_cycle_hold(Runtime *runtime);
void life_cycle_release(Runtime *runtime);

// For the signal catcher and the timeout, which are not attached. If no other thread is ending the
// runtime, this does, and then ends the process. Otherwise it returns at once.
void life_cycle_end_from_outside(Runtime *runtime, Ending ending, int status);

// Tells whether shutdown is past its wait for the script's threads.
bool life_cycle_is_stopping(const Runtime *runtime);

// The rest is for the stages.
Ending life_cycle_ending(const Runtime *runtime);
void life_cycle_await_threads(Runtime *runtime);
// Takes the VM out of the runtime, or returns NULL if another thread may still reach it.
Vm *life_cycle_take_vm(Runtime *runtime);

#endif
