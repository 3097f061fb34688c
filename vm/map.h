// Maps, which remember the order in which keys were added.
//
// A function that allocates returns NULL or false after raising an error.

#ifndef NESTBOX_VM_MAP_H
#define NESTBOX_VM_MAP_H

#include "vm/allocate.h"

ALWAYS_INLINE MapStore *map_store(const Map *map) { return LOAD_RELAXED(map->store); }

ALWAYS_INLINE size_t map_count(const Map *map) { return LOAD_ACQUIRE(map_store(map)->count); }

ALWAYS_INLINE size_t map_index_size(size_t capacity, bool is_trimmed) {
  return capacity * (is_trimmed ? 3 : 2) * sizeof(uint32_t);
}

// Built-in equality: numbers by their bits, strings and ranges by content, the rest by identity.
bool values_are_same(Value a, Value b);

// Keys are immutable values and classes. The functions below take only those.
ALWAYS_INLINE bool is_map_key(Value value) {
  if (!is_object(value)) return true;
  ObjectKind kind = kind_of(as_object(value));
  return kind == KIND_STRING || kind == KIND_RANGE || kind == KIND_CLASS;
}

Map *map_new(Thread *thread);
// These two return VALUE_ABSENT if the key is not there.
Value map_get(const Map *map, Value key);
Value map_remove(Map *map, Value key);
MUST_CHECK bool map_set(Thread *thread, Map *map, Value key, Value value);
void map_clear(Map *map);

// For after each removal from a map that may live long: shrinks it if it is now mostly blanks. That
// disturbs no iterator, and is left undone if there is no memory for it.
void map_trim(Thread *thread, Map *map);

// Looks up a string key without making the string.
Value map_get_by_text(const Map *map, const char *bytes, size_t length);

// Copies out the first entry at or after `*position`, which starts at 0, and moves past it. Returns
// false at the end.
bool map_next(const Map *map, size_t *position, MapEntry *entry);
// Tells whether the map has, had or has room for an entry at `position`.
bool map_has_position(const Map *map, size_t position);

// Makes the MapEntry object that a script sees.
Instance *map_entry_new(Thread *thread, MapEntry entry);

#endif
