// A host's frame loop, whose script can make textures that stand for a megabyte each.
// It calls Game.start(KIND), then Game.frame(n), and prints the most textures that it ever had.
//
//   leaky_host SCRIPT KIND FRAMES

#include <nestbox.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEXTURE_BYTES = 1 << 20, MAX_SOURCE_BYTES = 1 << 16 };

static long textures, most_textures;

static void allocate_texture(WrenVM *vm) {
  wrenSetSlotNewForeign(vm, 0, 0, sizeof(int));
  nestboxSetSlotNativeBytes(vm, 0, TEXTURE_BYTES);
  if (++textures > most_textures) most_textures = textures;
}

static void finalize_texture(void *payload) {
  (void)payload;
  textures--;
}

// Texture.declare(object, bytes)
static void declare(WrenVM *vm) {
  nestboxSetSlotNativeBytes(vm, 1, (size_t)wrenGetSlotDouble(vm, 2));
}

static WrenForeignClassMethods bind_class(WrenVM *vm, const char *module, const char *name) {
  (void)vm, (void)module, (void)name;
  return (WrenForeignClassMethods){allocate_texture, finalize_texture};
}

static WrenForeignMethodFn bind_method(WrenVM *vm, const char *module, const char *class_name,
                                       bool is_static, const char *signature) {
  (void)vm, (void)module, (void)class_name, (void)is_static, (void)signature;
  return declare;
}

static void report_error(WrenVM *vm, WrenErrorType type, const char *module, int line,
                         const char *message) {
  (void)vm, (void)module, (void)line;
  if (type != WREN_ERROR_STACK_TRACE) puts(message);
}

static bool load(WrenVM *vm, const char *path) {
  static char source[MAX_SOURCE_BYTES];
  FILE *file = fopen(path, "r");
  if (!file) return false;
  size_t length = fread(source, 1, sizeof source - 1, file);
  return fclose(file) == 0 && length > 0 &&
         wrenInterpret(vm, "leaks.wren", source) == WREN_RESULT_SUCCESS;
}

static bool play(WrenVM *vm, const char *kind, long frames) {
  WrenHandle *start = wrenMakeCallHandle(vm, "start(_)");
  WrenHandle *frame = wrenMakeCallHandle(vm, "frame(_)");
  bool is_fine = true;
  for (long number = 0; is_fine && number <= frames; number++) {
    wrenEnsureSlots(vm, 2);
    wrenGetVariable(vm, "leaks.wren", "Game", 0);
    if (number == 0) wrenSetSlotString(vm, 1, kind);
    if (number > 0) wrenSetSlotDouble(vm, 1, (double)number);
    is_fine = wrenCall(vm, number == 0 ? start : frame) == WREN_RESULT_SUCCESS;
  }
  wrenReleaseHandle(vm, start);
  wrenReleaseHandle(vm, frame);
  return is_fine;
}

int main(int argc, char **argv) {
  if (argc != 4) return 64;
  WrenConfiguration configuration;
  wrenInitConfiguration(&configuration);
  configuration.bindForeignClassFn = bind_class;
  configuration.bindForeignMethodFn = bind_method;
  configuration.errorFn = report_error;
  WrenVM *vm = wrenNewVM(&configuration);
  if (!vm) return 70;
  bool is_fine = load(vm, argv[1]) && play(vm, argv[2], strtol(argv[3], NULL, 10));
  printf("%ld\n", most_textures);
  wrenFreeVM(vm);
  return is_fine ? 0 : 70;
}
