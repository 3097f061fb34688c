// A host that forks while the threads of its script are busy.
//
//   forking_host COUNT OPTIONS SCRIPT CHILD_SCRIPT
//
// The children take turns at what can be done with an inherited VM, and each prints its id and its
// way. A thread of the host's meanwhile makes and frees VMs, under a lock that the host's own fork
// handler takes, and another does so without. A child that hangs is ended by its alarm.

#include <nestbox.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USE_AND_FREE, USE_AND_EXIT, FREE, IGNORE, MAKE_OWN, FORK_AGAIN, BE_KILLED, WAY_COUNT };
enum { PATIENCE_SECONDS = 60, AT_ONCE = 4 };

static const char CHURN[] = "for (i in 1..2000) [i, i.toString]\nSystem.gc()";

static WrenVM *vm;
static const char *child_script;
static pthread_mutex_t host_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_done;

static void expect(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "FAILED in %d: %s\n", getpid(), what);
  _exit(1);
}

static void report(WrenVM *failed, WrenErrorType type, const char *module, int line,
                   const char *message) {
  fprintf(stderr, "%p: error %d: %s: %d: %s\n", (void *)failed, type, module ?: "-", line, message);
}

static void interpret(WrenVM *in, const char *source) {
  expect(wrenInterpret(in, "main", source) == WREN_RESULT_SUCCESS, source);
}

static void use_new_vm(void) {
  WrenVM *own = wrenNewVM(NULL);
  interpret(own, CHURN);
  wrenFreeVM(own);
}

static void lock_host(void) { pthread_mutex_lock(&host_lock); }

static void unlock_host(void) { pthread_mutex_unlock(&host_lock); }

static void *make_vms(void *takes_lock) {
  while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
    if (takes_lock) lock_host();
    use_new_vm();
    if (takes_lock) unlock_host();
    usleep(5000);
  }
  return NULL;
}

static void await_child(void) {
  int status;
  expect(wait(&status) > 0, "there is a child");
  expect(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM), "a child ends well");
}

static _Noreturn void be_child(int way, const char *options) {
  alarm(PATIENCE_SECONDS);
  if (way == BE_KILLED) {
    for (;;) pause();
  }
  dprintf(STDOUT_FILENO, "%d %d\n", getpid(), way);
  if (way == USE_AND_FREE || way == USE_AND_EXIT || way == FORK_AGAIN) interpret(vm, child_script);
  if (way == FORK_AGAIN) {
    if (fork() != 0) {
      await_child();
      exit(0);
    }
    alarm(PATIENCE_SECONDS);
    dprintf(STDOUT_FILENO, "%d %d\n", getpid(), way = FREE);
  }
  if (way == MAKE_OWN) {
    WrenVM *own = nestboxNewVM(NULL, options);
    expect(own, "the child makes a VM");
    interpret(own, CHURN);
    wrenFreeVM(own);
  }
  if (way == USE_AND_FREE || way == FREE) wrenFreeVM(vm);
  exit(0);
}

int main(int argc, char **argv) {
  if (argc != 5) return 64;
  pthread_atfork(lock_host, unlock_host, unlock_host);
  const char *options = argv[2];
  child_script = argv[4];
  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.errorFn = report;
  vm = nestboxNewVM(&configuration, options);
  expect(vm && nestboxAllowModule(vm, "thread") && nestboxAllowModule(vm, "debug"), "a VM starts");
  interpret(vm, argv[3]);
  pthread_t makers[2];
  for (int i = 0; i < 2; i++) {
    expect(pthread_create(&makers[i], NULL, make_vms, i ? vm : NULL) == 0, "a thread starts");
  }

  long count = strtol(argv[1], NULL, 10);
  for (long i = 0; i < count + AT_ONCE; i++) {
    if (i >= AT_ONCE) await_child();
    if (i >= count) continue;
    int way = (int)(i % WAY_COUNT);
    pid_t child = fork();
    expect(child >= 0, "the fork succeeds");
    if (child == 0) be_child(way, options);
    if (way == BE_KILLED) kill(child, SIGTERM);
  }

  __atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
  for (int i = 0; i < 2; i++) pthread_join(makers[i], NULL);
  interpret(vm, "Finish.call()");
  wrenFreeVM(vm);
  return 0;
}
