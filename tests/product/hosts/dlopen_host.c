// Loads the library as a plug-in system would: again and again, closing it in between, and each
// time on a thread that then exits. The last closing is in an exit handler, which then forks.
// That must not run handlers that are gone. It says whether the first closing unloaded it.
//
//   dlopen_host LIBRARY plain|record|leave

#include <dlfcn.h>
#include <nestbox.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(library, function) ((__typeof__(&function))dlsym(library, #function))

static void write_text(WrenVM *vm, const char *text) {
  (void)vm;
  fputs(text, stdout);
}

static void *library;
static const char *mode;
static sem_t is_in_method;

static bool discard(void *context, const void *bytes, size_t length) {
  (void)context, (void)bytes, (void)length;
  return true;
}

static void stay(WrenVM *vm) {
  (void)vm;
  sem_post(&is_in_method);
  for (;;) pause();
}

static WrenForeignMethodFn bind_method(WrenVM *vm, const char *module, const char *class_name,
                                       bool is_static, const char *signature) {
  (void)vm, (void)module, (void)class_name, (void)is_static, (void)signature;
  return stay;
}

static void *call_method(void *vm) {
  CALL(library, wrenInterpret)(vm, "other", "class C {\n foreign static stay()\n}\nC.stay()");
  return NULL;
}

static void do_what_needs_the_code_later(WrenVM *vm) {
  if (strcmp(mode, "record") == 0) {
    const char *const arguments[] = {"name=mine", NULL};
    if (!CALL(library, nestboxControlRecording)(vm, "start", arguments, discard, NULL)) abort();
  } else if (strcmp(mode, "leave") == 0) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_method, vm) != 0) abort();
    while (sem_wait(&is_in_method) != 0) continue;
  }
}

static void *load_and_run(void *path) {
  library = dlopen(path, RTLD_NOW);
  if (!library) {
    puts(dlerror());
    return NULL;
  }
  WrenConfiguration configuration = {.writeFn = write_text, .bindForeignMethodFn = bind_method};
  WrenVM *vm = CALL(library, wrenNewVM)(&configuration);
  do_what_needs_the_code_later(vm);
  CALL(library, wrenInterpret)(vm, "main", "System.gc()\nSystem.print(6 * 7)");
  CALL(library, wrenFreeVM)(vm);
  dlclose(library);
  return NULL;
}

static void *kept_until_exit;

static void close_and_fork(void) {
  if (kept_until_exit) dlclose(kept_until_exit);
  int status = 1;
  pid_t child = fork();
  if (child == 0) _exit(0);
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) _exit(1);
}

int main(int argc, char **argv) {
  if (argc != 3 || atexit(close_and_fork) != 0) return 1;
  mode = argv[2];
  sem_init(&is_in_method, 0, 0);
  for (int i = 0; i < 3; i++) {
    if (i == 1) puts(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) ? "stayed" : "went");
    if (i == 2) kept_until_exit = dlopen(argv[1], RTLD_NOW);
    pthread_t thread;
    if (pthread_create(&thread, NULL, load_and_run, argv[1]) || pthread_join(thread, NULL)) {
      return 1;
    }
  }
  return 0;
}
