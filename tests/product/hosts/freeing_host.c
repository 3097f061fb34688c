// A host that exits during another thread's wrenFreeVM, which is then:
//
//   finalizing  in a slow finalizer. The thread is joined after the last destructor.
//   stuck       in one that never returns
//   waiting     waiting for a script's thread that never ends
//   failing     waiting for one whose error handler is what exits. Here it is `main` that frees.

#include <nestbox.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_START_US = 50000 };  // Any order must end well. This makes the hard one likely.

static const char *moment;
static sem_t is_finalizing;

static bool is(const char *name) { return strcmp(moment, name) == 0; }

static void allocate(WrenVM *vm) { wrenSetSlotNewForeign(vm, 0, 0, 1); }

static void finalize(void *data) {
  (void)data;
  puts("finalizing");
  sem_post(&is_finalizing);
  do usleep(HEAD_START_US);
  while (is("stuck"));
}

static WrenForeignClassMethods bind_class(WrenVM *vm, const char *module, const char *name) {
  (void)vm, (void)module, (void)name;
  return (WrenForeignClassMethods){allocate, finalize};
}

static void exit_on_error(WrenVM *vm, WrenErrorType type, const char *module, int line,
                          const char *message) {
  (void)vm, (void)type, (void)module, (void)line;
  puts(message);
  exit(3);
}

static void *free_vm(void *vm) {
  wrenFreeVM(vm);
  return NULL;
}

static pthread_t freer;

static ssize_t join_freer(void *context, const char *bytes, size_t length) {
  (void)context, (void)bytes;
  return pthread_join(freer, NULL) == 0 ? (ssize_t)length : -1;
}

static void run(WrenVM *vm, const char *source) {
  if (wrenInterpret(vm, "main", source) != WREN_RESULT_SUCCESS) abort();
}

int main(int count, char **arguments) {
  if (count != 2) return 64;
  moment = arguments[1];
  sem_init(&is_finalizing, 0, 0);
  WrenVM *vm =
      wrenNewVM(&(WrenConfiguration){.bindForeignClassFn = bind_class, .errorFn = exit_on_error});
  if (!vm || !nestboxAllowModule(vm, "thread")) return 1;
  run(vm, "import \"thread\" for Thread\nforeign class File {\n construct new() {}\n}");
  if (!is("failing")) run(vm, "var file = File.new()");
  if (is("waiting")) run(vm, "Thread.start { Thread.sleep(1e9) }");
  if (is("failing")) {
    // The error waits for a `join`, and is reported when shutdown shows that none will come.
    run(vm, "Thread.start { Fiber.abort(\"failed\") }");
    wrenFreeVM(vm);
    return 0;
  }
  // `exit` flushes streams last of all.
  FILE *late = fopencookie(NULL, "w", (cookie_io_functions_t){.write = join_freer});
  if (!late || (is("finalizing") && fputs("join", late) < 0)) return 1;
  if (pthread_create(&freer, NULL, free_vm, vm) != 0) return 1;
  if (is("waiting")) usleep(HEAD_START_US);
  while (!is("waiting") && sem_wait(&is_finalizing) != 0) continue;
  return 0;
}
