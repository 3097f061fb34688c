// The `io` module, and the life cycle of the threads' schedulers.

#include "runtime/io/io.h"

#include "base/embed.h"
#include "runtime/io/io_classes.h"
#include "runtime/io/scheduler.h"
#include "runtime/kernel/subsystem.h"

EMBED_FILE(io_source, "runtime/io/io.wren");

static const NativeClass IO_CLASSES[] = {
    {"File", FILE_METHODS, file_allocate, file_finalize},
    {.name = "FileSystem_", .methods = FILE_SYSTEM_METHODS},
    {.name = "Stdin", .methods = STDIN_METHODS},
    {.name = "Stdout", .methods = STDOUT_METHODS},
    {.name = "Stderr", .methods = STDERR_METHODS},
    {0},
};

static const BuiltinModule IO_MODULE = {"io", io_source, .classes = IO_CLASSES,
                                        .imports = "scheduler"};

// What there is to keep is each thread's, or the process's.
struct Io {
  char nothing;
};

static void on_detach(UNUSED void *context, const Event *event) { scheduler_free(event->thread); }

static void name_roots(Runtime *runtime, RootVisitor *visit, void *context) {
  FOR_EACH_THREAD (thread, runtime->vm->threads) scheduler_visit_roots(thread, visit, context);
}

static bool destroy(UNUSED Runtime *runtime) {
  stdin_restore();
  return true;
}

const Subsystem io_subsystem = {
    .name = "I/O",
    .survives_fork = true,
    .size = sizeof(struct Io),
    .destroy = destroy,
    .handlers = {[EVENT_THREAD_DETACH] = on_detach},
    .visit_roots = name_roots,
    .modules = MODULES(&IO_MODULE, &OS_MODULE, &TIMER_MODULE, &SCHEDULER_MODULE),
};
