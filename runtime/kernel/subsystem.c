#include "runtime/kernel/subsystem.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/kernel/life_cycle.h"
#include "vm/core/core.h"

typedef struct {
  const Subsystem *subsystem;
  size_t state;  // These two are offsets in the Runtime.
  size_t listener;
} Row;

static const Row ROWS[] = {
#define SUBSYSTEM(Type, name) \
  {&name##_subsystem, offsetof(Runtime, name), offsetof(Runtime, listeners.name)},
#include "runtime/kernel/subsystems.def"
#undef SUBSYSTEM
};

#define FOR_EACH_ROW(row) for (const Row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++)

static void **state_of(Runtime *runtime, const Row *row) {
  return (void **)((char *)runtime + row->state);
}

static Listener *listener_of(Runtime *runtime, const Row *row) {
  return (Listener *)((char *)runtime + row->listener);
}

bool subsystems_validate(const Options *options, Error *error) {
  FOR_EACH_ROW (row) {
    if (row->subsystem->validate && !row->subsystem->validate(options, error)) return false;
  }
  return true;
}

static bool start(Runtime *runtime, const Row *row, Error *error) {
  const Subsystem *subsystem = row->subsystem;
  void **state = state_of(runtime, row);
  if (subsystem->is_wanted && !subsystem->is_wanted(runtime)) return true;
  if (subsystem->size > 0 && !(*state = calloc(1, subsystem->size)))
    return error_out_of_memory(error);
  Listener *listener = listener_of(runtime, row);
  listener->survives_fork = subsystem->survives_fork;
  listener->handlers = subsystem->handlers;
  if (subsystem->start && !subsystem->start(runtime, error)) return false;
  listener->context = *state;
  events_listen(runtime->vm->threads, listener, ALL_EVENTS);
  return true;
}

static void end_start_up(Runtime *runtime, const Row *row) {
  const Subsystem *subsystem = row->subsystem;
  if (subsystem->after_start_up && *state_of(runtime, row)) subsystem->after_start_up(runtime);
}

ExitStatus subsystems_start(Runtime *runtime, Error *error) {
  FOR_EACH_ROW (row) {
    if (!start(runtime, row, error)) return row->subsystem->failure ?: STATUS_RUNTIME_ERROR;
    runtime->started_subsystems++;
  }
  FOR_EACH_ROW (row) end_start_up(runtime, row);
  return STATUS_OK;
}

void subsystems_inherit(Runtime *runtime, Thread *survivor) {
  runtime->inheritance.inherited_subsystems = runtime->started_subsystems;
  FOR_EACH_ROW (row) {
    if (!row->subsystem->survives_fork) {
      *state_of(runtime, row) = NULL;
      *listener_of(runtime, row) = (Listener){0};
    } else if (row->subsystem->after_fork && *state_of(runtime, row)) {
      row->subsystem->after_fork(runtime, survivor);
    }
  }
}

// The child has work of its own, so it goes on without one that fails.
void subsystems_restart(Runtime *runtime) {
  for (const Row *row = ROWS; row < ROWS + runtime->inheritance.inherited_subsystems; row++) {
    if (row->subsystem->survives_fork) continue;
    Error error;
    if (!start(runtime, row, &error)) runtime_output_failed(runtime, &error);
    end_start_up(runtime, row);
  }
}

void subsystems_delete(Runtime *runtime) {
  for (size_t i = COUNT_OF(ROWS); i-- > 0;) {
    const Subsystem *subsystem = ROWS[i].subsystem;
    void **state = state_of(runtime, &ROWS[i]);
    if (!LOAD_ACQUIRE(*state) || (!subsystem->destroy && subsystem->size == 0)) continue;
    char name[64];
    (void)snprintf(name, sizeof name, "Delete %s", subsystem->name);
    SCOPED_SPAN(subsystem->destroy ? runtime->trace : NULL, name, NULL);
    if (subsystem->outlasts_threads && life_cycle_leaves_threads(runtime)) continue;
    if (subsystem->destroy && !subsystem->destroy(runtime)) continue;
    if (subsystem->size > 0) free(*state);
    *state = NULL;
  }
}

void subsystems_visit_roots(Vm *vm, RootVisitor *visit, void *context) {
  // A thread that shutdown has left behind could meet the subsystems as they are deleted.
  if (LOAD_RELAXED(vm->threads->is_evicted)) return;
  Runtime *runtime = vm->options.owner;
  FOR_EACH_ROW (row) {
    const Subsystem *subsystem = row->subsystem;
    bool has_started = subsystem->size == 0 || *state_of(runtime, row);
    if (has_started && subsystem->visit_roots) subsystem->visit_roots(runtime, visit, context);
  }
}

const Command *subsystems_command(size_t number) {
  FOR_EACH_ROW (row) {
    for (const Command *command = row->subsystem->commands; command && command->name; command++) {
      if (number-- == 0) return command;
    }
  }
  return NULL;
}

static const BuiltinModule *modules[MAX_BUILTIN_MODULES + 1] = {&META_MODULE, &RANDOM_MODULE};

static void gather_modules(void) {
  size_t count = 0;
  while (modules[count]) count++;
  FOR_EACH_ROW (row) {
    for (const BuiltinModule *const *own = row->subsystem->modules; own && *own; own++) {
      CHECK(count < MAX_BUILTIN_MODULES, "too many built-in modules");
      modules[count++] = *own;
    }
  }
}

const BuiltinModule *const *builtin_modules(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, gather_modules);
  return modules;
}

const BuiltinModule *builtin_module_find(const char *name) {
  const BuiltinModule *const *module = builtin_modules();
  while (*module && strcmp((*module)->name, name) != 0) module++;
  return *module;
}
