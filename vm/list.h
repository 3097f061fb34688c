// Lists. Read `store` once with list_store, and check indexes against that store's own count.
//
// A function that allocates returns NULL or false after raising an error.

#ifndef NESTBOX_VM_LIST_H
#define NESTBOX_VM_LIST_H

#include "vm/allocate.h"

#define LIST_MAX_COUNT ((size_t)INT32_MAX)

// Shared by all lists that have never held a value. Nothing writes to a store with no capacity.
extern __attribute__((visibility("hidden"))) const ListStore LIST_EMPTY_STORE;

ALWAYS_INLINE ListStore *list_store(const List *list) { return LOAD_RELAXED(list->store); }
ALWAYS_INLINE size_t store_count(const ListStore *store) { return LOAD_ACQUIRE(store->count); }
ALWAYS_INLINE size_t list_count(const List *list) { return store_count(list_store(list)); }

// For lists that only the VM holds, and that never shrink.
ALWAYS_INLINE Value list_at(const List *list, size_t index) {
  return list_store(list)->values[index];
}

// Returns a list of `count` nulls. A caller that fills them in publishes again.
List *list_new(Thread *thread, size_t count);
List *list_of(Thread *thread, const Value *values, size_t count);

// Returns a store with room for `extra` values after the `count` that the caller saw in `store`.
ListStore *list_grow(Thread *thread, List *list, const ListStore *store, size_t count,
                     size_t extra);

MUST_CHECK ALWAYS_INLINE bool list_add(Thread *thread, List *list, Value value) {
  ListStore *store = list_store(list);
  size_t count = store_count(store);
  if (UNLIKELY(count == store->capacity) && !(store = list_grow(thread, list, store, count, 1))) {
    return false;
  }
  STORE_RELEASE(store->values[count], value);
  STORE_RELEASE(store->count, (uint32_t)count + 1);
  return true;
}

MUST_CHECK bool list_add_all(Thread *thread, List *list, const Value *values, size_t count);
// An index past the end appends.
MUST_CHECK bool list_insert(Thread *thread, List *list, size_t index, Value value);
// Returns the value, or null if the index is past the end.
Value list_remove_at(List *list, size_t index);
// For after each removal: shrinks a large store that is now nearly empty, if there is memory for
// it.
void list_trim(Thread *thread, List *list);
void list_clear(List *list);

// memmove for values, which never shows another thread half of one.
void values_move(Value *to, const Value *from, size_t count);

#endif
