#include "runtime/ffi/call.h"

#include <errno.h>
#include <stdio_ext.h>

#include "base/console.h"
#include "runtime/ffi/convert.h"
#include "runtime/ffi/ffi.h"
#include "runtime/ffi/registers.h"
#include "vm/errors.h"
#include "vm/frames.h"
#include "vm/list.h"
#include "vm/string.h"

// The payload of a CFunction.
typedef struct {
  char *address;
  Prototype *prototype;
  const char *signature;  // Follows the name.
  char name[];
} CFunction;

_Thread_local CCall *call_in_progress;
static _Thread_local int last_errno;

int call_last_errno(void) { return last_errno; }

void call_flush_c_output(void) {
  if (__fpending(stdout) > 0) fflush(stdout);
}

static CFunction *function_of(Value value) { return (CFunction *)as_foreign(value)->payload; }

bool call_function_address(const Thread *thread, Value value, char **address) {
  if (!has_class(value, ffi_of(thread)->function_class)) return false;
  *address = function_of(value)->address;
  return true;
}

NOINLINE static void call_through_libffi(const CCall *call) {
  Prototype *prototype = call->prototype;
  void *arguments[C_MAX_PARAMETERS + 1], **next = arguments;
  for (size_t i = 0; i < prototype->signature->count; i++) {
    char *slot = call->frame + prototype->offsets[i];
    *next++ = slot;
    if (i == prototype->split_parameter) *next++ = slot + sizeof(uint64_t);
  }
  ffi_call(&prototype->call_interface, call->function, call->frame, arguments);
}

// errno is cleared first, since functions such as strtol report only through it.
static void *enter_c(void *context) {
  CCall *call = context;
  CCall *outer = call_in_progress;
  if (console_has_pending()) console_flush();
  call_in_progress = call;
  errno = 0;
  if (call->prototype->is_direct) {
    registers_call(call->function, call->prototype->signature->result, (Registers *)call->frame);
  } else {
    call_through_libffi(call);
  }
  last_errno = errno;
  call_in_progress = outer;
  call_flush_c_output();
  return NULL;
}

COLD static Value raise_wrong_count(Thread *thread, const CFunction *function, size_t count) {
  const CSignature *signature = function->prototype->signature;
  bool needs_types = signature->is_variadic && count > signature->count;
  return raise_error(thread, "'%s' takes %zu argument%s, not %zu%s.", function->name,
                     signature->count, signature->count == 1 ? "" : "s", count,
                     needs_types ? "; give the others' types, as in with(\"int, double\")" : "");
}

static Value invoke(Thread *thread, const CFunction *function, const Value *values, size_t count) {
  Prototype *prototype = function->prototype;
  const CSignature *signature = prototype->signature;
  if (count != signature->count) return raise_wrong_count(thread, function, count);

  _Alignas(C_SLOT_ALIGNMENT) char frame[prototype->frame_size];
  Conversion conversion = {.thread = thread, .is_for_call = true};
  Subject subject = {SUBJECT_ARGUMENT, function->name, 0, NULL};
  for (size_t i = 0; i < count; i++) {
    const CType *type = signature->parameters[i];
    char *slot = frame + prototype->offsets[i];
    subject.index = i;
    if (!convert_to_c(&conversion, type, LOAD_RELAXED(values[i]), slot, &subject)) {
      return VALUE_FAILED;
    }
    if (prototype->is_direct) convert_widen(type, slot);
  }

  CCall call = {thread, prototype, FFI_FN(function->address), frame, VALUE_NULL};
  SCOPED_KEEP(thread, call.error);
  thread_run_blocked(thread, THREAD_NATIVE, enter_c, &call);
  if (call.error != VALUE_NULL) return raise_value(thread, call.error);
  convert_narrow(signature->result, frame);
  return convert_from_c(thread, signature->result, frame,
                        &(Subject){.kind = SUBJECT_RESULT, .name = function->name});
}

NATIVE(call) { return invoke(thread, function_of(args[0]), args + 1, frame_function(args)->arity); }

NATIVE(call_with) {
  if (!has_kind(args[1], KIND_LIST)) return raise_error(thread, "Arguments must be a list.");
  const ListStore *store = list_store(as_list(args[1]));
  // C is given the addresses of strings and buffers, which a callback may take out of the list.
  size_t count = store_count(store);
  Value values[C_MAX_PARAMETERS] = {0};
  SCOPED_KEEP(thread, values);
  values_move(values, store->values, MIN(count, C_MAX_PARAMETERS));
  return invoke(thread, function_of(args[0]), values, count);
}

// new_(name, signature, pointer)
Value call_allocate_function(Thread *thread, Value *args) {
  const char *name = c_text_of(thread, args[1], "Name");
  Prototype *prototype = name ? prototype_from_text(thread, args[2]) : NULL;
  if (!prototype) return VALUE_FAILED;
  Location code;
  if (!memory_locate(thread, args[3], &code) || code.buffer) {
    return raise_error(thread, "A function's address must be a Pointer to C code.");
  }
  const String *signature = as_string(args[2]);
  Foreign *object = foreign_new(thread, as_class(args[0]),
                                sizeof(CFunction) + strlen(name) + signature->length + 2);
  if (!object) return VALUE_FAILED;
  CFunction *function = (CFunction *)object->payload;
  function->address = code.address;
  function->prototype = prototype;
  char *after_name = stpcpy(function->name, name) + 1;
  function->signature = memcpy(after_name, signature->bytes, signature->length);
  publish();
  return value_from_object(object);
}

NATIVE(get_name) { return value_or_failure(string_from_text(thread, function_of(args[0])->name)); }

NATIVE(get_signature) {
  return value_or_failure(string_from_text(thread, function_of(args[0])->signature));
}

NATIVE(get_pointer) {
  return memory_new_pointer(thread, (Location){function_of(args[0])->address, NULL});
}

const NativeMethod C_FUNCTION_METHODS[] = {
    FRAMED("call()", call),
    FRAMED("call(_)", call),
    FRAMED("call(_,_)", call),
    FRAMED("call(_,_,_)", call),
    FRAMED("call(_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("call(_,_,_,_,_,_,_,_,_,_,_,_,_,_,_,_)", call),
    FRAMED("callWith(_)", call_with),
    PRIMITIVE("name", get_name),
    PRIMITIVE("signature", get_signature),
    PRIMITIVE("pointer", get_pointer),
    END_OF_METHODS,
};
