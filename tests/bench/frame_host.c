// A host's 60 Hz loop: calls a script, does work of its own, and sleeps until the next frame.
// Prints the microseconds of CPU time that it spent in the script.
//
//   frame_host FRAMES SCRIPT_US HOST_US CALLS_PER_FRAME

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wren.h>

// Each step waits for the last, so that a loop's speed does not depend on where its code lies.
static const char SOURCE[] =
    "class Game {\n"
    "  static frame(steps) {\n"
    "    sixty(6 * steps)\n"
    "    thirty(3 * steps)\n"
    "    ten(steps)\n"
    "  }\n"
    "  static sixty(steps) {\n"
    "    var x = 0\n"
    "    for (i in 0...steps) x = (x + i).sqrt\n"
    "  }\n"
    "  static thirty(steps) {\n"
    "    var x = 0\n"
    "    for (i in 0...steps) x = (x + i).sqrt\n"
    "  }\n"
    "  static ten(steps) {\n"
    "    var x = 0\n"
    "    for (i in 0...steps) x = (x + i).sqrt\n"
    "  }\n"
    "}\n";

enum { FRAME_NS = 1000000000 / 60, TRIAL_STEPS = 100000 };

static double cpu_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

typedef struct {
  WrenVM *vm;
  WrenHandle *game;
  WrenHandle *frame;
} Game;

// Returns the CPU time that it took.
static double call_script(const Game *game, long calls, double steps) {
  double start_us = cpu_us();
  for (long i = 0; i < calls; i++) {
    wrenEnsureSlots(game->vm, 2);
    wrenSetSlotHandle(game->vm, 0, game->game);
    wrenSetSlotDouble(game->vm, 1, (double)(long)(steps / (double)calls));
    if (wrenCall(game->vm, game->frame) != WREN_RESULT_SUCCESS) exit(1);
  }
  return cpu_us() - start_us;
}

static void sleep_until_next(struct timespec *frame) {
  frame->tv_nsec += FRAME_NS;
  frame->tv_sec += frame->tv_nsec / 1000000000;
  frame->tv_nsec %= 1000000000;
  if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, frame, NULL) != 0) exit(2);  // Interrupted.
}

int main(int count, char **arguments) {
  if (count != 5) return 64;
  long frames = strtol(arguments[1], NULL, 10), calls = strtol(arguments[4], NULL, 10);
  double script_us = strtod(arguments[2], NULL), host_us = strtod(arguments[3], NULL);
  Game game = {.vm = wrenNewVM(NULL)};
  if (!game.vm || wrenInterpret(game.vm, "main", SOURCE) != WREN_RESULT_SUCCESS) return 1;
  wrenEnsureSlots(game.vm, 1);
  wrenGetVariable(game.vm, "main", "Game", 0);
  game.game = wrenGetSlotHandle(game.vm, 0);
  game.frame = wrenMakeCallHandle(game.vm, "frame(_)");

  double used_us = call_script(&game, 1, TRIAL_STEPS);
  double steps = TRIAL_STEPS * script_us / used_us;
  struct timespec frame;
  clock_gettime(CLOCK_MONOTONIC, &frame);
  for (long i = 0; i < frames; i++) {
    used_us += call_script(&game, calls, steps);
    for (double end_us = cpu_us() + host_us; cpu_us() < end_us;) continue;
    sleep_until_next(&frame);
  }
  wrenReleaseHandle(game.vm, game.frame);
  wrenReleaseHandle(game.vm, game.game);
  wrenFreeVM(game.vm);
  printf("%.0f\n", used_us);
  return 0;
}
