// All that there is of this folder in a build with JIT=no.

#include "runtime/jit/jit_log.h"
#include "runtime/jit/jit_subsystem.h"
#include "runtime/jit/jit_timeline.h"
#include "runtime/kernel/subsystem.h"

static bool validate(const Options *options, Error *error) {
  bool wants_a_tool = options->jit_log.is_on || options->machine_code.is_on || options->perf_map ||
                      options->jit_profile;
  return !wants_a_tool || error_set(error, "this nestbox was built with no compiler to look into");
}

void stage_delete_jit(UNUSED Runtime *runtime) {}
void jit_timeline_start(UNUSED Runtime *runtime) {}
void jit_log_append_json(UNUSED Runtime *runtime, UNUSED Buffer *out) {}

const Subsystem jit_subsystem = {.name = "code caches", .validate = validate};
const Subsystem jit_log_subsystem = {.name = "JIT log"};
const Subsystem jit_timeline_subsystem = {.name = "JIT timeline"};
const Subsystem machine_code_subsystem = {.name = "disassembler"};
const Subsystem perf_map_subsystem = {.name = "perf map"};
const Subsystem profile_saver_subsystem = {.name = "profile saver"};
