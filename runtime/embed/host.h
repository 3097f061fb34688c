// The state behind the embedding API: a WrenVM, and what each thread that calls it has.
//
// Whenever a host's code is running, its thread is in a *scope*, which holds the slots that the API
// reads and writes. Scopes nest as C and Wren call each other:
//
//   main()                 outermost scope, slots in a list of its own
//     wrenCall
//       Game.update(_)     script frames
//         drawSprite()     method scope, whose slots are the registers of its native frame
//           wrenCall
//             System.print
//               writeFn    callback scope, with no slots unless it asks for some
//
// The host's code runs in the native state, so it never holds up a dump or the sampler. A call that
// allocates or moves a reference becomes runnable for its duration. One that only reads a slot, or
// stores a number, need not: no other thread writes a live slot, and no object moves.
//
// Wren's API passes no per-thread argument, so each call first has to find its HostThread. That is
// one comparison, unless the thread has called another VM in between.

#ifndef NESTBOX_RUNTIME_EMBED_HOST_H
#define NESTBOX_RUNTIME_EMBED_HOST_H

#include <nestbox.h>

#include "runtime/references/references.h"

struct WrenVM {
  // No two VMs ever have the same key, and a VM takes a new one whenever it loses a thread. So a
  // cache entry whose key matches cannot be stale.
  uint64_t cache_key;
  Runtime *runtime;
  WrenConfiguration configuration;
  uint32_t allowed_modules;  // See host_hooks.c.
  uint64_t span_count;       // Of the host's calls, in the trace.
  Listener listener;
  struct HostThread *abandoned;  // A list of those that may still use this, so it is not freed.
  // These are guarded by the lock of the process's list of live VMs.
  bool is_being_freed;
  pid_t exiting_process;  // Whose `exit` took it from the list.
  WrenVM *next;
};

typedef enum { SCOPE_OUTERMOST, SCOPE_METHOD, SCOPE_CALLBACK } ScopeKind;

// Only a runnable thread enters or leaves a scope, or gives it more slots.
typedef struct Scope {
  Value *slots;
  uint32_t slot_count;
  uint32_t local_frames;  // How many of the thread's local frames end with this scope.
  ScopeKind kind;
  Value error;        // What a foreign method will fail with, or null.
  uint32_t capacity;  // Of the slots, if they are a root block: that is, unless this is a method's.
  const struct Scope *outer;
} Scope;

// Which function of the API was called, and from where in the host, for errors and warnings.
typedef struct {
  const char *function;
  const void *caller;
} ApiSite;

// A root block, which only its own thread changes.
typedef struct HostThread {
  Scope scope;  // The innermost. Each outer one waits in the C frame that left it.
  Thread *thread;
  WrenVM *vm;
  const RefTable *globals;  // The runtime's, four loads nearer.
  bool is_checked;          // --check-refs
  bool is_attached_here;    // By the API, which must therefore also detach it.
  bool is_draining;         // In a call, though perhaps between runs. Other threads read it.
  ApiSite site;             // Of the latest call, so it holds only until the host's code next runs.
  RefTable locals;
  ARRAY(RefSegment) local_frames;
  Error last_error;  // For nestboxGetLastError.
  int abandoned_id;  // Shutdown sets these two. This is the kernel's.
  struct HostThread *next_abandoned;
} HostThread;

// ---- VMs ----

// Returns a VM that has no runtime yet, or NULL. `configuration` may be NULL.
WrenVM *host_new(const WrenConfiguration *configuration);
// Joins it to a runtime that is starting or has started. Doing so again changes nothing.
void host_connect(WrenVM *vm, Runtime *runtime);
// Makes it live: threads are detached from it as they exit, and if it is embedded, the host's
// `exit` flushes it.
MUST_CHECK bool host_register(WrenVM *vm);
// It stays live, so that `exit` finds it. Returns false if that, or another call, came first.
bool host_begin_freeing(WrenVM *vm);
// Returns false if the VM was not live.
bool host_unregister(WrenVM *vm);
// Once the runtime has no threads.
void host_free(WrenVM *vm);

void host_visit_roots(Runtime *runtime, RootVisitor *visit, void *context);

// ---- Threads ----

typedef struct {
  uint64_t key;
  HostThread *host;
} HostCacheEntry;

// In a shared library, the default model would cost a call to the dynamic linker at each use.
#define FAST_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

// What this thread found last.
extern FAST_THREAD_LOCAL HostCacheEntry host_last_found;

// Attaches the calling thread if need be, under `name` or else its own. Returns NULL, having said
// why on standard error, if there is no memory or the runtime has shut down.
COLD HostThread *host_thread_attach(WrenVM *vm, const char *name);

ALWAYS_INLINE HostThread *host_thread_cached(const WrenVM *vm) {
  if (UNLIKELY(host_last_found.key != LOAD_RELAXED(vm->cache_key))) return NULL;
  if (!host_last_found.host) __builtin_unreachable();
  return host_last_found.host;
}

ALWAYS_INLINE HostThread *host_thread(WrenVM *vm) {
  HostThread *host = host_thread_cached(vm);
  return LIKELY(host) ? host : host_thread_attach(vm, NULL);
}

// For a thread that is running a script. Returns NULL after raising an error.
COLD HostThread *host_thread_create(WrenVM *vm, Thread *thread);

ALWAYS_INLINE HostThread *host_thread_of(WrenVM *vm, Thread *thread) {
  HostThread *host = thread->data[THREAD_DATA_API];
  return LIKELY(host) ? host : host_thread_create(vm, thread);
}

#endif
