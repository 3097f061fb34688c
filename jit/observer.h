// What the compiler tells the tools that look inside it.
//
// Each call comes on the thread that the code belongs to. That is runnable, but its frames may be
// out of date, so an observer must not walk them, allocate from the heap, or change the thread's
// state. Whatever it is given lasts only for the call, except that reasons are constants.
//
// A sample was taken in compiled code if its thread's `left_compiled_code` says so.

#ifndef NESTBOX_JIT_OBSERVER_H
#define NESTBOX_JIT_OBSERVER_H

#include "vm/thread.h"

// An instruction, perhaps in a function that is inlined in `depth` others.
typedef struct {
  const Function *function;
  uint32_t offset;
  uint32_t depth;
  const Function *outermost;
} JitPlace;

// The machine code from `code` up to the next mark's is that of one instruction. It may be none.
typedef struct {
  const uint8_t *code;
  JitPlace place;
  const struct Snapshot *version;  // If one begins here; see jit_describe_version.
} JitMark;

// What was compiled in one go. It may begin by overwriting the jump that ended the last one.
typedef struct {
  const uint8_t *code;
  size_t size;
  const JitMark *marks;  // At least one, and the first has a version.
  size_t mark_count;
  const char *reason;  // Such as "it is hot" or "a value had another type".
  int64_t start_ns;
  int64_t duration_ns;
  bool is_surprise;  // It is for a value that failed a guard.
} JitBlock;

// Any of the functions may be NULL. A reason completes a sentence such as "Compiled, because...".
typedef struct JitObserver {
  void *context;
  void (*compiled)(void *context, Thread *thread, const JitBlock *block);
  // The interpreter takes over here, each time that it does. Requests, such as samples, and returns
  // to code that is not hot are not told.
  void (*left)(void *context, Thread *thread, JitPlace place, const char *reason);
  // The compiler has settled for slower code here, or for none.
  void (*gave_up)(void *context, Thread *thread, JitPlace place, const char *reason);
  // A call here has been compiled for a receiver of this class.
  void (*saw_class)(void *context, Thread *thread, JitPlace place, const Class *class);
  // All of the thread's code is gone, and its addresses may be used again.
  void (*dropped)(void *context, Thread *thread, size_t size, const char *reason);
  // Code is about to be compiled into an empty cache. These are its routines and its stubs.
  void (*opened)(void *context, Thread *thread, const uint8_t *start, size_t size);

  struct JitObserver *next;
} JitObserver;

// Appends what a version assumes, such as "this: Point, i: integer, r7: 2", or nothing.
void jit_describe_version(const struct Snapshot *version, Buffer *out);
// If the thread's code has any use for the address, appends a name that is the same in every run:
// "+01a0" for code, "stub 7 ; poll", "Point" or the like.
bool jit_describe_address(const Thread *thread, const uint8_t *address, Buffer *out);

#endif
