// The world: every thread of every VM in the process, as the concurrent collector sees them.
//
// They share one heap, so a pause suspends all the thread lists, one after another. Meanwhile it
// marks the fibers that are running, and the C locals in SCOPED_KEEP.
//
// Registers are written with no barrier, so a fiber must be marked before it runs again. Parked
// ones may be a million, and are left out of the pause. Each is marked later by whoever comes
// first: the marker, or the thread that resumes it. Only live registers count (frames.h).

#ifndef NESTBOX_VM_WORLD_H
#define NESTBOX_VM_WORLD_H

#include "vm/thread_list.h"

// Guards the chain of lists. Whoever suspends them all holds it meanwhile, be that the collector or
// a fork, so that two never get half each.
extern Mutex world_lock;
extern ThreadList *world_first;

#define FOR_EACH_THREAD_LIST(list) \
  for (ThreadList *list = world_first; list; list = list->next_in_world)

// The caller must not be runnable in any VM, since these wait for a pause to end.
void world_add(ThreadList *list);
void world_remove(ThreadList *list);

// Suspends one VM's threads until the end of the block, which runs a host's code. That code may
// fork, or make, use and free other VMs, all of which take the lock. So no other thread may hold
// the lock and wait for this suspension: whoever means to stop the world waits for it beforehand.
#define SCOPED_SUSPEND_FOR_CALLBACK(list, self) \
  SCOPED(ThreadList *, world_resume_after_callback) = world_suspend_for_callback(list, self)
ThreadList *world_suspend_for_callback(ThreadList *list, Thread *self);
void world_resume_after_callback(ThreadList **list);
// That wait. The caller holds the lock, and lets go of it meanwhile.
void world_await_callbacks(void);

// Goes up by two in each cycle. A fiber's `marked_in` is one less while it is being marked.
extern __attribute__((visibility("hidden"))) uint32_t world_cycle;

// For a thread that has just claimed a parked fiber.
ALWAYS_INLINE void world_before_resuming(Fiber *fiber) {
  if (gc_is_in_cycle() && LOAD_ACQUIRE(fiber->marked_in) != world_cycle) gc_shade_stack(fiber);
}

#endif
