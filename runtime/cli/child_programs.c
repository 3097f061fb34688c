// Programs that a script starts through C begin with no signal blocked.
//
// Scripts' threads block the catcher's signals, so that none cuts short a sleep in native code. But
// a mask survives exec, and a program that inherited ours could not be stopped. No hook runs on the
// way there, so the executable defines the C library's ways to start a program, and each lifts the
// mask around the real one.
//
// Making the first thread the catcher would need no mask at all, since the kernel offers a signal
// to that thread. But window toolkits insist on it for themselves.

#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static void restore_mask(const sigset_t *mask) { pthread_sigmask(SIG_SETMASK, mask, NULL); }

#define UNMASKED(type, name, parameters, ...)                           \
  EXPORTED type name parameters {                                       \
    sigset_t none, before __attribute__((cleanup(restore_mask)));       \
    sigemptyset(&none);                                                 \
    pthread_sigmask(SIG_SETMASK, &none, &before);                       \
    return ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))(__VA_ARGS__); \
  }

typedef const char *Text;
typedef char *const *Texts;
typedef const posix_spawn_file_actions_t *Actions;
typedef const posix_spawnattr_t *Attributes;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are not ours
UNMASKED(int, system, (Text command), command)
UNMASKED(FILE *, popen, (Text command, Text modes), command, modes)
UNMASKED(int, posix_spawn,
         (pid_t * pid, Text path, Actions actions, Attributes attributes, Texts argv, Texts envp),
         pid, path, actions, attributes, argv, envp)
UNMASKED(int, posix_spawnp,
         (pid_t * pid, Text file, Actions actions, Attributes attributes, Texts argv, Texts envp),
         pid, file, actions, attributes, argv, envp)
UNMASKED(int, execv, (Text path, Texts argv), path, argv)
UNMASKED(int, execvp, (Text file, Texts argv), file, argv)
UNMASKED(int, execve, (Text path, Texts argv, Texts envp), path, argv, envp)
UNMASKED(int, execvpe, (Text file, Texts argv, Texts envp), file, argv, envp)
UNMASKED(int, fexecve, (int fd, Texts argv, Texts envp), fd, argv, envp)

// A list of arguments cannot be passed on as one, so it becomes an array. That is on the stack,
// since a child of vfork may not allocate.
#define LISTED(name, exec_array, envp)                               \
  EXPORTED int name(Text path, Text arg, ...) {                      \
    va_list rest;                                                    \
    size_t count = 1;                                                \
    va_start(rest, arg);                                             \
    for (Text word = arg; word; word = va_arg(rest, Text)) count++;  \
    va_end(rest);                                                    \
    Text argv[count];                                                \
    argv[0] = arg;                                                   \
    va_start(rest, arg);                                             \
    for (size_t i = 1; i < count; i++) argv[i] = va_arg(rest, Text); \
    Texts environment = envp;                                        \
    va_end(rest);                                                    \
    return exec_array(path, (Texts)argv, environment);               \
  }

LISTED(execl, execve, environ)
LISTED(execlp, execvpe, environ)
LISTED(execle, execve, va_arg(rest, Texts))
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
