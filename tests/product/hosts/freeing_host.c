// A host that exits while another of its threads is in wrenFreeVM: running a slow finalizer, or
// waiting for a script's thread that never ends.
//
//   freeing_host finalizing|waiting

#include <nestbox.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_START_US = 50000 };  // Any order must end well. This makes the hard one likely.

static sem_t is_finalizing;

static void allocate(WrenVM *vm) { wrenSetSlotNewForeign(vm, 0, 0, 1); }

static void finalize(void *data) {
  (void)data;
  sem_post(&is_finalizing);
  usleep(HEAD_START_US);
  puts("finalized");
}

static WrenForeignClassMethods bind_class(WrenVM *vm, const char *module, const char *name) {
  (void)vm, (void)module, (void)name;
  return (WrenForeignClassMethods){allocate, finalize};
}

static void *free_vm(void *vm) {
  wrenFreeVM(vm);
  return NULL;
}

int main(int count, char **arguments) {
  if (count != 2) return 64;
  bool waits = strcmp(arguments[1], "waiting") == 0;
  const char *source = waits
                           ? "import \"thread\" for Thread\nThread.start { Thread.sleep(1e9) }"
                           : "foreign class File {\n construct new() {}\n}\nvar file = File.new()";
  WrenVM *vm = wrenNewVM(&(WrenConfiguration){.bindForeignClassFn = bind_class});
  if (!vm || !nestboxAllowModule(vm, "thread")) return 1;
  if (wrenInterpret(vm, "main", source) != WREN_RESULT_SUCCESS) return 1;
  sem_init(&is_finalizing, 0, 0);
  pthread_t thread;
  if (pthread_create(&thread, NULL, free_vm, vm) != 0) return 1;
  if (waits) usleep(HEAD_START_US);
  while (!waits && sem_wait(&is_finalizing) != 0) continue;
  return 0;
}
