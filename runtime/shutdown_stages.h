// What the table in shutdown.c is made of: its conditions, and the stages that belong to no one
// subsystem.

#ifndef NESTBOX_RUNTIME_SHUTDOWN_STAGES_H
#define NESTBOX_RUNTIME_SHUTDOWN_STAGES_H

#include "runtime/kernel/runtime.h"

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
void stage_detach(Runtime *runtime);
void stage_wait_for_gc(Runtime *runtime);
void stage_delete_thread_list(Runtime *runtime);
void stage_run_finalizers(Runtime *runtime);
void stage_delete_vm(Runtime *runtime);
void stage_close_trace(Runtime *runtime);

// Runs that table, and then writes what shows it.
void shutdown_run_stages(Runtime *runtime);

#endif
