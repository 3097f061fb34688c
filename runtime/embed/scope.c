#include "runtime/embed/scope.h"

#include "base/console.h"
#include "runtime/embed/libraries.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/run.h"

// Errors

void scope_deliver_error(HostThread *host) {
  Thread *thread = host->thread;
  Scope *scope = &host->scope;
  Value error = thread->error;
  thread->error = VALUE_NULL;
  if (scope->kind == SCOPE_METHOD) {
    if (!scope->error) scope->error = error;  // Later ones are most likely its consequences.
  } else if (scope->kind == SCOPE_OUTERMOST && host->vm->configuration.errorFn) {
    run_report_error(thread, error);
  } else {
    // The callback that made this mistake may be the errorFn itself.
    console_notice("%s", describe_error(error));
  }
}

bool api_raise(ApiCall call, const char *format, ...) {
  if (call.thread->error) return false;
  SCOPED_BUFFER(text);
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  raise_error(call.thread, "%s: %s", call.host->site.function, buffer_text(&text));
  return false;
}

static void describe_wrong_type(int slot, Value value, const char *expected, Buffer *out) {
  buffer_printf(out, "slot %d holds ", slot);
  describe_value(value, out);
  buffer_printf(out, ", not %s.", expected);
}

void api_raise_wrong_type(ApiCall call, int slot, Value value, const char *expected) {
  if (value == VALUE_FAILED) return;
  SCOPED_BUFFER(message);
  describe_wrong_type(slot, value, expected, &message);
  api_raise(call, "%s", buffer_text(&message));
}

// What --check-refs makes of a misuse that is otherwise let pass. Returns true if it only warned.
static bool object_to(ApiCall call, const Buffer *message) {
  Runtime *runtime = runtime_of(call.thread);
  if (!references_only_warn(runtime)) return api_raise(call, "%s", buffer_text(message));
  references_warn_once(runtime, call.thread, call.host->site.caller, call.host->site.function,
                       buffer_text(message));
  return true;
}

void api_check_wrong_type(ApiCall call, int slot, Value value, const char *expected) {
  if (!call.host->is_checked || value == VALUE_FAILED) return;
  SCOPED_BUFFER(message);
  describe_wrong_type(slot, value, expected, &message);
  object_to(call, &message);
}

// Slots

// A root block needs no barrier, so the host can store numbers there without becoming runnable.
static bool grow_storage(Thread *thread, Scope *scope, size_t count) {
  enum { FIRST_CAPACITY = 32 };
  size_t capacity = MIN(MAX(count * 2, FIRST_CAPACITY), MAX_SLOTS);
  Value *slots = gc_allocate_root(capacity * sizeof *slots);
  if (!slots) {
    raise_out_of_memory(thread);
    return false;
  }
  for (uint32_t i = 0; i < scope->slot_count; i++) slots[i] = scope->slots[i];
  gc_free_root(scope->slots);
  scope->slots = slots;
  scope->capacity = (uint32_t)capacity;
  return true;
}

bool scope_ensure_slots(HostThread *host, size_t count) {
  Scope *scope = &host->scope;
  if (count <= scope->slot_count) return true;
  if (count > MAX_SLOTS) {
    raise_error(host->thread, "Cannot have more than %d slots.", MAX_SLOTS);
    return false;
  }
  if (scope->kind == SCOPE_METHOD) {
    Value *slots = fiber_ensure_native_slots(host->thread, count);
    if (!slots) return false;
    scope->slots = slots;
  } else if (count > scope->capacity) {
    if (!grow_storage(host->thread, scope, count)) return false;
  }
  scope->slot_count = (uint32_t)count;
  return true;
}

bool api_reach_slot(ApiCall call, int slot) {
  if (slot < 0 || call.host->is_checked) {
    SCOPED_BUFFER(message);
    buffer_printf(&message, "there is no slot %d; the slot count is %u.", slot,
                  call.host->scope.slot_count);
    if (slot < 0) return api_raise(call, "%s", buffer_text(&message));
    if (!object_to(call, &message)) return false;
  }
  return scope_ensure_slots(call.host, (size_t)slot + 1);
}

// References

Value scope_reference_value(const HostThread *host, Reference reference) {
  if (ref_kind(reference) != REF_LOCAL) return references_get(host->thread, reference);
  RefStatus status = ref_table_check(&host->locals, reference);
  return status == REF_OK ? ref_table_get(&host->locals, reference)
                          : references_raise_bad_use(host->thread, reference, status);
}

bool scope_push_local_frame(HostThread *host) {
  if (!ARRAY_RESERVE(&host->local_frames, host->local_frames.count + 1)) return false;
  host->local_frames.items[host->local_frames.count++] = ref_table_push_segment(&host->locals);
  host->scope.local_frames++;
  return true;
}

void scope_pop_local_frame(HostThread *host) {
  ref_table_pop_segment(&host->locals, host->local_frames.items[--host->local_frames.count]);
  host->scope.local_frames--;
}

// Calling the host

// `outer` keeps the scope that was current.
ALWAYS_INLINE void enter(HostThread *host, Scope scope, Scope *outer) {
  *outer = host->scope;
  scope.outer = outer;
  host->scope = scope;
  thread_enter_state(host->thread, THREAD_NATIVE);
}

// Returns the scope as it ended.
ALWAYS_INLINE Scope leave(HostThread *host, const Scope *outer) {
  thread_set_state(host->thread, THREAD_RUNNABLE);
  while (UNLIKELY(host->scope.local_frames > 0)) scope_pop_local_frame(host);
  Scope ended = host->scope;
  host->scope = *outer;
  return ended;
}

HostThread *scope_enter_callback(HostThread *host, Scope *outer) {
  // An error on its way to a fiber waits here, or the callback's own calls would deliver it.
  Scope scope = {.kind = SCOPE_CALLBACK, .error = host->thread->error};
  host->thread->error = VALUE_NULL;
  enter(host, scope, outer);
  return host;
}

void scope_leave_callback(CallbackScope *callback) {
  Scope ended = leave(callback->host, &callback->outer);
  gc_free_root(ended.slots);
  callback->host->thread->error = ended.error;
}

ALWAYS_INLINE Value call_in_scope(Thread *thread, HostThread *host, Value *args) {
  const Function *function = frame_function(args);
  Scope outer;
  enter(host, (Scope){.slots = args, .slot_count = function->arity + 1U, .kind = SCOPE_METHOD},
        &outer);
  ((WrenForeignMethodFn)function->native.data)(host->vm);
  Scope ended = leave(host, &outer);
  return LIKELY(!ended.error) ? ended.slots[0] : raise_value(thread, ended.error);
}

// For a thread's first call, and for one from a method that has already been made to fail.
COLD static Value call_with_care(Thread *thread, HostThread *host, Value *args) {
  if (!host && !(host = host_thread_create(host_of(runtime_of(thread)), thread))) {
    return VALUE_FAILED;
  }
  Value outer_error = host->scope.error;
  SCOPED_KEEP(thread, outer_error);
  return call_in_scope(thread, host, args);
}

NATIVE(call_foreign_method) {
  HostThread *host = thread->data[THREAD_DATA_API];
  if (UNLIKELY(!host || host->scope.error)) return call_with_care(thread, host, args);
  return call_in_scope(thread, host, args);
}

// The constructor's body goes on to use the result as `this`.
NATIVE(call_allocator) {
  const Class *class = as_class(args[0]);
  Value result = call_foreign_method(thread, args);
  if (result == VALUE_FAILED || has_kind(result, KIND_FOREIGN)) return result;
  return raise_error(thread, "The allocator of foreign class '%s' left no instance in slot 0.",
                     class->name->bytes);
}

NativeBinding scope_bind_method(WrenForeignMethodFn method) {
  return (NativeBinding){call_foreign_method, (void *)method};
}

void scope_bind_class(Class *class, WrenForeignClassMethods methods) {
  if (methods.allocate) {
    class->allocator = (NativeBinding){call_allocator, (void *)methods.allocate};
  }
  class->finalize = methods.finalize;
}
