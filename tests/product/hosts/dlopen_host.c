// Loads the library as a plug-in system would: again and again, closing it in between, and each
// time on a thread that then exits. The last closing is in an exit handler, which then forks.
// That must not run handlers that are gone.

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wren.h>

#define CALL(library, function) ((__typeof__(&function))dlsym(library, #function))

static void write_text(WrenVM *vm, const char *text) {
  (void)vm;
  fputs(text, stdout);
}

static void *load_and_run(void *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library) {
    puts(dlerror());
    return NULL;
  }
  WrenVM *vm = CALL(library, wrenNewVM)(&(WrenConfiguration){.writeFn = write_text});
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
  if (argc != 2 || atexit(close_and_fork) != 0) return 1;
  for (int i = 0; i < 3; i++) {
    if (i == 2) kept_until_exit = dlopen(argv[1], RTLD_NOW);
    pthread_t thread;
    if (pthread_create(&thread, NULL, load_and_run, argv[1]) || pthread_join(thread, NULL)) {
      return 1;
    }
  }
  return 0;
}
