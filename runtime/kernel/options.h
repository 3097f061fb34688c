// Options. One table gives the parser, --help, the man page and NESTBOX_OPTIONS.

#ifndef NESTBOX_RUNTIME_KERNEL_OPTIONS_H
#define NESTBOX_RUNTIME_KERNEL_OPTIONS_H

#include "base/buffer.h"

// For an option whose file may be left out, which means standard error.
typedef struct {
  bool is_on;
  char *path;
} OptionalFile;

// For a flag that one word can qualify, as in --check-refs=warn.
typedef struct {
  bool is_on;
  bool has_word;
} OptionalWord;

// For a number whose default depends on where we run.
typedef struct {
  uint64_t value;
  bool is_set;
} OptionalCount;

typedef enum { JIT_ON = 1, JIT_OFF, JIT_ALWAYS } JitChoice;

typedef ARRAY(char *) TextList;

// An output path before its %p was replaced.
typedef struct {
  const struct OptionSpec *spec;
  char *text;
  size_t folder_length;  // Of the part that output_path_fix has added, where %p means itself.
} PathPattern;

// A path is NULL unless given. The strings belong to the Options.
typedef struct {
  OptionalFile profile;
  bool profiles_wall_time;
  int64_t profile_interval_ns;
  int64_t profile_duration_ns;
  int64_t profile_period_ns;
  int64_t profile_delay_ns;
  double profile_backoff;
  OptionalFile alloc_profile;
  OptionalFile coverage;

  char *heap_dump;
  int heap_dump_at;
  int heap_origins;
  char *heap_dump_on_oom;
  bool heap_dump_snapshot;
  uint64_t max_heap_bytes;  // 0 leaves the limit alone.

  int gc;   // A GcChoice.
  int jit;  // A JitChoice.
  OptionalCount gc_threads;
  OptionalFile gc_log;
  bool gc_stress;

  OptionalFile jit_log;
  OptionalFile machine_code;
  bool perf_map;
  char *jit_profile;

  char *trace;
  bool trace_methods;
  char *record;
  bool record_processes;
  char *report;

  TextList native_libraries;
  OptionalWord check_refs;
  uint64_t max_global_refs;

  uint64_t max_depth;
  int64_t timeout_ns;  // 0 for none.
  bool attach;
  bool no_attach;
  bool signals;

  bool tokens;
  bool ast;
  bool bytecode;
  bool debug;
  bool debug_wait;
  bool step;
  bool step_builtins;

  int adapter_fd;      // Leads to the `nestbox --dap` that has launched us. Otherwise 0.
  unsigned vm_number;  // Counts the runtimes that have read NESTBOX_OPTIONS, from 1. Otherwise 0.
  ARRAY(PathPattern) patterns;
} Options;

typedef enum {
  OPTION_FLAG,
  OPTION_FILE,
  OPTION_OPTIONAL_FILE,
  OPTION_OPTIONAL_WORD,
  OPTION_LIBRARY,  // May be repeated.
  OPTION_SIZE,
  OPTION_COUNT,
  OPTION_TIME,
  OPTION_FACTOR,
  OPTION_MODE,
  OPTION_CHOICE,  // One of the words in `value_name`, numbered from 1.
  OPTION_OPTIONAL_COUNT,
} OptionKind;

enum { DUMP_AT_END = 1, DUMP_AT_PEAK };
enum { ORIGINS_ON = 1, ORIGINS_OFF };

typedef struct OptionSpec {
  const char *area;
  const char *name;  // Without its dashes.
  OptionKind kind;
  size_t member;
  const char *value_name;    // For help; NULL for a flag.
  const char *default_text;  // NULL if there is none.
  double minimum;            // For numbers, in bytes or nanoseconds.
  double maximum;
  const char *help;
} OptionSpec;

static inline bool option_value_is_optional(const OptionSpec *spec) {
  return spec->kind == OPTION_OPTIONAL_FILE || spec->kind == OPTION_OPTIONAL_WORD;
}

// Grouped by area, and ended by one with no name.
extern const OptionSpec OPTION_TABLE[];

// Returns the row of `table` that "--name" or "--name=value" names, or NULL. `*value` is what
// follows the equals sign, or NULL if there is none.
const OptionSpec *options_find(const OptionSpec *table, const char *argument, const char **value);

void options_init(Options *options);
void options_free(Options *options);

// Takes one argument such as "--max-heap=64M".
MUST_CHECK bool options_parse(Options *options, const char *argument, Error *error);
// Takes arguments separated by white space, which quotes or a backslash protect.
MUST_CHECK bool options_parse_line(Options *options, const char *line, Error *error);
// Takes NESTBOX_OPTIONS. For every runtime of a process but the first to use it, the output paths
// get a number: p.folded, then p.2.folded. In a child that was forked after that, they also get %p.
MUST_CHECK bool options_parse_environment(Options *options, Error *error);

// How many have used it so far.
unsigned options_vm_count(void);
// A process that makes hundreds of VMs says where the files of only so many went.
enum { MAX_ANNOUNCED_VMS = 3 };

// Checks what no single option can: that they make sense together.
MUST_CHECK bool options_validate(const Options *options, Error *error);
// Checks that no output file is the script, whose name need not end in .wren.
MUST_CHECK bool options_spare_script(const Options *options, const char *script, Error *error);
// Replaces each %p, ties each output path to the current folder, and checks that it can be written.
MUST_CHECK bool options_fix_paths(Options *options, Error *error);

// For a forked child: turns off each output that is its parent's file, and the stepper, which has
// the parent's terminal. The second gives it the files whose paths have %p in them.
void options_inherit(Options *options);
MUST_CHECK bool options_take_own_paths(Options *options, Error *error);

// Appends the options that are set or have a default, as arguments separated by spaces.
void options_describe(const Options *options, Buffer *out);

// Returns a copy of `path` with each %p replaced by the process id and each %t by the time, or
// NULL.
char *options_expand_path(const char *path);

#endif
