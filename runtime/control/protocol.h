// HotSpot's attach protocol, version 1, which jcmd, jstack, jmap and jattach all speak.
//
// A client looks for the VM's Unix socket. If there is none yet, it creates a trigger file, sends
// SIGQUIT, and waits for the socket to appear. Then each connection carries one exchange:
//
//   request   "1" NUL operation NUL argument NUL argument NUL argument NUL
//   reply     status in decimal, newline, text, and then the connection is closed
//
// The operation "jcmd" holds a command line. The others are older ways to ask for the same things,
// so we translate each into a command line, and one table serves them all. Nothing here has any
// effect: it only turns bytes into words.

#ifndef NESTBOX_RUNTIME_CONTROL_PROTOCOL_H
#define NESTBOX_RUNTIME_CONTROL_PROTOCOL_H

#include <sys/un.h>

#include "base/text.h"

// Room for a command with a path of the greatest length.
enum { ATTACH_MAX_REQUEST_BYTES = 8192, ATTACH_MAX_WORDS = 32 };

typedef enum {
  ATTACH_INCOMPLETE,  // More bytes are needed.
  ATTACH_INVALID,
  ATTACH_COMMAND,
  ATTACH_VERSION_QUERY,  // Newer JDKs begin by asking which version we speak.
} AttachRequestKind;

// The words point into `storage`, so this cannot be copied.
typedef struct {
  char *words[ATTACH_MAX_WORDS];  // The command's name, and then its arguments.
  int word_count;
  char storage[ATTACH_MAX_REQUEST_BYTES + 64];  // A translation may add a few short words.
  size_t used;
} AttachRequest;

// Looks at all the bytes that have come so far. `error` is set for ATTACH_INVALID, which is also
// the answer once ATTACH_MAX_REQUEST_BYTES have not made a request.
//
// White space separates the words of a command line, except between quotes of either kind.
AttachRequestKind attach_parse_request(const char *bytes, size_t length, AttachRequest *request,
                                       Error *error);

// Appends the request that parses back into these words, of which there must be at least one.
void attach_append_request(Buffer *out, char *const *words, int word_count);

// Clients have these names built in, so they do not follow TMPDIR.
struct sockaddr_un attach_socket_address(int pid);
// The trigger file lies in the VM's working directory, or in /tmp.
ShortText attach_trigger_name(int pid);

// SIGQUIT ends a process that does not expect it, so `nestbox ctl` wants proof. A VM that will
// answer maps an empty file of this name, which shows in /proc/PID/maps. Holding the id, it is no
// proof for a forked child. This is our own addition; the JDK's tools do without.
ShortText attach_marker_name(int pid);

#endif
