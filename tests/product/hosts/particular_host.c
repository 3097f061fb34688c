// Hosts that do something of their own with their process. Each way prints "ok", or what is wrong.
//
//   particular_host WAY

#define _GNU_SOURCE
#define GC_THREADS
#include <errno.h>
#include <gc.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <nestbox.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static const char CHURN[] =
    "{\n"
    "  var kept = (0...20000).map {|i| \"s%(i)\" }.toList\n"
    "  for (i in 1..300000) [i, i.toString]\n"
    "  System.gc()\n"
    "  for (i in 0...20000) if (kept[i] != \"s%(i)\") Fiber.abort(\"damaged\")\n"
    "}";

static const char START_THREAD[] =
    "import \"thread\" for Thread\n"
    "var go = true\n"
    "var busy = Thread.start {\n  while (go) []\n}";
static const char JOIN_THREAD[] = "go = false\nbusy.join()";

static WrenVM *vm;

static void expect(bool holds, const char *what) {
  if (holds) return;
  printf("not so: %s\n", what);
  exit(1);
}

static void interpret(const char *source) {
  expect(wrenInterpret(vm, "main", source) == WREN_RESULT_SUCCESS, "the script succeeds");
}

static void churn(void) { interpret(CHURN); }

static void churn_in_new_vm(void) {
  vm = wrenNewVM(NULL);
  churn();
  wrenFreeVM(vm);
}

static void call_from_coroutine(void) {
  static ucontext_t scheduler, job;
  static char stack[128 << 10];
  vm = wrenNewVM(NULL);
  getcontext(&job);
  job.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  job.uc_link = &scheduler;
  makecontext(&job, churn, 0);
  swapcontext(&scheduler, &job);
  wrenFreeVM(vm);
}

static void *churn_and_close(void *fd) {
  churn_in_new_vm();
  close(*(int *)fd);
  return NULL;
}

static void wait_in_poll(void) {
  WrenVM *idle = wrenNewVM(NULL);
  int ends[2];
  pthread_t thread;
  expect(pipe(ends) == 0 && pthread_create(&thread, NULL, churn_and_close, &ends[1]) == 0, "start");
  expect(poll(&(struct pollfd){.fd = ends[0]}, 1, -1) == 1, "poll is not interrupted");
  pthread_join(thread, NULL);
  wrenFreeVM(idle);
}

static void keep_signals(void) {
  sigset_t all, before, after;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  pthread_sigmask(SIG_SETMASK, NULL, &before);
  struct sigaction actions[NSIG] = {0}, action;
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &actions[number]);
  churn_in_new_vm();
  pthread_sigmask(SIG_SETMASK, NULL, &after);
  for (int number = 1; number < NSIG; number++) {
    if (sigaction(number, NULL, &action) != 0) continue;
    expect(action.sa_handler == actions[number].sa_handler, "no handler has changed");
    expect(sigismember(&before, number) == sigismember(&after, number), "the mask is as it was");
  }
}

// A thread of the runtime's or of a script's that had the signal open would die of it.
static void wait_for_signal(void) {
  vm = nestboxNewVM(NULL, "--timeout=10m");
  nestboxAllowModule(vm, "thread");
  interpret(START_THREAD);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGRTMIN);
  pthread_sigmask(SIG_BLOCK, &only, NULL);
  kill(getpid(), SIGRTMIN);
  churn();
  expect(sigwaitinfo(&only, NULL) == SIGRTMIN, "the signal is the host's");
  interpret(JOIN_THREAD);
  wrenFreeVM(vm);
}

static void sandbox_later(void) {
  vm = wrenNewVM(NULL);
  nestboxAllowModule(vm, "thread");
  interpret(START_THREAD);
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0,
         "the filter is accepted");
  churn();
  interpret(JOIN_THREAD);
  wrenFreeVM(vm);
}

static void use_libgc_afterwards(void) {
  enum { COUNT = 1000 };
  static long *volatile kept[COUNT];
  vm = wrenNewVM(NULL);
  GC_INIT();
  for (int i = 0; i < COUNT; i++) (kept[i] = GC_MALLOC(32))[1] = i + 1;
  churn();
  GC_gcollect();
  for (int i = 0; i < 100 * COUNT; i++) expect(GC_MALLOC(32), "libgc has memory");
  for (int i = 0; i < COUNT; i++) expect(kept[i][1] == i + 1, "the host's objects are whole");
  churn();
  wrenFreeVM(vm);
}

static void use_libgc_first(void) {
  GC_INIT();
  use_libgc_afterwards();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } WAYS[] = {{"coroutine", call_from_coroutine},
              {"poll", wait_in_poll},
              {"signals", keep_signals},
              {"sigwait", wait_for_signal},
              {"sandbox", sandbox_later},
              {"libgc-first", use_libgc_first},
              {"libgc-afterwards", use_libgc_afterwards}};
  for (size_t i = 0; argc == 2 && i < sizeof WAYS / sizeof WAYS[0]; i++) {
    if (strcmp(WAYS[i].name, argv[1]) != 0) continue;
    WAYS[i].run();
    puts("ok");
    return 0;
  }
  return 64;
}
