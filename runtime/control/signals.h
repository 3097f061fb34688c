// The signal catcher: a thread that acts on signals, so that no real work happens in a handler.
//
//   SIGQUIT                  lets a client attach, or else prints a thread dump
//   SIGUSR1                  collects
//   SIGINT, SIGTERM, SIGHUP  shut down in order, and then the process dies of the signal
//   SIGXCPU, SIGXFSZ         the same
//
// A handler only notes the signal and wakes the catcher. The one exception is a second fatal
// signal, which must work however stuck the catcher is, and so kills the process from the handler:
// at once, or after a delay if it may be only an echo of the first.
//
// Signals belong to the process, so the first runtime that asks gets them, until it ends.

#ifndef NESTBOX_RUNTIME_CONTROL_SIGNALS_H
#define NESTBOX_RUNTIME_CONTROL_SIGNALS_H

#include "runtime/kernel/runtime.h"

// The handlers go in before anything else starts, and come out after everything else has stopped.
// If a fatal signal has come by then, signals_uninstall does not return.
void signals_install(Runtime *runtime);
void signals_uninstall(Runtime *runtime);

// The shutdown stage.
void signals_stop(Runtime *runtime);

// Returns the fatal signal that has come for this runtime, or 0.
int signals_fatal_one(const Runtime *runtime);

// What a shell reports for a death by signal, for a process that turns out to survive it.
static inline int signals_status(int signal_number) { return 128 + signal_number; }

// While `handler` is set, SIGINT calls it on the catcher's thread instead of ending the process.
// Once this returns, the earlier handler is not running.
void signals_set_interrupt_handler(Runtime *runtime, void (*handler)(void *context), void *context);

#endif
