// The errors that nothing caught, as the terminal showed them.
//
// The first few may be the cause of the rest, and the last is what ended the run, so those are the
// ones kept.

#ifndef NESTBOX_RUNTIME_REPORT_FAILURES_H
#define NESTBOX_RUNTIME_REPORT_FAILURES_H

#include "base/mutex.h"
#include "vm/events.h"

enum { FAILURES_KEPT = 3 };

typedef struct {
  Mutex lock;
  Buffer json[FAILURES_KEPT];
  uint64_t count;
} Failures;

// Takes a zeroed one.
void failures_init(Failures *failures);
void failures_free(Failures *failures);

// Takes an EVENT_UNCAUGHT_ERROR, an EVENT_THREAD_FAILED or an EVENT_COMPILE_ERROR.
void failures_add(Failures *failures, const Event *event);

void failures_append_json(Failures *failures, Buffer *out);

#endif
