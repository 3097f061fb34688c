#include "runtime/embed/libraries.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/embed/scope.h"
#include "runtime/kernel/subsystem.h"

typedef struct {
  WrenBindForeignMethodFn bind_method;
  WrenBindForeignClassFn bind_class;
  bool (*on_load)(WrenVM *vm);
  void (*on_unload)(WrenVM *vm);
} Library;

// Fixed once the runtime has started.
typedef struct NativeLibraries {
  WrenVM *vm;
  size_t count;  // Those whose load hooks have succeeded.
  Library loaded[];
} NativeLibraries;

WrenVM *host_of(const Runtime *runtime) {
  return runtime->native_libraries ? runtime->native_libraries->vm : runtime->front_end;
}

// dlopen would search the system's folders for a bare name, and never the current one.
static void *open_library(const char *name) {
  SCOPED_BUFFER(path);
  bool is_here = !strchr(name, '/') && access(name, F_OK) == 0;
  buffer_printf(&path, "%s%s", is_here ? "./" : "", name);
  return dlopen(path.failed ? name : path.bytes, RTLD_NOW | RTLD_LOCAL);
}

// A library is never closed: a thread that it started, or one that shutdown abandoned in one of its
// methods, may still be running its code.
static bool load(NativeLibraries *libraries, const char *name, Error *error) {
  SCOPED_SPAN(libraries->vm->runtime->trace, "Load native library", name);
  void *handle = open_library(name);
  if (!handle) return error_set(error, "cannot load a native library: %s", dlerror());
  Library library = {
      .bind_method = (WrenBindForeignMethodFn)dlsym(handle, "nestboxBindForeignMethod"),
      .bind_class = (WrenBindForeignClassFn)dlsym(handle, "nestboxBindForeignClass"),
      .on_load = (bool (*)(WrenVM *))dlsym(handle, "nestboxOnLoad"),
      .on_unload = (void (*)(WrenVM *))dlsym(handle, "nestboxOnUnload"),
  };
  if (!library.bind_method && !library.bind_class && !library.on_load && !library.on_unload) {
    return error_set(error, "%s defines no hook of nestbox.h, such as nestboxBindForeignMethod",
                     name);
  }
  if (library.on_load && !library.on_load(libraries->vm)) {
    return error_set(error, "cannot load %s: its nestboxOnLoad failed", name);
  }
  libraries->loaded[libraries->count++] = library;
  return true;
}

// Opens the libraries in order, and runs their load hooks.
static bool start(Runtime *runtime, Error *error) {
  const TextList *names = &runtime->options.native_libraries;
  if (names->count == 0) return true;
  NativeLibraries *libraries = calloc(1, sizeof *libraries + names->count * sizeof(Library));
  if (libraries) libraries->vm = runtime->is_embedded ? runtime->front_end : host_new(NULL);
  if (!libraries || !libraries->vm) {
    free(libraries);
    return error_out_of_memory(error);
  }
  runtime->native_libraries = libraries;
  host_connect(libraries->vm, runtime);
  if (!runtime->is_embedded && !host_register(libraries->vm)) return error_out_of_memory(error);
  for (size_t i = 0; i < names->count; i++) {
    if (!load(libraries, names->items[i], error)) return false;
  }
  return true;
}

void native_libraries_unload(Runtime *runtime) {
  NativeLibraries *libraries = runtime->native_libraries;
  if (!runtime->is_embedded) host_unregister(libraries->vm);
  for (size_t i = libraries->count; i-- > 0;) {
    if (libraries->loaded[i].on_unload) libraries->loaded[i].on_unload(libraries->vm);
  }
  if (!runtime->is_embedded) host_free(libraries->vm);
  runtime->native_libraries = NULL;
  free(libraries);
}

// Binding

// Gives the host as if it were the first library. Returns false after the last.
static bool next_binder(const WrenVM *vm, size_t index, Library *binder) {
  const NativeLibraries *libraries = vm->runtime->native_libraries;
  if (index == 0) {
    *binder = (Library){.bind_method = vm->configuration.bindForeignMethodFn,
                        .bind_class = vm->configuration.bindForeignClassFn};
  } else if (libraries && index <= libraries->count) {
    *binder = libraries->loaded[index - 1];
  } else {
    return false;
  }
  return true;
}

// Returns NULL if there is nobody to ask, or no memory, which then shows as a missing binding.
static HostThread *thread_for_binding(Thread *thread) {
  const Runtime *runtime = runtime_of(thread);
  if (!runtime->is_embedded && !runtime->native_libraries) return NULL;
  HostThread *host = host_thread_of(host_of(runtime), thread);
  if (!host) thread->error = VALUE_NULL;
  return host;
}

static WrenForeignClassMethods find_class(HostThread *host, const Class *class) {
  SCOPED_CALLBACK(host);
  Library binder;
  for (size_t i = 0; next_binder(host->vm, i, &binder); i++) {
    if (!binder.bind_class) continue;
    WrenForeignClassMethods methods =
        binder.bind_class(host->vm, class->module->name->bytes, class->name->bytes);
    if (methods.allocate || methods.finalize) return methods;
  }
  return (WrenForeignClassMethods){0};
}

void native_libraries_bind_class(Thread *thread, Class *class) {
  HostThread *host = thread_for_binding(thread);
  if (host) scope_bind_class(class, find_class(host, class));
}

void native_libraries_bind_method(Thread *thread, const Class *class, bool is_static,
                                  const char *signature, NativeBinding *binding) {
  HostThread *host = thread_for_binding(thread);
  if (!host) return;
  SCOPED_CALLBACK(host);
  Library binder;
  for (size_t i = 0; !binding->run && next_binder(host->vm, i, &binder); i++) {
    if (!binder.bind_method) continue;
    WrenForeignMethodFn method = binder.bind_method(host->vm, class->module->name->bytes,
                                                    class->name->bytes, is_static, signature);
    if (method) *binding = scope_bind_method(method);
  }
}

const Subsystem native_libraries_subsystem = {
    .name = "native libraries",
    .survives_fork = true,
    .start = start,
    .failure = STATUS_NO_INPUT,
    .visit_roots = host_visit_roots,
};
