// A host that knows only Wren's own API, so that it also builds against libwren.
//
//   host ENDING SOURCE...
//
// It runs each source in a VM of its own, calls the script's `Main.run(_)` if there is one, and
// prints all that it hears from the VM. ENDING says how it leaves: see main.

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wren.h>

#define UNUSED __attribute__((unused))

static WrenVM *last_vm;

static bool is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static void write_text(UNUSED WrenVM *vm, const char *text) { fputs(text, stdout); }

static void report(UNUSED WrenVM *vm, WrenErrorType type, const char *module, int line,
                   const char *message) {
  printf("error %d: %s: %d: %s\n", type, module ? module : "-", line, message);
}

static const char *resolve(UNUSED WrenVM *vm, const char *importer, const char *name) {
  printf("resolve %s from %s\n", name, importer);
  return is(name, "nowhere") ? NULL : is(name, "alias") ? strdup("library") : name;
}

static void release_source(UNUSED WrenVM *vm, const char *name,
                           UNUSED WrenLoadModuleResult result) {
  printf("release %s\n", name);
}

static WrenLoadModuleResult load(UNUSED WrenVM *vm, const char *name) {
  printf("load %s\n", name);
  return (WrenLoadModuleResult){is(name, "library") ? "var Answer = 42" : NULL, release_source, 0};
}

static void describe(WrenVM *vm) {
  printf("%d slots, type %d\n", wrenGetSlotCount(vm), wrenGetSlotType(vm, 1));
}

static void tabulate(WrenVM *vm) {
  wrenEnsureSlots(vm, 4);
  wrenSetSlotNewMap(vm, 0);
  for (int i = 1; i <= wrenGetListCount(vm, 1); i++) {
    wrenGetListElement(vm, 1, -i, 2);
    wrenSetSlotDouble(vm, 3, i);
    wrenSetMapValue(vm, 0, 2, 3);
  }
}

static void fail(WrenVM *vm) { wrenAbortFiber(vm, 1); }

static void crash(WrenVM *vm) { (void)raise((int)wrenGetSlotDouble(vm, 1)); }

static void quit(WrenVM *vm) { exit((int)wrenGetSlotDouble(vm, 1)); }

static WrenForeignMethodFn bind_method(UNUSED WrenVM *vm, UNUSED const char *module,
                                       const char *class_name, UNUSED bool is_static,
                                       const char *signature) {
  if (!is(class_name, "Host")) return NULL;
  if (is(signature, "describe(_)")) return describe;
  if (is(signature, "tabulate(_)")) return tabulate;
  if (is(signature, "crash(_)")) return crash;
  if (is(signature, "fail(_)")) return fail;
  return is(signature, "quit(_)") ? quit : NULL;
}

static void allocate(WrenVM *vm) { wrenSetSlotNewForeign(vm, 0, 0, 1); }

static void finalize(UNUSED void *data) { puts("finalized"); }

static WrenForeignClassMethods bind_class(UNUSED WrenVM *vm, UNUSED const char *module,
                                          const char *class_name) {
  if (!is(class_name, "Resource")) return (WrenForeignClassMethods){0};
  return (WrenForeignClassMethods){allocate, finalize};
}

static void call_main(WrenVM *vm) {
  if (!wrenHasVariable(vm, "main", "Main")) return;
  WrenHandle *run = wrenMakeCallHandle(vm, "run(_)");
  wrenEnsureSlots(vm, 2);
  wrenGetVariable(vm, "main", "Main", 0);
  wrenSetSlotString(vm, 1, "argument");
  WrenInterpretResult result = wrenCall(vm, run);
  printf("call: %d\n", result);
  if (result == WREN_RESULT_SUCCESS) printf("%d slots\n", wrenGetSlotCount(vm));
  wrenReleaseHandle(vm, run);
}

static void run_in_new_vm(const char *source) {
  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.writeFn = write_text;
  configuration.errorFn = report;
  configuration.resolveModuleFn = resolve;
  configuration.loadModuleFn = load;
  configuration.bindForeignMethodFn = bind_method;
  configuration.bindForeignClassFn = bind_class;
  last_vm = wrenNewVM(&configuration);
  printf("interpret: %d\n", wrenInterpret(last_vm, "main", source));
  call_main(last_vm);
}

static void free_at_exit(void) {
  wrenInterpret(last_vm, "main", "System.print(\"still here\")");
  wrenFreeVM(last_vm);
}

static sem_t has_called;

static void *call_for_ever(UNUSED void *argument) {
  for (bool is_first = true;; is_first = false) {
    wrenEnsureSlots(last_vm, 1);
    wrenSetSlotString(last_vm, 0, "busy");
    wrenReleaseHandle(last_vm, wrenGetSlotHandle(last_vm, 0));
    wrenInterpret(last_vm, "main", "1 + 1");
    if (is_first) sem_post(&has_called);
  }
  return NULL;
}

static void start_busy_thread(void) {
  pthread_t thread;
  if (sem_init(&has_called, 0, 0) || pthread_create(&thread, NULL, call_for_ever, NULL)) exit(1);
  while (sem_wait(&has_called) != 0) continue;
}

static void fork_and_exit(void) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) exit(0);
  int status;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) exit(1);
}

int main(int argc, char **argv) {
  if (argc < 3) return 64;
  const char *ending = argv[1];
  if (is(ending, "atexit")) atexit(free_at_exit);
  for (int i = 2; i < argc; i++) {
    run_in_new_vm(argv[i]);
    if (is(ending, "free")) wrenFreeVM(last_vm);
  }
  if (is(ending, "busy")) start_busy_thread();
  if (is(ending, "fork")) fork_and_exit();
  return 0;
}
