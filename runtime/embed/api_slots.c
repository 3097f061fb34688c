// The API for moving C values into and out of slots.
//
// These are the calls that hosts make by the million. Each of the plain ones has a fast path that
// changes no state and makes no call, and leaves all else to a slow path with the usual shape.

#include "runtime/embed/scope.h"
#include "vm/list.h"
#include "vm/string.h"

// Returns NULL if the slow path is needed.
ALWAYS_INLINE Value *find_slot(const WrenVM *vm, int slot) {
  const HostThread *host = host_thread_cached(vm);
  if (UNLIKELY(!host) || !scope_has_slot(&host->scope, slot)) return NULL;
  Value *place = &host->scope.slots[slot];
  if (!place) __builtin_unreachable();
  return place;
}

int wrenGetSlotCount(WrenVM *vm) {
  const HostThread *host = host_thread(vm);
  return host ? (int)host->scope.slot_count : 0;
}

NOINLINE static void ensure_slots_slowly(WrenVM *vm, int count, ApiSite site) {
  API_ENTER_AS(call, vm, site);
  if (count > 0) scope_ensure_slots(call.host, (size_t)count);
}

void wrenEnsureSlots(WrenVM *vm, int numSlots) {
  HostThread *host = host_thread_cached(vm);
  if (LIKELY(host)) {
    Scope *scope = &host->scope;
    if ((uint32_t)numSlots <= scope->slot_count) return;
    // Storage past the count is null already, so nobody can tell when the count changes.
    if ((uint32_t)numSlots <= scope->capacity) {
      STORE_RELAXED(scope->slot_count, (uint32_t)numSlots);
      return;
    }
  }
  ensure_slots_slowly(vm, numSlots, API_SITE);
}

// Reading

COLD static Value get_slowly(WrenVM *vm, int slot, ApiSite site) {
  API_ENTER_AS(call, vm, site, VALUE_FAILED);
  return api_get(call, slot);
}

WrenType wrenGetSlotType(WrenVM *vm, int slot) {
  const Value *place = find_slot(vm, slot);
  Value value = place ? *place : get_slowly(vm, slot, API_SITE);
  if (is_number(value)) return WREN_TYPE_NUM;
  if (is_bool(value)) return WREN_TYPE_BOOL;
  if (!is_object(value)) return WREN_TYPE_NULL;
  switch (kind_of(as_object(value))) {
    case KIND_FOREIGN: return WREN_TYPE_FOREIGN;
    case KIND_LIST: return WREN_TYPE_LIST;
    case KIND_MAP: return WREN_TYPE_MAP;
    case KIND_STRING: return WREN_TYPE_STRING;
    default: return WREN_TYPE_UNKNOWN;
  }
}

// As `is` does it, but with no call, so that no class can answer for itself.
bool nestboxIsSlotInstance(WrenVM *vm, int slot, int classSlot) {
  API_ENTER(call, vm, false);
  const Class *class = api_get_object(call, classSlot, KIND_CLASS, "a class");
  Value value = api_get(call, slot);
  return class && value != VALUE_FAILED &&
         class_inherits(class_of(&call.thread->core, value), class);
}

// No process has more addresses, and sums of such sizes cannot overflow.
#define MAX_NATIVE_BYTES (UINT64_C(1) << 47)

void nestboxSetSlotNativeBytes(WrenVM *vm, int slot, size_t bytes) {
  API_ENTER(call, vm);
  const Foreign *foreign = api_get_object(call, slot, KIND_FOREIGN, "a foreign object");
  if (!foreign) return;
  if (bytes > MAX_NATIVE_BYTES) {
    api_raise(call, "%zu bytes is more than a process can have.", bytes);
  } else {
    declare_native_bytes(call.thread, foreign, bytes);
  }
}

// Libwren reads anything else as false or NaN, on which hosts lean for optional arguments. That is
// harmless, so these two object only under --check-refs.

COLD static bool get_bool_slowly(WrenVM *vm, int slot, ApiSite site) {
  API_ENTER_AS(call, vm, site, false);
  Value value = api_get(call, slot);
  if (!is_bool(value)) api_check_wrong_type(call, slot, value, "a bool");
  return value == VALUE_TRUE;
}

bool wrenGetSlotBool(WrenVM *vm, int slot) {
  const Value *place = find_slot(vm, slot);
  return LIKELY(place && is_bool(*place)) ? *place == VALUE_TRUE
                                          : get_bool_slowly(vm, slot, API_SITE);
}

COLD static double get_double_slowly(WrenVM *vm, int slot, ApiSite site) {
  API_ENTER_AS(call, vm, site, NAN);
  Value value = api_get(call, slot);
  if (is_number(value)) return as_number(value);
  api_check_wrong_type(call, slot, value, "a number");
  return NAN;
}

double wrenGetSlotDouble(WrenVM *vm, int slot) {
  const Value *place = find_slot(vm, slot);
  return LIKELY(place && is_number(*place)) ? as_number(*place)
                                            : get_double_slowly(vm, slot, API_SITE);
}

COLD static void *get_object_slowly(WrenVM *vm, int slot, ObjectKind kind, ApiSite site) {
  API_ENTER_AS(call, vm, site, NULL);
  return api_get_object(call, slot, kind, kind == KIND_STRING ? "a string" : "a foreign object");
}

ALWAYS_INLINE void *get_object(WrenVM *vm, int slot, ObjectKind kind, ApiSite site) {
  const Value *place = find_slot(vm, slot);
  if (LIKELY(place && has_kind(*place, kind))) return as_object(*place);
  return get_object_slowly(vm, slot, kind, site);
}

const char *wrenGetSlotString(WrenVM *vm, int slot) {
  const String *string = get_object(vm, slot, KIND_STRING, API_SITE);
  return string ? string->bytes : "";
}

const char *wrenGetSlotBytes(WrenVM *vm, int slot, int *length) {
  const String *string = get_object(vm, slot, KIND_STRING, API_SITE);
  if (length) *length = string ? (int)string->length : 0;
  return string ? string->bytes : "";
}

void *wrenGetSlotForeign(WrenVM *vm, int slot) {
  Foreign *foreign = get_object(vm, slot, KIND_FOREIGN, API_SITE);
  return foreign ? foreign->payload : NULL;
}

// Writing

COLD static void set_slowly(WrenVM *vm, int slot, Value value, ApiSite site) {
  API_ENTER_AS(call, vm, site);
  api_set(call, slot, value);
}

// A heap dump that is under way sees the old value or the new, and the new one leads nowhere.
ALWAYS_INLINE void set_immediate(WrenVM *vm, int slot, Value value, ApiSite site) {
  Value *place = find_slot(vm, slot);
  if (LIKELY(place)) {
    STORE_RELAXED(*place, value);
  } else {
    set_slowly(vm, slot, value, site);
  }
}

void wrenSetSlotNull(WrenVM *vm, int slot) { set_immediate(vm, slot, VALUE_NULL, API_SITE); }

void wrenSetSlotBool(WrenVM *vm, int slot, bool value) {
  set_immediate(vm, slot, value_from_bool(value), API_SITE);
}

void wrenSetSlotDouble(WrenVM *vm, int slot, double value) {
  set_immediate(vm, slot, value_from_foreign_number(value), API_SITE);
}

void wrenSetSlotString(WrenVM *vm, int slot, const char *text) {
  API_ENTER(call, vm);
  bool is_given = api_expect_argument(call, text, "text");
  api_set(call, slot, value_or_failure(is_given ? string_from_text(call.thread, text) : NULL));
}

void wrenSetSlotBytes(WrenVM *vm, int slot, const char *bytes, size_t length) {
  API_ENTER(call, vm);
  if (length == 0) bytes = "";
  bool is_given = api_expect_argument(call, bytes, "pointer");
  api_set(call, slot, value_or_failure(is_given ? string_new(call.thread, bytes, length) : NULL));
}

// A built-in module's foreign classes trust their payloads, so a host may not make those.
static bool is_host_class(const Class *class) {
  const BuiltinModule *builtin = class->module->builtin;
  for (const NativeClass *own = builtin ? builtin->classes : NULL; own && own->name; own++) {
    if (strcmp(own->name, class->name->bytes) == 0) return false;
  }
  return true;
}

void *wrenSetSlotNewForeign(WrenVM *vm, int slot, int classSlot, size_t size) {
  API_ENTER(call, vm, NULL);
  Class *class = api_get_object(call, classSlot, KIND_CLASS, "a foreign class");
  if (!class || api_get(call, slot) == VALUE_FAILED) return NULL;
  if (class->instance_kind != KIND_FOREIGN || !is_host_class(class)) {
    api_raise_wrong_type(call, classSlot, value_from_object(class), "a foreign class of the host");
    return NULL;
  }
  Foreign *foreign = foreign_new(call.thread, class, size);
  api_set(call, slot, value_or_failure(foreign));
  return foreign ? foreign->payload : NULL;
}
