// Hash functions, and two hash tables on malloc for the diagnostics. Both tables start out zeroed.

#ifndef NESTBOX_BASE_HASH_H
#define NESTBOX_BASE_HASH_H

#include <string.h>

#include "base/buffer.h"

// Folds the halves of a wide product together, so that every input bit reaches every output bit.
static inline uint64_t hash_word(uint64_t word) {
  __uint128_t product = (__uint128_t)word * UINT64_C(0x9e3779b97f4a7c15);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *bytes, size_t length) {
  const uint8_t *next = bytes;
  uint64_t hash = length + UINT64_C(0x2545f4914f6cdd1d);
  uint64_t word = 0;
  if (length < 8) {
    for (size_t i = 0; i < length; i++) word = word << 8 | next[i];
    return hash_word(hash ^ word << 8);
  }
  const uint8_t *last = next + length - 8;
  for (; next < last; next += 8) {
    memcpy(&word, next, 8);
    hash = hash_word(hash ^ word);
  }
  memcpy(&word, last, 8);
  return hash_word(hash ^ word);
}

// Maps nonzero words, such as addresses, to words.
typedef struct {
  struct WordMapEntry {
    uint64_t key;  // 0 in a free entry.
    uint64_t value;
  } * entries;
  size_t capacity;
  size_t count;
} WordMap;

void word_map_free(WordMap *map);
// Returns where the key's value is, until the next insertion, or NULL.
uint64_t *word_map_find(const WordMap *map, uint64_t key);
// Likewise, but adds a missing key with the value 0. NULL means that memory ran out.
uint64_t *word_map_insert(WordMap *map, uint64_t key);
// Makes a key, never 0, of two numbers.
static inline uint64_t word_map_pair(uint32_t a, uint32_t b) { return (a + UINT64_C(1)) << 32 | b; }

// Numbers distinct byte strings 0, 1, 2... in the order they are first seen.
typedef struct {
  Buffer storage;      // Each string, then a NUL.
  ARRAY(size_t) ends;  // For each id, the offset past its NUL.
  WordMap ids;         // From hash to id + 1.
} Interner;

#define INTERNER_FAILED UINT32_MAX

void interner_free(Interner *interner);
// Returns the string's id, or INTERNER_FAILED if memory ran out.
uint32_t interner_add(Interner *interner, const void *bytes, size_t length);
// Returns the id of a string that has been added, or else INTERNER_FAILED.
uint32_t interner_find(const Interner *interner, const void *bytes, size_t length);
// The result is NUL-terminated, unaligned, and valid until the next addition.
const char *interner_text(const Interner *interner, uint32_t id);
size_t interner_length(const Interner *interner, uint32_t id);

static inline uint32_t interner_count(const Interner *interner) {
  return (uint32_t)interner->ends.count;
}

#endif
