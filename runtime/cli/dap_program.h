// The program that `nestbox --dap` debugs: a child that it starts, or a process that it attaches
// to.
//
// A launched script has a process to itself, so nothing that it does, even through `ffi`, can write
// into the protocol's stream or take the adapter down with it.

#ifndef NESTBOX_RUNTIME_CLI_DAP_PROGRAM_H
#define NESTBOX_RUNTIME_CLI_DAP_PROGRAM_H

#include <sys/types.h>

#include "runtime/dap/message.h"

// The rest of `main`, for the child. It serves the adapter on `adapter_fd`.
typedef int DapChildMain(int argc, char **argv, int adapter_fd);

// A descriptor is -1 if there is none, or once it has ended.
typedef struct {
  int socket;     // To the VM's half.
  pid_t child;    // 0 unless one was launched and has not been waited for.
  int output[2];  // The child's standard output and standard error.
  int bell;       // Rings when the child ends.
  bool was_told_to_end;
} DapProgram;

MUST_CHECK bool dap_launch(DapProgram *program, DapFields request, DapChildMain *child_main,
                           Error *error);
MUST_CHECK bool dap_attach(DapProgram *program, DapFields request, Error *error);

#endif
