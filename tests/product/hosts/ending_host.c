// A host that ends while two of its threads keep calling one function of the API. With "free",
// they do so inside a foreign method, and it frees the VM first. With "late", another thread
// frees it when `exit` has already shut it down.
//
//   ending_host FUNCTION exit|free|late

#include <nestbox.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 2 };

static WrenVM *vm;
static void (*chosen)(void);
static sem_t has_called;

static bool discard(void *context, const void *bytes, size_t length) {
  (void)context, (void)bytes, (void)length;
  return true;
}

static void span(void) {
  nestboxBeginSpan(vm, "frame");
  nestboxEndSpan(vm, "frame");
}

static void profile(void) {
  nestboxStartProfile(vm, "p.folded");
  nestboxStopProfile(vm);
}

static void record(void) {
  const char *const arguments[] = {"name=mine", NULL};
  nestboxControlRecording(vm, "start", arguments, discard, NULL);
  nestboxControlRecording(vm, "stop", arguments, discard, NULL);
}

static void finalizers(void) { nestboxUseFinalizerDaemon(vm); }
static void threads(void) { nestboxWriteThreads(vm, discard, NULL); }
static void dump(void) { nestboxDumpHeapToCallback(vm, discard, NULL); }
static void collect(void) { wrenCollectGarbage(vm); }

static void allocate(void) {
  wrenEnsureSlots(vm, 1);
  wrenGetVariable(vm, "main", "Resource", 0);
  *(int *)wrenSetSlotNewForeign(vm, 0, 0, sizeof(int)) = 1;
}

static void forks(void) {
  pid_t child = fork();
  if (child == 0) {
    wrenFreeVM(vm);
    _exit(0);
  }
  while (waitpid(child, NULL, 0) < 0) continue;  // Boehm's signals interrupt it.
}

static const struct {
  const char *name;
  void (*call)(void);
} FUNCTIONS[] = {{"span", span},       {"profile", profile},   {"record", record},
                 {"threads", threads}, {"dump", dump},         {"finalizers", finalizers},
                 {"collect", collect}, {"allocate", allocate}, {"fork", forks}};

static void call_for_ever(WrenVM *same_vm) {
  (void)same_vm;
  chosen();
  sem_post(&has_called);
  for (;;) chosen();
}

static WrenForeignMethodFn bind_method(WrenVM *same_vm, const char *module, const char *class_name,
                                       bool is_static, const char *signature) {
  (void)same_vm, (void)module, (void)class_name, (void)is_static, (void)signature;
  return call_for_ever;
}

static WrenForeignClassMethods bind_class(WrenVM *same_vm, const char *module, const char *name) {
  (void)same_vm, (void)module, (void)name;
  return (WrenForeignClassMethods){.allocate = call_for_ever};
}

static void *run(void *source) {
  source ? (void)wrenInterpret(vm, "main", source) : call_for_ever(vm);
  return NULL;
}

static void *free_vm(void *same_vm) {
  wrenFreeVM(same_vm);
  return NULL;
}

// `exit` flushes streams after the last destructor. A slow one gives the threads time to do harm.
static ssize_t write_slowly(void *vm_to_free, const char *bytes, size_t length) {
  pthread_t thread;
  if (vm_to_free && pthread_create(&thread, NULL, free_vm, vm_to_free) != 0) return -1;
  if (vm_to_free) pthread_join(thread, NULL);
  usleep(20000);
  return write(STDOUT_FILENO, bytes, length);
}

int main(int count, char **arguments) {
  for (size_t i = 0; count == 3 && i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
    if (strcmp(arguments[1], FUNCTIONS[i].name) == 0) chosen = FUNCTIONS[i].call;
  }
  if (!chosen) return 64;
  bool frees = strcmp(arguments[2], "free") == 0;
  vm = wrenNewVM(
      &(WrenConfiguration){.bindForeignMethodFn = bind_method, .bindForeignClassFn = bind_class});
  const char *source = "foreign class Resource {\n foreign static run()\n}";
  if (!vm || wrenInterpret(vm, "main", source) != WREN_RESULT_SUCCESS) return 1;

  sem_init(&has_called, 0, 0);
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, frees ? "Resource.run()" : NULL) != 0) return 1;
  }
  for (int i = 0; i < THREADS;) i += sem_wait(&has_called) == 0;
  if (frees) wrenFreeVM(vm);
  WrenVM *vm_to_free = strcmp(arguments[2], "late") == 0 ? vm : NULL;
  FILE *slow = fopencookie(vm_to_free, "w", (cookie_io_functions_t){.write = write_slowly});
  return slow && fputs("ended\n", slow) >= 0 ? 0 : 1;
}
