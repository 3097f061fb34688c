// A priority queue of waiting fibers: a binary heap, in a GC table so that it keeps them alive.

#ifndef NESTBOX_RUNTIME_IO_FIBER_QUEUE_H
#define NESTBOX_RUNTIME_IO_FIBER_QUEUE_H

#include "runtime/io/scheduler.h"

typedef struct {
  Fiber *fiber;
  int64_t rank;     // The lowest comes first.
  uint64_t ticket;  // Breaks ties in order of arrival.
  int64_t deadline_ns;
  DescriptorWait descriptor;
} WaitingFiber;

// Starts out zeroed. `items[0]` is the first.
typedef struct {
  WaitingFiber *items;
  size_t count;
  size_t capacity;
} FiberQueue;

// Returns false if memory runs out.
MUST_CHECK bool fiber_queue_add(FiberQueue *queue, WaitingFiber waiter);
WaitingFiber fiber_queue_remove(FiberQueue *queue, size_t index);
// Also frees its memory.
void fiber_queue_clear(FiberQueue *queue);

#endif
