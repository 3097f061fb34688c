// A host for the tests of the embedding API. It keeps what the VM prints and reports.

#ifndef NESTBOX_TESTS_UNIT_API_FIXTURE_H
#define NESTBOX_TESTS_UNIT_API_FIXTURE_H

#include <nestbox.h>
#include <pthread.h>
#include <string.h>

#include "base/buffer.h"
#include "tests/unit/suite.h"

// Module "main" starts with these two classes:
//
//   Host.run(a), Host.run(a, b)   call `fixture_method`
//   Resource.new(number)          a foreign object that holds a double
extern WrenForeignMethodFn fixture_method;
extern int fixture_finalized;
extern pthread_t fixture_finalizer_thread;

WrenConfiguration fixture_configuration(void);
WrenVM *fixture_start(WrenConfiguration configuration, const char *options);
WrenVM *fixture_vm(const char *options);

// Returns the output and the errors since the last call.
const char *fixture_heard(void);
// Runs the source in "main", and returns what was heard.
const char *fixture_run(WrenVM *vm, const char *source);
// Leaves the value of an expression in slot 0, with eight slots in all.
void fixture_evaluate(WrenVM *vm, const char *expression);
// A callback for writing, whose context is a Buffer.
bool fixture_append(void *buffer, const void *bytes, size_t length);
pthread_t fixture_thread(void *(*run)(void *), void *argument);

#define ck_assert_contains(text, part)                                      \
  {                                                                         \
    const char *whole = text;                                               \
    ck_assert_msg(strstr(whole, part), "no '%s' in '%.900s'", part, whole); \
  }

#endif
