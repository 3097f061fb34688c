// The stack table: small numbers for methods and for whole call stacks.
//
// A busy program is found in the same few stacks again and again. The table keeps each once, so a
// sample shrinks to one number, and memory follows the count of distinct stacks, not the run time.
// A stack is looked up by one hash of all its frames. A tree of callers would share the common
// parts, but would cost a lookup for every frame, while the script waits.
//
// The table copies every name and points at nothing in the heap, so it keeps no garbage alive and
// can be written out after the VM has gone. It starts out zeroed, and has no lock of its own.
// stack_walk.h fills it from a thread.

#ifndef NESTBOX_PROFILER_STACK_TABLE_H
#define NESTBOX_PROFILER_STACK_TABLE_H

#include "base/hash.h"

typedef uint32_t MethodId;
typedef uint32_t StackId;

// Every table starts with these pseudo-methods.
enum {
  METHOD_UNKNOWN,    // "[unknown]": no script code was running, or memory ran out.
  METHOD_COLLECTOR,  // "[collector]": goes on top of the line that set off a collection.
  METHOD_TRUNCATED,  // "[truncated]": stands for the frames that a cut stack has lost.
  METHOD_FIRST_ADDED,
};

typedef enum {
  METHOD_KIND_SCRIPT,
  METHOD_KIND_BUILT_IN,  // C code of the core library.
  METHOD_KIND_FOREIGN,   // C code of a host or a native library.
  METHOD_KIND_PSEUDO,
} CodeKind;

// Any text may be NULL going in, and is then "" coming out.
typedef struct {
  CodeKind kind;
  const char *class_name;  // "Tree"; none for a module's top level or a function.
  const char *signature;   // "insert(_,_)"
  const char *name;        // What profiles show. By default "Tree.insert(_,_)".
  const char *module;
  const char *file;    // Best absolute, since `pprof -list` opens it.
  const char *source;  // Its lines from `start_line` on, so that a table can quote them.
  uint32_t start_line;
  uint32_t bytecode_size;
  bool has_whole_source;         // It is in no file, so `source` starts at line 1.
  bool is_getter_beside_method;  // See vm/naming.h.
} MethodInfo;

static inline const char *method_path(const MethodInfo *method) {
  return method->file[0] ? method->file : method->module;
}

static inline uint32_t method_first_kept_line(const MethodInfo *method) {
  return method->has_whole_source ? 1 : method->start_line;
}

typedef struct {
  MethodId method;
  uint32_t line;  // 0 where there is no source.
} StackFrame;

enum { STACK_NONE = 0, STACK_MAX_DEPTH = 512, STACK_OUTER_DEPTH = 64 };

typedef struct {
  uint32_t depth;
  StackFrame frames[STACK_MAX_DEPTH];  // The running method first.
} Stack;

// Cheaper than an initializer, which would zero every frame.
static inline void stack_clear(Stack *stack) { stack->depth = 0; }

// Adds the next caller. If there is no room, marks the stack as cut and returns false. Without the
// mark, the last frame kept would pass for the root of the program.
static inline bool stack_push(Stack *stack, MethodId method, uint32_t line) {
  if (UNLIKELY(stack->depth == STACK_MAX_DEPTH)) {
    stack->frames[STACK_MAX_DEPTH - 1] = (StackFrame){METHOD_TRUNCATED, 0};
    return false;
  }
  stack->frames[stack->depth++] = (StackFrame){method, line};
  return true;
}

typedef struct {
  Interner texts;
  Interner methods;  // Each a row of numbers, with texts by id.
  Interner stacks;   // Each an array of StackFrame.
  WordMap methods_by_key;
  bool wants_source;  // Asks whoever adds a method to give its `source`.
  struct {
    size_t offset;
    uint64_t hash;
  } landing;  // For stack_walk.c.
} StackTable;

void stack_table_free(StackTable *table);

// Methods that are described alike get one id. Unless it is 0, `key` finds that id again without
// the description. A key must never come to mean another method, as the address of a collected
// object would; a serial number is safe.
MethodId stack_table_add_method(StackTable *table, uint64_t key, const MethodInfo *method);
// Returns METHOD_UNKNOWN for a key that has not been added.
MethodId stack_table_find_method(const StackTable *table, uint64_t key);
// The texts are valid until the next method is added.
MethodInfo stack_table_method(const StackTable *table, MethodId id);
// Every MethodId is less than this.
uint32_t stack_table_method_count(const StackTable *table);

// Returns STACK_NONE if the stack is empty or memory ran out.
//
// Deep recursion through several call sites makes nearly every stack a new one. So once the table
// holds STACK_TABLE_CROWDED_BYTES, it cuts stacks to STACK_CROWDED_DEPTH frames, in the middle.
enum { STACK_TABLE_CROWDED_BYTES = 32 << 20, STACK_CROWDED_DEPTH = 12, STACK_CROWDED_OUTER = 4 };
StackId stack_table_add(StackTable *table, const Stack *stack);
// STACK_NONE gives one frame of METHOD_UNKNOWN, so the result is never empty.
void stack_table_get(const StackTable *table, StackId id, Stack *stack);
uint32_t stack_table_depth(const StackTable *table, StackId id);
// Adds a stack of another table. `new_ids` is NULL, or else has room for each method of `from`,
// starts out zeroed, and remembers those that have been copied.
StackId stack_table_copy(StackTable *to, const StackTable *from, StackId id, MethodId *new_ids);

// Returns roughly how many bytes the table holds.
size_t stack_table_size(const StackTable *table);

#endif
