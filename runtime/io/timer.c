// The `timer` module.

#include "base/clock.h"
#include "base/embed.h"
#include "runtime/io/io.h"
#include "runtime/io/scheduler.h"
#include "vm/errors.h"

EMBED_FILE(timer_source, "runtime/io/timer.wren");

NATIVE(sleep_for) {
  if (!expect_number(thread, args[1], "Milliseconds")) return VALUE_FAILED;
  double milliseconds = as_number(args[1]);
  if (isnan(milliseconds)) return raise_error(thread, "Milliseconds must be a number.");
  if (milliseconds < 0) return raise_error(thread, "Milliseconds cannot be negative.");
  bool is_forever = milliseconds >= (double)(INT64_MAX / NS_PER_MS);
  return scheduler_sleep(thread, is_forever ? INT64_MAX : (int64_t)milliseconds * NS_PER_MS);
}

static const NativeMethod TIMER_METHODS[] = {FRAMED("static sleep_(_)", sleep_for), END_OF_METHODS};

const BuiltinModule TIMER_MODULE = {
    "timer", timer_source,
    .classes = (const NativeClass[]){{.name = "Timer", .methods = TIMER_METHODS}, {0}},
    .imports = "scheduler"};
