// A JIT profile: which functions were hot in earlier runs, and the classes that their calls met.
//
//   nestbox jit profile 1
//   game <tab> World.update(_)                        a hot function: its module and its name
//   game <tab> World.update(_) <tab> 12 <tab> Bullet  a call on line 12 went to a Bullet
//
// It is a set of such *records*, so merging is taking a union. They are only hints, and name no
// address or offset, so one that is stale or wrong can at worst have something compiled in vain.
// docs/file-formats.md has the details.

#ifndef NESTBOX_RUNTIME_JIT_JIT_PROFILE_H
#define NESTBOX_RUNTIME_JIT_JIT_PROFILE_H

#include "base/hash.h"
#include "vm/function.h"

// The oldest records make way, which is how stale ones go in the end.
enum { JIT_PROFILE_VERSION = 1, JIT_PROFILE_MAX_RECORDS = 20000 };

typedef enum { JIT_PROFILE_READ, JIT_PROFILE_DAMAGED, JIT_PROFILE_NEWER } JitProfileStatus;

// These append a record, with no newline.
void jit_profile_name_function(const Function *function, Buffer *out);
void jit_profile_name_call(const Function *function, uint32_t line, const Class *class,
                           Buffer *out);

// Adds a file's records, up to the limit, or else none of them. An empty file has none. If memory
// runs out, some are missing.
JitProfileStatus jit_profile_read(const Buffer *content, Interner *records, Error *why_not);
void jit_profile_write(const Interner *records, Buffer *out);

#endif
