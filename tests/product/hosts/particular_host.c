// Hosts that do something of their own with their process. Each way prints "ok", or what is wrong.
//
//   particular_host WAY

#define GC_THREADS
#include <dirent.h>
#include <errno.h>
#include <fenv.h>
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
#include <sys/time.h>
#include <sys/wait.h>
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

// A game, whose frame calls the host from the middle of a fiber.

static const char GAME[] =
    "class Game {\n"
    "  foreign static pause(text)\n"
    "  static start() {\n"
    "    __actors = (0...50).map {|n| Fiber.new {\n"
    "      while (true) {\n"
    "        var names = (0...100).map {|i| \"%(n).%(i)\" }.toList\n"
    "        if (n == 7 && pause(names.join()) != names.join()) Fiber.abort(\"damaged\")\n"
    "        Fiber.yield()\n"
    "        if (names[99] != \"%(n).99\") Fiber.abort(\"damaged\")\n"
    "      }\n"
    "    }}.toList\n"
    "  }\n"
    "  static frame() { __actors.each {|actor| actor.call() } }\n"
    "}\n"
    "Game.start()";

enum { FRAMES = 30 };

static void (*in_pause)(void);

static void pause_game(WrenVM *game) {
  const char *text = wrenGetSlotString(game, 1);
  in_pause();
  wrenSetSlotString(game, 0, text);
}

static WrenForeignMethodFn bind_pause(WrenVM *game, const char *module, const char *class_name,
                                      bool is_static, const char *signature) {
  (void)game, (void)module, (void)class_name, (void)is_static, (void)signature;
  return pause_game;
}

static void play(void) {
  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.bindForeignMethodFn = bind_pause;
  WrenVM *game = wrenNewVM(&configuration);
  expect(wrenInterpret(game, "main", GAME) == WREN_RESULT_SUCCESS, "the game starts");
  WrenHandle *frame = wrenMakeCallHandle(game, "frame()");
  for (int i = 0; i < FRAMES; i++) {
    wrenEnsureSlots(game, 1);
    wrenGetVariable(game, "main", "Game", 0);
    expect(wrenCall(game, frame) == WREN_RESULT_SUCCESS, "a frame succeeds");
    if (i % 10 == 9) wrenCollectGarbage(game);
  }
  wrenReleaseHandle(game, frame);
  wrenFreeVM(game);
}

static ucontext_t scheduler, jobs[2], *running;

static void yield(void) { swapcontext(running, &scheduler); }

static void make_job(int i) {
  static char stacks[2][64 << 10];
  getcontext(&jobs[i]);
  jobs[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
  jobs[i].uc_link = &scheduler;
  makecontext(&jobs[i], play, 0);
}

// Each game is left in the middle of its foreign method while the other runs.
static void play_on_coroutines(void) {
  in_pause = yield;
  for (int i = 0; i < 2; i++) make_job(i);
  for (int i = 0; i < 2 * (FRAMES + 1); i++) swapcontext(&scheduler, running = &jobs[i % 2]);
}

// The child plays on, as a daemon would: with its descriptors closed, and their numbers reused.
static FILE *childs_file;

static void fork_once(void) {
  static int frames;
  if (++frames != FRAMES / 2) return;
  int status = 1;
  if (fork() != 0) {
    expect(wait(&status) > 0 && status == 0, "the child ends well");
    return;
  }
  closefrom(3);
  expect((childs_file = tmpfile()), "the child opens a file");
  for (int fd = 4; fd < 20; fd++) dup2(3, fd);
}

static void fork_in_foreign_method(void) {
  in_pause = fork_once;
  play();
  if (!childs_file) return;
  for (int fd = 3; fd < 20; fd++) expect(lseek(fd, 0, SEEK_END) == 0, "the file is left alone");
  exit(0);
}

static void do_nothing(void) {}

static void on_alarm(int number) { (void)number; }

static void play_under_alarms(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  in_pause = do_nothing;
  play();
}

static int count_entries(const char *path) {
  DIR *folder = opendir(path);
  expect(folder, "/proc can be read");
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static void leave_nothing(void) {
  int threads = count_entries("/proc/self/task"), descriptors = count_entries("/proc/self/fd");
  stack_t before, after;
  sigaltstack(NULL, &before);
  in_pause = do_nothing;
  play();
  sigaltstack(NULL, &after);
  expect(before.ss_flags == after.ss_flags, "no signal stack is left");
  expect(count_entries("/proc/self/fd") == descriptors, "no descriptor is left");
  // A thread that has been joined may be listed for a moment longer.
  while (count_entries("/proc/self/task") != threads) sched_yield();
}

static void trap_invalid_arithmetic(void) {
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  in_pause = do_nothing;
  play();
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

static void refuse(unsigned system_call) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0,
         "the filter is accepted");
}

static void sandbox_later(void) {
  vm = wrenNewVM(NULL);
  nestboxAllowModule(vm, "thread");
  interpret(START_THREAD);
  refuse(SYS_membarrier);
  churn();
  interpret(JOIN_THREAD);
  wrenFreeVM(vm);
}

static void forbid_threads(void) {
  static const unsigned CALLS[] = {SYS_clone, SYS_clone3, SYS_openat, SYS_madvise, SYS_membarrier};
  vm = wrenNewVM(NULL);
  for (size_t i = 0; i < sizeof CALLS / sizeof CALLS[0]; i++) refuse(CALLS[i]);
  churn();
  wrenFreeVM(vm);
  churn_in_new_vm();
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
  } WAYS[] = {{"coroutines", play_on_coroutines},
              {"fork", fork_in_foreign_method},
              {"alarms", play_under_alarms},
              {"tidy", leave_nothing},
              {"fpe", trap_invalid_arithmetic},
              {"no-threads", forbid_threads},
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
