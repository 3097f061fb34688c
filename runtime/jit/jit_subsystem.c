#include "runtime/jit/jit_subsystem.h"

#include "jit/jit.h"
#include "runtime/jit/profile_saver.h"
#include "runtime/kernel/subsystem.h"

const char *jit_why_off(const Runtime *runtime) {
  if (runtime->options.jit == JIT_OFF) return "of --jit=off";
  if (runtime->vm->options.frames_every_call) return "another option watches every call";
  return jit_is_supported() ? NULL : "this processor or this build cannot run it";
}

static bool is_wanted(const Runtime *runtime) { return !jit_why_off(runtime); }

static bool start(Runtime *runtime, Error *error) {
  const Options *options = &runtime->options;
  runtime->jit = jit_new(runtime->vm, (JitOptions){.is_eager = options->jit == JIT_ALWAYS,
                                                   .is_unpadded = options->machine_code.is_on,
                                                   .keeps_addresses = options->perf_map});
  return runtime->jit || error_out_of_memory(error);
}

void stage_delete_jit(Runtime *runtime) {
  profile_saver_stop(runtime);
  jit_stop(runtime->jit);
}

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
