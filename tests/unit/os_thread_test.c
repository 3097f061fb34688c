// Which signals are blocked as a thread is started.

#include "base/os_thread.h"

#include <dlfcn.h>
#include <signal.h>

#include "tests/unit/suite.h"

static sigset_t starters_mask, new_threads_mask;

int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*run)(void *),
                  void *argument) __asm__("pthread_create");

int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*run)(void *),
                  void *argument) {
  pthread_sigmask(SIG_BLOCK, NULL, &starters_mask);
  __typeof__(&pthread_create) create = dlsym(RTLD_NEXT, "pthread_create");
  return create(handle, attributes, run, argument);
}

static void *note_mask(void *argument) {
  pthread_sigmask(SIG_BLOCK, NULL, &new_threads_mask);
  return argument;
}

START_TEST(only_the_new_thread_blocks_more_signals) {
  sigset_t hosts;
  sigemptyset(&hosts);
  sigaddset(&hosts, SIGURG);
  pthread_sigmask(SIG_SETMASK, &hosts, NULL);
  pthread_t thread;
  ck_assert(os_thread_start(&thread, "daemon", note_mask, NULL, &(Error){0}));
  pthread_join(thread, NULL);
  ck_assert(sigismember(&new_threads_mask, SIGINT) && sigismember(&new_threads_mask, SIGURG));
  ck_assert(!sigismember(&new_threads_mask, SIGSEGV));
  ck_assert(sigismember(&starters_mask, SIGURG) && !sigismember(&starters_mask, SIGPWR));
}

void add_tests(TCase *tests) { tcase_add_test(tests, only_the_new_thread_blocks_more_signals); }
