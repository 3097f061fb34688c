// Getting at other threads: a checkpoint visits each one in turn, and suspend-all stops them all.
//
// Either way a thread is seen only between two instructions, or in a native frame, where its stack
// can be walked and its live registers are known. `self` is the caller's Thread, or NULL if it has
// none. The caller must hold no lock from LOCK_COMPILER on.

#ifndef NESTBOX_VM_SAFEPOINT_H
#define NESTBOX_VM_SAFEPOINT_H

#include "vm/thread_list.h"

// Runs `checkpoint` once for every thread, under the thread list's lock. A runnable thread runs it
// itself, and the caller waits at a barrier for that; for any other, the caller runs it on its
// behalf. Returns how many threads had not answered by the deadline, and so never will.
size_t safepoint_run_checkpoint(ThreadList *list, Thread *self, CheckpointFn *checkpoint,
                                void *context, int64_t deadline_ns);

// Returns once no thread but `self` is runnable. Until the resume none will be, and none attaches
// or detaches. They may still pass between the other states, so what the list's lock guards in a
// Thread still needs that lock.
ThreadList *safepoint_suspend_all(ThreadList *list, Thread *self);
// The same, but at the deadline it lets them all run on, and returns false.
bool safepoint_try_suspend_all(ThreadList *list, Thread *self, int64_t deadline_ns);
void safepoint_resume_all(ThreadList *list);
// Tells whether the caller has suspended all threads.
bool safepoint_is_own_suspension(ThreadList *list);

static inline void safepoint_leave_scope(ThreadList **list) { safepoint_resume_all(*list); }

// Suspends all other threads until the end of the block, so that no path forgets to resume them.
#define SCOPED_SUSPEND_ALL(list, self) \
  SCOPED(ThreadList *, safepoint_leave_scope) = safepoint_suspend_all(list, self)

// A sample is a checkpoint that nobody waits for, so that it costs a running thread no system call.
// REQUEST_SAMPLE stands until this has sent EVENT_SAMPLE. A thread calls it between
// instructions with no lock, and at a change of state under the list's lock.
//
// Whoever holds that lock may call it on behalf of a thread that is not runnable, having made the
// request, then called safepoint_fence, and only then read the state.
void safepoint_answer_sample(Thread *thread);
void safepoint_fence(ThreadList *list);

// The rest is for thread_list.c, and runs under the list's lock.
bool safepoint_stop_threads(ThreadList *list, const Thread *self, ThreadRequest request,
                            int64_t deadline_ns);
void safepoint_withdraw_checkpoint(Thread *thread);

#endif
