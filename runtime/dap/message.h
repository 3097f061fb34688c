// The messages of the Debug Adapter Protocol, and the two halves that speak it.
//
//   editor  <--- JSON --->  nestbox --dap         --- fields --->  the VM's process
//                           cli/dap_command.h     <--- JSON ---    dap/session.h
//
// The adapter parses each request, checks its types, and passes it on as *fields*. So only the
// executable links a JSON parser, and no host runs one on what an editor has sent. The VM writes
// its own responses and events, to which the adapter adds a sequence number. On both legs a message
// is "Content-Length: N", an empty line, and N bytes.

#ifndef NESTBOX_RUNTIME_DAP_MESSAGE_H
#define NESTBOX_RUNTIME_DAP_MESSAGE_H

#include "base/buffer.h"

// Fields take the most room for a list of "{}", five times that of the JSON.
enum { DAP_MAX_JSON_BYTES = 1 << 20, DAP_MAX_FIELDS_BYTES = 6 * DAP_MAX_JSON_BYTES };

// Framing

enum { DAP_READ_BYTES = 16 * 1024 };

// Appends what one read gives. Returns false at the end of the input, or if that fails.
MUST_CHECK bool dap_receive(int fd, Buffer *input);

typedef enum { DAP_INCOMPLETE, DAP_INVALID, DAP_WHOLE } DapFraming;

// Moves the first message's content to `content`. After DAP_INVALID no other can be found.
DapFraming dap_take_message(Buffer *input, size_t most_bytes, Buffer *content, Error *error);
void dap_append_message(Buffer *out, const Buffer *content);

// Fields

// A group of names and values, each ended by a NUL, up to an empty name. The request's own group is
// followed by one for each item of its lists, which begins with the list's name:
//
//   command setBreakpoints path /a.wren .  breakpoints "" line 3 .  breakpoints "" line 8 .  .
typedef const char *DapFields;

void dap_add_field(Buffer *out, const char *name, const char *value);
// Ends the bytes, whatever they are, so that no walk can leave them.
DapFields dap_seal_fields(Buffer *bytes);

// Returns NULL if the field is absent.
const char *dap_text(DapFields group, const char *name);
// A boolean is 0 or 1.
uint32_t dap_number(DapFields group, const char *name, uint32_t if_absent);
// Returns the next group that is an item of that list, or NULL.
DapFields dap_next_item(DapFields group, const char *list);

#define FOR_EACH_DAP_ITEM(item, request, list) \
  for (DapFields item = (request); (item = dap_next_item(item, list));)

// Replies. These empty `out`, and leave it inside the body for base/json.h to go on.

// `failure` is NULL for a success.
void dap_begin_response(Buffer *out, DapFields request, const char *failure);
void dap_begin_event(Buffer *out, const char *event);
void dap_begin_output(Buffer *out, const char *category, const char *bytes, size_t length);
void dap_end_reply(Buffer *out);
bool dap_is_response(const Buffer *reply);

#endif
