#include "runtime/ffi/library.h"

#include <dlfcn.h>

#include "base/shared_libraries.h"
#include "base/text.h"
#include "runtime/ffi/call.h"
#include "runtime/ffi/memory.h"
#include "vm/errors.h"
#include "vm/string.h"

typedef struct {
  const char *name;  // NULL for the program itself.
  Error error;
} Opening;

static void *open_file(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

// "libz.so" exists only where headers are installed, and "libm.so" is a script for the linker. So a
// short name also stands for the numbered files, the newest first.
static void *open_short_name(const char *name, Error *error) {
  const char *prefix = text_starts_with(name, "lib") ? "" : "lib";
  SCOPED_BUFFER(file);
  buffer_printf(&file, "%s%s.so", prefix, name);
  void *library = file.failed ? NULL : open_file(file.bytes);
  if (library) return library;
  error_set(error, "%s", file.failed ? "out of memory" : dlerror());
  LibraryNames versions = {0};
  if (!file.failed && !shared_library_versions(file.bytes, &versions)) error_out_of_memory(error);
  for (size_t i = 0; !library && i < versions.count; i++) {
    library = open_file(versions.items[i]);
    if (!library && i == 0) error_set(error, "%s", dlerror());  // It says more than "no such file".
  }
  library_names_free(&versions);
  return library;
}

static void *open_library(void *context) {
  Opening *opening = context;
  const char *name = opening->name;
  if (name && !strchr(name, '/') && !strstr(name, ".so")) {
    return open_short_name(name, &opening->error);
  }
  void *library = open_file(name);
  if (!library) error_set(&opening->error, "%s", dlerror());
  return library;
}

// open_(name) gives the handle, as a Pointer.
NATIVE(open_handle) {
  Opening opening = {0};
  if (args[1] != VALUE_NULL && !(opening.name = c_text_of(thread, args[1], "Library name"))) {
    return VALUE_FAILED;
  }
  void *library = thread_run_blocked(thread, THREAD_NATIVE, open_library, &opening);
  if (library) return memory_new_pointer(thread, (Location){library, NULL});
  return raise_error(thread, "Could not open library '%s': %s.", opening.name ? opening.name : "",
                     opening.error.message);
}

// dlsym waits for the loader's lock, which a library's constructor may be holding.
//
// Where the executable replaces the library's function, as it does `system`, we give what a program
// in C would get.
static void *look_up(Thread *thread, void *library, const char *name) {
  SCOPED_STATE(thread, THREAD_NATIVE);
  void *found = dlsym(library, name);
  return found && found == dlsym(RTLD_NEXT, name) ? dlsym(RTLD_DEFAULT, name) : found;
}

// find_(handle, name) gives a Pointer, or null.
NATIVE(find_symbol) {
  Location library;
  if (!memory_locate(thread, args[1], &library)) {
    return raise_error(thread, "Handle must be a Pointer.");
  }
  const char *name = c_text_of(thread, args[2], "Symbol name");
  if (!name) return VALUE_FAILED;
  return memory_new_pointer(thread, (Location){look_up(thread, library.address, name), NULL});
}

NATIVE(get_errno) { return value_from_number(call_last_errno()); }

NATIVE(get_errno_message) {
  char text[128];
  return value_or_failure(
      string_from_text(thread, strerror_r(call_last_errno(), text, sizeof text)));
}

const NativeMethod LIBRARY_METHODS[] = {
    FRAMED("static open_(_)", open_handle),
    FRAMED("static find_(_,_)", find_symbol),
    PRIMITIVE("static errno", get_errno),
    PRIMITIVE("static errnoMessage", get_errno_message),
    END_OF_METHODS,
};
