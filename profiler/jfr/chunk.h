// A chunk: a stretch of a recording that can be read on its own.
//
//   | header | metadata | event | event | ... | checkpoint |
//
// A JFR file is chunks back to back, so a recording is trimmed by leaving chunks out. Events stay
// small by referring to threads, stacks and names by *key*. What the keys stand for is in *pools*,
// one for each type, which the checkpoint holds. Each chunk repeats the entries that it uses.
//
// Readers carry keys over from one chunk to the next, and group by them, so within a file a key
// must keep its meaning and a class must keep its key. A table of all keys ever given would grow
// for as long as the program ran. Instead, a key is a hash of the entry itself, and a chunk needs
// to know nothing of the chunks before it.
//
// A chunk starts out zeroed, and has no lock. Times are from the monotonic clock.

#ifndef NESTBOX_PROFILER_JFR_CHUNK_H
#define NESTBOX_PROFILER_JFR_CHUNK_H

#include "profiler/jfr/types.h"
#include "profiler/stack_table.h"

typedef struct {
  Buffer entries;  // Each a key, then a value.
  WordMap keys;    // Those among the entries.
} JfrPool;

typedef struct {
  StackTable stacks;  // An event's stack must have been added here.
  Buffer events;
  JfrPool pools[JFR_TYPE_COUNT];
  size_t pooled_bytes;
  WordMap stack_keys;   // By StackId, so that a stack is encoded only once.
  WordMap method_keys;  // Likewise by MethodId + 1.
  Buffer event, entry;  // Room to encode in.
} JfrChunk;

typedef struct {
  uint64_t id;  // The VM's number for the thread, from 1.
  int os_id;
  const char *name;
} JfrThread;

// The value of one field. The field's type says which member is read.
typedef union {
  int64_t integer;  // Also a boolean.
  float real;
  const char *text;         // Also a class, or any other pooled name. May be NULL.
  const JfrThread *thread;  // May be NULL.
  StackId stack;            // May be STACK_NONE.
  MethodId method;
} JfrValue;

// Added to a stack whose innermost script frame was running machine code. Frames do not tell
// whether its callers were.
#define JFR_STACK_IS_COMPILED (UINT32_C(1) << 31)

void jfr_chunk_free(JfrChunk *chunk);

// Adds an event, given a value for each field, or for each member of a field that is a structure.
// Events need not come in order, so each is added once it is over, and none while the world is
// stopped or a monitor is wanted. Nothing that is passed in needs to outlive the call.
void jfr_chunk_add(JfrChunk *chunk, JfrTypeId type, const JfrValue *values, size_t count);

// The same, with the values in the order of the event's row in types.c.
#define JFR_ADD(chunk, type, ...) \
  jfr_chunk_add(chunk, type, (JfrValue[]){__VA_ARGS__}, COUNT_OF(((JfrValue[]){__VA_ARGS__})))
#define AS_INTEGER(value) \
  { .integer = (int64_t)(value) }
#define AS_INTERVAL(start_ns, end_ns) AS_INTEGER(start_ns), AS_INTEGER((end_ns) - (start_ns))

// Returns roughly how many bytes the chunk holds.
size_t jfr_chunk_size(const JfrChunk *chunk);

// Appends the chunk as a file has it. If memory ran out, now or earlier, sets `failed` in `out`.
void jfr_chunk_encode(const JfrChunk *chunk, int64_t start_ns, int64_t end_ns,
                      int64_t start_epoch_ns, Buffer *out);

#endif
