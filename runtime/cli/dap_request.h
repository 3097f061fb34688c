// Turns an editor's request from JSON into fields (runtime/dap/message.h). This is the only code
// that uses Jansson.

#ifndef NESTBOX_RUNTIME_CLI_DAP_REQUEST_H
#define NESTBOX_RUNTIME_CLI_DAP_REQUEST_H

#include "runtime/dap/message.h"

// Appends the arguments that we know of, and fails if one has the wrong type. Even then it has
// given "seq" and "command" if it could, so that the failure can be the response.
MUST_CHECK bool dap_parse_request(const Buffer *json, Buffer *fields, Error *error);

#endif
