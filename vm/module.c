#include "vm/module.h"

#include "base/clock.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/string.h"
#include "vm/variable.h"
#include "vm/vm.h"

// A module may assign to `List` without the others noticing, so each gets variables of its own.
static bool copy_core_variables(Thread *thread, Module *module) {
  const Module *core = thread->vm->core_module;
  MapEntry entry;
  for (size_t position = 0; core && map_next(core->variables, &position, &entry);) {
    Variable *copy = variable_new(thread, as_string(entry.key), -1);
    if (!copy || !map_set(thread, module->variables, entry.key, value_from_object(copy))) {
      return false;
    }
    copy->value = as_variable(entry.value)->value;
    copy->history = VARIABLE_SET;
  }
  return true;
}

Module *module_new(Thread *thread, String *name) {
  Module *module = allocate_object(thread, thread->core.module, GC_SCANNED, sizeof *module);
  if (!module) return NULL;
  const char *slash = strrchr(name->bytes, '/');
  module->name = name;
  module->short_name = slash && slash[1] ? string_from_text(thread, slash + 1) : name;
  module->variables = map_new(thread);
  return module->short_name && module->variables && copy_core_variables(thread, module) ? module
                                                                                        : NULL;
}

static void *object_or_null(Value found) { return found == VALUE_ABSENT ? NULL : as_object(found); }

Module *module_find(Thread *thread, const char *name) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  return object_or_null(map_get_by_text(thread->vm->modules, name, strlen(name)));
}

// Returns the module that has the name afterwards, which is another if a second thread was quicker.
static Module *register_module(Thread *thread, Module *module) {
  Vm *vm = thread->vm;
  Value name = value_from_object(module->name);
  SCOPED_LOCK(&vm->compiler_lock);
  Module *existing = object_or_null(map_get(vm->modules, name));
  if (existing) return existing;
  return map_set(thread, vm->modules, name, value_from_object(module)) ? module : NULL;
}

Module *module_open(Thread *thread, const char *name, const char *path) {
  Module *module = module_find(thread, name);
  if (module) return module;
  String *own_name = string_from_text(thread, name);
  module = own_name ? module_new(thread, own_name) : NULL;
  if (!module || (path && !(module->path = string_from_text(thread, path)))) return NULL;
  return register_module(thread, module);
}

Variable *module_find_variable(Thread *thread, const Module *module, const char *name) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  return object_or_null(map_get_by_text(module->variables, name, strlen(name)));
}

List *module_variable_names(Thread *thread, const Module *module) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  List *names = list_new(thread, 0);
  MapEntry entry;
  for (size_t position = 0; names && map_next(module->variables, &position, &entry);) {
    if (!list_add(thread, names, entry.key)) return NULL;
  }
  return names;
}

static bool find_source(Thread *thread, String *name, ModuleSource *source) {
  Vm *vm = thread->vm;
  {
    SCOPED_LOCK(&vm->compiler_lock);
    source->text = object_or_null(map_get(vm->faulty_sources, value_from_object(name)));
  }
  return source->text || vm->options.hooks.load_module(thread, name, source);
}

static bool keep_faulty_source(Thread *thread, String *name, String *text) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  return map_set(thread, thread->vm->faulty_sources, value_from_object(name),
                 value_from_object(text));
}

// The module is registered only once it has compiled, so every import of a faulty one fails.
static Module *load(Thread *thread, String *name, Function **body) {
  ModuleSource source = {0};
  SCOPED_KEEP(thread, source);
  if (!find_source(thread, name, &source)) return NULL;
  String *text = source.builtin ? string_from_text(thread, source.builtin->source) : source.text;
  Module *module = text ? module_new(thread, name) : NULL;
  if (!module) return NULL;
  module->path = source.path;
  module->builtin = source.builtin;
  module->loader = thread;
  module->fiber = thread->fiber;
  *body = compile(thread, module, text, COMPILE_STATEMENTS);
  if (*body) return module;
  if (source.is_final && !keep_faulty_source(thread, name, text)) return NULL;
  if (!thread->error) raise_error(thread, "Could not compile module '%s'.", name->bytes);
  return NULL;
}

// Notes what the thread waits for, unless the module is ready or the wait would close a cycle.
static bool must_wait_for(Thread *thread, Module *module) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  const Thread *loader = module->loader;
  while (loader && loader != thread && loader->awaited_module) {
    loader = loader->awaited_module->loader;
  }
  bool must_wait = module->loader && loader != thread;
  thread->awaited_module = must_wait ? module : NULL;
  return must_wait;
}

static bool wait_until_loaded(Thread *thread, Module *module) {
  while (must_wait_for(thread, module)) {
    if (thread_park(thread, THREAD_WAITING, NO_DEADLINE)) continue;
    SCOPED_LOCK(&thread->vm->compiler_lock);
    thread->awaited_module = NULL;
    return false;
  }
  return true;
}

Module *module_import(Thread *thread, const Module *importer, String *name, Function **body) {
  *body = NULL;
  SCOPED_KEEP(thread, name);
  name = thread->vm->options.hooks.resolve_module(thread, importer, name);
  if (!name) return NULL;
  Module *module = module_find(thread, name->bytes);
  if (!module) {
    Function *compiled = NULL;
    Module *loaded = load(thread, name, &compiled);
    module = loaded ? register_module(thread, loaded) : NULL;
    if (!module) return NULL;
    if (module == loaded) {
      thread->loading_modules++;
      thread->fiber->has_imported = true;
      *body = compiled;
      return module;
    }
  }
  return wait_until_loaded(thread, module) ? module : NULL;
}

// The caller holds the compiler's lock.
static void end_loading(Thread *thread, Module *module) {
  if (module->loader == thread) thread->loading_modules--;
  module->loader = NULL;
  HEAP_STORE(module->fiber, NULL);
  ThreadList *list = thread->list;
  SCOPED_LOCK(&list->lock);
  FOR_EACH_THREAD (other, list) {
    if (other->awaited_module == module) thread_unpark(other);
  }
}

void module_end_loading(Thread *thread, Module *module) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  end_loading(thread, module);
}

void modules_end_loading_in(Thread *thread, const Fiber *fiber) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  MapEntry entry;
  for (size_t position = 0; map_next(thread->vm->modules, &position, &entry);) {
    if (as_module(entry.value)->fiber == fiber) end_loading(thread, as_module(entry.value));
  }
}

void modules_abandon_loading(Thread *thread) {
  SCOPED_LOCK(&thread->vm->compiler_lock);
  MapEntry entry;
  for (size_t position = 0; map_next(thread->vm->modules, &position, &entry);) {
    if (as_module(entry.value)->loader == thread) end_loading(thread, as_module(entry.value));
  }
}
