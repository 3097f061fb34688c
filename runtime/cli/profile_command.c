#include "runtime/cli/profile_command.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/console.h"
#include "profiler/formats/profile_input.h"
#include "profiler/formats/profile_queries.h"
#include "runtime/cli/subcommand.h"

static const char HELP[] =
    "Usage: nestbox profile [options] FILE...\n"
    "\n"
    "Reads profiles (.pb.gz or .folded), adds them up, and shows the heaviest\n"
    "methods and lines.\n"
    "\n"
    "  --callers METHOD  show who calls the method, and from which lines\n"
    "  --list METHOD     show its source, with own and total time by line\n"
    "  --diff OLD        show what changed since the profile OLD; may be repeated\n"
    "  --sample TYPE     weigh by another of the file's values, such as alloc_objects\n"
    "  --top N           list at most N of each thing (default: 20 methods, else 10)\n"
    "  -h, --help        show this help\n"
    "\n"
    "METHOD is a name from the table, with or without its class and parameters:\n"
    "Report.customers(_), Report.customers, customers.\n";

typedef ARRAY(const char *) Paths;

typedef struct {
  Paths paths, old_paths;
  const char *callers_of, *listing_of, *measure;
  size_t top;
  bool wants_help;
} Request;

// Above every character, so that none is mistaken for a short option.
enum { OPTION_CALLERS = 256, OPTION_LIST, OPTION_DIFF, OPTION_SAMPLE, OPTION_TOP };

static const struct option OPTIONS[] = {
    {"callers", required_argument, NULL, OPTION_CALLERS},
    {"list", required_argument, NULL, OPTION_LIST},
    {"diff", required_argument, NULL, OPTION_DIFF},
    {"sample", required_argument, NULL, OPTION_SAMPLE},
    {"top", required_argument, NULL, OPTION_TOP},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool add_path(Paths *paths, const char *path, Error *error) {
  return ARRAY_PUSH(paths, path) || error_out_of_memory(error);
}

static bool apply_option(void *context, int option, const char *value, Error *error) {
  Request *request = context;
  switch (option) {
    case SUBCOMMAND_OPERAND: return add_path(&request->paths, value, error);
    case OPTION_DIFF: return add_path(&request->old_paths, value, error);
    case OPTION_TOP: return subcommand_parse_top(value, &request->top, error);
    case OPTION_CALLERS: request->callers_of = value; return true;
    case OPTION_LIST: request->listing_of = value; return true;
    case OPTION_SAMPLE: request->measure = value; return true;
    default: request->wants_help = true; return true;
  }
}

static bool parse_arguments(Request *request, int argc, char **argv, Error *error) {
  if (!subcommand_parse(argc, argv, OPTIONS, apply_option, request, error)) return false;
  if (request->old_paths.count > 0 && (request->callers_of || request->listing_of)) {
    return error_set(error, "--diff cannot be combined with --callers or --list");
  }
  return request->paths.count > 0 || request->wants_help ||
         error_set(error, "no profile was named");
}

static bool read_files(StoredProfile *stored, const Paths *paths, Error *error) {
  for (size_t i = 0; i < paths->count; i++) {
    if (!profile_read_file(stored, paths->items[i], error)) return false;
  }
  return true;
}

static bool is_time(const StoredProfile *stored) {
  return stored->profile.kind != PROFILE_ALLOCATION && !stored->is_count;
}

// An empty .folded file measures nothing.
static bool are_comparable(const StoredProfile *a, const StoredProfile *b) {
  return !a->measure[0] || !b->measure[0] || strcmp(a->measure, b->measure) == 0 ||
         ((a->is_folded || b->is_folded) && is_time(a) && is_time(b));
}

// NULL leaves it to the profile's kind.
static const char *title_of(const StoredProfile *stored) {
  const char *measure = stored->measure;
  if (!measure[0]) return "Empty";
  if (strcmp(measure, MEASURE_OF_ANY_CLOCK) == 0) return "Time";
  bool is_usual = strcmp(measure, "cpu") == 0 || strcmp(measure, "wall") == 0 ||
                  strcmp(measure, "alloc_space") == 0;
  return is_usual ? NULL : measure;
}

static ExitStatus answer(const Request *request, StoredProfile *new, StoredProfile *old,
                         Buffer *out, Error *error) {
  if (!read_files(new, &request->paths, error)) return new->failure;
  if (!read_files(old, &request->old_paths, error)) return old->failure;
  if (!are_comparable(old, new)) {
    stored_profile_fail(new, STATUS_BAD_DATA, error,
                        "cannot compare a profile of %s with one of %s", old->measure,
                        new->measure);
    return new->failure;
  }
  if (request->listing_of && new->is_folded) {
    error_set(error, "--list needs a .pb.gz profile, since folded stacks have no lines");
    return STATUS_USAGE;
  }
  const StoredProfile *described = new->measure[0] ? new : old;
  Profile *profile = &new->profile;
  profile->kind = described->profile.kind;
  // Each file has a round or more, so their sum would pass for the rounds of one run.
  if (request->paths.count > 1) profile->rounds = 0;
  ProfileTableOptions options = {.max_methods = request->top,
                                 .max_lines = request->top,
                                 .read_line = profile_read_kept_line,
                                 .title = title_of(described),
                                 .is_count = described->is_count};
  if (request->old_paths.count > 0) {
    profile_append_diff(&old->profile, profile, &options, out);
  } else if (!request->callers_of && !request->listing_of) {
    profile_append_table(profile, &options, out);
  }
  bool is_found = (!request->callers_of ||
                   profile_append_callers(profile, request->callers_of, &options, out, error)) &&
                  (!request->listing_of ||
                   profile_append_listing(profile, request->listing_of, &options, out, error));
  return is_found ? STATUS_OK : STATUS_USAGE;
}

static ExitStatus run(const Request *request, Error *error) {
  SCOPED_BUFFER(out);
  if (request->wants_help) {
    buffer_append_text(&out, HELP);
    return console_answer(&out, error);
  }
  StoredProfile new = {.wanted_measure = request->measure, .may_open_sources = true};
  StoredProfile old = {.wanted_measure = request->measure};
  ExitStatus status = answer(request, &new, &old, &out, error);
  profile_free(&new.profile);
  profile_free(&old.profile);
  return status == STATUS_OK ? console_answer(&out, error) : status;
}

bool profile_command_is_meant(const char *word) {
  struct stat script;
  return strcmp(word, "profile") == 0 && (stat(word, &script) != 0 || S_ISDIR(script.st_mode));
}

ExitStatus profile_command_main(int argc, char **argv) {
  Request request = {0};
  Error error;
  ExitStatus status = STATUS_USAGE;
  if (!parse_arguments(&request, argc, argv, &error)) {
    console_notice("%s; see 'nestbox profile --help'", error.message);
  } else if ((status = run(&request, &error)) != STATUS_OK) {
    console_notice("%s", error.message);
  }
  free(request.paths.items);
  free(request.old_paths.items);
  return status;
}
