// A library for --native that has all four hooks, and says on standard error when each runs.

#include <nestbox.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define UNUSED __attribute__((unused))

static WrenHandle *call_method;

bool nestboxOnLoad(WrenVM *vm) {
  fputs("load\n", stderr);
  if (getenv("REFUSE_TO_LOAD")) return false;
  call_method = wrenMakeCallHandle(vm, "call()");
  return wrenInterpret(vm, "provided", "var Greeting = \"hello\"") == WREN_RESULT_SUCCESS;
}

void nestboxOnUnload(WrenVM *vm) {
  wrenReleaseHandle(vm, call_method);
  fputs("unload\n", stderr);
}

typedef struct {
  WrenVM *vm;
  WrenHandle *function;
  double result;
} Job;

static void *run_job(void *context) {
  Job *job = context;
  wrenEnsureSlots(job->vm, 1);
  wrenSetSlotHandle(job->vm, 0, job->function);
  wrenCall(job->vm, call_method);
  job->result = wrenGetSlotDouble(job->vm, 0);
  return NULL;
}

static void call_on_new_thread(WrenVM *vm) {
  Job job = {vm, wrenGetSlotHandle(vm, 1), 0};
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_job, &job) == 0) pthread_join(thread, NULL);
  wrenReleaseHandle(vm, job.function);
  wrenSetSlotDouble(vm, 0, job.result);
}

static void twice(WrenVM *vm) { wrenSetSlotDouble(vm, 0, 2 * wrenGetSlotDouble(vm, 1)); }

static void clear_first(WrenVM *vm) {
  wrenSetSlotNull(vm, 0);
  wrenSetListElement(vm, 1, 0, 0);
}

// Makes three mistakes that are harmless, and leaks a handle. Exported, so that warnings name it.
void sloppy(WrenVM *vm);
void sloppy(WrenVM *vm) {
  wrenSetSlotDouble(vm, 3, wrenGetSlotBool(vm, 1) ? 1 : 2);
  WrenHandle *handle = wrenGetSlotHandle(vm, 3);
  wrenSetSlotHandle(vm, 0, handle);
  wrenReleaseHandle(vm, handle);
  wrenReleaseHandle(vm, handle);
  if (!wrenGetSlotHandle(vm, 1)) fputs("no handle\n", stderr);
}

WrenForeignMethodFn nestboxBindForeignMethod(UNUSED WrenVM *vm, UNUSED const char *module,
                                             UNUSED const char *className, UNUSED bool isStatic,
                                             const char *signature) {
  if (strcmp(signature, "twice(_)") == 0) return twice;
  if (strcmp(signature, "clearFirst(_)") == 0) return clear_first;
  if (strcmp(signature, "sloppy(_)") == 0) return sloppy;
  return strcmp(signature, "onThread(_)") == 0 ? call_on_new_thread : NULL;
}

static void allocate(WrenVM *vm) { wrenSetSlotNewForeign(vm, 0, 0, 0); }

static void finalize(UNUSED void *data) { fputs("finalize\n", stderr); }

WrenForeignClassMethods nestboxBindForeignClass(UNUSED WrenVM *vm, UNUSED const char *module,
                                                const char *className) {
  if (strcmp(className, "Resource") != 0) return (WrenForeignClassMethods){0};
  return (WrenForeignClassMethods){allocate, finalize};
}
