#include "runtime/cli/heap_command.h"

#include <unistd.h>

#include "hprof/analysis/report.h"
#include "runtime/cli/subcommand.h"

static const char HELP[] =
    "Usage: nestbox heap [options] FILE\n"
    "\n"
    "Analyses a heap dump (.hprof or .hprof.gz) from nestbox, a JVM or Android.\n"
    "With no options it shows the totals, the largest classes and the leak suspects.\n"
    "\n"
    "  --class NAME   show a class's largest instances, with fields and paths\n"
    "  --path NAME    show who holds a class's instances, the commonest way first\n"
    "  --dominators   show the tree of what keeps what alive\n"
    "  --strings      show duplicate strings, and what they waste\n"
    "  --diff OLD     show what grew since the earlier dump OLD\n"
    "  --partial      read what there is of a dump that is cut short\n"
    "  --top N        list at most N of each thing (default: 20 classes, else 10)\n"
    "  --json         write JSON, which has every class unless --top is given\n"
    "  -h, --help     show this help\n"
    "\n"
    "NAME is a class with or without its module: main.Session, Session, List.\n"
    "An object's shallow size is its own; its retained size is all that would be\n"
    "freed with it.\n";

enum { DEFAULT_CLASSES = 20, DEFAULT_TOP = 10, MAX_WIDTH = 100 };

typedef struct {
  const char *path, *baseline_path;
  HeapQuery query;
  bool has_top, is_partial, wants_strings, wants_json, wants_help;
} Request;

// Above every character, so that none is mistaken for a short option.
enum {
  OPTION_CLASS = 256,
  OPTION_PATH,
  OPTION_DOMINATORS,
  OPTION_DIFF,
  OPTION_TOP,
  OPTION_JSON,
  OPTION_STRINGS,
  OPTION_PARTIAL
};

static const struct option OPTIONS[] = {
    {"class", required_argument, NULL, OPTION_CLASS},
    {"path", required_argument, NULL, OPTION_PATH},
    {"dominators", no_argument, NULL, OPTION_DOMINATORS},
    {"diff", required_argument, NULL, OPTION_DIFF},
    {"top", required_argument, NULL, OPTION_TOP},
    {"json", no_argument, NULL, OPTION_JSON},
    {"strings", no_argument, NULL, OPTION_STRINGS},
    {"partial", no_argument, NULL, OPTION_PARTIAL},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool set_path(Request *request, const char *path, Error *error) {
  if (request->path) return error_set(error, "'%s' is a second dump; compare with --diff", path);
  request->path = path;
  return true;
}

static bool apply_option(void *context, int option, const char *value, Error *error) {
  Request *request = context;
  switch (option) {
    case SUBCOMMAND_OPERAND: return set_path(request, value, error);
    case OPTION_TOP:
      request->has_top = true;
      return subcommand_parse_top(value, &request->query.top, error);
    case OPTION_CLASS: request->query.instances_of = value; return true;
    case OPTION_PATH: request->query.paths_to = value; return true;
    case OPTION_DOMINATORS: request->query.wants_dominators = true; return true;
    case OPTION_DIFF: request->baseline_path = value; return true;
    case OPTION_JSON: request->wants_json = true; return true;
    case OPTION_STRINGS: request->wants_strings = true; return true;
    case OPTION_PARTIAL: request->is_partial = true; return true;
    default: request->wants_help = true; return true;
  }
}

static bool parse_arguments(Request *request, int argc, char **argv, Error *error) {
  if (!subcommand_parse(argc, argv, OPTIONS, apply_option, request, error)) return false;
  return request->path || request->wants_help || error_set(error, "no heap dump was named");
}

static ExitStatus analyze_file(HeapAnalysis *analysis, const char *path, bool is_partial,
                               const HeapQuery *query, Progress *progress, Error *error) {
  HprofDump dump;
  ExitStatus status = hprof_dump_open(&dump, path, is_partial, progress, error);
  if (status != STATUS_OK) return status;
  status = heap_analyze(analysis, &dump, query, progress, error);
  hprof_dump_free(&dump);
  return status;
}

// The dumps are read one after the other, so only one is ever in memory.
static ExitStatus analyze(HeapAnalysis *analysis, const Request *request, Error *error) {
  Progress progress = progress_begin("reading");
  HeapAnalysis baseline = {0};
  HeapQuery query = request->query;
  ExitStatus status = STATUS_OK;
  if (request->baseline_path) {
    status = analyze_file(&baseline, request->baseline_path, request->is_partial,
                          &(HeapQuery){.is_baseline = true}, &progress, error);
    query.baseline = &baseline;
  }
  if (status == STATUS_OK)
    status = analyze_file(analysis, request->path, request->is_partial, &query, &progress, error);
  heap_analysis_free(&baseline);
  progress_end(&progress);
  return status;
}

static void render(Buffer *out, const HeapAnalysis *analysis, const Request *request) {
  if (request->wants_json) {
    heap_report_json(out, analysis, request->has_top ? request->query.top : SIZE_MAX);
    buffer_append_byte(out, '\n');
    return;
  }
  int width = isatty(STDOUT_FILENO) ? console_width(STDOUT_FILENO) : MAX_WIDTH;
  HeapTextStyle style = {.max_classes = request->has_top ? request->query.top : DEFAULT_CLASSES,
                         .width = (size_t)MIN(width, MAX_WIDTH),
                         .has_color = console_has_color(STDOUT_FILENO),
                         .lists_duplicates = request->wants_strings};
  heap_report_text(out, analysis, &style);
}

static ExitStatus run(const Request *request, Error *error) {
  SCOPED_BUFFER(answer);
  if (request->wants_help) {
    buffer_append_text(&answer, HELP);
    return console_answer(&answer, error);
  }
  HeapAnalysis analysis;
  ExitStatus status = analyze(&analysis, request, error);
  if (status != STATUS_OK) return status;
  render(&answer, &analysis, request);
  heap_analysis_free(&analysis);
  return console_answer(&answer, error);
}

ExitStatus heap_command_main(int argc, char **argv) {
  Request request = {.query.top = DEFAULT_TOP};
  Error error;
  if (!parse_arguments(&request, argc, argv, &error)) {
    console_notice("%s; see 'nestbox heap --help'", error.message);
    return STATUS_USAGE;
  }
  ExitStatus status = run(&request, &error);
  if (status != STATUS_OK) console_notice("%s", error.message);
  return status;
}
