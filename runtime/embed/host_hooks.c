#include "runtime/embed/host_hooks.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/embed/libraries.h"
#include "runtime/embed/scope.h"
#include "runtime/kernel/subsystem.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/string.h"

static WrenVM *vm_of(const Thread *thread) { return runtime_of(thread)->front_end; }

// Output and errors

static bool write_text(Thread *thread, const char *bytes, UNUSED size_t length, bool add_newline) {
  WrenVM *vm = vm_of(thread);
  if (!vm->configuration.writeFn) return true;
  HostThread *host = host_thread_of(vm, thread);
  if (!host) return false;
  SCOPED_CALLBACK(host);
  vm->configuration.writeFn(vm, bytes);
  if (add_newline) vm->configuration.writeFn(vm, "\n");
  return true;
}

// Returns NULL if there is no errorFn, or no memory to call it with.
static HostThread *thread_for_report(Thread *thread) {
  WrenVM *vm = vm_of(thread);
  if (!vm->configuration.errorFn || !vm->runtime) return NULL;
  HostThread *host = host_thread_of(vm, thread);
  if (!host) thread->error = VALUE_NULL;
  return host;
}

static void report_compile_error(Thread *thread, const CompileError *error) {
  HostThread *host = thread_for_report(thread);
  if (!host) return;
  SCOPED_CALLBACK(host);
  host->vm->configuration.errorFn(host->vm, WREN_ERROR_COMPILE, error->module->name->bytes,
                                  (int)error->line, error->message);
}

static void report_trace_line(void *context, const Frame *frame, size_t omitted) {
  WrenVM *vm = context;
  if (frame) {
    vm->configuration.errorFn(vm, WREN_ERROR_STACK_TRACE, frame->function->module->name->bytes,
                              (int)frame_line(frame), frame->function->name->bytes);
    return;
  }
  char gap[64];
  snprintf(gap, sizeof gap, "%s more frames", text_count(omitted).text);
  vm->configuration.errorFn(vm, WREN_ERROR_STACK_TRACE, "...", 0, gap);
}

static void report_runtime_error(Thread *thread, Value error) {
  HostThread *host = thread_for_report(thread);
  if (!host) return;
  SCOPED_CALLBACK(host);
  host->vm->configuration.errorFn(host->vm, WREN_ERROR_RUNTIME, NULL, -1, describe_error(error));
  describe_visit_trace(frames_of_thread(thread), report_trace_line, host->vm);
}

// Built-in modules

// A host may be running scripts that it does not trust, and its foreign methods may not be
// thread-safe. So it gets the two modules that libwren has, and must ask for any other.
static uint32_t bit_for(const BuiltinModule *module) {
  size_t number = 0;
  while (builtin_modules()[number] != module) number++;
  return 1U << number;
}

bool host_allow_module(WrenVM *vm, const char *name) {
  const BuiltinModule *module = builtin_module_find(name);
  if (!module) return false;
  __atomic_fetch_or(&vm->allowed_modules, bit_for(module), __ATOMIC_RELAXED);
  return !module->imports || host_allow_module(vm, module->imports);
}

static bool host_allows_module(const WrenVM *vm, const char *name) {
  const BuiltinModule *module = builtin_module_find(name);
  return module && (module->is_standard || (LOAD_RELAXED(vm->allowed_modules) & bit_for(module)));
}

// Imports

static const char *ask_to_resolve(HostThread *host, const Module *importer, const String *name) {
  SCOPED_CALLBACK(host);
  return host->vm->configuration.resolveModuleFn(host->vm, importer->name->bytes, name->bytes);
}

static void free_resolved_name(HostThread *host, const char *name) {
  SCOPED_CALLBACK(host);
  const WrenConfiguration *configuration = &host->vm->configuration;
  if (configuration->reallocateFn) {
    configuration->reallocateFn((void *)name, 0, configuration->userData);
  } else {
    free((void *)name);
  }
}

static String *resolve_module(Thread *thread, const Module *importer, String *name) {
  WrenVM *vm = vm_of(thread);
  if (!vm->configuration.resolveModuleFn || importer->builtin) return name;
  HostThread *host = host_thread_of(vm, thread);
  if (!host) return NULL;
  const char *text = ask_to_resolve(host, importer, name);
  if (text == name->bytes) return name;
  if (!text) {
    raise_error(thread, "Could not resolve module '%s' imported from '%s'.", name->bytes,
                importer->name->bytes);
    return NULL;
  }
  String *resolved = string_from_text(thread, text);
  SCOPED_KEEP(thread, resolved);
  free_resolved_name(host, text);
  return resolved;
}

static WrenLoadModuleResult ask_to_load(HostThread *host, const String *name) {
  WrenLoadModuleFn load = host->vm->configuration.loadModuleFn;
  SCOPED_CALLBACK(host);
  return load ? load(host->vm, name->bytes) : (WrenLoadModuleResult){0};
}

static bool take_source(HostThread *host, const String *name, WrenLoadModuleResult result,
                        ModuleSource *source) {
  source->text = string_from_text(host->thread, result.source);
  source->is_final = true;  // wren.h promises one call for each name.
  if (result.onComplete) {
    SCOPED_CALLBACK(host);
    result.onComplete(host->vm, name->bytes, result);
  }
  return source->text != NULL;
}

static bool load_module(Thread *thread, String *name, ModuleSource *source) {
  HostThread *host = host_thread_of(vm_of(thread), thread);
  if (!host) return false;
  WrenLoadModuleResult result = ask_to_load(host, name);
  if (result.source) return take_source(host, name, result, source);
  if (host_allows_module(host->vm, name->bytes)) source->builtin = builtin_module_find(name->bytes);
  if (!source->builtin) raise_error(thread, "Could not load module '%s'.", name->bytes);
  return source->builtin != NULL;
}

const VmHooks HOST_HOOKS = {
    .write = write_text,
    .report_compile_error = report_compile_error,
    .report_runtime_error = report_runtime_error,
    .resolve_module = resolve_module,
    .load_module = load_module,
    .bind_foreign_class = native_libraries_bind_class,
    .bind_foreign_method = native_libraries_bind_method,
};
