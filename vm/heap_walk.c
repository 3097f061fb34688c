// The walk is depth-first, on a stack of fixed size. One long list would fill a stack that could
// grow with a word for each item, so what does not fit is noted in a second bitmap instead, and
// fetched from there when the stack is empty. Memory is then the same whatever the heap's shape.

#include "vm/heap_walk.h"
#include "vm/fiber.h"

#include <stdlib.h>

enum {
  CHUNK_SIZE = 1 << 20,
  WORD_BITS = 64,
  WORD_SPAN = WORD_BITS * GC_GRANULE,
  CHUNK_WORDS = CHUNK_SIZE / WORD_SPAN,
  STACK_CAPACITY = 4096,
};

typedef struct ObjectChunk {
  uintptr_t base;
  struct ObjectChunk *next_overflowed;
  uint32_t overflow_count;
  uint32_t overflow_word;  // Where the search for them goes on, round and round.
  uint64_t members[CHUNK_WORDS];
  uint64_t overflow[CHUNK_WORDS];
} Chunk;

void object_set_free(ObjectSet *set) {
  for (size_t i = 0; i < set->chunks.count; i++) free(set->chunks.items[i]);
  free(set->chunks.items);
  word_map_free(&set->chunks_by_key);
  free(set->stack);
}

static NOINLINE Chunk *find_chunk(ObjectSet *set, uintptr_t base) {
  if (!set->stack) set->stack = malloc(STACK_CAPACITY * sizeof(Object *));
  uint64_t *known = set->stack ? word_map_insert(&set->chunks_by_key, base + 1) : NULL;
  if (known && *known) return (Chunk *)(uintptr_t)*known;

  Chunk *chunk = known ? calloc(1, sizeof *chunk) : NULL;
  if (!chunk || !ARRAY_PUSH(&set->chunks, chunk)) {
    free(chunk);
    set->failed = true;
    return NULL;
  }
  chunk->base = base;
  *known = (uintptr_t)chunk;
  return chunk;
}

ALWAYS_INLINE void add_cell(ObjectSet *set, Value value, bool is_followed) {
  if (!is_object(value)) return;
  uintptr_t base = value - value % CHUNK_SIZE;
  Chunk **recent = &set->recent[value / CHUNK_SIZE % COUNT_OF(set->recent)];
  if (UNLIKELY(!*recent || (*recent)->base != base) && !(*recent = find_chunk(set, base))) return;

  Chunk *chunk = *recent;
  size_t word = value % CHUNK_SIZE / WORD_SPAN;
  uint64_t bit = UINT64_C(1) << value / GC_GRANULE % WORD_BITS;
  if (chunk->members[word] & bit) return;
  chunk->members[word] |= bit;
  set->count++;
  if (!is_followed) return;
  if (set->stack_count < STACK_CAPACITY) {
    set->stack[set->stack_count++] = as_object(value);
    return;
  }
  chunk->overflow[word] |= bit;
  if (chunk->overflow_count++ == 0) {
    chunk->next_overflowed = set->overflowed;
    set->overflowed = chunk;
  }
}

ALWAYS_INLINE void add(ObjectSet *set, Value value) { add_cell(set, value, true); }

bool object_set_has(const ObjectSet *set, const void *cell) {
  uintptr_t address = (uintptr_t)cell, offset = address % CHUNK_SIZE;
  const uint64_t *known = word_map_find(&set->chunks_by_key, address - offset + 1);
  const Chunk *chunk = known ? (Chunk *)(uintptr_t)*known : NULL;
  return chunk && chunk->members[offset / WORD_SPAN] >> offset / GC_GRANULE % WORD_BITS & 1;
}

bool object_set_add(ObjectSet *set, Value value) {
  uint64_t count = set->count;
  add(set, value);
  return set->count > count;
}

static void add_root(void *set, Value target, UNUSED Root root) { add(set, target); }

static void add_reference(void *set, Value target, UNUSED Edge edge) { add(set, target); }

// Takes the lowest bit out of a word that is not zero, and returns the object that it stood for.
static Object *take_lowest(uint64_t *bits, uintptr_t base) {
  uintptr_t address = base + (uintptr_t)__builtin_ctzll(*bits) * GC_GRANULE;
  *bits &= *bits - 1;
  return as_object(address);
}

static Object *take_unfollowed(ObjectSet *set) {
  if (set->stack_count > 0) return set->stack[--set->stack_count];
  Chunk *chunk = set->overflowed;
  if (!chunk) return NULL;
  if (--chunk->overflow_count == 0) set->overflowed = chunk->next_overflowed;
  size_t word = chunk->overflow_word;
  while (!chunk->overflow[word]) word = (word + 1) % CHUNK_WORDS;
  chunk->overflow_word = (uint32_t)word;
  return take_lowest(&chunk->overflow[word], chunk->base + word * WORD_SPAN);
}

bool object_set_close(ObjectSet *set, ReferenceFinder *follow, ObjectVisitor *visit,
                      void *context) {
  for (Object *object; !set->failed && (object = take_unfollowed(set));) {
    visit(context, object);
    follow(object, add_reference, set);
  }
  return !set->failed;
}

Object *object_set_next(const ObjectSet *set, ObjectCursor *cursor) {
  for (; !cursor->bits; cursor->next_word++) {
    if (cursor->next_word == set->chunks.count * CHUNK_WORDS) return NULL;
    const Chunk *chunk = set->chunks.items[cursor->next_word / CHUNK_WORDS];
    cursor->bits = chunk->members[cursor->next_word % CHUNK_WORDS];
    cursor->base = chunk->base + cursor->next_word % CHUNK_WORDS * WORD_SPAN;
  }
  return take_lowest(&cursor->bits, cursor->base);
}

typedef void RootFinder(Vm *vm, RootVisitor *visit, void *context);

static bool walk(Vm *vm, RootFinder *start, ReferenceFinder *follow, ObjectVisitor *visit,
                 void *context) {
  ObjectSet set = {0};
  start(vm, add_root, &set);
  bool is_whole = object_set_close(&set, follow, visit, context);
  object_set_free(&set);
  return is_whole;
}

bool heap_walk(Vm *vm, ObjectVisitor *visit, void *context) {
  return walk(vm, visit_roots, visit_references, visit, context);
}

bool heap_walk_script(Vm *vm, ObjectVisitor *visit, void *context) {
  return walk(vm, visit_script_roots, visit_script_references, visit, context);
}

static void add_data(ObjectSet *set, const void *cell) { add_cell(set, (uintptr_t)cell, false); }

static void add_storage(void *set, Object *object) {
  if (kind_of(object) == KIND_INSTANCE) return;
  const void *storage = object_storage(object);
  add_data(set, storage);
  if (storage && kind_of(object) == KIND_MAP) add_data(set, ((const MapStore *)storage)->index);
  if (kind_of(object) != KIND_FUNCTION) return;
  const Function *function = (const Function *)object;
  add_data(set, function->lines);
  add_data(set, function->locals);
  add_data(set, function->captures);
}

bool heap_find_live_cells(Vm *vm, ObjectSet *set) {
  visit_roots(vm, add_root, set);
  return object_set_close(set, visit_references, add_storage, set);
}

typedef struct {
  ARRAY(Fiber *) parked;
  ObjectSet callers;
} FiberSearch;

static void note_parked_fiber(void *context, Object *object) {
  FiberSearch *search = context;
  Fiber *fiber = (Fiber *)object;
  if (kind_of(object) != KIND_FIBER || fiber->state != FIBER_STARTED) return;
  if (!fiber_is_parked(fiber)) return;
  search->callers.failed |= !ARRAY_PUSH(&search->parked, fiber);
  object_set_add(&search->callers, value_from_object(fiber->caller));
}

bool heap_walk_parked_fibers(Vm *vm, FiberVisitor *visit, void *context) {
  FiberSearch search = {0};
  bool is_whole = heap_walk_script(vm, note_parked_fiber, &search);
  for (size_t i = 0; i < search.parked.count; i++) {
    Fiber *fiber = search.parked.items[i];
    if (object_set_add(&search.callers, value_from_object(fiber))) visit(context, fiber);
  }
  is_whole &= !search.callers.failed;
  object_set_free(&search.callers);
  free(search.parked.items);
  return is_whole;
}
