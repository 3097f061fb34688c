// The `os` module.

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/embed.h"
#include "runtime/io/io.h"
#include "runtime/io/system_calls.h"
#include "runtime/kernel/life_cycle.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/string.h"

EMBED_FILE(os_source, "runtime/io/os.wren");

static Value text_value(Thread *thread, const char *text) {
  return value_or_failure(string_from_text(thread, text));
}

NATIVE(home_path) {
  const char *home = getenv("HOME");
  if (home && *home) return text_value(thread, home);
  char storage[4096];
  struct passwd entry, *found = NULL;
  {
    SCOPED_STATE(thread, THREAD_NATIVE);
    getpwuid_r(geteuid(), &entry, storage, sizeof storage, &found);
  }
  if (!found) return raise_error(thread, "Cannot get the current user's home directory.");
  return text_value(thread, found->pw_dir);
}

static Value arguments_from(Thread *thread, int first) {
  const Runtime *runtime = runtime_of(thread);
  List *list = list_new(thread, 0);
  for (int i = first; list && i < runtime->argument_count; i++) {
    Value argument = text_value(thread, runtime->arguments[i]);
    if (argument == VALUE_FAILED || !list_add(thread, list, argument)) return VALUE_FAILED;
  }
  return value_or_failure(list);
}

NATIVE(all_arguments) { return arguments_from(thread, 0); }
NATIVE(script_arguments) { return arguments_from(thread, runtime_of(thread)->script_argument); }
NATIVE(process_id) { return value_from_number(getpid()); }
NATIVE(parent_id) { return value_from_number(getppid()); }

NATIVE(working_directory) {
  char *path = getcwd(NULL, 0);
  if (!path) return raise_system_error(thread, errno);
  Value text = text_value(thread, path);
  free(path);
  return text;
}

NATIVE(environment_variable) {
  if (!expect_string(thread, args[1], "Name")) return VALUE_FAILED;
  const String *name = as_string(args[1]);
  // getenv would take "A=b" or "A\0b" for some other variable.
  bool is_possible = strcspn(name->bytes, "=") == name->length;
  const char *value = is_possible ? getenv(name->bytes) : NULL;
  return value ? text_value(thread, value) : VALUE_NULL;
}

NATIVE(exit_process) {
  if (!expect_integer(thread, args[1], "Status")) return VALUE_FAILED;
  double status = as_number(args[1]);
  if (status < 0 || status > UINT8_MAX) {
    return raise_error(thread, "Status must be between 0 and 255.");
  }
  Runtime *runtime = runtime_of(thread);
  if (runtime->is_embedded) return raise_error(thread, "Cannot exit the host's process.");
  runtime_exit(runtime, ENDING_EXIT, (int)status);
}

static const NativeMethod PLATFORM_METHODS[] = {
    FRAMED("static homePath", home_path),
    END_OF_METHODS,
};

static const NativeMethod PROCESS_METHODS[] = {
    PRIMITIVE("static allArguments", all_arguments),
    PRIMITIVE("static arguments", script_arguments),
    PRIMITIVE("static cwd", working_directory),
    PRIMITIVE("static env(_)", environment_variable),
    PRIMITIVE("static pid", process_id),
    PRIMITIVE("static ppid", parent_id),
    FRAMED("static exit(_)", exit_process),
    END_OF_METHODS,
};

static const NativeClass OS_CLASSES[] = {
    {.name = "Platform", .methods = PLATFORM_METHODS},
    {.name = "Process", .methods = PROCESS_METHODS},
    {0},
};

const BuiltinModule OS_MODULE = {"os", os_source, .classes = OS_CLASSES};
