// A host that uses libgc itself, with its own settings and its own hook, and runs a script.
//
//   libgc_host plain|incremental|replace SOURCE

#define GC_THREADS
#include <gc/gc.h>
#include <stdio.h>
#include <string.h>

#include "wren.h"

static int markings;
static long *volatile own_object;  // A global, which Boehm's default settings make a root.

static void on_event(GC_EventType event) { markings += event == GC_EVENT_MARK_END; }

static void write_text(WrenVM *vm, const char *text) {
  (void)vm;
  fputs(text, stdout);
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  GC_INIT();
  if (strcmp(arguments[1], "incremental") == 0) GC_enable_incremental();
  GC_set_on_collection_event(on_event);
  if (!(own_object = GC_MALLOC(sizeof *own_object))) return 2;
  *own_object = 42;

  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.writeFn = write_text;
  WrenVM *vm = wrenNewVM(&configuration);
  if (!vm) return 2;
  if (strcmp(arguments[1], "replace") == 0) GC_set_on_collection_event(on_event);
  markings = 0;
  WrenInterpretResult result = wrenInterpret(vm, "main", arguments[2]);
  printf("own object %ld, own hook %s\n", *own_object, markings > 0 ? "called" : "lost");
  wrenFreeVM(vm);
  return result != WREN_RESULT_SUCCESS;
}
