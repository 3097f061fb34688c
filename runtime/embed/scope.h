// Crossing between the host's code and ours, in both directions, and the slots in between.
//
// Every API function that can fail has one shape. It enters, which makes the thread runnable; it
// works with the VM's ordinary functions, which raise errors on the thread as they always do; and
// leaving delivers any such error to the scope.

#ifndef NESTBOX_RUNTIME_EMBED_SCOPE_H
#define NESTBOX_RUNTIME_EMBED_SCOPE_H

#include "runtime/embed/host.h"
#include "vm/collect.h"

enum { MAX_SLOTS = UINT16_MAX };

// ---- From the host to us ----

#define API_SITE ((ApiSite){__func__, __builtin_return_address(0)})

// Two words, so that it is passed in registers, and the fast paths never put it in memory.
typedef struct {
  HostThread *host;
  Thread *thread;
} ApiCall;

typedef struct {
  HostThread *host;
  Thread *thread;
  ThreadState previous;
} ApiEntry;

// A foreign method will fail with the thread's error when it returns. Elsewhere there is no fiber
// to abort, so the error is reported now.
COLD void scope_deliver_error(HostThread *host);

ALWAYS_INLINE ApiEntry api_enter(HostThread *host, ApiSite site) {
  host->site = site;
  return (ApiEntry){host, host->thread, thread_set_state(host->thread, THREAD_RUNNABLE)};
}

ALWAYS_INLINE void api_leave(const ApiEntry *call) {
  // A host may allocate for ever without running an instruction.
  if (UNLIKELY(call->thread->allocator.needs)) collect_as_needed(call->thread);
  if (UNLIKELY(call->thread->error)) scope_deliver_error(call->host);
  thread_set_state(call->thread, call->previous);
}

// Declares `call`, which lasts to the end of the block. If the thread cannot be attached, returns
// the last argument, which a void function leaves out.
#define API_ENTER_AS(call, vm, site, ...)                                   \
  HostThread *CONCAT(call, _host) = host_thread(vm);                        \
  if (UNLIKELY(!CONCAT(call, _host))) return __VA_ARGS__;                   \
  const ApiEntry CONCAT(call, _entry) __attribute__((cleanup(api_leave))) = \
      api_enter(CONCAT(call, _host), site);                                 \
  UNUSED const ApiCall call = {CONCAT(call, _host), CONCAT(call, _entry).thread}

#define API_ENTER(call, vm, ...) API_ENTER_AS(call, vm, API_SITE, __VA_ARGS__)

// Raises "function: message". Only a call's first error is kept. Returns false.
COLD bool api_raise(ApiCall call, const char *format, ...) PRINTF_LIKE(2, 3);

// Raises an error if the pointer is NULL.
ALWAYS_INLINE bool api_expect_argument(ApiCall call, const void *pointer, const char *what) {
  if (UNLIKELY(!pointer)) api_raise(call, "the %s is NULL.", what);
  return pointer != NULL;
}

// ---- Slots ----
//
// These return false or VALUE_FAILED after raising an error.

// The slots may move.
bool scope_ensure_slots(HostThread *host, size_t count);

// Hosts often use a slot that they never asked for, and libwren lets them get away with it. So do
// we, by adding it, unless --check-refs is on and strict.
COLD bool api_reach_slot(ApiCall call, int slot);

ALWAYS_INLINE bool scope_has_slot(const Scope *scope, int slot) {
  return LIKELY((uint32_t)slot < scope->slot_count);
}

ALWAYS_INLINE Value api_get(ApiCall call, int slot) {
  const Scope *scope = &call.host->scope;
  return scope_has_slot(scope, slot) || api_reach_slot(call, slot) ? scope->slots[slot]
                                                                   : VALUE_FAILED;
}

// VALUE_FAILED stores null, so that the slot's old value is not taken for a result.
ALWAYS_INLINE void api_set(ApiCall call, int slot, Value value) {
  Scope *scope = &call.host->scope;
  if (scope_has_slot(scope, slot) || api_reach_slot(call, slot)) {
    STORE_RELAXED(scope->slots[slot], value == VALUE_FAILED ? VALUE_NULL : value);
  }
}

// `expected` is such as "a list".
COLD void api_raise_wrong_type(ApiCall call, int slot, Value value, const char *expected);
// The same for a type that libwren tolerates, so that only --check-refs objects.
COLD void api_check_wrong_type(ApiCall call, int slot, Value value, const char *expected);

// Returns the object in the slot, or NULL after raising an error if it is of another kind.
ALWAYS_INLINE void *api_get_object(ApiCall call, int slot, ObjectKind kind, const char *expected) {
  Value value = api_get(call, slot);
  if (LIKELY(has_kind(value, kind))) return as_object(value);
  api_raise_wrong_type(call, slot, value, expected);
  return NULL;
}

// ---- Handles ----

ALWAYS_INLINE WrenHandle *handle_from_reference(Reference reference) {
  return (WrenHandle *)(uintptr_t)reference;
}

ALWAYS_INLINE Reference handle_reference(const WrenHandle *handle) { return (uintptr_t)handle; }

// Takes any kind of reference. Returns VALUE_FAILED after raising an error.
Value scope_reference_value(const HostThread *host, Reference reference);

ALWAYS_INLINE Value api_handle_value(ApiCall call, const WrenHandle *handle) {
  Value value = ref_table_get_strong(call.host->globals, handle_reference(handle));
  return LIKELY(value != VALUE_ABSENT) ? value
                                       : scope_reference_value(call.host, handle_reference(handle));
}

// A scope's own frame of local references is pushed only when it is first needed.
MUST_CHECK bool scope_push_local_frame(HostThread *host);
void scope_pop_local_frame(HostThread *host);

// ---- From us to the host ----

// What a host's foreign method, or its allocator, is bound to.
NativeBinding scope_bind_method(WrenForeignMethodFn method);
void scope_bind_class(Class *class, WrenForeignClassMethods methods);

typedef struct {
  HostThread *host;
  Scope outer;
} CallbackScope;

HostThread *scope_enter_callback(HostThread *host, Scope *outer);
void scope_leave_callback(CallbackScope *callback);

// Until the end of the block, the runnable thread is native and has a fresh scope.
#define SCOPED_CALLBACK(host_thread)                                           \
  Value outer_error = (host_thread)->scope.error;                              \
  SCOPED_KEEP((host_thread)->thread, outer_error);                             \
  CallbackScope callback_scope __attribute__((cleanup(scope_leave_callback))); \
  callback_scope.host = scope_enter_callback(host_thread, &callback_scope.outer)

#endif
