// The API for handles. A WrenHandle is a Reference, of any of the user's three kinds.

#include "base/text.h"
#include "runtime/embed/scope.h"
#include "vm/errors.h"

ALWAYS_INLINE WrenHandle *make_global(ApiCall call, int slot, RefKind kind) {
  Value value = api_get(call, slot);
  if (value == VALUE_FAILED) return NULL;
  return handle_from_reference(references_add(call.thread, kind, value, call.host->site.caller));
}

WrenHandle *wrenGetSlotHandle(WrenVM *vm, int slot) {
  API_ENTER(call, vm, NULL);
  return make_global(call, slot, REF_GLOBAL);
}

WrenHandle *nestboxGetSlotWeakHandle(WrenVM *vm, int slot) {
  API_ENTER(call, vm, NULL);
  return make_global(call, slot, REF_WEAK);
}

NOINLINE static void set_slot_slowly(WrenVM *vm, int slot, const WrenHandle *handle, ApiSite site) {
  API_ENTER_AS(call, vm, site);
  Value value = api_handle_value(call, handle);
  if (UNLIKELY(has_class(value, call.thread->core.function))) {
    api_raise(call, "a call handle has no value.");
    value = VALUE_FAILED;
  }
  api_set(call, slot, value);
}

// This comes before nearly every wrenCall. It need not make the thread runnable, because a
// collection or a heap dump that is under way finds the object through the handle anyway.
void wrenSetSlotHandle(WrenVM *vm, int slot, WrenHandle *handle) {
  const HostThread *host = host_thread_cached(vm);
  if (LIKELY(host) && scope_has_slot(&host->scope, slot)) {
    Value value = ref_table_get_strong(host->globals, handle_reference(handle));
    if (LIKELY(is_object(value) && as_object(value)->class != host->thread->core.function)) {
      STORE_RELEASE(host->scope.slots[slot], value);  // Before any removal tests the barrier.
      return;
    }
  }
  set_slot_slowly(vm, slot, handle, API_SITE);
}

// Local references

static bool has_own_local_frame(HostThread *host) {
  return host->scope.local_frames > 0 || scope_push_local_frame(host);
}

WrenHandle *nestboxGetSlotLocalHandle(WrenVM *vm, int slot) {
  API_ENTER(call, vm, NULL);
  Value value = api_get(call, slot);
  if (value == VALUE_FAILED) return NULL;
  RefTable *locals = &call.host->locals;
  Reference reference = 0;
  RefStatus status =
      has_own_local_frame(call.host) ? ref_table_add(locals, value, &reference) : REF_NO_MEMORY;
  if (status == REF_NO_MEMORY) raise_out_of_memory(call.thread);
  if (status == REF_FULL) {
    raise_error(call.thread, "Too many local references (the limit is %s).",
                text_count(locals->limit).text);
  }
  return handle_from_reference(reference);
}

bool nestboxPushLocalFrame(WrenVM *vm) {
  API_ENTER(call, vm, false);
  return (has_own_local_frame(call.host) && scope_push_local_frame(call.host)) ||
         error_out_of_memory(&call.host->last_error);
}

bool nestboxPopLocalFrame(WrenVM *vm) {
  API_ENTER(call, vm, false);
  if (call.host->scope.local_frames <= 1) {
    return error_set(&call.host->last_error, "there is no local frame to pop");
  }
  scope_pop_local_frame(call.host);
  return true;
}

NOINLINE static void release_local(WrenVM *vm, Reference reference, ApiSite site) {
  API_ENTER_AS(call, vm, site);
  RefStatus status = has_own_local_frame(call.host)
                         ? ref_table_remove(&call.host->locals, reference)
                         : REF_OUTER_FRAME;
  if (status != REF_OK) references_warn_bad_delete(vm->runtime, reference, status, site.caller);
}

// A global needs no thread, so finalizers can release theirs even during shutdown.
void wrenReleaseHandle(WrenVM *vm, WrenHandle *handle) {
  Reference reference = handle_reference(handle);
  if (ref_kind(reference) == REF_LOCAL) {
    release_local(vm, reference, API_SITE);
  } else {
    references_remove(vm->runtime, reference, API_SITE.caller);
  }
}
