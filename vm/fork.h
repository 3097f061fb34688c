// What a fork does to the threads of every VM in the process.
//
// They are suspended first, so that the child gets each VM as it is between two instructions. There
// all but the one that forked leave the list, and the fibers that they were running have failed.
// Listeners are dropped before that, unless they say that they survive.

#ifndef NESTBOX_VM_FORK_H
#define NESTBOX_VM_FORK_H

#include "vm/thread_list.h"

// A child inherits a VM from when it is made until its threads are evicted. Ignoring it twice is
// fine.
void vm_heed_forks(Vm *vm);
void vm_ignore_forks(ThreadList *list);

#endif
