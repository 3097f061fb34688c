// A thread's code cache: its machine code, and the compiler's records of it.
//
//   code      | routines | doubles --> | <-- stubs | compiled code --> |
//   records   | entries | buffer | stubs --> | surveys, snapshots, versions --> |
//
// Both only grow, and are dropped whole: when either is full, or when something that the code
// assumes has ceased to hold. What is still hot is then compiled again.
//
// To drop the code, anyone may raise `generation`. Compiled code looks at that after each native
// method, which may have run any script. Otherwise it does not outlast a request, and the thread
// empties the cache before it next goes in.
//
// The code has the addresses of classes and functions in it, but must not keep them alive. A dead
// one is harmless, as no guard can match it, unless a new one takes its address. So its own cell is
// spared, though nothing that it refers to, and the cache is emptied before it compiles any more.

#ifndef NESTBOX_JIT_CACHE_H
#define NESTBOX_JIT_CACHE_H

#include "base/hash.h"
#include "gc/husks.h"
#include "jit/jit.h"
#include "jit/machine/code_memory.h"
#include "jit/routines.h"
#include "jit/stubs.h"

struct Jit {
  Vm *vm;
  JitOptions options;
  bool is_stopped;
  JitObserver *observers;
  uint32_t broken_assumptions;
  Listener listener;
  struct CodeCache *caches;  // Guarded by the thread list's lock. A spare one has no thread.
};

typedef struct CodeCache {
  Jit *jit;
  Thread *thread;
  struct CodeCache *next;

  uint32_t generation;
  uint32_t code_generation;  // The one that the contents belong to.
  const char *drop_reason;
  const char *refusal;  // Why the cache cannot be used at all, or NULL.
  uint32_t warm_up;     // How often the interpreter has asked, until that is enough.
  uint32_t times_full;
  bool has_left;  // The last stay in its code ended in an exit or an error, so the next is timed.
  uint64_t short_stays;  // In a row, of those.
  int64_t start_ns;      // Of the compiling in progress, or 0 if nobody observes it.
  WordMap places;  // From an instruction's address to its code, or else to a count of its visits.

  // The rest is zeroed until some code is hot.
  CodeMemory memory;
  Routines routines;
  void *stack_base;  // The machine's, as compiled code was last entered.
  uint8_t *code_start, *code_end;
  uint8_t *buffer;  // For the code that is being assembled.

  uint8_t *records;
  size_t records_size;
  CodeEntry *entries;
  Stub *stubs;
  uint32_t stub_count, written_stub_count;
  WordMap literals;  // From a number, as a Value.
  WordMap surveys;   // From a Function.
  GcHusks embedded;
  const Snapshot *last_snapshot;
} CodeCache;

// No instruction takes more code than this.
enum { MAX_INSTRUCTION_CODE = 24 * 1024, CODE_BUFFER_SIZE = 2 * MAX_INSTRUCTION_CODE };

// Calls a function of each observer that has it.
#define TELL_OBSERVERS(cache, what, ...)                                                         \
  for (const JitObserver *each = LOAD_ACQUIRE((cache)->jit->observers); each; each = each->next) \
  each->what ? each->what(each->context, (cache)->thread, __VA_ARGS__) : (void)0

void cache_free(CodeCache *cache);
// Any thread may call this one. The rest are for the cache's own.
void cache_drop(CodeCache *cache, const char *reason);

static inline bool cache_is_dropped(const CodeCache *cache) {
  return LOAD_ACQUIRE(cache->generation) != cache->code_generation;
}

// Empties a cache that has been dropped. No compiled code may be returned to afterwards.
void cache_empty(CodeCache *cache);
// Tells whether more can be compiled. If not, the cache has been dropped or is unusable.
MUST_CHECK bool cache_prepare(CodeCache *cache);
// Tells whether any one more instruction fits, after `pending` bytes of code. Only because of this
// can none of what follows fail.
bool cache_has_room(const CodeCache *cache, size_t pending);

// Returns zeroed memory.
void *cache_allocate(CodeCache *cache, size_t size);
// Returns what cache_allocate will, for a record whose size is known only once it is written.
static inline void *cache_next_record(const CodeCache *cache) {
  return cache->records + cache->records_size;
}

// These two drop the cache if malloc fails, and the code that is being compiled is then never run.
Survey *cache_survey(CodeCache *cache, const Function *function);
void cache_embed(CodeCache *cache, const void *class_or_function);

// Returns where the code can load the number from, or NULL if there is no room for it.
const uint8_t *cache_literal(CodeCache *cache, Value value);

// Makes the cache unusable if it fails.
bool cache_write(CodeCache *cache, const Assembler *code);

#endif
