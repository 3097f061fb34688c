#include "gc/heap.h"

#include <pthread.h>
#include <string.h>

#include "base/mutex.h"
#include "base/system_memory.h"
#include "gc/collector.h"

const GcCollector *gc_collector = &BOEHM_COLLECTOR;

static Mutex choice_lock = MUTEX_INITIALIZER(LOCK_LEAF);
static GcChoice choice;
static bool is_started;
static size_t heap_limit;

bool gc_choose(GcChoice wanted, GcChoice fallback, Error *error) {
  SCOPED_LOCK(&choice_lock);
  if (choice == GC_ANY_COLLECTOR) {
    choice = wanted == GC_ANY_COLLECTOR ? fallback : wanted;
    if (choice == GC_CONCURRENT) gc_collector = &CONCURRENT_COLLECTOR;
  }
  return wanted == GC_ANY_COLLECTOR || wanted == choice ||
         error_set(error, "this process already uses --gc=%s, and its runtimes share one heap",
                   gc_name());
}

const char *gc_name(void) { return gc_collector->name; }

bool gc_is_exact(void) { return !gc_collector->is_conservative; }

static void start_collector(void) {
  Error error;
  CHECK(gc_choose(GC_ANY_COLLECTOR, GC_BOEHM, &error), error.message);
  is_started = gc_collector->start();
  if (is_started) gc_set_heap_limit(system_memory_bytes() / 4 * 3);
}

bool gc_register_thread(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_collector);
  return is_started && (!gc_collector->is_conservative || gc_collector->register_thread());
}

void *gc_allocate_root(size_t size) { return gc_collector->allocate_root(size); }

void *gc_allocate_table(size_t size) { return gc_collector->allocate_table(size); }

void gc_free_root(void *block) {
  if (block) gc_collector->free_root(block);
}

void gc_collect(GcAllocator *caller, const char *cause) { gc_collector->collect(caller, cause); }

void gc_release_memory(const char *cause) { gc_collector->release_memory(cause); }

void gc_wait_for_collection(void) { gc_collector->wait_for_collection(); }

void gc_set_heap_limit(size_t bytes) {
  STORE_RELAXED(heap_limit, bytes);
  gc_collector->set_heap_limit(bytes);
}

size_t gc_heap_limit(void) { return LOAD_RELAXED(heap_limit); }

GcHeapSizes gc_heap_sizes(void) { return gc_collector->heap_sizes(); }

void *gc_run_exclusively(GcAction *action, void *context) {
  return gc_collector->run_exclusively(action, context);
}

bool gc_is_marked(const void *object) { return gc_collector->is_marked(object); }

// The rest matter only to a collector that scans C stacks.

void *gc_run_blocked(GcAction *action, void *context) {
  return gc_collector->is_conservative ? gc_collector->run_blocked(action, context)
                                       : action(context);
}

void *gc_run_active(GcAction *action, void *context) {
  return gc_collector->is_conservative ? gc_collector->run_active(action, context)
                                       : action(context);
}

void *gc_run_idle(GcAction *action, void *context) {
  if (!gc_register_thread()) {
    system_memory_release_reserve();  // It may have started on a full heap.
    CHECK(gc_register_thread(), "a daemon could not register with the collector");
  }
  gc_clear_dead_stack();
  return gc_run_blocked(action, context);
}

bool gc_run_as_guest(GcAction *action, void *context) {
  if (gc_collector->is_conservative) return gc_collector->run_as_guest(action, context);
  action(context);
  return true;
}

NOINLINE __attribute__((no_sanitize("address"))) static void zero_stack(void) {
  char dead[32 * 1024];
  explicit_bzero(dead, sizeof dead);
}

NOINLINE __attribute__((no_sanitize("address"))) static void zero_frame(void) {
  char dead[256];
  explicit_bzero(dead, sizeof dead);
}

void gc_clear_dead_frame(void) {
  if (gc_collector->is_conservative) zero_frame();
}

void gc_clear_dead_stack(void) {
  if (gc_collector->is_conservative) zero_stack();
}
