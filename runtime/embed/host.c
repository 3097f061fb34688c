#include "runtime/embed/host.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/console.h"
#include "base/fork.h"
#include "base/os_thread.h"
#include "base/shared_libraries.h"
#include "runtime/kernel/inheritance.h"
#include "runtime/kernel/life_cycle.h"
#include "vm/errors.h"

FAST_THREAD_LOCAL HostCacheEntry host_last_found;
// For a thread that goes back and forth between VMs, since the full search takes a system call.
static FAST_THREAD_LOCAL HostCacheEntry found_earlier[8];

// Guards the list, and keeps a VM in it from being freed, or from beginning to be.
static Mutex live_vms_lock = MUTEX_INITIALIZER(LOCK_PROCESS);
static WrenVM *live_vms;
static pid_t live_vms_process;

static pthread_key_t thread_exit_key;
static bool has_thread_exit_key, has_deleted_key;

static void take_new_cache_key(WrenVM *vm) {
  static uint64_t last_key;
  STORE_RELAXED(vm->cache_key, __atomic_add_fetch(&last_key, 1, __ATOMIC_RELAXED));
}

// Threads

static HostThread *host_thread_new(WrenVM *vm, Thread *thread) {
  HostThread *host = gc_allocate_root(sizeof *host);
  if (!host) return NULL;
  const Options *options = &vm->runtime->options;
  host->thread = thread;
  host->vm = vm;
  host->globals = &vm->runtime->references->strong.table;
  host->is_checked = options->check_refs.is_on;
  ref_table_init(&host->locals, REF_LOCAL, (uint32_t)options->max_global_refs);
  STORE_RELEASE(thread->data[THREAD_DATA_API], host);
  return host;
}

HostThread *host_thread_create(WrenVM *vm, Thread *thread) {
  HostThread *host = host_thread_new(vm, thread);
  if (!host) raise_out_of_memory(thread);
  return host;
}

static void on_detach(void *context, const Event *event) {
  WrenVM *vm = context;
  Thread *thread = event->thread;
  HostThread *host = thread->data[THREAD_DATA_API];
  if (!host) return;
  take_new_cache_key(vm);
  // A thread that shutdown abandons may be reading its slots at this moment.
  if (thread->run || life_cycle_is_process_ending(vm->runtime)) {
    host->abandoned_id = thread->kernel_id;
    host->next_abandoned = vm->abandoned;
    STORE_RELEASE(vm->abandoned, host);
    return;
  }
  thread->data[THREAD_DATA_API] = NULL;
  ref_table_destroy(&host->locals);
  free(host->local_frames.items);
  // A fork may lose a thread in the middle of a foreign method, whose slots are its fiber's.
  for (const Scope *scope = &host->scope; scope; scope = scope->outer) {
    if (scope->kind != SCOPE_METHOD) gc_free_root(scope->slots);
  }
  gc_free_root(host);
}

static void detach_exiting_thread(UNUSED void *value) {
  // The collector's own destructor may have run already.
  if (!gc_register_thread()) return;
  SCOPED_LOCK(&live_vms_lock);
  for (const WrenVM *vm = live_vms; vm; vm = vm->next) {
    if (vm->is_being_freed) continue;
    Thread *thread = thread_list_find_current(vm->runtime->vm->threads);
    HostThread *host = thread ? thread->data[THREAD_DATA_API] : NULL;
    if (!host || !host->is_attached_here || thread->run) continue;
    host->scope.outer = NULL;  // If it exits from a callback, those C frames have gone.
    thread_detach(thread);
  }
}

static void create_thread_exit_key(void) {
  bool is_made = pthread_key_create(&thread_exit_key, detach_exiting_thread) == 0;
  STORE_RELEASE(has_thread_exit_key, is_made);
}

static bool detach_at_thread_exit(HostThread *host) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_thread_exit_key);
  host->is_attached_here = true;
  if (LOAD_ACQUIRE(has_deleted_key)) return true;  // The process is ending.
  return has_thread_exit_key && pthread_setspecific(thread_exit_key, &thread_exit_key) == 0;
}

// A host's threads are daemons: wrenFreeVM must not wait for one that has merely called us once.
static HostThread *attach(WrenVM *vm, const char *name, Error *error) {
  char own_name[OS_THREAD_NAME_SIZE] = "host";
  if (!name) os_thread_get_name(own_name);
  Thread *thread = thread_attach(vm->runtime->vm, name ? name : own_name, THREAD_DAEMON, error);
  if (!thread) return NULL;
  HostThread *host = host_thread_new(vm, thread);
  if (host && detach_at_thread_exit(host)) return host;
  thread_detach(thread);
  error_out_of_memory(error);
  return NULL;
}

static HostThread *find_or_attach(WrenVM *vm, const char *name, Error *error) {
  Thread *thread = thread_list_find_current(vm->runtime->vm->threads);
  if (!thread) return attach(vm, name, error);
  HostThread *host = thread->data[THREAD_DATA_API];
  if (!host && !(host = host_thread_new(vm, thread))) error_out_of_memory(error);
  return host;
}

// Tells whether another thread has called exit, or freed the VM while ours was in a foreign method.
static bool is_left_behind(const WrenVM *vm) {
  const HostThread *host = LOAD_ACQUIRE(vm->abandoned);
  while (host && host->abandoned_id != os_thread_id()) host = host->next_abandoned;
  return (host || life_cycle_is_process_ending(vm->runtime)) &&
         life_cycle_is_ended_elsewhere(vm->runtime);
}

HostThread *host_thread_attach(WrenVM *vm, const char *name) {
  uint64_t key = LOAD_RELAXED(vm->cache_key);
  HostCacheEntry *entry = &found_earlier[key % COUNT_OF(found_earlier)];
  runtime_wake(vm->runtime);
  Error error;
  HostThread *host = entry->key == key ? entry->host : find_or_attach(vm, name, &error);
  if (host) {
    host_last_found = *entry = (HostCacheEntry){key, host};
    return host;
  }
  // It could not know, and an error might crash it.
  if (vm->runtime->is_embedded && is_left_behind(vm)) os_thread_park_forever();
  console_notice("this thread cannot call the VM: %s", error.message);
  return NULL;
}

static void visit_host_thread(const HostThread *host, RootVisitor *visit, void *context) {
  Root root = {.kind = ROOT_NATIVE_LOCAL, .thread = host->thread};
  references_visit_table(&host->locals, root, visit, context);
  for (const Scope *scope = &host->scope; scope; scope = scope->outer) {
    if (is_object(scope->error)) visit(context, scope->error, root);
    // A method's slots are its frame's, and have been visited with that.
    for (uint32_t i = 0; scope->kind != SCOPE_METHOD && i < scope->slot_count; i++) {
      Value value = LOAD_RELAXED(scope->slots[i]);
      if (is_object(value)) visit(context, value, root);
    }
  }
}

void host_visit_roots(Runtime *runtime, RootVisitor *visit, void *context) {
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    const HostThread *host = LOAD_ACQUIRE(thread->data[THREAD_DATA_API]);
    if (host) visit_host_thread(host, visit, context);
  }
}

// VMs

WrenVM *host_new(const WrenConfiguration *configuration) {
  WrenVM *vm = calloc(1, sizeof *vm);
  if (!vm) return NULL;
  take_new_cache_key(vm);
  if (configuration) vm->configuration = *configuration;
  return vm;
}

void host_connect(WrenVM *vm, Runtime *runtime) {
  if (vm->runtime) return;
  vm->runtime = runtime;
  static EventHandler *const HANDLERS[EVENT_COUNT] = {[EVENT_THREAD_DETACH] = on_detach};
  vm->listener = (Listener){HANDLERS, .context = vm, .survives_fork = true};
  events_listen(runtime->vm->threads, &vm->listener, ALL_EVENTS);
}

bool host_register(WrenVM *vm) {
  HostThread *host = host_thread(vm);
  if (!host || (vm->runtime->is_embedded && !detach_at_thread_exit(host))) return false;
  SCOPED_LOCK(&live_vms_lock);
  vm->next = live_vms;
  STORE_RELEASE(live_vms, vm);  // A fork may come at any moment.
  STORE_RELAXED(live_vms_process, getpid());
  return true;
}

bool host_begin_freeing(WrenVM *vm) {
  SCOPED_LOCK(&live_vms_lock);
  if (vm->is_being_freed || vm->exiting_process) return false;
  return vm->is_being_freed = true;
}

bool host_unregister(WrenVM *vm) {
  SCOPED_LOCK(&live_vms_lock);
  WrenVM **link = &live_vms;
  while (*link && *link != vm) link = &(*link)->next;
  if (!*link) return false;
  *link = vm->next;
  return true;
}

void host_free(WrenVM *vm) {
  if (vm && !vm->abandoned) free(vm);
}

static void inherit_vms(void) {
  live_vms_process = getpid();
  for (WrenVM **link = &live_vms; *link;) {
    if ((*link)->is_being_freed) {
      *link = (*link)->next;
    } else {
      take_new_cache_key(*link);  // The child's first call misses the cache, and wakes the runtime.
      link = &(*link)->next;
    }
  }
}

FORK_HOOK(FORK_PROCESS, .in_child = inherit_vms);

static bool is_due_at_exit(const Runtime *runtime) {
  return runtime->is_embedded && !runtime_is_dormant(runtime);
}

static WrenVM *take_embedded_vm(void) {
  SCOPED_LOCK(&live_vms_lock);
  WrenVM **link = &live_vms;
  while (*link && !is_due_at_exit((*link)->runtime)) link = &(*link)->next;
  WrenVM *vm = *link;
  if (!vm) return NULL;
  *link = vm->next;
  vm->exiting_process = getpid();
  return vm;
}

// Many hosts never free their VM. This is a destructor and not an atexit handler so that it runs
// after all of those, and after the host's static objects are gone: any of them may still use the
// VM, or free it. If another thread is freeing it, this waits. A child for which no fork handler
// has run, as after _Fork, leaves all alone.
__attribute__((destructor(101))) static void flush_at_exit(void) {
  pid_t process = LOAD_RELAXED(live_vms_process);
  if (process != 0 && process != getpid()) return;
  for (WrenVM *vm; (vm = take_embedded_vm());) runtime_destroy(vm->runtime, ENDING_EXIT, STATUS_OK);
  // What follows is for a plug-in that has linked us statically. At an exit it can do harm: a fork
  // on another thread would keep our locks, or abort in glibc.
  if (!shared_library_may_unload_self()) return;
  fork_stop_watching();
  STORE_RELEASE(has_deleted_key, true);
  if (LOAD_ACQUIRE(has_thread_exit_key)) pthread_key_delete(thread_exit_key);
}
