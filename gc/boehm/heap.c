#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/mutex.h"
#include "base/text.h"
#include "gc/boehm/boehm.h"

typedef struct RootLinks {
  struct RootLinks *previous, *next;
} RootLinks;

static RootLinks roots = {&roots, &roots};  // Guarded by Boehm's lock.
static pthread_key_t registration;  // Set on each registered thread, so that it unregisters.

// A registered thread that is gone would hang the next collection.
static void unregister_thread(UNUSED void *value) { GC_unregister_my_thread(); }

// Boehm's variables may have been set for another program, and some would undo our settings. These
// few change only how fast it runs, or what it prints.
static bool may_boehm_see(const char *variable) {
  return !text_starts_with(variable, "GC_") || text_starts_with(variable, "GC_DONT_GC=") ||
         text_starts_with(variable, "GC_MARKERS=") || text_starts_with(variable, "GC_PRINT_STATS=");
}

// Boehm reads them all as it starts, and is shown a copy of the environment meanwhile. That is
// never freed, since a host's thread may be in the middle of it.
static bool initialise_without_variables(void) {
  static char **shown;
  char **real = environ;
  size_t count = 0, hidden = 0;
  for (; real && real[count]; count++) hidden += !may_boehm_see(real[count]);
  if (hidden > 0) {
    if (!(shown = calloc(count + 1, sizeof *shown))) return false;
    for (size_t from = 0, to = 0; from < count; from++) {
      if (may_boehm_see(real[from])) shown[to++] = real[from];
    }
    environ = shown;
  }
  GC_INIT();
  if (hidden > 0) environ = real;
  return true;
}

static Mutex start_lock = MUTEX_INITIALIZER(LOCK_CONTROL);
static bool handles_forks;

// Boehm's own handlers would take its lock before the threads that may need it are suspended.
static void hold_for_fork(void) {
  mutex_lock_for_fork(&start_lock);
  mutex_lock_for_fork(&boehm_growth_lock);
  if (handles_forks) GC_atfork_prepare();
}

static void release_in_parent(void) {
  if (handles_forks) GC_atfork_parent();
  mutex_unlock_after_fork(&boehm_growth_lock);
  mutex_unlock_after_fork(&start_lock);
}

static void release_in_child(void) {
  if (handles_forks) GC_atfork_child();
}

FORK_HOOK(FORK_HEAP, hold_for_fork, release_in_parent, release_in_child);

// Runs once: Boehm cannot be started again after it has been shut down.
static bool start(void) {
  SCOPED_LOCK(&start_lock);
  if (pthread_key_create(&registration, unregister_thread) != 0) return false;
  bool host_started_it = GC_is_init_called();
  if (!host_started_it) {
    GC_set_all_interior_pointers(0);  // Else every object is padded by a byte, and so by 16.
    GC_set_no_dls(1);
    GC_set_handle_fork(0);
    handles_forks = true;
    GC_set_thr_restart_signal(SIGRTMIN + 5);  // Its own choice, SIGXCPU, means something already.
    GC_set_markers_count(1);
    GC_set_warn_proc(GC_ignore_warn_proc);
    if (!initialise_without_variables()) return false;
  }
  gc_pacing_configure();
  GC_set_max_retries(1);  // Else an allocation at the limit can fail without collecting.
  GC_add_roots(&roots, &roots + 1);
  GC_allow_register_threads();
  gc_events_install();
  boehm_make_kind();
  // GC_INIT has registered the thread that called it.
  return host_started_it || pthread_setspecific(registration, &registration) == 0;
}

// Libraries often start their threads with every signal blocked, and the collector aborts the
// process if it cannot stop one.
static void unblock_collector_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, GC_get_suspend_signal());
  sigaddset(&signals, GC_get_thr_restart_signal());
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

// Boehm scans its own record of where a stack ends. The true end is also the address of the next
// mapping's first byte, where an object may lie, which would live for ever with all that it leads
// to.
NOINLINE static bool register_stack(void) {
  struct GC_stack_base stack;
  if (GC_get_stack_base(&stack) != GC_SUCCESS) return false;
  stack.mem_base = (void **)stack.mem_base - 1;
  return boehm_register_with_overdraft(&stack);
}

static bool register_thread(void) {
  unblock_collector_signals();
  if (GC_thread_is_registered()) return true;
  if (pthread_setspecific(registration, &registration) != 0) return false;
  bool is_registered = register_stack();
  gc_clear_dead_stack();  // The true end is still there.
  if (!is_registered) pthread_setspecific(registration, NULL);
  return is_registered;
}

static bool run_as_guest(GcAction *action, void *context) {
  bool is_guest = !GC_thread_is_registered();
  if (!register_thread()) return false;
  GC_call_with_gc_active(action, context);
  if (is_guest && pthread_setspecific(registration, NULL) == 0) GC_unregister_my_thread();
  return true;
}

// Root blocks are ordinary objects on one ring, which is itself a root. Boehm's own uncollectable
// kind is no good: small cells of it that are freed between frequent collections stay marked, and
// are never used again.
static void *link_root(void *context) {
  RootLinks *links = context;
  *links = (RootLinks){&roots, roots.next};
  return roots.next = roots.next->previous = links;
}

static void *unlink_root(void *context) {
  RootLinks *links = context;
  links->previous->next = links->next;
  return links->next->previous = links->previous;
}

static void *allocate_root(size_t size) {
  RootLinks *links = boehm_allocate(NULL, GC_SCANNED, sizeof *links + size);
  if (!links) {
    gc_collect(NULL, "Heap limit");
    links = boehm_allocate(NULL, GC_SCANNED, sizeof *links + size);
  }
  if (links) gc_run_exclusively(link_root, links);
  gc_events_publish();
  return links ? links + 1 : NULL;
}

static void free_root(void *block) {
  gc_run_exclusively(unlink_root, (RootLinks *)block - 1);
  GC_free((RootLinks *)block - 1);
}

static void collect_with(void (*action)(void), const char *cause) {
  gc_events_set_cause(cause);
  mutex_lock(&boehm_growth_lock);
  action();
  mutex_unlock(&boehm_growth_lock);
  gc_events_set_cause(NULL);
  gc_events_publish();
}

static void collect(UNUSED GcAllocator *caller, const char *cause) {
  gc_clear_dead_stack();
  collect_with(GC_gcollect, cause);
}

static void hurry(GcAllocator *caller, UNUSED size_t bytes) { collect(caller, "Native memory"); }

static void release_memory(const char *cause) {
  for (int i = 0; i < COLLECTIONS_TO_UNMAP; i++) collect_with(GC_gcollect_and_unmap, cause);
}

static void *do_nothing(void *context) { return context; }

static void wait_for_collection(void) {
  gc_run_exclusively(do_nothing, NULL);
  gc_events_publish();
}

static GcHeapSizes heap_sizes(void) {
  GC_word heap, free, total;
  GC_get_heap_usage_safe(&heap, &free, NULL, NULL, &total);
  return (GcHeapSizes){.heap_bytes = heap, .used_bytes = heap - free, .allocated_bytes = total};
}

static bool is_marked(const void *object) { return GC_is_marked(object); }

const GcCollector BOEHM_COLLECTOR = {
    .name = "boehm",
    .start = start,
    .refill = boehm_refill,
    .allocate = boehm_allocate,
    .allocate_root = allocate_root,
    .allocate_table = allocate_root,
    .free_root = free_root,
    .set_heap_limit = boehm_set_heap_limit,
    .heap_sizes = heap_sizes,
    .collect = collect,
    .hurry = hurry,
    .release_memory = release_memory,
    .wait_for_collection = wait_for_collection,
    .run_exclusively = GC_call_with_alloc_lock,
    .is_marked = is_marked,
    .keep = GC_set_mark_bit,
    .is_conservative = true,
    .register_thread = register_thread,
    .run_as_guest = run_as_guest,
    .run_blocked = GC_do_blocking,
    .run_active = GC_call_with_gc_active,
};
