// The `meta` module.

#include "base/embed.h"
#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/frames.h"
#include "vm/list.h"
#include "vm/vm.h"

EMBED_FILE(meta_source, "vm/core/meta.wren");

static Module *calling_module(const Thread *thread) {
  for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame)) {
    Module *module = frame.function->module;
    if (module && !module->builtin) return module;
  }
  return NULL;
}

// compile_(source, isExpression, isSilent) gives a Fn, or null if the source has errors.
NATIVE(compile_source) {
  if (!expect_string(thread, args[1], "Source code")) return VALUE_FAILED;
  Module *module = calling_module(thread);
  if (!module) return raise_error(thread, "Meta must be called from a module.");
  CompileFlags flags =
      (is_falsy(args[2]) ? 0 : COMPILE_EXPRESSION) | (is_falsy(args[3]) ? 0 : COMPILE_SILENTLY);
  Function *function = compile(thread, module, as_string(args[1]), flags);
  if (!function) return thread->error ? VALUE_FAILED : VALUE_NULL;
  Closure *closure = closure_new(thread, function);
  publish();
  return value_or_failure(closure);
}

NATIVE(get_module_variables) {
  if (!expect_string(thread, args[1], "Module name")) return VALUE_FAILED;
  const char *name = as_string(args[1])->bytes;
  const Module *module = module_find(thread, name);
  if (!module) return raise_error(thread, "Could not find a module named '%s'.", name);
  return value_or_failure(module_variable_names(thread, module));
}

static const NativeMethod META_METHODS[] = {
    FRAMED("static compile_(_,_,_)", compile_source),
    PRIMITIVE("static getModuleVariables(_)", get_module_variables),
    END_OF_METHODS,
};

const BuiltinModule META_MODULE = {
    "meta", meta_source,
    .classes = (const NativeClass[]){{.name = "Meta", .methods = META_METHODS}, {0}},
    .is_standard = true};
