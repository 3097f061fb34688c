#include "jit/cache.h"

#include <fenv.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/system_memory.h"

// Address space, of which a typical program touches a hundredth.
enum {
  MAX_CODE_SIZE = 4 << 20,
  MAX_LITERALS = 8192,
  CODE_OFFSET = MAX_LITERALS * sizeof(double) + (size_t)MAX_STUBS * STUB_CODE_SIZE,
  MAX_RECORDS_SIZE = 32 << 20,
  // The most that one instruction takes, which may be a call that needs a survey.
  SPARE_RECORDS_SIZE = MAX_SURVEYED_CODE / SHORTEST_INSTRUCTION * 128,
  SPARE_STUBS = 128,
  LEAST_MAPPING_LIMIT = 512 << 20,  // So that a cache takes less than a tenth.
};

static const char REFUSED_MEMORY[] = "the system refused memory for code";
static const char NO_MEMORY[] = "there was no memory to compile";

void cache_drop(CodeCache *cache, const char *reason) {
  STORE_RELAXED(cache->drop_reason, reason);
  __atomic_add_fetch(&cache->generation, 1, __ATOMIC_RELEASE);
}

static bool give_up(CodeCache *cache, const char *reason) {
  cache_drop(cache, reason);
  cache->refusal = reason;
  return false;
}

static void free_contents(CodeCache *cache) {
  word_map_free(&cache->places);
  word_map_free(&cache->surveys);
  word_map_free(&cache->literals);
  cache->places = cache->surveys = cache->literals = (WordMap){0};
  gc_husks_clear(&cache->embedded);
  if (cache->records) munmap(cache->records, MAX_RECORDS_SIZE);
  cache->records = NULL;
}

void cache_free(CodeCache *cache) {
  free_contents(cache);
  if (cache->jit->options.keeps_addresses) {
    code_memory_discard(&cache->memory);
  } else {
    code_memory_close(&cache->memory);
  }
  free(cache);
}

void cache_empty(CodeCache *cache) {
  cache->code_generation = LOAD_ACQUIRE(cache->generation);
  if (!cache->records) return;
  TELL_OBSERVERS(cache, dropped, (size_t)(cache->code_end - cache->code_start),
                 LOAD_RELAXED(cache->drop_reason));
  free_contents(cache);
  code_memory_discard(&cache->memory);
}

static bool start_afresh(CodeCache *cache) {
  bool keeps_addresses = cache->jit->options.keeps_addresses;
  bool has_routines = cache->memory.fixed && !keeps_addresses;
  if (!has_routines && !code_memory_open(&cache->memory, CODE_OFFSET + MAX_CODE_SIZE)) return false;
  void *records = mmap(NULL, MAX_RECORDS_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (records == MAP_FAILED) return false;
  system_memory_avoid_huge_pages(records, MAX_RECORDS_SIZE);
  cache->records = records;
  cache->records_size = cache->stub_count = cache->written_stub_count = 0;
  cache->last_snapshot = NULL;
  cache->entries = cache_allocate(cache, CODE_ENTRY_COUNT * sizeof(CodeEntry));
  cache->buffer = cache_allocate(cache, CODE_BUFFER_SIZE);
  cache->stubs = cache_allocate(cache, MAX_STUBS * sizeof(Stub));
  cache->code_start = cache->code_end = cache->memory.start + CODE_OFFSET;
  TELL_OBSERVERS(cache, opened, cache->memory.fixed,
                 (size_t)(cache->code_start - cache->memory.fixed));
  return (has_routines || routines_write(cache)) &&
         (keeps_addresses || code_memory_renew(&cache->memory));
}

bool cache_prepare(CodeCache *cache) {
  if (cache->refusal || LOAD_RELAXED(cache->jit->is_stopped)) return false;
  // A guard converts a value that may not be a number, and integers round like doubles only as
  // usual.
  if (fegetexcept() > 0 || fegetround() != FE_TONEAREST) {
    return give_up(cache, "the host traps floating-point errors, or rounds in its own way");
  }
  cache->start_ns = LOAD_RELAXED(cache->jit->observers) ? clock_now_ns() : 0;
  if (!cache->records && system_memory_mapping_limit() < LEAST_MAPPING_LIMIT) {
    return give_up(cache, "ulimit leaves too little room for code beside the heap");
  }
  if (!cache->records && !start_afresh(cache)) return give_up(cache, REFUSED_MEMORY);
  if (gc_husks_has_any(&cache->embedded)) {
    cache_drop(cache, "a class or a function that it used was collected");
  } else if (!cache_has_room(cache, 0)) {
    cache->times_full++;
    cache_drop(cache, "the code cache was full");
  }
  return !cache_is_dropped(cache);
}

bool cache_has_room(const CodeCache *cache, size_t pending) {
  size_t most = MAX_CODE_SIZE - MAX_INSTRUCTION_CODE;
  size_t limit = cache->jit->options.code_limit ? MIN(cache->jit->options.code_limit, most) : most;
  return (size_t)(cache->code_end - cache->code_start) + pending < limit &&
         cache->stub_count + SPARE_STUBS < MAX_STUBS &&
         cache->records_size + SPARE_RECORDS_SIZE < MAX_RECORDS_SIZE;
}

void *cache_allocate(CodeCache *cache, size_t size) {
  void *record = cache_next_record(cache);
  cache->records_size += (size + _Alignof(SlotSet) - 1) & -_Alignof(SlotSet);
  CHECK(cache->records_size <= MAX_RECORDS_SIZE, "the code cache kept too little to spare");
  return record;
}

Survey *cache_survey(CodeCache *cache, const Function *function) {
  uint64_t *known = word_map_insert(&cache->surveys, (uintptr_t)function);
  if (known && *known) return (Survey *)(uintptr_t)*known;
  Survey *survey = survey_new(cache, function);
  if (known) *known = (uintptr_t)survey;
  if (!known) cache_drop(cache, NO_MEMORY);
  cache_embed(cache, function);
  return survey;
}

void cache_embed(CodeCache *cache, const void *class_or_function) {
  if (!gc_husks_watch(&cache->embedded, class_or_function)) cache_drop(cache, NO_MEMORY);
}

const uint8_t *cache_literal(CodeCache *cache, Value value) {
  size_t count = cache->literals.count;
  uint64_t *known = count < MAX_LITERALS ? word_map_insert(&cache->literals, value) : NULL;
  if (known && !*known) {
    double literal = as_number(value);
    const uint8_t *place = cache->memory.start + count * sizeof literal;
    cache_write(cache, &(Assembler){(uint8_t *)&literal, sizeof literal, place});
    *known = (uintptr_t)place;
  }
  return known ? (const uint8_t *)(uintptr_t)*known : NULL;
}

bool cache_write(CodeCache *cache, const Assembler *code) {
  return code_memory_write(&cache->memory, code) || give_up(cache, REFUSED_MEMORY);
}
