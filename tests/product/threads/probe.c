// A native library with which the tests put a thread where shutdown cannot reach it. The classes
// are declared in probe.wren.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nestbox.h"

// Around the VM's buffer, so that a test sees it at once. Around dprintf's too, which an exit on
// another thread may flush a second time.
static void say(const char *line) {
  char text[128];
  int length = snprintf(text, sizeof text, "%s\n", line);
  if (write(STDOUT_FILENO, text, (size_t)length) != length) abort();
}

static void block_for_ever(void) {
  say("blocked");
  for (;;) pause();
}

static void await_input(void) {
  char byte;
  if (read(STDIN_FILENO, &byte, 1) < 0) abort();
}

static void block(WrenVM *vm) {
  (void)vm;
  block_for_ever();
}

static void crash(WrenVM *vm) {
  volatile int *nowhere = (volatile int *)(size_t)wrenGetSlotDouble(vm, 1);
  *nowhere = 1;
}

static int descend(const volatile char *above) {
  volatile char frame[1024] = {above[0]};
  return above[0] ? 0 : descend(frame) + frame[1];
}

static void overflow(WrenVM *vm) { wrenSetSlotDouble(vm, 0, descend("")); }

static void call_exit(WrenVM *vm) { exit((int)wrenGetSlotDouble(vm, 1)); }

// Each is handled before the next is sent. Two that were pending together would merge.
static void raise_both(WrenVM *vm) {
  int first = (int)wrenGetSlotDouble(vm, 1), second = (int)wrenGetSlotDouble(vm, 2);
  sigset_t none;
  sigemptyset(&none);
  if (pthread_sigmask(SIG_SETMASK, &none, NULL) != 0 || raise(first) != 0 || raise(second) != 0) {
    abort();
  }
}

static void sleep_whole(WrenVM *vm) {
  say("sleeping");
  wrenSetSlotBool(vm, 0, usleep((useconds_t)wrenGetSlotDouble(vm, 1) * 1000) == 0);
}

enum { MAX_NAME = 32 };

static void allocate(WrenVM *vm) {
  (void)snprintf(wrenSetSlotNewForeign(vm, 0, 0, MAX_NAME), MAX_NAME, "%s",
                 wrenGetSlotString(vm, 1));
}

static void finalize(void *name) {
  if (strcmp(name, "stuck") == 0) block_for_ever();
  dprintf(STDOUT_FILENO, "finalized %s on %s\n", (const char *)name,
          gettid() == getpid() ? "main" : "another thread");
}

bool nestboxOnLoad(WrenVM *vm) {
  (void)vm;
  if (getenv("PROBE_HOLDS_START_UP")) {
    say("loading");
    await_input();
  }
  return true;
}

WrenForeignMethodFn nestboxBindForeignMethod(WrenVM *vm, const char *module, const char *class_name,
                                             bool is_static, const char *signature) {
  (void)vm, (void)module, (void)class_name, (void)is_static;
  if (strcmp(signature, "block()") == 0) return block;
  if (strcmp(signature, "crash(_)") == 0) return crash;
  if (strcmp(signature, "overflow()") == 0) return overflow;
  if (strcmp(signature, "exit(_)") == 0) return call_exit;
  if (strcmp(signature, "raise(_,_)") == 0) return raise_both;
  if (strcmp(signature, "sleep(_)") == 0) return sleep_whole;
  return NULL;
}

WrenForeignClassMethods nestboxBindForeignClass(WrenVM *vm, const char *module,
                                                const char *class_name) {
  (void)vm, (void)module, (void)class_name;
  return (WrenForeignClassMethods){allocate, finalize};
}
