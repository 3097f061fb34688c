// The API for lists and maps.

#include "runtime/embed/scope.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/map.h"

// Lists

ALWAYS_INLINE List *get_list(ApiCall call, int slot) {
  return api_get_object(call, slot, KIND_LIST, "a list");
}

// Finds which of `positions` places an index means, counting from the end if it is negative.
ALWAYS_INLINE bool find_position(ApiCall call, int index, size_t count, size_t positions,
                                 size_t *position) {
  *position = (size_t)index + (index < 0 ? positions : 0);
  if (LIKELY(*position < positions)) return true;
  api_raise(call, "index %d is out of bounds for a list of %zu.", index, count);
  return false;
}

// Returns NULL after raising an error.
ALWAYS_INLINE Value *find_element(ApiCall call, int list_slot, int index) {
  const List *list = get_list(call, list_slot);
  if (!list) return NULL;
  ListStore *store = list_store(list);
  size_t count = store_count(store);
  size_t position;
  return find_position(call, index, count, count, &position) ? &store->values[position] : NULL;
}

void wrenSetSlotNewList(WrenVM *vm, int slot) {
  API_ENTER(call, vm);
  api_set(call, slot, value_or_failure(list_new(call.thread, 0)));
}

int wrenGetListCount(WrenVM *vm, int slot) {
  API_ENTER(call, vm, 0);
  const List *list = get_list(call, slot);
  return list ? (int)list_count(list) : 0;
}

void wrenGetListElement(WrenVM *vm, int listSlot, int index, int elementSlot) {
  API_ENTER(call, vm);
  const Value *element = find_element(call, listSlot, index);
  api_set(call, elementSlot, element ? LOAD_RELAXED(*element) : VALUE_FAILED);
}

void wrenSetListElement(WrenVM *vm, int listSlot, int index, int elementSlot) {
  API_ENTER(call, vm);
  Value value = api_get(call, elementSlot);
  Value *element = find_element(call, listSlot, index);
  if (element && value != VALUE_FAILED) HEAP_STORE(*element, value);
}

void wrenInsertInList(WrenVM *vm, int listSlot, int index, int elementSlot) {
  API_ENTER(call, vm);
  List *list = get_list(call, listSlot);
  Value value = api_get(call, elementSlot);
  if (!list || value == VALUE_FAILED) return;
  size_t count = list_count(list);
  size_t position;
  if (!find_position(call, index, count, count + 1, &position)) return;
  // A failure is on the thread, where leaving finds it.
  UNUSED bool is_added = position == count ? list_add(call.thread, list, value)
                                           : list_insert(call.thread, list, position, value);
}

// Maps

// Returns NULL after raising an error.
ALWAYS_INLINE Map *get_map_and_key(ApiCall call, int map_slot, int key_slot, Value *key) {
  Map *map = api_get_object(call, map_slot, KIND_MAP, "a map");
  *key = api_get(call, key_slot);
  if (LIKELY(*key != VALUE_FAILED && is_map_key(*key))) return map;
  if (!call.thread->error) raise_error(call.thread, "Key must be a value type.");
  return NULL;
}

static Value value_or_null(Value found) { return found == VALUE_ABSENT ? VALUE_NULL : found; }

void wrenSetSlotNewMap(WrenVM *vm, int slot) {
  API_ENTER(call, vm);
  api_set(call, slot, value_or_failure(map_new(call.thread)));
}

int wrenGetMapCount(WrenVM *vm, int slot) {
  API_ENTER(call, vm, 0);
  const Map *map = api_get_object(call, slot, KIND_MAP, "a map");
  return map ? (int)map_count(map) : 0;
}

bool wrenGetMapContainsKey(WrenVM *vm, int mapSlot, int keySlot) {
  API_ENTER(call, vm, false);
  Value key;
  const Map *map = get_map_and_key(call, mapSlot, keySlot, &key);
  return map && map_get(map, key) != VALUE_ABSENT;
}

void wrenGetMapValue(WrenVM *vm, int mapSlot, int keySlot, int valueSlot) {
  API_ENTER(call, vm);
  Value key;
  const Map *map = get_map_and_key(call, mapSlot, keySlot, &key);
  api_set(call, valueSlot, map ? value_or_null(map_get(map, key)) : VALUE_FAILED);
}

void wrenSetMapValue(WrenVM *vm, int mapSlot, int keySlot, int valueSlot) {
  API_ENTER(call, vm);
  Value key;
  Map *map = get_map_and_key(call, mapSlot, keySlot, &key);
  Value value = api_get(call, valueSlot);
  UNUSED bool is_set = map && value != VALUE_FAILED && map_set(call.thread, map, key, value);
}

void wrenRemoveMapValue(WrenVM *vm, int mapSlot, int keySlot, int removedValueSlot) {
  API_ENTER(call, vm);
  Value key;
  Map *map = get_map_and_key(call, mapSlot, keySlot, &key);
  if (api_get(call, removedValueSlot) == VALUE_FAILED) return;
  api_set(call, removedValueSlot, map ? value_or_null(map_remove(map, key)) : VALUE_FAILED);
  if (map) map_trim(call.thread, map);
}

bool nestboxNextMapEntry(WrenVM *vm, int mapSlot, size_t *cursor, int keySlot, int valueSlot) {
  API_ENTER(call, vm, false);
  const Map *map = api_get_object(call, mapSlot, KIND_MAP, "a map");
  MapEntry entry;
  if (!map || !api_expect_argument(call, cursor, "cursor") || !map_next(map, cursor, &entry)) {
    return false;
  }
  api_set(call, keySlot, entry.key);
  api_set(call, valueSlot, entry.value);
  return !call.thread->error;
}
