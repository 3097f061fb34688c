// The `thread` module's native methods. The work is done in script_threads.c and monitors.c.

#include "base/clock.h"
#include "base/embed.h"
#include "runtime/threads/monitors.h"
#include "runtime/threads/script_threads.h"
#include "vm/errors.h"
#include "vm/string.h"

EMBED_FILE(thread_source, "runtime/threads/thread.wren");

static Value null_unless_failed(bool has_succeeded) {
  return has_succeeded ? VALUE_NULL : VALUE_FAILED;
}

static bool expect_deadline(Thread *thread, Value milliseconds, int64_t *deadline_ns) {
  if (!expect_number(thread, milliseconds, "Milliseconds")) return false;
  double duration_ns = as_number(milliseconds) * NS_PER_MS;
  if (!(duration_ns >= 0)) {
    raise_error(thread, "Milliseconds cannot be %s.", isnan(duration_ns) ? "NaN" : "negative");
    return false;
  }
  *deadline_ns = duration_ns < 0x1p62 ? clock_deadline_after((int64_t)duration_ns) : NO_DEADLINE;
  return true;
}

// Thread

NATIVE(next_name) {
  SCOPED_BUFFER(name);
  buffer_printf(&name, "Thread-%zu", script_threads_next_number(runtime_of(thread)));
  return value_or_failure(string_from_buffer(thread, &name));
}

NATIVE(current) { return script_thread_current(thread); }
NATIVE(current_name) { return value_or_failure(string_from_text(thread, thread->name)); }
NATIVE(adopt) { return script_thread_adopt(thread, as_instance(args[0])); }
NATIVE(join) { return script_thread_join(thread, as_instance(args[0])); }

NATIVE(launch) {
  return script_thread_launch(thread, as_instance(args[0]), args[1], !is_falsy(args[2]));
}

NATIVE(interrupt) {
  script_thread_interrupt(thread, as_instance(args[0]));
  return VALUE_NULL;
}

NATIVE(state) {
  const char *name = script_thread_state(thread, as_instance(args[0]));
  return value_or_failure(string_from_text(thread, name));
}

NATIVE(sleep_for) {
  int64_t deadline_ns;
  if (!expect_deadline(thread, args[1], &deadline_ns)) return VALUE_FAILED;
  while (clock_now_ns() < deadline_ns) {
    if (!thread_park(thread, THREAD_SLEEPING, deadline_ns)) return VALUE_FAILED;
  }
  return VALUE_NULL;
}

static const NativeMethod THREAD_METHODS[] = {
    PRIMITIVE("static nextName_", next_name),
    PRIMITIVE("static current_", current),
    PRIMITIVE("static currentName_", current_name),
    FRAMED("static sleep(_)", sleep_for),
    PRIMITIVE("launch_(_,_)", launch),
    PRIMITIVE("adopt_()", adopt),
    FRAMED("join()", join),
    PRIMITIVE("interrupt()", interrupt),
    PRIMITIVE("state", state),
    END_OF_METHODS,
};

// Monitor

NATIVE(allocate_monitor) { return value_or_failure(monitor_new(thread, as_class(args[0]))); }
NATIVE(enter) { return null_unless_failed(monitor_enter(thread, as_foreign(args[0]))); }
NATIVE(leave) { return null_unless_failed(monitor_exit(thread, as_foreign(args[0]))); }

static Value notify_on(Thread *thread, Value monitor, MonitorCondition condition, bool all) {
  return null_unless_failed(monitor_notify(thread, as_foreign(monitor), condition, all));
}

NATIVE(notify) { return notify_on(thread, args[0], MONITOR_NOTIFIED, false); }
NATIVE(notify_all) { return notify_on(thread, args[0], MONITOR_NOTIFIED, true); }
NATIVE(notify_of_value) {
  return notify_on(thread, args[0], MONITOR_HAS_VALUE, !is_falsy(args[1]));
}
NATIVE(notify_of_room) { return notify_on(thread, args[0], MONITOR_HAS_ROOM, !is_falsy(args[1])); }

static Value wait_until(Thread *thread, Value monitor, MonitorCondition condition,
                        int64_t deadline_ns) {
  bool was_notified;
  if (!monitor_wait(thread, as_foreign(monitor), condition, deadline_ns, &was_notified))
    return VALUE_FAILED;
  return value_from_bool(was_notified);
}

NATIVE(wait_for_ever) { return wait_until(thread, args[0], MONITOR_NOTIFIED, NO_DEADLINE); }
NATIVE(wait_for_value) { return wait_until(thread, args[0], MONITOR_HAS_VALUE, NO_DEADLINE); }
NATIVE(wait_for_room) { return wait_until(thread, args[0], MONITOR_HAS_ROOM, NO_DEADLINE); }

NATIVE(wait_for) {
  int64_t deadline_ns;
  if (!expect_deadline(thread, args[1], &deadline_ns)) return VALUE_FAILED;
  return wait_until(thread, args[0], MONITOR_NOTIFIED, deadline_ns);
}

static const NativeMethod MONITOR_METHODS[] = {
    FRAMED("enter_()", enter),
    PRIMITIVE("exit_()", leave),
    FRAMED("wait()", wait_for_ever),
    FRAMED("wait(_)", wait_for),
    PRIMITIVE("notify()", notify),
    PRIMITIVE("notifyAll()", notify_all),
    FRAMED("waitForValue_()", wait_for_value),
    FRAMED("waitForRoom_()", wait_for_room),
    PRIMITIVE("notifyOfValue_(_)", notify_of_value),
    PRIMITIVE("notifyOfRoom_(_)", notify_of_room),
    END_OF_METHODS,
};

const BuiltinModule THREAD_MODULE = {
    "thread", thread_source,
    .classes = (const NativeClass[]){
        {.name = "Thread", .methods = THREAD_METHODS},
        {.name = "Monitor", .methods = MONITOR_METHODS, .allocate = allocate_monitor},
        {0}}};
