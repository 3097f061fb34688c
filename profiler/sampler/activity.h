// What was a thread doing when its sample fell due? Its frames tell only part of that.
//
// A thread answers between two instructions, so it is the one *before* its program counter that the
// sample interrupted. Blaming the next would charge every slow statement to the line below it. The
// instruction before is the one above in the code, unless a jump leads here, which we find out by
// decoding the function once. At a jump's target we cannot tell, and blame the next after all,
// since the one above may never have run.
//
// And that instruction may have been deep in C code that has no frame: a primitive, the slow path
// of an instruction, the compiler or the collector. A profile gives each a frame of its own.

#ifndef NESTBOX_PROFILER_SAMPLER_ACTIVITY_H
#define NESTBOX_PROFILER_SAMPLER_ACTIVITY_H

#include "base/hash.h"
#include "vm/thread.h"

// Both texts are constants. With no signature, it names nothing.
typedef struct {
  const char *class_name;
  const char *signature;
} BuiltInName;

typedef enum {
  PLACE_AS_FOUND,  // Where the innermost frame says that it is.
  PLACE_PREVIOUS,  // In the instruction before that.
  PLACE_CALLER,    // In the call that has just made that frame.
  PLACE_UNKNOWN,   // The thread could not be stopped, so its frames must not be read.
} ActivityPlace;

// All zeros adds nothing to the frames.
typedef struct {
  ActivityPlace place;
  BuiltInName built_in;
  bool is_collecting;
  bool is_compiled;  // It was in machine code, or in C code which that had called.
  Fiber *waiter;  // If set, the sample is of this parked fiber instead of the thread's own frames.
} Activity;

// Remembers what was slow to work out. Set `modules`, and zero the rest. It has no lock.
typedef struct {
  const BuiltinModule *const *modules;  // Besides the core library. Ended by NULL.
  WordMap owners;                       // From a primitive to its class's name.
  WordMap landmarks;                    // From a function and an offset to what comes before it.
} ActivityFinder;

void activity_finder_free(ActivityFinder *finder);

// Names the C code, if any, in which the calling thread is allocating.
BuiltInName activity_name_allocator(ActivityFinder *finder, const Thread *thread);

// What the sampler saw of a thread while it waited for its answer.
typedef struct {
  const NativeMethod *primitive;
  bool is_collecting;
  int64_t asked_ns;
  int64_t cpu_when_asked_ns;
} Sighting;

// The thread is answering, or is held.
Activity activity_find(ActivityFinder *finder, const Thread *thread, const Sighting *sighting);

// An instruction that takes this long is not on its fast path.
enum { SLOW_INSTRUCTION_NS = 20000 };

#endif
