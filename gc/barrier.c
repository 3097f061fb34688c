#include "gc/barrier.h"

// No collector turns it on yet.
bool gc_barrier_is_on;

void gc_shade(UNUSED uintptr_t word) {}

void gc_shade_words(UNUSED const void *cell, UNUSED const uint64_t *words, UNUSED size_t count) {}
