// The `ffi` module's classes, and the methods of Struct. See ffi.h.

#include "base/embed.h"
#include "runtime/ffi/call.h"
#include "runtime/ffi/callback.h"
#include "runtime/ffi/ffi.h"
#include "runtime/ffi/library.h"
#include "runtime/ffi/memory.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "vm/list.h"

EMBED_FILE(ffi_source, "runtime/ffi/ffi.wren");

static Class *find_class(Thread *thread, const Module *module, const char *name) {
  return as_class(module_find_variable(thread, module, name)->value);
}

// The last thing that the module's body does.
NATIVE(find_classes) {
  const Module *module = as_class(args[0])->module;
  Ffi *ffi = ffi_of(thread);
  ffi->pointer_class = find_class(thread, module, "Pointer");
  ffi->buffer_class = find_class(thread, module, "Buffer");
  ffi->bytes_class = find_class(thread, module, "BufferBytes");
  ffi->function_class = find_class(thread, module, "CFunction");
  ffi->callback_class = find_class(thread, module, "Callback");
  return VALUE_NULL;
}

// layout_(type) gives [size, alignment].
NATIVE(get_layout) {
  const CType *type = c_type_from_text(thread, args[1]);
  if (!type) return VALUE_FAILED;
  Value layout[] = {value_from_number((double)type->size),
                    value_from_number((double)type->alignment)};
  return value_or_failure(list_of(thread, layout, COUNT_OF(layout)));
}

// offsetOf_(type, name)
NATIVE(get_offset) {
  const CField *field = c_field_from_text(thread, args[1], args[2]);
  return field ? value_from_number((double)field->offset) : VALUE_FAILED;
}

static const NativeMethod STRUCT_METHODS[] = {
    PRIMITIVE("static findClasses_()", find_classes),
    PRIMITIVE("static layout_(_)", get_layout),
    PRIMITIVE("static offsetOf_(_,_)", get_offset),
    END_OF_METHODS,
};

static const NativeClass CLASSES[] = {
    {.name = "Library", .methods = LIBRARY_METHODS},
    {.name = "CFunction", .methods = C_FUNCTION_METHODS, .allocate = call_allocate_function},
    {.name = "Callback", .methods = CALLBACK_METHODS, .allocate = callback_allocate},
    {.name = "Struct", .methods = STRUCT_METHODS},
    {.name = "Memory", .methods = MEMORY_METHODS},
    {.name = "Buffer", .methods = BUFFER_METHODS},
    {.name = "Pointer", .methods = POINTER_METHODS},
    {0},
};

static const BuiltinModule FFI_MODULE = {"ffi", ffi_source, .classes = CLASSES};

// A thread that was left in native code may be in one of our calls.
static bool destroy(Runtime *runtime) {
  return !life_cycle_shutdown(runtime)->has_thread_in_native_code;
}

const Subsystem ffi_subsystem = {
    .name = "FFI",
    .survives_fork = true,
    .size = sizeof(Ffi),
    .destroy = destroy,
    .modules = MODULES(&FFI_MODULE),
};
