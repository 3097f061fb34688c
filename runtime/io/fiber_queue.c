#include "runtime/io/fiber_queue.h"

static bool precedes(const WaitingFiber *a, const WaitingFiber *b) {
  return a->rank != b->rank ? a->rank < b->rank : a->ticket < b->ticket;
}

static void put(WaitingFiber *item, WaitingFiber waiter) {
  HEAP_STORE(item->fiber, waiter.fiber);
  *item = waiter;
}

// Moves the hole at `index` up or down to where `waiter` belongs, and fills it.
static void place(FiberQueue *queue, size_t index, WaitingFiber waiter) {
  WaitingFiber *items = queue->items;
  for (; index > 0 && precedes(&waiter, &items[(index - 1) / 2]); index = (index - 1) / 2) {
    put(&items[index], items[(index - 1) / 2]);
  }
  for (size_t child = 2 * index + 1; child < queue->count; child = 2 * index + 1) {
    if (child + 1 < queue->count && precedes(&items[child + 1], &items[child])) child++;
    if (!precedes(&items[child], &waiter)) break;
    put(&items[index], items[child]);
    index = child;
  }
  put(&items[index], waiter);
}

static bool grow(FiberQueue *queue) {
  size_t capacity = MAX(queue->capacity * 2, 4);
  WaitingFiber *items = gc_allocate_table(capacity * sizeof *items);
  if (!items) return false;
  if (queue->count > 0) memcpy(items, queue->items, queue->count * sizeof *items);
  gc_free_root(queue->items);
  queue->items = items;
  queue->capacity = capacity;
  return true;
}

bool fiber_queue_add(FiberQueue *queue, WaitingFiber waiter) {
  if (queue->count == queue->capacity && !grow(queue)) return false;
  place(queue, queue->count++, waiter);
  return true;
}

WaitingFiber fiber_queue_remove(FiberQueue *queue, size_t index) {
  WaitingFiber removed = queue->items[index];
  WaitingFiber last = queue->items[--queue->count];
  HEAP_STORE(queue->items[queue->count].fiber, NULL);  // The collector scans the whole block.
  if (index < queue->count) place(queue, index, last);
  return removed;
}

void fiber_queue_clear(FiberQueue *queue) {
  gc_free_root(queue->items);
  *queue = (FiberQueue){0};
}
