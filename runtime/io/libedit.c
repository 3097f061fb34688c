#include "runtime/io/libedit.h"

#include <dlfcn.h>

const Libedit *libedit_load(void) {
  static Libedit functions;
  // Debian's name for it, and then everyone else's.
  void *library = dlopen("libedit.so.2", RTLD_NOW);
  if (!library) library = dlopen("libedit.so.0", RTLD_NOW);
  if (!library) return NULL;
#define FIND_FUNCTION(name) \
  if (!(functions.name = dlsym(library, #name))) return NULL;
  LIBEDIT_FUNCTIONS(FIND_FUNCTION)
#undef FIND_FUNCTION
  return &functions;
}
