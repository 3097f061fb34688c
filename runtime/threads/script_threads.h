// The threads that scripts start and see, from birth to join.
//
// Three things stand for one thread. The script's `Thread` object may outlive it, and keeps its
// outcome. The VM's Thread exists while it is attached. A ScriptThread, private to this module,
// links the two, and lasts until the OS thread has been joined.
//
// An error that ends a thread belongs to whoever joins it, but there is no telling whether anyone
// will, and a program whose worker has died may well wait for ever. So a failed thread lingers for
// a second. If it has not been joined by then, or shutdown comes first, it prints the error.
//
// A function that takes a Thread needs it runnable, and an `object` is an instance of the `thread`
// module's class of that name.

#ifndef NESTBOX_RUNTIME_THREADS_SCRIPT_THREADS_H
#define NESTBOX_RUNTIME_THREADS_SCRIPT_THREADS_H

#include "runtime/kernel/runtime.h"

extern const BuiltinModule THREAD_MODULE;

// Counts the threads that were given no name, from 1.
size_t script_threads_next_number(Runtime *runtime);

// These return VALUE_FAILED after raising an error.

// Starts a thread that calls `function`, and returns `object`, which must be new.
Value script_thread_launch(Thread *thread, Instance *object, Value function, bool is_daemon);
// Makes a new `object` stand for the calling thread, which no script started, and returns it.
Value script_thread_adopt(Thread *thread, Instance *object);
// Returns the thread's result, or raises its error. The caller is in a FRAMED method.
Value script_thread_join(Thread *thread, Instance *object);

// Returns the calling thread's object, or null if it has none yet.
Value script_thread_current(const Thread *thread);
void script_thread_interrupt(Thread *thread, Instance *object);
const char *script_thread_state(Thread *thread, Instance *object);

// Lets those who join the calling thread go on, if it has been adopted.
void script_threads_end_adopted(Thread *thread);

// Returns the thread that `thread` is joining, or NULL. All threads are suspended.
const Thread *script_threads_joined_by(const Thread *thread);

#endif
