#include "gc/heap.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "base/system_memory.h"
#include "gc/boehm/boehm.h"

typedef struct RootLinks {
  struct RootLinks *previous, *next;
} RootLinks;

static RootLinks roots = {&roots, &roots};  // Guarded by Boehm's lock.
static size_t heap_limit;
static pthread_key_t registration;  // Set on each registered thread, so that it unregisters.
static bool is_started;

// A registered thread that is gone would hang the next collection.
static void unregister_thread(UNUSED void *value) { GC_unregister_my_thread(); }

// Runs once: Boehm cannot be started again after it has been shut down.
static void start_collector(void) {
  if (pthread_key_create(&registration, unregister_thread) != 0) return;
  bool host_started_it = GC_is_init_called();
  if (!host_started_it) {
    GC_set_all_interior_pointers(0);  // Else every object is padded by a byte, and so by 16.
    GC_set_no_dls(1);
    GC_set_handle_fork(1);
    GC_set_markers_count(1);
  }
  gc_pacing_configure();
  GC_set_max_retries(1);  // Else an allocation at the limit can fail without collecting.
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_INIT();
  GC_add_roots(&roots, &roots + 1);
  GC_allow_register_threads();
  gc_events_install();
  gc_set_heap_limit(system_memory_bytes() / 4 * 3);
  // GC_INIT has registered the thread that called it.
  is_started = host_started_it || pthread_setspecific(registration, &registration) == 0;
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

bool gc_register_thread(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_collector);
  if (!is_started) return false;
  unblock_collector_signals();
  if (GC_thread_is_registered()) return true;

  struct GC_stack_base stack;
  return GC_get_stack_base(&stack) == GC_SUCCESS &&
         pthread_setspecific(registration, &registration) == 0 &&
         GC_register_my_thread(&stack) == GC_SUCCESS;
}

bool gc_run_as_guest(GcAction *action, void *context) {
  bool is_guest = !GC_thread_is_registered();
  if (!gc_register_thread()) return false;
  gc_run_active(action, context);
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

void *gc_allocate_root(size_t size) {
  RootLinks *links = GC_malloc(sizeof *links + size);
  if (links) gc_run_exclusively(link_root, links);
  gc_events_publish();
  return links ? links + 1 : NULL;
}

void gc_free_root(void *block) {
  if (!block) return;
  gc_run_exclusively(unlink_root, (RootLinks *)block - 1);
  GC_free((RootLinks *)block - 1);
}

NOINLINE __attribute__((no_sanitize("address"))) void gc_clear_dead_stack(void) {
  char dead[32 * 1024];
  explicit_bzero(dead, sizeof dead);
}

static void collect_with(void (*collect)(void), const char *cause) {
  gc_events_set_cause(cause);
  collect();
  gc_events_set_cause(NULL);
  gc_events_publish();
}

void gc_collect(const char *cause) {
  gc_clear_dead_stack();
  collect_with(GC_gcollect, cause);
}

void gc_release_memory(const char *cause) {
  // Boehm unmaps a block only when it has stayed free through two more collections.
  for (int i = 0; i < 3; i++) collect_with(GC_gcollect_and_unmap, cause);
}

static void *do_nothing(void *context) { return context; }

void gc_wait_for_collection(void) {
  gc_run_exclusively(do_nothing, NULL);
  gc_events_publish();
}

static void *set_limit(void *bytes) {
  STORE_RELAXED(heap_limit, *(size_t *)bytes);
  GC_set_max_heap_size(*(size_t *)bytes);
  return NULL;
}

void gc_set_heap_limit(size_t bytes) { gc_run_exclusively(set_limit, &bytes); }

size_t gc_heap_limit(void) { return LOAD_RELAXED(heap_limit); }

GcHeapSizes gc_heap_sizes(void) {
  GC_word heap, free, total;
  GC_get_heap_usage_safe(&heap, &free, NULL, NULL, &total);
  return (GcHeapSizes){.heap_bytes = heap, .used_bytes = heap - free, .allocated_bytes = total};
}

void *gc_run_exclusively(GcAction *action, void *context) {
  return GC_call_with_alloc_lock(action, context);
}

bool gc_is_marked(const void *object) { return GC_is_marked(object); }

void *gc_run_blocked(GcAction *action, void *context) { return GC_do_blocking(action, context); }

void *gc_run_active(GcAction *action, void *context) {
  return GC_call_with_gc_active(action, context);
}

void *gc_run_idle(GcAction *action, void *context) {
  CHECK(gc_register_thread(), "a daemon could not register with the collector");
  gc_clear_dead_stack();
  return gc_run_blocked(action, context);
}
