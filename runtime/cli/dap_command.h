// `nestbox --dap`: the debug adapter, on standard input and output. See docs/editors.md.
//
// It starts or finds the program, passes requests to it one at a time, and makes events of its
// output and its end. Whatever becomes of the program, each request gets a response.

#ifndef NESTBOX_RUNTIME_CLI_DAP_COMMAND_H
#define NESTBOX_RUNTIME_CLI_DAP_COMMAND_H

#include "runtime/cli/dap_program.h"

int dap_command_main(DapChildMain *child_main);

#endif
