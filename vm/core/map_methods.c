// The primitives of Map, and of its views `keys` and `values`. An iterator is an entry's position
// plus one.

#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/map.h"

static bool expect_key(Thread *thread, Value key) {
  if (!is_map_key(key)) raise_error(thread, "Key must be a value type.");
  return is_map_key(key);
}

static Value or_null(Value found) { return found == VALUE_ABSENT ? VALUE_NULL : found; }

NATIVE(new_map) { return value_or_failure(map_new(thread)); }

NATIVE(subscript) {
  return expect_key(thread, args[1]) ? or_null(map_get(as_map(args[0]), args[1])) : VALUE_FAILED;
}

NATIVE(set_subscript) {
  bool is_set = expect_key(thread, args[1]) && map_set(thread, as_map(args[0]), args[1], args[2]);
  return is_set ? args[2] : VALUE_FAILED;
}

NATIVE(contains_key) {
  if (!expect_key(thread, args[1])) return VALUE_FAILED;
  return value_from_bool(map_get(as_map(args[0]), args[1]) != VALUE_ABSENT);
}

NATIVE(remove_key) {
  if (!expect_key(thread, args[1])) return VALUE_FAILED;
  Value removed = map_remove(as_map(args[0]), args[1]);
  if (removed != VALUE_ABSENT) map_trim(thread, as_map(args[0]));
  return or_null(removed);
}

NATIVE(clear) {
  map_clear(as_map(args[0]));
  return VALUE_NULL;
}

NATIVE(count) { return value_from_number((uint32_t)map_count(as_map(args[0]))); }
NATIVE(is_empty) { return value_from_bool(map_count(as_map(args[0])) == 0); }

static Value next_iterator(Thread *thread, const Map *map, Value iterator) {
  int64_t after = 0;
  if (iterator != VALUE_NULL && !value_to_integer(iterator, &after)) {
    return expect_integer(thread, iterator, "Iterator") ? VALUE_FALSE : VALUE_FAILED;
  }
  size_t position = (size_t)after;
  return map_next(map, &position, &(MapEntry){0}) ? value_from_number((uint32_t)position)
                                                  : VALUE_FALSE;
}

static bool entry_at(Thread *thread, const Map *map, Value iterator, MapEntry *entry) {
  int64_t after;
  if (!value_to_integer(iterator, &after) && !expect_integer(thread, iterator, "Iterator")) {
    return false;
  }
  size_t position = (size_t)after - 1;
  bool is_inside = map_has_position(map, position);
  if (is_inside && map_next(map, &position, entry) && position == (size_t)after) return true;
  raise_error(thread, is_inside ? "Invalid map iterator." : "Iterator out of bounds.");
  return false;
}

NATIVE(iterate) { return next_iterator(thread, as_map(args[0]), args[1]); }

NATIVE(iterator_value) {
  MapEntry entry;
  if (!entry_at(thread, as_map(args[0]), args[1], &entry)) return VALUE_FAILED;
  return value_or_failure(map_entry_new(thread, entry));
}

Value core_step_map(Thread *thread, Value sequence, size_t *position) {
  MapEntry entry;
  if (!map_next(as_map(sequence), position, &entry)) return VALUE_ABSENT;
  return value_or_failure(map_entry_new(thread, entry));
}

const NativeMethod MAP_METHODS[] = {
    PRIMITIVE("static new()", new_map),
    PRIMITIVE("[_]", subscript),
    PRIMITIVE("[_]=(_)", set_subscript),
    PRIMITIVE("clear()", clear),
    PRIMITIVE("containsKey(_)", contains_key),
    PRIMITIVE("count", count),
    PRIMITIVE("isEmpty", is_empty),
    PRIMITIVE("iterate(_)", iterate),
    PRIMITIVE("iteratorValue(_)", iterator_value),
    PRIMITIVE("remove(_)", remove_key),
    END_OF_METHODS,
};

NATIVE(view_iterate) {
  const Map *map = core_viewed_object(thread, args[0], thread->core.map);
  return map ? next_iterator(thread, map, args[1]) : VALUE_FAILED;
}

static bool viewed_entry(Thread *thread, const Value *args, MapEntry *entry) {
  const Map *map = core_viewed_object(thread, args[0], thread->core.map);
  return map && entry_at(thread, map, args[1], entry);
}

NATIVE(view_key) {
  MapEntry entry;
  return viewed_entry(thread, args, &entry) ? entry.key : VALUE_FAILED;
}

NATIVE(view_value) {
  MapEntry entry;
  return viewed_entry(thread, args, &entry) ? entry.value : VALUE_FAILED;
}

Value core_step_keys(Thread *thread, Value sequence, size_t *position) {
  const Map *map = core_viewed_object(thread, sequence, thread->core.map);
  if (!map) return VALUE_FAILED;
  MapEntry entry;
  return map_next(map, position, &entry) ? entry.key : VALUE_ABSENT;
}

Value core_step_values(Thread *thread, Value sequence, size_t *position) {
  const Map *map = core_viewed_object(thread, sequence, thread->core.map);
  if (!map) return VALUE_FAILED;
  MapEntry entry;
  return map_next(map, position, &entry) ? entry.value : VALUE_ABSENT;
}

const NativeMethod MAP_KEYS_METHODS[] = {
    PRIMITIVE("iterate(_)", view_iterate),
    PRIMITIVE("iteratorValue(_)", view_key),
    END_OF_METHODS,
};

const NativeMethod MAP_VALUES_METHODS[] = {
    PRIMITIVE("iterate(_)", view_iterate),
    PRIMITIVE("iteratorValue(_)", view_value),
    END_OF_METHODS,
};
