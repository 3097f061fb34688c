#include "runtime/kernel/inheritance.h"

#include "base/clock.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"

static void wake_for_script(void *runtime, const Event *event) {
  SCOPED_STATE(event->thread, THREAD_NATIVE);
  runtime_wake(runtime);
}

void runtime_inherit(Vm *vm, Thread *survivor) {
  Runtime *runtime = vm->options.owner;
  runtime->trace = vm->options.trace = NULL;
  runtime->has_failed_output = false;
  runtime->inheritance.is_dormant = true;
  options_inherit(&runtime->options);
  subsystems_inherit(runtime, survivor);
  if (!life_cycle_inherit(runtime)) return;

  static EventHandler *const HANDLERS[EVENT_COUNT] = {[EVENT_INSTRUCTION] = wake_for_script};
  runtime->inheritance.first_use = (Listener){HANDLERS, .context = runtime};
  events_listen(vm->threads, &runtime->inheritance.first_use, ALL_EVENTS);
}

void runtime_wake(Runtime *runtime) {
  static Mutex lock = MUTEX_INITIALIZER(LOCK_WAKING);
  if (!runtime_is_dormant(runtime)) return;
  SCOPED_LOCK(&lock);
  if (!runtime_is_dormant(runtime) || life_cycle_is_stopping(runtime)) return;
  runtime->start_ns = clock_now_ns();
  runtime->inheritance.restart(runtime);
  STORE_RELEASE(runtime->inheritance.is_dormant, false);
  events_listen(runtime->vm->threads, &runtime->inheritance.first_use, NO_EVENTS);
}
