// The prompt: reads an entry, runs it, and prints its value.
//
// Each entry is compiled by itself into one module, so what it defines stays for the next. The
// compiler adds variables only once the whole source has compiled, which is why a mistake defines
// nothing. Ctrl-C is an ordinary stop request, which the prompt withdraws once the run has unwound.

#ifndef NESTBOX_RUNTIME_CLI_PROMPT_H
#define NESTBOX_RUNTIME_CLI_PROMPT_H

#include "runtime/kernel/runtime.h"

// From now until prompt_run returns, Ctrl-C stops the thread's code instead of ending the process.
void prompt_catch_interrupts(Thread *thread);

// Runs entries in the module of that name until the input ends. The thread is in the native state.
ExitStatus prompt_run(Thread *thread, const char *module_name);

// The VM's `write` hook for a session with a prompt, which must know if a line was left open.
bool prompt_write(Thread *thread, const char *bytes, size_t length, bool add_newline);

#endif
