#include "runtime/jit/jit_subsystem.h"

#include "runtime/kernel/subsystem.h"

#ifdef NESTBOX_NO_JIT

void stage_delete_jit(UNUSED Runtime *runtime) {}

const Subsystem jit_subsystem = {.name = "code caches"};

#else

#include "jit/jit.h"

static bool is_wanted(const Runtime *runtime) {
  return runtime->options.jit != JIT_OFF && !runtime->vm->options.frames_every_call &&
         jit_is_supported();
}

static bool start(Runtime *runtime, Error *error) {
  runtime->jit = jit_new(runtime->vm, (JitOptions){.is_eager = runtime->options.jit == JIT_ALWAYS});
  return runtime->jit || error_out_of_memory(error);
}

void stage_delete_jit(Runtime *runtime) { jit_stop(runtime->jit); }

static bool destroy(Runtime *runtime) {
  jit_free(runtime->jit);
  return true;
}

static void after_fork(Runtime *runtime, UNUSED Thread *survivor) { jit_after_fork(runtime->jit); }

const Subsystem jit_subsystem = {
    .name = "code caches",
    .is_wanted = is_wanted,
    .start = start,
    .destroy = destroy,
    .survives_fork = true,
    .after_fork = after_fork,
};

#endif
