// A host's frame loop, flat out, for measuring and testing the collectors.
//
//   game_host SCRIPT CLASS SIZE FRAMES SPARE_US VMS HANDLES
//
// Each of the VMs makes CLASS.new(SIZE), and holds so many handles besides. A frame calls frame()
// on each, and the collector is then offered the spare time. At the end each must say that it
// `isWhole`. It prints the longest frame in CPU time and in wall time, in milliseconds, and the
// peak of its resident memory, in megabytes.

#include <nestbox.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { MAX_VMS = 16, MAX_SOURCE_BYTES = 1 << 16 };

typedef struct {
  WrenVM *vm;
  WrenHandle *game, *frame, **handles;
} Player;

static void expect(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "game_host: expected that %s\n", what);
  exit(1);
}

static void report(WrenVM *vm, WrenErrorType type, const char *module, int line, const char *text) {
  fprintf(stderr, "%p: error %d: %s: %d: %s\n", (void *)vm, type, module ?: "-", line, text);
}

static double now_ms(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void call(WrenVM *vm, const char *signature) {
  WrenHandle *method = wrenMakeCallHandle(vm, signature);
  expect(wrenCall(vm, method) == WREN_RESULT_SUCCESS, "the script runs");
  wrenReleaseHandle(vm, method);
}

static Player start(const char *source, const char *class_name, long size, long handle_count) {
  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.errorFn = report;
  WrenVM *vm = wrenNewVM(&configuration);
  expect(vm && nestboxAllowModule(vm, "debug"), "a VM starts");
  expect(wrenInterpret(vm, "main", source) == WREN_RESULT_SUCCESS, "the script loads");
  wrenEnsureSlots(vm, 2);
  wrenGetVariable(vm, "main", class_name, 0);
  wrenSetSlotDouble(vm, 1, (double)size);
  call(vm, "new(_)");
  Player player = {vm, wrenGetSlotHandle(vm, 0), wrenMakeCallHandle(vm, "frame()"),
                   calloc((size_t)handle_count + 1, sizeof(WrenHandle *))};
  expect(player.handles, "there is memory");
  for (long i = 0; i < handle_count; i++) {
    wrenSetSlotBytes(vm, 0, (const char *)&i, sizeof i);
    player.handles[i] = wrenGetSlotHandle(vm, 0);
  }
  return player;
}

static void play(const Player *player) {
  wrenEnsureSlots(player->vm, 1);
  wrenSetSlotHandle(player->vm, 0, player->game);
  expect(wrenCall(player->vm, player->frame) == WREN_RESULT_SUCCESS, "a frame runs");
}

static void finish(const Player *player) {
  WrenVM *vm = player->vm;
  wrenSetSlotHandle(vm, 0, player->game);
  call(vm, "isWhole");
  expect(wrenGetSlotBool(vm, 0), "the game is whole");
  for (long i = 0; player->handles[i]; i++) {
    int length;
    wrenSetSlotHandle(vm, 0, player->handles[i]);
    expect(*(const long *)wrenGetSlotBytes(vm, 0, &length) == i, "a handle keeps its object");
    wrenReleaseHandle(vm, player->handles[i]);
  }
  free(player->handles);
  wrenReleaseHandle(vm, player->game);
  wrenReleaseHandle(vm, player->frame);
  wrenFreeVM(vm);
}

int main(int count, char **arguments) {
  if (count != 8) return 64;
  static char source[MAX_SOURCE_BYTES];
  FILE *file = fopen(arguments[1], "r");
  expect(file && fread(source, 1, sizeof source - 1, file) > 0 && !fclose(file), "SCRIPT is read");
  long size = strtol(arguments[3], NULL, 10), frames = strtol(arguments[4], NULL, 10);
  long spare_us = strtol(arguments[5], NULL, 10), vms = strtol(arguments[6], NULL, 10);
  long handles = strtol(arguments[7], NULL, 10);
  if (vms < 1 || vms > MAX_VMS) return 64;

  Player players[MAX_VMS];
  for (long i = 0; i < vms; i++) players[i] = start(source, arguments[2], size, handles);
  double longest_cpu_ms = 0, longest_wall_ms = 0;
  for (long frame = 0; frame < frames; frame++) {
    double cpu_ms = -now_ms(CLOCK_THREAD_CPUTIME_ID), wall_ms = -now_ms(CLOCK_MONOTONIC);
    for (long i = 0; i < vms; i++) play(&players[i]);
    cpu_ms += now_ms(CLOCK_THREAD_CPUTIME_ID);
    wall_ms += now_ms(CLOCK_MONOTONIC);
    if (cpu_ms > longest_cpu_ms) longest_cpu_ms = cpu_ms;
    if (wall_ms > longest_wall_ms) longest_wall_ms = wall_ms;
    if (spare_us > 0) nestboxStepCollector(players[0].vm, spare_us * 1000);
  }
  for (long i = 0; i < vms; i++) finish(&players[i]);

  struct rusage usage;
  expect(getrusage(RUSAGE_SELF, &usage) == 0, "the peak is known");
  printf("%.3f %.3f %.1f\n", longest_cpu_ms, longest_wall_ms, (double)usage.ru_maxrss / 1024);
  return 0;
}
