// A host that exits while another of its threads is forking. The fork stays in one of its handlers
// until the last destructor has run.

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wren.h>

static sem_t is_forking, may_fork;
static pthread_t forker;

static void stall(void) {
  sem_post(&is_forking);
  while (sem_wait(&may_fork) != 0) continue;
}

static void *fork_and_wait(void *context) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  int status = 1;
  if (waitpid(child, &status, 0) == child && status == 0) puts("forked");
  return context;
}

static void finish_fork(int status, void *context) {
  (void)context;
  if (status != 0) return;
  sem_post(&may_fork);
  pthread_join(forker, NULL);
}

// An exit handler that is added this early runs after the destructors.
static void plan_to_finish(void) { on_exit(finish_fork, NULL); }
__attribute__((section(".preinit_array"), used)) static void (*plan)(void) = plan_to_finish;

int main(void) {
  sem_init(&is_forking, 0, 0);
  sem_init(&may_fork, 0, 0);
  if (!wrenNewVM(NULL) || pthread_atfork(stall, NULL, NULL) != 0) return 1;
  if (pthread_create(&forker, NULL, fork_and_wait, NULL) != 0) return 1;
  while (sem_wait(&is_forking) != 0) continue;
  return 0;
}
