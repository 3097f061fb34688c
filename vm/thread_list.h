// The threads of one VM: how they join and leave it, and how shutdown gets rid of them.

#ifndef NESTBOX_VM_THREAD_LIST_H
#define NESTBOX_VM_THREAD_LIST_H

#include "base/error.h"
#include "vm/events.h"

typedef void CheckpointFn(Thread *thread, void *context);

struct ThreadList {
  Mutex lock;         // Guards the rest.
  Condition changed;  // Broadcast at every change that someone may be waiting for.
  // The end of a suspension. Were the suspended to wait on `changed`, each would wake all the
  // others.
  Condition resumed;
  Thread *first, *last;  // In order of attachment.
  uint32_t last_id;
  uint32_t being_born;  // Threads that have been started but are not in the list yet.
  bool is_shutting_down;
  bool has_membarrier;
  bool has_abandoned_threads;
  size_t allocation_sample_interval_bytes;
  Listeners listeners;

  // One checkpoint or suspension is under way at a time.
  bool is_operation_under_way;
  bool is_suspending;
  pthread_t suspender;
  CheckpointFn *checkpoint;
  void *checkpoint_context;
  size_t unanswered;
  bool is_evicted;  // So there are no threads, and a suspension holds nothing up. Atomic.

  // Guarded by world_lock.
  bool is_suspended_for_callback;
  ThreadList *next_in_world;
  struct {
    Vm *vm;          // NULL unless a child would inherit it.
    Thread *thread;  // That of the thread that is forking, if it has one.
    bool has_suspended;
  } fork;
};

// The caller holds the list's lock, or has suspended all threads.
#define FOR_EACH_THREAD(thread, list) \
  for (Thread *thread = (list)->first; thread; thread = thread->next)

ThreadList *thread_list_new(void);

// Sets how often every thread, now and later, samples its allocations. 0 turns that off.
void thread_list_sample_allocations(ThreadList *list, size_t interval_bytes);

// A parent announces a child before it starts the OS thread, so that shutdown can wait for a thread
// that is not in the list yet. This returns false once the VM is shutting down. The child then
// attaches with THREAD_WAS_ANNOUNCED; if it could not be started, the parent cancels.
MUST_CHECK bool thread_list_announce_birth(ThreadList *list);
void thread_list_cancel_birth(ThreadList *list);

typedef enum {
  THREAD_ORDINARY = 0,
  THREAD_DAEMON = 1,
  THREAD_WAS_ANNOUNCED = 2,
  // Shutdown frees the Thread of one that is native and outside any run, so a thread whose life is
  // not in a host's hands is runnable from the moment it attaches until it detaches.
  THREAD_STARTS_RUNNABLE = 4,
} AttachFlags;

// Makes the calling OS thread known to the VM. Unless a flag says otherwise it starts out native.
Thread *thread_attach(Vm *vm, const char *name, AttachFlags flags, Error *error);
// Frees the thread, which must be outside any run. It may be in any state.
void thread_detach(Thread *thread);

// Returns the calling OS thread's Thread, or NULL if it is not attached.
Thread *thread_list_find_current(ThreadList *list);
// For a caller that will answer no more requests, so that nobody waits for it.
void thread_list_excuse_current(ThreadList *list);

// Waits for the threads being born, and then refuses new ones.
void thread_list_close(ThreadList *list);

// Asks every thread but `self` to stop, as thread_request_stop does. The caller has suspended all
// threads. Those that are parked are woken by the resume, since before it they could only queue.
void thread_list_request_stop(ThreadList *list, const Thread *self, const char *message);

// After that, waits until each of them has detached or is in code that is not ours, from which it
// may never return. Like a suspension, it needs no timeout and does not poll.
void thread_list_await_stop(ThreadList *list, const Thread *self);

typedef struct {
  // The process is ending, so threads outside any run may still be about to use their Thread.
  bool abandons_idle_threads;
  // Optional. Sees each abandoned thread but the caller's own, under the list's lock.
  CheckpointFn *on_abandon;
  void *context;
} Eviction;

// Empties a closed list. A thread outside any run is freed. One that is still in native code is
// abandoned: it keeps its Thread, and is parked for good if it ever comes back. Returns how many
// were. The caller's own thread, if it has one, goes too, and is not counted. So do the listeners.
size_t thread_list_evict(ThreadList *list, Eviction eviction);

// Evicts the threads, if that is still to do, and frees the list unless an abandoned one needs it.
size_t thread_list_delete(ThreadList *list);

#endif
