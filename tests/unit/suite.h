// Each *_test.c is one program: it adds its tests to a case, and suite.c runs them.

#ifndef NESTBOX_TESTS_UNIT_SUITE_H
#define NESTBOX_TESTS_UNIT_SUITE_H

#include <check.h>
#include <semaphore.h>
#include <stdint.h>

void add_tests(TCase *tests);

// Returns a path in a folder that is removed after the run. It is valid until the test ends.
const char *scratch_path(const char *name);

// A small seeded generator (SplitMix64), so that a property test fails the same way each time.
uint64_t next_random(uint64_t *state);

// sem_wait, which goes on when one of Boehm's signals interrupts it.
void wait_for(sem_t *event);

#endif
