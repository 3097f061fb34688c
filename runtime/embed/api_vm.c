// The API for a VM's life, and for the threads that call it.

#include <stdlib.h>
#include <unistd.h>

#include "base/console.h"
#include "base/os_thread.h"
#include "base/shared_libraries.h"
#include "runtime/daemons/daemons.h"
#include "runtime/embed/host_hooks.h"
#include "runtime/embed/scope.h"
#include "runtime/kernel/inheritance.h"
#include "runtime/kernel/life_cycle.h"
#include "vm/collect.h"

int wrenGetVersionNumber(void) { return WREN_VERSION_NUMBER; }

const char *nestboxGetVersion(void) { return NESTBOX_VERSION; }

static void *reallocate(void *memory, size_t size, UNUSED void *user_data) {
  if (size > 0) return realloc(memory, size);
  free(memory);
  return NULL;
}

// We ignore the sizes, but a host may compute its own from them.
void wrenInitConfiguration(WrenConfiguration *configuration) {
  *configuration = (WrenConfiguration){.reallocateFn = reallocate,
                                       .initialHeapSize = 10 << 20,
                                       .minHeapSize = 1 << 20,
                                       .heapGrowthPercent = 50};
}

// Starting and stopping

// Returns NULL after printing why.
static WrenVM *create(const WrenConfiguration *configuration, const char *line,
                      bool reads_environment) {
  Options options;
  options_init(&options);
  Error error;
  WrenVM *vm = host_new(configuration);
  if (!vm) error_out_of_memory(&error);
  if (!vm || (line && !options_parse_line(&options, line, &error)) ||
      (reads_environment && !options_parse_environment(&options, &error))) {
    console_notice("%s", error.message);
    options_free(&options);
    host_free(vm);
    return NULL;
  }

  RuntimeHost front_end = {.hooks = HOST_HOOKS, .front_end = vm, .is_embedded = true};
  Thread *thread;
  ExitStatus status;
  Runtime *runtime = runtime_create(&options, &front_end, &thread, &status);
  if (runtime) {
    // Threads run Boehm's code as they exit. A client may start a recording, which pins us too, but
    // must not wait for the loader while dlclose waits for it.
    if (!gc_is_exact() || runtime->options.attach) shared_library_pin_self();
    host_connect(vm, runtime);
    STORE_RELAXED(thread->is_daemon, true);  // Another thread may be the one to free the VM.
    if (host_register(vm)) return vm;
    runtime_destroy(runtime, ENDING_FAILED_START, STATUS_RUNTIME_ERROR);
  }
  host_free(vm);
  return NULL;
}

WrenVM *nestboxNewVM(const WrenConfiguration *configuration, const char *options) {
  return create(configuration, options, true);
}

// Few hosts check for NULL, and a slip in an environment variable should not crash them.
WrenVM *wrenNewVM(WrenConfiguration *configuration) {
  WrenVM *vm = create(configuration, NULL, true);
  if (vm || !secure_getenv("NESTBOX_OPTIONS")) return vm;
  console_notice("starting without NESTBOX_OPTIONS");
  return create(configuration, NULL, false);
}

static bool is_inside_call(const Thread *thread) {
  const HostThread *host = thread->data[THREAD_DATA_API];
  return thread->run || (host && host->scope.kind != SCOPE_OUTERMOST);
}

// The host has run its exit handlers, and should not go on here, perhaps to exit with another
// status. But a library's destructor may yet join any thread other than the first.
static void give_way_to_exit(void) {
  if (os_thread_id() == getpid()) os_thread_park_forever();
  struct timespec rest = clock_timespec(HURRIED_PATIENCE_NS);
  while (nanosleep(&rest, &rest) != 0) continue;
}

static void shut_down_and_free(WrenVM *vm) {
  Runtime *runtime = vm->runtime;
  runtime_wake(runtime);
  runtime_shut_down(runtime, ENDING_NORMAL, STATUS_OK);
  if (!host_unregister(vm)) {
    if (vm->exiting_process == getpid()) give_way_to_exit();
    return;
  }
  if (life_cycle_leaves_threads(runtime) || daemons_left_finalizer(runtime)) {
    shared_library_pin_self();
  }
  runtime_free(runtime);
  host_free(vm);
}

void wrenFreeVM(WrenVM *vm) {
  if (!vm) return;
  const Thread *self = thread_list_find_current(vm->runtime->vm->threads);
  bool is_outside = vm->runtime->is_embedded && !(self && is_inside_call(self));
  if (is_outside && host_begin_freeing(vm)) {
    shut_down_and_free(vm);
  } else if (is_outside && vm->exiting_process) {
    // A child that was forked meanwhile lacks the thread that is ending it.
    if (vm->exiting_process == getpid()) life_cycle_await_end(vm->runtime);
  } else {
    console_notice("wrenFreeVM: a VM cannot be freed by code that it has called");
  }
}

void wrenCollectGarbage(WrenVM *vm) {
  API_ENTER(call, vm);
  call.thread->failed_fiber = NULL;
  collect_garbage(call.thread->vm, call.thread, "wrenCollectGarbage");
  daemons_run_finalizers(call.thread, true);
}

// Settings

void *wrenGetUserData(WrenVM *vm) { return vm->configuration.userData; }

void wrenSetUserData(WrenVM *vm, void *userData) { vm->configuration.userData = userData; }

const char *nestboxGetLastError(WrenVM *vm) {
  const HostThread *host = host_thread(vm);
  return host ? host->last_error.message : "this thread cannot call the VM";
}

bool nestboxAllowModule(WrenVM *vm, const char *name) {
  if (name && host_allow_module(vm, name)) return true;
  HostThread *host = host_thread(vm);
  return host && error_set(&host->last_error, "there is no built-in module '%s'", name ? name : "");
}

bool nestboxUseFinalizerDaemon(WrenVM *vm) {
  HostThread *host = host_thread(vm);
  return host && daemons_use_finalizer_daemon(vm->runtime, &host->last_error);
}

// Threads

bool nestboxAttachThread(WrenVM *vm, const char *name) {
  bool was_attached = thread_list_find_current(vm->runtime->vm->threads);
  HostThread *host = host_thread_attach(vm, name);
  return host && (!was_attached || error_set(&host->last_error, "this thread is attached already"));
}

bool nestboxDetachThread(WrenVM *vm) {
  HostThread *host = host_thread(vm);
  if (!host) return false;
  if (!host->is_attached_here || is_inside_call(host->thread)) {
    return error_set(&host->last_error, "a thread cannot detach in code that the VM has called");
  }
  thread_detach(host->thread);
  return true;
}
