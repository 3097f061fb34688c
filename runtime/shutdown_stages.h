// What the table in shutdown.c is made of: its rows, their conditions, and the stages that belong
// to no one subsystem.

#ifndef NESTBOX_RUNTIME_SHUTDOWN_STAGES_H
#define NESTBOX_RUNTIME_SHUTDOWN_STAGES_H

#include "runtime/kernel/runtime.h"

typedef struct {
  const char *name;
  void (*run)(Runtime *runtime);
  size_t subsystem;                      // The row is skipped if this pointer in Runtime is NULL,
  bool (*when)(const Runtime *runtime);  // or if this is set and returns false.
} Stage;

#define OF(member) .subsystem = offsetof(Runtime, member)

void stages_run(Runtime *runtime, const Stage *stages, size_t count);

// Says in a few words why the runtime is ending.
const char *shutdown_reason(const Runtime *runtime);

bool has_started(const Runtime *runtime);
bool wants_heap_dump(const Runtime *runtime);
bool checks_refs(const Runtime *runtime);
bool owes_finalizers(const Runtime *runtime);
bool is_caller_detached(const Runtime *runtime);
bool did_attach_caller(const Runtime *runtime);
bool is_native_code_idle(const Runtime *runtime);

void stage_wait_for_threads(Runtime *runtime);
void stage_attach(Runtime *runtime);
void stage_close_thread_list(Runtime *runtime);
void stage_stop_script_threads(Runtime *runtime);
void stage_stop_recording(Runtime *runtime);
void stage_detach(Runtime *runtime);
void stage_wait_for_gc(Runtime *runtime);
void stage_delete_thread_list(Runtime *runtime);
void stage_run_finalizers(Runtime *runtime);
void stage_delete_vm(Runtime *runtime);
void stage_close_trace(Runtime *runtime);

#endif
