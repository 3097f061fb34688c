#include "runtime/cli/ctl_command.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/console.h"
#include "base/output_file.h"
#include "runtime/cli/ctl_connect.h"
#include "runtime/cli/ctl_debug.h"
#include "runtime/control/commands.h"
#include "runtime/control/protocol.h"

static const char HELP[] =
    "Usage: nestbox ctl PID [COMMAND [ARGUMENT...]]\n"
    "\n"
    "Runs a command in the nestbox VM whose process id is PID, and prints the reply.\n"
    "'nestbox ctl PID help COMMAND' shows what a command takes. The commands are:\n"
    "\n";

static ExitStatus print_help(Error *error) {
  SCOPED_BUFFER(text);
  buffer_append_text(&text, HELP);
  attach_list_commands(&text);
  return console_answer(&text, error);
}

// To kill, 0 and negative numbers mean whole groups of processes.
static bool parse_pid(const char *text, int *pid, Error *error) {
  if (!text) return error_set(error, "ctl needs a process id; see nestbox ctl --help");
  long number = text[strspn(text, "0123456789")] == '\0' ? strtol(text, NULL, 10) : 0;
  *pid = (int)number;
  if (number > 0 && number <= INT_MAX) return true;
  return error_set(error, "'%s' is not a process id; see nestbox ctl --help", text);
}

// A VM in a container may have another folder under the name of ours, or none.
static bool sees_our_folder(const OtherProcess *process, const char *folder) {
  int fd = other_process_open_folder(process, folder);
  if (fd < 0) return errno != ENOENT && errno != ENOTDIR;  // Otherwise we cannot tell.
  struct stat ours, theirs;
  bool is_same = stat(".", &ours) == 0 && fstat(fd, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
                 ours.st_ino == theirs.st_ino;
  close(fd);
  return is_same;
}

// Copies an argument. A relative path in it starts from our folder, if the VM can reach that.
static bool resolve_argument(const OtherProcess *process, const char *command, const char *argument,
                             Buffer *out, Error *error) {
  const char *path = attach_path_in_argument(command, argument);
  buffer_append(out, argument, path ? (size_t)(path - argument) : strlen(argument));
  if (path && path[0] != '\0' && path[0] != '/') {
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder)) {
      return error_set_errno(error, errno, "cannot find %s", path);
    }
    if (sees_our_folder(process, folder)) {
      buffer_printf(out, "%s/", folder);
    } else {
      console_notice("the VM cannot reach this folder, so look for /proc/%d/cwd/%s", process->pid,
                     path);
    }
  }
  buffer_append(out, path ?: "", strlen(path ?: "") + 1);
  return !out->failed || error_out_of_memory(error);
}

static bool build_request(const OtherProcess *process, char *const *words, int count,
                          Buffer *request, Error *error) {
  if (count > ATTACH_MAX_WORDS) {
    return error_set(error, "the command has more than %d words", ATTACH_MAX_WORDS);
  }
  Buffer copies[ATTACH_MAX_WORDS] = {0};
  char *resolved[ATTACH_MAX_WORDS] = {count > 0 ? words[0] : "help"};
  bool succeeded = true;
  for (int i = 1; succeeded && i < count; i++) {
    succeeded = resolve_argument(process, words[0], words[i], &copies[i], error);
    resolved[i] = copies[i].bytes;
  }
  if (succeeded) attach_append_request(request, resolved, MAX(count, 1));
  for (int i = 1; i < count; i++) buffer_free(&copies[i]);
  if (!succeeded) return false;
  if (request->failed) return error_out_of_memory(error);
  return request->length <= ATTACH_MAX_REQUEST_BYTES ||
         error_set(error, "the command is longer than %d bytes", ATTACH_MAX_REQUEST_BYTES);
}

// A VM that refuses us answers without reading, so the write or the last read may fail even though
// there is a reply. Only a success has to be whole.
static ExitStatus exchange(int fd, const Buffer *request, Error *error) {
  SCOPED_BUFFER(reply);
  bool was_sent = write_fully(fd, request->bytes, request->length) == 0;
  bool was_read = buffer_read_descriptor(&reply, fd, "the reply", error);
  const char *text = strchr(buffer_text(&reply), '\n');
  if (text && !text_starts_with(reply.bytes, "0\n")) {
    error_set(error, "%.*s", (int)strcspn(text + 1, "\n"), text + 1);
    return STATUS_RUNTIME_ERROR;
  }
  if (text && was_sent && was_read) {
    size_t start = (size_t)(text + 1 - reply.bytes);
    return console_answer(&(Buffer){.bytes = reply.bytes + start, .length = reply.length - start},
                          error);
  }
  if (was_read) error_set(error, "the VM ended without a reply");
  return STATUS_IO_ERROR;
}

static ExitStatus ask(const OtherProcess *process, char *const *words, int count, Error *error) {
  bool is_debug = count == 1 && strcmp(words[0], "debug") == 0;
  if (is_debug) {
    static char *const DEBUG_WORDS[] = {"debug", "-terminal"};
    words = DEBUG_WORDS;
    count = COUNT_OF(DEBUG_WORDS);
  }
  SCOPED_BUFFER(request);
  if (!build_request(process, words, count, &request, error)) return STATUS_USAGE;
  int fd = ctl_connect(process, error);
  if (fd < 0) return STATUS_NO_INPUT;
  ExitStatus status = (is_debug ? ctl_debug : exchange)(fd, &request, error);
  close(fd);
  return status;
}

static ExitStatus run(int argc, char **argv, Error *error) {
  if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
    return print_help(error);
  }
  int pid = 0;
  if (!parse_pid(argv[1], &pid, error)) return STATUS_USAGE;
  OtherProcess process;
  if (!other_process_open(&process, pid)) {
    error_set_errno(error, errno, "cannot attach to process %d", pid);
    return STATUS_NO_INPUT;
  }
  ExitStatus status = ask(&process, argv + 2, argc - 2, error);
  other_process_close(&process);
  return status;
}

int ctl_command_main(int argc, char **argv) {
  Error error;
  ExitStatus status = run(argc, argv, &error);
  if (status != STATUS_OK) console_notice("%s", error.message);
  return (int)status;
}
