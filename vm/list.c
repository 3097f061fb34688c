#include "vm/list.h"

#include "vm/errors.h"

enum { MIN_CAPACITY_TO_TRIM = 8192, SPARSE_SHARE = 16 };

const ListStore LIST_EMPTY_STORE;

// Two values, which the machine moves at once. Volatile keeps the loops from becoming memmove.
typedef volatile Value ValuePair __attribute__((vector_size(16), aligned(8)));

void values_move(Value *to, const Value *from, size_t count) {
  if (to < from || to >= from + count) {
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + 2 <= count; i += 2) *(ValuePair *)&to[i] = *(const ValuePair *)&from[i];
    if (i < count) STORE_RELAXED(to[i], LOAD_RELAXED(from[i]));
  } else {
    size_t i = count;
#pragma GCC unroll 4
    for (; i >= 2; i -= 2) *(ValuePair *)&to[i - 2] = *(const ValuePair *)&from[i - 2];
    if (i > 0) STORE_RELAXED(to[0], LOAD_RELAXED(from[0]));
  }
}

ALWAYS_INLINE ListStore *store_new(Thread *thread, size_t count, size_t capacity) {
  if (UNLIKELY(capacity > LIST_MAX_COUNT)) {
    raise_out_of_memory(thread);
    return NULL;
  }
  capacity |= 1;  // With the header, that fills the last granule.
  ListStore *store = allocate_storage(thread, thread->core.list, GC_SCANNED,
                                      sizeof *store + capacity * sizeof(Value));
  if (!store) return NULL;
  store->count = (uint32_t)count;
  store->capacity = (uint32_t)capacity;
  return store;
}

ALWAYS_INLINE List *allocate_list(Thread *thread, size_t count) {
  ListStore *store = count > 0 ? store_new(thread, count, count) : (ListStore *)&LIST_EMPTY_STORE;
  if (!store) return NULL;
  List *list = allocate_object(thread, thread->core.list, GC_SCANNED, sizeof *list);
  if (list) list->store = store;
  return list;
}

List *list_new(Thread *thread, size_t count) {
  List *list = allocate_list(thread, count);
  publish();
  return list;
}

List *list_of(Thread *thread, const Value *values, size_t count) {
  List *list = allocate_list(thread, count);
  if (!list) return NULL;
  for (size_t i = 0; i < count; i++) list->store->values[i] = LOAD_RELAXED(values[i]);
  publish();
  return list;
}

ListStore *list_grow(Thread *thread, List *list, const ListStore *store, size_t count,
                     size_t extra) {
  size_t doubled = MIN(MAX(count * 2, 3), LIST_MAX_COUNT);
  ListStore *grown = store_new(thread, count, MAX(count + extra, doubled));
  if (!grown) return NULL;
  values_move(grown->values, store->values, count);
  HEAP_STORE(list->store, grown);
  return grown;
}

static ListStore *make_room(Thread *thread, List *list, size_t extra, size_t *count) {
  ListStore *store = list_store(list);
  *count = store_count(store);
  return extra <= store->capacity - *count ? store : list_grow(thread, list, store, *count, extra);
}

bool list_add_all(Thread *thread, List *list, const Value *values, size_t count) {
  if (count == 0) return true;
  size_t old_count;
  ListStore *store = make_room(thread, list, count, &old_count);
  if (!store) return false;
  publish();
  values_move(store->values + old_count, values, count);
  STORE_RELEASE(store->count, (uint32_t)(old_count + count));
  return true;
}

bool list_insert(Thread *thread, List *list, size_t index, Value value) {
  size_t count;
  ListStore *store = make_room(thread, list, 1, &count);
  if (!store) return false;
  index = MIN(index, count);
  gc_before_overwriting(store, store->values + index, count - index);
  values_move(store->values + index + 1, store->values + index, count - index);
  STORE_RELEASE(store->values[index], value);
  STORE_RELEASE(store->count, (uint32_t)count + 1);
  return true;
}

Value list_remove_at(List *list, size_t index) {
  ListStore *store = list_store(list);
  size_t count = store_count(store);
  if (index >= count) return VALUE_NULL;
  Value removed = LOAD_RELAXED(store->values[index]);
  gc_before_overwriting(store, store->values + index, count - index);
  values_move(store->values + index, store->values + index + 1, count - index - 1);
  STORE_RELAXED(store->values[count - 1], VALUE_NULL);  // Or the collector would still see it.
  STORE_RELEASE(store->count, (uint32_t)count - 1);
  return removed;
}

void list_trim(Thread *thread, List *list) {
  const ListStore *old = list_store(list);
  size_t count = store_count(old);
  // Only as the count passes the mark, or on a full heap every removal would collect.
  if (LIKELY(old->capacity < MIN_CAPACITY_TO_TRIM || count != old->capacity / SPARSE_SHARE)) return;
  size_t capacity = count * 2 + 1;
  ListStore *store = allocate_if_possible(thread, thread->core.list, GC_SCANNED,
                                          sizeof *store + capacity * sizeof(Value));
  if (!store) return;
  *store = (ListStore){(uint32_t)count, (uint32_t)capacity};
  values_move(store->values, old->values, count);
  HEAP_STORE(list->store, store);
}

void list_clear(List *list) { HEAP_STORE(list->store, (ListStore *)&LIST_EMPTY_STORE); }
