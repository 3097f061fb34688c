#include "base/fork.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

uint32_t fork_generation;

static ForkHook *hooks[FORK_STAGE_COUNT];
static __thread int first_stage;

static void prepare(void) {
  for (int stage = first_stage; stage < FORK_STAGE_COUNT; stage++) {
    for (const ForkHook *hook = hooks[stage]; hook; hook = hook->next) {
      if (hook->prepare) hook->prepare();
    }
  }
}

static void finish(bool is_child) {
  int saved_errno = errno;
  if (is_child) fork_generation++;
  for (int stage = FORK_STAGE_COUNT - 1; stage >= first_stage; stage--) {
    for (const ForkHook *hook = hooks[stage]; hook; hook = hook->next) {
      void (*run)(void) = is_child ? hook->in_child : hook->in_parent;
      if (run) run();
    }
  }
  errno = saved_errno;
}

static void finish_in_parent(void) { finish(false); }

static void finish_in_child(void) { finish(true); }

// pthread_atfork's handlers go before our last destructor has flushed the VMs, even between the two
// halves of another thread's fork, whose locks would then stay taken. So we are their owner.
int __register_atfork(void (*prepare)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *owner);
void __cxa_finalize(void *owner);

void fork_stop_watching(void) { __cxa_finalize(hooks); }

// Our hooks allocate, so an allocator that adds handlers at its first use must add them first.
__attribute__((constructor(101))) static void watch_for_forks(void) {
  void *volatile first_use = malloc(1);
  free(first_use);
  CHECK(__register_atfork(prepare, finish_in_parent, finish_in_child, hooks) == 0,
        "no memory to start");
}

void fork_add_hook(ForkHook *hook) {
  hook->next = hooks[hook->stage];
  STORE_RELEASE(hooks[hook->stage], hook);
}

pid_t fork_to_read_heap(void) {
  first_stage = FORK_HEAP;
  pid_t child = fork();
  first_stage = 0;
  return child;
}
