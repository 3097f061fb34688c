#include "runtime/control/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/daemons/daemons.h"
#include "runtime/diagnostics/flight_recorder.h"
#include "runtime/diagnostics/gc_log.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/diagnostics/profiling.h"
#include "runtime/references/references.h"
#include "runtime/threads/thread_dump.h"

static const char FILE_OPTION[] = "filename=";

// One use of a command.
typedef struct {
  Runtime *runtime;
  const char *name;
  char *const *arguments;
  int argument_count;
  const char *operand;  // Its file, or the command that help is wanted for. NULL if not given.
  Buffer *reply;
} Call;

typedef enum {
  TAKES_NOTHING,
  TAKES_COMMAND,
  TAKES_FILE,      // Bare, or after "filename=".
  TAKES_SETTINGS,  // Any number of KEY=VALUE, which the recorder checks.
} Takes;

typedef struct {
  const char *name;
  bool (*run)(const Call *call, Error *error);
  Takes takes;
  const char *syntax;  // Also what is accepted: a flag is known if "[-flag]" or "[-flag=" is here.
  const char *summary;
  const char *details;
} Command;

// Returns what follows `prefix` in the last argument that starts with it, or NULL.
static const char *find_argument(const Call *call, const char *prefix) {
  for (int i = call->argument_count - 1; i >= 0; i--) {
    if (text_starts_with(call->arguments[i], prefix)) return call->arguments[i] + strlen(prefix);
  }
  return NULL;
}

static void reply_with_path(const Call *call, const char *before, const char *after) {
  buffer_append_text(call->reply, before);
  text_append_printable_text(call->reply, call->operand);
  buffer_append_text(call->reply, after);
}

static ShortText seconds_since(int64_t start_ns) {
  return text_fixed((double)(clock_now_ns() - start_ns) / NS_PER_SECOND, 3);
}

// The VM

static bool print_version(const Call *call, UNUSED Error *error) {
  buffer_append_text(call->reply, "nestbox version " NESTBOX_VERSION "\nWren 0.4\n");
  return true;
}

static bool print_uptime(const Call *call, UNUSED Error *error) {
  buffer_printf(call->reply, "%s s\n", seconds_since(call->runtime->start_ns).text);
  return true;
}

static bool print_flags(const Call *call, UNUSED Error *error) {
  SCOPED_BUFFER(flags);
  options_describe(&call->runtime->options, &flags);
  call->reply->failed |= flags.failed;
  text_append_printable(call->reply, buffer_text(&flags), flags.length);
  buffer_append_byte(call->reply, '\n');
  return true;
}

static bool print_threads(const Call *call, UNUSED Error *error) {
  thread_dump_append(call->runtime, NULL, call->reply);
  return true;
}

static bool print_references(const Call *call, UNUSED Error *error) {
  references_describe(call->runtime, NULL, call->reply);
  return true;
}

// The heap

static bool collect(const Call *call, UNUSED Error *error) {
  size_t before = gc_heap_sizes().used_bytes;
  daemons_collect(call->runtime, "GC.run");
  buffer_printf(call->reply, "Collected: %s -> %s in use\n", text_size(before).text,
                text_size(gc_heap_sizes().used_bytes).text);
  return true;
}

static bool print_heap_info(const Call *call, UNUSED Error *error) {
  GcHeapSizes sizes = gc_heap_sizes();
  buffer_printf(call->reply, "Heap: %s used of %s, limit %s\nAllocated: %s in all\n",
                text_size(sizes.used_bytes).text, text_size(sizes.heap_bytes).text,
                text_size(gc_heap_limit()).text, text_size(sizes.allocated_bytes).text);
  GcTotals totals = gc_totals();
  buffer_printf(call->reply, "Collections: %" PRIu64 ", paused %s in all, longest %s\n",
                totals.count, text_duration(totals.sum_of_pauses_ns).text,
                text_duration(totals.longest_pause_ns).text);
  GcRecord last;
  if (gc_last_collection(&last)) gc_log_append_record(&last, call->runtime->start_ns, call->reply);
  return true;
}

static bool print_histogram(const Call *call, Error *error) {
  if (!call->operand) return heap_histogram(call->runtime, NULL, call->reply, error);
  SCOPED_BUFFER(histogram);
  if (!heap_histogram(call->runtime, NULL, &histogram, error) ||
      !output_file_save(call->operand, OUTPUT_PLAIN, &histogram, error)) {
    return false;
  }
  reply_with_path(call, "Heap inspection file created: ", "\n");
  return true;
}

static bool dump_heap(const Call *call, Error *error) {
  if (!call->operand) return error_set(error, "GC.heap_dump needs a file to write");
  const char *level = find_argument(call, "-gz=");
  if (level && (level[0] < '1' || level[0] > '9' || level[1] != '\0')) {
    return error_set(error, "-gz must be from 1 to 9, not '%s'", level);
  }
  struct stat status;
  if (stat(call->operand, &status) == 0 && !find_argument(call, "-overwrite")) {
    return error_set(error, "%s exists; GC.heap_dump -overwrite replaces it", call->operand);
  }
  int64_t start_ns = clock_now_ns();
  uint64_t size;
  HeapDumpTarget target = {.path = call->operand, .compress = level != NULL};
  if (!heap_dump(call->runtime, NULL, target, &size, error)) return false;
  if (stat(call->operand, &status) == 0) size = (uint64_t)status.st_size;  // As compressed.
  reply_with_path(call, "Dumping heap to ", " ...\n");
  buffer_printf(call->reply, "Heap dump file created [%" PRIu64 " bytes in %s secs]\n", size,
                seconds_since(start_ns).text);
  return true;
}

// Profiles and recordings

static bool start_profile(const Call *call, Error *error) {
  if (!profiling_begin(call->runtime, call->operand, error)) return false;
  if (call->operand) {
    reply_with_path(call, "Started a profile, to be written to ", "\n");
  } else {
    buffer_append_text(call->reply, "Started a profile, to be shown on the VM's standard error\n");
  }
  return true;
}

static bool stop_profile(const Call *call, Error *error) {
  if (!profiling_end(call->runtime, error)) return false;
  buffer_append_text(call->reply, "Stopped the profile, and wrote it\n");
  return true;
}

static bool control_recorder(const Call *call, Error *error) {
  return recording_command(call->runtime, call->name + strlen("JFR."), call->argument_count,
                           call->arguments, call->reply, error);
}

// The table

static bool print_help(const Call *call, Error *error);

// clang-format off
static const Command COMMANDS[] = {
    {"help", print_help, TAKES_COMMAND, "[COMMAND]", "List the commands, or explain one.", NULL},
    {"VM.version", print_version, TAKES_NOTHING, "", "Show the version of nestbox.", NULL},
    {"VM.uptime", print_uptime, TAKES_NOTHING, "", "Show how long the VM has run.", NULL},
    {"VM.flags", print_flags, TAKES_NOTHING, "", "Show the options in force.", NULL},
    {"Thread.print", print_threads, TAKES_NOTHING, "[-l] [-e]",
     "Show every thread's state, stack and monitors.",
     "-l and -e change nothing, since locks and times are always shown."},
    {"GC.run", collect, TAKES_NOTHING, "", "Collect garbage now.", NULL},
    {"GC.heap_info", print_heap_info, TAKES_NOTHING, "",
     "Show the heap's size, and the last collection.", NULL},
    {"GC.class_histogram", print_histogram, TAKES_FILE, "[-all] [-parallel=N] [FILE]",
     "Count the live objects by class.",
     "The script is paused meanwhile. -all and -parallel change nothing."},
    {"GC.heap_dump", dump_heap, TAKES_FILE, "[-all] [-gz=N] [-overwrite] FILE",
     "Write the live objects to an .hprof file.",
     "-gz, or a name that ends in .gz, compresses it. A file that exists is kept\n"
     "unless -overwrite is given. -all changes nothing."},
    {"Refs.print", print_references, TAKES_NOTHING, "",
     "Show the references that native code holds.", NULL},
    {"Profile.start", start_profile, TAKES_FILE, "[FILE]", "Start sampling where time goes.",
     "FILE ends in .pb.gz, .folded or .prof. Without one, a table goes to the VM's\n"
     "standard error."},
    {"Profile.stop", stop_profile, TAKES_NOTHING, "", "Stop sampling, and write the profile.", NULL},
    {"JFR.start", control_recorder, TAKES_SETTINGS,
     "[name=NAME] [filename=FILE] [delay=TIME] [duration=TIME] [maxage=TIME] [maxsize=SIZE]",
     "Start a flight recording.",
     "A time is like 30s or 10m, and a size like 20M. Data past maxage or maxsize is\n"
     "let go, the oldest first."},
    {"JFR.check", control_recorder, TAKES_SETTINGS, "[name=NAME]", "List the recordings.", NULL},
    {"JFR.dump", control_recorder, TAKES_SETTINGS,
     "[name=NAME] [filename=FILE] [maxage=TIME] [maxsize=SIZE] [begin=MOMENT] [end=MOMENT]",
     "Write out a recording, and leave it running.",
     "A moment is like -5m, 09:00 or 2030-03-17T08:00:00Z."},
    {"JFR.stop", control_recorder, TAKES_SETTINGS, "name=NAME [filename=FILE]",
     "Stop a recording.", "Its data is discarded unless it has a file or is given one."},
};
// clang-format on

static const Command *find_command(const char *name, Error *error) {
  TextSuggestion suggestion = {.typed = name, .length = strlen(name)};
  for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
    if (strcmp(COMMANDS[i].name, name) == 0) return &COMMANDS[i];
    text_consider(&suggestion, COMMANDS[i].name);
  }
  if (suggestion.best) {
    error_set(error, "unknown command '%s'; did you mean %s?", name, suggestion.best);
  } else {
    error_set(error, "unknown command '%s'; 'help' lists them", name);
  }
  return NULL;
}

void attach_list_commands(Buffer *out) {
  for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
    buffer_printf(out, "%-20s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
  }
}

static bool print_help(const Call *call, Error *error) {
  if (!call->operand) {
    buffer_append_text(call->reply, "The following commands are available:\n");
    attach_list_commands(call->reply);
    buffer_append_text(call->reply, "\nFor more about one of them, use 'help COMMAND'.\n");
    return true;
  }
  const Command *command = find_command(call->operand, error);
  if (!command) return false;
  buffer_printf(call->reply, "%s\n%s\n\nSyntax : %s%s%s\n", command->name, command->summary,
                command->name, *command->syntax ? " " : "", command->syntax);
  if (command->details) buffer_printf(call->reply, "\n%s\n", command->details);
  return true;
}

// Arguments

static const char *path_in(const Command *command, const char *argument) {
  if (command->takes != TAKES_FILE && command->takes != TAKES_SETTINGS) return NULL;
  if (text_starts_with(argument, FILE_OPTION)) return argument + strlen(FILE_OPTION);
  return command->takes == TAKES_FILE && argument[0] != '-' ? argument : NULL;
}

const char *attach_path_in_argument(const char *command, const char *argument) {
  const Command *found = find_command(command, &(Error){0});
  return found ? path_in(found, argument) : NULL;
}

// Opening a pipe waits for a reader, and would hold up later commands and shutdown until one came.
static bool check_path(const char *path, Error *error) {
  if (!*path) return error_set(error, "the file's name is empty");
  if (output_path_is_stream(path)) {
    return error_set(error, "cannot write %s: it is not a regular file", path);
  }
  return output_path_check(path, error);
}

static bool has_flag(const Command *command, const char *argument) {
  size_t length = strcspn(argument, "=]");
  int end = argument[length] == '=' ? '=' : ']';
  if (argument[length] == ']') return false;
  for (const char *flag = command->syntax; (flag = strstr(flag, "[-")); flag++) {
    if (strncmp(flag + 1, argument, length) == 0 && flag[1 + length] == end) return true;
  }
  return false;
}

static bool take_argument(const Command *command, const char *argument, Call *call, Error *error) {
  const char *path = path_in(command, argument);
  if (command->takes == TAKES_SETTINGS) return !path || check_path(path, error);
  if (has_flag(command, argument)) return true;
  const char *operand = command->takes == TAKES_COMMAND ? argument : path;
  if (!operand || call->operand) {
    return error_set(error, "unexpected '%s'; %s takes %s", argument, command->name,
                     *command->syntax ? command->syntax : "no arguments");
  }
  call->operand = operand;
  return true;
}

static bool run_on_file(const Command *command, Call call, Error *error) {
  char *path = options_expand_path(call.operand);
  if (!path) return error_out_of_memory(error);
  call.operand = path;
  bool succeeded = check_path(path, error) && command->run(&call, error);
  free(path);
  return succeeded;
}

bool attach_run_command(Runtime *runtime, char *const *words, int word_count, Buffer *reply,
                        Error *error) {
  const Command *command = find_command(words[0], error);
  if (!command) return false;
  Call call = {runtime, command->name, words + 1, word_count - 1, NULL, reply};
  for (int i = 1; i < word_count; i++) {
    if (!take_argument(command, words[i], &call, error)) return false;
  }
  SCOPED_SPAN(runtime->trace, command->name, call.operand);
  bool has_file = command->takes == TAKES_FILE && call.operand;
  return has_file ? run_on_file(command, call, error) : command->run(&call, error);
}
