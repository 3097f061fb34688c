// Entries lie in an array in insertion order, and an open-addressed index, at most half full, leads
// to them. An index slot is 0 if free, or else
//
//   | the hash's high bits | the entry's position + 1 |
//
// so a probe looks at an entry only when it almost surely has the key. Removal just blanks the
// entry, and the next growth leaves the blanks out. A key that comes back takes over the slot that
// led to its blank, or else adding and removing it in turn would make its probe longer each time.
//
// A map that is mostly blanks moves to a smaller store, so that it costs what it holds. A loop may
// be removing keys as it goes, so such a trimmed store lists after its index the position that each
// entry had, and iterators go on counting in those.
//
// Racing writers can leave the index wrong, but every slot still leads to an entry of the same
// store, and every probe sequence is cut off after one round.

#include "vm/map.h"

#include "base/hash.h"
#include "vm/errors.h"
#include "vm/string.h"

enum { MIN_CAPACITY = 4, MAX_CAPACITY = 1 << 30, MAX_INLINE_INDEX_CAPACITY = 64 };
enum { MIN_CAPACITY_TO_TRIM = 128, SPARSE_SHARE = 16 };

static const MapStore EMPTY_STORE;

ALWAYS_INLINE bool objects_are_same(Value a, Value b) {
  if (!is_object(a) || !has_class(b, as_object(a)->class)) return false;
  if (kind_of(as_object(a)) == KIND_STRING) return string_equals(as_string(a), as_string(b));
  return kind_of(as_object(a)) == KIND_RANGE && as_range(a)->from == as_range(b)->from &&
         as_range(a)->to == as_range(b)->to &&
         as_range(a)->is_inclusive == as_range(b)->is_inclusive;
}

bool values_are_same(Value a, Value b) { return a == b || objects_are_same(a, b); }

// Neighbouring integers get neighbouring slots, so that counting through a map stays in the cache.
ALWAYS_INLINE uint32_t hash_number(Value number) {
  int64_t integer;
  if (!value_to_integer(number, &integer)) return (uint32_t)hash_word(number);
  return (uint32_t)((uint64_t)integer + hash_word((uint64_t)integer >> 16));
}

ALWAYS_INLINE uint32_t hash_key(Value key) {
  if (is_number(key)) return hash_number(key);
  if (has_kind(key, KIND_STRING)) return string_hash(as_string(key));
  if (!has_kind(key, KIND_RANGE)) return (uint32_t)hash_word(key);
  return hash_number(value_from_number(as_range(key)->from)) * 40503 +
         hash_number(value_from_number(as_range(key)->to));
}

// The slots that a hash leads to. The step is odd, so the sequence visits each slot once.
typedef struct {
  uint32_t *index;
  uint32_t mask;
  uint32_t tag;
  uint32_t slot;
  uint32_t step;
  uint32_t left;
  uint32_t blank_slot;  // One that `find` has passed and that leads to a removed entry, or NO_SLOT.
} Probe;

#define NO_SLOT UINT32_MAX

ALWAYS_INLINE Probe probe_start(const MapStore *store, uint32_t hash) {
  uint32_t mask = store->capacity * 2 - 1;
  uint32_t step = (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 1;
  return (Probe){store->index, mask, hash & ~mask, hash & mask, step, store->capacity * 2, NO_SLOT};
}

// Returns the next entry that may have the key, or NULL with the probe at a free slot.
ALWAYS_INLINE MapEntry *probe_next(const MapStore *store, Probe *probe) {
  while (probe->left > 0) {
    uint32_t word = LOAD_ACQUIRE(probe->index[probe->slot]);
    if (word == 0) break;
    probe->left--;
    probe->slot = (probe->slot + probe->step) & probe->mask;
    if ((word & ~probe->mask) == probe->tag) {
      return (MapEntry *)&store->entries[(word & probe->mask) - 1];
    }
  }
  return NULL;
}

ALWAYS_INLINE MapEntry *find(const MapStore *store, Probe *probe, Value key) {
  for (MapEntry *entry; (entry = probe_next(store, probe));) {
    Value found = LOAD_ACQUIRE(entry->key);
    if (LIKELY(found == key) || objects_are_same(key, found)) return entry;
    if (found == VALUE_ABSENT) probe->blank_slot = (probe->slot - probe->step) & probe->mask;
  }
  return NULL;
}

// Adds an entry at `position`, for a probe that is at a free or a blank slot.
ALWAYS_INLINE void append(MapStore *store, const Probe *probe, uint32_t position, MapEntry entry) {
  STORE_RELEASE(store->entries[position].value, entry.value);
  STORE_RELEASE(store->entries[position].key, entry.key);
  STORE_RELEASE(probe->index[probe->slot], probe->tag | (position + 1));
  STORE_RELEASE(store->used, position + 1);
  STORE_RELEASE(store->count, MIN(LOAD_RELAXED(store->count), position) + 1);
}

static void append_new_key(MapStore *store, uint32_t hash, MapEntry entry) {
  Probe probe = probe_start(store, hash);
  while (probe_next(store, &probe)) continue;
  append(store, &probe, store->used, entry);
}

// A small index shares the store's allocation. A large one is kept where the collector does not
// have to scan it. Returns NULL, and raises no error, if there is no room.
static MapStore *store_new(Thread *thread, size_t count, bool is_trimmed) {
  // Leave at least a third free, so that adding and removing in turn does not rebuild each time.
  size_t capacity = MIN_CAPACITY;
  while (capacity <= count + count / 2) capacity *= 2;
  if (capacity > MAX_CAPACITY) return NULL;
  size_t index_size = map_index_size(capacity, is_trimmed);
  bool is_inline = capacity <= MAX_INLINE_INDEX_CAPACITY;
  size_t size = sizeof(MapStore) + capacity * sizeof(MapEntry) + (is_inline ? index_size : 0);
  MapStore *store = allocate_if_possible(thread, thread->core.map, GC_SCANNED, size);
  if (!store) return NULL;
  store->capacity = (uint32_t)capacity;
  store->used = 0;
  store->is_trimmed = is_trimmed;
  if (is_inline) {
    store->index = (uint32_t *)&store->entries[capacity];
  } else {
    store->index = allocate_if_possible(thread, thread->core.map, GC_POINTER_FREE, index_size);
    if (!store->index) return NULL;
    memset(store->index, 0, index_size);
  }
  return store;
}

ALWAYS_INLINE uint32_t *old_positions(const MapStore *store) {
  return store->index + 2 * (size_t)store->capacity;
}

// The position by which iterators know entry `i`.
ALWAYS_INLINE uint32_t position_of(const MapStore *store, size_t i) {
  return UNLIKELY(store->is_trimmed) ? old_positions(store)[i] : (uint32_t)i;
}

// The first entry of a trimmed store whose position is at least `position`.
static size_t search_positions(const MapStore *store, size_t position) {
  size_t low = 0, high = store->capacity;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (old_positions(store)[middle] < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Leaves room for one more, even if a race has left the old store's count too low.
ALWAYS_INLINE void copy_entries(MapStore *store, const MapStore *old) {
  size_t used = LOAD_ACQUIRE(old->used);
  for (size_t i = 0; i < used && store->used < store->capacity - 1; i++) {
    MapEntry entry = {.key = LOAD_ACQUIRE(old->entries[i].key)};
    if (entry.key == VALUE_ABSENT) continue;
    entry.value = LOAD_RELAXED(old->entries[i].value);
    if (store->is_trimmed) old_positions(store)[store->used] = position_of(old, i);
    append_new_key(store, hash_key(entry.key), entry);
  }
}

NOINLINE static bool grow_and_add(Thread *thread, Map *map, const MapStore *old, MapEntry added) {
  MapStore *store = store_new(thread, LOAD_RELAXED(old->count), false);
  if (!store) {
    raise_out_of_memory(thread);
    return false;
  }
  copy_entries(store, old);
  append_new_key(store, hash_key(added.key), added);
  HEAP_STORE(map->store, store);
  return true;
}

void map_trim(Thread *thread, Map *map) {
  const MapStore *old = map_store(map);
  size_t count = LOAD_RELAXED(old->count), used = LOAD_RELAXED(old->used);
  // Only as the count passes the mark, or on a full heap every removal would collect.
  if (LIKELY(old->capacity < MIN_CAPACITY_TO_TRIM || count != used / SPARSE_SHARE)) return;
  MapStore *store = store_new(thread, count, true);
  if (!store) return;
  copy_entries(store, old);
  uint32_t next = position_of(old, old->capacity - 1);  // Keys added later follow all the others.
  for (size_t i = store->used; i < store->capacity; i++) old_positions(store)[i] = ++next;
  HEAP_STORE(map->store, store);
}

Map *map_new(Thread *thread) {
  Map *map = allocate_object(thread, thread->core.map, GC_SCANNED, sizeof *map);
  if (map) map->store = (MapStore *)&EMPTY_STORE;
  publish();
  return map;
}

void map_clear(Map *map) { HEAP_STORE(map->store, (MapStore *)&EMPTY_STORE); }

Value map_get(const Map *map, Value key) {
  const MapStore *store = map_store(map);
  Probe probe = probe_start(store, hash_key(key));
  MapEntry *entry = find(store, &probe, key);
  return entry ? LOAD_RELAXED(entry->value) : VALUE_ABSENT;
}

Value map_get_by_text(const Map *map, const char *bytes, size_t length) {
  const MapStore *store = map_store(map);
  Probe probe = probe_start(store, string_hash_bytes(bytes, length));
  for (const MapEntry *entry; (entry = probe_next(store, &probe));) {
    Value key = LOAD_ACQUIRE(entry->key);
    if (has_kind(key, KIND_STRING) && as_string(key)->length == length &&
        memcmp(as_string(key)->bytes, bytes, length) == 0) {
      return LOAD_RELAXED(entry->value);
    }
  }
  return VALUE_ABSENT;
}

bool map_set(Thread *thread, Map *map, Value key, Value value) {
  MapStore *store = map_store(map);
  Probe probe = probe_start(store, hash_key(key));
  MapEntry *entry = find(store, &probe, key);
  if (entry) {
    HEAP_STORE(entry->value, value);
    return true;
  }
  if (UNLIKELY(probe.blank_slot != NO_SLOT)) probe.slot = probe.blank_slot;
  uint32_t used = LOAD_RELAXED(store->used);
  if (used == store->capacity) return grow_and_add(thread, map, store, (MapEntry){key, value});
  // Only a race can have left an entry here, which the index would still lead to.
  gc_before_overwriting(store, &store->entries[used].key, 2);
  append(store, &probe, used, (MapEntry){key, value});
  return true;
}

Value map_remove(Map *map, Value key) {
  MapStore *store = map_store(map);
  Probe probe = probe_start(store, hash_key(key));
  MapEntry *entry = find(store, &probe, key);
  if (!entry) return VALUE_ABSENT;
  Value removed = LOAD_RELAXED(entry->value);
  HEAP_STORE(entry->key, VALUE_ABSENT);
  HEAP_STORE(entry->value, VALUE_NULL);
  uint32_t count = LOAD_RELAXED(store->count);
  STORE_RELAXED(store->count, count - (count > 0));

  // Without this, a map that is used as a queue would skip ever more blanks to find its first key.
  uint32_t first = LOAD_RELAXED(store->first_live);
  while (first < store->capacity && LOAD_RELAXED(store->entries[first].key) == VALUE_ABSENT) {
    first++;
  }
  STORE_RELAXED(store->first_live, first);
  return removed;
}

bool map_next(const Map *map, size_t *position, MapEntry *entry) {
  const MapStore *store = map_store(map);
  size_t first = LOAD_RELAXED(store->first_live);
  size_t used = LOAD_ACQUIRE(store->used);
  size_t start = UNLIKELY(store->is_trimmed) ? search_positions(store, *position) : *position;
  for (size_t i = MAX(start, first); i < used; i++) {
    entry->key = LOAD_ACQUIRE(store->entries[i].key);
    if (entry->key == VALUE_ABSENT) continue;
    entry->value = LOAD_RELAXED(store->entries[i].value);
    *position = position_of(store, i) + (size_t)1;
    return true;
  }
  return false;
}

bool map_has_position(const Map *map, size_t position) {
  const MapStore *store = map_store(map);
  return store->capacity > 0 && position <= position_of(store, store->capacity - 1);
}

Instance *map_entry_new(Thread *thread, MapEntry entry) {
  Class *class = thread->core.map_entry;
  Instance *instance = allocate_object(thread, class, GC_SCANNED, instance_size(class));
  if (!instance) return NULL;
  instance->fields[0] = entry.key;
  instance->fields[1] = entry.value;
  publish();
  return instance;
}
