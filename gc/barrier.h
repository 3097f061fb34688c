// The write barrier: every store over a reference in an existing object goes through HEAP_STORE.
//
// The concurrent collector marks what was reachable when its cycle began, while the program runs
// on. The program could hide an object from it, by copying a reference to a place that the marker
// has passed and then erasing the original. So while marking goes on, a store first *shades* the
// object that it is about to erase: it hands it to the marker.
//
//   if (gc_barrier_is_on) gc_shade(old value);
//   store the new value;
//
// That is one compare and one branch, and under Boehm the flag is never set. It is turned on only
// while all threads are at safepoints, so it cannot come on between the test and the store.
//
// A store needs no barrier if it erases nothing: one that fills in a new object, or an empty slot.
// Nor does one into a running fiber's registers or into a root block, which are marked at once when
// a cycle begins.

#ifndef NESTBOX_GC_BARRIER_H
#define NESTBOX_GC_BARRIER_H

#include "base/macros.h"

extern __attribute__((visibility("hidden"))) bool gc_barrier_is_on;

// In a debug build, NESTBOX_SKIP_BARRIER=vm/map.c:229 switches off the barrier on that line. A test
// does so for each in turn, to show that it is needed, and that the verifier would miss none.
#ifdef NESTBOX_DEBUG
bool gc_barrier_is_skipped(const char *file, int line);
#else
#define gc_barrier_is_skipped(file, line) false
#endif

#ifdef NESTBOX_NO_BARRIERS  // For the benchmark of what they cost under Boehm.
#define gc_needs_barrier() false
#else
#define gc_needs_barrier() \
  (UNLIKELY(LOAD_RELAXED(gc_barrier_is_on)) && !gc_barrier_is_skipped(__FILE__, __LINE__))
#endif

// Takes any word, and ignores one that is no object's address. It never allocates from the heap or
// stops at a safepoint, and may be called under any lock.
COLD void gc_shade(uintptr_t word);

// Stores to `place`, which is one word and is evaluated twice. It is a release, so that a thread
// which finds the value also finds what was stored in it.
#define HEAP_STORE(place, value)                                            \
  (gc_needs_barrier() ? gc_shade((uintptr_t)LOAD_RELAXED(place)) : (void)0, \
   STORE_RELEASE(place, value))

COLD void gc_shade_words(const void *cell, const uint64_t *words, size_t count);

// Call this before moving other values over `count` words of `cell`.
#define gc_before_overwriting(cell, words, count) \
  (gc_needs_barrier() ? gc_shade_words(cell, words, count) : (void)0)

// Marks a GC_STACK_OWNER now, since its stack is about to be written with no barrier.
COLD void gc_shade_stack(void *owner);

COLD uint64_t gc_shade_and_read(const uint64_t *place);

// For a reader. It is an acquire, since finding the barrier off must mean that the collector has
// done with what is read next.
#define gc_is_in_cycle() \
  (UNLIKELY(LOAD_ACQUIRE(gc_barrier_is_on)) && !gc_barrier_is_skipped(__FILE__, __LINE__))

// The one read barrier, for a table that is weak or whose entries are erased with no barrier. An
// object that is fetched from there may not be in the snapshot, and so is shaded. If it is too late
// for that, the object is dead though its entry has not been swept yet, and reads as 0.
ALWAYS_INLINE uint64_t gc_read_weak(const uint64_t *place) {
  return gc_is_in_cycle() ? gc_shade_and_read(place) : LOAD_ACQUIRE(*place);
}

#endif
