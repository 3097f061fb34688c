// Fibers: making them, growing their stacks, and switching between them.
//
// A thread owns its running fiber and the chain of callers behind it. A fiber with no owner is
// suspended, and any thread may claim it, atomically. Since a call needs a fiber that is outside
// the chain and has no caller, chains never form a cycle.
//
// A switch leaves the new fiber in `thread->fiber` and returns VALUE_SWITCHED, or else raises an
// error and returns VALUE_FAILED. The running fiber's `pc` and `registers` must have been saved.

#ifndef NESTBOX_VM_FIBER_H
#define NESTBOX_VM_FIBER_H

#include "vm/thread.h"

// Returns a fiber whose first frame will run `function`, or NULL after raising an error. The caller
// fills in the frame's receiver and arguments.
Fiber *fiber_new(Thread *thread, Function *function);

// Tells fibers apart where an address cannot: one may take the place of another that was collected,
// and a root fiber is used again for the next run. The fiber must be the caller's, or be stopped.
uint64_t fiber_id(Fiber *fiber);

// Returns what the fiber's function has returned, if the fiber has yet to finish; otherwise null.
// For that one instruction it has no frame, so no walk of its registers finds the value.
Value fiber_pending_result(const Fiber *fiber);

// Tells whether no thread is running it, or a fiber that it called.
bool fiber_is_parked(const Fiber *fiber);

// Keeps a parked fiber and its callers still, so that their frames can be read while other threads
// run. Fails if one of them is running, except on `thread`, which is the caller's own or is held.
MUST_CHECK bool fiber_hold(const Thread *thread, Fiber *fiber);
void fiber_let_go(Fiber *fiber);

// Starts a run on a new or reused root fiber, whose first frame gets `count` arguments.
MUST_CHECK bool fiber_enter_root(Thread *thread, Function *function, const Value *args,
                                 size_t count);
// Goes back to the fiber, if any, that was running before the run.
void fiber_leave_run(Thread *thread, Fiber *outer_fiber);
// For a thread that no longer exists: fails every fiber of its runs, with no error.
void fiber_abandon_runs(Thread *thread);

// Makes room for `count` registers from the running fiber's innermost frame on. The stack may move.
MUST_CHECK bool fiber_reserve(Thread *thread, size_t count);

// For a native frame: gives it at least `count` slots, the new ones null, and returns the first.
Value *fiber_ensure_native_slots(Thread *thread, size_t count);

Value fiber_call(Thread *thread, Fiber *fiber, Value argument, bool is_try);
Value fiber_transfer(Thread *thread, Fiber *fiber, Value argument);
Value fiber_yield(Thread *thread, Value result);
Value fiber_suspend(Thread *thread);
// The running fiber's function has returned.
Value fiber_finish(Thread *thread, Value result);

// Tells whether a `try` in the running chain would take an error.
bool fiber_will_catch(const Thread *thread);
// Fails the running fiber and its callers with `error`. If `can_catch`, that stops at a `try`,
// which returns the error; otherwise no fiber is left running.
void fiber_unwind(Thread *thread, Value error, bool can_catch);

#endif
