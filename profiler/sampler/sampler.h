// The sampler: finds out where each thread is, many times a second, for whoever wants to know.
//
// A *sink*, which is a profile or a flight recording, asks for samples at a rate of its own. At
// each tick the sampler's thread reads the clock of each running thread, notes the time that the
// sample stands for (meter.h) as *owed* by that thread, and asks it for a checkpoint:
//
//   sampler   tick           tick           tick           tick
//   thread  ---+-answer-------+---[ a long built-in method ]-+--answer---
//              1 ms           |<------- 3 samples, 3 ms ------->|
//
// A runnable thread answers before its next instruction, by walking its own stack and paying what
// it owes. That takes no signal and no system call. A thread in any other state is walked on its
// behalf.
//
// A tick must come on time even while the script has the only processor, or it would only ever find
// a frame loop asleep. So the sampler's thread asks the kernel to let it in at once. The other ways
// are worse: a timer on the thread's CPU clock needs a signal, and fires only at the kernel's own
// tick, every 4 ms or so; and counting down in the thread costs time in every loop, and sees only
// the places that count.
//
// The sampler's thread also keeps to the core of the thread that it samples. A processor runs
// hundreds of instructions ahead of a slow one, so a request from another core is found by a later
// poll, often in another method. Taking the core interrupts the thread at its first unfinished
// instruction, and it goes on from there with the request in place.
//
// The sampler does not wait for answers, as that would cost each thread a wake-up call, and let a
// slow thread hold up the samples of the others. A thread that is busy in C code just owes more,
// and it cannot move on before it has paid, so the time goes to the right place. The one barrier is
// where a sink leaves: what is still owed a little later is a miss.
//
// Allocation samples come from the threads themselves, and are only passed on.

#ifndef NESTBOX_PROFILER_SAMPLER_SAMPLER_H
#define NESTBOX_PROFILER_SAMPLER_SAMPLER_H

#include "profiler/profile.h"
#include "profiler/sampler/activity.h"

typedef struct Sampler Sampler;
typedef struct Origins Origins;

// Give `thread` and `activity` to stack_walk.
typedef struct {
  const Thread *thread;
  Activity activity;
  int64_t weight;  // The nanoseconds or bytes that it stands for.

  uint32_t count;   // Of time: how many ticks found the thread here,
  uint32_t misses;  // or else how many it never answered.

  const char *class_name;  // Of an allocation: what was made,
  const void *cell;        // where,
  size_t size;             // and its own bytes.
} Sample;

typedef struct SampleSink {
  ProfileKind kind;
  int64_t period;  // Nanoseconds or bytes between samples. `take` may change it.
  // Runs on any thread, one call at a time, under a lock of level LOCK_DAEMON. The thread may be
  // in the middle of an allocation.
  void (*take)(struct SampleSink *sink, const Sample *sample);
  void *context;
  Origins *origins;   // If it follows what it is given: see origins.h.
  int64_t unseen_ns;  // CPU time in scripts that no sample stood for. Grows when it is removed.
  uint64_t distant_samples;  // Of compiled code on another core than the sampler's.
} SampleSink;

// The fibers that wait for their turn on a thread, which is held while these are called.
typedef struct {
  size_t (*count_waiters)(const Thread *thread);
  Fiber *(*waiter_at)(const Thread *thread, size_t index);
  bool (*is_idle)(const Thread *thread);  // The thread itself only waits for one of them.
} SampledScheduler;

// Costs nothing until it has a sink. `modules` are those whose primitives it may have to name.
// Returns NULL if memory ran out.
Sampler *sampler_new(Vm *vm, const BuiltinModule *const *modules, SampledScheduler scheduler);
// Every sink must have been removed, and the VM's thread list deleted.
void sampler_free(Sampler *sampler);

// The sampler's thread starts with the first sink for time, and is joined when the last is removed.
// A removed sink is not called again. The caller must not be runnable.
MUST_CHECK bool sampler_add_sink(Sampler *sampler, SampleSink *sink, Error *error);
void sampler_remove_sink(Sampler *sampler, SampleSink *sink);

// The lock under which sinks take their samples. The two functions below need it.
Mutex *sampler_lock(Sampler *sampler);
// Steps through the sinks that follow their samples, from NULL to NULL.
Origins *sampler_next_origins(Sampler *sampler, const Origins *previous);
// Returns the one that has taken the most, or NULL.
Origins *sampler_best_origins(Sampler *sampler);

#endif
