#include "runtime/kernel/builtin.h"

#include "vm/core/core.h"

const BuiltinModule *const BUILTIN_MODULES[] = {
    &META_MODULE,      &RANDOM_MODULE, &IO_MODULE,    &OS_MODULE,  &TIMER_MODULE,
    &SCHEDULER_MODULE, &THREAD_MODULE, &DEBUG_MODULE, &FFI_MODULE, NULL};

const BuiltinModule *builtin_module_find(const char *name) {
  const BuiltinModule *const *module = BUILTIN_MODULES;
  while (*module && strcmp((*module)->name, name) != 0) module++;
  return *module;
}
