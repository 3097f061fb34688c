// Mutexes with a place in one lock order, and condition variables on the monotonic clock.
//
// A thread may take a lock only if its level comes later in LockLevel than that of every lock the
// thread holds, which rules out deadlock among them. Debug builds check this at each acquisition.
//
// In a forked child, every lock is free and nobody is waiting: see base/fork.h.

#ifndef NESTBOX_BASE_MUTEX_H
#define NESTBOX_BASE_MUTEX_H

#include <pthread.h>

#include "base/macros.h"

typedef enum {
  LOCK_WAKING,       // Starting a runtime again in a forked child.
  LOCK_PROCESS,      // What the runtimes of one process share.
  LOCK_RUNTIME,      // A runtime's life cycle.
  LOCK_CONTROL,      // Starting and stopping a diagnostic.
  LOCK_WORLD,        // The list of VMs, and the right to stop them all for the collector.
  LOCK_COMPILER,     // Modules and their variables.
  LOCK_SYMBOLS,      // Method signatures.
  LOCK_THREAD_LIST,  // Threads, and the requests made of them. Checkpoints run under it.
  LOCK_MONITORS,     // Monitors and channels.
  LOCK_REFERENCES,   // Reference tables.
  LOCK_COLLECTIONS,  // Who listens to the collector. Listeners run under it.
  LOCK_DAEMON,       // A background thread's queue and stop flag.
  LOCK_DIAGNOSTIC,   // The data that a diagnostic gathers.
  LOCK_LEAF,         // Any other lock, under which at most a trace or console line is written.
  LOCK_GC_CYCLE,     // These four are the concurrent collector's, whose barrier may run anywhere.
  LOCK_GC_ROOTS,
  LOCK_GC_MARKER,
  LOCK_GC_CELLS,
  LOCK_TRACE,
  LOCK_CONSOLE,
} LockLevel;

typedef struct {
  pthread_mutex_t handle;
  LockLevel level;
  uint32_t generation;
} Mutex;

#define MUTEX_INITIALIZER(level) \
  { PTHREAD_MUTEX_INITIALIZER, level, 0 }
// For one that is seldom held for longer than it would take to sleep and be woken.
#define SPINNING_MUTEX_INITIALIZER(level) \
  { PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, level, 0 }

void mutex_init(Mutex *mutex, LockLevel level);
void mutex_destroy(Mutex *mutex);
Mutex *mutex_lock(Mutex *mutex);
MUST_CHECK bool mutex_try_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);

// For a fork's hooks, which hold several locks of one level. The child need not unlock.
void mutex_lock_for_fork(Mutex *mutex);
void mutex_unlock_after_fork(Mutex *mutex);

static inline void mutex_leave_scope(Mutex **mutex) { mutex_unlock(*mutex); }

// Holds the mutex until the end of the block.
#define SCOPED_LOCK(mutex) SCOPED(Mutex *, mutex_leave_scope) = mutex_lock(mutex)

typedef struct {
  pthread_cond_t handle;
  uint32_t generation;
} Condition;

void condition_init(Condition *condition);
void condition_destroy(Condition *condition);
void condition_wait(Condition *condition, Mutex *mutex);
// Returns false once the deadline has passed.
bool condition_wait_until(Condition *condition, Mutex *mutex, int64_t deadline_ns);
void condition_broadcast(Condition *condition);

#endif
