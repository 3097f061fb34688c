// The `io` module, and the life cycle of the threads' schedulers.

#include "runtime/io/io.h"

#include <stdlib.h>

#include "base/embed.h"
#include "runtime/io/io_classes.h"
#include "runtime/io/scheduler.h"
#include "runtime/kernel/builtin.h"

EMBED_FILE(io_source, "runtime/io/io.wren");

static const NativeClass IO_CLASSES[] = {
    {"File", FILE_METHODS, file_allocate, file_finalize},
    {.name = "FileSystem_", .methods = FILE_SYSTEM_METHODS},
    {.name = "Stdin", .methods = STDIN_METHODS},
    {.name = "Stdout", .methods = STDOUT_METHODS},
    {.name = "Stderr", .methods = STDERR_METHODS},
    {0},
};

const BuiltinModule IO_MODULE = {"io", io_source, IO_CLASSES};

struct Io {
  ThreadListener listener;
};

static void on_detach(UNUSED void *context, Thread *thread) { scheduler_free(thread); }

bool io_start(Runtime *runtime, Error *error) {
  if (!(runtime->io = calloc(1, sizeof *runtime->io))) return error_out_of_memory(error);
  runtime->io->listener.on_detach = on_detach;
  thread_list_add_listener(runtime->vm->threads, &runtime->io->listener);
  return true;
}

void io_delete(Runtime *runtime) {
  if (!runtime->io) return;
  stdin_restore();
  if (runtime->vm->threads) {
    thread_list_remove_listener(runtime->vm->threads, &runtime->io->listener);
  }
  free(runtime->io);
  runtime->io = NULL;
}

void io_visit_roots(Runtime *runtime, RootVisitor *visit, void *context) {
  FOR_EACH_THREAD (thread, runtime->vm->threads) scheduler_visit_roots(thread, visit, context);
}
